//! Eight lanes, with AVX-512.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::lanes::{Lanes, instructions};

/// Proof that the processor has AVX-512 F and DQ.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq"))
            .then_some(Self(()))
    }

    /// Runs `work`, compiled for these instructions as far as it is inlined.
    #[inline]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512dq")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the instructions exist.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn pick(self, [a, b]: [__m512d; 2], places: [u64; 8]) -> __m512d {
        // SAFETY: `self` proves that the instructions exist.
        unsafe { _mm512_permutex2var_pd(a, _mm512_castpd_si512(self.load(&places)), b) }
    }
}

impl Lanes for Avx512 {
    type Vector = __m512d;
    const WIDTH: usize = 8;

    instructions! {
        add(a, b) = _mm512_add_pd;
        sub(a, b) = _mm512_sub_pd;
        mul(a, b) = _mm512_mul_pd;
        mul_add(a, b, c) = _mm512_fmadd_pd;
        neg_mul_add(a, b, c) = _mm512_fnmadd_pd;
    }

    #[inline(always)]
    fn splat(self, value: f64) -> __m512d {
        // SAFETY: `self` proves that the instruction exists.
        unsafe { _mm512_set1_pd(value) }
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> __m512d {
        // SAFETY: `self` proves that the instruction exists, and slicing checks the length.
        unsafe { _mm512_loadu_pd(words[..Self::WIDTH].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], vector: __m512d) {
        // SAFETY: as in `load`.
        unsafe { _mm512_storeu_pd(words[..Self::WIDTH].as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn load_repeated(self, words: &[u64], count: usize) -> __m512d {
        match count {
            1 => self.splat(f64::from_bits(words[0])),
            // SAFETY: as in `load`.
            2 => unsafe { _mm512_broadcast_f64x2(_mm_loadu_pd(words[..2].as_ptr().cast())) },
            // SAFETY: as in `load`.
            4 => unsafe { _mm512_broadcast_f64x4(_mm256_loadu_pd(words[..4].as_ptr().cast())) },
            _ => self.load(words),
        }
    }

    #[inline(always)]
    fn load_integers(self, words: &[u64]) -> __m512d {
        // SAFETY: `self` proves that the instructions exist.
        unsafe { _mm512_cvtepi64_pd(_mm512_castpd_si512(self.load(words))) }
    }

    #[inline(always)]
    fn store_residues(self, words: &mut [u64], vector: __m512d, prime: __m512d) {
        // SAFETY: `self` proves that the instructions exist.
        let integers = unsafe {
            let signed = _mm512_cvttpd_epi64(vector);
            let raised = _mm512_add_epi64(signed, _mm512_cvttpd_epi64(prime));
            _mm512_castsi512_pd(_mm512_min_epu64(signed, raised))
        };
        self.store(words, integers);
    }

    #[inline(always)]
    fn reverse(self, vector: __m512d) -> __m512d {
        self.pick([vector; 2], [7, 6, 5, 4, 3, 2, 1, 0])
    }

    #[inline(always)]
    fn interleave(self, pair: [__m512d; 2]) -> [__m512d; 2] {
        [self.pick(pair, [0, 8, 1, 9, 2, 10, 3, 11]), self.pick(pair, [4, 12, 5, 13, 6, 14, 7, 15])]
    }

    #[inline(always)]
    fn deinterleave(self, pair: [__m512d; 2]) -> [__m512d; 2] {
        [self.pick(pair, [0, 2, 4, 6, 8, 10, 12, 14]), self.pick(pair, [1, 3, 5, 7, 9, 11, 13, 15])]
    }
}
