//! Numbers in JSON Web Keys (RFC 7517), and their thumbprints (RFC 7638).

use base64ct::{Base64UrlUnpadded, Encoding};
use biprime_math::Nat;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::PublicKey;
use crate::error::{ErrorReason, Result};

impl PublicKey {
    /// The SHA-256 thumbprint of RFC 7638.
    pub fn thumbprint(&self) -> String {
        let members = json!({ "e": encode_number(&self.0.exponent), "kty": "RSA", "n": encode_number(&self.0.modulus) });
        encode(&Sha256::digest(members.to_string()))
    }
}

pub(crate) fn encode(bytes: &[u8]) -> String {
    Base64UrlUnpadded::encode_string(bytes)
}

/// Without leading zeros, and so without a sign byte.
pub(crate) fn encode_number(number: &Nat) -> String {
    encode(&number.to_be_bytes_vartime())
}

pub(crate) fn decode(text: &str) -> Option<Zeroizing<Vec<u8>>> {
    Base64UrlUnpadded::decode_vec(text.trim_end_matches('=')).ok().map(Zeroizing::new)
}

/// The number in a JSON key's member `name`.
pub(crate) fn number(key: &Value, name: &str) -> Result<Nat> {
    let bytes = key[name].as_str().and_then(decode).filter(|bytes| bytes.len() <= 4096);
    bytes
        .map(|bytes| Nat::from_be_bytes(&bytes))
        .ok_or_else(|| ErrorReason::Damaged.error(format!("this JSON key has no valid \"{name}\"")))
}
