//! A public key in the forms that other programs read and write.

use std::path::Path;

use base64ct::{Base64, Encoding};
use biprime_math::Nat;
use serde_json::json;

use super::jwk::encode_number;
use super::{KeyRecord, PublicKey, Usage, paillier};
use crate::error::{ErrorReason, Result};
use crate::named::named;
use crate::storage::recognise::kind_of;
use crate::storage::{files, pem, text};

named! {
    /// A form of a public key.
    KeyFormat {
        /// SubjectPublicKeyInfo in PEM.
        #[default]
        Pem = "pem",
        /// The same in DER.
        Der = "der",
        /// A JSON Web Key.
        Jwk = "jwk",
        /// A set of one JSON Web Key.
        Jwks = "jwks",
        /// A line of OpenSSH's.
        Ssh = "ssh",
        /// python-paillier's JSON.
        Paillier = "paillier",
        /// biprime's own key record, as in `key.json`.
        Record = "record",
    }
}

impl PublicKey {
    /// Reads a file in any of the forms of [`Self::from_bytes`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads a SubjectPublicKeyInfo or a PKCS #1 key, in PEM or DER, or a key record.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let text = text::decode(bytes);
        if kind_of(&text).is_some() {
            return KeyRecord::from_bytes(bytes).map(|record| record.public_key());
        }
        Self::from_der(&pem::decode(bytes, "PUBLIC KEY")?)
    }
}

impl KeyRecord {
    /// The public key in `format`.
    pub fn export_public(&self, format: KeyFormat) -> Result<Vec<u8>> {
        let public = self.public_key();
        let usage = self.usage();
        let n = &public.0.modulus;
        let e = &public.0.exponent;
        let purpose = if usage == Usage::Sign { "sig" } else { "enc" };
        let jwk = json!({ "kty": "RSA", "use": purpose, "kid": public.thumbprint(), "n": encode_number(n), "e": encode_number(e) });
        let text = match (format, usage) {
            (KeyFormat::Pem, _) => public.to_pem(),
            (KeyFormat::Der, _) => return Ok(public.to_der()),
            (KeyFormat::Record, _) => return Ok(self.to_bytes()),
            (KeyFormat::Jwk, Usage::Sign | Usage::Decrypt) => format!("{jwk:#}\n"),
            (KeyFormat::Jwks, Usage::Sign | Usage::Decrypt) => {
                format!("{:#}\n", json!({ "keys": [jwk] }))
            }
            (KeyFormat::Ssh, Usage::Sign) => {
                let blob = [ssh_string(b"ssh-rsa"), ssh_integer(e), ssh_integer(n)].concat();
                format!("ssh-rsa {} biprime\n", Base64::encode_string(&blob))
            }
            (KeyFormat::Paillier, Usage::Paillier) => {
                format!("{:#}\n", paillier::public_json(&public))
            }
            _ => {
                return Err(ErrorReason::WrongUsage
                    .error(format!("a key with the usage {usage} has no {format} form")));
            }
        };
        Ok(text.into_bytes())
    }
}

/// RFC 4251, section 5.
fn ssh_string(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

/// With room for a sign bit.
fn ssh_integer(number: &Nat) -> Vec<u8> {
    ssh_string(&number.to_be_bytes(number.bits() / 8 + 1))
}
