//! Taking over an authority's history, from another program or from a lost folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use der::oid::db::rfc5280::{ID_CE_DELTA_CRL_INDICATOR, ID_CE_ISSUING_DISTRIBUTION_POINT};

use super::founding::read_own_chain;
use super::ledger::{Entry, History, Imported, Ledger, Revocation};
use super::revoke::expect_issued_by;
use super::{Authority, crl, expect_strong, index, lint};
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord};
use crate::storage::files;
use crate::storage::hex::Hex;
use crate::x509::chain;
use crate::x509::structures::{Certificate, Crl, seconds};
use crate::x509::subject_key::SubjectKey;

const MAX_INDEX: u64 = 512 << 20;

/// So many folders deep, certificates are looked for.
const MAX_DEPTH: usize = 3;

/// The files of an authority that is taken over.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Takeover {
    /// Its certificate, perhaps with those above it.
    pub certificate: PathBuf,
    /// The `index.txt` of OpenSSL or easy-rsa.
    pub index: Option<PathBuf>,
    /// Its latest CRL.
    pub crl: Option<PathBuf>,
    /// Certificates that it has issued: files, or folders of them.
    pub issued: Vec<PathBuf>,
}

/// What those files say.
#[derive(Default)]
struct Records {
    rows: Vec<index::Row>,
    crl: Option<Crl>,
    listed: Vec<Revocation>,
    certificates: Vec<Certificate>,
    notices: Vec<String>,
}

impl Authority {
    /// Makes an authority in `folder` from what another program kept, or adds that to the one there.
    /// No revocation that the folder has is changed, and importing again does no harm.
    pub fn import(
        folder: impl AsRef<Path>,
        record: &KeyRecord,
        takeover: &Takeover,
    ) -> Result<Self> {
        expect_strong(record, Hash::Sha256)?;
        let chain = read_own_chain(&takeover.certificate, &SubjectKey::of(&record.public_key())?)?;
        let records = Records::read(takeover, &chain[0])?;

        let mut authority = Self::with_ledger(folder.as_ref(), Ledger::create)?;
        let own = authority.own_certificate().ok();
        if authority.key().is_ok() {
            authority.expect_key(record)?;
        }
        if own.as_ref().is_some_and(|own| own.subject != chain[0].subject) {
            return Err(ErrorReason::WouldOverwrite.error(format!(
                "{} holds an authority of another name",
                folder.as_ref().display()
            )));
        }
        let history = authority.ledger.history()?;
        if authority.key().is_err() {
            authority.enter_key(record)?;
        }
        authority.merge(records, takeover, &history)?;
        // Last, so that a new folder signs nothing after half an import.
        if own.is_none_or(|own| own.end() < chain[0].end()) {
            authority.enter_own_chain(&chain)?;
        }
        authority.notices.extend(lint::issuer::inherited_faults(&chain[0]));
        Ok(authority)
    }

    fn merge(&mut self, records: Records, takeover: &Takeover, history: &History) -> Result<()> {
        let Records { rows, crl, listed, certificates, notices } = records;
        self.notices.extend(notices);
        match (&takeover.index, &crl) {
            (None, None) => self.notices.push(super::founding::MISSING_HISTORY.into()),
            (Some(_), None) if history.latest_crl.is_none() => self.notices.push(
                "an index does not tell the last CRL's number; if CRLs were published, import the latest too".into(),
            ),
            _ => {}
        }
        if takeover.index.is_some() || crl.is_some() {
            self.ledger.add(Entry::Import { has_index: takeover.index.is_some() })?;
        }

        // Where they differ, what was published counts.
        let mut revocations = listed;
        revocations.extend(rows.iter().filter_map(|row| row.revocation.clone()));
        let mut seen = HashSet::new();
        revocations.retain(|one| {
            history.find(&one.serial).is_none_or(|known| known.revocation.is_none())
                && seen.insert(one.serial.clone())
        });

        let indexed = rows
            .into_iter()
            .filter(|row| history.find(&row.serial).is_none_or(|known| known.not_after.is_none()));
        let indexed = indexed.map(|index::Row { serial, not_after, subject, .. }| {
            Imported::Indexed { serial, not_after, subject }
        });
        let whole = certificates
            .iter()
            .filter(|one| history.find(&one.serial).is_none_or(|known| known.der.is_none()));
        let whole = whole.map(|one| Imported::Whole(Hex::bytes(&one.der)));
        self.ledger.add_list(indexed.chain(whole).collect(), Entry::Imported)?;
        self.ledger.add_list(revocations, Entry::Revocations)?;

        let Some(crl) = crl else { return Ok(()) };
        let age = |list: &Crl| (list.number().unwrap_or_default(), seconds(list.this_update));
        let is_latest = match (self.latest_crl(history), &history.latest_crl) {
            (Ok(Some(latest)), _) => age(&crl) > age(&latest),
            (_, latest) => latest.as_ref().is_none_or(|latest| latest.number <= age(&crl).0),
        };
        if is_latest { self.keep_crl(&crl, &[]) } else { Ok(()) }
    }
}

impl Records {
    fn read(takeover: &Takeover, own: &Certificate) -> Result<Self> {
        let mut records = Self::default();
        if let Some(path) = &takeover.index {
            records.rows = files::parse_large(path, MAX_INDEX, index::read)?;
        }
        if let Some(path) = &takeover.crl {
            files::parse_large(path, crl::MAX_FILE, |bytes| records.read_crl(bytes, own))?;
        }
        for path in &takeover.issued {
            records.read_issued(path, own)?;
        }
        Ok(records)
    }

    fn read_crl(&mut self, bytes: &[u8], own: &Certificate) -> Result<()> {
        let crl = Crl::read(bytes)?;
        if !crl.issuer.is_same(&own.subject) || crl.verify(&own.key).is_err() {
            return Err(ErrorReason::WrongKey.error("this authority did not sign this CRL"));
        }
        let has = |id| crl.extensions().iter().any(|one| one.id == id);
        if has(ID_CE_DELTA_CRL_INDICATOR) {
            return Err(ErrorReason::Unsupported.error("this is a delta CRL; import the full one"));
        } else if has(ID_CE_ISSUING_DISTRIBUTION_POINT) {
            self.notices
                .push("this CRL may cover only some certificates; import any others too".into());
        }
        crl.number()?;
        self.listed = crl.entries().iter().map(Revocation::of).collect::<Result<_>>()?;
        self.crl = Some(crl);
        Ok(())
    }

    /// A folder may hold other files too.
    fn read_issued(&mut self, path: &Path, own: &Certificate) -> Result<()> {
        let read = |path: &Path| {
            files::parse(path, |bytes| {
                let lowest = chain::lowest(chain::read_all(bytes)?)?;
                expect_issued_by(&lowest, own).map(|()| lowest)
            })
        };
        if !path.is_dir() {
            return read(path).map(|certificate| self.certificates.push(certificate));
        }
        let before = self.certificates.len();
        let mut faults = Vec::new();
        for path in files_below(path, MAX_DEPTH)? {
            match read(&path) {
                Ok(certificate) if certificate.der == own.der => {}
                Ok(certificate) => self.certificates.push(certificate),
                Err(fault) if fault.reason() == ErrorReason::WrongKindOfFile => {}
                Err(fault) => faults.push(fault),
            }
        }
        if self.certificates.len() == before {
            self.notices.push(format!("{} holds no certificate of this authority", path.display()));
        }
        if let Some(first) = faults.first() {
            self.notices
                .push(format!("{first}; {} files of that folder are left out", faults.len()));
        }
        Ok(())
    }
}

fn files_below(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).map_err(|cause| files::unusable(folder, cause))?;
    let mut found = Vec::new();
    for path in entries.flatten().map(|entry| entry.path()) {
        if path.is_file() {
            found.push(path);
        } else if path.is_dir() && depth > 0 {
            found.extend(files_below(&path, depth - 1)?);
        }
    }
    found.sort();
    Ok(found)
}
