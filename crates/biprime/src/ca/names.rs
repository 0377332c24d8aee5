//! Hosts, addresses and URLs as people write them, turned into X.509's general names.

use std::net::IpAddr;

use der::asn1::{Ia5String, OctetString};
use x509_cert::ext::pkix::constraints::name::GeneralSubtree;
use x509_cert::ext::pkix::name::GeneralName;

use crate::error::{ErrorReason, Result};

const MAX_URL: usize = 1000;

pub fn url(text: &str) -> Result<GeneralName> {
    let url = visible_ascii(text).filter(|_| text.contains("://") && text.len() <= MAX_URL);
    url.map(GeneralName::UniformResourceIdentifier).ok_or_else(|| {
        ErrorReason::InvalidInput.error(format!("'{text:.100}' is no URL in plain ASCII"))
    })
}

/// An IP address, or a host's name, which may start with a wildcard.
pub fn host(text: &str) -> Option<GeneralName> {
    match text.parse::<IpAddr>() {
        Ok(address) => Some(address.into()),
        Err(_) => dns_name(text, "*."),
    }
}

/// An alternative name, written `DNS:example.org`, `IP:192.0.2.1`, `email:a@example.org` or
/// `URI:https://example.org`.
pub fn alternative(text: &str) -> Result<GeneralName> {
    let (kind, value) = text.split_once(':').unwrap_or_default();
    let name = match &*kind.to_lowercase() {
        "dns" => dns_name(value, "*."),
        "ip" => value.parse::<IpAddr>().ok().map(GeneralName::from),
        "email" => {
            visible_ascii(value).filter(|_| value.contains('@')).map(GeneralName::Rfc822Name)
        }
        "uri" => url(value).ok(),
        _ => None,
    };
    name.ok_or_else(|| {
        ErrorReason::InvalidInput.error(format!(
            "'{text:.100}' is not like DNS:example.org, IP:192.0.2.1, email:a@example.org or URI:https://example.org"
        ))
    })
}

/// A name constraint, written `DNS:example.org`, `email:example.org` or `IP:192.0.2.0/24`.
pub fn subtree(text: &str) -> Result<GeneralSubtree> {
    let (kind, value) = text.split_once(':').unwrap_or(("dns", text));
    let base = match &*kind.to_lowercase() {
        "dns" => dns_name(value, "."),
        "email" => visible_ascii(value).map(GeneralName::Rfc822Name),
        "ip" => network(value).map(GeneralName::IpAddress),
        _ => None,
    };
    base.map(|base| GeneralSubtree { base, minimum: 0, maximum: None }).ok_or_else(|| {
        ErrorReason::InvalidInput.error(format!(
            "'{text:.100}' is not like DNS:example.org, email:example.org or IP:192.0.2.0/24"
        ))
    })
}

/// A host's name, which may have `prefix` before it.
fn dns_name(text: &str, prefix: &str) -> Option<GeneralName> {
    let is_label = |label: &str| {
        (1..64).contains(&label.len())
            && label.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-')
    };
    let name = text.strip_prefix(prefix).unwrap_or(text);
    let is_name = name.len() < 254 && name.split('.').all(is_label);
    visible_ascii(text).filter(|_| is_name).map(GeneralName::DnsName)
}

fn visible_ascii(text: &str) -> Option<Ia5String> {
    let is_visible = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
    Ia5String::new(text).ok().filter(|_| is_visible)
}

/// An address and then its mask: RFC 5280, section 4.2.1.10.
fn network(text: &str) -> Option<OctetString> {
    let (address, prefix) = text.split_once('/')?;
    let prefix: usize = prefix.parse().ok()?;
    let address = match address.parse().ok()? {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    };
    if prefix > 8 * address.len() {
        return None;
    }
    let mask: Vec<u8> = (0..address.len())
        .map(|index| (0xff00u16 >> prefix.saturating_sub(8 * index).min(8)) as u8)
        .collect();
    let base = address.iter().zip(&mask).map(|(byte, mask)| byte & mask);
    OctetString::new(Vec::from_iter(base.chain(mask.iter().copied()))).ok()
}
