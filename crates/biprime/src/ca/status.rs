//! Where an authority stands, and what needs doing.

use super::Authority;
use super::crl::Listing;
use crate::clock::{DAY, date, now};
use crate::error::Result;
use crate::x509::structures::seconds;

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
    /// The holders whose shares signed that, where the ledger knows them.
    pub crl_approved_by: Vec<usize>,
    /// What needs doing.
    pub warnings: Vec<String>,
}

impl Authority {
    /// Where this authority stands. This reads and checks the whole ledger.
    pub fn status(&self) -> Result<AuthorityStatus> {
        let own = self.own_certificate()?;
        let history = self.ledger.history()?;
        let crl = history.latest_crl.as_ref();
        let mut warnings = Vec::from_iter(ending(
            "the authority's certificate",
            own.end(),
            CERTIFICATE_NOTICE_DAYS,
        ));
        if now() < own.start() {
            warnings.push(format!(
                "the clock is before {}, when the authority's certificate starts",
                date(own.start())
            ));
        }
        warnings.extend(match crl {
            Some(crl) => ending("the CRL", crl.next_update, CRL_NOTICE_DAYS),
            None => Some("there is no CRL yet".into()),
        });
        let previous = self.latest_crl(&history).unwrap_or_else(|fault| {
            warnings.push(fault.to_string());
            None
        });
        if let Some(made) =
            previous.as_ref().map(|crl| seconds(crl.this_update)).filter(|&made| made > now())
        {
            warnings
                .push(format!("the CRL is dated in the future, at {}; make a new one", date(made)));
        }
        let listing = Listing::new(&history, previous.as_ref());
        let unlisted = history
            .revocations()
            .filter(|(known, revocation)| !listing.is_published(known, revocation));
        match unlisted.count() {
            0 => {}
            count => warnings.push(format!("revocations that are in no CRL yet: {count}")),
        }
        if let Some(number) = history.unreadable.first() {
            warnings.push(format!(
                "ledger entry {number} has a malformed certificate, which is not listed"
            ));
        }
        let issued = history.certificates.iter().filter(|known| known.not_after.is_some());
        Ok(AuthorityStatus {
            subject: own.subject.to_string(),
            certificate: own.to_pem(),
            expires: date(own.end()),
            issued: issued.count() + history.unreadable.len(),
            revoked: history.revocations().count(),
            crl_number: crl.map(|crl| crl.number),
            crl_expires: crl.map(|crl| date(crl.next_update)),
            crl_approved_by: crl.map(|crl| crl.approved_by.clone()).unwrap_or_default(),
            warnings,
        })
    }
}

fn ending(what: &str, end: u64, notice_days: u64) -> Option<String> {
    match end.checked_sub(now()) {
        None => Some(format!("{what} expired at {}", date(end))),
        Some(left) => {
            (left < notice_days * DAY).then(|| format!("{what} expires at {}", date(end)))
        }
    }
}
