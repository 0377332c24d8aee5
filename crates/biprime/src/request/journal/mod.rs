//! A holder's own list of what they have approved and declined: one document on each line.
//!
//! A line is on the disk before its answer leaves, so a crash loses no answer that was given.

mod crls;
mod tallies;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::crls::{CrlStep, Scope};
use self::tallies::Closed;
use super::{Outcome, Partial, Proof, Refusal, Request};
use crate::clock::{date, now};
use crate::error::{ErrorReason, Result};
use crate::key::Share;
use crate::key::share::Origin;
use crate::storage::document::{Document, expect_small};
use crate::storage::files::{self, Access, Staged, sync_folder, unwritable};
use crate::storage::hex::sha256_hex;
use crate::storage::recognise::size_limit;
use crate::storage::text;

/// The labels of a description that a journal leaves out, since a file could fill it.
const FILE_LABELS: [&str; 3] = ["it reads", "", Request::NOT_ALL_SHOWN];

/// What a holder has answered. Several processes may use one journal at once.
#[derive(Debug, Default)]
pub struct Journal {
    /// None, for one that is kept in memory only.
    path: Option<PathBuf>,
    decisions: Vec<Decision>,
    /// How much of the file they come from.
    bytes_read: u64,
    lines_read: usize,
    may_catch_up: bool,
    proof: Proof,
}

/// One line of a [`Journal`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    /// When, in RFC 3339.
    pub time: String,
    /// Whether the holder said yes.
    pub approved: bool,
    /// The request's id.
    pub request: String,
    /// The key's fingerprint.
    pub key: String,
    /// The holder's number.
    pub party: usize,
    /// As [`Request::summary`].
    pub summary: String,
    /// What the holder was shown, without the text of any file, and up to 1,000 characters a line.
    pub shown: Vec<(String, String)>,
    /// The SHA-256 of the answer's file.
    pub answer: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    crl: Vec<CrlStep>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    closed: Option<Closed>,
}

impl Document for Decision {
    const KIND: &str = "journal";
    const VERSION: u32 = 1;
}

impl Journal {
    /// Opens the journal at `path`, which is made if need be.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut journal = Self { path: Some(path.as_ref().into()), ..Self::default() };
        journal.lock().map(|_| journal)
    }

    /// Opens the journal beside the file of `share`: `party-1.journal` for `party-1.share`. There is
    /// none if it has no file, or is on a medium that cannot be written.
    pub fn beside(share: &Share) -> Result<Option<Self>> {
        let Some(journal) = path_beside(share) else { return Ok(None) };
        match Self::open(&journal).map(Some) {
            Err(error) if error.reason() == ErrorReason::Unwritable && !journal.exists() => {
                Ok(None)
            }
            opened => opened,
        }
    }

    /// Gives the share at `new` the journal of `old`, so that a handover forgets no CRL and no tally.
    ///
    /// Both shares work until the old one is retired. So the journal of a key that can close tallies
    /// becomes one file with two names, where the file system allows that.
    pub fn carry_over(old: &Share, new: &Path) -> Result<()> {
        let is_linked = old.record().usage().is_paillier() && Self::beside(old)?.is_some();
        let Some(journal) = path_beside(old).filter(|journal| journal.is_file()) else {
            return Ok(());
        };
        let target = new.with_extension("journal");
        if is_linked && std::fs::hard_link(&journal, &target).is_ok() {
            return sync_folder(&target).map_err(|cause| unwritable(&target, cause));
        }
        Staged::new(&target, &files::read(&journal)?, Access::Public)?.create()
    }

    /// Lets this journal forget revocations that a later CRL, which a quorum has signed, no longer
    /// lists. That is for a holder who has been away so long that no request proves their expiry.
    pub fn catching_up(self, may_catch_up: bool) -> Self {
        Self { may_catch_up, ..self }
    }

    /// The proof that [`Self::approve`] gives.
    pub fn proving(self, proof: Proof) -> Self {
        Self { proof, ..self }
    }

    /// Reads the contents of a journal's file. What is then added is kept in memory only.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut journal = Self::default();
        journal.read_on(bytes).map(|()| journal)
    }

    /// Its file, unless it is kept in memory only.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Oldest first.
    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    /// The latest answer of the holder of `share` to the request with this `id`.
    pub fn decision(&self, id: &str, share: &Share) -> Option<&Decision> {
        self.decisions.iter().rfind(|one| one.request == id && one.party == share.party())
    }

    /// Refuses a CRL whose number is not above that of the last one that this holder approved, or
    /// which drops one of its entries before the certificate has expired. Refuses to close a
    /// tally with other entries than this holder has approved before.
    pub fn check(&self, request: &Request) -> Result<()> {
        Closed::after(&self.decisions, request)?;
        self.crl_steps(request, Scope::Issuer).map(drop)
    }

    /// As [`Request::approve`], after [`Self::check`], and writes that down.
    pub fn approve(&mut self, request: &Request, share: &Share) -> Result<Partial> {
        let file = self.lock()?;
        let crl = self.crl_steps(request, Scope::Issuer)?;
        let closed = Closed::after(&self.decisions, request)?;
        let partial = request.approve_with(share, self.proof)?;
        let decision =
            Decision { crl, closed, ..Decision::new(request, share, true, &partial.to_bytes()) };
        self.add(file, decision).map(|()| partial)
    }

    /// Writes down that `share` was used at hand, after [`Self::check`].
    pub fn note(&mut self, request: &Request, share: &Share, outcome: &Outcome) -> Result<()> {
        let file = self.lock()?;
        let crl = self.crl_steps(request, Scope::Folder)?;
        let closed = Closed::after(&self.decisions, request)?;
        self.add(
            file,
            Decision { crl, closed, ..Decision::new(request, share, true, &outcome.bytes) },
        )
    }

    /// As [`Request::decline`], and writes that down.
    pub fn decline(&mut self, request: &Request, share: &Share, note: &str) -> Result<Refusal> {
        let file = self.lock()?;
        if let Some(earlier) =
            self.decision(&request.id(), share).filter(|earlier| earlier.approved)
        {
            let fault =
                format!("you approved this at {}, and that cannot be taken back", earlier.time);
            return Err(ErrorReason::InvalidInput.error(fault));
        }
        let refusal = request.decline(share, note)?;
        self.add(file, Decision::new(request, share, false, &refusal.to_bytes())).map(|()| refusal)
    }

    /// A step in each series that the CRL belongs to, of which that of `scope` is begun if need be.
    fn crl_steps(&self, request: &Request, scope: Scope) -> Result<Vec<CrlStep>> {
        let Some(next) = request.next_crl()? else { return Ok(Vec::new()) };
        let of_key = self.decisions.iter().filter(|one| one.key == request.fields.key);
        let mut steps = Vec::new();
        for other in [Scope::Issuer, Scope::Folder] {
            let series = other.series(&next, request);
            let earlier =
                of_key.clone().flat_map(|one| &one.crl).filter(|step| step.series == series);
            // A holder may approve a request from before the last use at hand, if it drops nothing.
            let is_overtaken = (scope, other) == (Scope::Issuer, Scope::Folder)
                && CrlStep::is_overtaken(&next, earlier.clone());
            if other == scope || earlier.clone().next().is_some() && !is_overtaken {
                steps.extend(CrlStep::to(&next, series.clone(), earlier, self.may_catch_up)?);
            }
        }
        Ok(steps)
    }

    /// Locks the file, and reads what has been added to it.
    fn lock(&mut self) -> Result<Option<File>> {
        let Some(path) = &self.path.clone() else { return Ok(None) };
        let open = || -> io::Result<(File, Vec<u8>)> {
            if path.as_os_str() == "-" || path.exists() && !path.is_file() {
                return Err(io::Error::other("a journal must be a regular file"));
            }
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            // Some network file systems have no locks, and appending is safe without one.
            _ = file.lock();
            file.seek(SeekFrom::Start(self.bytes_read))?;
            let mut bytes = Vec::new();
            (&file).take(size_limit(Decision::KIND) + 1).read_to_end(&mut bytes)?;
            Ok((file, bytes))
        };
        let (mut file, bytes) = open().map_err(|cause| unwritable(path, cause))?;
        self.read_on(&bytes).map_err(|error| error.about(path.display()))?;
        if bytes.last().is_some_and(|&last| last != b'\n') {
            file.write_all(b"\n").map_err(|cause| unwritable(path, cause))?;
            self.bytes_read += 1;
        }
        Ok(Some(file))
    }

    fn read_on(&mut self, bytes: &[u8]) -> Result<()> {
        expect_small(Decision::KIND, bytes)?;
        let text = text::decode(bytes);
        let lines = text.lines().zip(self.lines_read + 1..);
        let whole = lines.filter(|(line, _)| !line.trim().is_empty() && !is_torn(line));
        let read = |(line, number): (&str, usize)| {
            Decision::from_json(line.as_bytes())
                .map_err(|error| error.about(format!("line {number}")))
        };
        self.decisions.extend(whole.map(read).collect::<Result<Vec<_>>>()?);
        self.bytes_read += bytes.len() as u64;
        self.lines_read += text.lines().count();
        Ok(())
    }

    fn add(&mut self, file: Option<File>, decision: Decision) -> Result<()> {
        if let Some((mut file, path)) = file.zip(self.path.as_deref()) {
            let line = decision.to_line();
            let writing = file.write_all(&line).and_then(|()| file.sync_data());
            let naming = || if self.decisions.is_empty() { sync_folder(path) } else { Ok(()) };
            writing.and_then(|()| naming()).map_err(|cause| unwritable(path, cause))?;
            self.bytes_read += line.len() as u64;
            self.lines_read += 1;
        }
        self.decisions.push(decision);
        Ok(())
    }
}

impl Decision {
    fn new(request: &Request, share: &Share, approved: bool, answer: &[u8]) -> Self {
        let shown =
            request.describe().into_iter().filter(|(label, _)| !FILE_LABELS.contains(label));
        Self {
            time: date(now()),
            approved,
            request: request.id(),
            key: request.fields.key.clone(),
            party: share.party(),
            summary: format!("{:.1000}", request.summary()),
            shown: shown
                .take(100)
                .map(|(label, text)| (label.into(), format!("{text:.1000}")))
                .collect(),
            answer: sha256_hex(answer),
            crl: Vec::new(),
            closed: None,
        }
    }
}

fn path_beside(share: &Share) -> Option<PathBuf> {
    let Origin::File(path) = share.origin() else { return None };
    path.is_file().then(|| path.with_extension("journal"))
}

/// Whether `line` is the start of one of ours, as a crash leaves it. Its answer was never given.
fn is_torn(line: &str) -> bool {
    const START: &str = "{\"format\":\"biprime journal\"";
    let line = line.trim_end();
    (line.starts_with(START) || START.starts_with(line))
        && serde_json::from_str::<serde::de::IgnoredAny>(line).is_err_and(|error| error.is_eof())
}
