//! Every operation against plain arithmetic.

#![allow(clippy::unwrap_used)]

mod integers;
mod iteration;
mod kmeans;
mod opened;
mod order;
mod powers;

use std::fmt::Debug;

use biprime_compute::Trio;
use biprime_math::{Rng, Seed};
use biprime_session::{Party, Result, Simulator};

fn rng(seed: u64) -> Rng {
    Rng::new(Seed::for_tests(seed))
}

/// Runs `protocol` at all three, and returns the output that they agree on.
fn agreed<T, F>(simulator: Simulator, protocol: impl Fn(Trio) -> F + Sync) -> T
where
    T: Send + PartialEq + Debug,
    F: Future<Output = Result<T>> + Send,
{
    let protocol = &protocol;
    let mut outputs = simulator
        .run(|session| async move { protocol(Trio::start(&session).await?).await })
        .outputs()
        .unwrap();
    assert!(outputs.iter().all(|output| *output == outputs[0]));
    outputs.remove(0)
}

fn world(seed: u64) -> Simulator<'static> {
    Simulator::seeded(3, seed)
}
