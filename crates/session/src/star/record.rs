//! What is kept of some rounds, so that each party's messages can be checked afterwards.

use biprime_math::Seed;

use super::Reply;
use crate::{Error, Party, Result};

/// Rounds among the same parties, each with another name.
pub trait Record: Sync {
    /// How many parties take part.
    fn size(&self) -> usize;

    /// The coins after so many rounds. Past the last round any will do, since the next step fails.
    fn coins_after(&self, done: usize) -> Seed;

    /// Where the round named `step` stands, if there is one.
    fn place(&self, step: &str) -> Option<usize>;

    /// The reply in the round at `place`.
    fn reply(&self, place: usize) -> Reply;

    /// What `party` sent in the round named `step`. An error is not that party's fault.
    fn sent(&self, step: &str, party: Party) -> Result<Vec<u8>>;

    /// The error for a `fault` in the order of the rounds or in a reply.
    fn blame_coordinator(&self, fault: &str) -> Error;

    /// The coins before the round named `step`, and its reply.
    fn heard(&self, step: &str) -> Option<(Seed, Reply)> {
        self.place(step).map(|place| (self.coins_after(place), self.reply(place)))
    }
}
