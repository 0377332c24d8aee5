//! The ceremony that makes an RSA key which nobody holds.
//! Internal to biprime: no interface here is stable. See `docs/protocols/keygen.md`.
//!
//! Figures are those of Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved Distributed
//! RSA Key Generation Using the Miller-Rabin Test".

mod bases;
mod biprimality;
mod boneh_franklin;
mod candidate;
mod ceremony;
mod chosen;
mod deal;
mod diogenes;
mod exponent;
mod exposure;
mod filter;
mod filter_on_p;
mod miller_rabin;
mod outcome;
mod pooled_sieve;
mod possession;
mod preprocessed;
mod progress;
mod quick_filter;
mod reshare;
mod robust;
mod sample;
mod search;
mod two_party;

pub use biprimality::Test;
pub use candidate::Candidate;
pub use ceremony::Ceremony;
pub use chosen::{ChosenFactors, Input};
pub use diogenes::{AnyQuorum, Diogenes, Judge, Modulus, Shard, Tally};
pub use exposure::{Allowance, Exposure};
pub use outcome::Outcome;
pub use preprocessed::Preprocessed;
pub use progress::{Effort, Progress};
pub use reshare::Reshare;
pub use robust::RobustTest;
pub use sample::Sampler;
pub use two_party::TwoParty;

/// The public exponent of every key that is made here.
pub const PUBLIC_EXPONENT: u64 = 65537;
