//! The parts of certificates, requests and CRLs that get signed: RFC 5280 and RFC 2986.
//!
//! They are put together from encoded pieces, so that a subject and its alternative names stay byte
//! for byte as they came.

use std::net::IpAddr;
use std::time::{Duration, UNIX_EPOCH};

use pkcs1::der::{Encode, Length};
use sha2::{Digest, Sha256};

use crate::{Error, Result};

pub type Der = Vec<u8>;

pub fn element(tag: u8, content: &[u8]) -> Der {
    let length = Length::try_from(content.len()).and_then(|length| length.to_der());
    [&[tag][..], &length.expect("inputs are far shorter than the limit"), content].concat()
}

pub fn sequence(parts: &[Der]) -> Der {
    element(0x30, &parts.concat())
}

pub fn integer(number: u128) -> Der {
    let bytes = [&[0][..], &number.to_be_bytes()].concat();
    element(0x02, &bytes[16 - (128 - number.leading_zeros() as usize) / 8..])
}

pub fn identifier(dotted: &str) -> Der {
    pkcs1::ObjectIdentifier::new_unwrap(dotted).to_der().expect("it is short")
}

/// sha256WithRSAEncryption.
pub fn algorithm() -> Der {
    sequence(&[identifier("1.2.840.113549.1.1.11"), element(0x05, &[])])
}

pub fn date(seconds: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string()
}

/// UTCTime through 2049, GeneralizedTime after it.
pub fn time(seconds: u64) -> Der {
    let digits = date(seconds).replace(['-', ':', 'T'], "");
    if *digits < *"2050" {
        element(0x17, &digits.as_bytes()[2..])
    } else {
        element(0x18, digits.as_bytes())
    }
}

pub fn extension(dotted: &str, is_critical: bool, value: &[u8]) -> Der {
    sequence(&[
        identifier(dotted),
        if is_critical { element(0x01, &[0xff]) } else { Der::new() },
        element(0x04, value),
    ])
}

/// RFC 7093, method 1.
pub fn key_identifier(key_bits: &[u8]) -> Vec<u8> {
    Sha256::digest(key_bits)[..20].to_vec()
}

pub fn authority_key(identifier: &[u8]) -> Der {
    extension("2.5.29.35", false, &sequence(&[element(0x80, identifier)]))
}

/// `bits` has digitalSignature as its highest bit.
pub fn key_usage(bits: u8) -> Der {
    extension("2.5.29.15", true, &element(0x03, &[bits.trailing_zeros() as u8, bits]))
}

/// Basic constraints and key usage of an authority.
pub fn authority_extensions(path_length: Option<u8>) -> Vec<Der> {
    let limit = path_length.map(|length| integer(length.into())).unwrap_or_default();
    vec![
        extension("2.5.29.19", true, &sequence(&[element(0x01, &[0xff]), limit])),
        key_usage(0b1000_0110),
    ]
}

pub fn url(text: &str) -> Result<Der> {
    match text.contains("://")
        && text.len() <= 1000
        && text.bytes().all(|byte| byte.is_ascii_graphic())
    {
        true => Ok(element(0x86, text.as_bytes())),
        false => Err(Error::input(format!("'{text:.100}' is no URL in plain ASCII"))),
    }
}

pub fn is_host_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..64).contains(&label.len())
            && label.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-')
    };
    name.len() < 254 && name.split('.').all(is_label)
}

/// Name constraints, each written `DNS:example.org`, `email:example.org` or `IP:192.0.2.0/24`.
pub fn name_constraints(permitted: &[String], excluded: &[String]) -> Result<Der> {
    let subtree = |text: &String| {
        let (kind, value) = text.split_once(':').unwrap_or(("dns", text));
        let name = match &*kind.to_lowercase() {
            "dns" if is_host_name(value.strip_prefix('.').unwrap_or(value)) => {
                Some(element(0x82, value.as_bytes()))
            }
            "email" if !value.is_empty() && value.bytes().all(|c| c.is_ascii_graphic()) => {
                Some(element(0x81, value.as_bytes()))
            }
            "ip" => network(value).map(|network| element(0x87, &network)),
            _ => None,
        };
        let wrong = || {
            Error::input(format!(
                "'{text:.100}' is not like DNS:example.org, email:example.org or IP:192.0.2.0/24"
            ))
        };
        name.map(|name| sequence(&[name])).ok_or_else(wrong)
    };
    let list = |tag: u8, names: &[String]| -> Result<Der> {
        let subtrees = names.iter().map(subtree).collect::<Result<Vec<_>>>()?.concat();
        Ok(if names.is_empty() { subtrees } else { element(tag, &subtrees) })
    };
    Ok(extension("2.5.29.30", true, &sequence(&[list(0xa0, permitted)?, list(0xa1, excluded)?])))
}

pub fn octets(address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    }
}

/// An address and then its mask.
fn network(text: &str) -> Option<Vec<u8>> {
    let (address, prefix) = text.split_once('/')?;
    let address = octets(address.parse().ok()?);
    let prefix = prefix.parse::<usize>().ok()?;
    let mask: Vec<u8> = (0..address.len())
        .map(|index| (0xff00u16 >> prefix.saturating_sub(8 * index).min(8)) as u8)
        .collect();
    (prefix <= 8 * address.len()).then(|| {
        address.iter().zip(&mask).map(|(byte, mask)| byte & mask).chain(mask.clone()).collect()
    })
}

pub struct Certificate<'a> {
    pub serial: u128,
    pub issuer: &'a [u8],
    pub validity: [u64; 2],
    pub subject: &'a [u8],
    pub key: &'a [u8],
    pub extensions: Vec<Der>,
}

impl Certificate<'_> {
    pub fn to_be_signed(&self) -> Der {
        let version = element(0xa0, &integer(2));
        let extensions = element(0xa3, &sequence(&self.extensions));
        let issuer = self.issuer.to_vec();
        let validity = sequence(&self.validity.map(time));
        sequence(&[
            version,
            integer(self.serial),
            algorithm(),
            issuer,
            validity,
            self.subject.to_vec(),
            self.key.to_vec(),
            extensions,
        ])
    }
}

pub fn request_to_be_signed(subject: &[u8], key: &[u8], extensions: &[Der]) -> Der {
    let wanted =
        sequence(&[identifier("1.2.840.113549.1.9.14"), element(0x31, &sequence(extensions))]);
    sequence(&[integer(0), subject.to_vec(), key.to_vec(), element(0xa0, &wanted)])
}

pub fn crl_to_be_signed(
    issuer: &[u8],
    key_identifier: &[u8],
    number: u64,
    validity: [u64; 2],
    revoked: &[Der],
) -> Der {
    let extensions = sequence(&[
        authority_key(key_identifier),
        extension("2.5.29.20", false, &integer(number.into())),
    ]);
    let list = if revoked.is_empty() { Der::new() } else { sequence(revoked) };
    sequence(&[
        integer(1),
        algorithm(),
        issuer.to_vec(),
        time(validity[0]),
        time(validity[1]),
        list,
        element(0xa0, &extensions),
    ])
}

/// One entry of a CRL. The reason 0 is left out, as RFC 5280 asks.
pub fn revocation(serial: &[u8], when: u64, reason: u8) -> Der {
    let why = if reason == 0 {
        Der::new()
    } else {
        sequence(&[extension("2.5.29.21", false, &element(0x0a, &[reason]))])
    };
    sequence(&[element(0x02, serial), time(when), why])
}
