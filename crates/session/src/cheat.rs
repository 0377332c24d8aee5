//! The hook by which a test makes a party malicious.

use std::sync::Arc;

use biprime_math::{Ring, Vector};

/// A party's own part of a product, which a malicious party may change.
pub struct Product<'a> {
    /// The path of step names.
    pub step: &'a str,
    /// Where it is computed.
    pub ring: &'a Ring,
    /// What the party multiplied.
    pub terms: &'a [(&'a Vector, &'a Vector)],
    /// The sum of those products.
    pub sum: &'a mut Vector,
}

/// What a malicious party does to each of its products.
pub(crate) type Cheat = Arc<dyn Fn(Product) + Send + Sync>;
