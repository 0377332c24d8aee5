//! One party's pieces of a batch of secrets.

use biprime_math::Vector;

use crate::history::History;
use crate::holding::Holding;
use crate::layout::PieceSet;

/// This party's pieces of a batch of secrets. The type that wraps them says whether a secret is
/// their sum or their product.
#[derive(Clone)]
pub struct Pieces {
    holding: Holding,
    /// What must be verified before these secrets are opened. Every local step passes it on.
    history: History,
}

impl Pieces {
    /// Calls `make` for each piece that exists and is this party's.
    pub(crate) fn new(
        len: usize,
        support: PieceSet,
        mine: PieceSet,
        make: impl FnMut(usize) -> Vector,
    ) -> Self {
        Holding::new(len, support, mine, make).into()
    }

    /// How many secrets there are.
    pub fn len(&self) -> usize {
        self.holding.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many pieces each secret has, at all parties together.
    pub fn count(&self) -> usize {
        self.holding.support.len()
    }

    /// The piece with this number, if it exists and this party holds it.
    pub fn get(&self, piece: usize) -> Option<&Vector> {
        self.holding.held.get(&piece)
    }

    /// The pieces that this party holds, with their numbers.
    pub fn held(&self) -> impl Iterator<Item = (usize, &Vector)> {
        self.holding.held.iter().map(|(&piece, vector)| (piece, vector))
    }

    /// A local step: `step` turns each piece into one of `len` numbers.
    pub fn map(&self, len: usize, mut step: impl FnMut(usize, &Vector) -> Vector) -> Self {
        Self::merge(&[self], len, |piece| step(piece, &self.holding.held[&piece]))
    }

    /// A local step on several batches, over every piece that exists in any of them.
    pub(crate) fn merge(parts: &[&Self], len: usize, step: impl FnMut(usize) -> Vector) -> Self {
        let support = parts.iter().fold(parts[0].support(), |all, part| all.union(part.support()));
        let history = History::union(parts.iter().map(|part| &part.history));
        Self { history, ..Self::new(len, support, parts[0].holding.mine, step) }
    }

    /// A batch like this one in which only `piece` exists.
    pub(crate) fn only(&self, piece: usize, make: impl FnMut(usize) -> Vector) -> Self {
        Self::new(self.len(), PieceSet::only(piece), self.holding.mine, make)
            .with_history(self.history.clone())
    }

    /// The secrets at `indices`, which may repeat.
    pub fn select(&self, indices: &[usize]) -> Self {
        self.map(indices.len(), |_, vector| vector.select(indices))
    }

    pub(crate) fn holding(&self) -> &Holding {
        &self.holding
    }

    pub(crate) fn history(&self) -> &History {
        &self.history
    }

    pub(crate) fn with_history(self, history: History) -> Self {
        Self { history, ..self }
    }

    pub(crate) fn support(&self) -> PieceSet {
        self.holding.support
    }
}

/// Pieces with nothing left to verify.
impl From<Holding> for Pieces {
    fn from(holding: Holding) -> Self {
        Self { holding, history: History::default() }
    }
}
