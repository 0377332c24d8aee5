//! Passphrases, and the files that hold them.

use std::path::Path;
use std::sync::Arc;

use age::secrecy::{ExposeSecret, SecretString};

use crate::error::{ErrorReason, Result};
use crate::storage::hex::sha256_hex;
use crate::storage::{files, text};

/// A passphrase that is not empty. Wiped on drop.
#[derive(Clone, Debug)]
pub struct Passphrase(pub(super) SecretString);

impl Passphrase {
    /// This text, exactly.
    pub fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            Err(ErrorReason::InvalidInput.error("the passphrase is empty"))
        } else {
            Ok(Self(text.into()))
        }
    }

    /// The first line of a file, without its line end.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), |bytes| {
            let text = text::decode(bytes);
            // Otherwise different bytes would be the same passphrase.
            if text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(
                    ErrorReason::InvalidInput.error("a passphrase must be text in UTF-8 or UTF-16")
                );
            }
            Self::new(text.lines().next().unwrap_or(""))
        })
    }

    /// Whether it is the line that a key's file starts with, which anyone can guess.
    pub fn is_a_heading(&self) -> bool {
        let text = self.0.expose_secret();
        text == "{" || ["-----BEGIN ", "# created: "].iter().any(|start| text.starts_with(start))
    }
}

impl PartialEq for Passphrase {
    fn eq(&self, other: &Self) -> bool {
        let digest = |passphrase: &Self| sha256_hex(passphrase.0.expose_secret().as_bytes());
        digest(self) == digest(other)
    }
}

type Prompt = Arc<dyn Fn(&str) -> Option<Passphrase> + Send + Sync>;

/// The passphrases that were given, and the way to ask for more.
#[derive(Clone, Default)]
pub struct Passphrases {
    pub(super) known: Vec<Passphrase>,
    pub(super) prompt: Option<Prompt>,
}

impl Passphrases {
    /// What `open` gives for the first passphrase that fits the file called `name`.
    pub fn try_each<T>(&self, name: &str, open: impl Fn(&str) -> Result<Option<T>>) -> Result<T> {
        let asked = self.prompt.iter().flat_map(|prompt| (0..3).map_while(|_| prompt(name)));
        let mut problem = ErrorReason::Locked
            .error("this is encrypted")
            .hinting("give its passphrase[passphrase]");
        for passphrase in self.known.iter().cloned().chain(asked) {
            if let Some(plain) = open(passphrase.0.expose_secret())? {
                return Ok(plain);
            }
            problem = ErrorReason::WrongPassphrase.error("the passphrase is wrong");
        }
        Err(problem)
    }
}
