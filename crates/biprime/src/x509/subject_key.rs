//! The public key in a certificate or a request: RFC 3279, 4055, 5480 and 8410.

use std::fmt;

use biprime_math::Nat;
use der::asn1::{Any, BitString};
use der::oid::ObjectIdentifier;
use der::oid::db::{rfc5912, rfc8410};
use der::{Decode, Sequence};
use pkcs1::RsaPublicKeyRef;
use sha2::{Digest, Sha256};

use super::oid::{Oid, oid};
use super::raw::unencodable;
use crate::error::Result;
use crate::key::PublicKey;

const CURVES: &[(ObjectIdentifier, Curve)] = &[
    (rfc5912::SECP_256_R_1, Curve::P256),
    (rfc5912::SECP_384_R_1, Curve::P384),
    (rfc5912::SECP_521_R_1, Curve::P521),
];

/// Types and curves that are named, but not certified.
const OTHERS: &[(ObjectIdentifier, &str)] = &[
    (rfc5912::ID_DSA, "DSA"),
    (rfc8410::ID_ED_448, "Ed448"),
    (rfc8410::ID_X_25519, "X25519"),
    (oid("1.2.840.10045.3.1.1"), "P-192"),
    (rfc5912::SECP_224_R_1, "P-224"),
    (oid("1.3.132.0.10"), "secp256k1"),
];

/// An AlgorithmIdentifier.
#[derive(Clone, PartialEq, Eq, Debug, Sequence)]
pub struct Algorithm {
    pub id: Oid,
    pub parameters: Option<Any>,
}

#[derive(Clone, PartialEq, Eq, Debug, Sequence)]
pub struct SubjectKey {
    pub algorithm: Algorithm,
    pub bits: BitString,
}

pub enum KeyType {
    Rsa {
        modulus: Nat,
        exponent: Nat,
        is_pss_only: bool,
    },
    Ecdsa(Curve),
    Ed25519,
    /// With what it is called.
    Other(String),
}

#[derive(Clone, Copy)]
pub enum Curve {
    P256,
    P384,
    P521,
}

impl SubjectKey {
    pub fn of(key: &PublicKey) -> Result<Self> {
        Self::from_der(&key.to_der()).map_err(unencodable)
    }

    /// None, if it is malformed.
    pub fn key_type(&self) -> Option<KeyType> {
        let Algorithm { id, parameters } = &self.algorithm;
        let bytes = self.bits.as_bytes()?;
        let is_pss_only = *id == rfc5912::ID_RSASSA_PSS;
        if is_pss_only || *id == rfc5912::RSA_ENCRYPTION {
            let key = RsaPublicKeyRef::from_der(bytes).ok()?;
            let [modulus, exponent] =
                [key.modulus, key.public_exponent].map(|part| Nat::from_be_bytes(part.as_bytes()));
            Some(KeyType::Rsa { modulus, exponent, is_pss_only })
        } else if *id == rfc5912::ID_EC_PUBLIC_KEY {
            Some(match parameters.as_ref()?.decode_as::<Oid>() {
                Ok(curve) if let Some(known) = curve.find(CURVES) => KeyType::Ecdsa(known),
                Ok(curve) => KeyType::Other(format!("the curve {}", curve.called(OTHERS))),
                Err(_) => KeyType::Other("a curve without a name".into()),
            })
        } else if *id == rfc8410::ID_ED_25519 {
            (parameters.is_none() && bytes.len() == 32).then_some(KeyType::Ed25519)
        } else {
            Some(KeyType::Other(id.called(OTHERS)))
        }
    }

    /// The same key, with the NULL that RFC 3279 demands of RSA, and without which Go refuses it.
    pub fn normalised(mut self) -> Self {
        if self.algorithm.id == rfc5912::RSA_ENCRYPTION {
            self.algorithm.parameters = Some(Any::null());
        }
        self
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.bits == other.bits
    }

    /// RFC 7093, method 1.
    pub fn identifier(&self) -> Vec<u8> {
        Sha256::digest(self.bits.raw_bytes())[..20].to_vec()
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rsa { modulus, exponent, is_pss_only } => {
                let name = if *is_pss_only { "RSA-PSS" } else { "RSA" };
                write!(formatter, "{name} of {} bits", modulus.bits())?;
                match exponent.bits() {
                    _ if *exponent == Nat::from(65_537) => Ok(()),
                    0..=64 => write!(formatter, ", exponent {}", exponent.to_decimal_vartime()),
                    bits => write!(formatter, ", exponent of {bits} bits"),
                }
            }
            Self::Ecdsa(Curve::P256) => formatter.write_str("ECDSA P-256"),
            Self::Ecdsa(Curve::P384) => formatter.write_str("ECDSA P-384"),
            Self::Ecdsa(Curve::P521) => formatter.write_str("ECDSA P-521"),
            Self::Ed25519 => formatter.write_str("Ed25519"),
            Self::Other(name) => formatter.write_str(name),
        }
    }
}
