//! What certificates, CRLs and certificate requests have in common.

use std::net::IpAddr;

use der::asn1::{AnyRef, BitStringRef};
use der::oid::db::rfc5912::SHA_256_WITH_RSA_ENCRYPTION;
use der::{Encode, Tag};
use x509_cert::spki::AlgorithmIdentifierRef;
use x509_parser::prelude::{
    ASN1Time, GeneralName, GeneralSubtree, ParsedCriAttribute, ParsedExtension,
    X509CertificationRequestInfo, X509Extension,
};

use crate::clock::{LAST_SECOND, date};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::pem;

pub const CERTIFICATE: &str = "CERTIFICATE";
pub const CRL: &str = "X509 CRL";
pub const REQUEST: &str = "CERTIFICATE REQUEST";

/// The one algorithm that an authority signs with.
pub const ALGORITHM: AlgorithmIdentifierRef =
    AlgorithmIdentifierRef { oid: SHA_256_WITH_RSA_ENCRYPTION, parameters: Some(AnyRef::NULL) };

/// The `signed` part with its `signature`, in PEM. That part is copied, and never encoded anew.
pub fn assemble(label: &str, signed: &[u8], signature: &[u8]) -> Result<Vec<u8>> {
    let encode = || {
        let signature = BitStringRef::from_bytes(signature)?;
        let fields = [signed, &ALGORITHM.to_der()?, &signature.to_der()?].concat();
        AnyRef::new(Tag::Sequence, &fields)?.to_der()
    };
    Ok(pem::encode(label, &encode().map_err(unencodable)?).into_bytes())
}

pub fn unencodable(cause: der::Error) -> Error {
    ErrorReason::InvalidInput
        .error(format!("this cannot be encoded in DER: {cause}"))
        .caused_by(cause)
}

/// Since 1970.
pub fn seconds(time: ASN1Time) -> u64 {
    time.timestamp().clamp(0, LAST_SECOND.cast_signed()).cast_unsigned()
}

pub fn date_of(time: ASN1Time) -> String {
    date(seconds(time))
}

pub fn wanted_extensions<'a>(
    request: &'a X509CertificationRequestInfo,
) -> Vec<&'a X509Extension<'a>> {
    (request.attributes().iter())
        .filter_map(|attribute| match attribute.parsed_attribute() {
            ParsedCriAttribute::ExtensionRequest(wanted) => Some(&wanted.extensions),
            _ => None,
        })
        .flatten()
        .collect()
}

/// Nothing for those that grant no power, or that are shown in another line.
pub fn describe_extension(extension: &X509Extension) -> Option<(&'static str, String)> {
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
