//! Every back end against plain arithmetic.

#![allow(clippy::unwrap_used)]

mod divisible;
mod multiply;
mod schedules;
mod verify;

use biprime_math::{Nat, Ring, Vector};
use biprime_mpc::{Engine, Scheme, Shared, SharedIntegers};
use biprime_session::{Result, Session, Simulator};
use biprime_testing::{is_full, thinned};
use num_bigint::BigUint;

/// Each scheme with a number of parties, some of which only receive.
const WORLDS: [(Scheme, usize); 11] = [
    (Scheme::Gilboa { threshold: 1 }, 2),
    (Scheme::Gilboa { threshold: 2 }, 3),
    (Scheme::Gilboa { threshold: 3 }, 5),
    (Scheme::Replicated, 3),
    (Scheme::Shamir { threshold: 1 }, 3),
    (Scheme::Shamir { threshold: 1 }, 6),
    (Scheme::Shamir { threshold: 2 }, 5),
    (Scheme::Shamir { threshold: 3 }, 8),
    (Scheme::Verified { threshold: 1 }, 3),
    (Scheme::Verified { threshold: 2 }, 6),
    (Scheme::Verified { threshold: 3 }, 7),
];

/// The quick check leaves out the largest group by OT, whose set-up is slow.
fn worlds() -> impl Iterator<Item = (Scheme, usize)> {
    WORLDS.into_iter().filter(|&world| world != WORLDS[2] || is_full())
}

/// Runs `protocol` at every party, and returns the output that all agree on.
fn agreed<T, F>(
    simulator: Simulator,
    scheme: Scheme,
    protocol: impl Fn(Session, Engine) -> F + Sync,
) -> T
where
    T: Send + PartialEq + std::fmt::Debug,
    F: Future<Output = Result<T>> + Send,
{
    let protocol = &protocol;
    let run = simulator.run(|session| async move {
        let engine = Engine::start(&session.step("seeds"), scheme).await?;
        protocol(session, engine).await
    });
    let mut outputs = run.outputs().unwrap();
    assert!(outputs.iter().all(|output| *output == outputs[0]));
    outputs.remove(0)
}

/// Small integers, with the first piece holding all of each.
fn integers(engine: &Engine, values: &[u64]) -> SharedIntegers {
    let numbers: Vec<Nat> = values.iter().copied().map(Nat::from).collect();
    SharedIntegers(engine.input(values.len(), |piece| match piece {
        0 => Vector::from_nats(1, &numbers),
        _ => Vector::zeros(1, values.len()),
    }))
}

fn ring(modulus: u64) -> Ring {
    Ring::new(&Nat::from(modulus))
}

fn big(number: &Nat) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes_vartime())
}

async fn open(session: &Session, name: &str, engine: &Engine, x: &Shared) -> Result<Vec<BigUint>> {
    Ok(engine.open(&session.step(name), x).await?.iter().map(|number| big(&number)).collect())
}
