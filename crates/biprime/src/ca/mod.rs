//! A certificate authority in a folder. It only ever makes requests, and enters their outcomes, so
//! it works with every way to reach a quorum.
//!
//! ```
//! use biprime::Quorum;
//! use biprime::ca::{Authority, Founding};
//!
//! # let load = |n| biprime::Share::load(format!("../../tests/fixtures/key-v1/party-{n}.share"), &Default::default());
//! # let shares = vec![load(1)?, load(2)?, load(3)?];
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let quorum = Quorum::from_shares(shares)?;
//! let mut founding = Founding::default();
//! founding.subject = "CN=Example Root".into();
//! founding.days = Some(3650);
//!
//! let (mut authority, request) = Authority::found(folder.join("ca"), quorum.record(), &founding)?;
//! let root = quorum.perform(&request)?;
//! authority.enter(&root)?;
//! assert!(root.bytes.starts_with(b"-----BEGIN CERTIFICATE-----"));
//!
//! let crl = quorum.perform(&authority.crl(quorum.record(), 30)?)?;
//! authority.enter(&crl)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod constraints;
mod extensions;
mod issue;
mod ledger;
mod names;
mod status;
mod structures;

use std::path::{Path, PathBuf};

use der::Encode;
use x509_cert::ext::pkix::CrlReason;
use x509_parser::prelude::{FromDer, ParsedExtension, SubjectPublicKeyInfo, X509Certificate};
use x509_parser::revocation_list::CertificateRevocationList;

pub use self::issue::{Issuance, Profile};
use self::ledger::{Entry, Ledger};
pub use self::status::AuthorityStatus;
use self::structures::{Certificate, Crl, Revocation};
use crate::clock::{CLOCK_SKEW, date, lifetime, now};
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord, Usage};
use crate::named::named;
use crate::random::random_bytes;
use crate::request::job::{MAX_CARRIED, Wrapping};
use crate::request::kinds::x509::{self, seconds};
use crate::request::{Outcome, Request};
use crate::storage::hex::Hex;
use crate::storage::{files, pem};

named! {
    /// Why a certificate is revoked.
    Reason {
        /// No reason is given.
        #[default]
        Unspecified = "unspecified",
        /// Its key is known to others.
        KeyCompromise = "key-compromise",
        /// It is an authority's, whose key is known to others.
        CaCompromise = "ca-compromise",
        /// Another has replaced it.
        Superseded = "superseded",
        /// It is no longer needed.
        Ceased = "ceased",
    }
}

impl Reason {
    fn code(self) -> u8 {
        let reason = match self {
            Self::Unspecified => CrlReason::Unspecified,
            Self::KeyCompromise => CrlReason::KeyCompromise,
            Self::CaCompromise => CrlReason::CaCompromise,
            Self::Superseded => CrlReason::Superseded,
            Self::Ceased => CrlReason::CessationOfOperation,
        };
        reason as u8
    }
}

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
    /// The same for its certificate.
    pub issuer_url: Option<String>,
}

/// A certificate authority's folder, locked against other commands until this is dropped.
pub struct Authority {
    folder: PathBuf,
    ledger: Ledger,
    notices: Vec<String>,
}

impl Authority {
    /// Founds an authority in `folder`. The request is for its root certificate, or for the
    /// certificate request that another root is to sign.
    pub fn found(
        folder: impl AsRef<Path>,
        record: &KeyRecord,
        founding: &Founding,
    ) -> Result<(Self, Request)> {
        let subject = &encode_subject(&founding.subject)?;
        for url in [&founding.crl_url, &founding.issuer_url].into_iter().flatten() {
            names::url(url)?;
        }
        record.expect_usage(Usage::Sign)?;
        let key = &record.public_key().to_der();
        let mut extensions = extensions::of_authority(founding.path_length)?;
        let to_be_signed = match founding.days.map(validity).transpose()? {
            None => structures::request_signed_part(subject, key, extensions)?,
            Some(validity) => {
                extensions.push(extensions::subject_key(key)?);
                let serial = serial()?;
                Certificate { serial, issuer: subject, validity, subject, key, extensions }
                    .into_signed_part()?
            }
        };

        let mut authority = Self::lock(folder.as_ref(), true)?;
        if authority.own_certificate().is_ok() {
            return Err(ErrorReason::WouldOverwrite
                .error(format!("{} holds an authority already", folder.as_ref().display())));
        }
        let crl_url = founding.crl_url.clone();
        let issuer_url = founding.issuer_url.clone();
        authority.ledger.add(Entry::Founded {
            public_key: Hex::bytes(key),
            crl_url,
            issuer_url,
        })?;
        authority.request(record, &to_be_signed).map(|request| (authority, request))
    }

    /// Opens an authority's folder, and waits up to two minutes for other commands to leave it.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::lock(folder.as_ref(), false)
    }

    /// Takes the certificate that another root has issued for this authority's key as its own.
    pub fn adopt(&mut self, certificate: impl AsRef<Path>) -> Result<()> {
        files::parse(certificate.as_ref(), |bytes| {
            let der = pem::decode(bytes, x509::CERTIFICATE)?;
            let certificate = parse(&der)?;
            if certificate.public_key().raw != self.founding()?.0 || !certificate.is_ca() {
                return Err(ErrorReason::WrongKey
                    .error("this is not a CA certificate for this authority's key"));
            }
            if self
                .own_certificate()
                .is_ok_and(|own| own.subject().as_raw() != certificate.subject().as_raw())
            {
                return Err(ErrorReason::InvalidInput
                    .error("this has another subject than the authority has issued under"));
            }
            self.ledger.add(Entry::OwnCertificate(Hex::bytes(&der)))
        })
    }

    /// The request to issue a certificate for the PKCS #10 request in the file `csr`.
    pub fn issue(
        &mut self,
        record: &KeyRecord,
        csr: impl AsRef<Path>,
        issuance: &Issuance,
    ) -> Result<Request> {
        let own = self.own_certificate()?;
        let mut notices = Vec::new();
        let [start, wanted_end] = validity(issuance.days)?;
        let own_end = seconds(own.validity().not_after);
        if own_end <= now() {
            return Err(ErrorReason::Expired
                .error(format!("this authority's certificate ended at {}", date(own_end))));
        } else if wanted_end > own_end {
            notices.push(format!("the certificate ends with its issuer, at {}", date(own_end)));
        }
        let (_, crl_url, issuer_url) = self.founding()?;
        let mut pointers = vec![extensions::authority_key(&own_identifier(&own))?];
        if let Some(url) = issuance.crl_url.as_ref().or(crl_url) {
            pointers.push(extensions::crl_location(url)?);
        }
        if let Some(url) = issuance.issuer_url.as_ref().or(issuer_url) {
            pointers.push(extensions::issuer_location(url)?);
        }

        let to_be_signed = files::parse(csr.as_ref(), |bytes| {
            let der = pem::decode(bytes, x509::REQUEST)?;
            let request = issue::read_request(&der)?.certification_request_info;
            let subject = request.subject.as_raw();
            let key = request.subject_pki.raw;
            let mut extensions = issuance.extensions(&request, &own, &mut notices)?;
            extensions.push(extensions::subject_key(key)?);
            extensions.extend(pointers);
            let issuer = own.subject().as_raw();
            let validity = [start, wanted_end.min(own_end)];
            Certificate { serial: serial()?, issuer, validity, subject, key, extensions }
                .into_signed_part()
        })?;
        self.notices.extend(notices);
        self.request(record, &to_be_signed)
    }

    /// Enters the revocation of the certificate in a file. It takes effect with the next CRL.
    pub fn revoke(&mut self, certificate: impl AsRef<Path>, reason: Reason) -> Result<()> {
        let serial =
            files::parse(certificate.as_ref(), |bytes| {
                let der = pem::decode(bytes, x509::CERTIFICATE)?;
                let certificate = parse(&der)?;
                match certificate.verify_signature(Some(self.own_certificate()?.public_key())) {
                    Ok(()) => Ok(certificate.raw_serial().to_vec()),
                    Err(_) => Err(ErrorReason::WrongKey
                        .error("this authority did not issue this certificate")),
                }
            })?;
        if self.revocations().any(|known| known.serial == serial) {
            self.notices.push("this certificate was revoked already".into());
            return Ok(());
        }
        self.ledger.add(Entry::Revoked {
            serial: Hex::bytes(&serial),
            time: now() - CLOCK_SKEW,
            reason: reason.code(),
        })
    }

    /// The request to sign the next CRL, which is valid for `days`.
    pub fn crl(&mut self, record: &KeyRecord, days: u32) -> Result<Request> {
        let asked = self.ledger.entries.iter().filter_map(|entry| match entry {
            Entry::CrlNumber(number) | Entry::Crl { number, .. } => Some(*number),
            _ => None,
        });
        let number = asked.max().unwrap_or(0).saturating_add(1);
        let own = self.own_certificate()?;
        let list = Crl {
            issuer: own.subject().as_raw(),
            validity: validity(days)?,
            revoked: self.revocations().collect(),
            extensions: vec![
                extensions::authority_key(&own_identifier(&own))?,
                extensions::crl_number(number)?,
            ],
        };
        let request = self.request(record, &list.into_signed_part()?)?;
        self.ledger.add(Entry::CrlNumber(number)).map(|()| request)
    }

    /// Enters what a quorum has signed for this authority. Entering it again changes nothing.
    pub fn enter(&mut self, outcome: &Outcome) -> Result<()> {
        let block = ::pem::parse(&*outcome.bytes)
            .map_err(|_| ErrorReason::WrongRequest.error("this outcome is not an authority's"))?;
        let der = block.contents();
        let key = self.founding()?.0.to_vec();
        let foreign = || {
            ErrorReason::WrongKey
                .error(format!("{} is the authority of another key", self.folder.display()))
        };
        let (_, key) = SubjectPublicKeyInfo::from_der(&key).map_err(|_| foreign())?;
        let is_known = self.ledger.entries.iter().any(|entry| {
            matches!(entry, Entry::OwnCertificate(known) | Entry::Issued(known) | Entry::Crl { der: known, .. } if *known.0 == der)
        });
        if is_known || block.tag() == x509::REQUEST {
            return Ok(());
        }
        if let (x509::CRL, Ok((_, list))) = (block.tag(), CertificateRevocationList::from_der(der))
        {
            list.verify_signature(&key).map_err(|_| foreign())?;
            let number =
                list.crl_number().and_then(|number| u64::try_from(number).ok()).unwrap_or(0);
            if let Some((latest, ..)) = self.latest_crl().filter(|&(latest, ..)| latest >= number) {
                return Err(ErrorReason::Expired.error(format!(
                    "this is CRL {number}, but CRL {latest} is out already; make a new one"
                )));
            }
            let next_update = list.next_update().map_or(0, seconds);
            let revoked = list.iter_revoked_certificates().count();
            if revoked < self.revocations().count() {
                self.notices.push(
                    "more has been revoked since this CRL was asked for; make another".into(),
                );
            }
            return self.ledger.add(Entry::Crl {
                number,
                next_update,
                revoked,
                der: Hex::bytes(der),
            });
        }
        let certificate = parse(der)?;
        certificate.verify_signature(Some(&key)).map_err(|_| foreign())?;
        let is_own = self.own_certificate().is_err() && certificate.public_key().raw == key.raw;
        self.ledger.add(if is_own {
            Entry::OwnCertificate(Hex::bytes(der))
        } else {
            Entry::Issued(Hex::bytes(der))
        })
    }

    /// What the operator should know about the steps since this was last called.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    fn lock(folder: &Path, create: bool) -> Result<Self> {
        let ledger = Ledger::open(folder, create)?;
        Ok(Self {
            folder: std::path::absolute(folder).unwrap_or(folder.into()),
            ledger,
            notices: Vec::new(),
        })
    }

    fn request(&self, record: &KeyRecord, to_be_signed: &[u8]) -> Result<Request> {
        if record.public_key().to_der() != self.founding()?.0 {
            return Err(ErrorReason::WrongKey
                .error(format!("{} is the authority of another key", self.folder.display())));
        } else if record.public_key().bits() < 2048 {
            return Err(
                ErrorReason::InsecureSize.error("an authority needs a key of at least 2048 bits")
            );
        }
        let wrapping = Wrapping::X509 { folder: self.folder.to_string_lossy().into() };
        Request::wrapped(record, &Hash::Sha256.into(), to_be_signed, wrapping, MAX_CARRIED)
    }

    /// The public key, and the URLs of the CRL and the certificate.
    fn founding(&self) -> Result<(&[u8], Option<&String>, Option<&String>)> {
        let found = self.ledger.entries.iter().rev().find_map(|entry| match entry {
            Entry::Founded { public_key, crl_url, issuer_url } => {
                Some((&public_key.0[..], crl_url.as_ref(), issuer_url.as_ref()))
            }
            _ => None,
        });
        found.ok_or_else(|| {
            ErrorReason::NoAuthority.error(format!(
                "{} holds no certificate authority; see `ca init`",
                self.folder.display()
            ))
        })
    }

    fn own_certificate(&self) -> Result<X509Certificate<'_>> {
        let own = self.ledger.entries.iter().rev().find_map(|entry| {
            if let Entry::OwnCertificate(der) = entry { Some(der) } else { None }
        });
        let none = || {
            ErrorReason::NoAuthority.error(format!(
                "{} has no certificate yet; combine its request, or see `ca adopt`",
                self.folder.display()
            ))
        };
        parse(&own.ok_or_else(none)?.0)
    }

    fn revocations(&self) -> impl Iterator<Item = Revocation<'_>> {
        self.ledger.entries.iter().filter_map(|entry| match entry {
            Entry::Revoked { serial, time, reason } => {
                Some(Revocation { serial: &serial.0, time: *time, reason: *reason })
            }
            _ => None,
        })
    }

    /// Its number, its end, and how many it lists.
    fn latest_crl(&self) -> Option<(u64, u64, usize)> {
        self.ledger.entries.iter().rev().find_map(|entry| match *entry {
            Entry::Crl { number, next_update, revoked, .. } => Some((number, next_update, revoked)),
            _ => None,
        })
    }
}

impl Request {
    /// To sign a plain certificate request for the shared key, under a `subject` as in RFC 4514.
    /// `names` are alternative names, like `DNS:example.org` or `email:release@example.org`.
    pub fn certificate_request(
        record: &KeyRecord,
        subject: &str,
        names: &[String],
    ) -> Result<Self> {
        let names =
            names.iter().map(|name| names::alternative(name)).collect::<Result<Vec<_>>>()?;
        let mut extensions = Vec::new();
        if !names.is_empty() {
            let names = names.to_der().map_err(x509::unencodable)?;
            extensions.push(extensions::alternative_names(&names, false)?);
        }
        let key = record.public_key().to_der();
        let signed = structures::request_signed_part(&encode_subject(subject)?, &key, extensions)?;
        Self::wrapped(
            record,
            &Hash::Sha256.into(),
            &signed,
            Wrapping::CertificateRequest,
            MAX_CARRIED,
        )
    }
}

/// From RFC 4514. People also write `CN=A, O=B`, which that does not allow.
fn encode_subject(subject: &str) -> Result<Vec<u8>> {
    // An escaped comma keeps its space.
    let parts: Vec<String> = subject.split("\\,").map(|part| part.replace(", ", ",")).collect();
    let name = parts.join("\\,").parse::<x509_cert::name::Name>().ok();
    name.filter(|name| !name.is_empty() && subject.len() <= 2000)
        .and_then(|name| name.to_der().ok())
        .ok_or_else(|| {
            ErrorReason::InvalidInput.error("write the subject like \"CN=Example Root,O=Example\"")
        })
}

fn parse(der: &[u8]) -> Result<X509Certificate<'_>> {
    X509Certificate::from_der(der)
        .map(|(_, certificate)| certificate)
        .map_err(|_| ErrorReason::Damaged.error("this is not a certificate, or it is damaged"))
}

fn own_identifier(own: &X509Certificate) -> Vec<u8> {
    let stated = own.extensions().iter().find_map(|extension| match extension.parsed_extension() {
        ParsedExtension::SubjectKeyIdentifier(identifier) => Some(identifier.0.to_vec()),
        _ => None,
    });
    stated.unwrap_or_else(|| extensions::key_identifier(own.public_key()))
}

/// Positive, of 16 bytes, with 126 random bits.
fn serial() -> Result<u128> {
    let bytes = random_bytes(16)?;
    Ok(u128::from_be_bytes(bytes.as_chunks().0[0]) >> 2 | 1 << 126)
}

fn validity(days: u32) -> Result<[u64; 2]> {
    let start = now() - CLOCK_SKEW;
    Ok([start, start + lifetime(days)?])
}
