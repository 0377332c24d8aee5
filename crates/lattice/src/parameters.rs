//! The sizes. `docs/protocols/lattice.md` derives each, and a test checks the worst case.

use std::sync::LazyLock;

use biprime_math::{Field, Ntt};

/// Sums have at most 2 to this many terms.
pub const PARTY_BITS: usize = 12;

/// A triple's modulus is below 2 to this.
pub const BUCKET_BITS: usize = 84;

/// A mask is this much longer than what it hides, which leaves 80 bits over all 2^15 slots.
pub const STATISTICAL_BITS: usize = 95;

/// The length of a party's mask for the product in one slot.
pub const MASK_BITS: usize = 2 * (BUCKET_BITS + PARTY_BITS) + STATISTICAL_BITS;

/// The ciphertext modulus Q is the product of this many primes.
pub(crate) const PRIMES: usize = 16;

/// The first so many multiply to the scale Δ, and the rest to the plaintext modulus P.
pub(crate) const SCALE_PRIMES: usize = 10;

/// An error is centred binomial: the difference of two sums of this many random bits. Its standard
/// deviation is 3.24.
pub(crate) const ERROR_COINS: usize = 21;

/// The length of the noise that floods a decryption share.
pub(crate) const FLOOD_BITS: usize = 480;

const DEGREE: usize = 1 << 15;

/// The ring of polynomials modulo Q and X^degree + 1, in residue form.
pub struct Lattice {
    transforms: Vec<Ntt>,
}

impl Lattice {
    /// The one with secure parameters, of degree 2^15.
    pub fn standard() -> &'static Self {
        static STANDARD: LazyLock<Lattice> = LazyLock::new(|| Lattice::with_degree(DEGREE));
        &STANDARD
    }

    /// The one for a modulus of `bits` bits. Anybody can factor 512, so that size is only for
    /// trying things out, and takes a small one.
    pub fn for_modulus(bits: usize) -> &'static Self {
        static SMALL: LazyLock<Lattice> = LazyLock::new(|| Lattice::with_degree(2048));
        if bits <= 512 { &SMALL } else { Self::standard() }
    }

    /// A small one, which hides nothing.
    pub fn for_tests(degree: usize) -> &'static Self {
        Box::leak(Box::new(Self::with_degree(degree)))
    }

    fn with_degree(degree: usize) -> Self {
        let transform = |field| Ntt::new(field, degree);
        Self { transforms: Field::largest(PRIMES).into_iter().map(transform).collect() }
    }

    /// How many coefficients a polynomial has, and how many slots a ciphertext.
    pub fn degree(&self) -> usize {
        self.transforms[0].len()
    }

    /// One for each prime of Q.
    pub fn transforms(&self) -> &[Ntt] {
        &self.transforms
    }

    /// One for each prime of P.
    pub(crate) fn plaintext_transforms(&self) -> &[Ntt] {
        &self.transforms[SCALE_PRIMES..]
    }

    /// Δ in `field`.
    pub(crate) fn scale(&self, field: Field) -> u64 {
        let primes = self.transforms[..SCALE_PRIMES].iter().map(|ntt| ntt.field().prime());
        primes.fold(1, |product, prime| field.mul(product, field.reduce(prime)))
    }
}
