//! The signature padding PSS: RFC 8017, section 9.1, with one hash for the message and the mask.

use crate::Hash;

/// The padded message for a modulus of `modulus_bits` bits, unless that is too short.
pub fn pad(hash: Hash, digest: &[u8], salt: &[u8], modulus_bits: usize) -> Option<Vec<u8>> {
    let length = (modulus_bits - 1).div_ceil(8);
    let zeros = length.checked_sub(digest.len() + salt.len() + 2)?;
    let seed = hash.digest(&[&[0; 8], digest, salt]);
    let mut block = [&vec![0; zeros], &[1][..], salt].concat();
    mask(hash, &seed, &mut block, modulus_bits);
    Some([&block, &seed, &[0xbc][..]].concat())
}

/// The salt that `padded` would hold. Padding with it again shows whether it is right.
pub fn salt(hash: Hash, padded: &[u8], modulus_bits: usize) -> Option<Vec<u8>> {
    let padded = &padded[padded.len() - (modulus_bits - 1).div_ceil(8)..padded.len() - 1];
    let (block, seed) = padded.split_at(padded.len().checked_sub(hash.length() + 1)? + 1);
    let mut block = block.to_vec();
    mask(hash, seed, &mut block, modulus_bits);
    Some(block[block.iter().position(|&byte| byte != 0)? + 1..].to_vec())
}

fn mask(hash: Hash, seed: &[u8], block: &mut [u8], modulus_bits: usize) {
    hash.mask(seed, block);
    block[0] &= 0xff >> ((modulus_bits - 1).next_multiple_of(8) - (modulus_bits - 1));
}
