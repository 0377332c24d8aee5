//! JSON Web Keys (RFC 7517): their numbers, algorithms and thumbprints (RFC 7638).

use base64ct::{Base64UrlUnpadded, Encoding};
use biprime_math::Nat;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::{Hash, Padding, PublicKey, SignatureScheme};
use crate::error::{ErrorReason, Result};
use crate::named::named;

named! {
    /// The algorithm of a token.
    Algorithm {
        /// PKCS #1 v1.5 with SHA-256.
        #[default]
        Rs256 = "RS256",
        /// PKCS #1 v1.5 with SHA-384.
        Rs384 = "RS384",
        /// PKCS #1 v1.5 with SHA-512.
        Rs512 = "RS512",
        /// PSS with SHA-256.
        Ps256 = "PS256",
        /// PSS with SHA-384.
        Ps384 = "PS384",
        /// PSS with SHA-512.
        Ps512 = "PS512",
    }
}

impl Algorithm {
    pub(crate) fn scheme(self) -> SignatureScheme {
        match self {
            Self::Rs256 => Hash::Sha256.into(),
            Self::Rs384 => Hash::Sha384.into(),
            Self::Rs512 => Hash::Sha512.into(),
            Self::Ps256 => SignatureScheme::new(Padding::Pss, Hash::Sha256),
            Self::Ps384 => SignatureScheme::new(Padding::Pss, Hash::Sha384),
            Self::Ps512 => SignatureScheme::new(Padding::Pss, Hash::Sha512),
        }
    }
}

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
