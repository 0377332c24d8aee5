//! Private keys in OpenSSH's own format, to import or to open files with.

use ssh_key::{Kdf, PrivateKey, encoding};

use super::Passphrases;
use crate::error::{Error, ErrorReason, Result};

/// What the contents of the PEM block start with.
pub const MAGIC: &[u8] = b"openssh-key-v1\0";

/// `ssh-keygen` takes 16 or 24, and this many take about half a minute.
const MAX_ROUNDS: u32 = 4096;

/// A key that may still be encrypted. Its algorithm is known even so.
pub fn parse(bytes: &[u8]) -> Result<PrivateKey> {
    PrivateKey::from_bytes(bytes).map_err(|cause| match cause {
        ssh_key::Error::Encoding(encoding::Error::Label(_)) | ssh_key::Error::AlgorithmUnknown => {
            ErrorReason::Unsupported.error(
                "this OpenSSH key has an unknown cipher or type; rewrite it with `ssh-keygen -p`",
            )
        }
        // The library has a limit of its own, and no error of its own for that.
        ssh_key::Error::Crypto => ErrorReason::Damaged.error(format!(
            "this OpenSSH key is damaged, or would take over {MAX_ROUNDS} rounds to stretch"
        )),
        _ => damaged(),
    })
}

/// Decrypts the key in the file called `name`, if need be.
pub fn unlock(key: PrivateKey, passphrases: &Passphrases, name: &str) -> Result<PrivateKey> {
    match key.kdf() {
        _ if !key.is_encrypted() => Ok(key),
        Kdf::Bcrypt { rounds: ..=MAX_ROUNDS, .. } => {
            passphrases.try_each(name, |passphrase| match key.decrypt(passphrase) {
                Ok(plain) => Ok(Some(plain)),
                Err(ssh_key::Error::Crypto) => Ok(None),
                Err(_) => Err(damaged()),
            })
        }
        Kdf::Bcrypt { .. } => Err(ErrorReason::OverLimit
            .error(format!("its passphrase would take over {MAX_ROUNDS} rounds to stretch"))),
        _ => Err(damaged()),
    }
}

fn damaged() -> Error {
    ErrorReason::Damaged.error("this OpenSSH key is damaged")
}
