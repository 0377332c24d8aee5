//! Entering what a quorum has signed, and keeping it from replacing a file that matters more.

use std::path::Path;

use der::Decode;

use super::crl::MAX_FILE;
use super::ledger::{Entry, History};
use super::{Authority, index};
use crate::error::{ErrorReason, Result};
use crate::request::revocations::{by_serial, out_of_step};
use crate::request::{Outcome, Request};
use crate::storage::hex::{Hex, sha256_hex};
use crate::x509::chain;
use crate::x509::name::Name;
use crate::x509::serial::Serial;
use crate::x509::structures::{
    Body, Certificate, CertificateBody, CertificateRequest, Crl, CrlBody, Signed, seconds,
};

impl Authority {
    /// Enters what a quorum has signed for this authority. Entering it again changes nothing.
    pub fn enter(&mut self, outcome: &Outcome) -> Result<()> {
        let approved_by = &outcome.parties;
        if let Ok(certificate) = Certificate::read(&outcome.bytes) {
            self.expect_signed(&certificate)?;
            self.enter_certificate(&certificate, approved_by)
        } else if let Ok(list) = Crl::read(&outcome.bytes) {
            self.expect_signed(&list)?;
            self.enter_crl(&list, approved_by)
        } else if let Ok(request) = CertificateRequest::read(&outcome.bytes) {
            self.expect_signed(&request)?;
            self.settle(&request.signed_part()?, approved_by)
        } else {
            Err(ErrorReason::WrongRequest.error("this outcome is not an authority's"))
        }
    }

    /// Refuses to let the result of `request` take the place of an authority's certificate, or of a CRL
    /// that says more, in the file at `path`.
    pub fn expect_replaceable(&self, request: &Request, path: &Path) -> Result<()> {
        self.expect_replaceable_by(request.signed_bytes().next().unwrap_or_default(), path)
    }

    /// Refuses a `path` with an authority's certificate, a CRL, or an index that says more than the ledger.
    pub fn expect_no_authority_at(&self, path: &Path) -> Result<()> {
        self.expect_replaceable_by(&[], path)
    }

    fn expect_replaceable_by(&self, signed: &[u8], path: &Path) -> Result<()> {
        let is_small =
            path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE);
        let Some(old) = is_small.then(|| std::fs::read(path).ok()).flatten() else { return Ok(()) };
        let key = self.key()?;
        let refusal = |what: &str| {
            Err(ErrorReason::WouldOverwrite.error(format!(
                "{} holds {what}, and is not overwritten; choose another name",
                path.display()
            )))
        };
        if let Ok(old) = Crl::read(&old) {
            return match CrlBody::from_der(signed) {
                Err(_) => refusal("a CRL"),
                Ok(_) if old.signed_part()? == signed => Ok(()),
                Ok(new) if old.issuer.is_same(&new.issuer) && old.verify(&key).is_ok() => {
                    expect_successor(&old, &new, &self.ledger.history()?).map_err(|fault| {
                        fault.about(format!("{} is not overwritten", path.display()))
                    })
                }
                Ok(_) => Ok(()),
            };
        }
        if let Some(rows) = index::read(&old).ok().filter(|rows| !rows.is_empty()) {
            let history = self.ledger.history()?;
            let is_known = |row: &index::Row| {
                history
                    .find(&row.serial)
                    .is_some_and(|known| known.revocation.is_some() || row.revocation.is_none())
            };
            return match signed.is_empty() && rows.iter().all(is_known) {
                true => Ok(()),
                false => {
                    refusal("an index that may be all that tells of a certificate or a revocation")
                }
            };
        }
        let all = chain::read_all(&old).unwrap_or_default();
        if all.is_empty() || !all.iter().all(|one| one.is_authority()) {
            return Ok(());
        }
        let is_needed = |one: &Certificate| one.key.is_same(&key) || one.is_self_issued();
        match (
            CertificateBody::from_der(signed).ok().filter(CertificateBody::is_authority),
            &all[..],
        ) {
            (Some(new), [old]) if new.key.is_same(&old.key) && new.issuer == old.issuer => Ok(()),
            // A root may be founded anew, and an intermediate may get a new key.
            (Some(_), _) if self.standing().own.is_empty() || !all.iter().any(is_needed) => Ok(()),
            _ => refusal("an authority's certificate"),
        }
    }

    fn expect_signed<T: Body>(&self, signed: &Signed<T>) -> Result<()> {
        signed.verify(&self.key()?).map_err(|_| self.of_another_key())
    }

    fn expect_own_name(&self, issuer: &Name) -> Result<()> {
        if self.own_certificate()?.subject == *issuer {
            return Ok(());
        }
        Err(ErrorReason::WrongRequest
            .error(format!("{} is another authority than {issuer:.300}", self.folder.display())))
    }

    fn enter_certificate(
        &mut self,
        certificate: &Certificate,
        approved_by: &[usize],
    ) -> Result<()> {
        let der = Hex::bytes(&certificate.der);
        if !certificate.is_self_issued() || !certificate.key.is_same(&self.key()?) {
            self.expect_own_name(&certificate.issuer)?;
            // A repeat that lies further back is left to the readers of the ledger.
            return match self.ledger.last() {
                Some(Entry::Issued(last)) if last.0 == der.0 => Ok(()),
                _ => self.ledger.add_approved(Entry::Issued(der), approved_by),
            };
        } else if self.standing().own.iter().any(|own| own.0 == der.0) {
            return Ok(());
        }
        self.settle(&certificate.signed_part()?, &[])?;
        self.ledger.add_approved(Entry::OwnCertificate(der), approved_by)
    }

    /// Of the requests that wait for the authority's own certificate, the first to be signed ends all.
    fn settle(&mut self, signed: &[u8], approved_by: &[usize]) -> Result<()> {
        let digest = sha256_hex(signed);
        let standing = self.standing();
        let is_pending = standing.pending.iter().any(|one| one.digest == digest);
        // A ledger of format version 1 did not note what it asked for.
        let is_unnoted =
            standing.founding.is_none() && standing.settled.is_none() && standing.own.is_empty();
        if is_pending || is_unnoted {
            self.ledger.add_approved(Entry::Settled(digest), approved_by)
        } else if standing.settled == Some(digest) {
            Ok(())
        } else {
            Err(ErrorReason::Expired.error(format!(
                "{} does not wait for this: another request has founded or renewed it already",
                self.folder.display()
            )))
        }
    }

    fn enter_crl(&mut self, list: &Crl, approved_by: &[usize]) -> Result<()> {
        self.expect_own_name(&list.issuer)?;
        let history = self.ledger.history()?;
        let previous = self.latest_crl(&history).unwrap_or_default();
        if previous.as_ref().is_some_and(|previous| previous.der == list.der) {
            return Ok(());
        }
        let number = list.number()?;
        if let Some(latest) = history.latest_crl.as_ref().filter(|latest| latest.number >= number) {
            return Err(ErrorReason::Expired.error(format!(
                "this is CRL {number}, but CRL {} is out already; make a new one",
                latest.number
            )));
        }
        previous.iter().try_for_each(|previous| expect_successor(previous, list, &history))?;
        let listed = by_serial(list);
        let is_missing =
            |serial| !listed.contains_key(serial) && !has_ended(serial, list, &history);
        if history.revocations().any(|(known, _)| is_missing(&known.serial)) {
            self.notices
                .push("more has been revoked since this CRL was asked for; make another".into());
        }
        self.keep_crl(list, approved_by)
    }
}

fn expect_successor(old: &CrlBody, new: &CrlBody, history: &History) -> Result<()> {
    let (before, after) = (old.number()?, new.number()?);
    if after <= before {
        return Err(out_of_step(format!(
            "CRL {before} is out already, and this is number {after}"
        )));
    }
    let listed = by_serial(new);
    let mut serials = old.entries().iter().map(|entry| &entry.serial);
    match serials.find(|serial| !listed.contains_key(serial) && !has_ended(serial, new, history)) {
        Some(lost) => {
            Err(out_of_step(format!("CRL {before} revokes {lost}, and this one would drop that")))
        }
        None => Ok(()),
    }
}

fn has_ended(serial: &Serial, list: &CrlBody, history: &History) -> bool {
    let revoked = history.find(serial).filter(|known| known.revocation.is_some());
    revoked.and_then(|known| known.not_after).is_some_and(|end| end < seconds(list.this_update))
}
