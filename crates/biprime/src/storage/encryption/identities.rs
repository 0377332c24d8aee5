//! Files of the secret keys that open what was encrypted to a recipient.

use std::sync::Arc;

use age::IdentityFile;
use ssh_key::{Algorithm, LineEnding};
use zeroize::Zeroizing;

use super::recipient::unfit_ssh_key;
use super::{Passphrases, openssh, plugin};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::{pem, text};

#[derive(Clone, Default)]
pub struct Identities {
    pub built_in: Vec<Arc<dyn age::Identity + Send + Sync>>,
    pub plugins: Vec<age::plugin::Identity>,
}

impl Identities {
    /// The keys in the file called `name`. `passphrases` opens an SSH key that has a passphrase.
    pub fn read(bytes: &[u8], passphrases: &Passphrases, name: &str) -> Result<Self> {
        let text = text::decode(bytes);
        if text.contains("-----BEGIN OPENSSH PRIVATE KEY-----") {
            let key = openssh::parse(&Zeroizing::new(pem::decode(bytes, "OPENSSH PRIVATE KEY")?))?;
            if !matches!(key.algorithm(), Algorithm::Ed25519 | Algorithm::Rsa { .. }) {
                return Err(unfit_ssh_key(key.algorithm().as_str()));
            }
            let plain = openssh::unlock(key, passphrases, name)?.to_openssh(LineEnding::LF);
            Self::ssh(&plain.map_err(|_| unusable_ssh_key())?)
        } else if text.contains("Proc-Type: 4,ENCRYPTED") {
            Err(ErrorReason::Unsupported
                .error("this has OpenSSL's old encryption; convert it with `ssh-keygen -p`"))
        } else if text.contains("-----BEGIN RSA PRIVATE KEY-----") {
            Self::ssh(text.trim_start())
        } else {
            Self::age(&text)
        }
    }

    fn ssh(pem: &str) -> Result<Self> {
        match age::ssh::Identity::from_buffer(pem.as_bytes(), None) {
            Ok(key @ age::ssh::Identity::Unencrypted(_)) => {
                Ok(Self { built_in: vec![Arc::new(key)], plugins: Vec::new() })
            }
            _ => Err(unusable_ssh_key()),
        }
    }

    fn age(text: &str) -> Result<Self> {
        let mut found = Self::default();
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if let Ok(key) = line.parse() {
                plugin::identity(&key, &None)?;
                found.plugins.push(key);
            } else if line.starts_with("age1") || line.starts_with("ssh-") {
                return Err(ErrorReason::WrongKindOfFile
                    .error("this holds a public key; give the secret key's file"));
            } else {
                let file = IdentityFile::from_buffer(line.as_bytes()).ok();
                let keys = file.and_then(|file| file.into_identities().ok());
                let keys = keys.ok_or_else(|| no_keys().and(format!("Line {number} is no key")))?;
                found.built_in.extend(keys.into_iter().map(Arc::from));
            }
        }
        if found.is_empty() { Err(no_keys()) } else { Ok(found) }
    }

    pub fn is_empty(&self) -> bool {
        self.built_in.is_empty() && self.plugins.is_empty()
    }
}

fn no_keys() -> Error {
    ErrorReason::WrongKindOfFile
        .error("this is not a file of age's secret keys, nor an SSH private key")
}

fn unusable_ssh_key() -> Error {
    ErrorReason::Damaged
        .error("this SSH key is damaged, or is an RSA key outside 2048 to 8192 bits")
}
