//! AES-128 (FIPS 197) as a circuit of 5,760 AND gates a block, and the same in the clear.
//!
//! The S-box inverts in a tower of quadratic extensions, where that takes 36 gates.
//!
//! The two-party ceremony commits with it: see `docs/protocols/two-party.md`.

use std::array::from_fn;

use biprime_math::{Nat, Wiped};

use super::{Gates, Wire, Wires};
use crate::Block;
use crate::cipher::Cipher;

/// Lowest bit first. In the tower, the low half of an element is its constant term:
/// GF(4) has w² = w + 1, GF(16) has z² = z + w, and GF(256) has y² = y + wz.
type Byte = [Wire; 8];
type Nibble = [Wire; 4];

/// The image of each bit: the powers of 0x7a, which is a root in the tower of AES's polynomial.
const INTO_TOWER: [u8; 8] = [0x01, 0x7a, 0x45, 0x48, 0x60, 0xf4, 0x6a, 0x9a];
/// The way back, and then the linear part of the S-box's affine map.
const OUT_OF_TOWER: [u8; 8] = [0x1f, 0x06, 0xab, 0x30, 0xf9, 0x39, 0xc8, 0x40];
/// The map from a to a² wz in GF(16).
const SQUARE_AND_SCALE: [u8; 4] = [8, 4, 7, 14];
/// Multiplication by x in AES's field.
const DOUBLE: [u8; 8] = [0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1b];

/// The first `bits` bits of the blocks for `counter` and its successors. Keys, counters and blocks
/// are read as little-endian numbers.
pub fn keystream(key: &Block, counter: Block, bits: usize) -> Nat {
    let mut blocks =
        Wiped::from_fn(bits.div_ceil(128), |at| counter.wrapping_add(at as Block).to_le_bytes());
    Cipher::new(*key).encrypt(&mut blocks);
    let words = blocks.as_flattened().as_chunks().0;
    let word = |at: usize| {
        u64::from_le_bytes(words[at]) & u64::MAX >> (64 * (at + 1)).saturating_sub(bits)
    };
    Nat::from_words(&Wiped::from_fn(bits.div_ceil(64), word))
}

/// The round keys of a secret key.
pub struct RoundKeys(Wiped<Byte>);

impl RoundKeys {
    /// From 128 wires.
    pub fn new(gates: &mut Gates, key: &[Wire]) -> Self {
        let mut bytes = Wiped::zeros(16 * 11);
        bytes[..16].copy_from_slice(key.as_chunks().0);
        for (round, constant) in [1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36].into_iter().enumerate() {
            let start = 16 * (round + 1);
            let mut word: [Byte; 4] = from_fn(|at| s_box(gates, bytes[start - 4 + (at + 1) % 4]));
            word[0] = add_constant(gates, word[0], constant);
            for at in 0..16 {
                word[at % 4] = add(word[at % 4], bytes[start - 16 + at]);
                bytes[start + at] = word[at % 4];
            }
        }
        Self(bytes)
    }

    /// [`keystream`] under this key.
    pub fn keystream(&self, gates: &mut Gates, counter: Block, bits: usize) -> Wires {
        let mut wires = Wires::zeros(bits);
        for (at, wires) in wires.chunks_mut(128).enumerate() {
            let block = self.encrypt(gates, counter.wrapping_add(at as Block));
            wires.copy_from_slice(&block.as_flattened()[..wires.len()]);
        }
        wires
    }

    fn encrypt(&self, gates: &mut Gates, block: Block) -> [Byte; 16] {
        let mut state: [Byte; 16] =
            from_fn(|at| add_constant(gates, self.0[at], block.to_le_bytes()[at]));
        for (round, key) in self.0.chunks(16).enumerate().skip(1) {
            let shifted: [Byte; 16] = from_fn(|at| s_box(gates, state[5 * at % 16]));
            for (at, byte) in state.iter_mut().enumerate() {
                let [a, b, c, d] = from_fn(|row| shifted[at / 4 * 4 + (at + row) % 4]);
                let mixed =
                    if round < 10 { add(add(linear(add(a, b), DOUBLE), b), add(c, d)) } else { a };
                *byte = add(mixed, key[at]);
            }
        }
        state
    }
}

/// AES's S-box. The inverse of ay + b is (ay + a + b)/(a²wz + ab + b²), and the inverse of that
/// denominator in GF(16) is found in the same way.
fn s_box(gates: &mut Gates, byte: Byte) -> Byte {
    let tower = linear(byte, INTO_TOWER);
    let [b, a]: [Nibble; 2] = from_fn(|half| from_fn(|bit| tower[4 * half + bit]));
    let norm = add(linear(a, SQUARE_AND_SCALE), multiply(gates, add(a, b), b));

    let [d0, d1, c0, c1] = norm;
    let c = karatsuba_operands([c0, c1]);
    let d = karatsuba_operands([d0, d1]);
    let sum = karatsuba_operands([c0 ^ d0, c1 ^ d1]);
    let [n0, n1] = add([c1, c0], karatsuba_product(gates.and_each::<3, 6>(sum, d)));
    // In GF(4) the inverse is the square.
    let square = karatsuba_operands([n0 ^ n1, n1]);
    let products = gates.and_each::<6, 12>(join(sum, c), join(square, square));
    let low = karatsuba_product(from_fn(|at| products[at]));
    let high = karatsuba_product(from_fn(|at| products[3 + at]));
    let inverse: Nibble = join(low, high);

    let tower = join(multiply(gates, add(a, b), inverse), multiply(gates, a, inverse));
    add_constant(gates, linear(tower, OUT_OF_TOWER), 0x63)
}

/// In GF(16), by Karatsuba's method twice.
#[inline(always)]
fn multiply(gates: &mut Gates, a: Nibble, b: Nibble) -> Nibble {
    let terms = |[x0, x1, x2, x3]: Nibble| {
        let halves = [
            karatsuba_operands([x0, x1]),
            karatsuba_operands([x2, x3]),
            karatsuba_operands([x0 ^ x2, x1 ^ x3]),
        ];
        from_fn(|at| halves[at / 3][at % 3])
    };
    let products = gates.and_each::<9, 18>(terms(a), terms(b));
    let [low, [h0, h1], middle] =
        from_fn(|part| karatsuba_product(from_fn(|at| products[3 * part + at])));
    join(add(low, [h1, h0 ^ h1]), add(middle, low))
}

/// What Karatsuba's method multiplies of an element of GF(4).
#[inline(always)]
fn karatsuba_operands([low, high]: [Wire; 2]) -> [Wire; 3] {
    [low, high, low ^ high]
}

/// The product in GF(4), from the three products of what [`karatsuba_operands`] gave.
#[inline(always)]
fn karatsuba_product([low, high, middle]: [Wire; 3]) -> [Wire; 2] {
    [low ^ high, middle ^ low]
}

#[inline(always)]
fn join<const HALF: usize, const WHOLE: usize>(
    low: [Wire; HALF],
    high: [Wire; HALF],
) -> [Wire; WHOLE] {
    from_fn(|at| [&low, &high][at / HALF][at % HALF])
}

/// The linear map over GF(2) that takes bit i to `images[i]`. It needs no AND gate.
#[inline(always)]
fn linear<const N: usize>(x: [Wire; N], images: [u8; N]) -> [Wire; N] {
    let mut sums = [Wire::default(); N];
    for (wire, image) in x.into_iter().zip(images) {
        (0..N).filter(|bit| image >> bit & 1 == 1).for_each(|bit| sums[bit] = sums[bit] ^ wire);
    }
    sums
}

#[inline(always)]
fn add<const N: usize>(a: [Wire; N], b: [Wire; N]) -> [Wire; N] {
    from_fn(|bit| a[bit] ^ b[bit])
}

#[inline(always)]
fn add_constant(gates: &Gates, byte: Byte, constant: u8) -> Byte {
    from_fn(|bit| gates.flip(byte[bit], constant >> bit & 1 == 1))
}
