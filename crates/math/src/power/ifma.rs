//! Eight exponentiations at once, on the products of [`super::montgomery`].

use std::arch::x86_64::{
    _mm512_and_si512, _mm512_or_si512, _mm512_set1_epi64, _mm512_setzero_si512, _mm512_srai_epi64,
    _mm512_sub_epi64, _mm512_xor_si512,
};
use std::array::from_fn;
use std::hint::black_box;

use super::ladder::WINDOW;
use super::montgomery::{BLOCK, Block, Montgomery};
use super::{Power, PowerOfTwo};
use crate::lanes::{LIMB_BITS, LIMB_MASK, Lanes, pack, unpack};
use crate::{Nat, Vector, words};

/// Each secret bit doubles a lane inside the squaring's carry pass, so nothing else is multiplied.
#[target_feature(enable = "avx512f,avx512ifma")]
pub fn powers_of_two(powers: &[PowerOfTwo; 8], exponent_bits: usize) -> [Nat; 8] {
    let moduli = Moduli::new(powers.map(|power| power.modulus));
    let mut columns = Number::zero(2 * moduli.blocks);
    let mut montgomery = moduli.montgomery(&mut columns);

    let mut value = moduli.to_montgomery([&Nat::from(1); 8]);
    for bit in (0..exponent_bits).rev() {
        let doubling =
            pack(from_fn(|lane| words::bit_field(powers[lane].exponent.words(), bit, 1)));
        montgomery.square(&mut value.0, doubling);
    }
    moduli.retrieve(&mut montgomery, value)
}

/// A fixed window, whose whole table is read for every digit.
#[target_feature(enable = "avx512f,avx512ifma")]
pub fn powers(powers: &[Power; 8], exponent_bits: usize) -> [Nat; 8] {
    let moduli = Moduli::new(powers.map(|power| power.modulus));
    let mut columns = Number::zero(2 * moduli.blocks);
    let mut montgomery = moduli.montgomery(&mut columns);

    let window = if exponent_bits > 768 { 5 } else { 4 };
    let mut table = vec![
        moduli.to_montgomery([&Nat::from(1); 8]),
        moduli.to_montgomery(powers.map(|power| power.base)),
    ];
    for index in 2..1 << window {
        let mut entry = table[index - 1].clone();
        montgomery.multiply(&mut entry.0, &table[1].0);
        table.push(entry);
    }

    let mut value = table[0].clone();
    let mut factor = Number::zero(moduli.blocks);
    for start in (0..exponent_bits).step_by(window).rev() {
        if start + window < exponent_bits {
            (0..window).for_each(|_| montgomery.square(&mut value.0, _mm512_setzero_si512()));
        }
        let digit = |lane: usize| words::bit_field(powers[lane].exponent.words(), start, window);
        look_up(&table, pack(from_fn(digit)), &mut factor);
        montgomery.multiply(&mut value.0, &factor.0);
    }
    moduli.retrieve(&mut montgomery, value)
}

/// Each lane's base to every exponent, from the low digits up.
#[target_feature(enable = "avx512f,avx512ifma")]
pub fn power_table<const IS_SECRET: bool>(
    modulus: &Nat,
    bases: [&Nat; 8],
    exponents: &[Nat],
    exponent_bits: usize,
) -> [Vector; 8] {
    let moduli = Moduli::new([modulus; 8]);
    let mut columns = Number::zero(2 * moduli.blocks);
    let mut montgomery = moduli.montgomery(&mut columns);

    let one = moduli.to_montgomery([&Nat::from(1); 8]);
    let mut table = vec![one.clone(); 1 << WINDOW];
    let mut values = vec![one; exponents.len()];
    let mut weight = moduli.to_montgomery(bases);
    let mut factor = Number::zero(moduli.blocks);
    for start in (0..exponent_bits).step_by(WINDOW) {
        factor.0.copy_from_slice(&weight.0);
        for entry in &mut table[1..] {
            entry.0.copy_from_slice(&weight.0);
            montgomery.multiply(&mut weight.0, &factor.0);
        }
        for (value, exponent) in values.iter_mut().zip(exponents) {
            let digit = words::bit_field(exponent.words(), start, WINDOW);
            if IS_SECRET {
                look_up(&table, pack([digit; 8]), &mut factor);
                montgomery.multiply(&mut value.0, &factor.0);
            } else if digit != 0 {
                montgomery.multiply(&mut value.0, &table[digit as usize].0);
            }
        }
    }
    let powers: Vec<[Nat; 8]> =
        values.into_iter().map(|value| moduli.retrieve(&mut montgomery, value)).collect();
    from_fn(|lane| Vector::from_nats(modulus.width(), powers.iter().map(|lanes| &lanes[lane])))
}

/// Gives each lane of `found` the entry of `table` at that lane's digit.
#[target_feature(enable = "avx512f,avx512ifma")]
fn look_up(table: &[Number], digits: Lanes, found: &mut Number) {
    // Hidden, or the optimiser would make masked loads, which need not touch every entry.
    let masks: [Lanes; 32] = black_box(from_fn(|index| {
        let difference = _mm512_xor_si512(digits, _mm512_set1_epi64(index as i64));
        _mm512_srai_epi64::<63>(_mm512_sub_epi64(difference, _mm512_set1_epi64(1)))
    }));
    for (index, found) in found.0.iter_mut().enumerate() {
        let mut block = [_mm512_setzero_si512(); BLOCK];
        for (entry, &mask) in table.iter().zip(&masks) {
            for (limb, &candidate) in block.iter_mut().zip(&entry.0[index]) {
                *limb = _mm512_or_si512(*limb, _mm512_and_si512(candidate, mask));
            }
        }
        *found = block;
    }
}

/// Eight moduli, in the length that the longest needs.
struct Moduli<'a> {
    each: [&'a Nat; 8],
    blocks: usize,
    limbs: Number,
}

impl<'a> Moduli<'a> {
    fn new(each: [&'a Nat; 8]) -> Self {
        let bits = each.iter().map(|modulus| modulus.bits()).fold(0, usize::max);
        let blocks = (bits + 4).div_ceil(BLOCK * LIMB_BITS);
        assert!(blocks <= 48, "longer moduli could overflow a column");
        Self { each, blocks, limbs: Number::from_nats(each, blocks) }
    }

    fn montgomery<'b>(&'b self, columns: &'b mut Number) -> Montgomery<'b> {
        let negated_inverse = |modulus: &Nat| words::inverse(modulus.words()[0]).wrapping_neg();
        Montgomery {
            modulus: &self.limbs.0,
            negated_inverse: pack(self.each.map(|modulus| negated_inverse(modulus) & LIMB_MASK)),
            columns: &mut columns.0,
        }
    }

    fn to_montgomery(&self, values: [&Nat; 8]) -> Number {
        let shifted = values.map(|value| value << (self.blocks * BLOCK * LIMB_BITS));
        let reduced: [Nat; 8] = from_fn(|lane| shifted[lane].div_rem_vartime(self.each[lane]).1);
        Number::from_nats(reduced.each_ref(), self.blocks)
    }

    #[target_feature(enable = "avx512f,avx512ifma")]
    fn retrieve(&self, montgomery: &mut Montgomery, mut value: Number) -> [Nat; 8] {
        // A product with one is at most the modulus.
        montgomery.multiply(&mut value.0, &Number::from_nats([&Nat::from(1); 8], self.blocks).0);
        from_fn(|lane| {
            let mut result = value.lane(lane, self.each[lane].width());
            words::reduce_once(result.0.as_mut_words(), false, self.each[lane].words());
            result
        })
    }
}

/// Eight numbers in limbs, wiped on drop.
#[derive(Clone)]
struct Number(Vec<Block>);

impl Number {
    fn zero(blocks: usize) -> Self {
        Self(vec![[pack([0; 8]); BLOCK]; blocks])
    }

    fn from_nats(numbers: [&Nat; 8], blocks: usize) -> Self {
        let mut number = Self::zero(blocks);
        for (index, limb) in number.0.as_flattened_mut().iter_mut().enumerate() {
            *limb =
                pack(numbers.map(|n| words::bit_field(n.words(), index * LIMB_BITS, LIMB_BITS)));
        }
        number
    }

    fn lane(&self, lane: usize, width: usize) -> Nat {
        let mut number = Nat::from(0).resized(width);
        let words = number.0.as_mut_words();
        for (index, &limb) in self.0.as_flattened().iter().enumerate() {
            let start = index * LIMB_BITS;
            let shifted = u128::from(unpack(limb)[lane]) << (start % 64);
            for (word, half) in words.iter_mut().skip(start / 64).zip([shifted, shifted >> 64]) {
                *word |= half as u64;
            }
        }
        number
    }
}

impl Drop for Number {
    fn drop(&mut self) {
        self.0.fill([pack([0; 8]); BLOCK]);
        zeroize::optimization_barrier(&self.0[..]);
    }
}
