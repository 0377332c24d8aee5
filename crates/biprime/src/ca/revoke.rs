//! Entering revocations, which take effect with the next CRL.

use std::path::Path;

use super::Authority;
use super::ledger::{Entry, History, Imported, Revocation};
use crate::clock::{self, CLOCK_SKEW, date, now};
use crate::error::{ErrorReason, Result};
use crate::named::named;
use crate::storage::files;
use crate::storage::hex::Hex;
use crate::x509::chain;
use crate::x509::extensions::CrlReason;
use crate::x509::serial::Serial;
use crate::x509::structures::Certificate;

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
        /// Its names are no longer true.
        AffiliationChanged = "affiliation-changed",
        /// Its subject may no longer have it.
        PrivilegeWithdrawn = "privilege-withdrawn",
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
            Self::AffiliationChanged => CrlReason::AffiliationChanged,
            Self::PrivilegeWithdrawn => CrlReason::PrivilegeWithdrawn,
        };
        reason as u8
    }
}

/// How to revoke. For a certificate that is revoked already, a reason or a date replaces the old one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Revoking {
    /// Why.
    pub reason: Reason,
    /// Since when, in RFC 3339, if not now.
    pub date: Option<String>,
    /// Whether to take a serial that the ledger does not know.
    pub allows_unknown: bool,
}

impl Authority {
    /// Enters the revocation of the certificate in a file. It takes effect with the next CRL.
    pub fn revoke(&mut self, certificate: impl AsRef<Path>, reason: Reason) -> Result<()> {
        self.revoke_file(certificate, &Revoking { reason, ..Revoking::default() })
    }

    /// The same, with more options. Of a chain, the certificate that stands lowest is meant.
    pub fn revoke_file(
        &mut self,
        certificate: impl AsRef<Path>,
        revoking: &Revoking,
    ) -> Result<()> {
        let own = self.own_certificate()?;
        let certificate = files::parse(certificate.as_ref(), |bytes| {
            let lowest = chain::lowest(chain::read_all(bytes)?)?;
            expect_issued_by(&lowest, &own).map(|()| lowest)
        })?;
        let history = self.ledger.history()?;
        let revocation = self.revocation(&history, &certificate.serial, revoking)?;
        // It will be the proof that the entry may go.
        if history.find(&certificate.serial).is_none_or(|known| known.der.is_none()) {
            self.ledger
                .add(Entry::Imported(vec![Imported::Whole(Hex::bytes(&certificate.der))]))?;
        }
        self.enter_revocation(&history, revocation)
    }

    /// The same for a serial number in hexadecimal.
    pub fn revoke_serial(&mut self, serial: &str, revoking: &Revoking) -> Result<()> {
        self.own_certificate()?;
        let serial = Serial::parse(serial)?;
        let history = self.ledger.history()?;
        let revocation = self.revocation(&history, &serial, revoking)?;
        if history.find(&serial).is_none() {
            let unknown = format!("this authority knows no certificate with the serial {serial}");
            if !revoking.allows_unknown && !history.is_partial() {
                return Err(ErrorReason::InvalidInput
                    .error(unknown)
                    .hinting("see `ca list`, or revoke it even so[unknown]"));
            }
            self.notices.push(unknown + ", and revokes it even so");
        }
        self.enter_revocation(&history, revocation)
    }

    fn revocation(
        &self,
        history: &History,
        serial: &Serial,
        revoking: &Revoking,
    ) -> Result<Revocation> {
        let stated =
            revoking.date.as_ref().map(|text| clock::parse(text, "00:00:00")).transpose()?;
        if let Some(time) = stated.filter(|&time| time > now()) {
            return Err(ErrorReason::InvalidInput.error(format!(
                "{} is in the future, and until then some verifiers would accept the certificate",
                date(time)
            )));
        }
        let fresh = Revocation {
            serial: serial.clone(),
            time: now() - CLOCK_SKEW,
            reason: 0,
            invalid_since: None,
        };
        let old = history.find(serial).and_then(|known| known.revocation.clone()).unwrap_or(fresh);
        let reason = if revoking.reason == Reason::Unspecified {
            old.reason
        } else {
            revoking.reason.code()
        };
        Ok(Revocation { time: stated.unwrap_or(old.time).min(now()), reason, ..old })
    }

    fn enter_revocation(&mut self, history: &History, revocation: Revocation) -> Result<()> {
        match history.find(&revocation.serial).and_then(|known| known.revocation.as_ref()) {
            Some(old) if *old == revocation => {
                self.notices.push("this certificate was revoked already".into());
                Ok(())
            }
            Some(_) => {
                self.notices.push(
                    "this certificate was revoked already; its date or reason is changed".into(),
                );
                self.ledger.add(Entry::Revocations(vec![revocation]))
            }
            None => {
                let Revocation { serial, time, reason, .. } = revocation;
                self.ledger.add(Entry::Revoked { serial: serial.into(), time, reason })
            }
        }
    }
}

pub(super) fn expect_issued_by(certificate: &Certificate, issuer: &Certificate) -> Result<()> {
    if certificate.issuer.is_same(&issuer.subject) && certificate.verify(&issuer.key).is_ok() {
        return Ok(());
    }
    Err(ErrorReason::WrongKey.error("this authority did not issue this certificate"))
}
