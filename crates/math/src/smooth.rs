//! The product of the first odd primes, and uniform units modulo it.

use crate::small_primes::{self, Divisor};
use crate::{Nat, Ring, Rng, Vector, words};

/// A product M of the first odd primes.
pub struct Smooth {
    ring: Ring,
    factors: Vec<Factor>,
}

/// A factor of M that fits a word.
struct Factor {
    value: u64,
    primes: Vec<Divisor>,
    cofactor: Nat,
}

impl Smooth {
    /// The largest such product that does not exceed `limit`, which is at least 3.
    pub fn up_to(limit: &Nat) -> Self {
        // The primes below x multiply to more than 2^x, from x = 31 on.
        let mut primes = small_primes::odd_primes_below(limit.bits() + 64);
        let mut product = Nat::from(1);
        let mut count = 0;
        while &product * primes[count] <= *limit {
            product = (&product * primes[count]).trimmed_vartime();
            count += 1;
        }
        primes.truncate(count);

        let factor = |run: &[u64]| {
            let value = run.iter().product();
            let cofactor = product.div_rem_vartime(&Nat::from(value)).0;
            Factor { value, primes: run.iter().copied().map(Divisor::new).collect(), cofactor }
        };
        let factors = small_primes::runs(&primes, usize::MAX, 64).map(factor).collect();
        Self { ring: Ring::new(&product), factors }
    }

    /// The integers modulo M.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// The primes of M, in order.
    pub fn primes(&self) -> impl Iterator<Item = u64> {
        self.factors.iter().flat_map(|factor| factor.primes.iter().map(|prime| prime.value()))
    }

    /// `len` uniform units modulo M.
    ///
    /// Each is a sum over M's factors of a uniform unit times the cofactor. Modulo one factor
    /// only its own term is left, and a cofactor merely permutes the units.
    pub fn random_units(&self, rng: &mut Rng, len: usize) -> Vector {
        let mut sums = Vector::zeros(self.ring.width() + 1, len);
        for sum in sums.rows_mut() {
            for factor in &self.factors {
                words::add_product(sum, factor.cofactor.words(), &[factor.random_unit(rng)]);
            }
        }
        self.ring.reduce(&sums)
    }
}

impl Factor {
    /// The draw that is kept has gone through every test, so its time tells nothing.
    fn random_unit(&self, rng: &mut Rng) -> u64 {
        loop {
            let draw = rng.word_up_to(self.value - 1);
            if !self.primes.iter().any(|prime| prime.divides(draw)) {
                return draw;
            }
        }
    }
}
