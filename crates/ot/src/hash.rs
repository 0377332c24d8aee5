//! The tweakable correlation-robust hash of Guo, Katz, Wang and Yu, "Efficient and Secure
//! Multiparty Computation from Fixed-Key Block Ciphers", section 7.4:
//!
//! ```text
//! H(i, x) = π(π(x) ⊕ i) ⊕ π(x)
//! ```
//!
//! Here π is AES under a public key. "Extension" in `docs/protocols/ot.md` gives the level of
//! security.

use aes::Aes128Enc;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};

use crate::Block;

pub type Bytes = [u8; 16];

/// AES-128 under one key.
pub struct Cipher(Aes128Enc);

impl Cipher {
    pub fn new(key: Block) -> Self {
        Self(Aes128Enc::new(&key.to_le_bytes().into()))
    }

    pub fn encrypt(&self, blocks: &mut [Bytes]) {
        self.0.encrypt_blocks(Array::cast_slice_from_core_mut(blocks));
    }

    pub fn encrypt_into(&self, input: &[Bytes], output: &mut [Bytes]) {
        self.0
            .encrypt_blocks_b2b(
                Array::cast_slice_from_core(input),
                Array::cast_slice_from_core_mut(output),
            )
            .expect("the lengths are equal");
    }

    /// Replaces each block by its hash, with this public key's permutation as π.
    ///
    /// An attacker's work falls by the number of tweaks under one key, so callers change it often.
    #[inline(always)]
    pub fn hash<const N: usize>(
        &self,
        blocks: &mut [Bytes; N],
        tweaks: &[Bytes; N],
        scratch: &mut [Bytes; N],
    ) {
        self.encrypt(blocks);
        scratch.copy_from_slice(tweaks);
        xor(scratch.as_flattened_mut(), blocks.as_flattened());
        self.encrypt(scratch);
        xor(blocks.as_flattened_mut(), scratch.as_flattened());
    }
}

#[inline(always)]
pub fn xor(sum: &mut [u8], addend: &[u8]) {
    sum.iter_mut().zip(addend).for_each(|(sum, addend)| *sum ^= addend);
}
