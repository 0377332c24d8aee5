//! Version 1 of what client and server say to each other.

use serde::{Deserialize, Serialize};

use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord, Padding};
use crate::request::Proof;
use crate::request::job::{Content, Job, MAX_CARRIED, Wrapping};
use crate::storage::hex::Hex;

pub const KEYS: &str = "/v1/keys";
pub const PARTIAL: &str = "/v1/partial";

/// A client never sends the number that a signing key raises, only what it is made from.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub key: String,
    pub sharing: String,
    #[serde(default)]
    pub proof: bool,
    /// Whether any proof is to be the short one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub short_proof: bool,
    pub operation: Operation,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Operation {
    Sign {
        padding: Padding,
        hash: Hash,
        #[serde(skip_serializing_if = "Option::is_none")]
        salt: Option<Hex>,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<Hex>,
        #[serde(skip_serializing_if = "Option::is_none")]
        digest: Option<Hex>,
        /// The file whose digest is in the message.
        #[serde(skip_serializing_if = "Option::is_none")]
        file: Option<Hex>,
    },
    Decrypt {
        ciphertext: Hex,
    },
    Paillier {
        ciphertext: Hex,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub party: usize,
    pub value: Hex,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Hex>,
}

/// The body of every other status than 200.
#[derive(Deserialize)]
pub struct Refusal {
    pub error: String,
}

/// What a proof is made for.
pub const PROOF_CONTEXT: &[u8] = b"biprime service, version 1";

impl Question {
    pub fn new(record: &KeyRecord, operation: &Operation, proof: Option<Proof>) -> Self {
        Self {
            key: record.public_key().fingerprint(),
            sharing: record.sharing(),
            proof: proof.is_some(),
            short_proof: proof == Some(Proof::Short),
            operation: operation.clone(),
        }
    }
}

impl Operation {
    pub fn of(job: &Job) -> Result<Self> {
        Ok(match job.clone() {
            Job::Sign { padding, hash, salt, content, .. } => {
                let (message, digest, file) = match content {
                    Content::Bytes { data, file, .. } if data.0.len() <= MAX_CARRIED => {
                        (Some(data), None, file)
                    }
                    _ => (None, Some(Hex::bytes(&content.digest(hash))), None),
                };
                Operation::Sign {
                    padding,
                    hash,
                    salt: (padding == Padding::Pss).then_some(salt),
                    message,
                    digest,
                    file,
                }
            }
            Job::Decrypt { ciphertext, .. } => Operation::Decrypt { ciphertext },
            Job::Paillier { ciphertext, .. } => Operation::Paillier { ciphertext },
            Job::Tally(_) => {
                return Err(ErrorReason::Unsupported.error("servers do not see a tally's entries, so they cannot close it: that takes shares at hand, files or an inbox"));
            }
        })
    }

    /// The job, as far as it matters to a holder.
    pub fn into_job(self) -> Result<Job> {
        Ok(match self {
            Self::Sign { padding, hash, salt, message, digest, file } => {
                let content = match (message, digest) {
                    (Some(data), None) => Content::Bytes { name: String::new(), data, file },
                    (None, Some(digest)) if file.is_none() => Content::bare(digest),
                    _ => {
                        return Err(
                            ErrorReason::InvalidInput.error("give either a message or a digest")
                        );
                    }
                };
                if salt.is_some() != (padding == Padding::Pss) {
                    return Err(ErrorReason::InvalidInput.error("pss takes a salt, and pkcs1 none"));
                }
                Job::Sign {
                    padding,
                    hash,
                    salt: salt.unwrap_or(Hex::bytes(&[])),
                    content,
                    wrapping: Wrapping::None,
                }
            }
            Self::Decrypt { ciphertext } => {
                let (hash, mgf_hash) = Default::default();
                Job::Decrypt { ciphertext, hash, mgf_hash, label: Hex::bytes(&[]) }
            }
            Self::Paillier { ciphertext } => Job::Paillier { ciphertext, exponent: 0 },
        })
    }
}
