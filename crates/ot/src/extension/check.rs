//! The consistency check of Roy, "SoftSpokenOT": did the receiver use the same choices c for every
//! digit of Δ? See "Extension" in `docs/protocols/ot.md`.
//!
//! If so, the sender's column j is w_j = v_j ⊕ Δ_j·c, for the receiver's column v_j. The sender
//! picks a linear hash h, which is POLYVAL over each tile and then, under a second key, over the
//! tiles' digests. The last tile holds random choices that serve no OT, so that h(c) hides the
//! others.

use std::array::from_fn;

use biprime_math::{Rng, Seed};
use polyval::Polyval;

use super::tile::{COLUMNS, digest};
use crate::cipher::Bytes;
use crate::{Block, only_if};

/// h(c), and then the BLAKE3 hash of h(v_0) to h(v_127).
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
        response[16..].copy_from_slice(self.hash_columns(tiles, &0, 0).as_bytes());
        response
    }

    /// Whether h(w_j) ⊕ Δ_j·h(c) = h(v_j) for every column j, as compared by their BLAKE3 hashes.
    pub fn accepts(&self, response: &Response, tiles: &[[Bytes; COLUMNS]], delta: &Block) -> bool {
        let choices = Block::from_le_bytes(response.as_chunks().0[0]);
        self.hash_columns(tiles, delta, choices) == response[16..]
    }

    /// BLAKE3 over h(column j) ⊕ Δ_j·`choices`, for all j.
    fn hash_columns(
        &self,
        tiles: &[[Bytes; COLUMNS]],
        delta: &Block,
        choices: Block,
    ) -> blake3::Hash {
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
