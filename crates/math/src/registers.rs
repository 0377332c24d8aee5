//! AVX2 and AVX-512 behind one interface, so that one body of code serves both.

#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m256i, __m512i, _mm256_add_epi64, _mm256_and_si256, _mm256_mul_epu32, _mm256_or_si256,
    _mm256_sllv_epi64, _mm256_srlv_epi64, _mm256_sub_epi64, _mm512_add_epi64, _mm512_and_si512,
    _mm512_mul_epu32, _mm512_or_si512, _mm512_sllv_epi64, _mm512_srlv_epi64, _mm512_sub_epi64,
};
use std::mem::transmute;

/// Operations on 64-bit lanes. A value of such a type proves that the processor has them.
pub trait Registers: Copy {
    const LANES: usize;
    type Lanes: Copy + Default;

    /// Runs `work` as compiled for these registers, if it is marked `#[inline(always)]`.
    fn run<R>(self, work: impl FnOnce() -> R) -> R;

    fn pack(lane: impl FnMut(usize) -> u64) -> Self::Lanes;
    fn lane(lanes: Self::Lanes, index: usize) -> u64;

    fn add(self, left: Self::Lanes, right: Self::Lanes) -> Self::Lanes;
    fn sub(self, left: Self::Lanes, right: Self::Lanes) -> Self::Lanes;
    fn and(self, left: Self::Lanes, right: Self::Lanes) -> Self::Lanes;
    fn or(self, left: Self::Lanes, right: Self::Lanes) -> Self::Lanes;
    fn shift_left(self, lanes: Self::Lanes, distances: Self::Lanes) -> Self::Lanes;
    fn shift_right(self, lanes: Self::Lanes, distances: Self::Lanes) -> Self::Lanes;

    /// The product of the low 32 bits of `left` and of `right`.
    fn multiply(self, left: Self::Lanes, right: Self::Lanes) -> Self::Lanes;

    /// `sum` plus that product.
    #[inline(always)]
    fn multiply_add(self, sum: Self::Lanes, left: Self::Lanes, right: Self::Lanes) -> Self::Lanes {
        self.add(sum, self.multiply(left, right))
    }
}

macro_rules! registers {
    (
        $name:ident, $lanes:ident([u64; $count:literal] in $vector:ty),
        enabled: $enabled:tt, also_detected: [$($feature:tt),*],
        $($operation:ident: $intrinsic:ident,)*
    ) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub struct $name(());

        #[derive(Clone, Copy)]
        pub struct $lanes($vector);

        impl $name {
            pub fn detect() -> Option<Self> {
                let is_there = is_x86_feature_detected!($enabled)
                    $(&& is_x86_feature_detected!($feature))*;
                is_there.then_some(Self(()))
            }
        }

        impl Default for $lanes {
            #[inline(always)]
            fn default() -> Self {
                $name::pack(|_| 0)
            }
        }

        impl Registers for $name {
            const LANES: usize = $count;
            type Lanes = $lanes;

            #[inline]
            fn run<R>(self, work: impl FnOnce() -> R) -> R {
                #[target_feature(enable = $enabled)]
                fn enabled<R>(work: impl FnOnce() -> R) -> R {
                    work()
                }
                // SAFETY: only `detect` makes `self`.
                unsafe { enabled(work) }
            }

            #[inline(always)]
            fn pack(lane: impl FnMut(usize) -> u64) -> $lanes {
                // SAFETY: both types have the same size, and every bit pattern is valid in both.
                $lanes(unsafe { transmute::<[u64; $count], $vector>(std::array::from_fn(lane)) })
            }

            #[inline(always)]
            fn lane(lanes: $lanes, index: usize) -> u64 {
                // SAFETY: as in `pack`.
                unsafe { transmute::<$vector, [u64; $count]>(lanes.0)[index] }
            }

            $(
                #[inline(always)]
                fn $operation(self, left: $lanes, right: $lanes) -> $lanes {
                    // SAFETY: only `detect` makes `self`.
                    $lanes(unsafe { $intrinsic(left.0, right.0) })
                }
            )*
        }
    };
}

registers! {
    Avx2, FourLanes([u64; 4] in __m256i),
    enabled: "avx2", also_detected: [],
    add: _mm256_add_epi64,
    sub: _mm256_sub_epi64,
    and: _mm256_and_si256,
    or: _mm256_or_si256,
    shift_left: _mm256_sllv_epi64,
    shift_right: _mm256_srlv_epi64,
    multiply: _mm256_mul_epu32,
}

// The other features are for `Kernel::vectorised`. With DQ, the optimiser would here choose a
// 64-bit multiplication that takes three times as long.
registers! {
    Avx512, EightLanes([u64; 8] in __m512i),
    enabled: "avx512f", also_detected: ["avx512bw", "avx512dq", "avx512vl", "bmi2"],
    add: _mm512_add_epi64,
    sub: _mm512_sub_epi64,
    and: _mm512_and_si512,
    or: _mm512_or_si512,
    shift_left: _mm512_sllv_epi64,
    shift_right: _mm512_srlv_epi64,
    multiply: _mm512_mul_epu32,
}
