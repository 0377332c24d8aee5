//! What a request asks for, and the number that follows from that.

use std::sync::Arc;

use biprime_math::Nat;
use serde::{Deserialize, Serialize};

use crate::ballot::Tally;
use crate::error::{Error, ErrorReason, Result};
use crate::key::{Hash, KeyRecord, Padding, SignatureScheme, Usage, scheme};
use crate::storage::hex::Hex;

/// The most that a request carries of a file. In hexadecimal it must fit a call to a server.
pub(crate) const MAX_CARRIED: usize = 500_000;

/// The same for bytes that the result itself is made of, such as a cleartext.
pub(crate) const MAX_WRAPPED: usize = 16_000_000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Job {
    Sign { padding: Padding, hash: Hash, salt: Hex, content: Content, wrapping: Wrapping },
    Decrypt { ciphertext: Hex, hash: Hash, mgf_hash: Hash, label: Hex },
    Paillier { ciphertext: Hex, exponent: i32 },
    Tally(Box<Closing>),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Content {
    Bytes {
        name: String,
        data: Hex,
        /// The file whose digest is in `data`, in a format that signs only that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        file: Option<Hex>,
    },
    Digest {
        name: Option<String>,
        digest: Hex,
        /// What is hashed after the file, in a format that appends its own fields.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        suffix: Option<Hex>,
    },
}

/// To decrypt the sum of some entries. A holder takes nobody's word for it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Closing {
    pub tally: Tally,
    /// Of the entries that count, in ascending order.
    pub codes: Vec<String>,
    pub ciphertext: Hex,
}

/// What is made of the signature. It changes nothing of what the signature is good for.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wrapping {
    None,
    Token,
    X509 {
        folder: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        der: bool,
    },
    CertificateRequest,
    Pgp(PgpForm),
    /// The OpenPGP key that the signature is added to, unless it is the result of the job before.
    PgpKey {
        certificate: Option<Hex>,
    },
    Ssh,
    SshCertificate,
    Cms {
        certificates: Vec<Hex>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PgpForm {
    Armored,
    Binary,
    Cleartext,
}

/// A file that a job does not carry, and whose digest this process has computed itself.
#[derive(Clone)]
pub(crate) enum Seen {
    /// It is too long to keep.
    Hashed,
    /// With any suffix that is hashed after it.
    Kept(Arc<[u8]>),
}

impl Job {
    pub fn usage(&self) -> Usage {
        match self {
            Self::Sign { .. } => Usage::Sign,
            Self::Decrypt { .. } => Usage::Decrypt,
            Self::Paillier { .. } => Usage::Paillier,
            Self::Tally(_) => Usage::Tally,
        }
    }

    pub fn closing(&self) -> Option<&Closing> {
        if let Self::Tally(closing) = self { Some(closing) } else { None }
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
            Self::Tally(closing) => {
                closing.tally.expect_key(record)?;
                closing.tally.expect_closable(closing.codes.len())?;
                unit(closing.ciphertext.number())
            }
        }
    }

    pub fn signing(scheme: &SignatureScheme, content: Content, wrapping: Wrapping) -> Result<Self> {
        let salt = Hex::bytes(&scheme.draw_salt()?);
        Ok(Self::Sign { padding: scheme.padding, hash: scheme.hash, salt, content, wrapping })
    }

    /// Whether a request of format version 1 can hold it.
    pub fn fits_version_1(&self) -> bool {
        let Self::Sign { content, wrapping, .. } = self else { return self.closing().is_none() };
        let is_old_content = match content {
            Content::Bytes { data, file, .. } => file.is_none() && data.0.len() <= MAX_CARRIED,
            Content::Digest { suffix, .. } => suffix.is_none(),
        };
        is_old_content
            && matches!(
                wrapping,
                Wrapping::None | Wrapping::Token | Wrapping::X509 { der: false, .. }
            )
    }
}

impl Content {
    pub fn bytes(name: &str, data: &[u8]) -> Self {
        Self::Bytes { name: name.into(), data: Hex::bytes(data), file: None }
    }

    pub fn bare(digest: Hex) -> Self {
        Self::Digest { name: None, digest, suffix: None }
    }

    /// As much of the end of the signed bytes as the request carries.
    pub fn known_end(&self) -> &[u8] {
        match self {
            Self::Bytes { data, .. } | Self::Digest { suffix: Some(data), .. } => &data.0,
            Self::Digest { .. } => &[],
        }
    }

    /// What the requester calls the file.
    pub fn name(&self) -> &str {
        match self {
            Self::Bytes { name, .. } => name,
            Self::Digest { name, .. } => name.as_deref().unwrap_or_default(),
        }
    }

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
