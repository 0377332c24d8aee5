//! A certificate authority in a folder. It only ever makes requests, and enters their outcomes, so
//! it works with every way to reach a quorum.

mod encoding;
mod issue;
mod ledger;
mod signed;
mod status;

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use pkcs1::der::Encode;
use x509_parser::prelude::{FromDer, ParsedExtension, SubjectPublicKeyInfo, X509Certificate};
use x509_parser::revocation_list::CertificateRevocationList;

use self::encoding::{Certificate, Der, element, extension, identifier, sequence};
pub use self::issue::Issuance;
use self::ledger::{Entry, Ledger};
pub(crate) use self::signed::{describe, signed_pem, to_pem};
pub use self::status::AuthorityStatus;
use crate::document::Hex;
use crate::files::{self, text};
pub use crate::names::{Profile, Reason};
use crate::request::Wrapping;
use crate::{Error, Hash, KeyRecord, Outcome, Request, Result};

const DAY: u64 = 86_400;
const MAX_DAYS: u32 = 36_525;

/// What is signed starts this much early, for clocks that are behind.
const CLOCK_SKEW: u64 = 300;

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
        let subject = (without_spaces_between_parts(&founding.subject)
            .parse::<x509_cert::name::Name>()
            .ok())
        .filter(|name| !name.is_empty() && founding.subject.len() <= 2000)
        .and_then(|name| name.to_der().ok())
        .ok_or_else(|| Error::input("write the subject like \"CN=Example Root,O=Example\""))?;
        [&founding.crl_url, &founding.issuer_url]
            .into_iter()
            .flatten()
            .try_for_each(|url| encoding::url(url).map(drop))?;
        record.expect_usage(crate::Usage::Sign)?;
        let key = record.public_key().to_der();
        let mut extensions = encoding::authority_extensions(founding.path_length);
        let to_be_signed = match founding.days.map(validity).transpose()? {
            None => encoding::request_to_be_signed(&subject, &key, &extensions),
            Some(validity) => {
                extensions.push(subject_key(&key));
                Certificate {
                    serial: serial()?,
                    issuer: &subject,
                    validity,
                    subject: &subject,
                    key: &key,
                    extensions,
                }
                .to_be_signed()
            }
        };

        let mut authority = Self::lock(folder.as_ref(), true)?;
        if authority.own_certificate().is_ok() {
            return Err(Error::input(format!(
                "{} holds an authority already",
                folder.as_ref().display()
            )));
        }
        let crl_url = founding.crl_url.clone();
        let issuer_url = founding.issuer_url.clone();
        authority.ledger.add(Entry::Founded {
            public_key: Hex::bytes(&key),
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
            let der = text::der(bytes, signed::CERTIFICATE)?;
            let certificate = parse(&der)?;
            if certificate.public_key().raw != self.founding()?.0 || !certificate.is_ca() {
                return Err(Error::input("this is not a CA certificate for this authority's key"));
            }
            if self
                .own_certificate()
                .is_ok_and(|own| own.subject().as_raw() != certificate.subject().as_raw())
            {
                return Err(Error::input(
                    "this has another subject than the authority has issued under",
                ));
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
            return Err(Error::input(format!(
                "this authority's certificate ended at {}",
                encoding::date(own_end)
            )));
        } else if wanted_end > own_end {
            notices.push(format!(
                "the certificate ends with its issuer, at {}",
                encoding::date(own_end)
            ));
        }
        let (_, crl_url, issuer_url) = self.founding()?;
        let mut pointers = vec![encoding::authority_key(&own_identifier(&own))];
        if let Some(url) = issuance.crl_url.as_ref().or(crl_url) {
            let point = sequence(&[element(0xa0, &element(0xa0, &encoding::url(url)?))]);
            pointers.push(extension("2.5.29.31", false, &sequence(&[point])));
        }
        if let Some(url) = issuance.issuer_url.as_ref().or(issuer_url) {
            let access = sequence(&[identifier("1.3.6.1.5.5.7.48.2"), encoding::url(url)?]);
            pointers.push(extension("1.3.6.1.5.5.7.1.1", false, &sequence(&[access])));
        }

        let to_be_signed = files::parse(csr.as_ref(), |bytes| {
            let der = text::der(bytes, signed::REQUEST)?;
            let request = issue::read_request(&der)?.certification_request_info;
            let subject = request.subject.as_raw();
            let key = request.subject_pki.raw;
            let extensions = [
                issuance.extensions(&request, &own, &mut notices)?,
                vec![subject_key(key)],
                pointers,
            ]
            .concat();
            let issuer = own.subject().as_raw();
            let validity = [start, wanted_end.min(own_end)];
            Ok(Certificate { serial: serial()?, issuer, validity, subject, key, extensions }
                .to_be_signed())
        })?;
        self.notices.extend(notices);
        self.request(record, &to_be_signed)
    }

    /// Enters the revocation of the certificate in a file. It takes effect with the next CRL.
    pub fn revoke(&mut self, certificate: impl AsRef<Path>, reason: Reason) -> Result<()> {
        let serial = files::parse(certificate.as_ref(), |bytes| {
            let der = text::der(bytes, signed::CERTIFICATE)?;
            let certificate = parse(&der)?;
            match certificate.verify_signature(Some(self.own_certificate()?.public_key())) {
                Ok(()) => Ok(certificate.raw_serial().to_vec()),
                Err(_) => Err(Error::input("this authority did not issue this certificate")),
            }
        })?;
        if self.revocations().any(|(known, ..)| known == serial) {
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
        let revoked: Vec<Der> = self
            .revocations()
            .map(|(serial, time, reason)| encoding::revocation(serial, time, reason))
            .collect();
        let list = encoding::crl_to_be_signed(
            own.subject().as_raw(),
            &own_identifier(&own),
            number,
            validity(days)?,
            &revoked,
        );
        let request = self.request(record, &list)?;
        self.ledger.add(Entry::CrlNumber(number)).map(|()| request)
    }

    /// Enters what a quorum has signed for this authority. Entering it again changes nothing.
    pub fn enter(&mut self, outcome: &Outcome) -> Result<()> {
        let block = pem::parse(&*outcome.bytes)
            .map_err(|_| Error::input("this outcome is not an authority's"))?;
        let der = block.contents();
        let key = self.founding()?.0.to_vec();
        let foreign =
            || Error::input(format!("{} is the authority of another key", self.folder.display()));
        let (_, key) = SubjectPublicKeyInfo::from_der(&key).map_err(|_| foreign())?;
        let is_known = self.ledger.entries.iter().any(|entry| {
            matches!(entry, Entry::OwnCertificate(known) | Entry::Issued(known) | Entry::Crl { der: known, .. } if *known.0 == der)
        });
        if is_known || block.tag() == signed::REQUEST {
            return Ok(());
        }
        if let (signed::CRL, Ok((_, list))) =
            (block.tag(), CertificateRevocationList::from_der(der))
        {
            list.verify_signature(&key).map_err(|_| foreign())?;
            let number =
                list.crl_number().and_then(|number| u64::try_from(number).ok()).unwrap_or(0);
            if let Some((latest, ..)) = self.latest_crl().filter(|&(latest, ..)| latest >= number) {
                return Err(Error::input(format!(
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
            return Err(Error::input(format!(
                "{} is the authority of another key",
                self.folder.display()
            )));
        } else if record.public_key().bits() < 2048 {
            return Err(Error::input("an authority needs a key of at least 2048 bits"));
        }
        let wrapping = Wrapping::X509 { folder: self.folder.to_string_lossy().into() };
        Request::wrapped(record, &Hash::Sha256.into(), to_be_signed, wrapping)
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
            Error::input(format!(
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
            Error::input(format!(
                "{} has no certificate yet; combine its request, or see `ca adopt`",
                self.folder.display()
            ))
        };
        parse(&own.ok_or_else(none)?.0)
    }

    /// Serial, time and reason.
    fn revocations(&self) -> impl Iterator<Item = (&[u8], u64, u8)> {
        self.ledger.entries.iter().filter_map(|entry| match entry {
            Entry::Revoked { serial, time, reason } => Some((&serial.0[..], *time, *reason)),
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

/// People write `CN=A, O=B`, which RFC 4514 does not allow. An escaped comma keeps its space.
fn without_spaces_between_parts(subject: &str) -> String {
    subject.split("\\,").map(|part| part.replace(", ", ",")).collect::<Vec<_>>().join("\\,")
}

fn parse(der: &[u8]) -> Result<X509Certificate<'_>> {
    X509Certificate::from_der(der)
        .map(|(_, certificate)| certificate)
        .map_err(|_| Error::input("this is not a certificate, or it is damaged"))
}

fn subject_key(key: &[u8]) -> Der {
    let bits =
        SubjectPublicKeyInfo::from_der(key).map(|(_, key)| key.subject_public_key.data.to_vec());
    extension(
        "2.5.29.14",
        false,
        &element(0x04, &encoding::key_identifier(&bits.unwrap_or_default())),
    )
}

fn own_identifier(own: &X509Certificate) -> Vec<u8> {
    let stated = own.extensions().iter().find_map(|extension| match extension.parsed_extension() {
        ParsedExtension::SubjectKeyIdentifier(identifier) => Some(identifier.0.to_vec()),
        _ => None,
    });
    stated.unwrap_or_else(|| encoding::key_identifier(&own.public_key().subject_public_key.data))
}

/// Positive, of 16 bytes, with 126 random bits.
fn serial() -> Result<u128> {
    let bytes = crate::random_bytes(16)?;
    Ok(u128::from_be_bytes(bytes.as_chunks().0[0]) >> 2 | 1 << 126)
}

fn validity(days: u32) -> Result<[u64; 2]> {
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(Error::input(format!("--days must be from 1 to {MAX_DAYS}")));
    }
    let start = now() - CLOCK_SKEW;
    Ok([start, start + u64::from(days) * DAY])
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs()).max(CLOCK_SKEW)
}

fn seconds(time: x509_parser::time::ASN1Time) -> u64 {
    time.timestamp().clamp(0, 253_402_300_799) as u64
}
