//! What a certificate is for, and the extensions that follow from that.

use std::path::Path;

use der::Decode;
use der::asn1::Null;
use der::oid::ObjectIdentifier;
use serde::Deserialize;

use super::settings::Settings;
use super::{Encoding, names};
use crate::clock::{DAY, now};
use crate::error::{ErrorReason, Result};
use crate::key::Hash;
use crate::named::named;
use crate::request::Request;
use crate::storage::document::Expected;
use crate::storage::files;
use crate::x509::extensions::{
    self, AlternativeNames, AuthorityKey, BasicConstraints, CrlLocations, Extension, KeyUsage,
    KeyUsages, Locations, NAMES, NameConstraints, NoRevocationCheck, Policies, Policy, Purposes,
    SubjectKeyIdentifier, Subtree,
};
use crate::x509::oid::Oid;
use crate::x509::signature::Algorithm;
use crate::x509::structures::CertificateBody;
use crate::x509::subject_key::{KeyType, SubjectKey};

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
        /// An OCSP responder that answers for this authority.
        Ocsp = "ocsp",
        /// S/MIME.
        Email = "email",
        /// An authority for time stamps.
        Timestamp = "timestamp",
        /// Only the purposes that are given.
        Other = "other",
    }
}

/// Each purpose, with its profile and what OpenSSL calls it.
const PURPOSES: [(ObjectIdentifier, Profile, &str); 6] = [
    (extensions::SERVER, Profile::Server, "serverAuth"),
    (extensions::CLIENT, Profile::Client, "clientAuth"),
    (extensions::CODE, Profile::Code, "codeSigning"),
    (extensions::OCSP, Profile::Ocsp, "OCSPSigning"),
    (extensions::EMAIL, Profile::Email, "emailProtection"),
    (extensions::TIME_STAMPS, Profile::Timestamp, "timeStamping"),
];

/// What to issue, beside what the request says.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Issuance {
    /// What the certificate is for.
    pub profile: Profile,
    /// How long it is valid, unless its issuer ends sooner.
    pub days: u32,
    /// When it starts, in RFC 3339, if not now.
    pub not_before: Option<String>,
    /// Its last second, in place of `days`.
    pub not_after: Option<String>,
    /// All its purposes, in place of the profile's: names of profiles, or object identifiers.
    pub purposes: Vec<String>,
    /// Alternative names beside the request's, like `DNS:example.org`.
    pub names: Vec<String>,
    /// The object identifiers of its policies.
    pub policies: Vec<String>,
    /// How many authorities may stand below an intermediate. By default none.
    pub path_length: Option<u8>,
    /// The only names that an intermediate may certify, like `DNS:example.org` or `IP:192.0.2.0/24`.
    pub permitted: Vec<String>,
    /// Names that it may not.
    pub excluded: Vec<String>,
    /// Where the issuer's CRL is, if not where the authority's [`Settings`] say.
    pub crl_url: Option<String>,
    /// Further places of that CRL.
    pub more_crl_urls: Vec<String>,
    /// The same for the issuer's certificate.
    pub issuer_url: Option<String>,
    /// The same for its OCSP responder.
    pub ocsp_url: Option<String>,
    /// What it is signed with.
    pub hash: Hash,
    /// How it is written.
    pub encoding: Encoding,
}

/// A profile's file, which people write.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProfileFields {
    #[serde(rename = "format")]
    _format: String,
    #[serde(rename = "version")]
    _version: u32,
    profile: Profile,
    days: u32,
    #[serde(default)]
    eku: Vec<String>,
    #[serde(default)]
    policies: Vec<String>,
    path_length: Option<u8>,
    #[serde(default)]
    permit: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
    #[serde(default)]
    crl_urls: Vec<String>,
    issuer_url: Option<String>,
    ocsp_url: Option<String>,
    #[serde(default)]
    hash: Hash,
}

impl Issuance {
    /// Reads a profile's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a profile's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fields: ProfileFields = Expected { kind: "profile", newest: 1 }.read_toml(bytes)?;
        let issuance = Self {
            profile: fields.profile,
            days: fields.days,
            purposes: fields.eku,
            policies: fields.policies,
            path_length: fields.path_length,
            permitted: fields.permit,
            excluded: fields.exclude,
            more_crl_urls: fields.crl_urls,
            issuer_url: fields.issuer_url,
            ocsp_url: fields.ocsp_url,
            hash: fields.hash,
            ..Self::default()
        };
        issuance.check().map(|()| issuance)
    }

    /// Refuses a request for anything but one certificate of this profile. Its subject, its names and
    /// any addresses that the profile does not give are for the holder to judge.
    pub fn expect_met_by(&self, request: &Request) -> Result<()> {
        let unmet = |what: &str| {
            Err(ErrorReason::Forbidden.error(format!("this is not of the profile: {what}")))
        };
        let parsed = request.signed_bytes().next().map(CertificateBody::from_der);
        let (Some(Ok(body)), [_]) = (parsed, &request.kinds()[..]) else {
            return unmet("it is no certificate");
        };
        if body.end().saturating_sub(body.start()) >= u64::from(self.days) * DAY {
            return unmet(&format!("it is valid for more than {} days", self.days));
        } else if body.start() > now() + DAY {
            return unmet("it starts in the future");
        } else if body.algorithm != Algorithm::rsa_with(self.hash) {
            return unmet(&format!("it is not signed with {}", self.hash));
        }
        let expected = [self.extensions(&body.key)?, self.settings().extensions()?].concat();
        let is_free = |one: &Extension| {
            one.is::<AlternativeNames>()
                || one.is::<SubjectKeyIdentifier>()
                || one.is::<AuthorityKey>()
                || one.is::<CrlLocations>()
                || one.is::<Locations>()
        };
        let missing = expected.iter().find(|one| !body.extensions().contains(one));
        let extra = body.extensions().iter().find(|one| !expected.contains(one) && !is_free(one));
        missing
            .or(extra)
            .map_or(Ok(()), |one| unmet(&format!("it differs in '{}'", one.id.called(NAMES))))
    }

    /// Finds the faults that lie with these options, and not with any request.
    pub(super) fn check(&self) -> Result<()> {
        let has_limits = self.path_length.is_some() || self.name_constraints()?.is_some();
        if has_limits && self.profile != Profile::Intermediate {
            return Err(ErrorReason::InvalidInput
                .error("path length and name constraints are for the intermediate profile"));
        }
        self.names.iter().try_for_each(|name| names::alternative(name).map(drop))?;
        self.settings().extensions()?;
        self.policies()?;
        self.purposes().map(drop)
    }

    pub(super) fn settings(&self) -> Settings {
        Settings {
            crl_urls: self.crl_url.iter().chain(&self.more_crl_urls).cloned().collect(),
            issuer_url: self.issuer_url.clone(),
            ocsp_url: self.ocsp_url.clone(),
        }
    }

    /// Those that say what a certificate for `key` may do.
    pub(super) fn extensions(&self, key: &SubjectKey) -> Result<Vec<Extension>> {
        let purposes = self.purposes()?;
        let serves = |purpose| serves(&purposes, purpose);
        let mut extensions = if self.profile == Profile::Intermediate {
            of_authority(Some(self.path_length.unwrap_or(0)))?
        } else {
            let usages = KeyUsages::DigitalSignature
                | match key.key_type() {
                    Some(KeyType::Rsa { is_pss_only: false, .. })
                        if serves(extensions::SERVER) || serves(extensions::EMAIL) =>
                    {
                        KeyUsages::KeyEncipherment
                    }
                    Some(KeyType::Ecdsa(_)) if serves(extensions::EMAIL) => KeyUsages::KeyAgreement,
                    _ => KeyUsages::DigitalSignature,
                };
            vec![
                Extension::critical(&BasicConstraints { ca: false, path_len_constraint: None })?,
                Extension::critical(&KeyUsage(usages))?,
            ]
        };
        let is_leaf = self.profile != Profile::Intermediate;
        if !purposes.is_empty() {
            // RFC 3161, section 2.3.
            let is_critical = is_leaf && serves(extensions::TIME_STAMPS);
            extensions
                .push(Extension { is_critical, ..Extension::new(&Purposes(purposes.clone()))? });
        }
        if is_leaf && purposes == [extensions::OCSP] {
            extensions.push(Extension::new(&NoRevocationCheck(Null))?);
        }
        extensions.extend(self.name_constraints()?.as_ref().map(Extension::critical).transpose()?);
        extensions.extend(self.policies()?.as_ref().map(Extension::new).transpose()?);
        Ok(extensions)
    }

    pub(super) fn purposes(&self) -> Result<Vec<Oid>> {
        let mut purposes = without_repeats(self.purposes.iter().map(|name| purpose(name)))?;
        if purposes.is_empty() {
            purposes.extend(self.own_purpose());
        }
        let fault = match self.profile {
            Profile::Intermediate if serves(&purposes, extensions::OCSP) => {
                "an intermediate with the purpose ocsp could answer for all that this authority has issued"
            }
            Profile::Intermediate => return Ok(purposes),
            _ if purposes.is_empty() => {
                return Err(ErrorReason::InvalidInput
                    .error("this profile has no purpose of its own")
                    .hinting("name some[eku]"));
            }
            _ if purposes.len() > 1 && serves(&purposes, extensions::TIME_STAMPS) => {
                "a certificate for time stamps may have no other purpose"
            }
            _ => return Ok(purposes),
        };
        Err(ErrorReason::InvalidInput.error(fault))
    }

    pub(super) fn own_purpose(&self) -> Option<Oid> {
        PURPOSES.iter().find(|(_, profile, _)| *profile == self.profile).map(|&(id, ..)| id.into())
    }

    fn name_constraints(&self) -> Result<Option<NameConstraints>> {
        let subtrees = |texts: &[String]| -> Result<_> {
            let list = without_repeats(texts.iter().map(|text| names::subtree(text)))?;
            Ok((!list.is_empty()).then(|| list.into_iter().map(|base| Subtree { base }).collect()))
        };
        let rules = NameConstraints {
            permitted: subtrees(&self.permitted)?,
            excluded: subtrees(&self.excluded)?,
        };
        Ok((rules != NameConstraints::default()).then_some(rules))
    }

    fn policies(&self) -> Result<Option<Policies>> {
        let policy = |text: &String| {
            Oid::parse(text).map(|id| Policy { id, qualifiers: None }).ok_or_else(|| {
                ErrorReason::InvalidInput.error(format!(
                    "the policy '{text:.100}' is no object identifier, like 2.23.140.1.2.1"
                ))
            })
        };
        let list = without_repeats(self.policies.iter().map(policy))?;
        Ok((!list.is_empty()).then_some(Policies(list)))
    }
}

/// Basic constraints and key usage of an authority.
pub fn of_authority(path_length: Option<u8>) -> Result<Vec<Extension>> {
    let usages = KeyUsages::DigitalSignature | KeyUsages::KeyCertSign | KeyUsages::CRLSign;
    Ok(vec![
        Extension::critical(&BasicConstraints { ca: true, path_len_constraint: path_length })?,
        Extension::critical(&KeyUsage(usages))?,
    ])
}

pub fn serves(purposes: &[Oid], purpose: ObjectIdentifier) -> bool {
    purposes.contains(&purpose.into())
}

/// What OpenSSL calls it, which is also a name that we take.
pub fn purpose_name(purpose: &Oid) -> String {
    purpose.called(&PURPOSES.map(|(id, _, name)| (id, name)))
}

fn purpose(name: &str) -> Result<Oid> {
    let name = match name.trim() {
        "smime" => "email",
        "time" | "timestamping" => "timestamp",
        name => name,
    };
    let is_called = |(_, profile, other): &&(_, Profile, &str)| {
        name.eq_ignore_ascii_case(other) || name.eq_ignore_ascii_case(&profile.to_string())
    };
    PURPOSES.iter().find(is_called).map(|&(id, ..)| id.into()).or(Oid::parse(name)).ok_or_else(
        || {
            let known = PURPOSES.map(|(_, profile, _)| profile.to_string()).join(", ");
            ErrorReason::InvalidInput.error(format!(
                "the purpose '{name:.100}' is not one of {known}, nor an object identifier"
            ))
        },
    )
}

fn without_repeats<T: PartialEq>(items: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut list = Vec::new();
    for item in items {
        let item = item?;
        if !list.contains(&item) {
            list.push(item);
        }
    }
    Ok(list)
}
