//! The coordinator's code, run again on a transcript. It must do just what the coordinator did.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use biprime_math::Seed;

use super::chain::Step;
use super::excerpt::LoadedRound;
use super::transcript::damaged;
use super::{Adder, Excerpt, Fault, Hub, Record, Star};
use crate::{Error, Party, Result};

/// A hub whose messages come from an excerpt.
pub struct Playback<'a> {
    excerpt: &'a Excerpt<'a>,
    /// How many rounds have been collected.
    done: usize,
    has_dropped: bool,
}

impl<'a> Playback<'a> {
    /// What `coordinate` makes of all rounds of `excerpt`, or nothing if those end by dropping
    /// parties for good cause.
    pub fn run<T>(
        excerpt: &'a Excerpt<'a>,
        coordinate: impl AsyncFnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut hub = Self { excerpt, done: 0, has_dropped: false };
        let outcome = without_waiting(coordinate(&mut hub));
        match excerpt.rounds.get(hub.done) {
            None if hub.has_dropped => Ok(None),
            Some(LoadedRound { round, .. }) if outcome.is_ok() => {
                Err(hub.blame(format!("{round} is out of turn")))
            }
            _ => outcome.map(Some),
        }
    }

    fn blame(&self, what: String) -> Error {
        self.excerpt.roster().blame_coordinator(what)
    }

    /// Whether `party` was dropped if and only if it had to be.
    fn take(&self, loaded: &LoadedRound, party: Party, add: &Adder) -> Result<()> {
        let round = &loaded.round;
        let name = self.excerpt.roster().charter().name(party);
        let added = self.excerpt.message(loaded, party)?.map(|message| add(party, &message));
        let dismissal = self.excerpt.dismissal(party).filter(|_| !round.dropped.is_empty());
        match (added, dismissal.map(|one| one.fault)) {
            (Some(Ok(())), None) => Ok(()),
            (Some(Err(_)), Some(Fault::Cheated)) | (None, Some(Fault::Silent)) => Ok(()),
            (Some(Ok(())), _) | (None, Some(Fault::Cheated)) => {
                Err(self.blame(format!("in {round} it dropped {name} without cause")))
            }
            (None, None) => Err(self.blame(format!("in {round} it left {name} out"))),
            (Some(Err(cause)), _) => {
                let error = self.blame(format!("in {round} it covered for {name}, though {cause}"));
                Err(Error { suspects: vec![party], ..error })
            }
        }
    }
}

impl Star for Playback<'_> {
    fn size(&self) -> usize {
        self.excerpt.roster().present().len()
    }

    fn coins(&self) -> Seed {
        self.excerpt.coins_after(self.done)
    }
}

impl Hub for Playback<'_> {
    async fn collect(&mut self, step: &str, length: usize, add: &Adder<'_>) -> Result<()> {
        let excerpt = self.excerpt;
        let loaded = match excerpt.rounds.get(self.done) {
            Some(loaded) if loaded.round.head.step == Step::new(step, length) => loaded,
            Some(LoadedRound { round, .. }) => {
                return Err(self.blame(format!("{round} is out of turn")));
            }
            None if excerpt.is_at_the_end() => return Err(damaged("it is cut short")),
            None => return Err(self.blame(format!("it broke off after {}", excerpt.last()))),
        };
        excerpt.roster().present().iter().try_for_each(|&party| self.take(loaded, party, add))?;
        self.done += 1;
        self.has_dropped = !loaded.round.dropped.is_empty();
        if self.has_dropped { Err(excerpt.roster().blame(excerpt.dropped())) } else { Ok(()) }
    }

    fn announce(&mut self, reply: Vec<u8>) -> Result<()> {
        let LoadedRound { round, reply: signed, .. } = &self.excerpt.rounds[self.done - 1];
        let wrong = || self.blame(format!("its reply in {round} is not what the messages give"));
        (**signed == reply).then_some(()).ok_or_else(wrong)
    }
}

/// The result of a protocol that has all its messages already.
pub(super) fn without_waiting<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("nothing waits for a transcript"),
    }
}
