use std::fs;
use std::path::PathBuf;

use biprime::{Passphrase, Protection, Result};
use biprime_console::{Answer, usage, warn};
use serde_json::json;

use crate::prompts::ask_for_new;
use crate::secrets::{self, Unlock};

#[derive(clap::Args)]
pub struct Arguments {
    /// The share or identity
    file: PathBuf,

    /// A file whose first line is the new passphrase [default: a prompt]
    #[arg(long, value_name = "FILE", group = "new", help_heading = "Encryption")]
    new_passphrase_file: Option<PathBuf>,

    /// Encrypt to this public key of age, a plugin or SSH; may be repeated. One of them needs its --age-identity
    #[arg(long = "recipient", value_name = "KEY", group = "new", help_heading = "Encryption")]
    recipients: Vec<String>,

    /// Store the file in the clear
    #[arg(long, group = "new", help_heading = "Encryption")]
    no_encrypt: bool,

    #[command(flatten)]
    unlock: Unlock,
}

impl Arguments {
    /// The new protection, unless the user is to be asked for it.
    fn given(&self) -> Result<Option<Protection>> {
        if let Some(file) = &self.new_passphrase_file {
            let target = fs::canonicalize(&self.file).ok();
            if target.is_some() && fs::canonicalize(file).ok() == target {
                return Err(usage(format!("{} cannot be its own passphrase", file.display())));
            }
            Passphrase::load(file).map(secrets::passphrase).map(Some)
        } else if !self.recipients.is_empty() {
            secrets::recipients(&self.recipients).map(Some)
        } else {
            Ok(self.no_encrypt.then(Protection::none))
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let name = arguments.file.display().to_string();
    let given = arguments.given()?;
    let asked = || ask_for_new(&name).map(Protection::passphrase);
    let protection = biprime::relock_with(&arguments.file, &arguments.unlock.keyring()?, || {
        given.or_else(asked).ok_or_else(|| {
            usage(format!(
                "there is no new passphrase for {name}; give --new-passphrase-file or --recipient, \
                 or else --no-encrypt"
            ))
        })
    })?;
    warn(
        "copies and backups of the old file still open as before; if others may be able to \
         open one, refresh the shares or replace the identity",
    );
    Ok(Answer::default()
        .line(format!("Relocked {name}"))
        .fields(json!({ "file": name }))
        .protection("file", &protection))
}
