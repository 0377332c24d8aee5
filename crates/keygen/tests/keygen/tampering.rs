//! Every kind of message from every party, changed in turn.

use std::collections::{BTreeMap, BTreeSet};

use biprime_session::{Envelope, Party, Verdict};

use super::*;

/// The name of a message's step without any number.
fn kind(envelope: &Envelope) -> String {
    envelope.step.replace(|c: char| c.is_ascii_digit(), "")
}

/// The kinds of message that each party sends in an honest run.
fn kinds(
    parties: usize,
    threshold: usize,
    test: Test,
    seed: u64,
) -> BTreeMap<String, BTreeSet<Party>> {
    let mut kinds: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let simulator = Simulator::seeded(parties, seed).intercept(|envelope| {
        kinds.entry(kind(envelope)).or_default().insert(envelope.from);
        Verdict::Deliver
    });
    run_active(simulator, threshold, test).outputs().unwrap();
    kinds
}

/// Spoils the first message of one kind from `cheater`, in the way that `variant` picks.
fn tamper(
    parties: usize,
    threshold: usize,
    test: Test,
    seed: u64,
    (target, cheater): (&str, Party),
    variant: usize,
) {
    let mut is_done = false;
    let simulator = Simulator::seeded(parties, seed).intercept(|envelope| {
        if !is_done && envelope.from == cheater && kind(envelope) == target {
            is_done = true;
            let payload = &mut envelope.frame.payload;
            let middle = payload.len() / 16 * 8;
            match variant % 8 {
                _ if payload.is_empty() => payload.push(0),
                0 => _ = payload.pop(),
                1 => payload.fill(255),
                2 | 3 => payload[middle] ^= 4,
                _ => payload[0] ^= 1,
            }
        }
        Verdict::Deliver
    });
    let results = run_active(simulator, threshold, test).results;
    assert!(is_done, "{target} from {cheater} never came");

    let mut outcomes = Vec::new();
    for (_, result) in Party::first(parties).zip(results).filter(|(party, _)| *party != cheater) {
        match result {
            Ok(outcome) => outcomes.push(outcome),
            Err(error) => {
                assert!(error.suspects.contains(&cheater), "{target} from {cheater}: {error}")
            }
        }
    }
    for outcome in &outcomes {
        assert!(outcome.key == outcomes[0].key);
        assert!(outcome.key.is_consistent() && outcome.key.matches(&outcome.share));
    }
    // Only the last word can stop some and not others, and then the key is the honest run's.
    if let Some(outcome) = outcomes.first() {
        let PrivateKey { p, q, .. } = match outcomes.len() > threshold {
            true => open_key(&outcomes),
            false => {
                let honest = run_active(Simulator::seeded(parties, seed), threshold, test);
                open_key(&honest.outputs().unwrap())
            }
        };
        assert!(
            is_prime(&p) && is_prime(&q) && &p * &q == outcome.key.public.modulus,
            "{target} from {cheater}"
        );
    }
}

#[test]
fn three_parties_stop_or_end_with_one_good_key() {
    let miller_rabin = kinds(3, 1, Test::MillerRabin, 1);
    let boneh_franklin = kinds(3, 1, Test::BonehFranklin, 1);
    assert!(miller_rabin.len() > 50);
    let others = boneh_franklin.iter().filter(|(kind, _)| !miller_rabin.contains_key(*kind));
    let all = miller_rabin
        .iter()
        .map(|kind| (Test::MillerRabin, kind))
        .chain(others.map(|kind| (Test::BonehFranklin, kind)));
    for (turn, (test, (kind, senders))) in all.enumerate() {
        for sender in thinned(3, senders.iter().cycle().skip(turn).take(senders.len())) {
            tamper(3, 1, test, 1, (kind, *sender), turn + 3 * sender.index());
        }
    }
}

/// Larger groups send the same kinds, so here the senders take turns. The fourth of four holds no piece.
#[test]
fn larger_groups_stop_or_end_with_one_good_key() {
    for (parties, threshold, test, stride) in [
        (4, 1, Test::MillerRabin, 3),
        (5, 2, Test::BonehFranklin, 7),
        (7, 3, Test::BonehFranklin, 1000),
    ] {
        for (variant, (kind, senders)) in
            thinned(stride, kinds(parties, threshold, test, 1).iter().enumerate())
        {
            let in_turn = senders.iter().cycle().nth(variant);
            let sender = senders.get(&Party::at(2 * threshold + 1)).or(in_turn).unwrap();
            tamper(parties, threshold, test, 1, (kind, *sender), variant);
        }
    }
}
