//! The prover keeps the witness but not its codewords, which are 250 times as large as its bits.
//! It makes them three times: to commit, to respond, and to open.
//!
//! See "Ligero" in `docs/protocols/proofs.md`.

use biprime_math::{Seed, Wiped};
use rayon::prelude::*;

use super::checks::{Checks, Columns, RESPONSES, Test, tests};
use super::merkle::Tree;
use super::{Block, Code, Combinations, Product};
use crate::Writer;

/// One proof in the making.
pub struct Prover<'a> {
    code: &'a Code,
    seed: Seed,
    blocks: Vec<Block>,
    /// The block and the bit of each row.
    rows: Vec<(usize, usize)>,
    /// For each stage, with the number of its rows.
    trees: Vec<(Tree, usize)>,
}

impl<'a> Prover<'a> {
    /// All its randomness is from `seed`, which serves one proof only.
    pub fn new(code: &'a Code, seed: Seed) -> Self {
        Self { code, seed, blocks: Vec::new(), rows: Vec::new(), trees: Vec::new() }
    }

    /// The blocks so far.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// One stage: commits to further `blocks`.
    pub fn commit(&mut self, proof: &mut Writer, blocks: Vec<Block>) {
        let first = self.rows.len();
        for block in blocks {
            self.rows.extend((0..block.bits).map(|bit| (self.blocks.len(), bit)));
            self.blocks.push(block);
        }
        let tree = self.commit_to_rows(proof, self.rows.len() - first, |row| self.row(first + row));
        self.trees.push(tree);
    }

    /// Proves the `products`, the blocks' ranges, and what `combine` makes of a challenge.
    ///
    /// It commits to the masks, sends the coefficients of each test's masked response, and then
    /// opens t columns of every stage with their Merkle paths.
    pub fn prove(
        mut self,
        proof: &mut Writer,
        products: &[Product],
        combine: impl FnOnce(Seed) -> Combinations,
    ) {
        let code = self.code;
        let mask = |(index, test): (_, Test)| test.mask(code, self.randomness("mask", index));
        let masks: Vec<Wiped<u64>> = tests().enumerate().map(mask).collect();
        let tree = self.commit_to_rows(proof, RESPONSES, |row| masks[row].clone());
        self.trees.push(tree);

        let bits: Vec<usize> = self.blocks.iter().map(|block| block.bits).collect();
        let linear = &combine(proof.challenge());
        let challenge = proof.challenge();
        let mut responses = masks.clone();
        Checks { code, bits: &bits, linear, products, challenge }.add(&self, &mut responses);
        for (test, response) in tests().zip(responses) {
            proof.send_values(&code.interpolate(response)[..test.coefficients(code)]);
        }

        let columns = code.draw_columns(proof.challenge());
        let pick = |row: &[u64]| columns.iter().map(|&column| row[column]).collect::<Vec<_>>();
        let mut opened: Vec<_> =
            (0..self.rows.len()).into_par_iter().map(|row| pick(&self.row(row))).collect();
        opened.extend(masks.iter().map(|mask| pick(mask)));
        for (tree, rows) in &self.trees {
            let rows: Vec<_> = opened.drain(..rows).collect();
            for (query, &column) in columns.iter().enumerate() {
                proof.send_values(&rows.iter().map(|row| row[query]).collect::<Vec<_>>());
                proof.send(tree.path(column).as_flattened());
            }
        }
    }

    fn commit_to_rows(
        &self,
        proof: &mut Writer,
        rows: usize,
        row: impl Fn(usize) -> Wiped<u64> + Sync,
    ) -> (Tree, usize) {
        let salts = self.randomness("salts", self.trees.len());
        let tree = Tree::new([rows, self.code.columns()], row, salts);
        proof.send(&tree.root());
        (tree, rows)
    }

    fn randomness(&self, purpose: &str, index: usize) -> Seed {
        self.seed.derive(format!("{purpose} {index}").as_bytes())
    }
}

impl Columns for Prover<'_> {
    fn row(&self, index: usize) -> Wiped<u64> {
        let (block, bit) = self.rows[index];
        let Block { bits, values } = &self.blocks[block];
        // The top row takes all that is left, so a number that is too long breaks only its range.
        let kept = if bit + 1 == *bits { (1 << 49) - 1 } else { 1 };
        let row = Wiped::map(values, |value| value >> bit & kept);
        self.code.encode_hiding(&row, self.randomness("row", index))
    }

    fn restrict(&self, word: Wiped<u64>) -> Wiped<u64> {
        word
    }
}
