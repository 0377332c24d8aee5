//! From somebody's request to the contents of their certificate.

use aws_lc_rs::signature::{
    ECDSA_P256_SHA512_ASN1, ECDSA_P384_SHA512_ASN1, ECDSA_P521_SHA256_ASN1, ECDSA_P521_SHA384_ASN1,
    ECDSA_P521_SHA512_ASN1, UnparsedPublicKey,
};
use der::Encode;
use der::flagset::FlagSet;
use der::oid::db::rfc5280::{ID_KP_CLIENT_AUTH, ID_KP_CODE_SIGNING, ID_KP_SERVER_AUTH};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{KeyUsages, SubjectAltName};
use x509_parser::oid_registry::{OID_PKCS1_RSAENCRYPTION, OID_X509_EXT_SUBJECT_ALT_NAME};
use x509_parser::prelude::{
    FromDer, ParsedExtension, TbsCertificate, X509CertificationRequest,
    X509CertificationRequestInfo, X509Extension, X509Name,
};

use super::constraints::expect_permitted;
use super::{extensions, names};
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, Padding, PublicKey, SignatureScheme};
use crate::named::named;
use crate::request::kinds::x509;
use crate::request::kinds::x509::unencodable;

named! {
    /// What a certificate is for.
    Profile {
        /// A TLS server.
        #[default]
        Server = "server",
        /// A TLS client.
        Client = "client",
        /// Another authority.
        Intermediate = "intermediate",
        /// Signing code.
        Code = "code",
    }
}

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
    let (_, request) = X509CertificationRequest::from_der(der).map_err(|_| {
        ErrorReason::Damaged.error("this is not a certificate request, or it is damaged")
    })?;
    if request.verify_signature().is_err() && !is_signed_less_commonly(&request) {
        return Err(ErrorReason::Unsupported.error(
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
    if let Ok(key) = PublicKey::from_bytes(info.subject_pki.raw) {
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

impl Issuance {
    /// The extensions that follow from the profile. Of the request's own, only its names are kept.
    pub(super) fn extensions(
        &self,
        request: &X509CertificationRequestInfo,
        issuer: &TbsCertificate,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Extension>> {
        let wanted = x509::wanted_extensions(request);
        let signs = FlagSet::from(KeyUsages::DigitalSignature);
        let is_rsa = request.subject_pki.algorithm.algorithm == OID_PKCS1_RSAENCRYPTION;
        let mut extensions = match self.profile {
            Profile::Intermediate => self.intermediate(issuer)?,
            _ if self.path_length.is_some() || self.has_name_constraints() => {
                return Err(ErrorReason::InvalidInput
                    .error("path length and name constraints are for the intermediate profile"));
            }
            Profile::Server if is_rsa => {
                extensions::of_leaf(KeyUsages::KeyEncipherment | signs, ID_KP_SERVER_AUTH)?
            }
            Profile::Server => extensions::of_leaf(signs, ID_KP_SERVER_AUTH)?,
            Profile::Client => extensions::of_leaf(signs, ID_KP_CLIENT_AUTH)?,
            Profile::Code => extensions::of_leaf(signs, ID_KP_CODE_SIGNING)?,
        };
        if self.profile != Profile::Intermediate && wanted.iter().any(|one| is_ca_true(one)) {
            notices.push(format!(
                "the request asks for CA:TRUE, which is left out of a {} certificate",
                self.profile
            ));
        }

        let has_subject = request.subject.iter().next().is_some();
        let names = match wanted.iter().find(|one| one.oid == OID_X509_EXT_SUBJECT_ALT_NAME) {
            Some(names) => Some(names.value.to_vec()),
            None if self.profile == Profile::Server => {
                Some(name_from_subject(&request.subject, notices)?)
            }
            None => None,
        };
        if !has_subject && (names.is_none() || self.profile == Profile::Intermediate) {
            return Err(ErrorReason::InvalidInput.error("the request has no subject"));
        }
        if let Some(names) = names {
            expect_permitted(&names, issuer)?;
            extensions.push(extensions::alternative_names(&names, !has_subject)?);
        }
        Ok(extensions)
    }

    fn has_name_constraints(&self) -> bool {
        !self.permitted.is_empty() || !self.excluded.is_empty()
    }

    fn intermediate(&self, issuer: &TbsCertificate) -> Result<Vec<Extension>> {
        let length = self.path_length.unwrap_or(0);
        let limit = issuer
            .basic_constraints()
            .ok()
            .flatten()
            .and_then(|limits| limits.value.path_len_constraint);
        if let Some(limit) = limit.filter(|&limit| u32::from(length) >= limit) {
            return Err(ErrorReason::Forbidden.error(format!(
                "this authority's own path length of {limit} allows no such intermediate"
            )));
        }
        let mut extensions = extensions::of_authority(Some(length))?;
        if self.has_name_constraints() {
            extensions.push(extensions::name_constraints(&self.permitted, &self.excluded)?);
        }
        Ok(extensions)
    }
}

fn is_ca_true(extension: &X509Extension) -> bool {
    matches!(extension.parsed_extension(), ParsedExtension::BasicConstraints(limits) if limits.ca)
}

/// Clients no longer look at the common name, so a server needs it as an alternative name.
fn name_from_subject(subject: &X509Name, notices: &mut Vec<String>) -> Result<Vec<u8>> {
    let common =
        subject.iter_common_name().next().and_then(|name| name.as_str().ok()).unwrap_or_default();
    let name = names::host(common).ok_or_else(|| {
        ErrorReason::InvalidInput
            .error("a server's request needs an alternative name, or a host as its common name")
    })?;
    notices.push(format!(
        "the request has no alternative name, so its common name {common} is made one"
    ));
    SubjectAltName(vec![name]).to_der().map_err(unencodable)
}
