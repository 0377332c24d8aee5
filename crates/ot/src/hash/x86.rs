//! The hash with several key schedules side by side, each round key used as soon as it is made.
//!
//! A schedule takes `aesenclast` in place of the slow `aeskeygenassist`, as in Gueron, Lindell, Nof and
//! Pinkas, "Fast Garbling of Circuits Under Standard Assumptions".

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use crate::Block;

/// With their blocks, this many keys fit the registers.
const REGISTERS: usize = 4;

const ROUND_CONSTANTS: [i32; 10] = [1, 2, 4, 8, 16, 32, 64, 128, 27, 54];

/// A shuffle that puts the last word, rotated by a byte, in every word.
const ROTATED_LAST_WORD: Block = 0x0c0f0e0d_0c0f0e0d_0c0f0e0d_0c0f0e0d;

/// A shuffle that puts the second word in the upper two, and zero in the lower two.
const SECOND_WORD_UP: Block = 0x07060504_07060504_ffffffff_ffffffff;

const HIGH_HALF: Block = Block::MAX << 64;

/// As [`super::hash`], for an even number of keys. Returns whether this processor can do it.
#[inline]
pub fn hash<const KEYS: usize, const SIDES: usize>(
    first_tweak: Block,
    sides: &mut [[Block; KEYS]; SIDES],
) -> bool {
    if is_x86_feature_detected!("vaes") && is_x86_feature_detected!("avx2") {
        // SAFETY: the instructions exist.
        unsafe { two_to_a_register(first_tweak, sides) };
        return true;
    }
    hash_without_vaes(first_tweak, sides)
}

#[inline]
pub fn hash_without_vaes<const KEYS: usize, const SIDES: usize>(
    first_tweak: Block,
    sides: &mut [[Block; KEYS]; SIDES],
) -> bool {
    let is_possible = is_x86_feature_detected!("aes") && is_x86_feature_detected!("avx");
    if is_possible {
        // SAFETY: the instructions exist.
        unsafe { one_to_a_register(first_tweak, sides) };
    }
    is_possible
}

macro_rules! hash_in_registers {
    (
        $name:ident, $features:literal, [Block; $lanes:literal] in $register:ty,
        $xor:ident, $and:ident, $shuffle_bytes:ident, $shuffle_words:ident, $shift:ident,
        $repeat:ident, $round:ident, $last_round:ident
    ) => {
        #[target_feature(enable = $features)]
        fn $name<const KEYS: usize, const SIDES: usize>(
            first_tweak: Block,
            sides: &mut [[Block; KEYS]; SIDES],
        ) {
            const { assert!(KEYS.is_multiple_of(2)) };
            // SAFETY: both types have the same size, and every bit pattern is valid in both.
            let pack = |blocks: [Block; $lanes]| unsafe { transmute::<_, $register>(blocks) };
            // SAFETY: as for `pack`.
            let unpack = |register: $register| unsafe { transmute::<_, [Block; $lanes]>(register) };
            let zero = pack([0; $lanes]);

            for start in (0..KEYS / $lanes).step_by(REGISTERS) {
                let count = REGISTERS.min(KEYS / $lanes - start);
                let mut keys = [zero; REGISTERS];
                let mut mixed = [[zero; SIDES]; REGISTERS];
                let mut states = mixed;
                for at in 0..count {
                    let mut tweaks = [0; $lanes];
                    for (lane, tweak) in tweaks.iter_mut().enumerate() {
                        *tweak = first_tweak.wrapping_add(((start + at) * $lanes + lane) as Block);
                    }
                    keys[at] = pack(tweaks);
                    for side in 0..SIDES {
                        let blocks = pack(sides[side].as_chunks().0[start + at]);
                        let high = $and(blocks, pack([HIGH_HALF; $lanes]));
                        mixed[at][side] = $xor($shuffle_words::<0b01_00_11_10>(blocks), high);
                        states[at][side] = $xor(mixed[at][side], keys[at]);
                    }
                }
                let next_key = |key: $register, constant: i32| {
                    let rotated = $shuffle_bytes(key, pack([ROTATED_LAST_WORD; $lanes]));
                    let sums = $xor(key, $shift::<32>(key));
                    let sums = $xor(sums, $shuffle_bytes(sums, pack([SECOND_WORD_UP; $lanes])));
                    $xor(sums, $last_round(rotated, $repeat(constant)))
                };
                for &constant in &ROUND_CONSTANTS[..9] {
                    for at in 0..count {
                        keys[at] = next_key(keys[at], constant);
                        for state in &mut states[at] {
                            *state = $round(*state, keys[at]);
                        }
                    }
                }
                for at in 0..count {
                    let key = next_key(keys[at], ROUND_CONSTANTS[9]);
                    for side in 0..SIDES {
                        let hashes = $xor($last_round(states[at][side], key), mixed[at][side]);
                        sides[side].as_chunks_mut().0[start + at] = unpack(hashes);
                    }
                }
            }
        }
    };
}

hash_in_registers!(
    one_to_a_register, "aes,avx", [Block; 1] in __m128i,
    _mm_xor_si128, _mm_and_si128, _mm_shuffle_epi8, _mm_shuffle_epi32, _mm_slli_epi64,
    _mm_set1_epi32, _mm_aesenc_si128, _mm_aesenclast_si128
);

hash_in_registers!(
    two_to_a_register, "vaes,avx2", [Block; 2] in __m256i,
    _mm256_xor_si256, _mm256_and_si256, _mm256_shuffle_epi8, _mm256_shuffle_epi32, _mm256_slli_epi64,
    _mm256_set1_epi32, _mm256_aesenc_epi128, _mm256_aesenclast_epi128
);
