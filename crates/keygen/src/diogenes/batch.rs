//! One batch, from its commitments to its verdict.
//!
//! Against cheaters it ends in one of two ways. Without a biprime, each party opens its seed, and
//! is replayed. With one, each opens all other candidates, and proves the rest.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use biprime_math::{Nat, Seed};
use biprime_session::star::{Hub, Record, Replay, Spoke};
use biprime_session::{Party, Result, on_threads};

use super::find::{BatchResult, BatchSecrets};
use super::plan::Plan;
use super::rounds::{OPEN, PROOF, VERDICT};
use super::view::{RecordingSpoke, View};
use super::{biprimality, certify, find};
use crate::Progress;

/// Those who fail their check, and why.
pub type Faults = BTreeMap<Party, &'static str>;

/// A party's side, up to the tests. Only a biprime is left as the winner.
pub async fn search(
    spoke: &mut impl Spoke,
    plan: &Plan,
    seed: &Seed,
) -> Result<(BatchResult, BatchSecrets)> {
    let (mut found, own) = find::find(spoke, plan, seed).await?;
    if let Some(winner) = &found.winner
        && !biprimality::test(spoke, plan, winner, &own, seed).await?
    {
        found.winner = None;
    }
    Ok((found, own))
}

/// The coordinator's side of [`search`], with what the winner's masked products have opened.
pub async fn coordinate_search(hub: &mut impl Hub, plan: &Plan) -> Result<(BatchResult, Vec<Nat>)> {
    let (mut found, totals) = find::coordinate(hub, plan).await?;
    let Some(winner) = &found.winner else { return Ok((found, Vec::new())) };
    let opened = biprimality::coordinate(hub, plan, &winner.modulus, &totals).await?;
    found.winner.take_if(|_| opened.is_none());
    Ok((found, opened.unwrap_or_default()))
}

/// A party's side against cheaters, up to the verdict.
pub async fn search_and_certify(
    spoke: &mut impl Spoke,
    plan: &Plan,
    seed: &Seed,
    progress: &impl Fn(Progress),
) -> Result<(BatchResult, BatchSecrets)> {
    let mut recording = RecordingSpoke::new(spoke);
    let (found, own) = search(&mut recording, plan, seed).await?;
    let heard = recording.finish();
    // The seed gives the key, so it is opened only where this party has seen every candidate fail.
    if found.winner.is_none() {
        spoke.round(OPEN, seed.as_bytes().to_vec()).await?;
        return Ok((found, own));
    }
    progress(Progress::Proving);
    let view = View::new(plan, |step| heard.get(step).cloned());
    let view = view.expect("the search has accepted these replies");
    // On threads of its own, so that the parties of a local run do not all hold a proof at once.
    let prove = |(me, coins): &(Party, Seed)| Ok(certify::prove(&view, &own, seed, *me, coins));
    let message = on_threads(&[(spoke.me(), spoke.coins())], prove)?.remove(0);
    drop((view, heard));
    spoke.round(PROOF, message).await?;
    Ok((found, own))
}

/// A party's side against cheaters, where a coordinator judges them.
pub async fn certified(
    spoke: &mut impl Spoke,
    plan: &Plan,
    seed: &Seed,
    progress: &impl Fn(Progress),
) -> Result<(BatchResult, BatchSecrets)> {
    let outcome = search_and_certify(spoke, plan, seed, progress).await?;
    spoke.round(VERDICT, Vec::new()).await.map(|_| outcome)
}

/// The coordinator's side of [`search_and_certify`].
pub async fn coordinate_certified(hub: &mut impl Hub, plan: &Plan) -> Result<BatchResult> {
    let (found, _) = coordinate_search(hub, plan).await?;
    collect_evidence(hub, plan, &found).await.map(|()| found)
}

/// The round of the openings or proofs. It only files them.
pub async fn collect_evidence(hub: &mut impl Hub, plan: &Plan, found: &BatchResult) -> Result<()> {
    let (step, length) = match &found.winner {
        Some(winner) => (PROOF, certify::length(plan, &winner.modulus)),
        None => (OPEN, size_of::<[u8; 32]>()),
    };
    hub.collect(step, length, &|_, _| Ok(())).await?;
    hub.announce(Vec::new())
}

/// The last round.
pub async fn give_verdict(hub: &mut impl Hub, faults: &Faults) -> Result<()> {
    hub.collect(VERDICT, 0, &|party, _| faults.get(&party).copied().map_or(Ok(()), Err)).await?;
    hub.announce(Vec::new())
}

/// Checks the opening or the proof of each of `parties`, in a batch that has come so far.
pub fn check(
    record: &dyn Record,
    plan: &Plan,
    parties: &[Party],
    progress: &(impl Fn(Progress) + Sync),
) -> Result<Faults> {
    let malformed = || record.blame_coordinator("it asked for proofs of no biprime");
    let view = |_| View::new(plan, |step| record.heard(step)).ok_or_else(malformed);
    let view = record.heard(PROOF).map(view).transpose()?;
    let checked = AtomicUsize::new(0);
    let faults = on_threads(parties, |&party| {
        let done = checked.fetch_add(1, Ordering::Relaxed);
        progress(Progress::Checking { done, total: parties.len() });
        let fault = match &view {
            Some(view) => certify::check(view, record, party)?.err(),
            None => replay(record, plan, party)?,
        };
        Ok(fault.map(|fault| (party, fault)))
    });
    Ok(faults?.into_iter().flatten().collect())
}

fn replay(record: &dyn Record, plan: &Plan, party: Party) -> Result<Option<&'static str>> {
    let seed = record.sent(OPEN, party)?.try_into().map(Seed::from_bytes);
    let Ok(seed) = seed else { return Ok(Some("its seed has the wrong length")) };
    let agrees =
        Replay::agrees(record, party, async |spoke| search(spoke, plan, &seed).await.map(drop))?;
    Ok((!agrees).then_some("its messages are not those of the seed that it opened"))
}
