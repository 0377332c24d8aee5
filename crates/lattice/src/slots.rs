//! Each slot's randomness comes from a seed of its own, so that some slots can be opened while
//! the others, the key and the noise stay secret.
//!
//! This is the project's own departure from the paper, which opens all coins of a losing candidate:
//! see `docs/protocols/diogenes.md`.

use biprime_math::{Rng, Seed, Vector, Wiped};
use zeroize::Zeroizing;

use crate::{MASK_BITS, Run, Runs, Triples};

/// The words that a slot's seed gives for a, b, z and the spare number. Reducing three words
/// leaves a bias of 2^-108.
const WIDTHS: [usize; 4] = [3, 3, MASK_BITS.div_ceil(64), 2];

/// After those words comes the seed's digest, which tells nothing of them.
const DIGEST_AT: usize = 8 * (WIDTHS[0] + WIDTHS[1] + WIDTHS[2] + WIDTHS[3]);

/// One party's seeds for the slots that are used.
pub struct SlotSeeds {
    seeds: Wiped<[u8; 32]>,
    /// The slots that have only their digest in place of their seed, in order.
    hidden: Vec<usize>,
}

impl SlotSeeds {
    /// The seeds that `seed` gives for the slots of `runs`.
    pub fn new(seed: &Seed, runs: &Runs) -> Self {
        let mut seeds = Wiped::zeros(runs.count());
        Rng::new(seed.derive(b"slots")).fill_bytes(seeds.as_flattened_mut());
        Self { seeds, hidden: Vec::new() }
    }

    /// All seeds, but only the digests of the `hidden` ones.
    pub fn open(mut self, hidden: &[usize]) -> Vec<u8> {
        for &slot in hidden {
            let output = expand_seed(&self.seeds[slot]);
            self.seeds[slot].copy_from_slice(&output[DIGEST_AT..]);
        }
        self.seeds.as_flattened().to_vec()
    }

    /// From what [`Self::open`] gave. The `hidden` slots expand to zeros.
    pub fn opened(bytes: &[u8], hidden: &[usize]) -> Self {
        Self { seeds: Wiped::concat(&[bytes.as_chunks().0]), hidden: hidden.to_vec() }
    }

    /// The triples, and the digest that commits to them all.
    pub fn expand(&self, runs: &Runs) -> (Vec<Triples>, [u8; 32]) {
        let mut seeds = self.seeds.iter().enumerate();
        let mut commitment = blake3::Hasher::new();
        let triples = |Run { ring, len }: &Run| {
            let mut parts = WIDTHS.map(|width| Vector::zeros(width, *len));
            for (index, (slot, seed)) in seeds.by_ref().take(*len).enumerate() {
                if self.hidden.binary_search(&slot).is_ok() {
                    commitment.update(seed);
                    continue;
                }
                let output = expand_seed(seed);
                let mut words = output.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
                for part in &mut parts {
                    for (to, from) in part.row_mut(index).iter_mut().zip(&mut words) {
                        *to = from;
                    }
                }
                commitment.update(&output[DIGEST_AT..]);
            }
            let [a, b, mut z, spare] = parts;
            z.rows_mut().for_each(|row| row[MASK_BITS / 64] &= (1 << (MASK_BITS % 64)) - 1);
            Triples { ring: ring.clone(), a: ring.reduce(&a), b: ring.reduce(&b), z, spare }
        };
        (runs.0.iter().map(triples).collect(), commitment.finalize().into())
    }
}

fn expand_seed(seed: &[u8; 32]) -> Zeroizing<[u8; DIGEST_AT + 32]> {
    let mut output = Zeroizing::new([0; DIGEST_AT + 32]);
    Zeroizing::new(blake3::Hasher::new_keyed(seed).finalize_xof()).fill(&mut *output);
    output
}
