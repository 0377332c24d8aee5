//! Two parties, of which either may cheat. See `docs/protocols/two-party.md`.
//!
//! Protocols and figures are those of Frederiksen, Lindell, Osheter and Pinkas, "Fast Distributed
//! RSA Key Generation for Semi-Honest and Malicious Adversaries". The search keeps secrets private
//! but trusts its results; the proof of honesty then verifies the one candidate that is kept.

mod baseline;
mod ceremony;
mod commitments;
mod exposure;
mod honesty;
mod powers;
mod search;
mod sieve;
mod statement;
#[cfg(test)]
mod tests;

pub use ceremony::TwoParty;
pub use exposure::{Allowance, Exposure};
