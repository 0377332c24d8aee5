//! Trial division of public numbers.
//!
//! Primes are packed into word-sized products. Hensel's division by a product leaves a residue
//! that a prime divides exactly when it divides the number, and no division instruction is run.

#[cfg(target_arch = "x86_64")]
mod ifma;
#[cfg(target_arch = "x86_64")]
mod narrow;

use std::sync::LazyLock;

use rayon::prelude::*;

use crate::Vector;
use crate::kernel::Kernel;
#[cfg(target_arch = "x86_64")]
use crate::kernel::Kind;
use crate::small_primes::{self, Divisor};

/// The largest bound for trial division.
pub const TRIAL_DIVISION_LIMIT: u64 = 1 << 20;

/// Products divided side by side, to hide the multiplier's latency.
const CHAINS: usize = 4;

/// Numbers that one thread takes at once.
const TASK: usize = 64;

static PRIMES: LazyLock<Vec<u64>> =
    LazyLock::new(|| small_primes::odd_primes_below(TRIAL_DIVISION_LIMIT as usize));

static PACKS: LazyLock<Vec<Pack>> = LazyLock::new(|| {
    let pack = |run: &[u64]| Pack {
        product: Divisor::new(run.iter().product()),
        primes: std::array::from_fn(|index| Divisor::new(run[index.min(run.len() - 1)])),
    };
    small_primes::runs(&PRIMES, 3, 64).map(pack).collect()
});

struct Pack {
    product: Divisor,
    primes: [Divisor; 3],
}

impl Kernel {
    /// For each number, its least odd prime factor below `bound`, if it has one.
    ///
    /// # Panics
    /// If `bound` exceeds [`TRIAL_DIVISION_LIMIT`].
    pub fn small_factors_vartime(self, numbers: &Vector, bound: u64) -> Vec<Option<u64>> {
        assert!(bound <= TRIAL_DIVISION_LIMIT, "the table of primes is too short");
        let factors = |rows: &[&[u64]]| match self.0 {
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            // SAFETY: `Kernel::available` makes this kind only where the instructions exist.
            Kind::Ifma => unsafe { ifma::least_factors(rows, bound) },
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(cpu) => narrow::least_factors(cpu, rows, bound),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(cpu) => narrow::least_factors(cpu, rows, bound),
            _ => rows.iter().map(|row| portable(row, bound)).collect::<Vec<_>>(),
        };
        let rows: Vec<&[u64]> = numbers.rows().collect();
        let found = rows.par_chunks(TASK).flat_map_iter(factors);
        found.map(|factor| factor.filter(|&prime| prime < bound)).collect()
    }
}

impl Vector {
    /// Whether `factor` is odd, above 1, and divides the number at `index`.
    pub fn has_odd_factor_vartime(&self, index: usize, factor: u64) -> bool {
        let divisor = Divisor::new(factor);
        let residue =
            self.row(index).iter().fold(0, |carry, &word| divisor.hensel_step(carry, word));
        factor > 1 && factor % 2 == 1 && divisor.divides(residue)
    }
}

/// The least factor, looking at least as far as `bound`.
fn portable(number: &[u64], bound: u64) -> Option<u64> {
    let mut groups = PACKS.chunks(CHAINS).take_while(|group| group[0].primes[0].value() < bound);
    groups.find_map(|group| {
        let packs: [&Pack; CHAINS] = std::array::from_fn(|i| &group[i.min(group.len() - 1)]);
        let mut residues = [0; CHAINS];
        for &word in number {
            for (residue, pack) in residues.iter_mut().zip(packs) {
                *residue = pack.product.hensel_step(*residue, word);
            }
        }
        packs.into_iter().zip(residues).find_map(|(pack, residue)| {
            pack.primes.iter().find(|prime| prime.divides(residue)).map(|prime| prime.value())
        })
    })
}
