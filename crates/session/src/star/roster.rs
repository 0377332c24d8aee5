//! Who still takes part, and why the others do not.

use std::sync::Arc;

use super::Charter;
use super::charter::{put_field, put_number, take_field, take_number};
use crate::{Error, ErrorKind, Party, Result};

/// A cause is cut to this many characters.
const MAX_CAUSE: usize = 200;

/// An error names this many parties, and counts the rest.
const MAX_NAMED: usize = 10;

/// The first byte of a reply.
pub(super) const GO_ON: u8 = 0;
pub(super) const START_AGAIN: u8 = 1;

/// Why a party was dropped.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fault {
    /// No signed message of the right length came. That is only the coordinator's claim.
    Silent,
    /// Its signed messages break the protocol.
    Cheated,
}

/// A party that was dropped.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Dismissal {
    /// Who.
    pub party: Party,
    /// Why.
    pub fault: Fault,
    /// The coordinator's words for it.
    pub cause: String,
}

/// The parties of a charter, as they stand.
#[derive(Clone, Debug)]
pub struct Roster {
    charter: Arc<Charter>,
    present: Vec<Party>,
    dropped: Vec<Dismissal>,
}

impl Dismissal {
    /// `party` is dropped for this `fault`.
    pub fn new(party: Party, fault: Fault, cause: &str) -> Self {
        Self { party, fault, cause: cause.chars().take(MAX_CAUSE).collect() }
    }

    /// The reply that drops `all`, who are in order.
    pub(super) fn notice(all: &[Self]) -> Vec<u8> {
        let mut bytes = vec![START_AGAIN];
        for dismissal in all {
            put_number(&mut bytes, dismissal.party.index());
            bytes.push(dismissal.fault as u8);
            put_field(&mut bytes, dismissal.cause.as_bytes());
        }
        bytes
    }

    /// Those whom `reply` drops, unless it is malformed.
    pub(super) fn all_in(mut reply: &[u8], roster: &Roster) -> Option<Vec<Self>> {
        let kind = *reply.split_off_first()?;
        let mut all = Vec::<Self>::new();
        while kind == START_AGAIN && !reply.is_empty() {
            let party = Party::at(take_number(&mut reply)?);
            let fault = *[Fault::Silent, Fault::Cheated].get(*reply.split_off_first()? as usize)?;
            let cause = str::from_utf8(take_field(&mut reply)?).ok()?;
            roster.place(party).filter(|_| all.last().is_none_or(|last| last.party < party))?;
            all.push(Self::new(party, fault, cause));
        }
        (kind == GO_ON || !all.is_empty()).then_some(all)
    }
}

impl Roster {
    pub(super) fn new(charter: Arc<Charter>) -> Self {
        Self { present: Party::first(charter.parties.len()).collect(), dropped: vec![], charter }
    }

    /// What all agreed on.
    pub fn charter(&self) -> &Charter {
        &self.charter
    }

    /// Who takes part, in order.
    pub fn present(&self) -> &[Party] {
        &self.present
    }

    /// Who was dropped, in the order of time.
    pub fn dropped(&self) -> &[Dismissal] {
        &self.dropped
    }

    /// Where `party` stands among those present.
    pub fn place(&self, party: Party) -> Option<usize> {
        self.present.binary_search(&party).ok()
    }

    /// Drops `all`, who are in order.
    pub(super) fn dismiss(&mut self, all: &[Dismissal]) {
        self.present.retain(|party| all.binary_search_by_key(party, |one| one.party).is_err());
        self.dropped.extend_from_slice(all);
    }

    /// As it stood when so many had been dropped.
    pub(super) fn earlier(&self, dropped: usize) -> Self {
        let mut all = self.dropped[..dropped].to_vec();
        all.sort_by_key(|one| one.party);
        let mut roster = Self::new(self.charter.clone());
        roster.dismiss(&all);
        roster
    }

    /// An error if too few are left.
    pub fn check(&self) -> Result<()> {
        self.check_at_least(0)
    }

    pub(super) fn check_at_least(&self, least: usize) -> Result<()> {
        let left = self.present.len();
        let least = least.max(self.charter.least);
        if left >= least {
            return Ok(());
        }
        let mut error = self.blame(&self.dropped);
        error.message =
            format!("only {left} of the {least} parties that it takes are left: {error}");
        Err(error)
    }

    /// The error that names `all`, or the malicious among them if there are any.
    pub fn blame(&self, all: &[Dismissal]) -> Error {
        let has_cheater = all.iter().any(|one| one.fault == Fault::Cheated);
        let all: Vec<_> =
            all.iter().filter(|one| !has_cheater || one.fault == Fault::Cheated).collect();
        let line = |one: &&Dismissal| {
            format!("{} was dropped because {}", self.charter.name(one.party), one.cause)
        };
        let mut lines: Vec<String> = all.iter().take(MAX_NAMED).map(line).collect();
        if all.len() > MAX_NAMED {
            lines.push(format!("and {} more", all.len() - MAX_NAMED));
        }
        let kind = if has_cheater { ErrorKind::Cheated } else { ErrorKind::Absent };
        Error::new(kind, all.iter().map(|one| one.party), lines.join("; "))
    }

    /// The error that blames the coordinator for `what`.
    pub fn blame_coordinator(&self, what: impl std::fmt::Display) -> Error {
        let name = &self.charter.coordinator.name;
        Error::new(ErrorKind::Cheated, [], format!("the coordinator {name} cheated: {what}"))
    }
}
