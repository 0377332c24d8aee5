//! The certificates that go with a key: its own, and its chain.

use der::{AnyRef, Encode, Tag};
use x509_parser::prelude::{FromDer, X509Certificate};

use crate::error::{ErrorReason, Result};
use crate::key::PublicKey;
use crate::storage::pem;

const MAX_CHAIN: usize = 16;

/// An X.509 certificate, and the fields by which key stores find one. All are in DER.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Certificate {
    /// The whole.
    pub der: Vec<u8>,
    /// Its subject's name.
    pub subject: Vec<u8>,
    /// Its issuer's name.
    pub issuer: Vec<u8>,
    /// Its serial number, as an INTEGER.
    pub serial: Vec<u8>,
}

/// The certificates in PEM, or the one in DER, with that of `key` moved to the front.
pub fn read_chain(bytes: &[u8], key: &PublicKey) -> Result<Vec<Certificate>> {
    let mut all = pem::decode_all(bytes, "CERTIFICATE");
    if all.is_empty() {
        all.push(pem::decode(bytes, "CERTIFICATE")?);
    }
    if all.len() > MAX_CHAIN {
        return Err(ErrorReason::OverLimit
            .error(format!("a chain has at most {MAX_CHAIN} certificates, not {}", all.len())));
    }
    let mut chain = all.into_iter().map(|der| read(der, key)).collect::<Result<Vec<_>>>()?;
    chain.sort_by_key(|(is_own, _)| !is_own);
    match chain[0].0 {
        true => Ok(chain.into_iter().map(|(_, certificate)| certificate).collect()),
        false => Err(ErrorReason::WrongKey.error("this certificate is for another key")),
    }
}

/// In PEM, unless there are none.
pub fn write_chain(chain: &[Certificate]) -> Option<String> {
    (!chain.is_empty())
        .then(|| chain.iter().map(|one| pem::encode("CERTIFICATE", &one.der)).collect())
}

fn read(der: Vec<u8>, key: &PublicKey) -> Result<(bool, Certificate)> {
    let damaged = || ErrorReason::Damaged.error("this is not a certificate, or it is damaged");
    let (_, parsed) = X509Certificate::from_der(&der).map_err(|_| damaged())?;
    let serial = AnyRef::new(Tag::Integer, parsed.raw_serial()).and_then(|serial| serial.to_der());
    let serial = serial.map_err(|_| damaged())?;
    let subject = parsed.subject().as_raw().to_vec();
    let issuer = parsed.issuer().as_raw().to_vec();
    let is_own = PublicKey::from_bytes(parsed.public_key().raw).is_ok_and(|found| found == *key);
    Ok((is_own, Certificate { der, subject, issuer, serial }))
}
