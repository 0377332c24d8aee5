//! Where passphrases and age keys come from.

use std::path::PathBuf;
use std::sync::OnceLock;

use biprime::{Keyring, Passphrase, Protection, Result};
use biprime_console::{usage, warn};
use clap::Args;
use zeroize::Zeroizing;

use crate::prompts::{Terminal, ask, ask_for_new};

const VARIABLE: &str = "BIPRIME_PASSPHRASE";

/// How to open encrypted files.
#[derive(Args)]
#[command(next_help_heading = "Encryption")]
pub struct Unlock {
    /// A file whose first line is a passphrase; may be repeated [default: BIPRIME_PASSPHRASE, or a prompt]
    #[arg(long = "passphrase-file", value_name = "FILE")]
    passphrase_files: Vec<PathBuf>,

    /// A file of secret keys of age or a plugin, or an SSH key, to open files that were encrypted to a recipient
    #[arg(long = "age-identity", value_name = "FILE")]
    age_identities: Vec<PathBuf>,

    /// Read once, since a file may be a pipe.
    #[arg(skip)]
    given: OnceLock<Result<Vec<Passphrase>>>,

    /// Made once, since an identity file may ask for its passphrase.
    #[arg(skip)]
    keyring: OnceLock<Result<Keyring>>,
}

impl Unlock {
    pub fn keyring(&self) -> Result<Keyring> {
        let open = || {
            let keyring = Keyring::default()
                .prompt(|file| ask(&format!("Passphrase of {file}")))
                .plugin_prompts(Terminal);
            let keyring = self.passphrases()?.into_iter().fold(keyring, Keyring::passphrase);
            self.age_identities.iter().try_fold(keyring, Keyring::age_identities)
        };
        self.keyring.get_or_init(open).clone()
    }

    fn passphrases(&self) -> Result<Vec<Passphrase>> {
        let read = || match std::env::var_os(VARIABLE) {
            Some(value) if self.passphrase_files.is_empty() => {
                let text =
                    value.into_string().map_err(|_| usage(format!("{VARIABLE} is not text")))?;
                let passphrase = Passphrase::new(&Zeroizing::new(text));
                Ok(vec![passphrase.map_err(|_| usage(format!("{VARIABLE} is set, but empty")))?])
            }
            _ => self.passphrase_files.iter().map(Passphrase::load).collect(),
        };
        self.given.get_or_init(read).clone()
    }
}

/// How to store new secret files, and open old ones.
#[derive(Args)]
#[command(next_help_heading = "Encryption")]
pub struct Lock {
    /// Encrypt to this public key of age, a plugin or SSH, and not to a passphrase; may be repeated
    #[arg(long = "recipient", value_name = "KEY")]
    recipients: Vec<String>,

    /// Encrypt, and ask for a passphrase if none is given
    #[arg(long)]
    encrypt: bool,

    /// Do not encrypt
    #[arg(long, conflicts_with_all = ["recipients", "encrypt"])]
    no_encrypt: bool,

    #[command(flatten)]
    pub unlock: Unlock,
}

impl Lock {
    /// The protection that the options give. Where they give none, and encryption is the default
    /// or asked for, prompts for a new passphrase for `what`.
    pub fn protection(&self, what: &str, by_default: bool) -> Result<Protection> {
        if self.no_encrypt {
            return Ok(Protection::none());
        }
        if !self.recipients.is_empty() {
            return recipients(&self.recipients);
        }
        match self.unlock.passphrases()?.into_iter().next() {
            Some(given) => Ok(passphrase(given)),
            None if by_default || self.encrypt => {
                ask_for_new(what).map(Protection::passphrase).ok_or_else(|| {
                    usage(format!(
                        "there is no passphrase for {what}; give --passphrase-file, {VARIABLE} or \
                     --recipient, or else --no-encrypt"
                    ))
                })
            }
            None => Ok(Protection::none()),
        }
    }
}

pub fn recipients(keys: &[String]) -> Result<Protection> {
    Ok(Protection::recipients(keys)?.plugin_prompts(Terminal))
}

pub fn passphrase(given: Passphrase) -> Protection {
    if given.is_a_heading() {
        warn(
            "the passphrase is the first line of a key's file, which ANYONE can guess. To encrypt \
             to a key, run `biprime relock` with --recipient",
        );
    }
    Protection::passphrase(given)
}
