//! Handovers and whole ceremonies, under an adversary who delays messages and cuts parties off.

use biprime_session::{ErrorKind, Party};
use biprime_testing::{Message, Schedule, Trace};

use super::protocols::Protocol;
use super::*;

/// Those who finish must have shares of one key, and only a crash may keep a party from finishing.
fn follow(schedule: &Schedule, protocol: &Protocol) -> (usize, Trace) {
    let (run, trace) =
        schedule.follow(|simulator| simulator.run(async |session| protocol.run(&session).await));
    let seed = schedule.seed();
    let outcomes = Vec::from_iter(run.results.iter().flatten());
    for Outcome { key, share, .. } in &outcomes {
        assert!(*key == outcomes[0].key && key.matches(share), "{seed}");
    }
    for error in run.results.iter().filter_map(|result| result.as_ref().err()) {
        assert!(trace.has_lost_any() && error.kind == ErrorKind::Absent, "{seed}: {error}");
    }
    (outcomes.len(), trace)
}

#[test]
fn a_handover_deals_nothing_before_the_proofs_and_ends_nowhere_unless_all_was_dealt() {
    let protocol = Protocol::reshare(false);
    for schedule in Schedule::many(quick_or_full(150, 3000), 3, 16) {
        let (finished, trace) = follow(&schedule, &protocol);
        for party in Party::first(3) {
            let is_proof =
                |message: &Message| message.to == party && message.step.starts_with("possession");
            let deals = |message: &Message| {
                message.from == party && !message.step.starts_with("possession")
            };
            assert!(trace.overtaking(is_proof, deals).is_none(), "{}", schedule.seed());
        }
        let is_dealt =
            |message: &Message| ["values", "parts", "commitments"].contains(&&*message.step);
        let is_short_of_one = trace.has_lost(is_dealt);
        assert!(finished == 0 || !is_short_of_one, "{}", schedule.seed());
    }
}

#[test]
fn a_ceremony_gives_one_key_in_any_order_of_its_messages() {
    let protocol = Protocol::Ceremony(small(verified(1), Test::MillerRabin));
    for schedule in Schedule::many(quick_or_full(12, 300), 3, 400) {
        follow(&schedule, &protocol);
    }
}
