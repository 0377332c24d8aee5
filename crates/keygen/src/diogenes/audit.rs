//! An audit: the coordinator's code and every party's check, again, from the transcript alone.

use biprime_math::Nat;
use biprime_session::star::{Excerpt, Fault, Playback, Record, Transcript};
use biprime_session::{Error, ErrorKind, Party, Result};

use super::Diogenes;
use super::batch::{self, Faults};
use super::plan::Plan;
use super::rounds::{COMMIT, OPEN, PROOF, VERDICT};
use crate::Progress;

/// A part of an audit. For each batch, the coordinator and each party are one task, and the shards
/// take tasks in turn.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Shard {
    /// From 0.
    pub index: usize,
    /// How many there are.
    pub count: usize,
}

impl Diogenes {
    /// Does the tasks of `shard`. Returns the modulus, if one of them is to add up its batch.
    ///
    /// The modulus is good once every shard has passed. Then every party that was dropped for
    /// cheating has cheated.
    pub fn audit(
        self,
        transcript: &Transcript,
        shard: Shard,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<Option<Nat>> {
        let mut tasks = 0..;
        let mut modulus = None;
        let mut is_ours = || tasks.next().is_some_and(|task| task % shard.count == shard.index);
        let mut batches = transcript.episodes(COMMIT).into_iter().peekable();
        while let Some(rounds) = batches.next() {
            let excerpt = Excerpt::new(transcript, rounds)?;
            let roster = excerpt.roster();
            let has_verdict = excerpt.heard(VERDICT).is_some();
            let plan = Plan::new(self.lattice, self.bits, roster.present().len());
            if is_ours() {
                modulus = replay_coordinator(&excerpt, &plan)?;
            }
            if modulus.is_some() && batches.peek().is_some() {
                return Err(roster.blame_coordinator("it went on after it had a modulus"));
            }
            let parties = roster.present().iter().copied().filter(|_| has_verdict && is_ours());
            let parties: Vec<Party> = parties.collect();
            if !parties.is_empty() {
                let faults = batch::check(&excerpt, &plan, &parties, &progress)?;
                parties
                    .iter()
                    .try_for_each(|&party| check_verdict(&excerpt, party, faults.get(&party)))?;
            }
        }
        Ok(modulus)
    }

    /// For a coordinator that awaits its verdict: those parties of `shard` whose opening or proof in the
    /// last batch is false.
    pub fn check_last_batch(self, transcript: &Transcript, shard: Shard) -> Result<Vec<Party>> {
        let unfit = || Error::new(ErrorKind::Unable, [], "the transcript awaits no verdict");
        let excerpt =
            Excerpt::new(transcript, transcript.episodes(COMMIT).pop().ok_or_else(unfit)?)?;
        excerpt.place(OPEN).or(excerpt.place(PROOF)).ok_or_else(unfit)?;
        let present = excerpt.roster().present();
        let plan = Plan::new(self.lattice, self.bits, present.len());
        let parties =
            Vec::from_iter(present.iter().copied().skip(shard.index).step_by(shard.count));
        Ok(batch::check(&excerpt, &plan, &parties, &drop)?.into_keys().collect())
    }

    /// The result of an audit whose shards have all passed, from the `modulus` that one gave.
    pub fn conclude(transcript: &Transcript, modulus: Option<Nat>) -> Result<Nat> {
        modulus.ok_or_else(|| {
            let (suspects, why) = match transcript.roster().check() {
                Err(error) if error.kind == ErrorKind::Cheated => (error.suspects, error.message),
                Err(error) => (Vec::new(), format!("on the coordinator's word, {error}")),
                Ok(()) => (Vec::new(), "it ends before the run did".into()),
            };
            let what = format!("the transcript holds no modulus: {why}");
            Error::new(ErrorKind::Cheated, suspects, what)
        })
    }
}

/// The coordinator's task. Its verdict is taken as given here, and is the parties' tasks to check.
fn replay_coordinator(excerpt: &Excerpt, plan: &Plan) -> Result<Option<Nat>> {
    let accused = excerpt.dropped().iter().filter(|one| one.fault == Fault::Cheated);
    let accused: Faults = accused.map(|one| (one.party, "the coordinator says so")).collect();
    let found = Playback::run(excerpt, async |hub| {
        let found = batch::coordinate_certified(hub, plan).await?;
        batch::give_verdict(hub, &accused).await.map(|()| found)
    })?;
    Ok(found.and_then(|found| found.winner).map(|winner| winner.modulus))
}

/// Whether the verdict on `party` fits its `fault`.
fn check_verdict(excerpt: &Excerpt, party: Party, fault: Option<&&str>) -> Result<()> {
    let roster = excerpt.roster();
    let name = roster.charter().name(party);
    match (fault, excerpt.dismissal(party).map(|one| one.fault)) {
        (None, Some(Fault::Cheated)) => {
            Err(roster.blame_coordinator(format!("it dropped {name} without cause")))
        }
        (Some(fault), None) => {
            let error = roster.blame_coordinator(format!("it covered for {name}, though {fault}"));
            Err(Error { suspects: vec![party], ..error })
        }
        _ => Ok(()),
    }
}
