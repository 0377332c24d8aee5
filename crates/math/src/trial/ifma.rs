//! Trial division of one number by eight products of primes at once.

use std::arch::x86_64::{
    _mm512_madd52hi_epu64, _mm512_madd52lo_epu64, _mm512_set1_epi64, _mm512_setzero_si512,
    _mm512_srli_epi64, _mm512_sub_epi64, _mm512_testn_epi64_mask,
};
use std::array::from_fn;
use std::sync::LazyLock;

use super::PRIMES;
use crate::lanes::{LIMB_BITS, Lanes, pack, unpack};
use crate::{small_primes, words};

/// Vectors divided side by side, to hide the multiplier's latency.
const CHAINS: usize = 10;

static GROUPS: LazyLock<Vec<Group>> = LazyLock::new(|| {
    let runs: Vec<&[u64]> = small_primes::runs(&PRIMES, 3, LIMB_BITS as u32).collect();
    runs.chunks(8 * CHAINS).map(Group::new).collect()
});

/// Eight odd numbers, and their inverses modulo 2^52.
#[derive(Clone, Copy)]
struct Divisors {
    odd: Lanes,
    inverse: Lanes,
}

/// Consecutive primes, packed for one pass over a number.
struct Group {
    least_prime: u64,
    products: [Divisors; CHAINS],
    /// The first, second and, where a product has one, third prime of each product.
    primes: Vec<[Divisors; CHAINS]>,
}

impl Group {
    fn new(runs: &[&[u64]]) -> Self {
        let gather = |pick: &dyn Fn(&[u64]) -> u64| {
            from_fn(|chain| {
                let odd = from_fn(|lane| pick(runs[(8 * chain + lane).min(runs.len() - 1)]));
                Divisors { odd: pack(odd), inverse: pack(odd.map(words::inverse)) }
            })
        };
        let slot = |slot: usize| gather(&|run| run[slot.min(run.len() - 1)]);
        Self {
            least_prime: runs[0][0],
            products: gather(&|run| run.iter().product()),
            primes: (0..runs[0].len()).map(slot).collect(),
        }
    }

    #[target_feature(enable = "avx512f,avx512ifma")]
    fn least_factor(&self, limbs: &[u64]) -> Option<u64> {
        let zero = _mm512_setzero_si512();
        let mut residues = [zero; CHAINS];
        for &limb in limbs {
            let limb = _mm512_set1_epi64(limb as i64);
            for (residue, product) in residues.iter_mut().zip(&self.products) {
                let difference = _mm512_sub_epi64(limb, *residue);
                let quotient = _mm512_madd52lo_epu64(zero, difference, product.inverse);
                let borrow = _mm512_srli_epi64::<63>(difference);
                *residue = _mm512_madd52hi_epu64(borrow, quotient, product.odd);
            }
        }

        let mut least = u64::MAX;
        for slot in &self.primes {
            for (primes, residue) in slot.iter().zip(residues) {
                let quotient = _mm512_madd52lo_epu64(zero, residue, primes.inverse);
                let overflow = _mm512_madd52hi_epu64(zero, quotient, primes.odd);
                let dividing = _mm512_testn_epi64_mask(overflow, overflow);
                if dividing != 0 {
                    least = least.min(unpack(primes.odd)[dividing.trailing_zeros() as usize]);
                }
            }
        }
        (least != u64::MAX).then_some(least)
    }
}

/// The least factor of each number, looking at least as far as `bound`.
#[target_feature(enable = "avx512f,avx512ifma")]
pub fn least_factors(numbers: &[&[u64]], bound: u64) -> Vec<Option<u64>> {
    numbers.iter().map(|number| least_factor(number, bound)).collect()
}

#[target_feature(enable = "avx512f,avx512ifma")]
fn least_factor(number: &[u64], bound: u64) -> Option<u64> {
    let limb = |start| words::bit_field(number, start, LIMB_BITS);
    let limbs: Vec<u64> = (0..64 * number.len()).step_by(LIMB_BITS).map(limb).collect();
    let mut groups = GROUPS.iter().take_while(|group| group.least_prime < bound);
    groups.find_map(|group| group.least_factor(&limbs))
}
