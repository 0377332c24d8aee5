//! Two parties, of which either may cheat. See `docs/protocols/two-party.md`.
//!
//! Protocols and figures are those of Frederiksen, Lindell, Osheter and Pinkas, "Fast Distributed
//! RSA Key Generation for Semi-Honest and Malicious Adversaries". The search keeps secrets private
//! but trusts its results. Its losers are then opened, and the proof of honesty verifies the winner.

mod baseline;
mod ceremony;
mod commitments;
mod honesty;
mod losers;
mod powers;
mod search;
mod sieve;
mod statement;
#[cfg(test)]
mod tests;

pub use ceremony::TwoParty;
