//! The consistency check: did the receiver use the same choices for every digit of Δ?
//!
//! Each column is hashed tile by tile, and its digests are hashed again. The last tile holds random
//! choices that serve no OT, and so hide the hash of the others.

use std::array::from_fn;

use biprime_math::{Rng, Seed};
use polyval::Polyval;

use super::tile::{COLUMNS, digest};
use crate::hash::Bytes;
use crate::{Block, only_if};

/// The hash of the choices, then a hash of all columns' hashes.
pub type Response = [u8; 48];

/// The sender's random choice of a linear hash.
pub struct Challenge {
    pub inner: Polyval,
    outer: Polyval,
}

impl Challenge {
    pub fn new(seed: Seed) -> Self {
        let mut rng = Rng::new(seed);
        let [inner, outer] = from_fn(|_| Polyval::new(&rng.block().to_le_bytes().into()));
        Self { inner, outer }
    }

    /// From the digests of each tile's choices and columns.
    pub fn respond(&self, choices: &[Bytes], tiles: &[[Bytes; COLUMNS]]) -> Response {
        let mut response = [0; 48];
        response[..16].copy_from_slice(&digest(&self.outer, choices));
        response[16..].copy_from_slice(self.hash(tiles, &0, 0).as_bytes());
        response
    }

    /// Whether the sender's columns are the receiver's, plus Δ times one column of choices.
    pub fn accepts(&self, response: &Response, tiles: &[[Bytes; COLUMNS]], delta: &Block) -> bool {
        let choices = Block::from_le_bytes(response.as_chunks().0[0]);
        self.hash(tiles, delta, choices) == response[16..]
    }

    fn hash(&self, tiles: &[[Bytes; COLUMNS]], delta: &Block, choices: Block) -> blake3::Hash {
        let mut hasher =
            zeroize::Zeroizing::new(blake3::Hasher::new_derive_key("biprime OT check"));
        for column in 0..COLUMNS {
            let digests = biprime_math::Wiped::from_fn(tiles.len(), |tile| tiles[tile][column]);
            let whole = Block::from_le_bytes(digest(&self.outer, &digests));
            hasher.update(&(whole ^ only_if(delta >> column & 1 == 1, choices)).to_le_bytes());
        }
        hasher.finalize()
    }
}
