//! An authority's own certificate: founding, renewing and adopting it.

use std::path::Path;

use super::issue::Applicant;
use super::ledger::{Entry, Ledger, Pending};
use super::profile::of_authority;
use super::settings::Settings;
use super::{Authority, Encoding, expect_started, expect_strong, lint, names};
use crate::clock::{CLOCK_SKEW, date, lifetime, now};
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord};
use crate::request::Request;
use crate::request::job::{MAX_CARRIED, Wrapping};
use crate::storage::files;
use crate::storage::hex::{Hex, sha256_hex};
use crate::x509::chain;
use crate::x509::extensions::{
    AlternativeNames, BasicConstraints, CrlLocations, Extension, Locations,
};
use crate::x509::name::Name;
use crate::x509::raw::encode;
use crate::x509::serial::Serial;
use crate::x509::signature::Algorithm;
use crate::x509::structures::{Certificate, CertificateBody, RequestBody, Validity};
use crate::x509::subject_key::SubjectKey;

/// How to found an authority.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Founding {
    /// Its name, as in RFC 4514: `CN=Example Root,O=Example`.
    pub subject: String,
    /// How long its own root certificate is valid. With none, it asks another root for a certificate.
    pub days: Option<u32>,
    /// How many authorities may stand below it. By default any number.
    pub path_length: Option<u8>,
    /// Where its CRL will be. This goes into what it issues.
    pub crl_url: Option<String>,
    /// Further places of that CRL.
    pub more_crl_urls: Vec<String>,
    /// The same for its certificate.
    pub issuer_url: Option<String>,
    /// The same for its OCSP responder.
    pub ocsp_url: Option<String>,
    /// What the certificate or the request is signed with.
    pub hash: Hash,
}

/// How to renew an authority's certificate. Its name, key, key identifier and limits stay.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Renewal {
    /// How long a root's new certificate is valid. With none, it asks its issuer for a certificate.
    pub days: Option<u32>,
    /// What the certificate or the request is signed with.
    pub hash: Hash,
}

/// What an authority signs for itself.
enum OwnBody {
    Root(Box<CertificateBody>),
    Request(RequestBody),
}

impl Authority {
    /// Founds an authority in `folder`. The request is for its root certificate, or for the
    /// certificate request that another root is to sign.
    pub fn found(
        folder: impl AsRef<Path>,
        record: &KeyRecord,
        founding: &Founding,
    ) -> Result<(Self, Request)> {
        let settings = Settings {
            crl_urls: founding.crl_url.iter().chain(&founding.more_crl_urls).cloned().collect(),
            issuer_url: founding.issuer_url.clone(),
            ocsp_url: founding.ocsp_url.clone(),
        };
        settings.extensions()?;
        let applicant = Applicant {
            subject: sound_subject(&founding.subject)?,
            key: SubjectKey::of(&record.public_key())?,
            wanted: of_authority(founding.path_length)?,
            is_certified: false,
        };
        expect_strong(record, founding.hash)?;
        let mut notices = Vec::new();
        let body = OwnBody::new(&applicant, founding.days, founding.hash, &mut notices)?;

        let mut authority = Self::with_ledger(folder.as_ref(), Ledger::create)?;
        if !authority.standing().own.is_empty() {
            return Err(ErrorReason::WouldOverwrite
                .error(format!("{} holds an authority already", folder.as_ref().display())));
        }
        authority.notices.extend(notices);
        authority.enter_key(record)?;
        authority
            .ask(record, &body, founding.hash, Some(settings))
            .map(|request| (authority, request))
    }

    /// The request for a new root certificate, or for a certificate request, under the same key.
    pub fn renew(&mut self, record: &KeyRecord, renewal: &Renewal) -> Result<Request> {
        let own = self.own_certificate()?;
        expect_started(&own)?;
        if renewal.days.is_some() && !own.is_self_issued() {
            return Err(ErrorReason::InvalidInput
                .error(format!("this authority is no root, but stands under {:.300}", own.issuer))
                .hinting("ask that for a certificate[csr]"));
        }
        let mut applicant = Applicant::of_certificate(&own);
        // These are for an issuer to give.
        applicant.wanted.retain(|one| !one.is::<CrlLocations>() && !one.is::<Locations>());
        let body = OwnBody::new(&applicant, renewal.days, renewal.hash, &mut self.notices)?;
        if let OwnBody::Root(root) = &body
            && root.end() < own.end()
        {
            self.notices
                .push(format!("the present certificate lasts longer, until {}", date(own.end())));
        }
        self.ask(record, &body, renewal.hash, None)
    }

    /// Takes the certificate that another root has issued for this authority's key as its own. The file
    /// may also hold those above it, in any order, whose limits are then heeded too.
    pub fn adopt(&mut self, certificate: impl AsRef<Path>) -> Result<()> {
        let chain = read_own_chain(certificate.as_ref(), &self.key()?)?;
        let is_first = self.standing().own.is_empty();
        let is_new_to_key = self.standing().founding.as_ref().is_some_and(|founding| {
            founding.is_born_shared && chain[0].start() + 2 * CLOCK_SKEW >= founding.time
        });
        self.enter_own_chain(&chain)
            .map_err(|fault| fault.about(files::name(certificate.as_ref())))?;
        if is_first && !is_new_to_key {
            self.notices.push(MISSING_HISTORY.into());
        }
        Ok(())
    }

    /// What goes into the certificates that it issues from now on, unless they have their own.
    pub fn settings(&self) -> Settings {
        self.standing().settings.clone()
    }

    /// Replaces the [`Self::settings`].
    pub fn configure(&mut self, settings: &Settings) -> Result<()> {
        self.key()?;
        settings.extensions()?;
        self.ledger.add(Entry::Settings(settings.clone()))
    }

    pub(super) fn enter_key(&mut self, record: &KeyRecord) -> Result<()> {
        let public_key = Hex::bytes(&record.public_key().to_der());
        self.ledger.add(Entry::Founded { public_key, crl_url: None, issuer_url: None })
    }

    pub(super) fn enter_own_chain(&mut self, chain: &[Certificate]) -> Result<()> {
        let new = &chain[0];
        let mut is_under_same_issuer = false;
        if let Ok(old) = self.own_certificate() {
            if old.subject != new.subject {
                return Err(ErrorReason::InvalidInput
                    .error("this has another subject than the authority has issued under"));
            } else if old.key_identifier() != new.key_identifier() {
                self.notices.push(
                    "this has another key identifier than the last, so what was issued so far does \
                     not verify under it".into(),
                );
            }
            is_under_same_issuer = old.issuer == new.issuer;
        }
        if chain.len() > 1 || !is_under_same_issuer && !self.standing().parents.is_empty() {
            self.ledger
                .add(Entry::Parents(chain[1..].iter().map(|one| Hex::bytes(&one.der)).collect()))?;
        }
        self.ledger.add(Entry::OwnCertificate(Hex::bytes(&new.der)))
    }

    fn ask(
        &mut self,
        record: &KeyRecord,
        body: &OwnBody,
        hash: Hash,
        settings: Option<Settings>,
    ) -> Result<Request> {
        let request = match body {
            OwnBody::Root(body) => self.request(record, &**body, hash, Encoding::Pem),
            OwnBody::Request(body) => self.request(record, body, hash, Encoding::Pem),
        }?;
        let digest = request.signed_bytes().map(sha256_hex).collect();
        let is_born_shared = record.was_whole() == Some(false);
        self.ledger.add(Entry::Asked(Pending { digest, time: now(), settings, is_born_shared }))?;
        Ok(request)
    }
}

pub(super) const MISSING_HISTORY: &str = "this key may have issued and revoked certificates before, \
    and this folder has none of that history; if so, run `ca import` with the old index or CRL before \
    any CRL is published";

impl OwnBody {
    fn new(
        applicant: &Applicant,
        days: Option<u32>,
        hash: Hash,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        let limits = applicant.wants::<BasicConstraints>()?;
        let mut extensions = of_authority(limits.and_then(|limits| limits.path_len_constraint))?;
        applicant.keep_limits(&mut extensions);
        extensions.extend(applicant.with_names(applicant.names()?, notices)?);
        if days.is_some() || applicant.is_certified {
            extensions.push(applicant.key_identifier(true)?);
        }
        notices.extend(applicant.left_out(&extensions));
        let (subject, key) = (applicant.subject.clone(), applicant.key.clone());
        let Some(days) = days else {
            return RequestBody::new(subject, key, extensions).map(Self::Request);
        };
        let start = now() - CLOCK_SKEW;
        let body = CertificateBody {
            version: 2,
            serial: Serial::random()?,
            algorithm: Algorithm::rsa_with(hash),
            issuer: subject.clone(),
            validity: Validity::new(start, start + lifetime(days)? - 1)?,
            subject,
            key,
            issuer_id: None,
            subject_id: None,
            extensions: Some(extensions),
        };
        lint::expect_sound(&body, applicant.is_certified, notices).map(|()| Self::Root(body.into()))
    }
}

/// The certificate of `key` in a file, and then those above it.
pub(super) fn read_own_chain(path: &Path, key: &SubjectKey) -> Result<Vec<Certificate>> {
    files::parse(path, |bytes| {
        let chain = chain::take_path(&mut chain::read_all(bytes)?, key);
        if !chain.first().is_some_and(|own| own.is_authority()) {
            return Err(ErrorReason::WrongKey
                .error("this is not a CA certificate for this authority's key"));
        }
        Ok(chain)
    })
}

fn sound_subject(text: &str) -> Result<Name> {
    let subject = Name::parse(text)?;
    lint::subject::expect_sound(&subject)
        .map_err(|fault| fault.about("the subject"))
        .map(|()| subject)
}

impl Request {
    /// To sign a plain certificate request for the shared key, under a `subject` as in RFC 4514.
    /// `names` are alternative names, like `DNS:example.org` or `email:release@example.org`.
    pub fn certificate_request(
        record: &KeyRecord,
        subject: &str,
        names: &[String],
    ) -> Result<Self> {
        let names: Vec<_> =
            names.iter().map(|name| names::alternative(name)).collect::<Result<_>>()?;
        let wanted =
            (!names.is_empty()).then(|| Extension::new(&AlternativeNames(names))).transpose()?;
        let key = SubjectKey::of(&record.public_key())?;
        let body = RequestBody::new(sound_subject(subject)?, key, Vec::from_iter(wanted))?;
        Self::wrapped(
            record,
            &Hash::Sha256.into(),
            &encode(&body)?,
            Wrapping::CertificateRequest,
            MAX_CARRIED,
        )
    }
}
