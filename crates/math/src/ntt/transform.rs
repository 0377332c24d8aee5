//! The transform and its table of roots.
//!
//! Each layer splits blocks of coefficients in halves. Blocks are numbered as in a heap: the whole
//! is block 1, and the halves of block k are 2k and 2k + 1. Block k is a polynomial modulo
//! X^size - root[k]^2, and its halves are that modulo X^(size / 2) ∓ root[k].
//!
//! The inverse of a block's root is minus the root of its mirror image, the block as far from the
//! other end of the same layer. So one table serves both directions.
//!
//! For coefficients x and y at the same place of a block's two halves, the butterflies are
//!
//! ```text
//! forward (Cooley-Tukey):     (x, y) → (x + root·y, x − root·y)
//! inverse (Gentleman-Sande):  (x, y) → (x + y, (x − y)/root)
//! ```
//!
//! The inverse doubles in each layer, so it ends by dividing by the length. This arrangement, with
//! the roots in bit-reversed order, is described by Longa and Naehrig, "Speeding up the Number
//! Theoretic Transform for Faster Ideal Lattice-Based Cryptography".

use super::path::vectorised;
use super::primes::ROOT_ORDER;
use super::{Field, portable};

const SHORTEST: usize = 1 << 6;
const LONGEST: usize = ROOT_ORDER as usize / 2;

/// Evaluates polynomials modulo X^len + 1 at all roots of that modulus, and interpolates them.
pub struct Ntt {
    field: Field,
    len: usize,
    /// The root of order `2 * len` whose odd powers are the points.
    psi: u64,
    len_inverse: u64,
    /// In the form that the field's path reads.
    roots: Vec<u64>,
}

impl Ntt {
    /// The transform of `len` coefficients.
    ///
    /// # Panics
    /// Unless `len` is a power of two from 2^6 to 2^19.
    pub fn new(field: Field, len: usize) -> Self {
        assert!(
            len.is_power_of_two() && (SHORTEST..=LONGEST).contains(&len),
            "no transform has length {len}"
        );
        let psi = field.root_of_unity(2 * len as u64);
        let powers = powers_in_bit_reversed_order(field, psi, len);
        let roots =
            vectorised!(field, transform::table(powers), else portable::table(field, &powers));
        Self { field, len, psi, len_inverse: field.invert_vartime(len as u64), roots }
    }

    /// The field of the coefficients.
    pub fn field(&self) -> Field {
        self.field
    }

    /// The number of coefficients.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The point whose value `forward` leaves at `index`, which is public.
    pub fn point(&self, index: usize) -> u64 {
        assert!(index < self.len);
        let reversed = index.reverse_bits() >> (usize::BITS - self.len.ilog2());
        self.field.pow_vartime(self.psi, 2 * reversed as u64 + 1)
    }

    /// Replaces `len` coefficients, the constant first, with the polynomial's values.
    pub fn forward(&self, values: &mut [u64]) {
        assert_eq!(values.len(), self.len);
        vectorised!(
            self.field,
            transform::forward(&self.roots, values),
            else portable::forward(self.field, &self.roots, values)
        );
    }

    /// Undoes `forward`.
    pub fn inverse(&self, values: &mut [u64]) {
        assert_eq!(values.len(), self.len);
        vectorised!(
            self.field,
            transform::inverse(&self.roots, values, self.len_inverse),
            else portable::inverse(self.field, &self.roots, values, self.len_inverse)
        );
    }
}

fn powers_in_bit_reversed_order(field: Field, base: u64, len: usize) -> Vec<u64> {
    let mut powers = Vec::with_capacity(len);
    powers.push(1);
    while powers.len() < len {
        let known = powers.len();
        powers.extend_from_within(..);
        field.scale(&mut powers[known..], field.pow_vartime(base, (len / known / 2) as u64));
    }
    powers
}
