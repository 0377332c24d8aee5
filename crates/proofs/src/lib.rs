//! Zero-knowledge arguments.
//! Internal to biprime: no interface here is stable. See `docs/protocols/proofs.md`.
//!
//! [`ligero`] proves linear and quadratic constraints in one field. On it, a [`System`] proves
//! equations among bounded integers, and congruences modulo other primes. [`Powers`] ties such an
//! integer to powers modulo a number of unknown factors.
//!
//! [`OneOfMany`] stands apart: it proves what the Paillier ciphertexts of a tally hold.

mod channel;
mod integers;
pub mod ligero;
mod one_of_many;
mod powers;

pub use channel::{Reader, Writer};
pub use integers::{Combination, Congruences, Equation, Many, Number, System};
pub use one_of_many::{Claim, Equations, OneOfMany, Opening};
pub use powers::Powers;

/// Why a proof is refused.
pub type Verdict<T = ()> = Result<T, &'static str>;

/// How often each random combination is made. In a field of 50 bits, a false constraint survives
/// all of them with probability about 2^−150.
pub const REPETITIONS: usize = 3;
