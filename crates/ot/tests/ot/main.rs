//! Both sides of each protocol, opened afterwards and compared with plain arithmetic.

#![allow(clippy::unwrap_used)]

mod garbling;
mod products;
mod transfer;

use biprime_math::{Nat, Rng, Seed};
use biprime_ot::Link;
use biprime_session::{Envelope, Party, Result, Run, Session, Simulator, Verdict};
use num_bigint::BigUint;

fn rng(seed: u64) -> Rng {
    Rng::new(Seed::for_tests(seed))
}

fn big(number: &Nat) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes_vartime())
}

/// Runs `protocol` at both parties, each with its index and a checked link.
fn linked<T: Send, F>(
    simulator: Simulator,
    protocol: impl Fn(usize, Session, Link) -> F + Sync,
) -> Run<T>
where
    F: Future<Output = Result<T>> + Send,
{
    let protocol = &protocol;
    simulator.run(|session| async move {
        let me = session.me().index();
        let link = Link::connect(&session.step("link"), Party::at(1 - me)).await?;
        protocol(me, session.step("test"), link.checked()).await
    })
}

/// A world in which `change` gets what the first party sends at steps that end in `step`.
fn spoiling<'a>(
    seed: u64,
    step: &'a str,
    mut change: impl FnMut(&mut Vec<u8>) + Send + 'a,
) -> Simulator<'a> {
    Simulator::seeded(2, seed).intercept(move |envelope: &mut Envelope| {
        if envelope.from.index() == 0 && envelope.step.ends_with(step) {
            change(&mut envelope.frame.payload);
        }
        Verdict::Deliver
    })
}

/// Whether the second party stopped, which it must do for `cause` alone, naming the first.
#[track_caller]
fn is_caught<T>(run: &Run<T>, cause: &str) -> bool {
    let Err(error) = &run.results[1] else { return false };
    assert!(error.message.contains(cause) && error.suspects == [Party::at(0)], "{error}");
    true
}
