//! Arithmetic on slices of equal length. Each function returns how many places it has done.
//!
//! One factor of each product is below p and the other below 2^50, so `mul` gives at most 3p/4.

use super::Modulus;
use super::lanes::Lanes;

#[inline(always)]
pub fn add_to<L: Lanes>(modulus: Modulus<L>, sum: &mut [u64], x: &[u64]) -> usize {
    let Modulus { lanes, prime, .. } = modulus;
    for (sum, x) in sum.chunks_exact_mut(L::WIDTH).zip(x.chunks_exact(L::WIDTH)) {
        let lowered = lanes.sub(lanes.load_integers(x), prime);
        modulus.store_residues(sum, lanes.add(lanes.load_integers(sum), lowered));
    }
    in_whole_vectors::<L>(sum)
}

#[inline(always)]
pub fn sub_from<L: Lanes>(modulus: Modulus<L>, difference: &mut [u64], x: &[u64]) -> usize {
    let lanes = modulus.lanes;
    for (difference, x) in difference.chunks_exact_mut(L::WIDTH).zip(x.chunks_exact(L::WIDTH)) {
        let signed = lanes.sub(lanes.load_integers(difference), lanes.load_integers(x));
        modulus.store_residues(difference, signed);
    }
    in_whole_vectors::<L>(difference)
}

#[inline(always)]
pub fn multiply<L: Lanes>(modulus: Modulus<L>, product: &mut [u64], x: &[u64]) -> usize {
    for (product, x) in product.chunks_exact_mut(L::WIDTH).zip(x.chunks_exact(L::WIDTH)) {
        modulus.store_residues(product, first_products(modulus, product, x));
    }
    in_whole_vectors::<L>(product)
}

#[inline(always)]
pub fn add_products<L: Lanes>(modulus: Modulus<L>, sum: &mut [u64], x: &[u64], y: &[u64]) -> usize {
    let factors = x.chunks_exact(L::WIDTH).zip(y.chunks_exact(L::WIDTH));
    for (sum, (x, y)) in sum.chunks_exact_mut(L::WIDTH).zip(factors) {
        accumulate(modulus, sum, first_products(modulus, x, y));
    }
    in_whole_vectors::<L>(sum)
}

#[inline(always)]
pub fn scale<L: Lanes>(modulus: Modulus<L>, values: &mut [u64], factor: u64) -> usize {
    let factor = modulus.splat(factor);
    for values in values.chunks_exact_mut(L::WIDTH) {
        modulus.store_residues(values, modulus.mul(modulus.lanes.load_integers(values), factor));
    }
    in_whole_vectors::<L>(values)
}

#[inline(always)]
pub fn add_scaled<L: Lanes>(modulus: Modulus<L>, sum: &mut [u64], x: &[u64], factor: u64) -> usize {
    let factor = modulus.splat(factor);
    for (sum, x) in sum.chunks_exact_mut(L::WIDTH).zip(x.chunks_exact(L::WIDTH)) {
        accumulate(modulus, sum, modulus.mul(modulus.lanes.load_integers(x), factor));
    }
    in_whole_vectors::<L>(sum)
}

/// Also returns a word that is congruent to the sum over the places done.
#[inline(always)]
pub fn dot<L: Lanes>(modulus: Modulus<L>, x: &[u64], y: &[u64]) -> (usize, u64) {
    let lanes = modulus.lanes;
    // Four products and the reduced sum come to less than 4p.
    let step = 4 * L::WIDTH;
    let mut sum = lanes.splat(0.0);
    for (x, y) in x.chunks_exact(step).zip(y.chunks_exact(step)) {
        sum = modulus.reduce(sum);
        let mut products = first_products(modulus, x, y);
        for at in (L::WIDTH..step).step_by(L::WIDTH) {
            products = lanes.add(products, first_products(modulus, &x[at..], &y[at..]));
        }
        sum = lanes.add(sum, products);
    }
    let mut residues = [0; 8];
    modulus.store_residues(&mut residues, modulus.reduce(sum));
    (x.len() / step * step, residues.iter().sum())
}

#[inline(always)]
fn first_products<L: Lanes>(modulus: Modulus<L>, x: &[u64], y: &[u64]) -> L::Vector {
    modulus.mul(modulus.lanes.load_integers(x), modulus.lanes.load_integers(y))
}

#[inline(always)]
fn accumulate<L: Lanes>(modulus: Modulus<L>, sum: &mut [u64], addend: L::Vector) {
    let total = modulus.lanes.add(modulus.lanes.load_integers(sum), addend);
    modulus.store_residues(sum, modulus.reduce(total));
}

#[inline(always)]
fn in_whole_vectors<L: Lanes>(words: &[u64]) -> usize {
    words.len() / L::WIDTH * L::WIDTH
}
