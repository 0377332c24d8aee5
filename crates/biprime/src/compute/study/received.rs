//! What one server has been sent. No file can spoil another owner's submission.

use std::path::{Path, PathBuf};

use biprime_math::{Seed, Wiped};
use serde_json::Value;

use super::submission::{Header, MAX_BYTES, MAX_HEADER_BYTES, Signed, masks};
use super::{Study, once};
use crate::error::{ErrorReason, Result};
use crate::party::Identity;
use crate::storage::document::checksum;
use crate::storage::files;

/// One server's view of the submissions to a study.
pub struct Received {
    pub(super) study: Study,
    /// Its place among the servers, from 0.
    pub(super) server: usize,
    /// For each owner, its latest submission or why there is none.
    pub(super) parts: Vec<std::result::Result<Part, String>>,
    /// For each owner, when the latest that it has signed was made, and its digest.
    latest: Vec<Option<(u64, String)>>,
    ignored: Vec<Ignored>,
    pub(super) runs: PathBuf,
    pub(super) only_checks: bool,
}

/// A file that a server does not use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ignored {
    /// As it was named.
    pub file: PathBuf,
    /// A sentence that names the file.
    pub reason: String,
}

/// What this server can read of one submission.
pub struct Part {
    pub digest: String,
    pub rows: usize,
    seeds: [Seed; 2],
    body: Vec<u8>,
}

impl Study {
    /// Reads the `submissions` as the server with this `identity`. It notes each study that it has run
    /// in the folder `runs`, which must be the same every time.
    pub fn receive(
        &self,
        identity: &Identity,
        submissions: &[impl AsRef<Path>],
        runs: impl Into<PathBuf>,
    ) -> Result<Received> {
        let mut received = Received {
            study: self.clone(),
            server: self.servers.place_of(identity)?,
            parts: self.owners.iter().map(|_| Err("it has submitted nothing".into())).collect(),
            latest: vec![None; self.owners.len()],
            ignored: Vec::new(),
            runs: runs.into(),
            only_checks: false,
        };
        once::prepare(&received.runs)?;
        for file in submissions.iter().map(AsRef::as_ref) {
            match files::parse_large(file, MAX_BYTES, |bytes| received.take(bytes, identity)) {
                // A slip of the operator's must not use up the study's one run.
                Err(error) if error.reason() == ErrorReason::Unreadable => return Err(error),
                Err(error) => {
                    received.ignored.push(Ignored { file: file.into(), reason: error.to_string() })
                }
                Ok(()) => {}
            }
        }
        Ok(received)
    }
}

impl Received {
    /// Whether only to find out which owners would count. That opens no figure, and is no run.
    pub fn only_check(self, only_checks: bool) -> Self {
        Self { only_checks, ..self }
    }

    /// The files that are damaged, or not for this study.
    pub fn ignored(&self) -> &[Ignored] {
        &self.ignored
    }

    fn take(&mut self, bytes: &[u8], identity: &Identity) -> Result<()> {
        let found = Header::split(bytes).and_then(|(Header { signed, .. }, body)| {
            if signed.study.0[..] != self.study.id {
                return Err(ErrorReason::WrongRequest.error("this submission is for another study"));
            }
            let stranger =
                || ErrorReason::WrongGroup.error("its maker is none of the study's owners");
            let is_maker = |owner: &super::Owner| {
                owner.card.key.as_bytes()[..] == signed.owner.public_key.0[..]
            };
            Ok((self.study.owners.iter().position(is_maker).ok_or_else(stranger)?, signed, body))
        });
        let (owner, signed, body) = found.inspect_err(|error| {
            // The file is only a hint at why an owner is missing, and displaces nothing.
            if let Some(owner) = self.claimed_owner(bytes).filter(|&at| self.latest[at].is_none()) {
                self.parts[owner] = Err(error.to_string());
            }
        })?;
        let rank = Some((signed.made, checksum(&signed)));
        if rank < self.latest[owner] || (rank == self.latest[owner] && self.parts[owner].is_ok()) {
            return Ok(());
        }
        // An owner has withdrawn its earlier submissions, even if the latest is of no use.
        self.latest[owner] = rank;
        let part = self.part(owner, &signed, body, identity);
        let outcome = part.as_ref().map(drop).map_err(Clone::clone);
        self.parts[owner] = part.map_err(|error| error.to_string());
        outcome
    }

    fn part(
        &self,
        owner: usize,
        signed: &Signed,
        body: &[u8],
        identity: &Identity,
    ) -> Result<Part> {
        let (study, rows) = (&self.study, signed.rows);
        let owner = &study.owners[owner];
        if rows > study.most_rows() {
            return Err(
                ErrorReason::OverLimit.error("this submission has more rows than the study allows")
            );
        }
        signed.check_body(body)?;
        let row_bytes = size_of::<u128>() * study.tables[owner.table].len();
        if rows == 0 || rows.checked_mul(row_bytes) != Some(body.len()) {
            return Err(
                ErrorReason::Damaged.error("this submission does not have the study's columns")
            );
        }
        let seeds = study.seeds(signed, &owner.card, self.server, identity)?;
        Ok(Part { digest: checksum(signed), rows, seeds, body: body.to_vec() })
    }

    fn claimed_owner(&self, bytes: &[u8]) -> Option<usize> {
        let line =
            bytes[..bytes.len().min(MAX_HEADER_BYTES)].split(|&byte| byte == b'\n').next()?;
        let header: Value = serde_json::from_slice(line).ok()?;
        self.study
            .owners
            .iter()
            .position(|owner| header["signed"]["owner"]["name"] == owner.card.name())
    }
}

impl Part {
    /// The component that `server` has on this `side`, column after column. The body goes to the first.
    pub fn component(&self, server: usize, side: usize) -> Wiped<u128> {
        let cells = self.body.as_chunks().0;
        let mut component = masks(&self.seeds[side], cells.len());
        if (server + side).is_multiple_of(3) {
            for (mask, &cell) in component.iter_mut().zip(cells) {
                *mask = mask.wrapping_add(u128::from_le_bytes(cell));
            }
        }
        component
    }
}
