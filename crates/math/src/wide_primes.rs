//! The largest primes below 2^128, as fields and as a basis for the Chinese remainder theorem.

use crate::{Nat, Ring, Vector, words};

/// Each prime is 2^128 less one of these.
const OFFSETS: [u16; 50] = [
    159, 173, 233, 237, 275, 357, 675, 713, 797, 1193, 1305, 1407, 1409, 1419, 1479, 1487, 1535,
    1575, 1679, 1685, 1799, 1857, 1869, 1935, 1953, 1979, 2045, 2123, 2187, 2355, 2459, 2477, 2487,
    2717, 3305, 3309, 3359, 3407, 3459, 3465, 3515, 3627, 3837, 3845, 3885, 3989, 4187, 4229, 4277,
    4349,
];

/// The field modulo a prime just below 2^128.
#[derive(Clone, Copy)]
pub struct WidePrime {
    offset: u64,
}

impl WidePrime {
    /// The largest primes, one for every 128 of `bits`. Their product is a hair below a power of 2.
    ///
    /// # Panics
    /// If `bits` exceeds 6,400.
    pub fn covering(bits: usize) -> Vec<Self> {
        OFFSETS[..bits.div_ceil(128)].iter().map(|&offset| Self { offset: offset.into() }).collect()
    }

    /// The prime.
    #[inline]
    pub fn value(self) -> u128 {
        u128::from(self.offset).wrapping_neg()
    }

    /// The residue of any number.
    #[inline]
    pub fn reduce(self, number: u128) -> u128 {
        number.wrapping_add(self.offset_if(number.overflowing_add(self.offset.into()).1))
    }

    /// The sum of two residues.
    #[inline]
    pub fn add(self, left: u128, right: u128) -> u128 {
        self.sub(left, self.value() - right)
    }

    /// The difference of two residues.
    #[inline]
    pub fn sub(self, left: u128, right: u128) -> u128 {
        let (difference, borrow) = left.overflowing_sub(right);
        difference.wrapping_sub(self.offset_if(borrow))
    }

    /// The residue of the sum of the products of any numbers.
    #[inline]
    pub fn dot(self, terms: impl IntoIterator<Item = (u128, u128)>) -> u128 {
        let mut low = 0;
        let mut high = 0u128;
        let mut top = 0;
        for (left, right) in terms {
            let (carry, overflow);
            (low, carry) = left.carrying_mul(right, low);
            (high, overflow) = high.overflowing_add(carry);
            top += u128::from(overflow);
        }
        self.fold(self.fold(top, high), low)
    }

    /// The residue of the number with these words.
    pub fn residue(self, words: &[u64]) -> u128 {
        let pair = |pair: &[u64]| pair.iter().rev().fold(0, |sum, &w| sum << 64 | u128::from(w));
        words.chunks(2).rev().fold(0, |high, low| self.fold(high, pair(low)))
    }

    /// The product of `primes`.
    pub fn product(primes: &[Self]) -> Nat {
        primes.iter().fold(Nat::from(1), |all, prime| &all * &prime.as_nat()).trimmed_vartime()
    }

    /// The numbers that have these `residues`: for each in turn, one modulo each of `primes`.
    pub fn join(primes: &[Self], residues: &[u128]) -> Vector {
        let ring = Ring::new(&Self::product(primes));
        let element = |prime: Nat| {
            let cofactor = ring.modulus().div_rem_vartime(&prime).0;
            let inverse = cofactor.div_rem_vartime(&prime).1.invert(&prime);
            ring.product(&cofactor, &inverse.expect("the primes are distinct"))
        };
        let basis: Vec<Nat> = primes.iter().map(Self::as_nat).map(element).collect();
        let mut sums = Vector::zeros(ring.width() + 3, residues.len() / primes.len());
        for (sum, residues) in sums.rows_mut().zip(residues.chunks_exact(primes.len())) {
            for (element, &residue) in basis.iter().zip(residues) {
                words::add_product(sum, element.words(), &halves(residue));
            }
        }
        ring.reduce(&sums)
    }

    fn as_nat(&self) -> Nat {
        Nat::from_words(&halves(self.value()))
    }

    /// The residue of 2^128 `high` + `low`.
    #[inline]
    fn fold(self, high: u128, low: u128) -> u128 {
        let (low, high) = high.carrying_mul(self.offset.into(), low);
        self.add(self.reduce(low), high * u128::from(self.offset))
    }

    #[inline]
    fn offset_if(self, condition: bool) -> u128 {
        (self.offset & words::mask(condition)).into()
    }
}

fn halves(number: u128) -> [u64; 2] {
    [number as u64, (number >> 64) as u64]
}
