//! Shares of a finished key: partial results, combining and padding.
//! Internal to biprime: no interface here is stable. See `docs/protocols/threshold-rsa.md`.

mod blinding;
mod combine;
mod committee;
mod dealing;
mod hash;
mod key;
pub mod oaep;
mod partial;
pub mod pkcs1;
mod proof;
pub mod pss;
mod recover;
#[cfg(test)]
mod tests;

pub use blinding::{Blind, Blinder};
pub use committee::{Committee, Weight};
pub use dealing::Dealing;
pub use hash::{Hash, Hasher};
pub use key::{KeyShare, Kind, PublicKey, SharedKey};
pub use partial::{Operands, Partial, partials};
pub use recover::PrivateKey;

/// The statistical security parameter: masks are this many bits longer than what they hide.
pub const STATISTICAL_BITS: usize = 128;
