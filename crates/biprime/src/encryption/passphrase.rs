//! Passphrases, and the files that hold them.

use std::path::Path;

use age::secrecy::{ExposeSecret, SecretString};

use crate::files::{self, text};
use crate::{Error, Result};

/// A passphrase that is not empty. Wiped on drop.
#[derive(Clone, Debug)]
pub struct Passphrase(pub(super) SecretString);

impl Passphrase {
    /// This text, exactly.
    pub fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            Err(Error::input("the passphrase is empty"))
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
                return Err(Error::input("a passphrase must be text in UTF-8 or UTF-16"));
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
        let digest = |passphrase: &Self| {
            crate::document::sha256_hex(passphrase.0.expose_secret().as_bytes())
        };
        digest(self) == digest(other)
    }
}
