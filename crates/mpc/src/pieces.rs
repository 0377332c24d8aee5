//! One party's pieces of a batch of secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use biprime_math::Vector;

use crate::history::History;
use crate::layout::PieceSet;

/// This party's pieces of a batch of secrets, with no word on how they combine.
#[derive(Clone)]
pub struct Pieces {
    len: usize,
    /// The pieces that exist, at any party. The others are known to be neutral.
    support: PieceSet,
    /// The pieces that this party holds where they exist.
    mine: PieceSet,
    held: Arc<BTreeMap<usize, Vector>>,
    /// What must be verified before these secrets are opened. Every local step passes it on.
    history: History,
}

impl Pieces {
    /// Calls `make` for each piece that exists and is this party's.
    pub(crate) fn new(
        len: usize,
        support: PieceSet,
        mine: PieceSet,
        mut make: impl FnMut(usize) -> Vector,
    ) -> Self {
        let held: BTreeMap<_, _> =
            support.intersection(mine).iter().map(|i| (i, make(i))).collect();
        assert!(held.values().all(|vector| vector.len() == len), "a piece has the wrong length");
        Self { len, support, mine, held: Arc::new(held), history: History::default() }
    }

    /// How many secrets there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many pieces each secret has, at all parties together.
    pub fn count(&self) -> usize {
        self.support.len()
    }

    /// The piece with this number, if it exists and this party holds it.
    pub fn get(&self, piece: usize) -> Option<&Vector> {
        self.held.get(&piece)
    }

    /// The pieces that this party holds, with their numbers.
    pub fn held(&self) -> impl Iterator<Item = (usize, &Vector)> {
        self.held.iter().map(|(&piece, vector)| (piece, vector))
    }

    /// A local step: `step` turns each piece into one of `len` numbers.
    pub fn map(&self, len: usize, mut step: impl FnMut(usize, &Vector) -> Vector) -> Self {
        Self::merge(&[self], len, |piece| step(piece, &self.held[&piece]))
    }

    /// A local step on several batches, over every piece that exists in any of them.
    pub(crate) fn merge(parts: &[&Self], len: usize, step: impl FnMut(usize) -> Vector) -> Self {
        let support = parts.iter().fold(parts[0].support, |all, part| all.union(part.support));
        let history = History::union(parts.iter().map(|part| &part.history));
        Self { history, ..Self::new(len, support, parts[0].mine, step) }
    }

    /// A batch like this one in which only `piece` exists.
    pub(crate) fn only(&self, piece: usize, make: impl FnMut(usize) -> Vector) -> Self {
        Self::new(self.len, PieceSet::only(piece), self.mine, make)
            .with_history(self.history.clone())
    }

    /// The secrets at `indices`, which may repeat.
    pub fn select(&self, indices: &[usize]) -> Self {
        self.map(indices.len(), |_, vector| vector.select(indices))
    }

    pub(crate) fn history(&self) -> &History {
        &self.history
    }

    pub(crate) fn with_history(self, history: History) -> Self {
        Self { history, ..self }
    }

    pub(crate) fn support(&self) -> PieceSet {
        self.support
    }
}
