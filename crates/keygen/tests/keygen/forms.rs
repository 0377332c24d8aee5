//! The other forms of the Miller-Rabin test.

use std::time::Duration;

use biprime_keygen::{ChosenFactors, Input, Preprocessed, RobustTest};
use biprime_math::{Ring, Rng, Seed};
use biprime_mpc::{Engine, Form, Layout};
use biprime_session::{Envelope, Party, Verdict};

use super::*;
use crate::biprimality::{carmichael, next_prime, prime_of};

fn deal(p: &Nat, q: &Nat, layout: &Layout, parties: usize) -> Vec<Input> {
    ChosenFactors::new(p, q).unwrap().deal(layout, parties, &mut Rng::new(Seed::for_tests(0)))
}

/// Two primes, and a composite of their length about which a quarter of all bases lie.
fn numbers() -> [Nat; 3] {
    let prime = prime_of(carmichael().bits());
    [next_prime(&(&prime + 4)), prime, carmichael()]
}

#[test]
fn constant_round_products_give_the_same_answers_in_the_same_rounds_for_any_group() {
    let [p, q, composite] = numbers();
    for (parties, scheme) in
        [(3, Scheme::Replicated), (5, shamir(2)), (17, shamir(8)), (3, verified(1))]
    {
        // Tiny factors make masks that are no units.
        for (p, q, expected) in
            [(&p, &q, true), (&p, &composite, false), (&Nat::from(19), &Nat::from(23), true)]
        {
            let inputs = &deal(p, q, &scheme.layout(), parties);
            let run = Simulator::seeded(parties, 1).run(|session| async move {
                let engine = Engine::start(&session.step("seeds"), scheme)
                    .await?
                    .with_form(Some(Form::ConstantRound));
                let candidate = inputs[session.me().index()].candidate(&engine);
                Test::MillerRabin.run(&session.step("test"), &engine, &candidate, 12).await
            });
            let rounds = run.traffic.rounds;
            assert!(rounds == 10 || p.bits() < 10 || scheme == verified(1), "{rounds}");
            assert_eq!(run.outputs().unwrap(), vec![expected; parties]);
        }
    }
}

#[test]
fn constant_rounds_are_chosen_where_they_save_time() {
    for (scheme, factors, milliseconds, expected) in [
        (shamir(4), 9, 200, Form::ConstantRound),
        (shamir(4), 9, 0, Form::Tree),
        (shamir(4), 8, 200, Form::Tree),
        (verified(2), 10, 200, Form::Tree),
    ] {
        let simulator = Simulator::seeded(9, 1).latency(Duration::from_millis(milliseconds));
        let run = simulator.run(|session| async move {
            let engine = Engine::start(&session.step("seeds"), scheme).await?;
            Ok(engine.form(&session, &Ring::new(&Nat::power_of_two(1080)), factors, 28))
        });
        assert_eq!(run.outputs().unwrap(), [expected; 9]);
    }
}

/// The verdict, and the multiplications after preprocessing.
fn preprocessed(parties: usize, scheme: Scheme, seed: u64, p: &Nat, q: &Nat) -> (bool, u64) {
    let inputs = &deal(p, q, &scheme.layout(), parties);
    let run = Simulator::seeded(parties, seed).run(|session| async move {
        let engine = Engine::start(&session.step("seeds"), scheme).await?;
        let material = Preprocessed::new(&session.step("offline"), &engine, p.bits()).await?;
        let before = engine.multiplications();
        let candidate = inputs[session.me().index()].candidate(&engine);
        let verdict = material.test(&session.step("online"), &engine, &candidate).await?;
        Ok((verdict, engine.multiplications() - before))
    });
    run.outputs().unwrap()[0]
}

#[test]
fn the_preprocessed_forms_masks_are_128_bits_longer_than_what_they_hide() {
    let [p, q, _] = &numbers();
    let inputs = &deal(p, q, &Scheme::Replicated.layout(), 3);
    let recording = biprime_testing::Recording::of(3, 1, |simulator| {
        simulator.run(async |session| {
            let engine = Engine::start(&session.step("seeds"), Scheme::Replicated).await?;
            let material = Preprocessed::new(&session.step("offline"), &engine, p.bits()).await?;
            let candidate = inputs[session.me().index()].candidate(&engine);
            material.test(&session.step("online"), &engine, &candidate).await
        })
    });
    // r has two factors, each 128 bits longer than N. z is below a few P, and P is above p.
    assert!(recording.longest_at("excess") + 8 > 2 * (2 * p.bits() + 128) + 128);
    assert!(recording.longest_at("u") + 8 > p.bits() + 6 + 128);
}

#[test]
fn the_preprocessed_form_passes_a_quarter_of_biprimes_with_eight_multiplications() {
    let [p, q, carmichael] = numbers();
    let composite = (1..).map(|step| &p + 4 * step).find(|number| !is_prime(number)).unwrap();
    let cases = [(&q, 400, 70..130), (&carmichael, 400, 10..42), (&composite, 400, 0..1)];
    let few = [(&q, 24, 1..13), (&composite, 12, 0..1)];
    let worlds =
        [(3, Scheme::Replicated, &cases[..]), (7, shamir(3), quick_or_full(&few[..], &cases))];
    for (parties, scheme, cases) in worlds {
        for (q, count, expected) in cases {
            let runs: Vec<_> =
                (0..*count).map(|seed| preprocessed(parties, scheme, seed, &p, q)).collect();
            let passed = runs.iter().filter(|(verdict, _)| *verdict).count();
            assert!(
                expected.contains(&passed) && runs.iter().all(|&(_, online)| online == 8),
                "{passed}"
            );
        }
    }
}

type Behaviour<'a> = &'a (dyn Fn(&mut Envelope) -> Verdict + Sync);

#[test]
fn four_parties_get_the_answer_whatever_one_does() {
    fn flip(envelope: &mut Envelope, condition: bool) -> Verdict {
        envelope.frame.payload[0] ^= u8::from(condition);
        Verdict::Deliver
    }
    let hold = |condition| if condition { Verdict::Hold } else { Verdict::Deliver };
    let behaviours: [(&str, Behaviour); 8] = [
        ("honest", &|_| Verdict::Deliver),
        ("silent", &|_| Verdict::Hold),
        ("silent at the end", &|e| hold(e.step.contains("verdict/piece") || e.step == "announce")),
        ("helps one party to leave early", &|e| {
            hold(e.to.index() != (e.from.index() + 1) % 4 && e.step.contains("verdict/piece"))
        }),
        ("garbles everything", &|e| flip(e, true)),
        ("garbles the verdicts", &|e| flip(e, e.step.contains("verdict/piece"))),
        ("announces the opposite", &|e| flip(e, e.step == "announce")),
        ("announces the opposite to some", &|e| {
            flip(e, e.step == "announce" && e.to.index() % 2 == 0)
        }),
    ];
    let [p, q, composite] = numbers();
    let test = RobustTest { test: Test::MillerRabin, iterations: 12, form: None };
    for (q, expected) in [(&q, true), (&composite, false)] {
        let inputs = &deal(&p, q, &RobustTest::layout(), 4);
        for cheater in thinned(2, Party::first(4)) {
            let check = |what: &str, simulator: Simulator| {
                let run = simulator.run(|session| async move {
                    test.run(&session, &inputs[session.me().index()]).await
                });
                let results = Party::first(4).zip(run.results);
                for (_, result) in results.filter(|(party, _)| *party != cheater) {
                    let verdict = result.map(|(verdict, _)| verdict).ok();
                    assert_eq!(verdict, Some(expected), "{cheater} {what}");
                }
            };
            for (what, behaviour) in behaviours {
                let simulator = Simulator::seeded(4, 1)
                    .intercept(|e| if e.from == cheater { behaviour(e) } else { Verdict::Deliver });
                check(what, simulator);
            }
            check(
                "zeroes its products",
                Simulator::seeded(4, 1).corrupt(cheater, |p| *p.sum = p.ring.zeros(p.sum.len())),
            );
        }
    }
}

/// Only the cheater's sets get anywhere until it has announced, so its word comes first. And one
/// honest party may finish long before the others.
#[test]
fn an_early_announcement_misleads_and_strands_nobody() {
    let [p, q, _] = numbers();
    let inputs = &deal(&p, &q, &RobustTest::layout(), 4);
    let cheater = Party::at(3);
    let test = RobustTest { test: Test::MillerRabin, iterations: 2, form: None };
    let mut has_announced = false;
    let simulator = Simulator::seeded(4, 1).intercept(|envelope| {
        let is_last = envelope.step.contains("verdict/piece");
        if envelope.from == cheater && envelope.step == "announce" {
            has_announced = true;
            envelope.frame.payload[0] = 0;
        }
        let is_slow = envelope.step.starts_with("without 4") && !has_announced;
        if is_slow || (envelope.from == cheater && is_last && envelope.to.index() > 0) {
            Verdict::Hold
        } else {
            Verdict::Deliver
        }
    });
    let run = simulator
        .run(|session| async move { test.run(&session, &inputs[session.me().index()]).await });
    assert!(
        run.results[..3].iter().all(|result| result.as_ref().is_ok_and(|(verdict, _)| *verdict))
    );
}
