//! A run as one file, which can be read in any order. `docs/formats.md` specifies it.
//!
//! After the charter comes each round: its head, an entry for each party, their signed messages,
//! and the reply. All messages of a round are equally long, and a missing one is zeros.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::chain::{Hash, Head, History, JOIN, SIGNATURE_BYTES, Step, digest};
use super::roster::GO_ON;
use super::{Charter, Dismissal, Excerpt, Hub, MAX_MESSAGE, Playback, Roster};
use crate::{Error, ErrorKind, Interrupt, Party, Result, lock};

pub(super) const VERSION: u32 = 1;

const MAX_CHARTER: usize = 2 << 20;

/// Enough to drop every party in a batch of its own, after the longest search.
const MAX_ROUNDS: usize = 1 << 17;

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
/// file until an [`Excerpt`] reads and checks them.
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
    pub place: Place,
    /// Those whom its reply drops, in the roster's list.
    pub dropped: Range<usize>,
}

/// Where the parts of a round lie.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub start: u64,
    pub parties: usize,
    /// Of a message with its signature.
    pub length: usize,
}

impl Place {
    pub fn entries(self) -> u64 {
        self.start + Head::BYTES as u64
    }

    pub fn message(self, place: usize) -> u64 {
        self.entries()
            + (size_of::<Hash>() * self.parties) as u64
            + self.length as u64 * place as u64
    }

    pub fn reply(self) -> u64 {
        self.message(self.parties)
    }
}

impl Transcript {
    /// Every transcript begins so. Then come its version and the charter's length.
    pub const MAGIC: &[u8] = b"biprime transcript\n";

    /// Reads the charter, every head, and the round in which the parties joined.
    pub fn open(source: Arc<dyn Source>) -> Result<Self> {
        let length = source.length().map_err(unreadable)?;
        let mut header = [0; Self::HEADER];
        let known = &mut header[..length.min(Self::HEADER as u64) as usize];
        source.read_at(0, known).map_err(unreadable)?;
        let refused = |why: String| Err(Error::new(ErrorKind::Unable, [], why));
        let Some(numbers) = header.strip_prefix(Self::MAGIC) else {
            return refused("this is not a transcript".into());
        };
        let [version, size] = [0, 1].map(|at| u32::from_le_bytes(numbers.as_chunks().0[at]));
        if version == 0 {
            return refused("this transcript is damaged: there is no format version 0".into());
        } else if version > VERSION {
            return refused(format!(
                "this transcript has format version {version}, and needs a newer biprime: this one \
                 reads up to version {VERSION}"
            ));
        }
        let mut bytes = vec![0; MAX_CHARTER.min(size as usize)];
        source.read_at(Self::HEADER as u64, &mut bytes).map_err(unreadable)?;
        let charter = Charter::from_bytes(&bytes).filter(|_| bytes.len() == size as usize);
        let charter = charter.ok_or_else(|| damaged("its charter is malformed"))?;

        let mut transcript = Self::new(source, charter.into());
        while transcript.end < length {
            transcript.read_round()?;
        }
        let last = transcript.rounds.last().filter(|_| transcript.end == length);
        transcript.read_reply(last.ok_or_else(|| damaged("it is cut short"))?)?;
        Ok(transcript)
    }

    const HEADER: usize = Self::MAGIC.len() + 8;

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

    pub(super) fn next_place(&self, length: usize) -> Place {
        Place { start: self.end, parties: self.roster.present().len(), length }
    }

    pub(super) fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        self.interrupt.check()?;
        let mut bytes = vec![0; length];
        self.source.read_at(offset, &mut bytes).map(|()| bytes).map_err(unreadable)
    }

    pub(super) fn read_entries(&self, round: &Round) -> Result<Vec<Hash>> {
        let entries = self.read(round.place.entries(), size_of::<Hash>() * round.place.parties)?;
        let unsigned = || damaged(format!("the entries in {round} are not the signed ones"));
        let is_signed = digest(&entries) == round.head.entries;
        is_signed.then(|| entries.as_chunks().0.to_vec()).ok_or_else(unsigned)
    }

    pub(super) fn read_reply(&self, round: &Round) -> Result<Vec<u8>> {
        let reply = self.read(round.place.reply(), round.head.reply_length)?;
        let unsigned = || damaged(format!("the reply in {round} is not the signed one"));
        round.head.is_of(&reply).then_some(reply).ok_or_else(unsigned)
    }

    /// Takes in the round at the end.
    pub(super) fn read_round(&mut self) -> Result<()> {
        let before = self.history;
        let number = self.rounds.len() + 1;
        let head = Head::take(&mut &self.read(self.end, Head::BYTES)?[..]).expect("it is whole");
        let after = before.after(&head, &self.roster.charter().coordinator.key);
        self.history = after
            .ok_or_else(|| damaged(format!("the coordinator has not signed round {number}")))?;
        let blame = |what| Err(self.roster.blame_coordinator(format!("round {number} {what}")));
        if self.roster.check().is_err() {
            return blame("goes on with too few parties");
        }
        let Head { step: Step { length, .. }, reply_length, .. } = head;
        if number > MAX_ROUNDS || length.max(reply_length) > MAX_MESSAGE || reply_length == 0 {
            return blame("is beyond the limits");
        }

        let place = self.next_place(length + SIGNATURE_BYTES);
        let first = self.roster.dropped().len();
        let mut round = Round { head, before, place, dropped: first..first };
        // A long reply is not checked here. If one hid a dismissal, the next entries are too few.
        self.read_entries(&round)?;
        if self.read(place.reply(), 1)? != [GO_ON] {
            let Some(dropped) = Dismissal::all_in(&self.read_reply(&round)?, &self.roster) else {
                return blame("has a malformed reply");
            };
            round.dropped.end += dropped.len();
            self.roster.dismiss(&dropped);
        }
        self.end = place.reply() + reply_length as u64;
        self.rounds.push(round);
        if number == 1 {
            self.nonces = self.read_nonces()?;
        }
        Ok(())
    }

    fn read_nonces(&self) -> Result<Vec<Hash>> {
        let nonces = Mutex::new(self.nonces.clone());
        let note = |party: Party, nonce: &[u8]| {
            lock(&nonces)[party.index()].copy_from_slice(nonce);
            Ok(())
        };
        Playback::run(&Excerpt::new(self, 0..1)?, async |hub| {
            hub.collect(JOIN, size_of::<Hash>(), &note).await?;
            hub.announce(Vec::new())
        })?;
        Ok(std::mem::take(&mut lock(&nonces)))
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

fn unreadable(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => damaged("it is cut short"),
        _ => Error::new(ErrorKind::Unable, [], format!("cannot read the transcript: {cause}")),
    }
}
