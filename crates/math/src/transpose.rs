//! Transposing a matrix of bits, on squares of 64 by 64, by the method of Eklundh, "A Fast Computer
//! Method for Matrix Transposing". For blocks of each size, the two quarters off the diagonal
//! change places.

use crate::kernel::Kernel;
#[cfg(target_arch = "x86_64")]
use crate::kernel::Kind;
use crate::wipe;

/// 128 bits, lowest first.
type Bytes = [u8; 16];

impl Kernel {
    /// Turns one `strip` of 512 bits of 128 `columns` into 512 `rows`. Row 8b + w is made of bit b of
    /// each column's word w, since in that order no bit leaves its vector lane.
    pub fn transpose<const N: usize>(
        self,
        columns: &[[Bytes; N]; 128],
        strip: usize,
        rows: &mut [Bytes; 512],
    ) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            // SAFETY: `Kernel::available` makes these kinds only where the instructions exist.
            Kind::Avx512(_) | Kind::Ifma => unsafe { vector::transpose(columns, strip, rows) },
            _ => portable(columns, strip, rows),
        }
    }
}

fn portable<const N: usize>(columns: &[[Bytes; N]; 128], strip: usize, rows: &mut [Bytes; 512]) {
    let mut square = [0; 64];
    for (half, columns) in columns.chunks(64).enumerate() {
        for word in 0..8 {
            for (to, column) in square.iter_mut().zip(columns) {
                *to = u64::from_le_bytes(column.as_flattened().as_chunks().0[8 * strip + word]);
            }
            transpose_square(&mut square);
            for (bit, from) in square.iter().enumerate() {
                rows[8 * bit + word].as_chunks_mut().0[half] = from.to_le_bytes();
            }
        }
    }
    wipe(&mut square);
}

/// Swaps bit c of word r with bit r of word c.
pub fn transpose_square(square: &mut [u64; 64]) {
    #[inline(always)]
    fn step<const SIDE: usize>(square: &mut [u64; 64]) {
        for group in square.chunks_exact_mut(2 * SIDE) {
            let (upper, lower) = group.split_at_mut(SIDE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> SIDE ^ *lower) & low_bits(SIDE);
                *upper ^= difference << SIDE;
                *lower ^= difference;
            }
        }
    }
    for step in [step::<32>, step::<16>, step::<8>, step::<4>, step::<2>, step::<1>] {
        step(square);
    }
}

/// The lower of every two runs of `side` bits.
#[inline(always)]
fn low_bits(side: usize) -> u64 {
    u64::MAX / ((1 << side) + 1)
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use std::arch::x86_64::{
        _mm512_permutex2var_epi64, _mm512_sllv_epi64, _mm512_srlv_epi64, _mm512_ternarylogic_epi64,
    };

    use super::{Bytes, low_bits};
    use crate::lanes::{Lanes, from_bytes, pack, to_bytes};

    /// On eight rows that are `$unit` apart. As a function it would not stay in registers.
    macro_rules! three_steps {
        ($rows:expr, $unit:literal) => {{
            let [a, b, c, d, e, f, g, h] = $rows;
            let side = 4 * $unit;
            let (a, e) = swap(a, e, side);
            let (b, f) = swap(b, f, side);
            let (c, g) = swap(c, g, side);
            let (d, h) = swap(d, h, side);
            let (a, c) = swap(a, c, side / 2);
            let (b, d) = swap(b, d, side / 2);
            let (e, g) = swap(e, g, side / 2);
            let (f, h) = swap(f, h, side / 2);
            let (a, b) = swap(a, b, side / 4);
            let (c, d) = swap(c, d, side / 4);
            let (e, f) = swap(e, f, side / 4);
            let (g, h) = swap(g, h, side / 4);
            [a, b, c, d, e, f, g, h]
        }};
    }

    /// Eight squares at once, one in each lane.
    #[target_feature(enable = "avx512f")]
    pub fn transpose<const N: usize>(
        columns: &[[Bytes; N]; 128],
        strip: usize,
        rows: &mut [Bytes; 512],
    ) {
        let rows: &mut [[u8; 64]] = rows.as_flattened_mut().as_chunks_mut().0;
        let orders = [pack([0, 8, 1, 9, 2, 10, 3, 11]), pack([4, 12, 5, 13, 6, 14, 7, 15])];
        let mut squares = [[[pack([0; 8]); 8]; 8]; 2];
        for (square, columns) in squares.iter_mut().zip(columns.as_chunks::<64>().0) {
            for low in 0..8 {
                let mut far = [pack([0; 8]); 8];
                for (high, to) in far.iter_mut().enumerate() {
                    *to = from_bytes(columns[8 * high + low].as_flattened().as_chunks().0[strip]);
                }
                for (near, from) in square.iter_mut().zip(three_steps!(far, 8)) {
                    near[low] = from;
                }
            }
        }
        for high in 0..8 {
            let left = three_steps!(squares[0][high], 1);
            let right = three_steps!(squares[1][high], 1);
            for low in 0..8 {
                for (part, &order) in orders.iter().enumerate() {
                    let words = _mm512_permutex2var_epi64(left[low], order, right[low]);
                    rows[2 * (8 * high + low) + part] = to_bytes(words);
                }
            }
        }
    }

    /// Swaps the off-diagonal quarters of squares of side 2 `side`.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn swap(upper: Lanes, lower: Lanes, side: usize) -> (Lanes, Lanes) {
        /// The truth table that takes the second operand where the first is set, and else the third.
        const SELECT: i32 = 0xca;
        let shift = pack([side as u64; 8]);
        let mask = pack([low_bits(side); 8]);
        (
            _mm512_ternarylogic_epi64::<SELECT>(mask, upper, _mm512_sllv_epi64(lower, shift)),
            _mm512_ternarylogic_epi64::<SELECT>(mask, _mm512_srlv_epi64(upper, shift), lower),
        )
    }
}
