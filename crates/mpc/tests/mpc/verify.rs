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

/// Multiplies in two rings in turn, and opens the second of three columns.
fn open_a_column(simulator: Simulator) -> Run<Vec<BigUint>> {
    simulator.run(|session| async move {
        let engine = Engine::start(&session.step("seeds"), SCHEME).await?;
        let x = engine.random(&session.step("x"), &ring(2 * 3 * 35), 6);
        let (left, right) = engine
            .multiply(&session.step("first"), &x, &x)
            .await?
            .larger_domain(&ring(65537))
            .halves();
        let second = engine.multiply(&session.step("second"), &left, &right).await?;
        open(&session, "open", &engine, &(&second.scale(&Nat::from(5)) + 1).column(1, 3)).await
    })
}

#[test]
fn an_error_is_caught_if_and_only_if_the_opened_value_depends_on_it() {
    // Errors of 105 and 70 are visible modulo 2 or modulo 3 alone.
    for (step, row, error, matters) in [
        ("first", 1, 105, true),
        ("first", 4, 70, true),
        ("second", 1, 1, true),
        ("open/verify/ring 0/sacrifice", 100, 1, true),
        ("first", 0, 1, false),
        ("first", 5, 1, false),
        ("second", 2, 1, false),
    ] {
        for seed in 0..if is_full() { 30 } else { 9 } {
            let cheater = Party::at(seed as usize % 3);
            let honest = open_a_column(Simulator::seeded(3, seed)).outputs().unwrap();
            let run =
                open_a_column(Simulator::seeded(3, seed).corrupt(cheater, spoil(step, row, error)));
            for (_, result) in
                Party::first(3).zip(run.results).filter(|(party, _)| *party != cheater)
            {
                match result {
                    Ok(opened) => assert!(!matters && opened == honest[0], "{step} {row}"),
                    Err(error) => assert!(
                        matters
                            && error.kind == ErrorKind::Cheated
                            && error.suspects.contains(&cheater)
                    ),
                }
            }
        }
    }
}
