//! Hosts, addresses and URLs as people write them, turned into X.509's general names.

use std::net::IpAddr;

use super::lint::{general_name, syntax};
use crate::error::{Error, ErrorReason, Result};
use crate::x509::general_name::{GeneralName, LOGON_NAME, octets, prefix_mask};
use crate::x509::name::Name;
use crate::x509::raw::{Raw, tag};

pub fn url(text: &str) -> Result<GeneralName> {
    match syntax::is_uri(text) && text.contains("://") {
        true => Ok(GeneralName::Uri(text.into())),
        false => Err(unlike(text, "the URL http://example.org/root.crl, in plain ASCII")),
    }
}

/// An IP address, or a host's name, which may start with a wildcard.
pub fn host(text: &str) -> Option<GeneralName> {
    match text.parse::<IpAddr>() {
        Ok(address) => Some(GeneralName::address(address)),
        Err(_) => syntax::is_host_or_wildcard(text).then(|| GeneralName::Dns(text.into())),
    }
}

/// An alternative name, written with its type.
pub fn alternative(text: &str) -> Result<GeneralName> {
    let (kind, value) = text.split_once(':').unwrap_or_default();
    let name = match &*kind.to_lowercase() {
        "dns" => Some(GeneralName::Dns(value.into())),
        "ip" => value.parse().ok().map(GeneralName::address),
        "email" => Some(GeneralName::Email(value.into())),
        "uri" => Some(GeneralName::Uri(value.into())),
        "upn" => Some(GeneralName::Other(LOGON_NAME.into(), Raw::new(tag::UTF8, value))),
        _ => None,
    };
    let name = name.ok_or_else(|| {
        unlike(
            text,
            "DNS:example.org, IP:192.0.2.1, email:a@example.org or URI:https://example.org",
        )
    })?;
    general_name::expect_name(&name).map(|()| name)
}

/// A name constraint. A bare one is an address or a network if it can be, and else a domain.
pub fn subtree(text: &str) -> Result<GeneralName> {
    if let Some(network) = network(text) {
        return Ok(network);
    }
    let (kind, value) = text.split_once(':').unwrap_or(("dns", text));
    let base = match &*kind.to_lowercase() {
        "dns" => Some(GeneralName::Dns(value.into())),
        "email" => Some(GeneralName::Email(value.into())),
        "uri" => Some(GeneralName::Uri(value.into())),
        "ip" => network(value),
        "dirname" | "dn" | "dir" => Some(GeneralName::Directory(Name::parse(value)?)),
        _ => None,
    };
    let base = base.filter(|_| !text.is_empty()).ok_or_else(|| {
        unlike(
            text,
            "DNS:example.org, email:example.org, IP:192.0.2.0/24, URI:.example.org or dirName:O=Example",
        )
    })?;
    general_name::expect_subtree(&base).map(|()| base)
}

/// An address and then its mask: RFC 5280, section 4.2.1.10.
fn network(text: &str) -> Option<GeneralName> {
    let (address, prefix) =
        text.split_once('/').map_or((text, None), |(address, prefix)| (address, Some(prefix)));
    let address = octets(address.parse().ok()?);
    let bits = 8 * address.len();
    let ones =
        prefix.map_or(Some(bits), |prefix| prefix.parse().ok().filter(|&ones| ones <= bits))?;
    let mask = prefix_mask(ones, address.len());
    let base = address.iter().zip(&mask).map(|(byte, mask)| byte & mask);
    Some(GeneralName::Ip(base.chain(mask.iter().copied()).collect()))
}

fn unlike(text: &str, examples: &str) -> Error {
    ErrorReason::InvalidInput.error(format!("'{text:.100}' is not like {examples}"))
}
