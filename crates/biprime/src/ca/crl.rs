//! The next CRL, and keeping the last.

use std::collections::HashMap;
use std::path::PathBuf;

use der::asn1::{GeneralizedTime, Uint};

use super::founding::MISSING_HISTORY;
use super::issue::authority_key;
use super::ledger::{Entry, History, Known, LatestCrl, Revocation};
use super::{Authority, Encoding, lint, start_under};
use crate::clock::{DAY, date, lifetime, now};
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord};
use crate::request::Request;
use crate::request::revocations::{Evidence, FIRST_ENTRIES, MAX_ENTRIES, by_serial};
use crate::storage::files::{self, Access, Staged};
use crate::storage::hex::{Hex, sha256_hex};
use crate::x509::extensions::{
    self, CrlNumber, CrlReason, Extension, InvalidSince, KeyUsages, Purposes,
};
use crate::x509::raw::unencodable;
use crate::x509::serial::Serial;
use crate::x509::signature::Algorithm;
use crate::x509::structures::{Crl, CrlBody, CrlEntry, date_time, seconds, time};

/// The most that a file of a CRL may have, in PEM and UTF-16.
pub const MAX_FILE: u64 = 128 << 20;

/// A longer CRL is kept in a file of its own, which may be deleted once there is a later one.
const MAX_IN_LEDGER: usize = 200_000;

/// The most bytes of expired certificates in one request. Any others stay listed until the next.
const MAX_PROOFS: usize = 12_000_000;

/// For so long after its end a certificate is still brought along, for holders who missed a CRL.
const PROOF_LIFE: u64 = 730 * DAY;

/// How to make a CRL.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CrlOptions {
    /// How long it is valid.
    pub days: u32,
    /// Its number, if that is to be higher than the next.
    pub number: Option<u64>,
    /// What it is signed with.
    pub hash: Hash,
    /// How it is written.
    pub encoding: Encoding,
}

/// How each revocation stands to the last CRL.
pub(super) struct Listing<'a> {
    previous: Option<&'a Crl>,
    entries: HashMap<&'a Serial, &'a CrlEntry>,
    asked_at: usize,
}

impl Authority {
    /// The request to sign the next CRL, which is valid for `days`.
    pub fn crl(&mut self, record: &KeyRecord, days: u32) -> Result<Request> {
        self.crl_with(record, &CrlOptions { days, ..CrlOptions::default() })
    }

    /// The same, with more options.
    pub fn crl_with(&mut self, record: &KeyRecord, options: &CrlOptions) -> Result<Request> {
        let own = self.own_certificate()?;
        self.expect_key(record)?;
        lint::issuer::expect_usage(&own, KeyUsages::CRLSign)
            .map_err(|fault| fault.about("this authority's certificate"))?;
        let start = start_under(&own)?;
        let history = self.ledger.history()?;
        let number = next_number(&history, options.number)?;
        let previous = self.latest_crl(&history).unwrap_or_else(|fault| {
            self.notices.push(format!("{fault}; without it, holders are shown every entry"));
            None
        });
        // Verifiers prefer the later of two CRLs, and a revocation of the last minutes keeps its date.
        let present = now();
        let dates = history.revocations().map(|(_, revocation)| revocation.time);
        let dates = dates.chain(previous.iter().map(|previous| seconds(previous.this_update) + 1));
        let start = dates.filter(|&time| time <= present).fold(start, u64::max);
        let (listed, expired) = Listing::new(&history, previous.as_ref()).next(&history, start);
        if listed.len() > MAX_ENTRIES {
            return Err(ErrorReason::OverLimit.error(format!(
                "{} revocations must be listed; the limit is {MAX_ENTRIES}",
                listed.len()
            )));
        }
        let body = CrlBody {
            version: Some(1),
            algorithm: Algorithm::rsa_with(options.hash),
            issuer: own.subject.clone(),
            this_update: time(start)?,
            next_update: Some(time(start + lifetime(options.days)?)?),
            entries: Some(
                listed
                    .iter()
                    .map(|one| one.no_later_than(start).entry())
                    .collect::<Result<Vec<_>>>()?,
            )
            .filter(|entries| !entries.is_empty()),
            extensions: Some(vec![
                authority_key(&own)?,
                Extension::new(&CrlNumber(Uint::new(&number.to_be_bytes()).map_err(unencodable)?))?,
            ]),
        };
        let mut request = self.request(record, &body, options.hash, options.encoding)?;
        if let Some(previous) = &previous {
            if seconds(previous.this_update) > present {
                self.notices.push(format!(
                    "the last CRL is dated later, at {}; check the clock",
                    date(seconds(previous.this_update))
                ));
            }
            // A short list from which nothing was ever dropped is shown whole.
            if listed.len() > FIRST_ENTRIES || listed.len() < history.revocations().count() {
                let key = Hex::bytes(&record.public_key().to_der());
                request.fields.evidence =
                    Some(Evidence { key, previous: Hex::bytes(&previous.der), expired });
            }
        }
        if history.latest_crl.is_none() && !history.has_import && record.was_whole() == Some(true) {
            self.notices.push(MISSING_HISTORY.into());
        }
        self.mend_dates(&listed, start)?;
        self.ledger.add(Entry::CrlNumber(number)).map(|()| request)
    }

    /// A revocation that was entered under a clock that ran ahead gets the date of this CRL for good.
    fn mend_dates(&mut self, listed: &[&Revocation], start: u64) -> Result<()> {
        let late = listed.iter().filter(|&&one| one.no_later_than(start) != *one);
        let mended = Vec::from_iter(late.clone().map(|one| one.no_later_than(start)));
        if let Some(first) = late.clone().find(|one| one.time > now()) {
            self.notices.push(format!(
                "the revocation of {} was dated in the future, at {}; {} in all get this CRL's date",
                first.serial,
                date(first.time),
                mended.len()
            ));
        }
        self.ledger.add_list(mended, Entry::Revocations)
    }

    pub(super) fn latest_crl(&self, history: &History) -> Result<Option<Crl>> {
        let Some(LatestCrl { number, der, .. }) = &history.latest_crl else { return Ok(None) };
        match der {
            Ok(der) => Crl::from_der(&der.0),
            Err(sha256) => files::parse_large(&self.crl_path(*number), MAX_FILE, |der| {
                if sha256_hex(der) != *sha256 {
                    return Err(
                        ErrorReason::Damaged.error("this is not the CRL that the ledger knows")
                    );
                }
                Crl::from_der(der)
            }),
        }
        .map(Some)
    }

    pub(super) fn keep_crl(&mut self, list: &Crl, approved_by: &[usize]) -> Result<()> {
        let number = list.number()?;
        let next_update = list.next_update.map_or(0, seconds);
        let entry = if list.der.len() <= MAX_IN_LEDGER {
            Entry::Crl {
                number,
                next_update,
                revoked: list.entries().len(),
                der: Hex::bytes(&list.der),
            }
        } else {
            files::make_folder(&self.folder.join("crls"), "CRLs")?;
            Staged::replace(&self.crl_path(number), &list.der, Access::Public)?;
            Entry::LargeCrl { number, next_update, sha256: sha256_hex(&list.der) }
        };
        self.ledger.add_approved(entry, approved_by)
    }

    fn crl_path(&self, number: u64) -> PathBuf {
        self.folder.join("crls").join(format!("{number}.crl"))
    }
}

fn next_number(history: &History, wanted: Option<u64>) -> Result<u64> {
    let used = history.crl_number;
    wanted.or(used.checked_add(1)).filter(|&number| number > used).ok_or_else(|| {
        ErrorReason::InvalidInput.error(format!("the next CRL's number must be above {used}"))
    })
}

impl<'a> Listing<'a> {
    pub fn new(history: &History, previous: Option<&'a Crl>) -> Self {
        let entries = previous.map(|previous| by_serial(previous)).unwrap_or_default();
        let asked_at = history.latest_crl.as_ref().map_or(0, |latest| latest.asked_at);
        Self { previous, entries, asked_at }
    }

    /// Whether verifiers have been told all that they need of a revoked certificate.
    pub fn is_published(&self, known: &Known, revocation: &Revocation) -> bool {
        match self.entries.get(&known.serial) {
            Some(entry) => Revocation::of(entry).is_ok_and(|listed| listed == *revocation),
            None => known.revoked_at < self.asked_at,
        }
    }

    /// What a CRL of the date `start` must list, and the proofs for what it need not.
    ///
    /// An entry may go once a CRL from after the certificate's end has had it: RFC 5280, section 3.3.
    fn next<'h>(&self, history: &'h History, start: u64) -> (Vec<&'h Revocation>, Vec<Hex>) {
        let horizon = self.previous.map_or(0, |previous| seconds(previous.this_update).min(start));
        let mut listed = Vec::new();
        let mut proofs = Vec::new();
        let mut gone = Vec::new();
        let mut room = MAX_PROOFS;
        let mut bring = |der: &[u8]| {
            room.checked_sub(der.len()).map(|left| {
                room = left;
                proofs.push(Hex::bytes(der));
            })
        };
        for (known, revocation) in history.revocations() {
            match (&known.der, known.not_after) {
                (Some(der), Some(end)) if end < horizon && !outlives_its_end(known) => {
                    if !self.entries.contains_key(&known.serial) && known.revoked_at < self.asked_at
                    {
                        gone.extend((end + PROOF_LIFE > start).then_some(der));
                    } else if !self.entries.contains_key(&known.serial) || bring(der).is_none() {
                        listed.push(revocation);
                    }
                }
                _ => listed.push(revocation),
            }
        }
        gone.into_iter().rev().try_for_each(|der| bring(der));
        (listed, proofs)
    }
}

/// What it signed is still checked after its end, by a time stamp.
fn outlives_its_end(known: &Known) -> bool {
    let purposes = known.certificate().and_then(|certificate| certificate.find().ok().flatten());
    purposes.is_some_and(|Purposes(purposes)| {
        purposes.iter().any(|one| *one == extensions::CODE || *one == extensions::TIME_STAMPS)
    })
}

impl Revocation {
    pub(super) fn of(entry: &CrlEntry) -> Result<Self> {
        let (reason, invalid_since) = entry.details()?;
        Ok(Self {
            serial: entry.serial.clone(),
            time: seconds(entry.time),
            reason: reason as u8,
            invalid_since,
        })
    }

    pub(super) fn reason(&self) -> CrlReason {
        CrlReason::try_from(u32::from(self.reason)).unwrap_or(CrlReason::Unspecified)
    }

    pub(super) fn no_later_than(&self, latest: u64) -> Self {
        let invalid_since = self.invalid_since.map(|since| since.min(latest));
        Self { time: self.time.min(latest), invalid_since, ..self.clone() }
    }

    fn entry(self) -> Result<CrlEntry> {
        let mut extensions = Vec::new();
        // The RFC asks to leave the reason "unspecified" out.
        if self.reason() != CrlReason::Unspecified {
            extensions.push(Extension::new(&self.reason())?);
        }
        if let Some(since) = self.invalid_since {
            extensions.push(Extension::new(&InvalidSince(GeneralizedTime::from_date_time(
                date_time(since)?,
            )))?);
        }
        let extensions = (!extensions.is_empty()).then_some(extensions);
        Ok(CrlEntry { serial: self.serial, time: time(self.time)?, extensions })
    }
}
