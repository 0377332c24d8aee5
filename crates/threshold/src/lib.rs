//! Shares of a finished key: partial results, combining and padding.
//! Internal to biprime: no interface here is stable. See `docs/protocols/threshold-rsa.md`.

mod combine;
mod committee;
mod dealing;
mod hash;
mod key;
pub mod oaep;
pub mod pkcs1;
mod proof;
pub mod pss;
mod recover;

pub use combine::{Partial, partials};
pub use committee::{Committee, Weight};
pub use dealing::Dealing;
pub use hash::{Hash, Hasher};
pub use key::{KeyShare, Kind, PublicKey, SharedKey};
pub use recover::PrivateKey;

/// The statistical security parameter: masks are this many bits longer than what they hide.
pub const STATISTICAL_BITS: usize = 128;
