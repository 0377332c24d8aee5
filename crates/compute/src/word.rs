//! The rings that fit a machine's registers.

use biprime_math::Vector;
use bytemuck::{Pod, Zeroable};

const _: () = assert!(cfg!(target_endian = "little"), "words are sent as they lie in memory");

/// An element of a ring, in which every pattern of bits is one.
pub trait Word: Pod + Default + Send + Sync {
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The difference.
    fn minus(self, other: Self) -> Self;
    /// The product.
    fn times(self, other: Self) -> Self;
}

/// An integer modulo a power of 2. Signed ones are in two's complement.
pub trait Counting: Word {
    /// The lowest bits of `number`.
    fn of(number: u128) -> Self;
}

/// An integer modulo 2^[`Self::BITS`].
pub trait Integer: Counting + Into<u128> {
    /// Its length, a power of 2.
    const BITS: usize;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
        }

        impl Integer for $type {
            const BITS: usize = <$type>::BITS as usize;
        }

        impl Counting for $type {
            #[inline(always)]
            fn of(number: u128) -> Self {
                number as Self
            }
        }
    )*};
}

integers!(u8, u32, u64, u128);

/// 64 bits side by side, each modulo 2.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Packed(pub u64);

impl Word for Packed {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.plus(other)
    }
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Each of `words` as the number that its bytes spell.
pub fn as_numbers<W: Word>(words: &[W]) -> Vector {
    let mut numbers = Vector::zeros(size_of::<W>().div_ceil(8), words.len());
    for (row, word) in numbers.rows_mut().zip(words) {
        bytemuck::cast_slice_mut(row)[..size_of::<W>()].copy_from_slice(bytemuck::bytes_of(word));
    }
    numbers
}
