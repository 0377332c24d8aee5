//! Cheaters that keep to the format of every message. Each test names the check that must stop it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use biprime_math::{Smooth, Vector};
use biprime_session::{Envelope, ErrorKind, Party, Product, Run, Verdict};

use super::*;

/// Every honest party stops for cheating and suspects a cheater. Some do so because of `check`,
/// and their errors are returned.
#[track_caller]
fn caught(run: Run<Outcome>, cheaters: &[Party], check: &[&str]) -> Vec<biprime_session::Error> {
    let honest = Party::first(run.results.len())
        .zip(run.results)
        .filter(|(party, _)| !cheaters.contains(party));
    let mut errors: Vec<_> =
        honest.map(|(_, result)| result.expect_err("a cheater went unnoticed")).collect();
    for error in &errors {
        assert!(
            error.kind == ErrorKind::Cheated && error.suspects.iter().any(|s| cheaters.contains(s)),
            "{error}"
        );
    }
    let all = format!("{errors:#?}");
    errors.retain(|error| {
        check.iter().all(|words| error.message.contains(words))
            && !error.message.contains("reports")
    });
    assert!(!errors.is_empty(), "not caught by {check:?}: {all}");
    errors
}

/// Adds 1; or in the sieve an error that shows modulo 101 alone, so that primes stay common.
fn add_error(product: Product) {
    let (quotient, remainder) = product.ring.modulus().div_rem(&Nat::from(101));
    let error = if remainder.is_zero() { quotient } else { Nat::from(1) };
    product.ring.add(product.sum, &product.ring.repeat(&error, product.sum.len()));
}

/// A world in which `change` is applied to what `cheater` sends at steps that hold all of `words`.
fn lying<'a>(
    parties: usize,
    cheater: Party,
    words: &'a [&str],
    mut change: impl FnMut(&mut Envelope) + Send + 'a,
) -> Simulator<'a> {
    Simulator::seeded(parties, 1).intercept(move |envelope| {
        if envelope.from == cheater && words.iter().all(|word| envelope.step.contains(word)) {
            change(envelope);
        }
        Verdict::Deliver
    })
}

fn flip(envelope: &mut Envelope) {
    envelope.frame.payload.first_mut().into_iter().for_each(|byte| *byte ^= 1);
}

/// No product goes into p, so an error in the sieve cannot steer it. It spoils the modulus.
#[test]
fn an_error_in_a_kept_residue_spoils_its_candidate() {
    for pool in ["whole", "smallest"] {
        let spoil = move |product: Product| {
            if product.step.ends_with(&format!("sieve/{pool}/multiply")) {
                product
                    .ring
                    .add(product.sum, &product.ring.repeat(&Nat::from(1), product.sum.len()));
            }
        };
        let run =
            run_active(Simulator::seeded(3, 1).corrupt(Party::at(2), spoil), 1, Test::MillerRabin);
        caught(run, &[Party::at(2)], &["a modulus has the wrong form"]);
    }
}

/// The liar commits to its wrong powers, so only a spot check or their size shows them. A search that
/// ends soon may have no spot check.
#[test]
fn a_raiser_that_vetoes_is_named() {
    let beyond = Nat::power_of_two(512).checked_sub(&1.into()).unwrap();
    for (parties, power, check) in
        [(3, 2.into(), "a wrong power"), (5, 2.into(), "a wrong power"), (3, beyond, "beyond")]
    {
        for cheater in Party::first(parties) {
            let run = |seed| {
                let power: Nat = power.clone();
                let veto = move |product: Product| {
                    if product.step.ends_with("/powers") {
                        *product.sum = product.ring.repeat(&power, product.sum.len());
                    }
                };
                run_active(
                    Simulator::seeded(parties, seed).corrupt(cheater, veto),
                    parties / 2,
                    Test::MillerRabin,
                )
            };
            let stopped = (1..6).map(run).find(|run| run.results.iter().all(Result::is_err));
            let errors = caught(stopped.expect("it went unnoticed"), &[cheater], &[check]);
            assert!(errors.iter().all(|error| error.suspects == [cheater]));
        }
    }
}

/// Each party's multiplications in an honest run, with the numbers left out of their names.
fn multiplications(parties: usize, threshold: usize, test: Test) -> BTreeSet<(Party, String)> {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let watch = |simulator: Simulator<'static>, party| {
        let seen = seen.clone();
        simulator.corrupt(party, move |product| {
            _ = seen.lock().unwrap().insert((party, without_positions(product.step)))
        })
    };
    let simulator = Party::first(parties).fold(Simulator::seeded(parties, 1), watch);
    run_active(simulator, threshold, test).outputs().unwrap();
    seen.lock().unwrap().clone()
}

#[test]
fn an_error_in_any_multiplication_is_caught() {
    let mut all = multiplications(3, 1, Test::MillerRabin)
        .into_iter()
        .map(|m| (Test::MillerRabin, m))
        .collect::<Vec<_>>();
    let gcd_test = multiplications(3, 1, Test::BonehFranklin)
        .into_iter()
        .filter(|(_, step)| step.contains("gcd"));
    all.extend(gcd_test.map(|multiplication| (Test::BonehFranklin, multiplication)));
    for step in
        ["verify/product", "verify/open/verify/ring 0/sacrifice", "exponent/multiply", "either"]
    {
        assert!(all.iter().any(|(_, (_, seen))| seen.ends_with(step)
            && seen.starts_with("search") == step.starts_with("verify")));
    }
    all.retain(|(_, (_, step))| !step.ends_with("/powers"));
    for (test, (cheater, step)) in all {
        let check = if step.ends_with("/modulus") || step.contains("/sieve/") {
            "a modulus has the wrong form"
        } else {
            "a product is wrong"
        };
        let cheat = move |product: Product| {
            if without_positions(product.step) == step {
                add_error(product);
            }
        };
        let run = run_active(Simulator::seeded(3, 1).corrupt(cheater, cheat), 1, test);
        caught(run, &[cheater], &[check]);
    }
}

#[test]
fn two_cheaters_of_five_are_caught_together() {
    let cheaters = [Party::at(1), Party::at(4)];
    for step in ["/product", "divisible/a", "exponent/multiply"] {
        let cheat = move |product: Product| {
            if product.step.ends_with(step) {
                add_error(product);
            }
        };
        let simulator =
            Simulator::seeded(5, 1).corrupt(cheaters[0], cheat).corrupt(cheaters[1], cheat);
        caught(run_active(simulator, 2, Test::MillerRabin), &cheaters, &["a product is wrong"]);
    }
}

#[test]
fn errors_in_losing_candidates_are_harmless() {
    let run = |seed| {
        (seed, run_active(Simulator::seeded(3, seed), 1, Test::MillerRabin).outputs().unwrap())
    };
    let loses_first_batch = |(_, honest): &(u64, Vec<Outcome>)| honest[0].effort.position > 100;
    let (seed, honest) = (1..).map(run).find(loses_first_batch).unwrap();
    let cheat = |product: Product| {
        if product.step == "search/batch 0/modulus" {
            spoil_unseen(product);
        }
    };
    let run =
        run_active(Simulator::seeded(3, seed).corrupt(Party::at(1), cheat), 1, Test::MillerRabin);
    assert_eq!(run.outputs().unwrap()[0].key, honest[0].key);
}

/// Adds 4M to each N, which keeps its form.
fn spoil_unseen(product: Product) {
    let pieces = Nat::from(3 * 16);
    let least = &Nat::power_of_two(511).sqrt_vartime() + 1;
    let room = Nat::power_of_two(256).checked_sub(&least).unwrap().div_rem(&pieces).0;
    let period = Smooth::up_to(&room).ring().modulus() * 4;
    product.ring.add(product.sum, &product.ring.repeat(&period, product.sum.len()));
}

/// Whoever learns the coins, or a modulus, while it can still change a product could fit its error
/// to them. So until the held message has come, no honest party may release anything.
#[test]
fn a_message_that_is_held_back_holds_back_the_others_coins() {
    for (held, released) in [
        ("verify/ring 0/sacrifice", "/toss"),
        ("/modulus", "screen/open"),
        ("whole/multiply", "sieve/open"),
        ("smallest/multiply", "sieve/open"),
    ] {
        for cheater in Party::first(3) {
            let mut is_holding = false;
            let mut has_leaked = false;
            let simulator = Simulator::seeded(3, 1).intercept(|envelope| {
                has_leaked |=
                    is_holding && envelope.from != cheater && envelope.step.contains(released);
                if envelope.from == cheater
                    && without_positions(&envelope.step).ends_with(held)
                    && !has_leaked
                {
                    is_holding = true;
                    return Verdict::Hold;
                }
                Verdict::Deliver
            });
            let run = run_active(simulator, 1, Test::MillerRabin);
            assert!(is_holding && !has_leaked, "{held} by {cheater}");
            for result in &run.results {
                assert!(result.as_ref().is_err_and(|e| e.kind == ErrorKind::Absent));
            }
        }
    }
}

/// Held back from one party, it would let the cheater see the other's powers, or the spot checks, and
/// then choose its commitment for that party.
#[test]
fn a_commitment_that_is_held_back_holds_back_every_power() {
    let simulator = Simulator::seeded(3, 1).intercept(|envelope| {
        assert!(
            !envelope.step.contains("powers/open") && !envelope.step.contains("/spots"),
            "{}",
            envelope.step
        );
        let is_held = envelope.step.ends_with("powers/commit")
            && (envelope.from, envelope.to) == (Party::at(0), Party::at(1));
        if is_held { Verdict::Hold } else { Verdict::Deliver }
    });
    let run = run_active(simulator, 1, Test::MillerRabin);
    assert!(
        run.results
            .iter()
            .all(|result| result.as_ref().is_err_and(|e| e.kind == ErrorKind::Absent))
    );
}

/// The cheater multiplies φ by its piece of Z plus e X. Were the excess opened, it would show X φ.
#[test]
fn an_oversized_piece_of_the_exponent_is_caught_before_anything_is_opened() {
    for cheater in Party::first(3) {
        let inflate = |product: Product| {
            if product.step.ends_with("exponent/multiply") {
                let extra =
                    product.ring.scale(product.terms[0].1, &(&Nat::power_of_two(150) * 65537));
                product.ring.add(product.sum, &extra);
            }
        };
        let simulator = Simulator::seeded(3, 1).corrupt(cheater, inflate).intercept(|envelope| {
            assert!(!envelope.step.contains("exponent/open/piece"), "the excess is being opened");
            Verdict::Deliver
        });
        let run = run_active(simulator, 1, Test::MillerRabin);
        caught(run, &[cheater], &["exponent/open/verify", "a product is wrong"]);
    }
}

#[test]
fn a_fixed_base_is_caught() {
    // By fixing the coins that the bases come from.
    for cheater in Party::first(3) {
        let simulator =
            lying(3, cheater, &["test/", "bases"], |envelope| envelope.frame.payload.fill(0));
        let run = run_active(simulator, 1, Test::MillerRabin);
        caught(run, &[cheater], &["bases", "two holders of a piece disagree"]);
    }
    // By taking 1 for its own powers.
    let ones = |product: Product| {
        if product.step.ends_with("gamma/3 factors/0") {
            *product.sum = product.ring.repeat(&Nat::from(1), product.sum.len());
        }
    };
    let run = run_active(Simulator::seeded(3, 1).corrupt(Party::at(2), ones), 1, Test::MillerRabin);
    caught(run, &[Party::at(2)], &["verdict/verify", "a product is wrong"]);
}

#[test]
fn different_values_for_different_parties_are_caught() {
    let cheater = Party::at(0);
    for (step, check, most_suspects) in [
        (&["seeds", "parts"][..], "different seeds", 2),
        (&["/modulus"], "holders got different pieces", 2),
        (&["exponent/multiply"], "holders got different pieces", 2),
        (&["screen/open"], "two holders of a piece disagree", 2),
    ] {
        let simulator = lying(5, cheater, step, |envelope| {
            if envelope.to == Party::at(1) {
                flip(envelope);
            }
        });
        let errors = caught(run_active(simulator, 2, Test::MillerRabin), &[cheater], &[check]);
        assert!(errors.iter().all(|error| error.suspects.len() <= most_suspects));
    }
    let simulator = lying(3, cheater, &["powers/commit"], |envelope| {
        if envelope.to == Party::at(1) {
            flip(envelope);
        }
    });
    caught(
        run_active(simulator, 1, Test::MillerRabin),
        &[cheater],
        &["filter", "not the same for everyone"],
    );
    // One party is told that no modulus has a small factor.
    let simulator = lying(3, cheater, &["screen/factors"], |envelope| {
        if envelope.to == Party::at(1) {
            envelope.frame.payload.fill(0);
        }
    });
    let run = run_active(simulator, 1, Test::MillerRabin);
    caught(run, &[cheater], &["screen/confirm", "not the same for everyone"]);
}

#[test]
fn a_bad_dealing_is_caught() {
    for cheater in Party::first(3) {
        for step in ["deal/values", "deal/commitments"] {
            let run = run_active(lying(3, cheater, &[step], flip), 1, Test::MillerRabin);
            caught(run, &[cheater], &[step, "two holders of a piece disagree"]);
        }
        let run = run_active(lying(3, cheater, &["trial/partials"], flip), 1, Test::MillerRabin);
        caught(run, &[cheater], &["the trial signature is wrong"]);
    }
}

#[test]
fn vetoing_every_good_modulus_is_caught() {
    let cheater = Party::at(1);
    // In the filter.
    let run = run_active(lying(3, cheater, &["filter", "/check"], flip), 1, Test::MillerRabin);
    caught(run, &[cheater], &["filter", "two holders of a piece disagree"]);
    let run = run_active(lying(3, cheater, &["powers/open"], flip), 1, Test::MillerRabin);
    caught(run, &[cheater], &["something else than it committed to"]);

    let run = run_active(lying(3, cheater, &["/spots"], flip), 1, Test::MillerRabin);
    caught(run, &[cheater], &["spots", "two holders of a piece disagree"]);

    // In trial division.
    for factor in [1, 2, 1009] {
        let claim = |envelope: &mut Envelope| {
            let count = envelope.frame.payload.len() / 8;
            *envelope.frame.payload = Vector::repeat(&Nat::from(factor), count).to_le_bytes();
        };
        let run = run_active(lying(3, cheater, &["screen/factors"], claim), 1, Test::MillerRabin);
        let errors = caught(run, &[cheater], &["a false factor"]);
        assert!(errors.iter().all(|error| error.suspects == [cheater]));
    }

    // By spoiling every modulus, which only the cap on candidates ends.
    let batches = Mutex::new(0);
    let spoil = move |product: Product| {
        if product.step.ends_with("/modulus") {
            *batches.lock().unwrap() += 1;
            assert!(*batches.lock().unwrap() < 200, "the search has no cap");
            spoil_unseen(product);
        }
    };
    let run = run_active(Simulator::seeded(3, 1).corrupt(cheater, spoil), 1, Test::MillerRabin);
    caught(run, &[cheater], &["candidates gave no key"]);
}
