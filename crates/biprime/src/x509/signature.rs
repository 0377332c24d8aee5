//! Checking other people's signatures on requests, certificates and CRLs. All here is public.
//!
//! A signature on a request shows only that its maker holds the key, so any pairing of key and hash
//! will do. `aws-lc-rs` offers few pairings, and so is given the digest.

use aws_lc_rs::digest::{self, Digest, digest};
use aws_lc_rs::signature::{self, UnparsedPublicKey};
use biprime_math::Nat;
use der::asn1::{Any, OctetString};
use der::oid::ObjectIdentifier;
use der::oid::db::{rfc5912, rfc8410};
use der::{Encode, Sequence};

use super::oid::oid;
pub use super::subject_key::Algorithm;
use super::subject_key::{Curve, KeyType, SubjectKey};
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, PublicKey};

/// A hash, with the identifiers of itself, of RSA with it, and of ECDSA with it.
struct Function {
    name: &'static str,
    hash: &'static digest::Algorithm,
    alone: ObjectIdentifier,
    rsa: ObjectIdentifier,
    ecdsa: ObjectIdentifier,
}

const fn function(
    name: &'static str,
    hash: &'static digest::Algorithm,
    ids: [&str; 3],
) -> Function {
    Function { name, hash, alone: oid(ids[0]), rsa: oid(ids[1]), ecdsa: oid(ids[2]) }
}

#[rustfmt::skip]
static FUNCTIONS: [Function; 8] = [
    function("sha1", &digest::SHA1_FOR_LEGACY_USE_ONLY, ["1.3.14.3.2.26", "1.2.840.113549.1.1.5", "1.2.840.10045.4.1"]),
    function("sha224", &digest::SHA224, ["2.16.840.1.101.3.4.2.4", "1.2.840.113549.1.1.14", "1.2.840.10045.4.3.1"]),
    function("sha256", &digest::SHA256, ["2.16.840.1.101.3.4.2.1", "1.2.840.113549.1.1.11", "1.2.840.10045.4.3.2"]),
    function("sha384", &digest::SHA384, ["2.16.840.1.101.3.4.2.2", "1.2.840.113549.1.1.12", "1.2.840.10045.4.3.3"]),
    function("sha512", &digest::SHA512, ["2.16.840.1.101.3.4.2.3", "1.2.840.113549.1.1.13", "1.2.840.10045.4.3.4"]),
    function("sha3-256", &digest::SHA3_256, ["2.16.840.1.101.3.4.2.8", "2.16.840.1.101.3.4.3.14", "2.16.840.1.101.3.4.3.10"]),
    function("sha3-384", &digest::SHA3_384, ["2.16.840.1.101.3.4.2.9", "2.16.840.1.101.3.4.3.15", "2.16.840.1.101.3.4.3.11"]),
    function("sha3-512", &digest::SHA3_512, ["2.16.840.1.101.3.4.2.10", "2.16.840.1.101.3.4.3.16", "2.16.840.1.101.3.4.3.12"]),
];

const REFUSED: &[(ObjectIdentifier, &str)] =
    &[(rfc5912::MD_2_WITH_RSA_ENCRYPTION, "MD2"), (rfc5912::MD_5_WITH_RSA_ENCRYPTION, "MD5")];

/// RFC 4055, section 3.1. Each hash is SHA-1 unless it is stated.
#[derive(Default, Sequence)]
struct PssParameters {
    #[asn1(context_specific = "0", optional = "true")]
    hash: Option<Algorithm>,
    #[asn1(context_specific = "1", optional = "true")]
    mask: Option<Algorithm>,
    #[asn1(context_specific = "2", optional = "true")]
    salt_length: Option<u32>,
    #[asn1(context_specific = "3", optional = "true")]
    trailer: Option<u8>,
}

#[derive(Sequence)]
struct DigestInfo {
    algorithm: Algorithm,
    digest: OctetString,
}

enum Scheme {
    Pkcs1(&'static Function),
    Pss { hash: &'static Function, mask: &'static Function },
    Ecdsa(&'static Function),
    Ed25519,
}

impl Algorithm {
    /// With the padding of PKCS #1 v1.5.
    pub fn rsa_with(hash: Hash) -> Self {
        let id = match hash {
            Hash::Sha1 => rfc5912::SHA_1_WITH_RSA_ENCRYPTION,
            Hash::Sha224 => rfc5912::SHA_224_WITH_RSA_ENCRYPTION,
            Hash::Sha256 => rfc5912::SHA_256_WITH_RSA_ENCRYPTION,
            Hash::Sha384 => rfc5912::SHA_384_WITH_RSA_ENCRYPTION,
            Hash::Sha512 => rfc5912::SHA_512_WITH_RSA_ENCRYPTION,
        };
        Self { id: id.into(), parameters: Some(Any::null()) }
    }

    /// As an algorithm of signatures.
    pub fn name(&self) -> String {
        match self.scheme() {
            Some(Scheme::Pkcs1(function)) => format!("RSA with {}", function.name),
            Some(Scheme::Pss { hash, .. }) => format!("RSA-PSS with {}", hash.name),
            Some(Scheme::Ecdsa(function)) => format!("ECDSA with {}", function.name),
            Some(Scheme::Ed25519) => "Ed25519".into(),
            None => self.id.called(REFUSED),
        }
    }

    pub fn verify(&self, key: &SubjectKey, message: &[u8], signature: &[u8]) -> Result<()> {
        let scheme = self.scheme().ok_or_else(|| {
            ErrorReason::Unsupported.error(format!(
                "it is signed with {}; sign it with SHA-256 or another hash of SHA-2",
                self.name()
            ))
        })?;
        let point = key.bits.raw_bytes();
        let is_good = match (scheme, key.key_type()) {
            (
                Scheme::Pkcs1(function),
                Some(KeyType::Rsa { modulus, exponent, is_pss_only: false }),
            ) => {
                let padded = opened(&PublicKey::new(&modulus, &exponent)?, signature);
                padded.is_some_and(|padded| is_pkcs1(&padded, function, message))
            }
            (Scheme::Pss { hash, mask }, Some(KeyType::Rsa { modulus, exponent, .. })) => {
                let padded = opened(&PublicKey::new(&modulus, &exponent)?, signature);
                padded.is_some_and(|padded| is_pss(&padded, modulus.bits(), hash, mask, message))
            }
            (Scheme::Ecdsa(function), Some(KeyType::Ecdsa(curve))) => {
                is_ecdsa(curve, point, digest(function.hash, message).as_ref(), signature)
            }
            (Scheme::Ed25519, Some(KeyType::Ed25519)) => {
                UnparsedPublicKey::new(&signature::ED25519, point)
                    .verify(message, signature)
                    .is_ok()
            }
            _ => false,
        };
        is_good.then_some(()).ok_or_else(|| ErrorReason::Damaged.error("its signature is wrong"))
    }

    fn scheme(&self) -> Option<Scheme> {
        if self.id == rfc8410::ID_ED_25519 {
            return Some(Scheme::Ed25519);
        } else if self.id == rfc5912::ID_RSASSA_PSS {
            let parameters: PssParameters = self.parameters.as_ref()?.decode_as().ok()?;
            let function = |stated: Option<Algorithm>| match stated {
                Some(stated) => FUNCTIONS.iter().find(|function| stated.id == function.alone),
                None => FUNCTIONS.first(),
            };
            let of_mask = match parameters.mask {
                Some(mask) => Some(mask.parameters?.decode_as().ok()?),
                None => None,
            };
            return Some(Scheme::Pss {
                hash: function(parameters.hash)?,
                mask: function(of_mask)?,
            });
        }
        FUNCTIONS.iter().find_map(|function| match &self.id {
            id if *id == function.rsa => Some(Scheme::Pkcs1(function)),
            id if *id == function.ecdsa => Some(Scheme::Ecdsa(function)),
            _ => None,
        })
    }
}

/// The padded message, as long as the modulus.
fn opened(key: &PublicKey, signature: &[u8]) -> Option<Vec<u8>> {
    let length = key.0.byte_length();
    let number = Nat::from_be_bytes(signature);
    (signature.len() == length && number < key.0.modulus)
        .then(|| key.0.apply(&number).to_be_bytes(length).to_vec())
}

/// RFC 8017, section 9.2.
fn is_pkcs1(padded: &[u8], function: &Function, message: &[u8]) -> bool {
    let expected = || {
        let algorithm = Algorithm { id: function.alone.into(), parameters: Some(Any::null()) };
        let digest = OctetString::new(digest(function.hash, message).as_ref()).ok()?;
        let info = DigestInfo { algorithm, digest }.to_der().ok()?;
        let filler = vec![0xff; padded.len().checked_sub(info.len() + 3)?];
        Some([&[0, 1], &filler[..], &[0], &info].concat())
    };
    expected().is_some_and(|expected| expected == padded)
}

/// RFC 8017, section 9.1.2, for a salt of any length.
fn is_pss(padded: &[u8], bits: usize, hash: &Function, mask: &Function, message: &[u8]) -> bool {
    let unused_bits = 8 * padded.len() - (bits - 1);
    let (spare, encoded) = padded.split_at(unused_bits / 8);
    let used = 0xff >> (unused_bits % 8);
    let Some((rest, [0xbc])) = encoded.split_last_chunk() else { return false };
    let Some(length @ 1..) = rest.len().checked_sub(hash.hash.output_len) else { return false };
    let (masked, seed) = rest.split_at(length);
    let stream = (0u32..).flat_map(|counter| {
        digest(mask.hash, &[seed, &counter.to_be_bytes()].concat()).as_ref().to_vec()
    });
    let mut block = Vec::from_iter(masked.iter().zip(stream).map(|(byte, mask)| byte ^ mask));
    block[0] &= used;
    let zeros = block.iter().take_while(|&&byte| byte == 0).count();
    let [1, salt @ ..] = &block[zeros..] else { return false };
    let salted = [&[0; 8], digest(hash.hash, message).as_ref(), salt].concat();
    matches!(spare, [] | [0]) && masked[0] <= used && digest(hash.hash, &salted).as_ref() == seed
}

/// ECDSA takes a digest as a number, cut to the length of the curve's order. So a digest of any hash
/// equals one of the curve's own hash, cut or with zeros before it.
fn is_ecdsa(curve: Curve, point: &[u8], hashed: &[u8], signature: &[u8]) -> bool {
    let (algorithm, own) = of_curve(curve);
    let kept = &hashed[..hashed.len().min(own.output_len)];
    let fitted = [&vec![0; own.output_len - kept.len()], kept].concat();
    Digest::import_less_safe(&fitted, own)
        .and_then(|fitted| {
            UnparsedPublicKey::new(algorithm, point).verify_digest(&fitted, signature)
        })
        .is_ok()
}

pub fn is_on_curve(curve: Curve, point: &[u8]) -> bool {
    UnparsedPublicKey::new(of_curve(curve).0, point).parse().is_ok()
}

fn of_curve(
    curve: Curve,
) -> (&'static signature::EcdsaVerificationAlgorithm, &'static digest::Algorithm) {
    match curve {
        Curve::P256 => (&signature::ECDSA_P256_SHA256_ASN1, &digest::SHA256),
        Curve::P384 => (&signature::ECDSA_P384_SHA384_ASN1, &digest::SHA384),
        Curve::P521 => (&signature::ECDSA_P521_SHA512_ASN1, &digest::SHA512),
    }
}
