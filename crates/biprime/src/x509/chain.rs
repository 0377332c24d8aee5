//! Files of several certificates, and the chain that goes with a key.

use der::{Decode, Sequence};

use super::oid::Oid;
use super::raw::{Raw, encode, tag};
use super::structures::{self, Body, CertificateBody};
use super::subject_key::SubjectKey;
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

/// A .p7b file: RFC 5652, sections 3 and 5.1. The crate `cms` would encode its certificates anew.
#[derive(Sequence)]
struct Bundle {
    kind: Oid,
    #[asn1(context_specific = "0")]
    fields: Vec<Raw>,
}

/// Every certificate in a file: in PEM, one in DER, or a .p7b in either. There is at least one.
pub fn read_all(bytes: &[u8]) -> Result<Vec<structures::Certificate>> {
    let labels = [CertificateBody::LABEL, "PKCS7", "CMS"];
    let mut blocks = labels.map(|label| pem::decode_all(bytes, label)).concat();
    if blocks.is_empty() {
        blocks.push(pem::decode(bytes, CertificateBody::LABEL)?);
    }
    let mut all: Vec<structures::Certificate> = Vec::new();
    for der in blocks.into_iter().flat_map(|block| unbundled(&block).unwrap_or(vec![block])) {
        if all.iter().all(|known| known.der != der) {
            all.push(structures::Certificate::from_der(&der)?);
        }
        if all.len() > MAX_CHAIN {
            return Err(ErrorReason::OverLimit
                .error(format!("a chain has at most {MAX_CHAIN} certificates")));
        }
    }
    Ok(all)
}

fn unbundled(der: &[u8]) -> Option<Vec<Vec<u8>>> {
    let fields = Bundle::from_der(der).ok()?.fields;
    let certificates = fields.iter().find(|field| field.tag == tag::CONTEXT | tag::CONSTRUCTED)?;
    let each = certificates.parts::<Raw>().ok().filter(|each| !each.is_empty())?;
    each.iter().map(|one| encode(one).ok()).collect()
}

/// The one of `all` that has issued none of the others.
pub fn lowest(mut all: Vec<structures::Certificate>) -> Result<structures::Certificate> {
    let is_lowest = |index: &usize| {
        let one = &all[*index];
        all.iter().all(|other| other.key.is_same(&one.key) || !other.issuer.is_same(&one.subject))
    };
    match Vec::from_iter((0..all.len()).filter(is_lowest))[..] {
        [only] => Ok(all.remove(only)),
        _ => Err(ErrorReason::Ambiguous
            .error("this holds several certificates that are no single chain; give one alone")),
    }
}

/// Takes the certificate of `key` out of `others`, then its issuer's, and so on. Of several for one
/// key, the one that ends last is taken.
pub fn take_path(
    others: &mut Vec<structures::Certificate>,
    key: &SubjectKey,
) -> Vec<structures::Certificate> {
    let mut path: Vec<structures::Certificate> = Vec::new();
    loop {
        let is_next = |one: &structures::Certificate| match path.last() {
            None => one.key.is_same(key),
            Some(last) => {
                one.subject.is_same(&last.issuer)
                    && !one.key.is_same(&last.key)
                    && !matches!(last.verify(&one.key), Err(error) if error.reason() == ErrorReason::Damaged)
            }
        };
        let found = (0..others.len()).rev().filter(|&index| is_next(&others[index]));
        match found.max_by_key(|&index| others[index].end()) {
            Some(index) => path.push(others.remove(index)),
            None => return path,
        }
    }
}

/// The certificates in a file, with that of `key` first and its issuers after it in order.
pub fn read_chain(bytes: &[u8], key: &PublicKey) -> Result<Vec<Certificate>> {
    let mut others = read_all(bytes)?;
    let path = take_path(&mut others, &SubjectKey::of(key)?);
    if path.is_empty() {
        return Err(ErrorReason::WrongKey.error("this certificate is for another key"));
    }
    let fields = |one: structures::Certificate| {
        let subject = encode(&one.subject)?;
        let issuer = encode(&one.issuer)?;
        Ok(Certificate { subject, issuer, serial: encode(&one.serial)?, der: one.der })
    };
    path.into_iter().chain(others).map(fields).collect()
}

/// In PEM, unless there are none.
pub fn write_chain(chain: &[Certificate]) -> Option<String> {
    (!chain.is_empty())
        .then(|| chain.iter().map(|one| pem::encode(CertificateBody::LABEL, &one.der)).collect())
}
