//! Ordinary RSA public keys, and checking signatures.

use std::io::Read;

use biprime_math::Nat;
use biprime_threshold::pss;
use der::asn1::BitStringRef;
use der::{Decode, Encode};
use pkcs1::{RsaPublicKeyRef, UintRef};
use pkcs8::SubjectPublicKeyInfoRef;

use super::SignatureScheme;
use super::scheme::{digest, pad};
use crate::error::{ErrorReason, Result};
use crate::storage::hex::sha256_hex;
use crate::storage::pem;

const MAX_BITS: usize = 16384;

/// FIPS 186 allows no longer one.
const MAX_EXPONENT_BITS: usize = 256;

/// An ordinary RSA public key.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PublicKey(pub(crate) biprime_threshold::PublicKey);

impl PublicKey {
    /// The SubjectPublicKeyInfo, in DER.
    pub fn to_der(&self) -> Vec<u8> {
        let encode = || {
            let [modulus, exponent] =
                [&self.0.modulus, &self.0.exponent].map(Nat::to_be_bytes_vartime);
            let modulus = UintRef::new(&modulus)?;
            let public_exponent = UintRef::new(&exponent)?;
            let key = RsaPublicKeyRef { modulus, public_exponent }.to_der()?;
            let subject_public_key = BitStringRef::from_bytes(&key)?;
            SubjectPublicKeyInfoRef { algorithm: pkcs1::ALGORITHM_ID, subject_public_key }.to_der()
        };
        encode().expect("a key of bounded length can be encoded")
    }

    /// The SubjectPublicKeyInfo, in PEM.
    pub fn to_pem(&self) -> String {
        pem::encode("PUBLIC KEY", &self.to_der())
    }

    /// The SHA-256 of [`Self::to_der`], in hexadecimal.
    pub fn fingerprint(&self) -> String {
        sha256_hex(&self.to_der())
    }

    /// The modulus's length.
    pub fn bits(&self) -> usize {
        self.0.modulus.bits()
    }

    /// The modulus, big-endian and without leading zeros.
    pub fn modulus(&self) -> Vec<u8> {
        self.0.modulus.to_be_bytes_vartime().to_vec()
    }

    /// The public exponent, likewise.
    pub fn exponent(&self) -> Vec<u8> {
        self.0.exponent.to_be_bytes_vartime().to_vec()
    }

    /// Checks a signature. A bad one is an error of kind [`Rejected`](crate::ErrorKind::Rejected).
    pub fn verify(
        &self,
        scheme: impl Into<SignatureScheme>,
        message: impl Read,
        signature: &[u8],
    ) -> Result<()> {
        let scheme = scheme.into();
        scheme.check()?;
        let (digest, _) = digest(scheme.hash, message, 0)?;
        self.verify_digest(scheme, &digest, signature)
    }

    /// The same, given the message's digest.
    pub fn verify_digest(
        &self,
        scheme: impl Into<SignatureScheme>,
        digest: &[u8],
        signature: &[u8],
    ) -> Result<()> {
        let scheme = scheme.into();
        scheme.check()?;
        let hash = scheme.hash;
        let padding = scheme.padding;
        let length = self.0.byte_length();
        let reject =
            |why: String| Err(ErrorReason::BadSignature.error(format!("bad signature: {why}")));
        if signature.len() != length {
            return reject(format!(
                "it has {} bytes, and those of this key have {length}",
                signature.len()
            ));
        }
        let signature = Nat::from_be_bytes(signature);
        let padded = self.0.apply(&signature);
        let salt = pss::salt(hash.function(), &padded.to_be_bytes(length), self.bits())
            .unwrap_or_default();
        let salt_fits = scheme.salt.is_none_or(|given| given == salt)
            && scheme.salt_length.is_none_or(|given| given == salt.len());
        let expected = pad(padding, hash, digest, &salt, self.bits()).ok();
        if signature >= self.0.modulus || !salt_fits || expected != Some(padded) {
            return reject(format!("this key did not sign this message with {hash} and {padding}"));
        }
        Ok(())
    }

    pub(crate) fn new(modulus: &Nat, exponent: &Nat) -> Result<Self> {
        if !(512..=MAX_BITS).contains(&modulus.bits()) || !modulus.is_odd() {
            return Err(ErrorReason::Unsupported
                .error(format!("the modulus must be odd and have 512 to {MAX_BITS} bits")));
        }
        if !(2..=MAX_EXPONENT_BITS).contains(&exponent.bits()) || !exponent.is_odd() {
            return Err(ErrorReason::Unsupported.error(format!(
                "the exponent must be odd and have 2 to {MAX_EXPONENT_BITS} bits"
            )));
        }
        let modulus = modulus.trimmed_vartime();
        let exponent = exponent.trimmed_vartime();
        Ok(Self(biprime_threshold::PublicKey { modulus, exponent }))
    }

    pub(super) fn from_der(der: &[u8]) -> Result<Self> {
        let inner = match SubjectPublicKeyInfoRef::from_der(der) {
            Ok(info) if info.algorithm.oid == pkcs1::ALGORITHM_OID => {
                info.subject_public_key.raw_bytes()
            }
            Ok(_) => {
                return Err(
                    ErrorReason::Unsupported.error("this is a public key, but not a plain RSA key")
                );
            }
            Err(_) => der,
        };
        let key = RsaPublicKeyRef::from_der(inner).map_err(|_| {
            ErrorReason::Damaged.error("this is not an RSA public key, or it is damaged")
        })?;
        let number = |integer: UintRef| Nat::from_be_bytes(integer.as_bytes());
        Self::new(&number(key.modulus), &number(key.public_exponent))
    }
}
