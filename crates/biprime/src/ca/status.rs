//! Where an authority stands, and what needs doing.

use super::Authority;
use super::ledger::Entry;
use crate::clock::{DAY, date, now};
use crate::error::Result;
use crate::request::kinds::x509::{self, seconds};
use crate::storage::pem;

/// How long before their ends the warnings start.
const CERTIFICATE_NOTICE_DAYS: u64 = 90;
const CRL_NOTICE_DAYS: u64 = 7;

/// Where an authority stands. Times are in RFC 3339.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AuthorityStatus {
    /// Its name.
    pub subject: String,
    /// Its own certificate, in PEM.
    pub certificate: String,
    /// When that ends.
    pub expires: String,
    /// How many certificates it has issued.
    pub issued: usize,
    /// How many it has revoked.
    pub revoked: usize,
    /// The latest CRL's number.
    pub crl_number: Option<u64>,
    /// When that ends.
    pub crl_expires: Option<String>,
    /// What needs doing.
    pub warnings: Vec<String>,
}

impl Authority {
    /// Where this authority stands.
    pub fn status(&self) -> Result<AuthorityStatus> {
        let own = self.own_certificate()?;
        let revoked = self.revocations().count();
        let crl = self.latest_crl();
        let ending = |what: &str, end: u64, notice_days: u64| match end.checked_sub(now()) {
            None => Some(format!("{what} expired at {}", date(end))),
            Some(left) => {
                (left < notice_days * DAY).then(|| format!("{what} expires at {}", date(end)))
            }
        };
        let end = seconds(own.validity().not_after);
        let unlisted = revoked.saturating_sub(crl.map_or(0, |(_, _, listed)| listed));
        let warnings = [
            ending("the authority's certificate", end, CERTIFICATE_NOTICE_DAYS),
            crl.map_or(Some("there is no CRL yet".into()), |(_, end, _)| {
                ending("the CRL", end, CRL_NOTICE_DAYS)
            }),
            (unlisted > 0).then(|| format!("revocations that are in no CRL yet: {unlisted}")),
        ];
        Ok(AuthorityStatus {
            subject: own.subject().to_string(),
            certificate: pem::encode(x509::CERTIFICATE, own.as_raw()),
            expires: date(end),
            issued: self
                .ledger
                .entries
                .iter()
                .filter(|entry| matches!(entry, Entry::Issued(_)))
                .count(),
            revoked,
            crl_number: crl.map(|(number, ..)| number),
            crl_expires: crl.map(|(_, end, _)| date(end)),
            warnings: warnings.into_iter().flatten().collect(),
        })
    }
}
