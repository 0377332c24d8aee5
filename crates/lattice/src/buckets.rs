//! Coprime moduli that fit a slot, and the Chinese remainder theorem over them.
//!
//! These *buckets* are those of Chen et al., "Diogenes: Lightweight Scalable RSA Modulus Generation
//! with a Dishonest Majority", whose section II-A has the theorem. See `docs/protocols/lattice.md`.

use std::sync::LazyLock;

use biprime_math::{Nat, Ring, Vector};

use crate::BUCKET_BITS;

/// Numbers that lie closer than this, and have no factor below it, are coprime.
const WINDOW: usize = 1 << 13;

/// The numbers just below 2^[`BUCKET_BITS`] that have no factor below [`WINDOW`]: about 500.
static ROUGH_NUMBERS: LazyLock<Vec<u128>> = LazyLock::new(|| {
    let top = 1u128 << BUCKET_BITS;
    let mut is_rough = [true; WINDOW];
    for factor in 2..WINDOW {
        let first = (top % factor as u128) as usize;
        is_rough.iter_mut().skip(first).step_by(factor).for_each(|rough| *rough = false);
    }
    (0..WINDOW).filter(|&below| is_rough[below]).map(|below| top - below as u128).collect()
});

/// Pairwise coprime moduli.
pub struct Buckets {
    rings: Vec<Ring>,
    product: Ring,
    /// For each, the number that is 1 modulo it and 0 modulo the others.
    basis: Vec<Nat>,
}

impl Buckets {
    /// # Panics
    /// If two of `moduli` have a common factor.
    pub fn new(moduli: impl IntoIterator<Item = Nat>) -> Self {
        let rings: Vec<Ring> = moduli.into_iter().map(|modulus| Ring::new(&modulus)).collect();
        let multiply = |product: Nat, ring: &Ring| (&product * ring.modulus()).trimmed_vartime();
        let product = rings.iter().fold(Nat::from(1), multiply);
        let basis_element = |ring: &Ring| {
            let others = product.div_rem_vartime(ring.modulus()).0;
            let inverse = others.div_rem_vartime(ring.modulus()).1.invert(ring.modulus());
            (&others * &inverse.expect("the moduli are coprime")).trimmed_vartime()
        };
        let basis = rings.iter().map(basis_element).collect();
        Self { basis, product: Ring::new(&product), rings }
    }

    /// The fewest moduli without a factor below 8,192 whose product has more than `bits` bits.
    pub fn covering(bits: usize) -> Self {
        let words = |&number: &u128| Nat::from_words(&[number as u64, (number >> 64) as u64]);
        Self::new(ROUGH_NUMBERS[..=bits / BUCKET_BITS].iter().map(words))
    }

    /// One for each modulus.
    pub fn rings(&self) -> &[Ring] {
        &self.rings
    }

    /// The product of the moduli.
    pub fn product(&self) -> &Nat {
        self.product.modulus()
    }

    /// The numbers below the product that have these `residues` modulo the first moduli, and are
    /// multiples of the rest.
    pub fn join(&self, residues: &[Vector]) -> Vector {
        let mut sum = Vector::zeros(self.product.width() + 2, residues[0].len());
        for (residue, basis_element) in residues.iter().zip(&self.basis) {
            sum.add_scaled(residue, basis_element);
        }
        self.product.reduce(&sum)
    }
}
