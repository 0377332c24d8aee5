//! Trial division with 32-bit multipliers: a prime in each lane, and many numbers for each vector.
//!
//! A block of limbs times powers of 2^-32 adds up without overflow, so each limb costs one product.
//! The powers take less time to make than to fetch from a table, since all the numbers share them.

use std::array::from_fn;
use std::sync::LazyLock;

use super::PRIMES;
use crate::registers::Registers;
use crate::words;

const BLOCK: usize = 16;

/// Each prime, and minus its inverse modulo 2^32.
static DIVISORS: LazyLock<Vec<[u32; 2]>> = LazyLock::new(|| {
    let divisor = |&prime: &u64| [prime as u32, words::inverse(prime).wrapping_neg() as u32];
    PRIMES.iter().map(divisor).collect()
});

/// The least factor of each number, looking at least as far as `bound`.
pub fn least_factors<R: Registers>(cpu: R, numbers: &[&[u64]], bound: u64) -> Vec<Option<u64>> {
    let mut found = vec![None; numbers.len()];
    let mut left: Vec<_> = numbers.iter().map(|number| blocks(number)).enumerate().collect();
    cpu.run(
        #[inline(always)]
        || {
            for group in DIVISORS.chunks(R::LANES) {
                if left.is_empty() || u64::from(group[0][0]) >= bound {
                    break;
                }
                let divisors = Divisors::new(cpu, group);
                for place in (0..left.len()).rev() {
                    if let Some(prime) = divisors.least_factor(&left[place].1) {
                        found[left.swap_remove(place).0] = Some(prime);
                    }
                }
            }
        },
    );
    found
}

fn blocks(number: &[u64]) -> Vec<[u64; BLOCK]> {
    let limb = |words: &[u64], at: usize| {
        words.get(at / 2).map_or(0, |word| word >> (at % 2 * 32) & u64::from(u32::MAX))
    };
    number.chunks(BLOCK / 2).map(|words| from_fn(|at| limb(words, at))).collect()
}

struct Divisors<R: Registers> {
    cpu: R,
    primes: R::Lanes,
    inverses: R::Lanes,
    /// 2^(-32 i), as a number from 1 to the prime.
    powers: [R::Lanes; BLOCK + 1],
}

impl<R: Registers> Divisors<R> {
    #[inline(always)]
    fn new(cpu: R, group: &[[u32; 2]]) -> Self {
        let primes = R::pack(|lane| group[lane.min(group.len() - 1)][0].into());
        let inverses = R::pack(|lane| group[lane.min(group.len() - 1)][1].into());
        let mut this = Self { cpu, primes, inverses, powers: [R::pack(|_| 1); BLOCK + 1] };
        for index in 0..BLOCK {
            this.powers[index + 1] = this.reduce(this.powers[index]);
        }
        this
    }

    #[inline(always)]
    fn least_factor(&self, blocks: &[[u64; BLOCK]]) -> Option<u64> {
        // A unit times the number so far. It stays positive, and below 2^57.
        let cpu = self.cpu;
        let mut residues = self.primes;
        for block in blocks {
            let mut sum = cpu.multiply(residues, self.powers[BLOCK]);
            sum = cpu.multiply_add(sum, self.high(residues), self.powers[BLOCK - 1]);
            for (at, &limb) in block.iter().enumerate() {
                sum = cpu.multiply_add(sum, R::pack(|_| limb), self.powers[BLOCK - 1 - at]);
            }
            residues = sum;
        }
        let residues = self.reduce(self.reduce(residues));
        // Each is now from 1 to its prime, so only a multiple carries.
        let complements = R::pack(|lane| (1 << 32) - R::lane(self.primes, lane));
        let carries = self.high(cpu.add(residues, complements));
        let mut any = 0;
        for lane in 0..R::LANES {
            any |= R::lane(carries, lane);
        }
        if any == 0 {
            return None;
        }
        let lane = (0..R::LANES).find(|&lane| R::lane(carries, lane) != 0)?;
        Some(R::lane(self.primes, lane))
    }

    /// Montgomery's division by 2^32.
    #[inline(always)]
    fn reduce(&self, lanes: R::Lanes) -> R::Lanes {
        let quotients = self.cpu.multiply(lanes, self.inverses);
        self.high(self.cpu.multiply_add(lanes, quotients, self.primes))
    }

    #[inline(always)]
    fn high(&self, lanes: R::Lanes) -> R::Lanes {
        self.cpu.shift_right(lanes, R::pack(|_| 32))
    }
}
