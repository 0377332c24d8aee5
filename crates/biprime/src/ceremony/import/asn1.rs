//! Telling apart the structures of ASN.1 that may hold a key.

use der::{AnyRef, Decode, ErrorKind, Tag, Tagged};
use pkcs8::{EncryptedPrivateKeyInfoRef, pkcs5};

use super::unencrypted::{damaged, pkcs1, pkcs8};
use super::{WholeKey, not_rsa, only_public, pbe, pkcs12};
use crate::error::{ErrorReason, Result};
use crate::storage::encryption::Passphrases;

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
