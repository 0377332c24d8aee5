//! The hooks by which a test makes a party malicious, or records what it learns. Only the simulator
//! sets them.

use std::sync::Arc;

use biprime_math::{Ring, Vector};

use crate::Party;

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

/// Numbers that a protocol has put together from pieces, and that a party now knows.
pub struct Opening<'a> {
    /// Who knows them.
    pub party: Party,
    /// The path of step names.
    pub step: &'a str,
    /// The numbers.
    pub values: &'a Vector,
}

/// What a malicious party does to each of its products.
pub(crate) type Cheat = Arc<dyn Fn(Product) + Send + Sync>;

/// What a test does with each opening.
pub(crate) type Watch = Arc<dyn Fn(Opening) + Send + Sync>;

/// Those of one party.
#[derive(Default)]
pub(crate) struct Hooks {
    pub cheat: Option<Cheat>,
    pub watch: Option<Watch>,
}
