//! What a request asks for, and the number that follows from that.

use biprime_math::Nat;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorReason, Result};
use crate::key::{Hash, KeyRecord, Padding, Usage, scheme};
use crate::storage::hex::Hex;

/// The most that a request carries of what is signed. In hexadecimal it must fit a document.
pub(crate) const MAX_CARRIED: usize = 500_000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Job {
    Sign { padding: Padding, hash: Hash, salt: Hex, content: Content, wrapping: Wrapping },
    Decrypt { ciphertext: Hex, hash: Hash, mgf_hash: Hash, label: Hex },
    Paillier { ciphertext: Hex, exponent: i32 },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Content {
    Bytes { name: String, data: Hex },
    Digest { name: Option<String>, digest: Hex },
}

/// What is made of the signature.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wrapping {
    None,
    Token,
    X509 { folder: String },
}

impl Job {
    pub fn usage(&self) -> Usage {
        match self {
            Self::Sign { .. } => Usage::Sign,
            Self::Decrypt { .. } => Usage::Decrypt,
            Self::Paillier { .. } => Usage::Paillier,
        }
    }

    pub fn input(&self, record: &KeyRecord) -> Result<Nat> {
        let key = record.key();
        let unit = |number: Nat| {
            // Leading zeros would make the symbol as slow as they are many.
            let number = number.trimmed_vartime();
            let is_unit =
                number < *key.ring().modulus() && number.jacobi_vartime(&key.public.modulus) != 0;
            is_unit.then_some(number).ok_or_else(decryption_failed)
        };
        match self {
            Self::Sign { padding, hash, salt, content, .. } => {
                record.expect_usage(Usage::Sign)?;
                scheme::pad(
                    *padding,
                    *hash,
                    &content.digest(*hash),
                    &salt.0,
                    key.public.modulus.bits(),
                )
            }
            Self::Decrypt { ciphertext, .. } => {
                record.expect_usage(Usage::Decrypt)?;
                if ciphertext.0.len() == key.public.byte_length() {
                    unit(ciphertext.number())
                } else {
                    Err(decryption_failed())
                }
            }
            Self::Paillier { ciphertext, .. } => {
                record.expect_usage(Usage::Paillier).and_then(|()| unit(ciphertext.number()))
            }
        }
    }

    /// Refuses a bare digest, if the key was made to.
    pub fn expect_visible(&self, record: &KeyRecord) -> Result<()> {
        if matches!(self, Self::Sign { content: Content::Digest { .. }, .. })
            && record.refuses_digests()
        {
            return Err(ErrorReason::BareDigest
                .error("this key refuses bare digests")
                .hinting("a holder must see the file itself[in]"));
        }
        Ok(())
    }
}

impl Content {
    pub fn digest(&self, hash: Hash) -> Vec<u8> {
        match self {
            Self::Bytes { data, .. } => hash.function().digest(&[&data.0]),
            Self::Digest { digest, .. } => digest.0.to_vec(),
        }
    }
}

pub(super) fn decryption_failed() -> Error {
    ErrorReason::DecryptionFailed.error("decryption failed")
}
