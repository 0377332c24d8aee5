//! The encryption padding OAEP: RFC 8017, section 7.1.

use biprime_math::valgrind::declassify;
use ctutils::{Choice, CtEq, CtSelect};
use zeroize::Zeroizing;

use crate::Hash;

/// The message in `padded`, which is as long as the modulus.
///
/// Until the one final verdict, no branch or index depends on `padded`: which check failed would
/// let an attacker decrypt.
pub fn unpad(
    hash: Hash,
    mgf_hash: Hash,
    label: &[u8],
    padded: &[u8],
) -> Option<Zeroizing<Vec<u8>>> {
    if padded.len() < 2 * hash.length() + 2 {
        return None;
    }
    let mut bytes = Zeroizing::new(padded[1..].to_vec());
    let (seed, block) = bytes.split_at_mut(hash.length());
    mgf_hash.mask(block, seed);
    mgf_hash.mask(seed, block);

    let (label_hash, rest) = block.split_at(hash.length());
    let mut is_valid = padded[0].ct_eq(&0) & label_hash.ct_eq(&hash.digest(&[label])[..]);
    let mut is_filler = Choice::TRUE;
    let mut start = 0u32;
    for (byte, next) in rest.iter().zip(1..) {
        let is_zero = byte.ct_eq(&0);
        let is_one = byte.ct_eq(&1);
        is_valid &= !is_filler | is_zero | is_one;
        start = start.ct_select(&next, is_filler & is_one);
        is_filler &= is_zero;
    }
    // The caller learns the verdict, and the length of a good message.
    let is_valid = declassify((is_valid & !is_filler).to_bool());
    is_valid.then(|| Zeroizing::new(rest[declassify(start) as usize..].to_vec()))
}
