//! A public key as other programs want it.

use base64ct::{Base64, Encoding};
use biprime_math::Nat;
use serde_json::json;

use crate::jose::encode_number;
use crate::{Error, KeyFormat, KeyRecord, Result, Usage};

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
                format!("{:#}\n", crate::paillier::public_json(&public))
            }
            _ => {
                return Err(Error::input(format!(
                    "a key with --usage {usage} has no {format} form"
                )));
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
