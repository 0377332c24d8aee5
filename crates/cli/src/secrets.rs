//! Where passphrases and age keys come from.

use std::io::{IsTerminal, stderr, stdin};
use std::path::PathBuf;
use std::sync::OnceLock;

use biprime::{Keyring, Passphrase, Protection, Result};
use clap::Args;
use zeroize::Zeroizing;

use crate::console::{printable, usage, warn};

const VARIABLE: &str = "BIPRIME_PASSPHRASE";

/// How to open encrypted files.
#[derive(Args)]
#[command(next_help_heading = "Encryption")]
pub struct Unlock {
    /// A file whose first line is a passphrase; may be repeated [default: BIPRIME_PASSPHRASE, or a prompt]
    #[arg(long = "passphrase-file", value_name = "FILE")]
    passphrase_files: Vec<PathBuf>,

    /// A file of secret keys from age-keygen, to open files that were encrypted to a recipient
    #[arg(long = "age-identity", value_name = "FILE")]
    age_identities: Vec<PathBuf>,

    /// Read once, since a file may be a pipe.
    #[arg(skip)]
    given: OnceLock<Result<Vec<Passphrase>>>,
}

impl Unlock {
    pub fn keyring(&self) -> Result<Keyring> {
        let keyring = self.passphrases()?.into_iter().fold(Keyring::default(), Keyring::passphrase);
        let keyring = self.age_identities.iter().try_fold(keyring, Keyring::age_identities)?;
        Ok(keyring.prompt(|file| ask(&format!("Passphrase of {file}"))))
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
    /// Encrypt to this public key of age, and not to a passphrase; may be repeated
    #[arg(long = "recipient", value_name = "AGE1...")]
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
            return Protection::recipients(&self.recipients);
        }
        match self.unlock.passphrases()?.into_iter().next() {
            Some(passphrase) => Ok(Protection::passphrase(passphrase)),
            None if by_default || self.encrypt => ask_for_new(what).map(Protection::passphrase),
            None => Ok(Protection::none()),
        }
    }
}

fn ask_for_new(what: &str) -> Result<Passphrase> {
    for _ in 0..3 {
        let Some(first) = ask(&format!("New passphrase for {what}")) else { break };
        if ask("The same again").as_ref() == Some(&first) {
            return Ok(first);
        }
        warn("the two differ");
    }
    Err(usage(format!(
        "there is no passphrase for {what}; give --passphrase-file, {VARIABLE} or --recipient, or else --no-encrypt"
    )))
}

/// Nothing, if nobody is there to answer or the answer is empty.
fn ask(question: &str) -> Option<Passphrase> {
    if !stdin().is_terminal() && !stderr().is_terminal() {
        return None;
    }
    let answer = rpassword::prompt_password(format!("{}: ", printable(question))).ok()?;
    Passphrase::new(&Zeroizing::new(answer)).ok()
}
