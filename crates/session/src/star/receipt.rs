//! What a party takes home, to hold against the transcript.

use super::Transcript;
use super::chain::History;
use crate::{Error, ErrorKind, Party, Result, Signature};

/// The last history that a party saw, as the coordinator signed it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Receipt {
    /// Whose it is.
    pub party: Party,
    /// The hash of the charter.
    pub run: [u8; 32],
    /// How many rounds there had been.
    pub rounds: usize,
    /// Their hash.
    pub history: [u8; 32],
    /// The coordinator's signature of them.
    pub signature: Signature,
}

impl Receipt {
    /// Checks that `transcript` is the history that the party saw, and that the party stayed in it.
    pub fn check(&self, transcript: &Transcript) -> Result<()> {
        let roster = transcript.roster();
        let coordinator = &roster.charter().coordinator.key;
        let last = transcript.history;
        let seen = History { run: self.run, rounds: self.rounds, hash: self.history };
        let refused = |why: &str| Err(Error::new(ErrorKind::Cheated, [], why));
        let recorded = transcript.rounds.get(self.rounds).map_or(last, |round| round.before);
        if self.run != last.run {
            refused("the transcript is of another run than the receipt")
        } else if !coordinator.verifies(&seen.coordinator_statement(), &self.signature) {
            refused("the coordinator has not signed the receipt")
        } else if self.rounds > last.rounds {
            refused("the receipt is of more rounds than the transcript holds")
        } else if seen != recorded {
            let what = format!("it signed two histories of {} rounds", self.rounds);
            Err(roster.blame_coordinator(what))
        } else if roster.place(self.party).is_none() {
            refused("the receipt's party did not stay to the end")
        } else {
            Ok(())
        }
    }
}
