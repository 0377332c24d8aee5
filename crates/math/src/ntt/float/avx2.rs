//! Four lanes, with AVX2 and FMA.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::lanes::{Lanes, instructions};

/// Added to an integer below it, this leaves the integer in the low bits of the double.
const TWO_TO_52: f64 = (1u64 << 52) as f64;

/// Proof that the processor has AVX2 and FMA.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    /// Runs `work`, compiled for these instructions as far as it is inlined.
    #[inline]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the instructions exist.
        unsafe { enabled(work) }
    }
}

impl Lanes for Avx2 {
    type Vector = __m256d;
    const WIDTH: usize = 4;

    instructions! {
        add(a, b) = _mm256_add_pd;
        sub(a, b) = _mm256_sub_pd;
        mul(a, b) = _mm256_mul_pd;
        mul_add(a, b, c) = _mm256_fmadd_pd;
        neg_mul_add(a, b, c) = _mm256_fnmadd_pd;
    }

    #[inline(always)]
    fn splat(self, value: f64) -> __m256d {
        // SAFETY: `self` proves that the instruction exists.
        unsafe { _mm256_set1_pd(value) }
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> __m256d {
        // SAFETY: `self` proves that the instruction exists, and slicing checks the length.
        unsafe { _mm256_loadu_pd(words[..Self::WIDTH].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], vector: __m256d) {
        // SAFETY: as in `load`.
        unsafe { _mm256_storeu_pd(words[..Self::WIDTH].as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn load_repeated(self, words: &[u64], count: usize) -> __m256d {
        match count {
            1 => self.splat(f64::from_bits(words[0])),
            // SAFETY: as in `load`.
            2 => unsafe {
                let half = _mm_loadu_pd(words[..2].as_ptr().cast());
                _mm256_set_m128d(half, half)
            },
            _ => self.load(words),
        }
    }

    #[inline(always)]
    fn load_integers(self, words: &[u64]) -> __m256d {
        let offset = self.splat(TWO_TO_52);
        // SAFETY: `self` proves that the instruction exists.
        self.sub(unsafe { _mm256_or_pd(self.load(words), offset) }, offset)
    }

    #[inline(always)]
    fn store_residues(self, words: &mut [u64], vector: __m256d, prime: __m256d) {
        let offset = self.splat(TWO_TO_52);
        // SAFETY: `self` proves that the instructions exist.
        let integers = unsafe {
            let negative = _mm256_cmp_pd::<_CMP_LT_OQ>(vector, self.splat(0.0));
            let addend = _mm256_blendv_pd(offset, self.add(offset, prime), negative);
            _mm256_xor_pd(self.add(vector, addend), offset)
        };
        self.store(words, integers);
    }

    #[inline(always)]
    fn reverse(self, vector: __m256d) -> __m256d {
        // SAFETY: `self` proves that the instruction exists.
        unsafe { _mm256_permute4x64_pd::<0b00_01_10_11>(vector) }
    }

    #[inline(always)]
    fn interleave(self, [a, b]: [__m256d; 2]) -> [__m256d; 2] {
        // SAFETY: `self` proves that the instructions exist.
        unsafe {
            let even = _mm256_unpacklo_pd(a, b);
            let odd = _mm256_unpackhi_pd(a, b);
            [_mm256_permute2f128_pd::<0x20>(even, odd), _mm256_permute2f128_pd::<0x31>(even, odd)]
        }
    }

    #[inline(always)]
    fn deinterleave(self, [a, b]: [__m256d; 2]) -> [__m256d; 2] {
        // SAFETY: `self` proves that the instructions exist.
        unsafe {
            let even = _mm256_permute2f128_pd::<0x20>(a, b);
            let odd = _mm256_permute2f128_pd::<0x31>(a, b);
            [_mm256_unpacklo_pd(even, odd), _mm256_unpackhi_pd(even, odd)]
        }
    }
}
