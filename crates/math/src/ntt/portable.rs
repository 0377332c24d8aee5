//! The transform on words, with Shoup's multiplication.
//!
//! A word holds 2^14 primes, so sums are left to grow and no butterfly has to compare. Both the
//! multiplication and such lazy reduction are described by Harvey, "Faster arithmetic for
//! number-theoretic transforms".

use super::Field;
use super::field::wide_product;

/// The inverse doubles its bound in each layer, and reduces when it reaches so many primes.
const MOST_PRIMES: u64 = 1 << 13;

/// A residue, and its quotient `residue * 2^64 / prime`.
type Factor = [u64; 2];

fn factor(field: Field, residue: u64) -> Factor {
    [residue, ((u128::from(residue) << 64) / u128::from(field.prime())) as u64]
}

/// The product of any word and a factor: word·residue − ⌊word·quotient / 2^64⌋·prime, which is
/// below twice the prime.
#[inline(always)]
fn multiply(field: Field, word: u64, [residue, quotient]: Factor) -> u64 {
    let multiple = (wide_product(word, quotient) >> 64) as u64;
    word.wrapping_mul(residue).wrapping_sub(multiple.wrapping_mul(field.prime()))
}

fn scale(field: Field, values: &mut [u64], residue: u64) {
    let factor = factor(field, residue);
    for value in values {
        *value = field.reduce_once(multiply(field, *value, factor));
    }
}

pub fn table(field: Field, roots: &[u64]) -> Vec<u64> {
    roots.iter().flat_map(|&root| factor(field, root)).collect()
}

/// (x, y) → (x + root·y, x − root·y + 2·prime).
///
/// Each layer adds two primes to the bound, which ends at 39 primes or fewer.
pub fn forward(field: Field, table: &[u64], values: &mut [u64]) {
    let len = values.len();
    for blocks in (0..len.ilog2()).map(|layer| 1 << layer) {
        let roots = &table.as_chunks().0[blocks..2 * blocks];
        for (block, &root) in values.chunks_exact_mut(len / blocks).zip(roots) {
            let (low, high) = block.split_at_mut(block.len() / 2);
            for (x, y) in low.iter_mut().zip(high) {
                let product = multiply(field, *y, root);
                (*x, *y) = (*x + product, *x + 2 * field.prime() - product);
            }
        }
    }
    scale(field, values, 1);
}

/// (x, y) → (x + y, (y − x)·root), by the root of the block's mirror image.
pub fn inverse(field: Field, table: &[u64], values: &mut [u64], len_inverse: u64) {
    let len = values.len();
    let mut bound = field.prime();
    for blocks in (0..len.ilog2()).rev().map(|layer| 1 << layer) {
        let mirrored = table.as_chunks().0[blocks..2 * blocks].iter().rev();
        for (block, &root) in values.chunks_exact_mut(len / blocks).zip(mirrored) {
            let (low, high) = block.split_at_mut(block.len() / 2);
            for (x, y) in low.iter_mut().zip(high) {
                (*x, *y) = (*x + *y, multiply(field, *y + bound - *x, root));
            }
        }
        bound *= 2;
        if bound == MOST_PRIMES * field.prime() {
            scale(field, values, 1);
            bound = field.prime();
        }
    }
    scale(field, values, len_inverse);
}
