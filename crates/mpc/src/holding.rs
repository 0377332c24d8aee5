//! The numbers that one party holds of a batch of secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use biprime_math::Vector;

use crate::layout::PieceSet;

/// One party's pieces of a batch of secrets, without the record of how they were made.
#[derive(Clone)]
pub(crate) struct Holding {
    /// How many secrets there are.
    pub len: usize,
    /// The pieces that exist, at any party. The others are known to be neutral.
    pub support: PieceSet,
    /// The pieces that this party holds where they exist.
    pub mine: PieceSet,
    /// The pieces in both sets, by their numbers.
    pub held: Arc<BTreeMap<usize, Vector>>,
}

impl Holding {
    /// Calls `make` for each piece that exists and is this party's.
    pub fn new(
        len: usize,
        support: PieceSet,
        mine: PieceSet,
        mut make: impl FnMut(usize) -> Vector,
    ) -> Self {
        let held: BTreeMap<_, _> =
            support.intersection(mine).iter().map(|i| (i, make(i))).collect();
        assert!(held.values().all(|vector| vector.len() == len), "a piece has the wrong length");
        Self { len, support, mine, held: Arc::new(held) }
    }
}
