//! Keys in ASN.1: PKCS #1, and PKCS #8 around it.

use der::{AnyRef, Decode, ErrorKind, Tag, Tagged};
use pkcs1::RsaPrivateKeyRef;
use pkcs8::{EncryptedPrivateKeyInfoRef, PrivateKeyInfoRef, pkcs5};

use super::{WholeKey, not_rsa, only_public, pbe, pkcs12};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::encryption::Passphrases;

const ALGORITHMS: [(&str, &str); 7] = [
    ("1.2.840.10045.2.1", "EC"),
    ("1.2.840.10040.4.1", "DSA"),
    ("1.2.840.113549.1.3.1", "Diffie-Hellman"),
    ("1.3.101.110", "X25519"),
    ("1.3.101.111", "X448"),
    ("1.3.101.112", "Ed25519"),
    ("1.3.101.113", "Ed448"),
];

const RSA_PSS: &str = "1.2.840.113549.1.1.10";

/// Whether `bytes` start as a SEQUENCE does, and not as text that starts with a zero.
pub fn is_sequence(bytes: &[u8]) -> bool {
    matches!(bytes, [0x30, 0x80..=0x84, ..] | [0x30, _, 0x02 | 0x30, ..])
}

/// The types of the outermost fields tell the structures apart.
pub fn read(der: &[u8], passphrases: &Passphrases, name: &str) -> Result<WholeKey> {
    use Tag::{BitString, Integer, ObjectIdentifier, OctetString, Sequence};
    let fields = Vec::<AnyRef>::from_der(der).map_err(|cause| match cause.kind() {
        ErrorKind::Incomplete { .. } => ErrorReason::Damaged.error("this key is cut short"),
        _ if der.starts_with(&[0x30, 0x80]) => ErrorReason::Unsupported.error(
            "this is in BER, as Firefox writes PKCS #12, and only DER is read; convert it with \
             `openssl pkcs12 -legacy -nocerts`",
        ),
        _ => damaged(),
    })?;
    match fields.iter().map(Tagged::tag).collect::<Vec<_>>()[..] {
        [Sequence, OctetString] => encrypted_pkcs8(der, fields[0], passphrases, name),
        [Integer, Sequence, OctetString, ..] => pkcs8(der),
        [Integer, Sequence, ..] => pkcs12::read(der, passphrases, name),
        [Integer, OctetString, ..] => Err(not_rsa("EC")),
        [Integer, Integer, Integer, Integer, Integer, Integer] => Err(not_rsa("DSA")),
        [Sequence, BitString] | [Integer, Integer] => Err(only_public()),
        [Sequence, Sequence, BitString] | [ObjectIdentifier, ..] => Err(ErrorReason::WrongKindOfFile.error(
            "this is a certificate, a request for one or a bundle of them, and holds no private key",
        )),
        _ => pkcs1(der),
    }
}

fn encrypted_pkcs8(
    der: &[u8],
    scheme: AnyRef,
    passphrases: &Passphrases,
    name: &str,
) -> Result<WholeKey> {
    let scheme = scheme.decode_as().map_err(|_| damaged())?;
    pbe::check(scheme, pbe::Container::Pkcs8)?;
    let encrypted = EncryptedPrivateKeyInfoRef::from_der(der).map_err(|_| damaged())?;
    let plain = pbe::open(passphrases, name, |passphrase| match encrypted.decrypt(passphrase) {
        Ok(plain) => Ok(Some(plain)),
        // A wrong key gives bad padding, or by chance good padding after noise.
        Err(pkcs8::Error::EncryptedPrivateKey(pkcs5::Error::DecryptFailed))
        | Err(pkcs8::Error::Asn1(_)) => Ok(None),
        Err(_) => Err(pbe::invalid()),
    })?;
    pkcs8(plain.as_bytes())
}

pub fn pkcs8(der: &[u8]) -> Result<WholeKey> {
    let info = PrivateKeyInfoRef::from_der(der).map_err(|_| damaged())?;
    if info.algorithm.oid == pkcs1::ALGORITHM_OID {
        return pkcs1(info.private_key.as_bytes());
    }
    let oid = info.algorithm.oid.to_string();
    if oid == RSA_PSS {
        return Err(ErrorReason::Unsupported.error(
            "this is an RSA-PSS key, which is bound to one padding, and only plain RSA keys can \
             be split",
        ));
    }
    Err(not_rsa(ALGORITHMS.iter().find(|known| known.0 == oid).map_or(&*oid, |known| known.1)))
}

fn pkcs1(der: &[u8]) -> Result<WholeKey> {
    let key = RsaPrivateKeyRef::from_der(der).map_err(|_| damaged())?;
    WholeKey::rsa(
        key.modulus.as_bytes(),
        key.public_exponent.as_bytes(),
        key.private_exponent.as_bytes(),
    )
}

fn damaged() -> Error {
    ErrorReason::Damaged.error("this key is damaged")
}
