//! Whether a general name is well formed: RFC 5280, sections 4.2.1.6 and 4.2.1.10.

use super::subject;
use super::syntax::{
    is_address, is_host, is_host_or_wildcard, is_mailbox, is_uri, is_utf8_mailbox, uri_host,
};
use crate::error::{ErrorReason, Result};
use crate::x509::general_name::{GeneralName, LOGON_NAME, UTF8_MAILBOX};
use crate::x509::raw::tag;

pub fn expect_name(name: &GeneralName) -> Result<()> {
    let (is_sound, what) = match name {
        GeneralName::Dns(text) => (is_host_or_wildcard(text), "host name"),
        GeneralName::Email(text) => (is_mailbox(text), "mailbox"),
        GeneralName::Uri(text) => (is_uri(text), "URI"),
        GeneralName::Ip(bytes) => ([4, 16].contains(&bytes.len()), "IP address"),
        GeneralName::Directory(inner) => {
            subject::expect_sound(inner).map_err(|fault| fault.about("an alternative name"))?;
            (!inner.parts.is_empty(), "directory name")
        }
        GeneralName::Other(kind, value) => {
            let text = value.text().filter(|_| value.tag == tag::UTF8);
            let is_sound = match text {
                _ if *kind != LOGON_NAME && *kind != UTF8_MAILBOX => true,
                Some(text) if *kind == UTF8_MAILBOX => is_utf8_mailbox(&text),
                Some(text) => !text.is_empty() && !text.contains(char::is_control),
                None => false,
            };
            (is_sound, "name of that type")
        }
        GeneralName::Registered(_) => (true, ""),
    };
    is_sound.then_some(()).ok_or_else(|| {
        ErrorReason::Damaged
            .error(format!("the alternative name {name:.300} is damaged: it is no {what}"))
    })
}

pub fn expect_subtree(base: &GeneralName) -> Result<()> {
    let is_zone = |text: &str| is_host(text.strip_prefix('.').unwrap_or(text));
    let fault = match base {
        GeneralName::Dns(text) if text.starts_with(['.', '*']) => {
            "RFC 5280 has no dot or star before a domain, which covers all below it as it is"
        }
        GeneralName::Dns(text) if !text.is_empty() && !is_host(text) => "it is no domain",
        GeneralName::Email(text) if !is_zone(text) && !is_mailbox(text) => {
            "it is no mailbox, host or domain"
        }
        GeneralName::Uri(text) if !is_zone(text) => {
            "it must be a host, or a domain after a dot, like URI:.example.org"
        }
        GeneralName::Directory(name) => return subject::expect_sound(name),
        _ => return Ok(()),
    };
    Err(ErrorReason::InvalidInput.error(format!("the constraint {base:.300} is wrong: {fault}")))
}

/// Whether it is sound, but not as on the public web: a wildcard, a host without a domain, or a URI of
/// another scheme.
pub fn is_unusual(name: &GeneralName) -> bool {
    let is_public = |host: &str| {
        is_host(host) && host.contains('.') && host.ends_with(|c: char| c.is_ascii_alphabetic())
    };
    match name {
        GeneralName::Dns(host) => !is_public(host),
        GeneralName::Email(text) => !text.rsplit('@').next().is_some_and(is_public),
        GeneralName::Uri(text) if text.starts_with("ldap://") => false,
        GeneralName::Uri(text) => {
            let is_web = ["http://", "https://"].iter().any(|scheme| text.starts_with(scheme));
            !is_web || !uri_host(text).is_some_and(|host| is_public(host) || is_address(host))
        }
        _ => false,
    }
}
