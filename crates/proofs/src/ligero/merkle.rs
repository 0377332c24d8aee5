//! A Merkle tree over a table's columns. Each leaf is salted, so that it tells nothing.
//!
//! See "Ligero" in `docs/protocols/proofs.md`.

use biprime_math::{Rng, Seed, Wiped};
use rayon::prelude::*;

pub const HASH_BYTES: usize = 32;

pub type Hash = [u8; HASH_BYTES];

/// A column is hashed in pieces of so many rows, and only those are in memory at once.
const ROWS_AT_ONCE: usize = 60;

/// So many columns are gathered together, to use whole cache lines of each row.
const TILE: usize = 32;

pub struct Tree {
    salts: Wiped<Hash>,
    /// The root is at 1, and the children of k at 2k and 2k + 1.
    nodes: Vec<Hash>,
}

impl Tree {
    /// Over so many `rows`, which `row` makes when they are needed.
    pub fn new(
        [rows, columns]: [usize; 2],
        row: impl Fn(usize) -> Wiped<u64> + Sync,
        seed: Seed,
    ) -> Self {
        let mut salts = Wiped::<Hash>::zeros(columns);
        Rng::new(seed).fill_bytes(salts.as_flattened_mut());
        let mut nodes = [&vec![Hash::default(); columns][..], &salts].concat();
        for first in (0..rows).step_by(ROWS_AT_ONCE) {
            let piece = first..rows.min(first + ROWS_AT_ONCE);
            let piece: Vec<_> = piece.into_par_iter().map(&row).collect();
            nodes[columns..].par_chunks_mut(TILE).enumerate().for_each(|(tile, leaves)| {
                let mut values = Wiped::zeros(TILE * piece.len());
                for (place, row) in piece.iter().enumerate() {
                    let targets = values[place..].iter_mut().step_by(piece.len());
                    targets.zip(&row[tile * TILE..]).for_each(|(to, from)| *to = *from);
                }
                for (leaf, values) in leaves.iter_mut().zip(values.chunks(piece.len())) {
                    *leaf = absorb_into_leaf(*leaf, values);
                }
            });
        }
        for node in (1..columns).rev() {
            nodes[node] = parent([nodes[2 * node], nodes[2 * node + 1]]);
        }
        Self { salts, nodes }
    }

    pub fn root(&self) -> Hash {
        self.nodes[1]
    }

    /// The salt of `column`, and then the siblings from its leaf up.
    pub fn path(&self, column: usize) -> Vec<Hash> {
        let leaf = self.salts.len() + column;
        let depth = self.salts.len().ilog2();
        let siblings = (0..depth).map(|level| self.nodes[(leaf >> level) ^ 1]);
        [self.salts[column]].into_iter().chain(siblings).collect()
    }
}

/// The root that `path` leads to from `column`, if that holds `values`.
pub fn root_of(column: usize, values: &[u64], path: &[Hash]) -> Hash {
    let leaf = values.chunks(ROWS_AT_ONCE).fold(path[0], absorb_into_leaf);
    path[1..].iter().enumerate().fold(leaf, |node, (level, &sibling)| {
        parent(if column >> level & 1 == 0 { [node, sibling] } else { [sibling, node] })
    })
}

fn absorb_into_leaf(leaf: Hash, values: &[u64]) -> Hash {
    let mut bytes = [[0; 8]; ROWS_AT_ONCE];
    bytes.iter_mut().zip(values).for_each(|(to, from)| *to = from.to_le_bytes());
    blake3::keyed_hash(&leaf, bytes[..values.len()].as_flattened()).into()
}

fn parent(children: [Hash; 2]) -> Hash {
    blake3::hash(children.as_flattened()).into()
}
