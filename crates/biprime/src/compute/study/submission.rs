//! An owner's table in shares. `docs/formats.md` specifies the file.
//!
//! Three seeds each give a stream of masks, and the body is the table less all three. A server is
//! given two seeds, so the body tells it nothing. The signed header commits to each seed, which lets
//! the two holders of one know that they have the same.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use biprime_math::{Rng, Seed, Wiped};
use bytemuck::cast_slice_mut;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::{MAX_CELLS, Study, seal};
use crate::clock;
use crate::compute::table::{Table, TableOptions};
use crate::error::{ErrorReason, Result};
use crate::party::card::CardFields;
use crate::party::{Card, Identity, group};
use crate::random::secret_seed;
use crate::storage::document::{Document, checksum};
use crate::storage::files;
use crate::storage::hex::Hex;

const CELL_BYTES: usize = size_of::<u128>();
pub const MAX_HEADER_BYTES: usize = 1 << 16;
pub const MAX_BYTES: u64 = (MAX_HEADER_BYTES + CELL_BYTES * MAX_CELLS) as u64;

/// What an owner sends to each of the three servers. Only two servers together can read it.
pub struct Submission {
    pub(super) header: Header,
    pub(super) body: Vec<u8>,
    rows: usize,
    notices: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub(super) signed: Signed,
    signature: Hex,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Signed {
    pub study: Hex,
    pub owner: CardFields,
    /// In microseconds since 1970. Of an owner's submissions, the latest counts.
    pub made: u64,
    /// With those that pad it.
    pub rows: usize,
    commitments: [Hex; 3],
    sealed: [Hex; 3],
    body_sha256: Hex,
}

impl Document for Header {
    const KIND: &str = "submission";
    const VERSION: u32 = 1;
}

impl Study {
    /// Checks an `owner`'s table against this study, and shares it. It needs no network.
    pub fn submit(
        &self,
        table: Table,
        options: &TableOptions,
        owner: &Identity,
    ) -> Result<Submission> {
        let card = owner.card();
        let listed =
            self.owners.iter().find(|listed| listed.card.key == card.key).ok_or_else(|| {
                ErrorReason::WrongGroup
                    .error(format!("this identity ({}) is none of the study's owners", card.name()))
            })?;
        let encoded = self.encode(listed.table, table, options)?;
        let rows = encoded.columns[0].len();
        let padded = rows.max(1).next_multiple_of(self.limits.pad_rows);
        let mut cells = Wiped::zeros(padded * encoded.columns.len());
        for (cells, codes) in cells.chunks_mut(padded).zip(&encoded.columns) {
            cells[..rows].copy_from_slice(codes);
        }
        Ok(Submission { rows, notices: encoded.notices, ..self.share(cells, padded, owner)? })
    }

    /// Shares any `cells`, column after column.
    pub(super) fn share(
        &self,
        mut cells: Wiped<u128>,
        rows: usize,
        owner: &Identity,
    ) -> Result<Submission> {
        let seeds = [secret_seed()?, secret_seed()?, secret_seed()?];
        for seed in &seeds {
            let masks = masks(seed, cells.len());
            cells.iter_mut().zip(&*masks).for_each(|(cell, mask)| *cell = cell.wrapping_sub(*mask));
        }
        let body = Vec::from_iter(cells.iter().flat_map(|cell| cell.to_le_bytes()));
        let sealed = [0, 1, 2].map(|server| {
            let [own, next] = [server, (server + 1) % 3].map(|at| &seeds[at].as_bytes()[..]);
            let part = Zeroizing::new([&self.binding(owner.card(), server), own, next].concat());
            Hex::bytes(&seal::seal(&self.servers.cards()[server], &part))
        });
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let signed = Signed {
            study: Hex::bytes(&self.id),
            owner: owner.card().without_address().fields(),
            made: now.as_micros() as u64,
            rows,
            commitments: seeds.each_ref().map(|seed| Hex::bytes(&commitment(seed))),
            sealed,
            body_sha256: Hex::bytes(&Sha256::digest(&body)),
        };
        Ok(Submission { header: signed.by(owner), body, rows, notices: Vec::new() })
    }

    /// What a sealed part begins with, so that no other owner can sign it anew.
    fn binding(&self, owner: &Card, server: usize) -> Vec<u8> {
        [&self.id[..], owner.key.as_bytes(), &[server as u8 + 1]].concat()
    }

    /// The two seeds of the `server` with this identity, from the header of an `owner`'s submission.
    pub(super) fn seeds(
        &self,
        signed: &Signed,
        owner: &Card,
        server: usize,
        identity: &Identity,
    ) -> Result<[Seed; 2]> {
        let fault = |why: &str| ErrorReason::Damaged.error(why);
        let part = seal::open(identity, &signed.sealed[server].0)
            .ok_or_else(|| fault("its part for this server cannot be decrypted"))?;
        let seeds =
            part.strip_prefix(&self.binding(owner, server)[..]).map(<[u8]>::as_chunks::<32>);
        let Some((&[own, next], [])) = seeds else {
            return Err(fault("its part was sealed for another study, owner or server"));
        };
        let seeds = [own, next].map(Seed::from_bytes);
        match (0..2)
            .all(|side| commitment(&seeds[side]) == signed.commitments[(server + side) % 3].0[..])
        {
            true => Ok(seeds),
            false => Err(fault("it gives the servers inconsistent shares")),
        }
    }
}

impl Signed {
    pub fn by(self, owner: &Identity) -> Header {
        Header { signature: Hex::bytes(&owner.key.sign(&self.statement())), signed: self }
    }

    fn statement(&self) -> Vec<u8> {
        format!("biprime submission, version 1\n{}", checksum(self)).into_bytes()
    }

    pub fn check_body(&self, body: &[u8]) -> Result<()> {
        let damaged = || ErrorReason::Damaged.error("this submission is damaged or cut short");
        (Sha256::digest(body)[..] == self.body_sha256.0[..]).then_some(()).ok_or_else(damaged)
    }
}

impl Header {
    /// The header of a file, which the owner that it names has signed, and the rest of the file.
    pub(super) fn split(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let start = &bytes[..bytes.len().min(MAX_HEADER_BYTES)];
        let end = start.iter().position(|&byte| byte == b'\n').map_or(start.len(), |at| at + 1);
        let header = Self::from_json(&bytes[..end])?;
        let owner = Card::from_fields(header.signed.owner.clone())?;
        match owner.key.verifies(&header.signed.statement(), &header.signature.0) {
            true => Ok((header, &bytes[end..])),
            false => Err(ErrorReason::Damaged.error("this submission is not signed by its owner")),
        }
    }
}

impl Submission {
    /// Reads one, and checks that it is whole and signed by the owner that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse_large(path.as_ref(), MAX_BYTES, |bytes| {
            let (header, body) = Header::split(bytes)?;
            header.signed.check_body(body)?;
            Ok(Self { rows: header.signed.rows, header, body: body.to_vec(), notices: Vec::new() })
        })
    }

    /// Whether `path` is a file that begins as one.
    pub(crate) fn is_at(path: &Path) -> bool {
        const START: &[u8] = br#"{"format":"biprime submission""#;
        let mut start = [0; START.len()];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == START
    }

    /// Writes it. It may replace an earlier submission.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::Output::public(path.as_ref())?
            .write(&[&self.header.to_line()[..], &self.body].concat())
    }

    /// The rows of the table. In one that was loaded, those that pad it count too.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// What the owner should know of how the table was read.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The owner's name, as the owner gives it.
    pub fn owner(&self) -> &str {
        &self.header.signed.owner.name
    }

    /// The fingerprint of its study.
    pub fn study(&self) -> String {
        let id = &self.header.signed.study.0;
        group::spelled(id.get(..group::FINGERPRINT_BYTES).unwrap_or_default())
    }

    /// When it was made, by its owner's clock.
    pub fn made(&self) -> String {
        clock::date((self.header.signed.made / 1_000_000).min(clock::LAST_SECOND))
    }
}

impl std::fmt::Debug for Submission {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "<a submission of {:?}>", self.owner())
    }
}

pub fn masks(seed: &Seed, len: usize) -> Wiped<u128> {
    let mut masks = Wiped::zeros(len);
    Rng::new(seed.clone()).fill_bytes(cast_slice_mut(&mut masks));
    masks
}

fn commitment(seed: &Seed) -> [u8; 32] {
    Sha256::new_with_prefix("biprime submission, seed\n")
        .chain_update(seed.as_bytes())
        .finalize()
        .into()
}

#[cfg(test)]
#[path = "cheaters.rs"]
mod cheaters;
