//! Checking a certificate's names against an issuer's name constraints: RFC 5280, section 4.2.1.10.
//! Where verifiers differ, the strictest counts.

use super::syntax::uri_host;
use crate::error::{ErrorReason, Result};
use crate::x509::extensions::{AlternativeNames, NameConstraints};
use crate::x509::general_name::{GeneralName, UTF8_MAILBOX};
use crate::x509::name::{COMMON_NAME, EMAIL};
use crate::x509::structures::CertificateBody;

/// How a name stands to a subtree of its own type.
#[derive(PartialEq)]
enum Place {
    Inside,
    Outside,
    /// A wildcard with some hosts in it, or a name that verifiers cannot compare.
    Unclear,
}

pub fn expect_permitted(body: &CertificateBody, issuer: &CertificateBody) -> Result<()> {
    let Some(rules) = issuer.find::<NameConstraints>()? else { return Ok(()) };
    for (name, source) in names(body)? {
        let permitted = Vec::from_iter(rules.permitted().filter_map(|base| place(&name, base)));
        let is_permitted = permitted.is_empty() || permitted.contains(&Place::Inside);
        let mut excluded = rules.excluded().filter_map(|base| place(&name, base));
        if !is_permitted || excluded.any(|place| place != Place::Outside) {
            return Err(ErrorReason::Forbidden
                .error(format!("its name constraints rule out {name:.300}{source}")));
        }
    }
    Ok(())
}

/// Every name that a verifier checks, with where it stands.
fn names(body: &CertificateBody) -> Result<Vec<(GeneralName, &'static str)>> {
    let alternative = body.find::<AlternativeNames>()?.map(|names| names.0).unwrap_or_default();
    let has_host = alternative.iter().any(|name| matches!(name, GeneralName::Dns(_)));
    let mut names = Vec::from_iter(alternative.into_iter().map(|name| (name, "")));
    if !body.subject.parts.is_empty() {
        names.push((GeneralName::Directory(body.subject.clone()), ", the subject"));
    }
    names.extend(
        body.subject.values(EMAIL).map(|text| (GeneralName::Email(text), ", in the subject")),
    );
    if !has_host && !body.is_authority() {
        let hosts = body.subject.values(COMMON_NAME).filter(|text| looks_like_host(text));
        names.extend(
            hosts.map(|text| (GeneralName::Dns(text), ", as which the common name counts")),
        );
    }
    Ok(names)
}

/// As OpenSSL decides it.
fn looks_like_host(text: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
    };
    text.contains('.') && text.split('.').all(is_label)
}

/// None, if they are of different types.
fn place(name: &GeneralName, base: &GeneralName) -> Option<Place> {
    use GeneralName::{Directory, Dns, Email, Ip, Other, Registered, Uri};
    let is_inside = match (name, base) {
        (Dns(host), Dns(zone)) => {
            let is_inside =
                zone.is_empty() || is_in(host, zone) || is_in(host, &format!(".{zone}"));
            let parent = zone.split_once('.').map(|(_, parent)| format!("*.{parent}"));
            if !is_inside && parent.is_some_and(|wildcard| wildcard.eq_ignore_ascii_case(host)) {
                return Some(Place::Unclear);
            }
            is_inside
        }
        (Email(mailbox), Email(zone)) => is_mailbox_in(mailbox, zone),
        (Other(kind, value), Email(zone)) if *kind == UTF8_MAILBOX => {
            is_mailbox_in(&value.text().unwrap_or_default(), zone)
        }
        (Uri(uri), Uri(zone)) => match uri_host(uri) {
            // OpenSSL takes all up to a colon, or else a slash, for the host.
            Some(host) if !host.is_empty() && Some(host) == host_for_openssl(uri) => {
                is_in(host, zone)
            }
            _ => return Some(Place::Unclear),
        },
        (Ip(address), Ip(network)) => {
            let (base, mask) = network.split_at(network.len() / 2);
            address.len() == base.len()
                && (0..base.len()).all(|i| (address[i] ^ base[i]) & mask[i] == 0)
        }
        (Directory(name), Directory(base)) => name.comparable().starts_with(&base.comparable()),
        (Other(kind, _), Other(constrained, _)) if kind == constrained => {
            return Some(Place::Unclear);
        }
        (Registered(_), Registered(_)) => return Some(Place::Unclear),
        _ => return None,
    };
    Some(if is_inside { Place::Inside } else { Place::Outside })
}

/// A zone is one host, or with a dot before it, all hosts below a domain.
fn is_in(host: &str, zone: &str) -> bool {
    let [host, zone] = [host, zone].map(str::to_ascii_lowercase);
    if zone.starts_with('.') { host.ends_with(&zone) } else { host == zone }
}

fn is_mailbox_in(mailbox: &str, zone: &str) -> bool {
    let (local, host) = mailbox.rsplit_once('@').unwrap_or_default();
    let (only, zone) = zone.rsplit_once('@').unwrap_or(("", zone));
    (only.is_empty() || only == local) && is_in(host, zone)
}

fn host_for_openssl(uri: &str) -> Option<&str> {
    let (_, rest) = uri.split_once("://")?;
    Some(rest.split_once(':').or(rest.split_once('/')).map_or(rest, |(host, _)| host))
}
