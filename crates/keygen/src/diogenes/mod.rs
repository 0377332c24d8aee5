//! A modulus among thousands of parties, after Chen, Hazay, Ishai, Kashnikov, Micciancio, Riviere,
//! shelat, Venkitasubramaniam and Wang, "Diogenes: Lightweight Scalable RSA Modulus Generation with
//! a Dishonest Majority". Figures here are theirs. See `docs/protocols/diogenes.md`.

mod any_quorum;
mod audit;
mod batch;
mod biprimality;
mod ceremony;
mod certify;
mod find;
mod in_session;
mod masked_product;
mod open_product;
mod plan;
mod rounds;
mod sieve;
mod statement;
#[cfg(test)]
mod tests;
mod view;

pub use any_quorum::AnyQuorum;
pub use audit::Shard;
pub use ceremony::{Diogenes, Judge, Modulus, Tally};
pub(crate) use in_session::LatticeSearch;
