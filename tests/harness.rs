//! Runs shell commands in a scratch folder, with `biprime` on the path.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

pub const SMALL: &str = "--bits 1024 --insecure-size";

/// Shares 1 and 3 of the key that [`Scratch::with_key`] provides.
pub const QUORUM: &str = "--share keys/party-1.share --share keys/party-3.share";

pub fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        scratch.write("message", "a message\n");
        scratch
    }

    /// With a 2-of-3 key of 2048 bits in `keys`.
    pub fn with_key() -> Self {
        let scratch = Self::new();
        scratch.copy_fixture("key-v1", "keys");
        scratch
    }

    pub fn copy_fixture(&self, fixture: &str, name: &str) {
        self.ok(&format!(
            "cp -r '{}' {name}",
            project().join("tests/fixtures").join(fixture).display()
        ));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// The names in `folder`, hidden ones too, in order. None if it does not exist.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, script: &str) -> Command {
        let program = Path::new(env!("CARGO_BIN_EXE_biprime")).parent().unwrap().to_owned();
        let path = env::var_os("PATH").unwrap();
        let path = env::join_paths([program].into_iter().chain(env::split_paths(&path))).unwrap();
        let mut command = Command::new("bash");
        command.args(["-e", "-o", "pipefail", "-c", script]).current_dir(self.0.path());
        command.env("PATH", path).env_remove("BIPRIME_PASSPHRASE").stdin(Stdio::null());
        command
    }

    pub fn run(&self, script: &str) -> Finished {
        // So that a hang fails one test, and not the whole run.
        let mut command = self.command(r#"exec timeout 300 bash -e -o pipefail -c "$0""#);
        Finished::new(script, &command.arg(script).output().unwrap())
    }

    /// Standard output of a script that must succeed.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        self.run(script).expect(0, &[]).stdout
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> Value {
        self.run(&format!("{script} --json")).expect(0, &[]).json()
    }

    /// The script must exit with 2, and its error must hold all of `words`.
    #[track_caller]
    pub fn refused(&self, script: &str, words: &[&str]) {
        self.run(script).expect(2, words);
    }

    /// Signs with `shares`, and has OpenSSL check the signature against `public`.
    #[track_caller]
    pub fn sign_and_verify(&self, shares: &str, public: &str) {
        self.ok(&format!("biprime sign {shares} --in message --out message.sig"));
        self.ok(&format!("openssl dgst -sha256 -verify {public} -signature message.sig message"));
    }
}

#[derive(Debug)]
pub struct Finished {
    pub script: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn new(script: &str, output: &Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            script: script.into(),
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The exit status must be `status`, and standard error must hold all of `words`.
    #[track_caller]
    pub fn expect(self, status: i32, words: &[&str]) -> Self {
        let fits =
            self.status == Some(status) && words.iter().all(|word| self.stderr.contains(word));
        assert!(fits, "expected {status} and {words:?} from `{}`, got {self:#?}", self.script);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
