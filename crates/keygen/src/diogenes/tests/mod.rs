//! Ceremonies at a reduced size. They are inside the crate, since a cheater is made of its parts.

#![allow(clippy::unwrap_used)]

mod any_quorum;
mod cheaters;
mod constraints;
mod passive;
mod transcripts;
mod world;

/// Every `stride`-th of the `cases`, or all of them in `./check --full`.
fn thinned<T>(stride: usize, cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    let is_full = std::env::var_os("BIPRIME_FULL_CHECK").is_some();
    cases.into_iter().step_by(if is_full { 1 } else { stride })
}
