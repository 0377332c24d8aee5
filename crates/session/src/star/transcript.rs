//! A run as one file, which can be read in any order. `docs/formats.md` specifies it.
//!
//! After the charter comes each round: its head, an entry for each party, their signed messages,
//! and the reply. All messages of a round are equally long, and a missing one is zeros.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::chain::{Hash, Head, History, digest};
use super::{Charter, Roster};
use crate::{Error, ErrorKind, Interrupt, Result, lock};

pub(super) const VERSION: u32 = 1;

/// Where a transcript is read from.
pub trait Source: Send + Sync {
    /// Its bytes.
    fn length(&self) -> io::Result<u64>;

    /// Fills `bytes` from `offset` on.
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()>;
}

impl<F: Read + Seek + Send> Source for Mutex<F> {
    fn length(&self) -> io::Result<u64> {
        lock(self).seek(SeekFrom::End(0))
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut file = lock(self);
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes))
    }
}

/// The outline of a run, whose heads the coordinator has signed. Messages and replies stay in the
/// file until an [`Excerpt`](super::Excerpt) reads and checks them.
pub struct Transcript {
    pub(super) source: Arc<dyn Source>,
    pub(super) interrupt: Interrupt,
    pub(super) roster: Roster,
    pub(super) history: History,
    /// For every party of the charter.
    pub(super) nonces: Vec<Hash>,
    pub(super) rounds: Vec<Round>,
    /// Where the next round would begin.
    pub(super) end: u64,
}

#[derive(Clone)]
pub(super) struct Round {
    pub head: Head,
    pub before: History,
    pub layout: Layout,
    /// Those whom its reply drops, in the roster's list.
    pub dropped: Range<usize>,
}

/// The offsets of a round's parts in the file.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub start: u64,
    pub parties: usize,
    /// Of a message with its signature.
    pub length: usize,
}

impl Layout {
    pub fn entries(self) -> u64 {
        self.start + Head::BYTES as u64
    }

    pub fn message(self, place: usize) -> u64 {
        let first = self.entries() + (size_of::<Hash>() * self.parties) as u64;
        first + self.length as u64 * place as u64
    }

    pub fn reply(self) -> u64 {
        self.message(self.parties)
    }
}

impl Transcript {
    /// Every transcript begins so. Then come its version and the charter's length.
    pub const MAGIC: &[u8] = b"biprime transcript\n";

    /// The bytes before the charter.
    pub(super) const HEADER: usize = Self::MAGIC.len() + 8;

    pub(super) fn new(source: Arc<dyn Source>, charter: Arc<Charter>) -> Self {
        Self {
            source,
            interrupt: Interrupt::default(),
            history: History::new(&charter),
            nonces: vec![Hash::default(); charter.parties.len()],
            rounds: Vec::new(),
            end: (Self::HEADER + charter.to_bytes().len()) as u64,
            roster: Roster::new(charter),
        }
    }

    /// Reads no more once `interrupt` is raised.
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Who stayed to the end, and who was dropped.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// Stands for the whole run, and fixes the roster.
    pub fn hash(&self) -> [u8; 32] {
        self.history.hash
    }

    /// All rounds after the first, split before each that is named `first` and after each that
    /// drops a party.
    pub fn episodes(&self, first: &str) -> Vec<Range<usize>> {
        let belong =
            |one: &Round, next: &Round| one.dropped.is_empty() && !next.head.step.is_named(first);
        let range =
            |rounds: &[Round]| rounds[0].before.rounds..rounds[0].before.rounds + rounds.len();
        self.rounds[1..].chunk_by(belong).map(range).collect()
    }

    pub(super) fn next_layout(&self, length: usize) -> Layout {
        Layout { start: self.end, parties: self.roster.present().len(), length }
    }

    pub(super) fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        self.interrupt.check()?;
        let mut bytes = vec![0; length];
        self.source.read_at(offset, &mut bytes).map(|()| bytes).map_err(unreadable)
    }

    pub(super) fn read_entries(&self, round: &Round) -> Result<Vec<Hash>> {
        let entries =
            self.read(round.layout.entries(), size_of::<Hash>() * round.layout.parties)?;
        let unsigned = || damaged(format!("the entries in {round} are not the signed ones"));
        let is_signed = digest(&entries) == round.head.entries;
        is_signed.then(|| entries.as_chunks().0.to_vec()).ok_or_else(unsigned)
    }

    pub(super) fn read_reply(&self, round: &Round) -> Result<Vec<u8>> {
        let reply = self.read(round.layout.reply(), round.head.reply_length)?;
        let unsigned = || damaged(format!("the reply in {round} is not the signed one"));
        round.head.has_reply(&reply).then_some(reply).ok_or_else(unsigned)
    }
}

impl std::fmt::Display for Round {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "round {} ('{}')", self.before.rounds + 1, self.head.step.name())
    }
}

/// Anybody could have done this to the file, so nobody is blamed.
pub(super) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Cheated, [], format!("the transcript is false or damaged: {what}"))
}

pub(super) fn unreadable(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => damaged("it is cut short"),
        _ => Error::new(ErrorKind::Unable, [], format!("cannot read the transcript: {cause}")),
    }
}
