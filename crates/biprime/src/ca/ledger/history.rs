//! Every certificate, revocation and CRL that a ledger knows.

use std::collections::HashMap;

use super::entry::{Entry, EntryFields, Imported, Revocation};
use crate::storage::hex::Hex;
use crate::x509::serial::Serial;
use crate::x509::structures::Certificate;

#[derive(Default)]
pub struct History {
    /// In the order in which they became known.
    pub certificates: Vec<Known>,
    places: HashMap<Serial, usize>,
    /// The numbers of entries with a certificate that is no DER, as format version 1 could hold.
    pub unreadable: Vec<usize>,
    pub latest_crl: Option<LatestCrl>,
    /// The highest that has been asked for or imported.
    pub crl_number: u64,
    /// For each number of a CRL, the entry at which it was asked for.
    asked_at: HashMap<u64, usize>,
    pub has_import: bool,
    has_index: bool,
    has_losses: bool,
}

/// A certificate, of which perhaps only its revocation is known.
pub struct Known {
    pub serial: Serial,
    pub der: Option<Vec<u8>>,
    /// Its subject as an imported index wrote it.
    pub indexed_as: Option<String>,
    pub not_after: Option<u64>,
    pub approved_by: Vec<usize>,
    pub revocation: Option<Revocation>,
    /// The number of the entry that holds the revocation.
    pub revoked_at: usize,
}

pub struct LatestCrl {
    pub number: u64,
    pub next_update: u64,
    /// Itself, or else the SHA-256 of its file.
    pub der: Result<Hex, String>,
    pub approved_by: Vec<usize>,
    /// It had every revocation from before this entry. That is not known of an imported one.
    pub asked_at: usize,
}

impl History {
    pub fn find(&self, serial: &Serial) -> Option<&Known> {
        self.places.get(serial).map(|&place| &self.certificates[place])
    }

    pub fn revocations(&self) -> impl Iterator<Item = (&Known, &Revocation)> {
        self.certificates.iter().filter_map(|known| Some((known, known.revocation.as_ref()?)))
    }

    /// Whether certificates are known to be missing.
    pub fn is_partial(&self) -> bool {
        self.has_losses || self.has_import && !self.has_index || !self.unreadable.is_empty()
    }

    pub(super) fn apply(&mut self, EntryFields { number: at, entry, approved_by }: EntryFields) {
        let mut signed_crl = |number, next_update, der| {
            self.crl_number = self.crl_number.max(number);
            let asked_at = self.asked_at.get(&number).copied().unwrap_or(0);
            let approved_by = approved_by.clone();
            self.latest_crl = Some(LatestCrl { number, next_update, der, approved_by, asked_at });
        };
        match entry {
            Entry::Crl { number, next_update, der, .. } => signed_crl(number, next_update, Ok(der)),
            Entry::LargeCrl { number, next_update, sha256 } => {
                signed_crl(number, next_update, Err(sha256))
            }
            Entry::CrlNumber(number) => {
                self.crl_number = self.crl_number.max(number);
                self.asked_at.insert(number, at);
            }
            Entry::Issued(der) => self.certificate(&der, approved_by, at),
            Entry::Imported(list) => list.into_iter().for_each(|one| self.imported(one, at)),
            Entry::Revoked { serial, time, reason } => match Serial::from_number(&serial.0) {
                Some(serial) => {
                    self.revoke(Revocation { serial, time, reason, invalid_since: None }, at)
                }
                None => self.unreadable.push(at),
            },
            Entry::Revocations(list) => list.into_iter().for_each(|one| self.revoke(one, at)),
            Entry::Import { has_index } => {
                self.has_import = true;
                self.has_index |= has_index;
                self.asked_at.clear();
            }
            Entry::Lost => self.has_losses = true,
            _ => {}
        }
    }

    fn certificate(&mut self, der: &Hex, approved_by: Vec<usize>, at: usize) {
        let Ok(certificate) = Certificate::from_der(&der.0) else {
            return self.unreadable.push(at);
        };
        let known = self.known(&certificate.serial);
        if known.der.is_none() {
            known.not_after = Some(certificate.end());
            known.der = Some(certificate.der);
            known.approved_by = approved_by;
        }
    }

    fn imported(&mut self, imported: Imported, at: usize) {
        match imported {
            Imported::Whole(der) => self.certificate(&der, Vec::new(), at),
            Imported::Indexed { serial, not_after, subject } => {
                let known = self.known(&serial);
                known.not_after.get_or_insert(not_after);
                known.indexed_as = Some(subject);
            }
        }
    }

    fn revoke(&mut self, revocation: Revocation, at: usize) {
        let known = self.known(&revocation.serial);
        known.revocation = Some(revocation);
        known.revoked_at = at;
    }

    fn known(&mut self, serial: &Serial) -> &mut Known {
        let place = *self.places.entry(serial.clone()).or_insert(self.certificates.len());
        if place == self.certificates.len() {
            self.certificates.push(Known {
                serial: serial.clone(),
                der: None,
                indexed_as: None,
                not_after: None,
                approved_by: Vec::new(),
                revocation: None,
                revoked_at: 0,
            });
        }
        &mut self.certificates[place]
    }
}

impl Known {
    pub fn certificate(&self) -> Option<Certificate> {
        Certificate::from_der(self.der.as_ref()?).ok()
    }
}
