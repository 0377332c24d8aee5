//! A modulus among thousands of parties, after Chen, Hazay, Ishai, Kashnikov, Micciancio, Riviere,
//! shelat, Venkitasubramaniam and Wang, "Diogenes: Lightweight Scalable RSA Modulus Generation with
//! a Dishonest Majority". Figures here are theirs. See `docs/protocols/diogenes.md`.

mod biprimality;
mod ceremony;
mod find;
mod in_session;
mod plan;
mod sieve;

pub use ceremony::{Diogenes, Modulus, Tally};
pub(crate) use in_session::LatticeSearch;
