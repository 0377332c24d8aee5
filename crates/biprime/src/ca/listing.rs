//! What an authority has issued, for people and scripts.

use der::Decode;
use serde::Serialize;

use super::ledger::Known;
use super::{Authority, index};
use crate::clock::{DAY, date, now};
use crate::error::{ErrorReason, Result};
use crate::request::kinds::describe_certificate;
use crate::request::{Description, Request};
use crate::x509::describe;
use crate::x509::extensions::AlternativeNames;
use crate::x509::serial::Serial;
use crate::x509::structures::CertificateBody;

/// A certificate, or as much of it as an import has told. Times are in RFC 3339.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CertificateSummary {
    /// In hexadecimal.
    pub serial: String,
    /// Empty, if it has none or only a CRL has told of it.
    pub subject: String,
    /// Its alternative names.
    pub names: Vec<String>,
    /// Its first second.
    pub not_before: Option<String>,
    /// Its last second.
    pub not_after: Option<String>,
    /// Whether that has passed.
    pub expired: bool,
    /// Whether it has a `revocation`.
    pub revoked: bool,
    /// When and why it was revoked.
    pub revocation: Option<RevocationSummary>,
    /// The holders whose shares signed it, where the ledger knows them.
    pub approved_by: Vec<usize>,
}

/// When and why a certificate was revoked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RevocationSummary {
    /// In RFC 3339.
    pub time: String,
    /// As RFC 5280 calls it, such as `keyCompromise`.
    pub reason: &'static str,
}

impl CertificateSummary {
    /// Of the certificate that `request` would sign, if it would sign one.
    pub fn of_request(request: &Request) -> Option<Self> {
        Some(Self::of(&CertificateBody::from_der(request.signed_bytes().next()?).ok()?))
    }

    fn of(certificate: &CertificateBody) -> Self {
        let names = certificate
            .find::<AlternativeNames>()
            .ok()
            .flatten()
            .into_iter()
            .flat_map(|names| names.0);
        Self {
            serial: certificate.serial.to_string(),
            subject: certificate.subject.to_string(),
            names: names.map(|name| name.to_string()).collect(),
            not_before: Some(date(certificate.start())),
            not_after: Some(date(certificate.end())),
            ..Self::default()
        }
    }

    fn of_known(known: &Known) -> Self {
        let indexed = || Self {
            serial: known.serial.to_string(),
            subject: known.indexed_as.as_deref().map(index::with_commas).unwrap_or_default(),
            not_after: known.not_after.map(date),
            ..Self::default()
        };
        let revocation = known.revocation.as_ref().map(|revocation| RevocationSummary {
            time: date(revocation.time),
            reason: describe::reason(revocation.reason()),
        });
        Self {
            expired: known.not_after.is_some_and(|end| end < now()),
            revoked: revocation.is_some(),
            revocation,
            approved_by: known.approved_by.clone(),
            ..known.certificate().map_or_else(indexed, |certificate| Self::of(&certificate))
        }
    }
}

impl Authority {
    /// Every certificate that it has issued or imported, oldest first.
    pub fn list(&self) -> Result<Vec<CertificateSummary>> {
        self.own_certificate()?;
        Ok(self.ledger.history()?.certificates.iter().map(CertificateSummary::of_known).collect())
    }

    /// Those that are still good and end within `days`, soonest first.
    pub fn expiring(&self, days: u32) -> Result<Vec<CertificateSummary>> {
        self.own_certificate()?;
        let window = now()..=now() + u64::from(days) * DAY;
        let mut found = self.ledger.history()?.certificates;
        found.retain(|known| {
            known.revocation.is_none() && known.not_after.is_some_and(|end| window.contains(&end))
        });
        found.sort_by_key(|known| known.not_after);
        Ok(found.iter().map(CertificateSummary::of_known).collect())
    }

    /// The certificate with a serial in hexadecimal. If the ledger has it whole, it comes with all that
    /// its holders were shown, and in PEM.
    pub fn show(
        &self,
        serial: &str,
    ) -> Result<(CertificateSummary, Option<(Description, String)>)> {
        let serial = Serial::parse(serial)?;
        let history = self.ledger.history()?;
        let known = history.find(&serial).ok_or_else(|| {
            ErrorReason::InvalidInput
                .error(format!("this authority knows no certificate with the serial {serial}"))
                .hinting("see `ca list`")
        })?;
        let whole = known.certificate().map(|one| (describe_certificate(&one), one.to_pem()));
        Ok((CertificateSummary::of_known(known), whole))
    }
}
