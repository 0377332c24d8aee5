//! A public key in the forms that other programs read and write.

use std::path::Path;

use serde_json::json;
use ssh_key::Mpint;
use ssh_key::public::{KeyData, RsaPublicKey};

use super::jwk::encode_number;
use super::{Algorithm, KeyRecord, PublicKey, Usage, paillier};
use crate::error::{Error, ErrorReason, Result};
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

    pub(crate) fn to_ssh(&self) -> Result<KeyData> {
        let build = || {
            RsaPublicKey::new(
                Mpint::from_bytes(&self.exponent())?,
                Mpint::from_bytes(&self.modulus())?,
            )
        };
        build().map(KeyData::Rsa).map_err(ssh_error)
    }
}

impl KeyRecord {
    /// The public key in `format`.
    pub fn export_public(&self, format: KeyFormat) -> Result<Vec<u8>> {
        self.export(format, None)
    }

    /// The public key as a JWK or a set of one, which names the `algorithm` of its tokens. Some
    /// verifiers take a key that names none to be for RS256 alone.
    pub fn export_jwk(&self, format: KeyFormat, algorithm: Algorithm) -> Result<Vec<u8>> {
        self.expect_usage(Usage::Sign)?;
        if ![KeyFormat::Jwk, KeyFormat::Jwks].contains(&format) {
            return Err(ErrorReason::InvalidInput
                .error(format!("the {format} form names no algorithm"))
                .hinting("choose a JSON Web Key[format=jwks]"));
        }
        self.export(format, Some(algorithm))
    }

    fn export(&self, format: KeyFormat, algorithm: Option<Algorithm>) -> Result<Vec<u8>> {
        let public = self.public_key();
        let usage = self.usage();
        let n = &public.0.modulus;
        let e = &public.0.exponent;
        let purpose = if usage == Usage::Sign { "sig" } else { "enc" };
        let mut jwk = json!({ "kty": "RSA", "use": purpose, "kid": public.thumbprint(), "n": encode_number(n), "e": encode_number(e) });
        if let Some(algorithm) = algorithm {
            jwk["alg"] = json!(algorithm);
        }
        let text = match (format, usage) {
            (KeyFormat::Pem, _) => public.to_pem(),
            (KeyFormat::Der, _) => return Ok(public.to_der()),
            (KeyFormat::Record, _) => return Ok(self.to_bytes()),
            (KeyFormat::Jwk, Usage::Sign | Usage::Decrypt) => format!("{jwk:#}\n"),
            (KeyFormat::Jwks, Usage::Sign | Usage::Decrypt) => {
                format!("{:#}\n", json!({ "keys": [jwk] }))
            }
            (KeyFormat::Ssh, Usage::Sign) => {
                ssh_key::PublicKey::new(public.to_ssh()?, "biprime")
                    .to_openssh()
                    .map_err(ssh_error)?
                    + "\n"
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

pub(crate) fn ssh_error(cause: ssh_key::Error) -> Error {
    ErrorReason::InvalidInput.of(cause).about("OpenSSH's format cannot hold this")
}
