//! Some rounds of a transcript, among the same parties.

use std::ops::Range;

use biprime_math::Seed;

use super::chain::{Hash, digest, entry};
use super::transcript::{Round, damaged};
use super::{Dismissal, Record, Reply, Roster, Transcript};
use crate::{Error, Party, Result};

const MAX_ROUNDS: usize = 16;

/// The replies are in memory, and each message is read when it is wanted. All that it gives is
/// signed.
pub struct Excerpt<'a> {
    transcript: &'a Transcript,
    roster: Roster,
    pub(super) rounds: Vec<LoadedRound>,
}

pub(super) struct LoadedRound {
    pub round: Round,
    entries: Vec<Hash>,
    /// Without its first byte.
    pub reply: Reply,
}

impl<'a> Excerpt<'a> {
    /// One of [`Transcript::episodes`].
    pub fn new(transcript: &'a Transcript, rounds: Range<usize>) -> Result<Self> {
        let rounds = &transcript.rounds[rounds];
        let roster = transcript.roster.earlier(rounds[0].dropped.start);
        if let Some(round) = rounds.get(MAX_ROUNDS) {
            return Err(roster.blame_coordinator(format!("{round} is out of turn")));
        }
        let load = |round: &Round| {
            let entries = transcript.read_entries(round)?;
            let mut reply = Reply::from(transcript.read_reply(round)?);
            reply.skip(1);
            Ok(LoadedRound { round: round.clone(), entries, reply })
        };
        Ok(Self { transcript, roster, rounds: rounds.iter().map(load).collect::<Result<_>>()? })
    }

    /// Who takes part in these rounds.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// Those whom the last round drops.
    pub fn dropped(&self) -> &[Dismissal] {
        &self.transcript.roster.dropped()[self.last().dropped.clone()]
    }

    /// How the last round drops `party`, if it does.
    pub fn dismissal(&self, party: Party) -> Option<&Dismissal> {
        let place = self.dropped().binary_search_by_key(&party, |one| one.party);
        place.ok().map(|place| &self.dropped()[place])
    }

    pub(super) fn last(&self) -> &Round {
        &self.rounds[self.rounds.len() - 1].round
    }

    pub(super) fn is_at_the_end(&self) -> bool {
        self.last().before.rounds + 1 == self.transcript.rounds.len()
    }

    /// The message of `party`, unless none came.
    pub(super) fn message(&self, loaded: &LoadedRound, party: Party) -> Result<Option<Vec<u8>>> {
        let LoadedRound { round, entries, .. } = loaded;
        let seats = &self.roster.charter().parties;
        let place = self.roster.place(party).expect("only those present are asked for");
        let mut message = self.transcript.read(round.layout.message(place), round.layout.length)?;
        if entries[place] == Hash::default() && message.iter().all(|&byte| byte == 0) {
            return Ok(None);
        }
        let signature = message.split_off(round.head.step.length);
        let seat = &seats[party.index()];
        let digest = digest(&message);
        let what = format!("the message of {} in {round}", seat.name);
        if entry(&digest, &signature) != entries[place] {
            return Err(damaged(format!("{what} is not the signed one")));
        }
        let nonce = &self.transcript.nonces[party.index()];
        let statement = round.before.party_statement(party, nonce, round.head.step, &digest);
        match seat.key.verifies(&statement, &signature) {
            true => Ok(Some(message)),
            false => Err(self.roster.blame_coordinator(format!("it has forged {what}"))),
        }
    }
}

impl Record for Excerpt<'_> {
    fn size(&self) -> usize {
        self.roster.present().len()
    }

    fn coins_after(&self, done: usize) -> Seed {
        self.rounds.get(done).map_or(self.last(), |one| &one.round).before.coins()
    }

    fn place(&self, step: &str) -> Option<usize> {
        self.rounds.iter().position(|one| one.round.head.step.is_named(step))
    }

    fn reply(&self, place: usize) -> Reply {
        self.rounds[place].reply.clone()
    }

    /// The coordinator is to blame if there is no such round, or if it went on without the message.
    fn sent(&self, step: &str, party: Party) -> Result<Vec<u8>> {
        let missing =
            || self.blame_coordinator(&format!("step '{step}' is missing before {}", self.last()));
        let place = self.place(step).ok_or_else(missing)?;
        self.message(&self.rounds[place], party)?.ok_or_else(missing)
    }

    fn blame_coordinator(&self, fault: &str) -> Error {
        self.roster.blame_coordinator(fault)
    }
}
