//! A transcript's outline: who took part, and on what terms.

use std::io::{Read, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex};

use biprime_session::star::{self, Seat};

use super::terms::Terms;
use super::{Dropped, ModulusReceipt};
use crate::error::{Error, ErrorReason, Result};
use crate::interrupt::Interrupt;
use crate::party::{Card, Group};
use crate::storage::files;

/// Every signed message of one run of the active lattice protocol. It is public.
///
/// Opening it checks only that its coordinator signed its outline. Rely on the rest once
/// [`Self::audit`] has passed.
pub struct Transcript {
    pub(super) inner: star::Transcript,
    pub(super) terms: Terms,
    coordinator: Card,
    cards: Vec<Card>,
    name: String,
}

impl Transcript {
    /// Opens a transcript's file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_reader(files::seekable(path.as_ref())?, &files::name(path.as_ref()))
    }

    /// Opens one that is kept anywhere. Errors call it `name`.
    pub fn from_reader(reader: impl Read + Seek + Send + 'static, name: &str) -> Result<Self> {
        let open = || {
            let inner = star::Transcript::open(Arc::new(Mutex::new(reader)));
            let inner = inner.map_err(Error::from_session)?;
            let charter = inner.roster().charter();
            let terms = Terms::of(charter).ok_or_else(|| {
                ErrorReason::NeedsNewerVersion
                    .error("this transcript is of a protocol that this program does not know")
            })?;
            let card = |seat: &Seat| Card::new(&seat.name, None, seat.key);
            let cards = charter.parties.iter().map(card).collect::<Result<_>>()?;
            let coordinator = card(&charter.coordinator)?;
            Ok(Self { inner, terms, coordinator, cards, name: name.to_owned() })
        };
        open().map_err(|error: Error| error.about(name))
    }

    /// Ends an audit soon after `interrupt` is raised.
    pub fn interrupt(self, interrupt: &Interrupt) -> Self {
        Self { inner: self.inner.interrupt(interrupt.0.clone()), ..self }
    }

    /// A hash of the whole run, in hexadecimal.
    pub fn fingerprint(&self) -> String {
        base16ct::lower::encode_string(&self.inner.hash())
    }

    /// The length of the modulus that was sought.
    pub fn bits(&self) -> usize {
        self.terms.bits
    }

    /// Who led the run.
    pub fn coordinator(&self) -> &Card {
        &self.coordinator
    }

    /// Those who stayed to the end, each with its number from 1. Anybody can choose any name:
    /// only the keys tell who they are.
    pub fn parties(&self) -> impl ExactSizeIterator<Item = (usize, &Card)> {
        let present = self.inner.roster().present().iter();
        present.map(|party| (party.number(), &self.cards[party.index()]))
    }

    /// Those who did not.
    pub fn dropped(&self) -> Vec<Dropped> {
        Dropped::all(self.inner.roster())
    }

    /// Whether the parties that could come were exactly those of `group`.
    pub fn is_of(&self, group: &Group) -> bool {
        let parties = group.cards().iter().filter(|card| card.key != self.coordinator.key);
        parties.map(Card::without_address).eq(self.cards.iter().cloned())
    }

    /// Checks that the holder of `card` stayed to the end.
    pub fn check_party(&self, card: &Card) -> Result<()> {
        let absent = format!("{} is not among the parties that stayed to the end", card.name());
        let stayed = self.parties().any(|(_, one)| one.key == card.key);
        stayed.then_some(()).ok_or_else(|| ErrorReason::FalseRecord.error(absent).about(&self.name))
    }

    /// Checks that this is the run that a party saw. With a passed audit, that party's
    /// contribution is then in the modulus.
    pub fn check_receipt(&self, receipt: &ModulusReceipt) -> Result<()> {
        receipt.0.check(&self.inner).map_err(|error| self.error(error))
    }

    pub(super) fn error(&self, error: biprime_session::Error) -> Error {
        Error::from_session(error).about(&self.name)
    }

    pub(crate) fn is_at(path: &Path) -> bool {
        let mut start = [0; star::Transcript::MAGIC.len()];
        // What is read from a pipe is gone.
        path.is_file()
            && files::seekable(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
            && start == star::Transcript::MAGIC
    }
}

impl std::fmt::Debug for Transcript {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Transcript({})", self.fingerprint())
    }
}
