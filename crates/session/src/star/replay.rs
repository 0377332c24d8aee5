//! A party's code, run again on a record. It must send just what the party sent.

use biprime_math::Seed;

use super::playback::without_waiting;
use super::{Record, Reply, Spoke, Star};
use crate::{Error, ErrorKind, Party, Result};

/// A spoke whose replies come from a record.
pub struct Replay<'a> {
    record: &'a dyn Record,
    me: Party,
    /// The names of the rounds that have been compared.
    done: Vec<String>,
    differs: bool,
}

impl<'a> Replay<'a> {
    /// Whether `take_part` sends what `party` sent in the first rounds of `record`.
    pub fn agrees(
        record: &'a dyn Record,
        party: Party,
        take_part: impl AsyncFnOnce(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        let mut spoke = Self { record, me: party, done: Vec::new(), differs: false };
        let outcome = without_waiting(take_part(&mut spoke));
        if spoke.differs { Ok(false) } else { outcome.map(|()| true) }
    }
}

impl Star for Replay<'_> {
    fn size(&self) -> usize {
        self.record.size()
    }

    fn coins(&self) -> Seed {
        self.record.coins_after(self.done.len())
    }
}

impl Spoke for Replay<'_> {
    fn me(&self) -> Party {
        self.me
    }

    async fn round(&mut self, step: &str, message: Vec<u8>) -> Result<Reply> {
        let place = self.done.len();
        if self.record.place(step) != Some(place) {
            return Err(self.record.blame_coordinator(&format!("step '{step}' is missing")));
        }
        self.differs = self.record.sent(step, self.me)? != message;
        self.done.push(step.to_owned());
        match self.differs {
            true => Err(Error::new(ErrorKind::Cheated, [self.me], "the messages differ")),
            false => Ok(self.record.reply(place)),
        }
    }

    fn malformed(&self, fault: &str) -> Error {
        let step = self.done.last().expect("a reply follows a round");
        self.record.blame_coordinator(&format!("its reply in step '{step}' is malformed: {fault}"))
    }
}
