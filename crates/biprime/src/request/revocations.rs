//! A CRL as what has changed since the last one, so that no holder signs a revocation away.
//!
//! The request brings the last CRL, and each expired certificate whose entry is gone. Both count only
//! under this key's own signature.

use std::collections::HashMap;

use der::Decode;
use serde::{Deserialize, Serialize};

use super::kinds::{Description, WARNING};
use super::{Request, RequestKind};
use crate::clock::{date, now};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::hex::{Hex, sha256_hex};
use crate::x509::describe::crl_entry;
use crate::x509::serial::Serial;
use crate::x509::structures::{Certificate, Crl, CrlBody, CrlEntry, seconds};
use crate::x509::subject_key::SubjectKey;

/// So many entries are shown unasked.
pub const FIRST_ENTRIES: usize = 20;

/// A holder can be shown no more.
pub const MAX_ENTRIES: usize = 250_000;

/// What a request for a CRL brings with it. All is in DER.
#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub key: Hex,
    pub previous: Hex,
    pub expired: Vec<Hex>,
}

/// A CRL that is to be signed, with the evidence that has been checked.
pub(super) struct NextCrl {
    pub list: CrlBody,
    /// The SHA-256 of the signed bytes.
    pub digest: String,
    pub previous: Option<Crl>,
    /// Certificates that ended before the previous CRL was made, and so need no entry any more:
    /// RFC 5280, section 3.3.
    expired: HashMap<Serial, Certificate>,
}

impl Request {
    /// The CRL that it would sign, if any.
    pub(super) fn next_crl(&self) -> Result<Option<NextCrl>> {
        let parse = |bytes: &[u8]| Some((CrlBody::from_der(bytes).ok()?, sha256_hex(bytes)));
        let mut lists = self.signed_bytes().filter_map(parse);
        let Some((list, digest)) = lists.next() else { return Ok(None) };
        if lists.next().is_some() || list.entries().len() > MAX_ENTRIES {
            return Err(ErrorReason::OverLimit
                .error(format!("a request has one CRL, of at most {MAX_ENTRIES} entries")));
        }
        let mut next = NextCrl { list, digest, previous: None, expired: HashMap::new() };
        if let Some(evidence) = &self.fields.evidence {
            next.admit(evidence, &self.fields.key).ok_or_else(|| {
                ErrorReason::Damaged.error(format!(
                    "this {} comes with a last CRL or an expired certificate that does not hold up",
                    RequestKind::Crl
                ))
            })?;
        }
        Ok(Some(next))
    }

    /// Refuses a CRL that does not follow from the one that it brings.
    pub(super) fn expect_nothing_dropped(&self) -> Result<()> {
        let Some(next) = self.next_crl()? else { return Ok(()) };
        let Some(previous) = &next.previous else { return Ok(()) };
        let serials = previous.entries().iter().map(|entry| &entry.serial);
        next.expect_to_follow("the last CRL", previous.number()?, serials)
    }

    pub(super) fn describe_revocations(&self, is_full: bool) -> Description {
        match self.next_crl() {
            Ok(next) => next.map(|next| next.describe(is_full)).unwrap_or_default(),
            Err(fault) => vec![(WARNING, fault.to_string())],
        }
    }
}

impl NextCrl {
    fn admit(&mut self, evidence: &Evidence, fingerprint: &str) -> Option<()> {
        (sha256_hex(&evidence.key.0) == fingerprint).then_some(())?;
        let key = SubjectKey::from_der(&evidence.key.0).ok()?;
        let previous = Crl::from_der(&evidence.previous.0).ok()?;
        (previous.verify(&key).is_ok() && previous.issuer.is_same(&self.list.issuer))
            .then_some(())?;
        let horizon = seconds(previous.this_update).min(seconds(self.list.this_update)).min(now());
        for der in &evidence.expired {
            let proof = Certificate::from_der(&der.0).ok()?;
            (proof.verify(&key).is_ok() && proof.issuer.is_same(&self.list.issuer)).then_some(())?;
            if proof.end() < horizon {
                self.expired.insert(proof.serial.clone(), proof);
            }
        }
        self.previous = Some(previous);
        Some(())
    }

    /// Refuses this CRL unless it can come after the one called `earlier`.
    pub fn expect_to_follow<'a>(
        &self,
        earlier: &str,
        number: u64,
        serials: impl Iterator<Item = &'a Serial>,
    ) -> Result<()> {
        let ours = self.list.number()?;
        if ours <= number {
            return Err(out_of_step(format!(
                "this CRL has the number {ours}, but {earlier} had {number}"
            )));
        }
        let listed = by_serial(&self.list);
        let is_lost =
            |serial: &&Serial| !listed.contains_key(serial) && !self.expired.contains_key(serial);
        match Vec::from_iter(serials.filter(is_lost))[..] {
            [] => Ok(()),
            ref lost @ [first, ..] => Err(out_of_step(format!(
                "this CRL drops the revocation of {first} ({} in all), which {earlier} listed, with no \
                 proof that the certificate has expired",
                lost.len()
            ))),
        }
    }

    fn describe(&self, is_full: bool) -> Description {
        let entries = self.list.entries();
        let Some(previous) = &self.previous else {
            return first_lines("entry", entries.iter().map(crl_entry), entries.len(), is_full);
        };
        let [before, after] = [&previous.body, &self.list].map(by_serial);
        let added = Vec::from_iter(entries.iter().filter(|one| !before.contains_key(&one.serial)));
        let changed = entries.iter().filter_map(|new| {
            before.get(&new.serial).filter(|&&old| old != new).map(|&old| (old, new))
        });
        let changed = Vec::from_iter(changed);
        let dropped = previous.entries().iter().filter(|one| !after.contains_key(&one.serial));
        let dropped = Vec::from_iter(dropped);

        let number = previous.number().unwrap_or_default();
        let made = date(seconds(previous.this_update));
        let counts = [added.len(), changed.len(), dropped.len()];
        let mut lines = vec![
            ("last CRL", format!("number {number} of {made}, which this key has signed")),
            (
                "since then",
                format!("{} added, {} changed, {} dropped", counts[0], counts[1], counts[2]),
            ),
        ];
        let change = |(old, new)| format!("{}; it was {}", crl_entry(new), crl_entry(old));
        let drop = |entry: &CrlEntry| match self.expired.get(&entry.serial) {
            Some(proof) => {
                format!("{}: {} expired at {}", entry.serial, proof.subject, date(proof.end()))
            }
            None => format!("{}, WITH NO PROOF that it has expired", entry.serial),
        };
        lines.extend(first_lines("added", added.into_iter().map(crl_entry), counts[0], is_full));
        lines.extend(first_lines("changed", changed.into_iter().map(change), counts[1], is_full));
        lines.extend(first_lines("dropped", dropped.into_iter().map(drop), counts[2], is_full));
        lines
    }
}

pub fn by_serial(list: &CrlBody) -> HashMap<&Serial, &CrlEntry> {
    list.entries().iter().map(|entry| (&entry.serial, entry)).collect()
}

/// For a CRL that a ledger with less than the whole history would make.
pub fn out_of_step(fault: String) -> Error {
    ErrorReason::Forbidden.error(fault).hinting(
        "The authority's folder may be an old copy; `ca import` with the latest CRL brings it up to date, and `ca revoke` what that lacks",
    )
}

fn first_lines(
    label: &'static str,
    texts: impl Iterator<Item = String>,
    count: usize,
    is_full: bool,
) -> Description {
    let shown = if is_full { count } else { count.min(FIRST_ENTRIES) };
    let rest = (shown < count).then(|| (Request::NOT_ALL_SHOWN, format!("{} more", count - shown)));
    texts.take(shown).map(|text| (label, text)).chain(rest).collect()
}
