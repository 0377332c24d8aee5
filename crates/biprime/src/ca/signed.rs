//! Reading what an authority signs: for its holders, and to put the signature on it.

use std::net::IpAddr;

use pkcs1::LineEnding;
use x509_parser::prelude::*;

use super::encoding::{algorithm, date, element, sequence};
use crate::document::sha256_hex;
use crate::{Description, Error, Result};

pub const CERTIFICATE: &str = "CERTIFICATE";
pub const CRL: &str = "X509 CRL";
pub const REQUEST: &str = "CERTIFICATE REQUEST";

/// The PEM label, and the description, of bytes that are the signed part of one of the three.
fn read(bytes: &[u8]) -> Option<(&'static str, Description)> {
    let when = |time: ASN1Time| date(time.timestamp().clamp(0, 253_402_300_799) as u64);
    if let Ok(([], certificate)) = TbsCertificate::from_der(bytes) {
        let mut lines = vec![
            ("sign", "a certificate".into()),
            ("subject", certificate.subject.to_string()),
            ("issuer", certificate.issuer.to_string()),
            (
                "valid",
                format!(
                    "from {} to {}",
                    when(certificate.validity.not_before),
                    when(certificate.validity.not_after)
                ),
            ),
            ("is a CA", authority(&certificate)),
            ("its key", format!("sha256 {}", sha256_hex(certificate.subject_pki.raw))),
        ];
        lines.extend(certificate.extensions().iter().filter_map(extension));
        return Some((CERTIFICATE, lines));
    }
    if let Ok(([], list)) = TbsCertList::from_der(bytes) {
        let entry = |entry: &RevokedCertificate| {
            let reason =
                entry.reason_code().map(|(_, reason)| format!(" ({reason})")).unwrap_or_default();
            format!("{:x}{reason}", entry.serial())
        };
        let serials: Vec<String> = list.revoked_certificates.iter().map(entry).collect();
        let mut lines = vec![
            ("sign", "a revocation list".into()),
            ("issuer", list.issuer.to_string()),
            (
                "valid",
                format!(
                    "from {} to {}",
                    when(list.this_update),
                    list.next_update.map_or("no end".into(), when)
                ),
            ),
            ("revoked", format!("{} certificates {}", serials.len(), serials.join(", "))),
        ];
        lines.extend(list.extensions().iter().filter_map(extension));
        return Some((CRL, lines));
    }
    let ([], request) = X509CertificationRequestInfo::from_der(bytes).ok()? else { return None };
    let mut lines = vec![
        ("sign", "a request for a certificate".into()),
        ("subject", request.subject.to_string()),
        ("its key", format!("sha256 {}", sha256_hex(request.subject_pki.raw))),
    ];
    lines.extend(super::issue::wanted_extensions(&request).into_iter().filter_map(extension));
    Some((REQUEST, lines))
}

fn authority(certificate: &TbsCertificate) -> String {
    match certificate
        .basic_constraints()
        .map(|found| found.map(|found| (found.value.ca, found.value.path_len_constraint)))
    {
        Ok(Some((true, Some(length)))) => format!("YES, with a path length of {length}"),
        Ok(Some((true, None))) => "YES, with no limit on the path".into(),
        Ok(Some((false, _))) => "no".into(),
        _ => "NOT STATED clearly; some programs may take it for one".into(),
    }
}

fn extension(extension: &X509Extension) -> Option<(&'static str, String)> {
    let names =
        |names: Vec<&GeneralName>| names.into_iter().map(name).collect::<Vec<_>>().join(", ");
    let subtrees = |list: &Option<Vec<GeneralSubtree>>| {
        names(list.iter().flatten().map(|subtree| &subtree.base).collect())
    };
    Some(match extension.parsed_extension() {
        ParsedExtension::SubjectAlternativeName(list) => {
            ("names", names(list.general_names.iter().collect()))
        }
        ParsedExtension::NameConstraints(rules) => (
            "constraints",
            format!(
                "permits [{}], excludes [{}]",
                subtrees(&rules.permitted_subtrees),
                subtrees(&rules.excluded_subtrees)
            ),
        ),
        ParsedExtension::KeyUsage(usage) => ("key usage", usage.to_string()),
        ParsedExtension::ExtendedKeyUsage(usage) => {
            let flags = [
                usage.any,
                usage.server_auth,
                usage.client_auth,
                usage.code_signing,
                usage.email_protection,
                usage.time_stamping,
                usage.ocsp_signing,
            ];
            let known = ["ANY", "server", "client", "code", "email", "time stamps", "OCSP"]
                .into_iter()
                .zip(flags)
                .filter(|(_, is_set)| *is_set);
            let all: Vec<String> = known
                .map(|(name, _)| name.into())
                .chain(usage.other.iter().map(|oid| oid.to_id_string()))
                .collect();
            ("purposes", all.join(", "))
        }
        ParsedExtension::CRLNumber(number) => ("number", number.to_string()),
        ParsedExtension::BasicConstraints(_)
        | ParsedExtension::SubjectKeyIdentifier(_)
        | ParsedExtension::AuthorityKeyIdentifier(_) => return None,
        _ => {
            let text = extension
                .value
                .iter()
                .map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '.' });
            ("extension", format!("{} {}", extension.oid, text.collect::<String>()))
        }
    })
}

fn name(name: &GeneralName) -> String {
    match *name {
        GeneralName::DNSName(host) => format!("DNS:{host}"),
        GeneralName::IPAddress(&[a, b, c, d]) => format!("IP:{}", IpAddr::from([a, b, c, d])),
        GeneralName::IPAddress(bytes) if let Ok(bytes) = <[u8; 16]>::try_from(bytes) => {
            format!("IP:{}", IpAddr::from(bytes))
        }
        _ => name.to_string(),
    }
}

pub fn describe(bytes: &[u8]) -> Option<Description> {
    read(bytes).map(|(_, description)| description)
}

pub fn signed_pem(bytes: &[u8], signature: &[u8]) -> Result<String> {
    let (label, _) = read(bytes)
        .ok_or_else(|| Error::input("the request holds no certificate, CRL or request for one"))?;
    Ok(to_pem(
        label,
        &sequence(&[bytes.to_vec(), algorithm(), element(0x03, &[&[0], signature].concat())]),
    ))
}

pub fn to_pem(label: &str, der: &[u8]) -> String {
    pkcs1::pem::encode_string(label, LineEnding::LF, der).expect("the label is valid")
}
