//! Verification against a party that adds errors.

use biprime_session::{ErrorKind, Party, Product, Run};

use super::*;

const SCHEME: Scheme = Scheme::Verified { threshold: 1 };

/// Adds `error` to the product at `row` of the step called `step`.
fn spoil(step: &'static str, row: usize, error: u64) -> impl Fn(Product) + Send + Sync {
    move |product| {
        if product.step == step {
            let errors =
                (0..product.sum.len()).map(|index| Nat::from(if index == row { error } else { 0 }));
            product.ring.add(product.sum, &Vector::from_nats(1, &errors.collect::<Vec<_>>()));
        }
    }
}

/// Multiplies in two rings in turn, and opens the second of three results.
fn open_one_result(simulator: Simulator) -> Run<Vec<BigUint>> {
    simulator.run(|session| async move {
        let engine = Engine::start(&session.step("seeds"), SCHEME).await?;
        let x = engine.random(&session.step("x"), &ring(2 * 3 * 35), 6);
        let (left, right) = engine
            .multiply(&session.step("first"), &x, &x)
            .await?
            .larger_domain(&ring(65537))
            .halves();
        let second = engine.multiply(&session.step("second"), &left, &right).await?;
        open(&session, "open", &engine, &(&second.scale(&Nat::from(5)) + 1).slice(1..2)).await
    })
}

#[test]
fn an_error_in_any_batch_behind_an_opened_value_is_caught() {
    // Errors of 105 and 70 are visible modulo 2 or modulo 3 alone.
    for (step, row, error) in [
        ("first", 1, 105),
        ("first", 4, 70),
        ("second", 1, 1),
        ("open/verify/ring 0/sacrifice", 100, 1),
        ("first", 0, 1),
        ("first", 5, 1),
        ("second", 2, 1),
    ] {
        for seed in 0..if is_full() { 30 } else { 9 } {
            let cheater = Party::at(seed as usize % 3);
            let run = open_one_result(
                Simulator::seeded(3, seed).corrupt(cheater, spoil(step, row, error)),
            );
            for (_, result) in
                Party::first(3).zip(run.results).filter(|(party, _)| *party != cheater)
            {
                let error = result.expect_err(step);
                assert!(error.kind == ErrorKind::Cheated && error.suspects.contains(&cheater));
            }
        }
    }
}

/// With one challenge for all claims, these would cancel.
#[test]
fn errors_that_add_up_to_zero_are_caught() {
    let cheat = |product: Product| {
        if product.step == "second" {
            product.ring.add(product.sum, &Vector::from_words(1, &[1, 65536, 0]));
        }
    };
    let run = open_one_result(Simulator::seeded(3, 1).corrupt(Party::at(0), cheat));
    assert!(run.outputs().is_err_and(|error| error.message.contains("a product is wrong")));
}

/// Among five, two parties get each piece of a product.
#[test]
fn settling_names_a_dealer_whose_pieces_differ_and_never_the_one_who_finds_it() {
    let dealer = Party::at(0);
    let simulator = Simulator::seeded(5, 1).intercept(|envelope| {
        if envelope.step == "square" && (envelope.from, envelope.to) == (dealer, Party::at(1)) {
            envelope.frame.payload[0] ^= 1;
        }
        biprime_session::Verdict::Deliver
    });
    let run = simulator.run(|session| async move {
        let engine =
            Engine::start(&session.step("seeds"), Scheme::Verified { threshold: 2 }).await?;
        let x = engine.random(&session.step("x"), &ring(65537), 1);
        let square = engine.multiply(&session.step("square"), &x, &x).await?;
        open(&session, "open", &engine, &square).await
    });
    let errors = Party::first(5).zip(run.results.into_iter().map(|result| result.unwrap_err()));
    let finders = Vec::from_iter(errors.skip(1).filter(|(_, error)| {
        error.message.contains("different pieces") && !error.message.contains("reports")
    }));
    assert!(!finders.is_empty());
    for (finder, error) in finders {
        assert!(error.suspects.contains(&dealer) && !error.suspects.contains(&finder), "{error}");
    }
}

/// The tests of what is opened rely on that.
#[test]
fn the_sum_of_published_pieces_is_recorded_as_opened() {
    let recording = biprime_testing::Recording::of(3, 1, |simulator| {
        simulator.run(|session| async move {
            let engine = Engine::start(&session.step("seeds"), SCHEME).await?;
            let pieces = engine.input(1, |_| Vector::from_words(1, &[u64::MAX - 1]));
            engine.publish(&session.step("publish"), &pieces, &Nat::from(u64::MAX)).await
        })
    });
    let sum = &Nat::from(u64::MAX - 1) * 3;
    assert!(recording.openings.iter().any(|(_, values)| values.get(0) == sum));
}
