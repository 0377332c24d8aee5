//! From somebody's request, or their earlier certificate, to the contents of a certificate.

mod applicant;

use std::path::Path;

use der::asn1::OctetString;

pub(super) use self::applicant::Applicant;
use super::profile::{Issuance, Profile, of_authority, purpose_name, serves};
use super::{Authority, lint, names, start_under};
use crate::clock::{self, date, lifetime, now};
use crate::error::{ErrorReason, Result};
use crate::key::KeyRecord;
use crate::request::Request;
use crate::storage::files;
use crate::x509::extensions::{self, AuthorityKey, BasicConstraints, Extension, NameConstraints};
use crate::x509::general_name::GeneralName;
use crate::x509::name::{COMMON_NAME, EMAIL};
use crate::x509::raw::unencodable;
use crate::x509::serial::Serial;
use crate::x509::signature::Algorithm;
use crate::x509::structures::{Certificate, CertificateBody, Validity};
use crate::x509::{chain, describe};

impl Authority {
    /// The request to issue a certificate for the PKCS #10 request in the file `csr`.
    pub fn issue(
        &mut self,
        record: &KeyRecord,
        csr: impl AsRef<Path>,
        issuance: &Issuance,
    ) -> Result<Request> {
        self.issue_to(record, csr.as_ref(), Applicant::of_request, issuance)
    }

    /// The request to certify the subject and the key of the lowest certificate in a file. Its key
    /// identifier and its limits are kept, so what it has issued verifies under this authority too.
    pub fn cross_sign(
        &mut self,
        record: &KeyRecord,
        certificate: impl AsRef<Path>,
        issuance: &Issuance,
    ) -> Result<Request> {
        let read = |bytes: &[u8]| {
            let certificate = &chain::lowest(chain::read_all(bytes)?)?;
            lint::key::expect_strong(&certificate.key)?;
            expect_intact(certificate)?;
            if issuance.profile == Profile::Intermediate && !certificate.is_authority() {
                return Err(ErrorReason::InvalidInput
                    .error("this is no authority's certificate, and is not made one")
                    .hinting("say what it is for[profile]"));
            }
            Ok(Applicant::of_certificate(certificate))
        };
        self.issue_to(record, certificate.as_ref(), read, issuance)
    }

    fn issue_to(
        &mut self,
        record: &KeyRecord,
        file: &Path,
        read: impl FnOnce(&[u8]) -> Result<Applicant>,
        issuance: &Issuance,
    ) -> Result<Request> {
        issuance.check()?;
        let chain = self.chain()?;
        self.expect_key(record)?;
        let mut draft =
            Draft { issuance, chain: &chain, notices: lint::issuer::inherited_faults(&chain[0]) };
        let validity = draft.validity()?;
        let mut pointers = vec![authority_key(&chain[0])?];
        pointers.extend(issuance.settings().or(&self.standing().settings).extensions()?);
        let body = files::parse(file, |bytes| draft.body(&read(bytes)?, validity, pointers))?;
        let request = self.request(record, &body, issuance.hash, issuance.encoding)?;
        self.notices.extend(draft.notices);
        Ok(request)
    }
}

/// A certificate in the making.
struct Draft<'a> {
    issuance: &'a Issuance,
    /// The issuer first.
    chain: &'a [Certificate],
    notices: Vec<String>,
}

impl Draft<'_> {
    fn validity(&mut self) -> Result<[u64; 2]> {
        let issuer = &self.chain[0];
        let Issuance { not_before, not_after, days, .. } = self.issuance;
        let soonest = start_under(issuer)?;
        let start =
            not_before.as_ref().map_or(Ok(soonest), |text| clock::parse(text, "00:00:00"))?;
        let end = match not_after {
            Some(text) => clock::parse(text, "23:59:59")?,
            // Both ends count: RFC 5280, section 4.1.2.5.
            None if start + lifetime(*days)? - 1 <= issuer.end() => start + lifetime(*days)? - 1,
            None => {
                self.notices.push(format!(
                    "the certificate ends with its issuer, at {}",
                    date(issuer.end())
                ));
                issuer.end()
            }
        };
        let fault = if end > issuer.end() {
            format!("end after its issuer, which ends at {}", date(issuer.end()))
        } else if end <= start {
            format!("start at {}, and end no later", date(start))
        } else if end <= now() {
            format!("have ended already, at {}", date(end))
        } else {
            if start < issuer.start() {
                self.notices.push(format!(
                    "it starts before its issuer, which starts at {}",
                    date(issuer.start())
                ));
            }
            return Ok([start, end]);
        };
        Err(ErrorReason::InvalidInput.error(format!("the certificate would {fault}")))
    }

    fn body(
        &mut self,
        applicant: &Applicant,
        [start, end]: [u64; 2],
        pointers: Vec<Extension>,
    ) -> Result<CertificateBody> {
        let issuer = &self.chain[0];
        let mut extensions = self.powers(applicant)?;
        let names = self.names(applicant)?;
        extensions.extend(applicant.with_names(names, &mut self.notices)?);
        let is_authority = self.issuance.profile == Profile::Intermediate;
        extensions.push(applicant.key_identifier(is_authority || applicant.is_certified)?);
        extensions.extend(pointers);
        self.notices.extend(applicant.left_out(&extensions));

        let body = CertificateBody {
            version: 2,
            serial: Serial::random()?,
            algorithm: Algorithm::rsa_with(self.issuance.hash),
            issuer: issuer.subject.clone(),
            validity: Validity::new(start, end)?,
            subject: applicant.subject.clone(),
            key: applicant.key.clone(),
            issuer_id: None,
            subject_id: None,
            extensions: Some(extensions),
        };
        if body.is_self_issued() && (body.key.is_same(&issuer.key) || !is_authority) {
            return Err(ErrorReason::InvalidInput
                .error("its subject is this authority's own name, so verifiers would take it for self-signed")
                .hinting("choose another, or see `ca renew`"));
        }
        lint::expect_sound(&body, applicant.is_certified_authority(), &mut self.notices)?;
        lint::issuer::expect_issuable(&body, self.chain)?;
        Ok(body)
    }

    /// The extensions that say what the certificate may do.
    fn powers(&mut self, applicant: &Applicant) -> Result<Vec<Extension>> {
        let issuance = self.issuance;
        let mut extensions = issuance.extensions(&applicant.key)?;
        if let Some(own) = issuance.own_purpose()
            && !issuance.purposes()?.contains(&own)
        {
            self.notices.push(format!(
                "the purposes that are given replace the profile's {}",
                purpose_name(&own)
            ));
        }
        if issuance.profile == Profile::Intermediate && applicant.is_certified_authority() {
            applicant.keep_limits(&mut extensions);
            if issuance.path_length.is_none() {
                let stated =
                    applicant.wants::<BasicConstraints>()?.and_then(|old| old.path_len_constraint);
                let room = lint::issuer::room_below(self.chain)?;
                let most = room.and_then(|room| u8::try_from(room.saturating_sub(1)).ok());
                extensions[0] = of_authority(stated.into_iter().chain(most).min())?.remove(0);
            }
        }
        if let Some(rules) = extensions::find::<NameConstraints>(&extensions)? {
            for base in rules.permitted().chain(rules.excluded()) {
                if let GeneralName::Directory(name) = base
                    && name.parts.len() > 1
                {
                    self.notices.push(format!(
                        "a constraint covers subjects that are shown as starting with {name}"
                    ));
                }
            }
        }
        let open =
            extensions::find::<NameConstraints>(&extensions)?.as_ref().map(describe::open_types);
        if let Some(open) = open.filter(|open| !open.is_empty()) {
            let remedy = if open.contains("IP") {
                "; to close IP addresses, exclude 0.0.0.0/0 and ::/0"
            } else {
                ""
            };
            self.notices
                .push(format!("the constraints leave these types of name open: {open}{remedy}"));
        }
        Ok(extensions)
    }

    fn names(&mut self, applicant: &Applicant) -> Result<Vec<GeneralName>> {
        let mut names = applicant.names()?;
        let is_server = self.issuance.profile != Profile::Intermediate
            && serves(&self.issuance.purposes()?, extensions::SERVER);
        // Clients no longer look at the common name.
        if is_server && names.is_empty() {
            let common = applicant.subject.values(COMMON_NAME).next().unwrap_or_default();
            if let Some(host) = names::host(&common) {
                self.notices.push(format!(
                    "the request has no alternative name, so its common name {common} is made one"
                ));
                names.push(host);
            } else if self.issuance.names.is_empty() {
                return Err(ErrorReason::InvalidInput
                    .error("a server's request needs an alternative name, or a host as its common name")
                    .hinting("add one[san]"));
            }
        }
        for text in &self.issuance.names {
            let name = names::alternative(text)?;
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let has_mailbox =
            names.iter().any(|name| matches!(name, GeneralName::Email(_) | GeneralName::Other(..)))
                || applicant.subject.values(EMAIL).next().is_some();
        if self.issuance.profile == Profile::Email && !has_mailbox {
            self.notices.push("it names no mailbox, so mail programs will not take it".into());
        }
        Ok(names)
    }
}

/// A root's own signature shows whether its file is damaged. That of another issuer cannot be checked.
fn expect_intact(certificate: &Certificate) -> Result<()> {
    let signer = certificate.find::<AuthorityKey>()?.and_then(|key| key.identifier);
    let is_root = certificate.is_self_issued()
        && signer.is_none_or(|signer| signer.as_bytes() == certificate.key_identifier());
    match certificate.verify(&certificate.key) {
        Err(fault) if is_root && fault.reason() == ErrorReason::Damaged => Err(fault),
        _ => Ok(()),
    }
}

pub(super) fn authority_key(issuer: &CertificateBody) -> Result<Extension> {
    let identifier = Some(OctetString::new(issuer.key_identifier()).map_err(unencodable)?);
    Extension::new(&AuthorityKey { identifier, ..AuthorityKey::default() })
}
