//! Almost-Montgomery arithmetic for one modulus in each lane, with 32-bit multipliers.
//!
//! Limbs are so narrow, 28 bits for a modulus of 2048, that a column of a product never overflows
//! before its carry pass. R exceeds 16 times every modulus N, so products of numbers below 4N
//! come out below 2N with no subtraction.

mod columns;
mod karatsuba;

use std::hint::black_box;

use self::columns::{BLOCK, Block, Reduction};
use self::karatsuba::Karatsuba;
use super::ladder::{Arithmetic, Digits, WINDOW};
use crate::registers::Registers;
use crate::{Nat, Wiped, words};

/// Up to a register of moduli, in the length that the longest needs, and the workspace for products.
pub struct Narrow<'a, R: Registers> {
    registers: R,
    moduli: Vec<&'a Nat>,
    limb_bits: usize,
    reduction: Reduction<R>,
    columns: Wiped<Block<R>>,
    karatsuba: Option<Karatsuba<R>>,
}

impl<'a, R: Registers> Narrow<'a, R> {
    pub fn new(registers: R, moduli: Vec<&'a Nat>) -> Self {
        assert!(moduli.len() <= R::LANES, "there are too few lanes");
        let bits = moduli.iter().map(|modulus| modulus.bits()).fold(0, usize::max);
        let blocks_of = |limb_bits: usize| (bits + 4).div_ceil(BLOCK * limb_bits);
        // A column sums one product for each limb, and as many again while it is reduced. Its carry is
        // less than one more.
        let fits = |limb_bits: usize, sums: usize| {
            sums * BLOCK * blocks_of(limb_bits) < 1 << (64 - 2 * limb_bits)
        };
        let widest = |sums| {
            (22..=29).rev().find(|&bits| fits(bits, sums)).expect("it has under ten million bits")
        };
        let carries_first = blocks_of(widest(1)) < blocks_of(widest(2));
        let limb_bits = widest(if carries_first { 1 } else { 2 });
        let blocks = blocks_of(limb_bits);

        let negated_inverse = |modulus: &&Nat| words::inverse(modulus.words()[0]).wrapping_neg();
        let reduction = Reduction {
            modulus: split::<R>(&moduli, limb_bits, blocks),
            negated_inverse: R::pack(|lane| moduli.get(lane).map_or(0, negated_inverse)),
            limb_bits: R::pack(|_| limb_bits as u64),
            limb_mask: R::pack(|_| (1 << limb_bits) - 1),
            carries_first,
        };
        let karatsuba = Karatsuba::for_length(blocks);
        Self {
            registers,
            moduli,
            limb_bits,
            reduction,
            columns: Wiped::zeros(2 * blocks),
            karatsuba,
        }
    }

    fn blocks(&self) -> usize {
        self.reduction.modulus.len()
    }
}

impl<R: Registers> Arithmetic for Narrow<'_, R> {
    type Limb = Block<R>;

    fn enter(&self, values: &[&Nat]) -> Wiped<Block<R>> {
        let shift = self.blocks() * BLOCK * self.limb_bits;
        let reduce =
            |(&value, modulus): (&&Nat, &&Nat)| (value << shift).div_rem_vartime(modulus).1;
        let reduced: Vec<Nat> = values.iter().zip(&self.moduli).map(reduce).collect();
        split::<R>(&reduced.iter().collect::<Vec<_>>(), self.limb_bits, self.blocks())
    }

    fn retrieve(&mut self, mut value: Wiped<Block<R>>) -> Vec<Nat> {
        // A product with one is at most the modulus.
        let one = split::<R>(&vec![&Nat::from(1); R::LANES], self.limb_bits, self.blocks());
        self.multiply(&mut value, &one);
        let residue = |(lane, modulus): (usize, &&Nat)| {
            let mut result = join::<R>(&value, lane, self.limb_bits, modulus.width());
            words::reduce_once(result.0.as_mut_words(), false, modulus.words());
            result
        };
        self.moduli.iter().enumerate().map(residue).collect()
    }

    fn multiply(&mut self, value: &mut [Block<R>], factor: &[Block<R>]) {
        match &mut self.karatsuba {
            Some(halves) => halves.multiply(self.registers, &mut self.columns, value, factor),
            None => columns::multiply(self.registers, &mut self.columns, value, factor),
        }
        self.reduction.reduce(self.registers, &mut self.columns, value);
    }

    fn square(&mut self, value: &mut [Block<R>]) {
        match &mut self.karatsuba {
            Some(halves) => halves.square(self.registers, &mut self.columns, value),
            None => columns::square(self.registers, &mut self.columns, value),
        }
        self.reduction.reduce(self.registers, &mut self.columns, value);
    }

    fn double(&mut self, square: &mut [Block<R>], digits: &Digits) {
        let registers = self.registers;
        let Reduction { limb_bits, limb_mask, .. } = &self.reduction;
        registers.run(
            #[inline(always)]
            || {
                let distances = R::pack(|lane| digits[lane]);
                let mut carry = R::Lanes::default();
                for limb in square.as_flattened_mut() {
                    let shifted = registers.shift_left(*limb, distances);
                    *limb = registers.or(registers.and(shifted, *limb_mask), carry);
                    carry = registers.shift_right(shifted, *limb_bits);
                }
            },
        );
    }

    fn look_up(&self, table: &[Wiped<Block<R>>], digits: &Digits, found: &mut [Block<R>]) {
        let registers = self.registers;
        registers.run(
            #[inline(always)]
            || {
                let mut masks = [R::Lanes::default(); 1 << WINDOW];
                for (index, mask) in masks.iter_mut().enumerate().take(table.len()) {
                    // Only a difference of zero borrows, and then it sets all of a limb's bits.
                    *mask = R::pack(|lane| (digits[lane] ^ index as u64).wrapping_sub(1) >> 32);
                }
                // Hidden, or the optimiser might make masked loads, which need not touch every entry.
                let masks = black_box(&mut masks);
                for (index, found) in found.iter_mut().enumerate() {
                    let mut block = Block::<R>::default();
                    for (entry, &mask) in table.iter().zip(&*masks) {
                        for (limb, &candidate) in block.iter_mut().zip(&entry[index]) {
                            *limb = registers.or(*limb, registers.and(candidate, mask));
                        }
                    }
                    *found = block;
                }
                words::wipe(masks);
            },
        );
    }
}

/// The limbs of `numbers`, one in each lane. Spare lanes hold zero.
fn split<R: Registers>(numbers: &[&Nat], limb_bits: usize, blocks: usize) -> Wiped<Block<R>> {
    let mut limbs = Wiped::<Block<R>>::zeros(blocks);
    for (index, limb) in limbs.as_flattened_mut().iter_mut().enumerate() {
        let field = |number: &&Nat| words::bit_field(number.words(), index * limb_bits, limb_bits);
        *limb = R::pack(|lane| numbers.get(lane).map_or(0, field));
    }
    limbs
}

/// The number in one `lane` of `limbs`, in `width` words.
fn join<R: Registers>(limbs: &[Block<R>], lane: usize, limb_bits: usize, width: usize) -> Nat {
    let mut number = Nat::from(0).resized(width);
    let words = number.0.as_mut_words();
    for (index, &limb) in limbs.as_flattened().iter().enumerate() {
        let start = index * limb_bits;
        let shifted = u128::from(R::lane(limb, lane)) << (start % 64);
        for (word, half) in words.iter_mut().skip(start / 64).zip([shifted, shifted >> 64]) {
            *word |= half as u64;
        }
    }
    number
}
