//! Who holds which piece of a secret.

use biprime_session::Party;

/// A set of pieces, by their numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct PieceSet(u64);

impl PieceSet {
    pub fn first(count: usize) -> Self {
        (0..count).collect()
    }

    pub fn only(piece: usize) -> Self {
        Self(1 << piece)
    }

    pub fn contains(self, piece: usize) -> bool {
        self.0 >> piece & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = usize> + Send {
        (0..Layout::MAX_PIECES).filter(move |&piece| self.contains(piece))
    }
}

impl FromIterator<usize> for PieceSet {
    fn from_iter<I: IntoIterator<Item = usize>>(pieces: I) -> Self {
        pieces.into_iter().map(Self::only).fold(Self(0), Self::union)
    }
}

/// The holders of each piece.
///
/// A fresh secret takes only the first few pieces: the fewest of which any tolerated coalition
/// misses one. A product may be spread over all.
#[derive(Clone)]
pub struct Layout {
    holders: Vec<Vec<Party>>,
    fresh: usize,
    /// For each party that holds anything, its own piece.
    own: Vec<usize>,
}

impl Layout {
    /// No layout has more pieces.
    pub const MAX_PIECES: usize = 64;

    /// Party i alone holds piece i. Fresh secrets take one more than the `threshold`.
    pub(crate) fn one_holder_each(pieces: usize, threshold: usize) -> Self {
        let holders = Party::first(pieces).map(|party| vec![party]).collect();
        Self { holders, fresh: threshold + 1, own: (0..pieces).collect() }
    }

    /// One piece for each set of `threshold` parties, held by all others of the first `parties`.
    pub fn replicated(parties: usize, threshold: usize) -> Self {
        let outside = |set: u32| {
            Party::first(parties).filter(|party| set >> party.index() & 1 == 0).collect()
        };
        let sets = (0..1 << parties).filter(|set: &u32| set.count_ones() as usize == threshold);
        let holders: Vec<Vec<Party>> = sets.map(outside).collect();
        assert!(holders.len() <= Self::MAX_PIECES, "there are too many pieces");
        let own = |party: usize| {
            let is_in_window =
                |holder: &Party| (holder.index() + parties - party) % parties < parties - threshold;
            holders
                .iter()
                .position(|holders| holders.iter().all(is_in_window))
                .expect("every set has a piece")
        };
        Self { fresh: holders.len(), own: (0..parties).map(own).collect(), holders }
    }

    /// Whether each piece has several holders, who check each other.
    pub fn is_replicated(&self) -> bool {
        self.holders[0].len() > 1
    }

    /// How many pieces there are.
    pub fn pieces(&self) -> usize {
        self.holders.len()
    }

    /// How many pieces a fresh secret has.
    pub fn fresh_pieces(&self) -> usize {
        self.fresh
    }

    /// Who holds `piece`, in order.
    pub fn holders(&self, piece: usize) -> &[Party] {
        &self.holders[piece]
    }

    /// The holder that sends `piece` when it is opened. The other holders send its hash.
    pub(crate) fn sender_of(&self, piece: usize) -> Party {
        self.holders(piece)[piece % self.holders(piece).len()]
    }

    /// The parties that hold anything.
    pub fn holding_parties(&self) -> impl Iterator<Item = Party> + use<> {
        Party::first(self.own.len())
    }

    /// The piece whose holders are `party` and those right after it, in a circle. A dealer in
    /// [`crate::backend::verified`] sends only its part of this piece.
    pub(crate) fn own_piece(&self, party: Party) -> usize {
        self.own[party.index()]
    }

    pub(crate) fn held_by(&self, party: Party) -> PieceSet {
        (0..self.pieces()).filter(|&piece| self.holders(piece).contains(&party)).collect()
    }
}
