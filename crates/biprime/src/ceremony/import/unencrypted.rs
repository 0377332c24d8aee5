//! Private keys in PKCS #1, and in PKCS #8 around it, once any encryption is removed.

use der::Decode;
use pkcs1::RsaPrivateKeyRef;
use pkcs8::PrivateKeyInfoRef;

use super::{WholeKey, not_rsa};
use crate::error::{Error, ErrorReason, Result};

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

pub fn pkcs1(der: &[u8]) -> Result<WholeKey> {
    let key = RsaPrivateKeyRef::from_der(der).map_err(|_| damaged())?;
    WholeKey::rsa(
        key.modulus.as_bytes(),
        key.public_exponent.as_bytes(),
        key.private_exponent.as_bytes(),
    )
}

pub fn damaged() -> Error {
    ErrorReason::Damaged.error("this key is damaged")
}
