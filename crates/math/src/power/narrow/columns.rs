//! Products of narrow limbs, summed in columns, and their reduction.

use crate::Wiped;
use crate::registers::Registers;

/// Limbs that stay in registers at once, beside as many columns. AVX2 has room for that, and
/// the usual lengths of moduli need little padding.
pub const BLOCK: usize = 5;
pub type Block<R> = [<R as Registers>::Lanes; BLOCK];

/// `columns = left * right`.
pub fn multiply<R: Registers>(
    registers: R,
    columns: &mut [Block<R>],
    left: &[Block<R>],
    right: &[Block<R>],
) {
    registers.run(
        #[inline(always)]
        || {
            columns.fill(Block::<R>::default());
            for (index, &held) in left.iter().enumerate() {
                add_strip(registers, columns[index], &mut columns[index..], held, right);
            }
        },
    );
}

/// `columns = value^2`.
pub fn square<R: Registers>(registers: R, columns: &mut [Block<R>], value: &[Block<R>]) {
    registers.run(
        #[inline(always)]
        || {
            for (&block, columns) in value.iter().zip(columns.as_chunks_mut().0) {
                *columns = square_block(registers, block);
            }
            for index in 1..value.len() {
                let held = doubled(registers, value[index - 1]);
                let columns = &mut columns[2 * index - 1..];
                add_strip(registers, columns[0], columns, held, &value[index..]);
            }
        },
    );
}

/// What dividing by R takes.
pub struct Reduction<R: Registers> {
    pub modulus: Wiped<Block<R>>,
    /// -1/N, of which only a limb matters.
    pub negated_inverse: R::Lanes,
    pub limb_bits: R::Lanes,
    pub limb_mask: R::Lanes,
    /// Whether a carry pass must make room in the columns first. That allows wider limbs.
    pub carries_first: bool,
}

impl<R: Registers> Reduction<R> {
    /// `result = (columns + q * N) / R`, in clean limbs.
    pub fn reduce(&self, registers: R, columns: &mut [Block<R>], result: &mut [Block<R>]) {
        registers.run(
            #[inline(always)]
            || {
                if self.carries_first {
                    let mut carry = R::Lanes::default();
                    for column in columns.as_flattened_mut() {
                        let sum = registers.add(*column, carry);
                        *column = registers.and(sum, self.limb_mask);
                        carry = registers.shift_right(sum, self.limb_bits);
                    }
                }
                for index in 0..self.modulus.len() {
                    self.cancel_block(registers, &mut columns[index..]);
                }
                let mut carry = R::Lanes::default();
                let high = columns[self.modulus.len()..].as_flattened();
                for (limb, &column) in result.as_flattened_mut().iter_mut().zip(high) {
                    let column = registers.add(column, carry);
                    *limb = registers.and(column, self.limb_mask);
                    carry = registers.shift_right(column, self.limb_bits);
                }
            },
        );
    }

    /// Adds the multiple of the modulus that cancels the lowest block of `columns`.
    #[inline(always)]
    fn cancel_block(&self, registers: R, columns: &mut [Block<R>]) {
        let mut window = columns[0];
        let mut quotient = Block::<R>::default();
        for (digit, &above) in quotient.iter_mut().zip(&columns[1]) {
            let product = registers.multiply(window[0], self.negated_inverse);
            *digit = registers.and(product, self.limb_mask);
            let cancelled = slide(registers, &mut window, &self.modulus[0], *digit, above);
            window[0] = registers.add(window[0], registers.shift_right(cancelled, self.limb_bits));
        }
        add_strip(registers, window, &mut columns[1..], quotient, &self.modulus[1..]);
    }
}

/// `columns += held * limbs`, where `window` stands for the lowest block of `columns`.
#[inline(always)]
fn add_strip<R: Registers>(
    registers: R,
    mut window: Block<R>,
    columns: &mut [Block<R>],
    held: Block<R>,
    limbs: &[Block<R>],
) {
    let columns = &mut columns[..limbs.len() + 1];
    for (index, block) in limbs.iter().enumerate() {
        for (place, &limb) in block.iter().enumerate() {
            let above = columns[index + 1][place];
            columns[index][place] = slide(registers, &mut window, &held, limb, above);
        }
    }
    columns[limbs.len()] = window;
}

/// Adds `held * limb` to `window`, whose lowest column is returned and replaced by one `above`.
#[inline(always)]
fn slide<R: Registers>(
    registers: R,
    window: &mut Block<R>,
    held: &Block<R>,
    limb: R::Lanes,
    above: R::Lanes,
) -> R::Lanes {
    let finished = registers.multiply_add(window[0], held[0], limb);
    for place in 1..BLOCK {
        window[place - 1] = registers.multiply_add(window[place], held[place], limb);
    }
    window[BLOCK - 1] = above;
    finished
}

#[inline(always)]
fn square_block<R: Registers>(registers: R, block: Block<R>) -> [Block<R>; 2] {
    let twice = doubled(registers, block);
    let mut square = [Block::<R>::default(); 2];
    let columns = square.as_flattened_mut();
    for (place, &limb) in block.iter().enumerate() {
        columns[2 * place] = registers.multiply(limb, limb);
        for (lower, &other) in twice.iter().enumerate() {
            if lower < place {
                columns[place + lower] =
                    registers.multiply_add(columns[place + lower], limb, other);
            }
        }
    }
    square
}

/// The multiplier has room for the extra bit of each limb.
#[inline(always)]
fn doubled<R: Registers>(registers: R, mut block: Block<R>) -> Block<R> {
    for limb in &mut block {
        *limb = registers.add(*limb, *limb);
    }
    block
}
