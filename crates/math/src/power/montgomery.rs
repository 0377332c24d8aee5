//! Almost-Montgomery products for eight moduli at once, one in each lane of AVX-512 IFMA.
//!
//! A number is a slice of 52-bit limbs, a whole number of blocks long. R = 2^(52 limbs) exceeds 16
//! times every modulus N, so products of numbers below 4N come out below 2N with no subtraction.
//! Columns of a product gather their carries in the 12 spare bits, until one last pass.
//! [`super`] gives the formula and its sources.

use std::arch::x86_64::{
    _mm512_add_epi64, _mm512_and_si512, _mm512_madd52hi_epu64, _mm512_madd52lo_epu64,
    _mm512_or_si512, _mm512_set1_epi64, _mm512_setzero_si512, _mm512_sllv_epi64, _mm512_srli_epi64,
};

use crate::lanes::{LIMB_MASK, Lanes};

/// Limbs that stay in registers at once, beside as many columns.
pub const BLOCK: usize = 10;
pub type Block = [Lanes; BLOCK];

/// Repeats `$body` for each index of a block. Only constant indices keep blocks in registers.
macro_rules! unrolled {
    ($index:ident => $body:expr) => {
        unrolled!($index => $body; 0 1 2 3 4 5 6 7 8 9)
    };
    ($index:ident => $body:expr; $($value:literal)*) => {
        $({
            let $index: usize = $value;
            $body;
        })*
    };
}

/// Adds `$left * $right` into the columns at `$at` and after it.
macro_rules! multiply_add {
    ($columns:ident[$at:expr], $left:expr, $right:expr) => {{
        $columns[$at] = _mm512_madd52lo_epu64($columns[$at], $left, $right);
        $columns[$at + 1] = _mm512_madd52hi_epu64($columns[$at + 1], $left, $right);
    }};
}

/// Adds `$held` times the limbs `$limb(0..BLOCK)` to `$window` and the block `$above` it. The
/// finished columns go to `$finished`, and the window moves up by a block.
macro_rules! slide {
    ($window:ident, $held:expr, $limb:expr, $above:expr, $finished:expr) => {{
        let mut columns = [_mm512_setzero_si512(); 2 * BLOCK];
        unrolled!(i => columns[i] = $window[i]);
        unrolled!(j => {
            let limb = $limb(j);
            columns[BLOCK + j] = $above[j];
            unrolled!(i => multiply_add!(columns[i + j], $held[i], limb));
            $finished[j] = columns[j];
        });
        unrolled!(i => $window[i] = columns[BLOCK + i]);
    }};
}

/// Eight moduli, and the workspace for products modulo them.
pub struct Montgomery<'a> {
    pub modulus: &'a [Block],
    /// -1/N modulo 2^52.
    pub negated_inverse: Lanes,
    /// Twice as long as the modulus.
    pub columns: &'a mut [Block],
}

impl Montgomery<'_> {
    /// `value = value * factor / R`.
    #[target_feature(enable = "avx512f,avx512ifma")]
    pub fn multiply(&mut self, value: &mut [Block], factor: &[Block]) {
        self.columns.fill([_mm512_setzero_si512(); BLOCK]);
        for (index, held) in value.iter().enumerate() {
            add_strip(&mut self.columns[index..], held, factor);
        }
        self.reduce(value, _mm512_setzero_si512());
    }

    /// `value = value^2 / R`, doubled in the lanes where `doubling` is 1 and not 0.
    #[target_feature(enable = "avx512f,avx512ifma")]
    pub fn square(&mut self, value: &mut [Block], doubling: Lanes) {
        for (block, columns) in value.iter().zip(self.columns.as_chunks_mut().0) {
            square_block(block, columns);
        }
        for index in 1..value.len() {
            add_doubled_strip(
                &mut self.columns[2 * index - 1..],
                &value[index - 1],
                &value[index..],
            );
        }
        self.reduce(value, doubling);
    }

    /// `result = ((columns + q * N) / R) << doubling`, in clean limbs.
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn reduce(&mut self, result: &mut [Block], doubling: Lanes) {
        for index in 0..self.modulus.len() {
            cancel_block(&mut self.columns[index..], self.modulus, self.negated_inverse);
        }
        let mask = _mm512_set1_epi64(LIMB_MASK as i64);
        let mut carry = _mm512_setzero_si512();
        for (block, columns) in result.iter_mut().zip(&self.columns[self.modulus.len()..]) {
            unrolled!(i => {
                let column = _mm512_add_epi64(_mm512_sllv_epi64(columns[i], doubling), carry);
                block[i] = _mm512_and_si512(column, mask);
                carry = _mm512_srli_epi64::<52>(column);
            });
        }
    }
}

/// `columns += held * limbs`.
#[target_feature(enable = "avx512f,avx512ifma")]
fn add_strip(columns: &mut [Block], held: &Block, limbs: &[Block]) {
    let held = *held;
    let mut window = columns[0];
    for (index, block) in limbs.iter().enumerate() {
        slide!(window, held, |j| block[j], columns[index + 1], columns[index]);
    }
    columns[limbs.len()] = window;
}

/// `columns += 2 * held * limbs`, where the top limb has a bit to spare.
#[target_feature(enable = "avx512f,avx512ifma")]
fn add_doubled_strip(columns: &mut [Block], held: &Block, limbs: &[Block]) {
    let held = *held;
    let mut window = columns[0];
    let mut carry = _mm512_setzero_si512();
    for (index, block) in limbs.iter().enumerate() {
        // The instructions ignore the bit that is shifted out.
        let mut doubled = |j: usize| {
            let limb = _mm512_or_si512(_mm512_add_epi64(block[j], block[j]), carry);
            carry = _mm512_srli_epi64::<51>(block[j]);
            limb
        };
        slide!(window, held, doubled, columns[index + 1], columns[index]);
    }
    columns[limbs.len()] = window;
}

/// `square = block^2`.
#[target_feature(enable = "avx512f,avx512ifma")]
fn square_block(block: &Block, square: &mut [Block; 2]) {
    let block = *block;
    let mut columns = [_mm512_setzero_si512(); 2 * BLOCK];
    unrolled!(i => {
        unrolled!(j => if j > i { multiply_add!(columns[i + j], block[i], block[j]) });
        for at in [2 * i, 2 * i + 1] {
            columns[at] = _mm512_add_epi64(columns[at], columns[at]);
        }
        multiply_add!(columns[2 * i], block[i], block[i]);
        square.as_flattened_mut()[2 * i..][..2].copy_from_slice(&columns[2 * i..][..2]);
    });
}

/// Adds the multiple of `modulus` that cancels the lowest block of `columns`. Each limb of q is
/// its column times -1/N, modulo 2^52.
#[target_feature(enable = "avx512f,avx512ifma")]
fn cancel_block(columns: &mut [Block], modulus: &[Block], negated_inverse: Lanes) {
    let zero = _mm512_setzero_si512();
    let mask = _mm512_set1_epi64(LIMB_MASK as i64);
    let mut quotient = [zero; BLOCK];
    let mut low = [zero; 2 * BLOCK];
    unrolled!(i => low[i] = columns[0][i]);
    unrolled!(j => {
        low[BLOCK + j] = columns[1][j];
        quotient[j] = _mm512_madd52lo_epu64(zero, low[j], negated_inverse);
        // Cancelling rounds the column up, so its carry need not wait for the quotient.
        let carry = _mm512_srli_epi64::<52>(_mm512_add_epi64(low[j], mask));
        let carry = _mm512_madd52hi_epu64(carry, quotient[j], modulus[0][0]);
        unrolled!(i => if i > 0 { multiply_add!(low[i + j], quotient[j], modulus[0][i]) });
        low[j + 1] = _mm512_add_epi64(low[j + 1], carry);
    });

    let mut window = [zero; BLOCK];
    unrolled!(i => window[i] = low[BLOCK + i]);
    for (index, block) in modulus.iter().enumerate().skip(1) {
        slide!(window, quotient, |j| block[j], columns[index + 1], columns[index]);
    }
    columns[modulus.len()] = window;
}
