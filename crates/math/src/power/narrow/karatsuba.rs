//! One level of Karatsuba's method for long numbers: three products of halves in place of four.
//!
//! With x = x₀ + x₁·B and y = y₀ + y₁·B,
//!
//! ```text
//! x·y = x₀y₀ + ((x₀ + x₁)(y₀ + y₁) − x₀y₀ − x₁y₁)·B + x₁y₁·B²
//! ```
//!
//! Halves are added limb by limb, with no carry. A column of the middle product may wrap around, but
//! it is exact modulo 2^64, and the difference is the schoolbook column, which fits.

use super::columns::{self, Block};
use crate::Wiped;
use crate::registers::Registers;

/// Below this length the additions cost what the method saves.
const FEWEST_BLOCKS: usize = 20;

/// The workspace for products of one length.
pub struct Karatsuba<R: Registers> {
    sums: [Wiped<Block<R>>; 2],
    middle: Wiped<Block<R>>,
}

impl<R: Registers> Karatsuba<R> {
    /// Nothing, where the method does not pay.
    pub fn for_length(blocks: usize) -> Option<Self> {
        let half = blocks.div_ceil(2);
        (blocks >= FEWEST_BLOCKS).then(|| Self {
            sums: [Wiped::zeros(half), Wiped::zeros(half)],
            middle: Wiped::zeros(2 * half),
        })
    }

    /// As [`columns::multiply`].
    pub fn multiply(
        &mut self,
        registers: R,
        product: &mut [Block<R>],
        left: &[Block<R>],
        right: &[Block<R>],
    ) {
        let half = self.sums[0].len();
        let (low, high) = product.split_at_mut(2 * half);
        columns::multiply(registers, low, &left[..half], &right[..half]);
        columns::multiply(registers, high, &left[half..], &right[half..]);
        add_halves(registers, &mut self.sums[0], left);
        add_halves(registers, &mut self.sums[1], right);
        columns::multiply(registers, &mut self.middle, &self.sums[0], &self.sums[1]);
        self.add_middle(registers, product);
    }

    /// As [`columns::square`].
    pub fn square(&mut self, registers: R, product: &mut [Block<R>], value: &[Block<R>]) {
        let half = self.sums[0].len();
        let (low, high) = product.split_at_mut(2 * half);
        columns::square(registers, low, &value[..half]);
        columns::square(registers, high, &value[half..]);
        add_halves(registers, &mut self.sums[0], value);
        columns::square(registers, &mut self.middle, &self.sums[0]);
        self.add_middle(registers, product);
    }

    /// `product` holds x₀y₀ and then x₁y₁.
    fn add_middle(&mut self, registers: R, product: &mut [Block<R>]) {
        let half = self.sums[0].len();
        let middle = self.middle.as_flattened_mut();
        registers.run(
            #[inline(always)]
            || {
                for outer in product.chunks(2 * half) {
                    for (column, &outer) in middle.iter_mut().zip(outer.as_flattened()) {
                        *column = registers.sub(*column, outer);
                    }
                }
                for (column, &middle) in product[half..].as_flattened_mut().iter_mut().zip(&*middle)
                {
                    *column = registers.add(*column, middle);
                }
            },
        );
    }
}

fn add_halves<R: Registers>(registers: R, sum: &mut [Block<R>], value: &[Block<R>]) {
    let (low, high) = value.split_at(sum.len());
    sum.copy_from_slice(low);
    registers.run(
        #[inline(always)]
        || {
            for (limb, &high) in sum.as_flattened_mut().iter_mut().zip(high.as_flattened()) {
                *limb = registers.add(*limb, high);
            }
        },
    );
}
