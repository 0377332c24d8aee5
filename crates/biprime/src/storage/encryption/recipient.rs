//! The public keys that files are encrypted to.

#![expect(deprecated, reason = "keys that are not post-quantum are what most users have")]

use std::sync::Arc;

use age::ssh::ParseRecipientKeyError;
use age::{pq, ssh, tag, tagpq, x25519};

use super::plugin::{self, Prompts};
use crate::error::{Error, ErrorReason, Result};

#[derive(Clone)]
pub enum Recipient {
    BuiltIn(Arc<dyn age::Recipient + Send + Sync>),
    Plugin(age::plugin::Recipient),
}

impl Recipient {
    /// Any kind. A plugin's program must be there.
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(native) = Self::native(text) {
            Ok(native)
        } else if let Ok(tagged) = text.parse::<tag::Recipient>() {
            Ok(Self::BuiltIn(Arc::new(tagged)))
        } else if let Ok(tagged) = text.parse::<tagpq::Recipient>() {
            Ok(Self::BuiltIn(Arc::new(tagged)))
        } else if let Ok(key) = text.parse::<age::plugin::Recipient>() {
            plugin::recipient(&key, &None)?;
            Ok(Self::Plugin(key))
        } else {
            Self::ssh(text)
        }
    }

    /// Only the kinds that `age-keygen` makes.
    pub fn native(text: &str) -> Option<Self> {
        let Ok(classic) = text.parse::<x25519::Recipient>() else {
            return Some(Self::BuiltIn(Arc::new(text.parse::<pq::Recipient>().ok()?)));
        };
        // The library panics on a point of small order.
        let point = bech32::decode(text).ok()?.1.try_into().ok()?;
        (x25519_dalek::x25519([1; 32], point) != [0; 32]).then(|| Self::BuiltIn(Arc::new(classic)))
    }

    fn ssh(text: &str) -> Result<Self> {
        // The library would take the first key of several, and the others would open nothing.
        if text.starts_with("ssh-") && text.lines().count() > 1 {
            return Err(ErrorReason::InvalidInput
                .error("a recipient is one line; give each SSH key by itself"));
        }
        // The library's own reader panics on some malformed numbers.
        let checked = ssh_key::PublicKey::from_openssh(text).and_then(|key| key.to_openssh());
        match checked.map_err(|_| Self::unknown())?.parse() {
            // Anybody could open what is encrypted to such a point.
            Ok(ssh::Recipient::SshEd25519(_, point)) if point.is_small_order() => {
                Err(Self::unknown())
            }
            Ok(key) => Ok(Self::BuiltIn(Arc::new(key))),
            Err(
                ParseRecipientKeyError::RsaModulusTooSmall
                | ParseRecipientKeyError::RsaModulusTooLarge,
            ) => {
                Err(ErrorReason::Unsupported
                    .error("an ssh-rsa recipient must have 2048 to 8192 bits"))
            }
            Err(ParseRecipientKeyError::Unsupported(kind)) => Err(unfit_ssh_key(&kind)),
            Err(_) => Err(Self::unknown()),
        }
    }

    /// The text is not quoted: it may be a secret key, given by mistake.
    pub fn unknown() -> Error {
        ErrorReason::InvalidInput.error(
            "a recipient must be a public key: one of age or its plugins, which starts with age1, \
             or the whole line of an ssh-ed25519 or ssh-rsa key",
        )
    }

    pub fn for_age(&self, prompts: &Prompts) -> Result<Arc<dyn age::Recipient>> {
        Ok(match self {
            Self::BuiltIn(recipient) => recipient.clone(),
            Self::Plugin(key) => Arc::new(plugin::recipient(key, prompts)?),
        })
    }
}

pub fn unfit_ssh_key(kind: &str) -> Error {
    ErrorReason::Unsupported.error(format!(
        "age cannot use an SSH key of the type {:.60}, but only ssh-ed25519 and ssh-rsa",
        kind.escape_debug().to_string()
    ))
}
