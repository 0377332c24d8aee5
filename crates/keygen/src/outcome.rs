//! What a ceremony ends with.

use biprime_threshold::{KeyShare, SharedKey};

use crate::Effort;

/// What one party takes home.
#[derive(Debug)]
pub struct Outcome {
    /// The same at every party.
    pub key: SharedKey,
    /// This party's only secret. Its pieces of p, q and d are wiped.
    pub share: KeyShare,
    /// What the search took.
    pub effort: Effort,
}
