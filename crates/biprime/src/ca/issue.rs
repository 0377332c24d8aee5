//! From somebody's request to the contents of their certificate.

use aws_lc_rs::signature::{
    ECDSA_P256_SHA512_ASN1, ECDSA_P384_SHA512_ASN1, ECDSA_P521_SHA256_ASN1, ECDSA_P521_SHA384_ASN1,
    ECDSA_P521_SHA512_ASN1, UnparsedPublicKey,
};
use x509_parser::prelude::*;

use super::encoding::{self, Der, element, extension, identifier, sequence};
use crate::names::Profile;
use crate::{Error, Hash, Padding, Result, SignatureScheme};

/// What to issue, beside what the request says.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Issuance {
    /// What the certificate is for.
    pub profile: Profile,
    /// How long it is valid, unless its issuer ends sooner.
    pub days: u32,
    /// How many authorities may stand below an intermediate. By default none.
    pub path_length: Option<u8>,
    /// The only names that an intermediate may certify, like `DNS:example.org` or `IP:192.0.2.0/24`.
    pub permitted: Vec<String>,
    /// Names that it may not.
    pub excluded: Vec<String>,
    /// Where the issuer's CRL is, if not where the authority was founded with.
    pub crl_url: Option<String>,
    /// The same for the issuer's certificate.
    pub issuer_url: Option<String>,
}

/// Parses a request, and checks that it was signed with its own key.
pub fn read_request(der: &[u8]) -> Result<X509CertificationRequest<'_>> {
    let (_, request) = X509CertificationRequest::from_der(der)
        .map_err(|_| Error::input("this is not a certificate request, or it is damaged"))?;
    if request.verify_signature().is_err() && !is_signed_less_commonly(&request) {
        return Err(Error::input(
            "the request's signature is wrong, or its key is not RSA of 2048 bits or more, P-256, P-384, P-521 or Ed25519",
        ));
    }
    Ok(request)
}

/// What the parser's own check lacks: PSS with any salt, P-521, and SHA-512 on any curve. A good
/// signature under any of them shows that the requester holds the key.
fn is_signed_less_commonly(request: &X509CertificationRequest) -> bool {
    let info = &request.certification_request_info;
    let signature = &*request.signature_value.data;
    if let Ok(key) = crate::PublicKey::from_bytes(info.subject_pki.raw) {
        let signs = |hash| {
            key.verify(SignatureScheme::new(Padding::Pss, hash), info.raw, signature).is_ok()
        };
        return key.bits() >= 2048
            && [Hash::Sha256, Hash::Sha384, Hash::Sha512].into_iter().any(signs);
    }
    // Each of these also checks the curve that the key names.
    [
        &ECDSA_P256_SHA512_ASN1,
        &ECDSA_P384_SHA512_ASN1,
        &ECDSA_P521_SHA256_ASN1,
        &ECDSA_P521_SHA384_ASN1,
        &ECDSA_P521_SHA512_ASN1,
    ]
    .into_iter()
    .any(|algorithm| {
        UnparsedPublicKey::new(algorithm, info.subject_pki.raw).verify(info.raw, signature).is_ok()
    })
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

impl Issuance {
    /// The extensions that follow from the profile. Of the request's own, only its names are kept.
    pub(super) fn extensions(
        &self,
        request: &X509CertificationRequestInfo,
        issuer: &TbsCertificate,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Der>> {
        let wanted = wanted_extensions(request);
        let mut extensions = match self.profile {
            Profile::Intermediate => self.intermediate(issuer)?,
            _ if self.path_length.is_some()
                || !self.permitted.is_empty()
                || !self.excluded.is_empty() =>
            {
                return Err(Error::input(
                    "path length and name constraints are for the intermediate profile",
                ));
            }
            profile => {
                if wanted.iter().any(|e| matches!(e.parsed_extension(), ParsedExtension::BasicConstraints(limits) if limits.ca)) {
                    notices.push(format!("the request asks for CA:TRUE, which is left out of a {profile} certificate"));
                }
                let is_rsa = request.subject_pki.algorithm.algorithm
                    == oid_registry::OID_PKCS1_RSAENCRYPTION;
                let purpose = [Profile::Server, Profile::Client, Profile::Code]
                    .iter()
                    .position(|&p| p == profile)
                    .unwrap_or(0)
                    + 1;
                vec![
                    extension("2.5.29.19", true, &sequence(&[])),
                    encoding::key_usage(if is_rsa && profile == Profile::Server {
                        0b1010_0000
                    } else {
                        0b1000_0000
                    }),
                    extension(
                        "2.5.29.37",
                        false,
                        &sequence(&[identifier(&format!("1.3.6.1.5.5.7.3.{purpose}"))]),
                    ),
                ]
            }
        };

        let has_subject = request.subject.iter().next().is_some();
        let names =
            match wanted.iter().find(|e| e.oid == oid_registry::OID_X509_EXT_SUBJECT_ALT_NAME) {
                Some(names) => Some(names.value.to_vec()),
                None if self.profile == Profile::Server => {
                    Some(name_from_subject(&request.subject, notices)?)
                }
                None => None,
            };
        if !has_subject && (names.is_none() || self.profile == Profile::Intermediate) {
            return Err(Error::input("the request has no subject"));
        }
        if let Some(names) = names {
            expect_permitted(&names, issuer)?;
            extensions.push(extension("2.5.29.17", !has_subject, &names));
        }
        Ok(extensions)
    }

    fn intermediate(&self, issuer: &TbsCertificate) -> Result<Vec<Der>> {
        let length = self.path_length.unwrap_or(0);
        let limit = issuer
            .basic_constraints()
            .ok()
            .flatten()
            .and_then(|limits| limits.value.path_len_constraint);
        if let Some(limit) = limit.filter(|&limit| u32::from(length) >= limit) {
            return Err(Error::input(format!(
                "this authority's own path length of {limit} allows no such intermediate"
            )));
        }
        let mut extensions = encoding::authority_extensions(Some(length));
        if !self.permitted.is_empty() || !self.excluded.is_empty() {
            extensions.push(encoding::name_constraints(&self.permitted, &self.excluded)?);
        }
        Ok(extensions)
    }
}

/// Clients no longer look at the common name, so a server needs it as an alternative name.
fn name_from_subject(subject: &X509Name, notices: &mut Vec<String>) -> Result<Der> {
    let common =
        subject.iter_common_name().next().and_then(|name| name.as_str().ok()).unwrap_or_default();
    let name = match common.parse() {
        Ok(address) => element(0x87, &encoding::octets(address)),
        Err(_) if encoding::is_host_name(common.strip_prefix("*.").unwrap_or(common)) => {
            element(0x82, common.as_bytes())
        }
        Err(_) => {
            return Err(Error::input(
                "a server's request needs an alternative name, or a host as its common name",
            ));
        }
    };
    notices.push(format!(
        "the request has no alternative name, so its common name {common} is made one"
    ));
    Ok(sequence(&[name]))
}

/// Refuses damaged names, and those that the issuer's own constraints rule out.
fn expect_permitted(names: &[u8], issuer: &TbsCertificate) -> Result<()> {
    let parsed = SubjectAlternativeName::from_der(names).ok().filter(|(rest, _)| rest.is_empty());
    let names = parsed.map(|(_, names)| names.general_names).unwrap_or_default();
    let is_damaged = |name: &GeneralName| match name {
        GeneralName::DNSName(text) | GeneralName::RFC822Name(text) | GeneralName::URI(text) => {
            text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic())
        }
        GeneralName::IPAddress(bytes) => ![4, 16].contains(&bytes.len()),
        other => matches!(other, GeneralName::Invalid(..)),
    };
    if names.is_empty() || names.iter().any(is_damaged) {
        return Err(Error::input("the request's alternative names are damaged"));
    }
    let Ok(Some(rules)) = issuer.name_constraints() else { return Ok(()) };
    for name in &names {
        let verdicts = |list: &Option<Vec<GeneralSubtree>>| -> Vec<bool> {
            list.iter().flatten().filter_map(|tree| lies_in(name, &tree.base)).collect()
        };
        let permitted = verdicts(&rules.value.permitted_subtrees);
        if verdicts(&rules.value.excluded_subtrees).contains(&true)
            || !(permitted.is_empty() || permitted.contains(&true))
        {
            return Err(Error::input(format!(
                "this authority's name constraints rule out {:.300}",
                name.to_string()
            )));
        }
    }
    Ok(())
}

/// Whether `name` lies in `subtree`, if both are of one kind: RFC 5280, section 4.2.1.10.
fn lies_in(name: &GeneralName, subtree: &GeneralName) -> Option<bool> {
    let ends = |text: &str, joint: &str, zone: &str| {
        let joint = if zone.starts_with('.') { "" } else { joint };
        text.eq_ignore_ascii_case(zone)
            || text.to_lowercase().ends_with(&format!("{joint}{}", zone.to_lowercase()))
    };
    match (name, subtree) {
        (GeneralName::DNSName(host), GeneralName::DNSName(zone)) => Some(ends(host, ".", zone)),
        (GeneralName::RFC822Name(mailbox), GeneralName::RFC822Name(zone)) => {
            Some(ends(mailbox, "@", zone))
        }
        (GeneralName::IPAddress(address), GeneralName::IPAddress(network)) => {
            let (base, mask) = network.split_at(network.len() / 2);
            Some(
                address.len() == base.len()
                    && (0..base.len()).all(|i| (address[i] ^ base[i]) & mask[i] == 0),
            )
        }
        _ => None,
    }
}
