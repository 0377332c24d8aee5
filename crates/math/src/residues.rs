//! Long numbers as their residues modulo the first odd primes, and back.

use crate::{Kernel, Nat, Ring, Vector, Wiped, small_primes, words};

/// A prime that fits 15 bits, prepared to reduce without dividing.
#[derive(Clone, Copy)]
pub struct SmallPrime {
    value: u16,
    reciprocal: u64,
}

impl SmallPrime {
    pub(crate) fn new(value: u64) -> Self {
        assert!(value < 1 << 15, "the prime is too large");
        Self { value: value as u16, reciprocal: u64::MAX / value }
    }

    /// The prime.
    #[inline]
    pub fn value(self) -> u16 {
        self.value
    }

    /// The bits in a residue.
    #[inline]
    pub fn bits(self) -> usize {
        self.value.ilog2() as usize + 1
    }

    /// The residue of a number below 2^63.
    #[inline]
    pub fn reduce(self, number: u64) -> u16 {
        let prime = u64::from(self.value);
        let excess =
            (number - number.carrying_mul(self.reciprocal, 0).1 * prime).wrapping_sub(prime);
        excess.wrapping_add(prime & words::mask(excess >> 63 == 1)) as u16
    }
}

/// The first odd primes, as a basis for the Chinese remainder theorem.
pub struct Residues {
    ring: Ring,
    primes: Vec<SmallPrime>,
    /// For each prime, the half words of the number that is 1 modulo it and 0 modulo the others.
    basis: Vec<u32>,
    /// For each half word of a number, its weight modulo each prime.
    weights: Vec<u32>,
}

impl Residues {
    /// The fewest of the first odd primes whose product is at least `bound`.
    ///
    /// # Panics
    /// If `bound` has more than 45,000 bits.
    pub fn covering(bound: &Nat) -> Self {
        // The primes below x multiply to more than 2^x, from x = 31 on.
        let mut product = Nat::from(1);
        let is_needed = |&prime: &u64| {
            let is_needed = product < *bound || product.is_one();
            product = (&product * prime).trimmed_vartime();
            is_needed
        };
        let primes = small_primes::odd_primes_below(bound.bits() + 64);
        Self::new(primes.into_iter().take_while(is_needed).collect())
    }

    /// The odd primes below `bound`, which is from 4 to 2^15.
    pub fn below(bound: usize) -> Self {
        Self::new(small_primes::odd_primes_below(bound))
    }

    fn new(primes: Vec<u64>) -> Self {
        let product = |product: Nat, &prime: &u64| (&product * prime).trimmed_vartime();
        let ring = Ring::new(&primes.iter().fold(Nat::from(1), product));
        let element = |&prime: &u64| {
            let cofactor = ring.modulus().div_rem_vartime(&Nat::from(prime)).0;
            let residue = cofactor.div_rem_vartime(&Nat::from(prime)).1.words()[0];
            &cofactor * (1..prime).find(|x| x * residue % prime == 1).expect("it is a unit")
        };
        let basis =
            Vector::from_nats(ring.width(), &primes.iter().map(element).collect::<Vec<_>>());
        let basis = basis.rows().flat_map(halves).collect();
        let mut weights = vec![1; primes.len()];
        for index in 0..(2 * ring.width() - 1) * primes.len() {
            weights.push(((u64::from(weights[index]) << 32) % primes[index % primes.len()]) as u32);
        }
        Self { ring, primes: primes.into_iter().map(SmallPrime::new).collect(), basis, weights }
    }

    /// The integers modulo the primes' product.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// In order.
    pub fn primes(&self) -> &[SmallPrime] {
        &self.primes
    }

    /// For each number in turn, its residue modulo each prime.
    pub fn split(&self, numbers: &Vector) -> Wiped<u16> {
        if numbers.width() > self.ring.width() {
            return self.split(&self.ring.reduce(numbers));
        }
        let count = self.primes.len();
        let mut all = Wiped::zeros(numbers.len() * count);
        let mut sums = Wiped::<u64>::zeros(count);
        for (residues, number) in all.chunks_exact_mut(count).zip(numbers.rows()) {
            combine(&mut sums, halves(number), &self.weights);
            for ((residue, &sum), prime) in residues.iter_mut().zip(&*sums).zip(&self.primes) {
                *residue = prime.reduce(sum);
            }
        }
        all
    }

    /// The inverse of [`Self::split`]: Σ residueᵢ·basisᵢ, modulo the primes' product.
    pub fn join(&self, residues: &[u16]) -> Vector {
        let count = self.primes.len();
        let width = self.ring.width();
        let number = |index: usize, number: &mut [u64], sums: &mut Wiped<u64>| {
            let own = &residues[index * count..][..count];
            combine(sums, own.iter().map(|&residue| residue.into()), &self.basis);
            let mut carry = 0;
            for (word, &[low, high]) in number.iter_mut().zip(sums.as_chunks().0) {
                carry += u128::from(low) + (u128::from(high) << 32);
                *word = carry as u64;
                carry >>= 64;
            }
            number[width] = carry as u64;
        };
        let scratch = || Wiped::zeros(2 * width);
        self.ring.reduce(&Vector::build(width + 1, residues.len() / count, scratch, number))
    }
}

/// Sets `sums` to the sum of each factor times its row of `matrix`. One side has 15 bits at most.
#[inline]
fn combine(sums: &mut [u64], factors: impl Iterator<Item = u32>, matrix: &[u32]) {
    sums.fill(0);
    Kernel::chosen().vectorised(
        #[inline(always)]
        || {
            for (factor, row) in factors.zip(matrix.chunks_exact(sums.len())) {
                for (sum, &entry) in sums.iter_mut().zip(row) {
                    *sum += u64::from(factor) * u64::from(entry);
                }
            }
        },
    );
}

fn halves(words: &[u64]) -> impl Iterator<Item = u32> {
    (0..2 * words.len()).map(|half| (words[half / 2] >> (half % 2 * 32)) as u32)
}
