//! The protocol for two parties, honest and not.

use std::collections::BTreeSet;
use std::sync::Mutex;

use biprime_keygen::{Exposure, TwoParty};
use biprime_math::{Rng, Seed};
use biprime_session::{Envelope, Error, ErrorKind, Party, Verdict};
use biprime_threshold::Kind;

use super::keys::check_outcomes;
use super::*;

const SMALL: TwoParty = TwoParty { bits: 512, paillier: false };

fn run(simulator: Simulator, ceremony: TwoParty) -> Run<Outcome> {
    simulator.run(|session| async move { ceremony.run(&session, &|_| Ok(()), &|_| {}).await })
}

/// The honest party must stop for `cause`, and name the cheater.
#[track_caller]
fn expect_caught(simulator: Simulator, cheater: usize, cause: &str) {
    let error = run(simulator, SMALL).results.remove(1 - cheater).unwrap_err();
    assert!(error.message.contains(cause), "{error}");
    assert_eq!((error.kind, error.suspects), (ErrorKind::Cheated, vec![Party::at(cheater)]));
}

/// A world in which `change` gets what `cheater` sends at the steps that end in `step`.
fn spoiling<'a>(
    cheater: usize,
    step: &'a str,
    mut change: impl FnMut(&mut Vec<u8>) + Send + 'a,
) -> Simulator<'a> {
    Simulator::seeded(2, 1).intercept(move |envelope| {
        if envelope.from.index() == cheater && kind(envelope).ends_with(step) {
            change(&mut envelope.frame.payload);
        }
        Verdict::Deliver
    })
}

fn kind(envelope: &Envelope) -> String {
    envelope.step.replace(|c: char| c.is_ascii_digit() || c == ' ', "")
}

#[test]
fn keys_are_sound_at_any_length() {
    for (seed, bits) in (0..quick_or_full(2, 4)).zip([514, 650, 512, 2048]) {
        let run = run(Simulator::seeded(2, seed), TwoParty { bits, ..SMALL });
        check_outcomes(&run.outputs().unwrap(), bits, 2);
    }
}

#[test]
fn the_passive_baseline_makes_sound_keys_after_the_expected_search() {
    let keys = quick_or_full(5, 12);
    let mut positions = 0;
    let mut expected = 0;
    for seed in 0..keys {
        let run = Simulator::seeded(2, seed)
            .run(|session| async move { TwoParty::baseline(&session, 512).await });
        let outcomes = run.outputs().unwrap();
        positions += check_outcomes(&outcomes, 512, 2).0;
        expected += outcomes[0].effort.expected;
    }
    let usual = quick_or_full(expected / 4..3 * expected, expected / 3..2 * expected);
    assert!(usual.contains(&positions), "{positions} for {expected}");
}

#[test]
fn a_paillier_key_decrypts() {
    let outcomes =
        run(Simulator::seeded(2, 2), TwoParty { paillier: true, ..SMALL }).outputs().unwrap();
    let key = &outcomes[0].key;
    let message = Nat::from(123_456_789);
    assert!(matches!(key.kind, Kind::Paillier { .. }));
    let ciphertext = key.public.paillier_encrypt(&message, &mut Rng::new(Seed::for_tests(1)));
    let partials = key.partials(&[&outcomes[0].share, &outcomes[1].share], &ciphertext);
    assert_eq!(key.combine(&ciphertext, &partials), Some(message));
}

/// One message of every kind. The parties run the same code, so they take turns to cheat.
#[test]
fn a_spoilt_message_stops_the_run_or_leaves_a_good_key() {
    let mut kinds = BTreeSet::new();
    let simulator = Simulator::seeded(2, 1).intercept(|envelope| {
        kinds.insert((kind(envelope), envelope.from.index()));
        Verdict::Deliver
    });
    run(simulator, SMALL).outputs().unwrap();
    let mut kinds: Vec<(String, usize)> = kinds.into_iter().collect();
    let mut turn = 0;
    kinds.dedup_by(|later, kept| {
        let is_same = later.0 == kept.0;
        turn += usize::from(is_same);
        kept.1 = if is_same { turn % 2 } else { kept.1 };
        is_same
    });
    assert!(kinds.len() > 70, "{}", kinds.len());

    for (variant, (step, cheater)) in thinned(4, kinds.iter().enumerate()) {
        let mut is_done = false;
        let simulator = spoiling(*cheater, step, |payload| {
            let middle = payload.len() / 16 * 8;
            match variant % 5 {
                _ if is_done => {}
                _ if payload.is_empty() => payload.push(0),
                0 => _ = payload.pop(),
                1 => payload.fill(255),
                2 => payload[middle] ^= 4,
                _ => payload[0] ^= 1,
            }
            is_done = true;
        });
        let results = run(simulator, SMALL).results;
        match &results[1 - cheater] {
            Err(error) => assert!(error.suspects.contains(&Party::at(*cheater)), "{step}: {error}"),
            Ok(_) => {
                let outcomes: Vec<_> = results.into_iter().map(Result::unwrap).collect();
                check_outcomes(&outcomes, 512, 2);
            }
        }
    }
}

#[test]
fn a_cheater_who_uses_other_shares_than_it_committed_to_is_caught() {
    for cheater in [0, 1] {
        let simulator = Simulator::seeded(2, 1).corrupt(Party::at(cheater), |shares| {
            if shares.step.contains("batch") && shares.step.ends_with("shares") {
                shares.sum.rows_mut().for_each(|share| share[1] ^= 1);
            }
        });
        expect_caught(simulator, cheater, "the sieve's verdicts");
        // Only the circuit opens the winner's commitments.
        let commit = |sent: &mut Vec<u8>| sent.chunks_mut(32).for_each(|share| share[8] ^= 1);
        expect_caught(spoiling(cheater, "batch/commitments", commit), cheater, "different results");
    }
}

/// The first party sees where its guesses at the other's residues are right. It keeps just the shares
/// with a hit, or keeps a single one more than it should, or drops one without a hit.
#[test]
fn a_first_party_that_chooses_among_the_others_shares_is_caught() {
    let changes: [fn(&mut [bool]); 3] = [
        |is_hit| is_hit.iter_mut().for_each(|verdict| *verdict ^= true),
        |is_hit| *is_hit.iter_mut().rfind(|verdict| **verdict).unwrap() = false,
        |is_hit| *is_hit.iter_mut().rfind(|verdict| !**verdict).unwrap() = true,
    ];
    for change in changes {
        let simulator = Simulator::seeded(2, 1).corrupt(Party::at(0), move |verdicts| {
            if verdicts.step.ends_with("from 37, part 0/verdicts") {
                let mut is_hit = Vec::from_iter(verdicts.sum.rows().map(|row| row[0] == 1));
                change(&mut is_hit);
                verdicts
                    .sum
                    .rows_mut()
                    .zip(is_hit)
                    .for_each(|(row, is_hit)| row[0] = is_hit.into());
            }
        });
        expect_caught(simulator, 0, "the sieve's verdicts");
    }
}

#[test]
fn a_cheater_who_steers_a_coin_toss_is_caught() {
    for (turn, step) in
        ["test/bases/open", "test/challenges/open", "coins/open"].into_iter().enumerate()
    {
        let steer = spoiling(turn % 2, step, |part| part[0] ^= 1);
        expect_caught(steer, turn % 2, "something else than it committed to");
    }
}

#[test]
fn a_cheater_who_opens_other_seeds_is_caught() {
    for step in ["search/losers", "batch/seeds"] {
        expect_caught(
            spoiling(0, step, |sent| sent[0] ^= 1),
            0,
            "other seeds than it committed to",
        );
    }
}

#[test]
fn a_cheater_who_committed_to_other_masks_is_caught() {
    for step in ["gcd/r", "gcd/z", "test/commitments"] {
        expect_caught(spoiling(0, step, |sent| sent[0] ^= 1), 0, "different results");
    }
    expect_caught(spoiling(0, "key/commitment", |sent| sent[31] ^= 1), 0, "wrong circuit");
}

/// The cheater adds `error` to its share of every product at the steps with `step` in their path.
fn lying(step: &'static str, error: u64) -> Simulator<'static> {
    Simulator::seeded(2, 1).corrupt(Party::at(1), move |product| {
        if product.step.contains(step) {
            let errors = product.ring.repeat(&Nat::from(error), product.sum.len());
            product.ring.add(product.sum, &errors);
        }
    })
}

#[test]
fn a_cheater_who_lies_about_a_product_is_caught() {
    expect_caught(lying("moduli", 2), 1, "wrong form");
    expect_caught(lying("moduli", 4), 1, "a losing modulus was not the product");
    expect_caught(lying("gcd", 1), 1, "not made of the shares");
}

#[test]
fn a_cheater_who_lies_in_the_test_or_its_proof_is_caught() {
    expect_caught(spoiling(0, "test/powers", |powers| powers[0] ^= 1), 0, "fails the test");
    for step in ["maskpowers", "responses"] {
        expect_caught(spoiling(1, step, |sent| sent[0] ^= 1), 1, "one exponent throughout");
    }
}

/// A mask has 380 bits. If the next were ignored, a cheater could use an exponent that is less by 2^380.
#[test]
fn the_top_bit_of_a_response_counts() {
    let raise = |payload: &mut Vec<u8>| payload[380 / 8] ^= 1 << (380 % 8);
    expect_caught(spoiling(1, "test/responses", raise), 1, "did not use one exponent");
}

#[test]
fn a_cheater_who_garbles_a_wrong_circuit_is_caught() {
    let spoil = |tables: &mut Vec<u8>| {
        tables.iter_mut().skip(1000).step_by(16).take(64).for_each(|byte| *byte ^= 8)
    };
    for cheater in [0, 1] {
        let simulator = spoiling(cheater, "circuit/from/tables", spoil);
        expect_caught(simulator, cheater, "different results");
    }
}

/// It guesses one of the receiver's choice bits in each product. A wrong guess makes the modulus
/// random.
#[test]
fn a_cheater_who_fails_selectively_is_caught_at_its_first_wrong_guess() {
    let guess = |corrections: &mut Vec<u8>| {
        corrections.chunks_mut(4 * 384 * 16).for_each(|product| product[0] ^= 1)
    };
    expect_caught(spoiling(1, "multiply/from/corrections", guess), 1, "wrong form");
}

#[test]
fn a_cheater_who_discards_a_biprime_is_caught() {
    let simulator = Simulator::seeded(2, 1).intercept(|envelope| {
        if kind(envelope).ends_with("filter") {
            envelope.frame.payload.fill(0);
        }
        Verdict::Deliver
    });
    let error = run(simulator, SMALL).outputs().unwrap_err();
    assert!(error.message.contains("it discarded a biprime"), "{error}");
}

#[test]
fn each_batch_is_counted_and_then_opened_before_the_proof() {
    let told = Mutex::new(Vec::new());
    let run = Simulator::seeded(2, 3).run(async |session| {
        let note = |exposure| {
            told.lock().unwrap().extend((session.me().index() == 0).then_some(exposure));
            Ok(())
        };
        SMALL.run(&session, &note, &|_| {}).await
    });
    run.outputs().unwrap();
    let mut told = told.into_inner().unwrap();
    assert_eq!(told.pop(), Some(Exposure::Proof));
    assert!(
        told.len() > 2
            && told.chunks(2).all(|pair| pair == [Exposure::Batch, Exposure::BatchOpened])
    );
}

#[test]
fn nothing_is_exposed_beyond_the_allowance() {
    for (refused, step) in [(Exposure::Batch, "search"), (Exposure::Proof, "honesty")] {
        let simulator = Simulator::seeded(2, 1).intercept(|envelope| {
            assert!(!envelope.step.contains(step));
            Verdict::Deliver
        });
        let allowance = &|exposure| match exposure == refused {
            true => Err(Error::new(ErrorKind::Unable, [], "no more")),
            false => Ok(()),
        };
        let run =
            simulator.run(|session| async move { SMALL.run(&session, allowance, &|_| {}).await });
        assert_eq!(run.outputs().unwrap_err().message, "no more");
    }
}
