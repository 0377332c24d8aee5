//! Runs shell commands in a scratch folder, with `biprime` on the path.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use biprime::ErrorReason;
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

pub const SMALL: &str = "--bits 1024 --insecure-size";

/// Shares 1 and 3 of the key that [`Scratch::with_key`] provides.
pub const QUORUM: &str = "--share keys/party-1.share --share keys/party-3.share";

/// Whether this is `./check --full`, which takes the sizes that are too slow for every run.
pub fn is_full() -> bool {
    env::var_os("BIPRIME_FULL_CHECK").is_some()
}

pub fn quick_or_full<T>(quick: T, full: T) -> T {
    if is_full() { full } else { quick }
}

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

    fn command(&self, script: &str) -> Command {
        // `tests/targets` puts another platform's program in its place.
        let program = env::var_os("BIPRIME_PROGRAM_FOLDER").map_or_else(
            || Path::new(env!("CARGO_BIN_EXE_biprime")).parent().unwrap().to_owned(),
            PathBuf::from,
        );
        let path = env::var_os("PATH").unwrap();
        let path = env::join_paths([program].into_iter().chain(env::split_paths(&path))).unwrap();
        // By its whole path, since a search in a changed PATH forks all of this large process.
        let bash =
            env::split_paths(&path).map(|folder| folder.join("bash")).find(|file| file.is_file());
        let mut command = Command::new(bash.unwrap());
        command.args(["-e", "-o", "pipefail", "-c", script]).current_dir(self.0.path());
        command.env("PATH", path).env_remove("BIPRIME_PASSPHRASE").stdin(Stdio::null());
        command
    }

    pub fn run(&self, script: &str) -> Finished {
        self.start(script).finish()
    }

    /// Starts `script`. A single command replaces the shell, so signals reach it.
    pub fn start(&self, script: &str) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let mut command = self.command(script);
        let child = command
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap();
        Running { script: script.into(), child, stdout, stderr }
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

    /// As [`Self::refused`], and `--json` must give `reason`.
    #[track_caller]
    pub fn refused_as(&self, reason: ErrorReason, script: &str, words: &[&str]) {
        let report = self.run(&format!("{script} --json")).expect(2, words).json();
        assert_eq!(report["reason"], reason.to_string(), "{script}: {report}");
    }

    /// Whether all these programs are here. If not, it says that `what` is not tested.
    pub fn has(&self, programs: &str, what: &str) -> bool {
        let script = format!("for program in {programs}; do command -v $program; done");
        let has_all = self.run(&script).status == Some(0);
        if !has_all {
            skipped(&format!("{what}, for want of one of: {programs}"));
        }
        has_all
    }

    /// Runs `command` on a terminal, at which `keys` are typed.
    pub fn on_terminal(&self, command: &str, keys: &str) -> Finished {
        self.write("keys.typed", keys);
        self.run(&format!("script -qec '{command}' /dev/null < keys.typed"))
    }

    /// Signs with `shares`, and has OpenSSL check the signature against `public`.
    #[track_caller]
    pub fn sign_and_verify(&self, shares: &str, public: &str) {
        self.ok(&format!("biprime sign {shares} --in message --out message.sig"));
        self.ok(&format!("openssl dgst -sha256 -verify {public} -signature message.sig message"));
    }
}

/// A process, which is killed if a test ends before it.
pub struct Running {
    script: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.id());
        assert!(Command::new("bash").args(["-c", &kill]).status().unwrap().success());
    }

    /// What it has printed so far, on both streams.
    pub fn printed(&self) -> [String; 2] {
        [&self.stdout, &self.stderr]
            .map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into())
    }

    pub fn finish(mut self) -> Finished {
        wait_until(&self.script.clone(), || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] = self.printed();
        let status = self.child.wait().unwrap().code();
        Finished { script: self.script.clone(), status, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// So that a hang fails one test, and not the whole run.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    let patience = Duration::from_secs(quick_or_full(180, 900));
    while !condition() {
        assert!(start.elapsed() < patience, "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(3));
    }
}

/// Says, past the harness's capture, that a test cannot run here.
pub fn skipped(what: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("NOT TESTED: {what}\n").as_bytes())
        .unwrap();
}

#[derive(Debug)]
pub struct Finished {
    pub script: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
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

/// Each of `parties` must have ended as [`Finished::expect`] says.
#[track_caller]
pub fn all_end(parties: impl IntoIterator<Item = Finished>, status: i32, words: &[&str]) {
    for party in parties {
        party.expect(status, words);
    }
}
