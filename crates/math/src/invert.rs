//! Constant-time inversion, by the division steps of Bernstein and Yang, "Fast constant-time gcd
//! computation and modular inversion". It is here because every threshold signature takes one, and
//! `crypto-bigint`'s takes four times as long.
//!
//! From δ = 1, f = the modulus and g = the number, each step is
//!
//! ```text
//! (δ, f, g) → (1 − δ, g, (g − f)/2)              if δ > 0 and g is odd,
//! (δ, f, g) → (1 + δ, f, (g + (g mod 2)·f)/2)    otherwise.
//! ```
//!
//! The same linear steps, modulo the modulus, take (d, e) on from (0, 1). So f ≡ d·number and
//! g ≡ e·number throughout. In the end g = 0 and f = ±gcd, and if f = ±1 the inverse is f·d.

use crate::valgrind::declassify;
use crate::{Nat, Wiped, words};

/// The bits in a limb, and the steps that one limb decides.
const STEPS: usize = 62;
const LOW: i64 = (1 << STEPS) - 1;

/// A signed number. Only its top limb may be negative.
type Limbs = Wiped<i64>;

/// Takes (f, g) to 2^[`STEPS`] times their next values. A row's sizes add up to at most that factor.
type Matrix = [[i64; 2]; 2];

impl Nat {
    /// The inverse modulo a non-zero `modulus`, if there is one. Whether there is, is no secret.
    pub fn invert(&self, modulus: &Self) -> Option<Self> {
        let reduced = self.div_rem(modulus).1;
        match modulus.is_odd() {
            true => modulo_odd(&reduced, modulus),
            false => reduced.0.invert_mod(&modulus.nonzero()).into_option().map(Self),
        }
    }
}

/// The inverse of a reduced `number`, if it has one. Either operand may be secret.
fn modulo_odd(number: &Nat, modulus: &Nat) -> Option<Nat> {
    let bits = 64 * modulus.width();
    // The paper's Theorem 11.2: after so many steps g is 0, and f is the gcd or its negative.
    let batches = ((49 * bits + 57) / 17).div_ceil(STEPS);
    let split = |number: &Nat| {
        let limb = |index| words::bit_field(number.words(), STEPS * index, STEPS) as i64;
        Limbs::from_fn(bits / STEPS + 2, limb)
    };
    let modulus_limbs = split(modulus);
    let negated_inverse = words::inverse(modulus.words()[0]).wrapping_neg() as i64;

    let mut delta = 1;
    let mut f = modulus_limbs.clone();
    let mut g = split(number);
    let mut d = Limbs::zeros(modulus_limbs.len());
    let mut e = split(&Nat::from(1));
    for _ in 0..batches {
        let matrix = steps(&mut delta, f[0], g[0]);
        apply(matrix, [&mut f, &mut g], [0; 2], &modulus_limbs);
        // These multiples of the modulus make the next d and e divisible by 2^STEPS.
        let multiples = matrix.map(|[u, v]| {
            let low = u.wrapping_mul(d[0]).wrapping_add(v.wrapping_mul(e[0]));
            low.wrapping_mul(negated_inverse) & LOW
        });
        apply(matrix, [&mut d, &mut e], multiples, &modulus_limbs);
    }

    // Each batch has added less than the modulus to the size of d.
    let sign = f[f.len() - 1] >> 63 | 1;
    let inverse = join(&d, sign, &modulus_limbs, batches as i64 + 1).div_rem(modulus).1;
    declassify(join(&f, sign, &modulus_limbs, 0).is_one()).then_some(inverse)
}

/// [`STEPS`] division steps, from the lowest limbs of f, which is odd, and of g.
fn steps(delta: &mut i64, mut f: i64, mut g: i64) -> Matrix {
    let [[mut u, mut v], [mut q, mut r]]: Matrix = [[1, 0], [0, 1]];
    for _ in 0..STEPS {
        let is_odd = words::mask(g & 1 == 1) as i64;
        let swaps = is_odd & words::mask(*delta > 0) as i64;
        // The second becomes the sum, or in a swap the difference. In a swap, the first then
        // becomes the old second.
        let step = |first: &mut i64, second: &mut i64| {
            *second = second.wrapping_add((*first ^ swaps).wrapping_sub(swaps) & is_odd);
            *first = first.wrapping_add(*second & swaps);
        };
        step(&mut f, &mut g);
        step(&mut u, &mut q);
        step(&mut v, &mut r);
        *delta = (*delta ^ swaps) - swaps + 1;
        g >>= 1;
        u <<= 1;
        v <<= 1;
    }
    [[u, v], [q, r]]
}

/// (x, y) = (`matrix`·(x, y) + `multiples`·`modulus`) / 2^[`STEPS`], where the division is exact.
fn apply(matrix: Matrix, [x, y]: [&mut [i64]; 2], multiples: [i64; 2], modulus: &[i64]) {
    let mut sums = [0; 2];
    let top = modulus.len() - 1;
    for index in 0..=top {
        for ((sum, [u, v]), multiple) in sums.iter_mut().zip(matrix).zip(multiples) {
            *sum = (*sum >> STEPS)
                + wide(u, x[index])
                + wide(v, y[index])
                + wide(multiple, modulus[index]);
        }
        if index > 0 {
            [x[index - 1], y[index - 1]] = sums.map(|sum| sum as i64 & LOW);
        }
    }
    [x[top], y[top]] = sums.map(|sum| (sum >> STEPS) as i64);
}

/// `sign` times `number`, plus a `multiple` of `modulus` that leaves it positive.
fn join(number: &[i64], sign: i64, modulus: &[i64], multiple: i64) -> Nat {
    let mut result = Wiped::<u64>::zeros(number.len() + 1);
    let mut sum = 0;
    for (index, (&limb, &modulus)) in number.iter().zip(modulus).enumerate() {
        sum = (sum >> STEPS) + wide(sign, limb) + wide(multiple, modulus);
        let word = STEPS * index / 64;
        let shift = STEPS * index % 64;
        let shifted = ((sum as i64 & LOW) as u128) << shift;
        result[word] |= shifted as u64;
        result[word + 1] |= (shifted >> 64) as u64;
    }
    Nat::from_words(&result)
}

#[inline(always)]
fn wide(left: i64, right: i64) -> i128 {
    i128::from(left) * i128::from(right)
}
