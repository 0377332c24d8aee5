//! The product of the first odd primes, and uniform units modulo it.

use std::sync::OnceLock;

use crate::small_primes::{self, Divisor};
use crate::{Nat, Ring, Rng, SmallPrime, Vector, words};

/// A product M of the first odd primes.
pub struct Smooth {
    ring: Ring,
    factors: Vec<Factor>,
    /// For each prime. Few users need them.
    coordinates: OnceLock<Vec<Coordinate>>,
}

/// One residue of one number, which is to become that of another number.
pub struct Replacement<'a> {
    /// Of the number in its vector.
    pub index: usize,
    /// The place of the prime among those of M.
    pub prime: usize,
    /// The words of the other number, which are no more than those of M.
    pub source: &'a [u64],
}

/// What it takes to read and to set a number's residue modulo one prime.
struct Coordinate {
    prime: SmallPrime,
    /// 2^(32i) modulo the prime.
    weights: Vec<u64>,
    /// 1 modulo this prime, and 0 modulo the others.
    unit: Nat,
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
        Self { ring: Ring::new(&product), factors, coordinates: OnceLock::new() }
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

    /// For each prime, the indices of the public `numbers` that it divides, in order.
    pub fn zeros_vartime(&self, numbers: &Vector) -> Vec<Vec<usize>> {
        let mut zeros = Vec::new();
        for factor in &self.factors {
            let divisor = Divisor::new(factor.value);
            // The residue times a unit.
            let carry =
                |row: &[u64]| row.iter().fold(0, |carry, &word| divisor.hensel_step(carry, word));
            let carries: Vec<u64> = numbers.rows().map(carry).collect();
            let of = |prime: &Divisor| {
                (0..carries.len()).filter(|&at| prime.divides(carries[at])).collect()
            };
            zeros.extend(factor.primes.iter().map(of));
        }
        zeros
    }

    /// `numbers` with some residues replaced, each at most once. Only which ones is public.
    pub fn replace_residues<'a>(
        &self,
        numbers: &Vector,
        replacements: impl Iterator<Item = Replacement<'a>>,
    ) -> Vector {
        let coordinates = self.coordinates.get_or_init(|| {
            self.primes().map(|prime| Coordinate::new(prime, &self.ring)).collect()
        });
        let mut sums = numbers.resized(self.ring.width() + 1);
        for Replacement { index, prime, source } in replacements {
            let coordinate = &coordinates[prime];
            let [old, new] = [numbers.row(index), source].map(|words| coordinate.residue(words));
            let step = new + u64::from(coordinate.prime.value()) - old;
            words::add_product(sums.row_mut(index), coordinate.unit.words(), &[step]);
        }
        self.ring.reduce(&sums)
    }
}

impl Coordinate {
    fn new(prime: u64, ring: &Ring) -> Self {
        let weights = std::iter::successors(Some(1), |weight| Some((weight << 32) % prime));
        let cofactor = ring.modulus().div_rem_vartime(&prime.into()).0.resized(ring.width());
        let mut coordinate = Self {
            prime: SmallPrime::new(prime),
            weights: weights.take(2 * ring.width()).collect(),
            unit: cofactor,
        };
        let residue = coordinate.residue(coordinate.unit.words());
        let inverse =
            (1..prime).find(|inverse| inverse * residue % prime == 1).expect("the primes differ");
        coordinate.unit = (&coordinate.unit * inverse).resized(ring.width());
        coordinate
    }

    fn residue(&self, words: &[u64]) -> u64 {
        let terms = words.iter().zip(self.weights.as_chunks().0);
        let sum =
            terms.map(|(word, [low, high])| (word & 0xffff_ffff) * low + (word >> 32) * high).sum();
        self.prime.reduce(sum).into()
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
