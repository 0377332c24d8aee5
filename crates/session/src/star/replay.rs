//! A party's code, run again on a transcript. It must send just what the party sent.

use biprime_math::Seed;

use super::playback::{coins_after, without_waiting};
use super::{Excerpt, Reply, Spoke, Star};
use crate::{Error, ErrorKind, Party, Result};

/// A spoke whose replies come from an excerpt.
pub struct Replay<'a> {
    excerpt: &'a Excerpt<'a>,
    me: Party,
    /// How many rounds have been compared.
    done: usize,
    differs: bool,
}

impl<'a> Replay<'a> {
    /// Whether `take_part` sends what `party` sent in the first rounds of `excerpt`.
    pub fn agrees(
        excerpt: &'a Excerpt<'a>,
        party: Party,
        take_part: impl AsyncFnOnce(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        let mut spoke = Self { excerpt, me: party, done: 0, differs: false };
        let outcome = without_waiting(take_part(&mut spoke));
        if spoke.differs { Ok(false) } else { outcome.map(|()| true) }
    }
}

impl Star for Replay<'_> {
    fn size(&self) -> usize {
        self.excerpt.roster().present().len()
    }

    fn coins(&self) -> Seed {
        coins_after(self.excerpt, self.done)
    }
}

impl Spoke for Replay<'_> {
    fn me(&self) -> Party {
        self.me
    }

    async fn round(&mut self, step: &str, message: Vec<u8>) -> Result<Reply> {
        let missing = || self.excerpt.out_of_turn(step);
        let loaded = self.excerpt.rounds.get(self.done);
        let loaded = loaded.filter(|one| one.round.head.step.is_named(step)).ok_or_else(missing)?;
        self.differs = self.excerpt.message(loaded, self.me)?.ok_or_else(missing)? != message;
        self.done += 1;
        match self.differs {
            true => Err(Error::new(ErrorKind::Cheated, [self.me], "the messages differ")),
            false => Ok(loaded.reply.clone()),
        }
    }

    fn malformed(&self, fault: &str) -> Error {
        let round = &self.excerpt.rounds[self.done - 1].round;
        let what = format!("its reply in {round} is malformed: {fault}");
        self.excerpt.roster().blame_coordinator(what)
    }
}
