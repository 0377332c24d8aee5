//! AES-128 under one key, for streams.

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
}

#[inline(always)]
pub fn xor(sum: &mut [u8], addend: &[u8]) {
    sum.iter_mut().zip(addend).for_each(|(sum, addend)| *sum ^= addend);
}
