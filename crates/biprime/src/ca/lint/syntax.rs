//! The syntax of hosts, mailboxes and URIs.

use std::net::{Ipv4Addr, Ipv6Addr};

const MAX_URI: usize = 2000;

/// RFC 1123, section 2.1. The last label is no number, so that no address passes for a name.
pub fn is_host(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..64).contains(&label.len())
            && label.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-')
            && label.trim_matches('-') == label
    };
    let last = text.rsplit('.').next().unwrap_or_default();
    text.len() < 254 && text.split('.').all(is_label) && !last.bytes().all(|c| c.is_ascii_digit())
}

pub fn is_host_or_wildcard(text: &str) -> bool {
    text.len() < 254 && is_host(text.strip_prefix("*.").unwrap_or(text))
}

/// RFC 5321, section 4.1.2, without quoted strings and address literals.
pub fn is_mailbox(text: &str) -> bool {
    text.is_ascii() && has_mailbox_form(text)
}

/// RFC 9598, section 3.
pub fn is_utf8_mailbox(text: &str) -> bool {
    let domain = text.rsplit('@').next().unwrap_or_default();
    !text.is_ascii()
        && !text.starts_with('\u{feff}')
        && has_mailbox_form(text)
        && domain == domain.to_lowercase()
}

fn has_mailbox_form(text: &str) -> bool {
    let is_allowed = |c: char| {
        c.is_ascii_alphanumeric()
            || "!#$%&'*+-/=?^_`{|}~".contains(c)
            || !c.is_ascii() && !c.is_control()
    };
    let is_atom = |atom: &str| !atom.is_empty() && atom.chars().all(is_allowed);
    text.split_once('@').is_some_and(|(local, domain)| {
        local.len() <= 64 && local.split('.').all(is_atom) && is_host(domain)
    })
}

/// An absolute one by RFC 3986, whose host, if it has one, is a name or an address.
pub fn is_uri(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#[]@!$&'()*+,;=%".contains(c);
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let has_sound_host = match uri_host(text) {
        // Active Directory names no host.
        Some("") => scheme == "ldap",
        Some(host) => is_host(host) || is_address(host),
        None => !rest.starts_with("//") && !scheme.to_lowercase().starts_with("http"),
    };
    is_scheme
        && (1..MAX_URI).contains(&rest.len())
        && rest.chars().all(is_allowed)
        && rest.split('%').skip(1).all(is_escape)
        && has_sound_host
}

/// None, if it has no authority, or a bad port.
pub fn uri_host(text: &str) -> Option<&str> {
    let authority = text.split_once(':')?.1.strip_prefix("//")?.split(['/', '?', '#']).next()?;
    let place = authority.split_once('@').map_or(authority, |(_, place)| place);
    match place.rsplit_once(':').filter(|_| !place.ends_with(']')) {
        Some((host, port)) => port.parse::<std::num::NonZeroU16>().ok().map(|_| host),
        None => Some(place),
    }
}

pub fn is_address(host: &str) -> bool {
    let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    host.parse::<Ipv4Addr>().is_ok()
        || bracketed.is_some_and(|host| host.parse::<Ipv6Addr>().is_ok())
}
