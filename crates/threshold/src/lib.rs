//! Shares of a finished key: partial results, combining and padding. Internal to biprime: no
//! interface here is stable.
//!
//! The scheme is that of Shoup, "Practical Threshold Signatures", without safe primes. See
//! `docs/protocols/threshold-rsa.md`. All modules use this notation:
//!
//! - n parties, with Δ = n!, share the secret exponent d. Party j holds s_j = f(j), for an integer
//!   polynomial f with f(0) = Δd.
//! - A *partial* is a partial signature or a decryption share: x_j = x^(2s_j).
//! - The *check base* v is the verification key, and the *check values* v_j = v^(s_j) are the
//!   verification shares.
//! - All powers are modulo N for RSA, and modulo N² for Paillier.

mod blinding;
mod combine;
mod committee;
mod dealing;
mod exponentiation;
mod hash;
mod holder_signature;
mod key;
pub mod oaep;
mod partial;
pub mod pkcs1;
mod proof;
pub mod pss;
mod recover;
mod short_proof;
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
