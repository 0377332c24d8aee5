//! Small odd primes, and their products that fit a word.

use crate::words;

/// The odd primes below `bound`, by the sieve of Eratosthenes.
pub fn odd_primes_below(bound: usize) -> Vec<u64> {
    // Index i stands for 2i + 1.
    let mut composite = vec![false; bound / 2];
    for index in 1..bound.isqrt().div_ceil(2) {
        let prime = 2 * index + 1;
        if !composite[index] {
            composite.iter_mut().skip(prime * prime / 2).step_by(prime).for_each(|c| *c = true);
        }
    }
    (1..bound / 2).filter(|&index| !composite[index]).map(|index| 2 * index as u64 + 1).collect()
}

/// Cuts `primes` into runs of at most `most` whose products stay below 2^`bits`.
pub fn runs(mut primes: &[u64], most: usize, bits: u32) -> impl Iterator<Item = &[u64]> {
    std::iter::from_fn(move || {
        let mut product = 1;
        let fits = |&&prime: &&u64| {
            product *= u128::from(prime);
            product >> bits == 0
        };
        let length = primes.iter().take(most).take_while(fits).count();
        primes.split_off(..length).filter(|run| !run.is_empty())
    })
}

/// An odd number prepared to test words for divisibility without dividing.
#[derive(Clone, Copy)]
pub struct Divisor {
    odd: u64,
    inverse: u64,
}

impl Divisor {
    pub fn new(odd: u64) -> Self {
        Self { odd, inverse: words::inverse(odd) }
    }

    /// Multiplying by the inverse divides exactly when multiplying back does not overflow.
    #[inline]
    pub fn divides(self, word: u64) -> bool {
        word.wrapping_mul(self.inverse).carrying_mul(self.odd, 0).1 == 0
    }

    /// One step of Hensel's division, from the low word up. After the last word the carry is a
    /// unit times the number, modulo this divisor.
    #[inline]
    pub fn hensel_step(self, carry: u64, word: u64) -> u64 {
        let (difference, borrow) = word.overflowing_sub(carry);
        difference.wrapping_mul(self.inverse).carrying_mul(self.odd, 0).1 + u64::from(borrow)
    }

    pub fn value(self) -> u64 {
        self.odd
    }
}
