//! The order of the transform's passes over memory.
//!
//! Passes of two layers run depth first, down to blocks of one or two vectors. A last pass does the
//! remaining layers in registers. Between the first and the last pass, the words hold doubles.

use super::Modulus;
use super::lanes::Lanes;

/// Blocks up to this size fit the first cache with their roots, and are done breadth first.
const LEAF: usize = 1 << 10;

/// The last pass works on so many pairs of vectors at once, to hide the latency of each.
const PAIRS: usize = 4;

/// Turns residues into doubles of the least magnitude.
#[inline(always)]
pub fn table<L: Lanes>(modulus: Modulus<L>, mut roots: Vec<u64>) -> Vec<u64> {
    let lanes = modulus.lanes;
    for roots in roots.chunks_exact_mut(L::WIDTH) {
        lanes.store(roots, modulus.reduce(lanes.load_integers(roots)));
    }
    roots
}

#[inline(always)]
pub fn forward<L: Lanes>(modulus: Modulus<L>, roots: &[u64], values: &mut [u64]) {
    let len = values.len();
    let leaf = LEAF.min(len);
    split_block::<L, true>(modulus, roots, 1, values);
    for start in (0..len).step_by(leaf) {
        for depth in 1..=inner_passes::<L>(len) {
            let size_log = len.ilog2() - 2 * depth;
            // The blocks that start in this leaf.
            for block in start.div_ceil(1 << size_log)..(start + leaf).div_ceil(1 << size_log) {
                let values = &mut values[block << size_log..][..1 << size_log];
                split_block::<L, false>(modulus, roots, (1 << (2 * depth)) + block, values);
            }
        }
        let first = (len + start) / (2 * L::WIDTH);
        let groups = values[start..][..leaf].chunks_exact_mut(PAIRS * 2 * L::WIDTH);
        for (index, group) in groups.enumerate() {
            split_pairs(modulus, roots, first + index * PAIRS, group);
        }
    }
}

#[inline(always)]
pub fn inverse<L: Lanes>(modulus: Modulus<L>, roots: &[u64], values: &mut [u64], len_inverse: u64) {
    let len = values.len();
    let leaf = LEAF.min(len);
    for start in (0..len).step_by(leaf) {
        let mirror = (2 * len - start) / (2 * L::WIDTH) - 1;
        let groups = values[start..][..leaf].chunks_exact_mut(PAIRS * 2 * L::WIDTH);
        for (index, group) in groups.enumerate() {
            join_pairs(modulus, roots, mirror - index * PAIRS, group);
        }
        for depth in (1..inner_passes::<L>(len) + 1).rev() {
            let size_log = len.ilog2() - 2 * depth;
            // The blocks that end in this leaf.
            for block in start >> size_log..(start + leaf) >> size_log {
                let values = &mut values[block << size_log..][..1 << size_log];
                join_block(modulus, roots, (2 << (2 * depth)) - 1 - block, values);
            }
        }
    }
    join_whole(modulus, roots, values, len_inverse);
}

/// The passes between the first and the last.
#[inline(always)]
fn inner_passes<L: Lanes>(len: usize) -> u32 {
    (len / L::WIDTH).ilog2() / 2 - 1
}

/// Whether the passes of two layers stop at blocks of two vectors, rather than of one.
#[inline(always)]
fn has_odd_layer<L: Lanes>(len: usize) -> bool {
    (len / L::WIDTH).ilog2() % 2 == 1
}

/// The roots of a block and of its halves.
#[inline(always)]
fn block_roots<L: Lanes>(lanes: L, roots: &[u64], block: usize) -> [L::Vector; 3] {
    let halves = &roots[2 * block..][..2];
    [
        lanes.load_repeated(&roots[block..], 1),
        lanes.load_repeated(halves, 1),
        lanes.load_repeated(&halves[1..], 1),
    ]
}

/// A vector's worth from each quarter of `values`, in step.
#[inline(always)]
fn quarters<L: Lanes>(values: &mut [u64]) -> impl Iterator<Item = [&mut [u64]; 4]> {
    let quarter = values.len() / 4;
    let (a, rest) = values.split_at_mut(quarter);
    let (b, rest) = rest.split_at_mut(quarter);
    let (c, d) = rest.split_at_mut(quarter);
    let low = a.chunks_exact_mut(L::WIDTH).zip(b.chunks_exact_mut(L::WIDTH));
    let high = c.chunks_exact_mut(L::WIDTH).zip(d.chunks_exact_mut(L::WIDTH));
    low.zip(high).map(|((a, b), (c, d))| [a, b, c, d])
}

#[inline(always)]
fn load_quarters<L: Lanes, const INTEGERS: bool>(
    lanes: L,
    places: &[&mut [u64]; 4],
) -> [L::Vector; 4] {
    let mut vectors = [lanes.splat(0.0); 4];
    for (vector, place) in vectors.iter_mut().zip(places) {
        *vector = if INTEGERS { lanes.load_integers(place) } else { lanes.load(place) };
    }
    vectors
}

#[inline(always)]
fn store_quarters<L: Lanes>(lanes: L, [a, b, c, d]: [&mut [u64]; 4], vectors: [L::Vector; 4]) {
    lanes.store(a, vectors[0]);
    lanes.store(b, vectors[1]);
    lanes.store(c, vectors[2]);
    lanes.store(d, vectors[3]);
}

#[inline(always)]
fn split_block<L: Lanes, const INTEGERS: bool>(
    modulus: Modulus<L>,
    roots: &[u64],
    block: usize,
    values: &mut [u64],
) {
    let lanes = modulus.lanes;
    let roots = block_roots(lanes, roots, block);
    for places in quarters::<L>(values) {
        let vectors = modulus.split_twice(load_quarters::<L, INTEGERS>(lanes, &places), roots);
        store_quarters(lanes, places, vectors);
    }
}

#[inline(always)]
fn join_block<L: Lanes>(modulus: Modulus<L>, roots: &[u64], mirror: usize, values: &mut [u64]) {
    let lanes = modulus.lanes;
    let [whole, high, low] = block_roots(lanes, roots, mirror);
    for places in quarters::<L>(values) {
        let vectors = load_quarters::<L, false>(lanes, &places);
        let [a, b, c, d] = modulus.join_twice(vectors, [whole, low, high]);
        store_quarters(lanes, places, [modulus.reduce(a), modulus.reduce(b), c, d]);
    }
}

/// The inverse's final pass, in which scaling takes the place of reducing.
#[inline(always)]
fn join_whole<L: Lanes>(modulus: Modulus<L>, roots: &[u64], values: &mut [u64], len_inverse: u64) {
    let lanes = modulus.lanes;
    let [whole, high, low] = block_roots(lanes, roots, 1);
    let scale = modulus.reduce(modulus.splat(len_inverse));
    let roots = [modulus.reduce(modulus.mul(whole, scale)), low, high];
    for places in quarters::<L>(values) {
        let [a, b, c, d] = modulus.join_twice(load_quarters::<L, false>(lanes, &places), roots);
        modulus.store_residues(places[0], modulus.mul(a, scale));
        modulus.store_residues(places[1], modulus.mul(b, scale));
        modulus.store_residues(places[2], c);
        modulus.store_residues(places[3], d);
    }
}

#[inline(always)]
fn load_pairs<L: Lanes, const INTEGERS: bool>(lanes: L, values: &[u64]) -> [[L::Vector; 2]; PAIRS] {
    let mut pairs = [[lanes.splat(0.0); 2]; PAIRS];
    for (index, vector) in pairs.as_flattened_mut().iter_mut().enumerate() {
        let place = &values[index * L::WIDTH..];
        *vector = if INTEGERS { lanes.load_integers(place) } else { lanes.load(place) };
    }
    pairs
}

/// The last layers of the blocks of two vectors from `first` on.
///
/// Interleaving a pair puts the halves of each smaller block in the same lane of the two vectors,
/// and the blocks in turn along the lanes. One more time than there are such layers restores the
/// order. The odd layer reduces; in the others the bound grows from 2.2p to 3p, 3.9p and 4.9p.
#[inline(always)]
fn split_pairs<L: Lanes>(modulus: Modulus<L>, roots: &[u64], first: usize, values: &mut [u64]) {
    let lanes = modulus.lanes;
    let mut pairs = load_pairs::<L, false>(lanes, values);
    if has_odd_layer::<L>(roots.len()) {
        for (pair, root) in pairs.iter_mut().zip(roots[first..][..PAIRS].chunks_exact(1)) {
            *pair = modulus.split([modulus.reduce(pair[0]), pair[1]], lanes.load_repeated(root, 1));
        }
    }
    split_layer::<L, 2>(modulus, roots, first, &mut pairs);
    split_layer::<L, 4>(modulus, roots, first, &mut pairs);
    if L::WIDTH == 8 {
        split_layer::<L, 8>(modulus, roots, first, &mut pairs);
    }
    for (index, &pair) in pairs.iter().enumerate() {
        let [x, y] = lanes.interleave(pair);
        modulus.store_residues(&mut values[2 * index * L::WIDTH..], modulus.reduce(x));
        modulus.store_residues(&mut values[(2 * index + 1) * L::WIDTH..], modulus.reduce(y));
    }
}

/// The layer in which each pair holds `BLOCKS` blocks.
#[inline(always)]
fn split_layer<L: Lanes, const BLOCKS: usize>(
    modulus: Modulus<L>,
    roots: &[u64],
    first: usize,
    pairs: &mut [[L::Vector; 2]; PAIRS],
) {
    let lanes = modulus.lanes;
    let roots = &roots[first * BLOCKS..][..PAIRS * BLOCKS];
    for (index, pair) in pairs.iter_mut().enumerate() {
        let root = lanes.load_repeated(&roots[index * BLOCKS..], BLOCKS);
        *pair = modulus.split(lanes.interleave(*pair), root);
    }
}

/// Undoes `split_pairs`, where `mirror` is the image of the first block.
#[inline(always)]
fn join_pairs<L: Lanes>(modulus: Modulus<L>, roots: &[u64], mirror: usize, values: &mut [u64]) {
    let lanes = modulus.lanes;
    let mut pairs = load_pairs::<L, true>(lanes, values);
    for pair in &mut pairs {
        *pair = lanes.deinterleave(*pair);
    }
    if L::WIDTH == 8 {
        join_layer::<L, 8>(modulus, roots, mirror, &mut pairs);
    }
    join_layer::<L, 4>(modulus, roots, mirror, &mut pairs);
    join_layer::<L, 2>(modulus, roots, mirror, &mut pairs);
    if has_odd_layer::<L>(roots.len()) {
        join_layer::<L, 1>(modulus, roots, mirror, &mut pairs);
    }
    for (index, &vector) in pairs.as_flattened().iter().enumerate() {
        lanes.store(&mut values[index * L::WIDTH..], vector);
    }
}

/// Undoes `split_layer`. The first layer leaves the bound 2p, and each later one restores p.
#[inline(always)]
fn join_layer<L: Lanes, const BLOCKS: usize>(
    modulus: Modulus<L>,
    roots: &[u64],
    mirror: usize,
    pairs: &mut [[L::Vector; 2]; PAIRS],
) {
    let lanes = modulus.lanes;
    let roots = &roots[(mirror + 1 - PAIRS) * BLOCKS..][..PAIRS * BLOCKS];
    for (index, pair) in pairs.iter_mut().enumerate() {
        let root = lanes.load_repeated(&roots[(PAIRS - 1 - index) * BLOCKS..], BLOCKS);
        let [sum, product] = modulus.join(*pair, lanes.reverse(root));
        let joined = [if BLOCKS == L::WIDTH { sum } else { modulus.reduce(sum) }, product];
        *pair = if BLOCKS == 1 { joined } else { lanes.deinterleave(joined) };
    }
}
