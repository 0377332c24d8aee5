//! The tweakable correlation-robust hash of Guo, Katz, Wang, Weng and Yu, "Better Concrete Security
//! for Half-Gates Garbling (in the Multi-Instance Setting)":
//!
//! ```text
//! H(i, x) = AES_i(σx) ⊕ σx,  where σ(x_high ‖ x_low) = (x_high ⊕ x_low) ‖ x_high
//! ```
//!
//! The tweak i is the key, so one guess at a secret offset tests one hash only. "Extension" in
//! `docs/protocols/ot.md` gives the level of security.

#[cfg(target_arch = "x86_64")]
mod x86;

use crate::Block;
use crate::cipher::Cipher;

/// Replaces each block by its hash. The block at place k of any side has the tweak `first_tweak` + k.
#[inline]
pub fn hash<const KEYS: usize, const SIDES: usize>(
    first_tweak: Block,
    sides: &mut [[Block; KEYS]; SIDES],
) {
    #[cfg(target_arch = "x86_64")]
    if x86::hash(first_tweak, sides) {
        return;
    }
    portable(first_tweak, sides);
}

fn portable<const KEYS: usize, const SIDES: usize>(
    first_tweak: Block,
    sides: &mut [[Block; KEYS]; SIDES],
) {
    for place in 0..KEYS {
        let mixed = sides.each_ref().map(|side| mix(side[place]));
        let mut blocks = mixed.map(Block::to_le_bytes);
        Cipher::new(first_tweak.wrapping_add(place as Block)).encrypt(&mut blocks);
        for (side, (block, mixed)) in sides.iter_mut().zip(blocks.into_iter().zip(mixed)) {
            side[place] = Block::from_le_bytes(block) ^ mixed;
        }
    }
}

/// σ: it and σx ⊕ x are both permutations.
fn mix(block: Block) -> Block {
    block.rotate_left(64) ^ (block >> 64 << 64)
}

#[cfg(test)]
mod tests {
    use biprime_math::{Rng, Seed};

    use super::*;

    /// The portable code is the `aes` crate's. Some of the tweaks carry into their high word.
    fn check<const KEYS: usize, const SIDES: usize>(rng: &mut Rng) {
        for tweak in [rng.block(), Block::from(u64::MAX) - 1, Block::MAX] {
            let input = [[0; KEYS]; SIDES].map(|side| side.map(|_| rng.block()));
            let mut expected = input;
            portable(tweak, &mut expected);
            let mut found = input;
            hash(tweak, &mut found);
            assert_eq!(found, expected);
            #[cfg(target_arch = "x86_64")]
            {
                let mut found = input;
                assert!(!x86::hash_without_vaes(tweak, &mut found) || found == expected);
            }
        }
    }

    #[test]
    fn the_interleaved_key_schedules_are_those_of_aes() {
        let rng = &mut Rng::new(Seed::for_tests(1));
        check::<2, 1>(rng);
        check::<6, 2>(rng);
        check::<8, 1>(rng);
        check::<32, 2>(rng);
    }

    #[test]
    fn each_place_has_a_key_of_its_own() {
        let mut sides = [[7; 8]];
        hash(0, &mut sides);
        assert_eq!(std::collections::BTreeSet::from(sides[0]).len(), 8);
    }
}
