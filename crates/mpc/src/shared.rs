//! The three kinds of sharing, and the steps on them that need no messages.
//!
//! The notation and figures are those of Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi,
//! "Improved Distributed RSA Key Generation Using the Miller-Rabin Test". See
//! `docs/protocols/miller-rabin.md`.

use std::ops::{Add, Range, Sub};

use biprime_math::{Nat, Ring, Vector};

use crate::Pieces;
use crate::history::History;

/// A batch of secrets in a ring, each the sum of its pieces: the paper's `[x]_A`.
#[derive(Clone)]
pub struct Shared {
    ring: Ring,
    pieces: Pieces,
}

/// A batch of secret integers, each the sum of its non-negative pieces: the paper's `[x]_Z`.
#[derive(Clone)]
pub struct SharedIntegers(pub Pieces);

/// A batch of secrets in a ring, each the product of its pieces: the paper's `<x>_A`.
pub struct SharedFactors {
    /// Where the pieces are multiplied.
    pub ring: Ring,
    /// Reduced, and as wide as the ring.
    pub pieces: Pieces,
}

impl Shared {
    pub(crate) fn new(ring: &Ring, pieces: Pieces) -> Self {
        Self { ring: ring.clone(), pieces }
    }

    /// The ring of the secrets.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// This party's pieces.
    pub fn pieces(&self) -> &Pieces {
        &self.pieces
    }

    /// How many secrets there are.
    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The public `value`, shared like these secrets and as many times.
    pub fn constant(&self, value: &Nat) -> Self {
        Self::new(&self.ring, self.pieces.only(0, |_| self.ring.repeat(value, self.len())))
    }

    /// Public `values` of any width, one for each of these secrets, shared like them.
    pub fn constants(&self, values: &Vector) -> Self {
        Self::new(&self.ring, self.pieces.only(0, |_| self.ring.reduce(values)))
    }

    /// Every secret times the public `factor`.
    pub fn scale(&self, factor: &Nat) -> Self {
        self.map(self.len(), |piece| self.ring.scale(piece, factor))
    }

    /// Each secret times a public factor of its own.
    pub fn scale_each(&self, factors: &Vector) -> Self {
        self.map(self.len(), |piece| self.ring.scale_each(piece, factors))
    }

    /// One secret: the sum of these, each times a public weight of its own.
    pub(crate) fn weighted_sum(&self, weights: &Vector) -> Self {
        self.map(1, |piece| self.ring.inner_product(&[(piece, weights)]))
    }

    /// The secrets at `indices`, which may repeat.
    pub fn select(&self, indices: &[usize]) -> Self {
        Self::new(&self.ring, self.pieces.select(indices))
    }

    /// The secrets in `range`.
    pub fn slice(&self, range: Range<usize>) -> Self {
        self.map(range.len(), |piece| piece.slice(range.clone()))
    }

    /// The whole batch `times` times over.
    pub fn repeat(&self, times: usize) -> Self {
        self.map(self.len() * times, |piece| Vector::concat(&vec![piece; times]))
    }

    /// The first and the second half of the batch.
    pub fn halves(&self) -> (Self, Self) {
        (self.slice(0..self.len() / 2), self.slice(self.len() / 2..self.len()))
    }

    /// The batches one after another.
    pub fn concat(parts: &[&Self]) -> Self {
        let ring = &parts[0].ring;
        assert!(parts.iter().all(|part| part.ring == *ring), "the rings differ");
        let len = parts.iter().map(|part| part.len()).sum();
        let all: Vec<&Pieces> = parts.iter().map(|part| &part.pieces).collect();
        let pieces = Pieces::merge(&all, len, |piece| {
            let vectors: Vec<Vector> = parts.iter().map(|part| part.piece_or_zero(piece)).collect();
            Vector::concat(&vectors.iter().collect::<Vec<_>>())
        });
        Self::new(ring, pieces)
    }

    /// The pieces read as integers. Each sum is the secret plus c times the modulus, for a c below
    /// the number of pieces.
    pub fn lift(&self) -> SharedIntegers {
        SharedIntegers(self.pieces.clone())
    }

    /// Larger-domain, Figure 4.4: each piece modulo A is read as an integer and reduced modulo B.
    /// That shares x + c·A mod B, for a c below the number of pieces.
    pub fn larger_domain(&self, ring: &Ring) -> Self {
        self.lift().modulo(ring)
    }

    pub(crate) fn with_history(&self, history: History) -> Self {
        Self::new(&self.ring, self.pieces.clone().with_history(history))
    }

    pub(crate) fn piece_or_zero(&self, piece: usize) -> Vector {
        self.pieces.get(piece).cloned().unwrap_or_else(|| self.ring.zeros(self.len()))
    }

    fn map(&self, len: usize, step: impl Fn(&Vector) -> Vector) -> Self {
        Self::new(&self.ring, self.pieces.map(len, |_, piece| step(piece)))
    }

    fn combine(&self, other: &Self, operation: fn(&Ring, &mut Vector, &Vector)) -> Self {
        assert!(self.ring == other.ring && self.len() == other.len(), "the batches differ");
        let pieces = Pieces::merge(&[&self.pieces, &other.pieces], self.len(), |piece| {
            let mut result = self.piece_or_zero(piece);
            if let Some(operand) = other.pieces.get(piece) {
                operation(&self.ring, &mut result, operand);
            }
            result
        });
        Self::new(&self.ring, pieces)
    }
}

impl Add for &Shared {
    type Output = Shared;
    fn add(self, other: &Shared) -> Shared {
        self.combine(other, Ring::add)
    }
}

impl Sub for &Shared {
    type Output = Shared;
    fn sub(self, other: &Shared) -> Shared {
        self.combine(other, Ring::sub)
    }
}

impl Add<u64> for &Shared {
    type Output = Shared;
    fn add(self, public: u64) -> Shared {
        self + &self.constant(&Nat::from(public))
    }
}

impl Sub<u64> for &Shared {
    type Output = Shared;
    fn sub(self, public: u64) -> Shared {
        self - &self.constant(&Nat::from(public))
    }
}

impl SharedIntegers {
    /// Int-to-mod, Figure 4.6: each piece is reduced modulo A, which shares x mod A.
    pub fn modulo(&self, ring: &Ring) -> Shared {
        Shared::new(ring, self.0.map(self.0.len(), |_, piece| ring.reduce(piece)))
    }

    /// The secrets at `indices`, which may repeat.
    pub fn select(&self, indices: &[usize]) -> Self {
        Self(self.0.select(indices))
    }
}
