//! Batch after batch, each under a fresh key, until one holds a biprime.

use biprime_lattice::Lattice;
use biprime_math::{Nat, Rng, Seed};
use biprime_session::star::{Excerpt, Guest, Host, Star, Switchboard, Transcript, Uplink};
use biprime_session::{Error, ErrorKind, Party, Result};

use super::batch::{self, Faults};
use super::find::BatchResult;
use super::plan::Plan;
use super::rounds::COMMIT;
use crate::search::CAP_IN_MEANS;
use crate::{Effort, Progress};

/// What modulus to make. The same at every party and at the coordinator.
#[derive(Clone, Copy)]
pub struct Diogenes {
    /// Its length: even, from 512 to 4096.
    pub bits: usize,
    /// Where the parties multiply.
    pub lattice: &'static Lattice,
    /// Whether every batch is opened or proved. The coordinator must then keep a transcript.
    pub is_active: bool,
}

/// Has the last batch of a transcript checked by [`Diogenes::check_last_batch`], and gives all who failed.
pub type Judge<'a> = &'a (dyn Fn(&Transcript) -> Result<Vec<Party>> + Sync);

/// The result.
#[derive(Debug)]
pub struct Modulus {
    /// N.
    pub value: Nat,
    /// What it took.
    pub tally: Tally,
    /// This party's terms of p and q, or the coordinator's public ones. Wiped on drop.
    pub terms: [Nat; 2],
}

/// How much a ceremony took.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Tally {
    /// The candidates of the batches that were finished.
    pub effort: Effort,
    /// Batches that were begun.
    pub batches: u64,
    /// An attempt is so many batches that it succeeds more than half of the time. It also ends
    /// when a party is dropped.
    pub attempts: u64,
    left_in_attempt: u64,
    restarts: u64,
}

impl Tally {
    /// Counts a new batch, unless an honest search would long have ended.
    pub(super) fn begin(&mut self, plan: &Plan, progress: &impl Fn(Progress)) -> Result<()> {
        let candidates = self.effort.candidates;
        let expected = plan.expected;
        if self.batches > self.restarts + (CAP_IN_MEANS * expected).div_ceil(plan.capacity as u64) {
            let what =
                format!("{candidates} candidates gave no modulus, where {expected} are usual");
            return Err(Error::new(ErrorKind::Cheated, [], format!("somebody cheats: {what}")));
        }
        if self.left_in_attempt == 0 {
            self.attempts += 1;
            self.left_in_attempt = plan.batches_in_attempt();
        }
        self.batches += 1;
        self.left_in_attempt -= 1;
        self.effort.expected = expected;
        progress(Progress::Searching { candidates, expected });
        Ok(())
    }

    pub(super) fn count(&mut self, found: &BatchResult) {
        if let Some(winner) = &found.winner {
            self.effort.position = self.effort.candidates + winner.index as u64 + 1;
        }
        self.effort.candidates += found.candidates as u64;
        self.effort.tested += found.tested as u64;
    }

    fn restart(&mut self) {
        self.left_in_attempt = 0;
        self.restarts += 1;
    }
}

impl Diogenes {
    /// One party's part, with all its randomness from `seed`.
    pub async fn take_part(
        self,
        guest: &mut Guest<impl Uplink>,
        seed: Seed,
        progress: impl Fn(Progress),
    ) -> Result<Modulus> {
        let mut rng = Rng::new(seed);
        let mut tally = Tally::default();
        guest.join(*rng.seed().as_bytes()).await?;
        loop {
            let plan = Plan::new(self.lattice, self.bits, guest.size());
            tally.begin(&plan, &progress)?;
            let outcome = match self.is_active {
                true => batch::certified(guest, &plan, &rng.seed(), &progress).await,
                false => batch::search(guest, &plan, &rng.seed()).await,
            };
            let Some((found, own)) = guest.unless_restarted(outcome)? else {
                tally.restart();
                continue;
            };
            tally.count(&found);
            if let Some(winner) = found.winner {
                let terms = own.factors.each_ref().map(|shares| shares.get(winner.index));
                return Ok(Modulus { value: winner.modulus, tally, terms });
            }
        }
    }

    /// The coordinator's part. Without a `judge`, it checks the parties itself.
    pub async fn coordinate(
        self,
        host: &mut Host<'_, impl Switchboard>,
        judge: Option<Judge<'_>>,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<Modulus> {
        let mut tally = Tally::default();
        host.admit().await?;
        loop {
            let plan = Plan::new(self.lattice, self.bits, host.size());
            tally.begin(&plan, &progress)?;
            let outcome = match self.is_active {
                true => coordinate_and_judge(host, &plan, judge, &progress).await,
                false => batch::coordinate_search(host, &plan).await.map(|(found, _)| found),
            };
            let Some(found) = host.unless_restarted(outcome)? else {
                tally.restart();
                continue;
            };
            tally.count(&found);
            if let Some(winner) = found.winner {
                let terms = [plan.offset.clone(), plan.offset];
                return Ok(Modulus { value: winner.modulus, tally, terms });
            }
        }
    }
}

async fn coordinate_and_judge(
    host: &mut Host<'_, impl Switchboard>,
    plan: &Plan,
    judge: Option<Judge<'_>>,
    progress: &(impl Fn(Progress) + Sync),
) -> Result<BatchResult> {
    let found = batch::coordinate_certified(host, plan).await?;
    let faults = match judge.zip(host.transcript()) {
        Some((judge, transcript)) => {
            let accuse = |party| (party, "its opening or its proof is false");
            judge(transcript)?.into_iter().map(accuse).collect()
        }
        None => faults(host, plan, progress)?,
    };
    batch::give_verdict(host, &faults).await.map(|()| found)
}

/// Reads the last batch back, and checks every party in it.
pub(super) fn faults(
    host: &Host<'_, impl Switchboard>,
    plan: &Plan,
    progress: &(impl Fn(Progress) + Sync),
) -> Result<Faults> {
    let transcript = host.transcript().expect("an active coordinator keeps a transcript");
    let rounds = transcript.episodes(COMMIT).pop().expect("a batch has been recorded");
    batch::check(&Excerpt::new(transcript, rounds)?, plan, host.roster().present(), progress)
}
