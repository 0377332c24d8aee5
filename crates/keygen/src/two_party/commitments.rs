//! Commitments that a circuit opens cheaply: AES in counter mode, under a key that is itself
//! committed to (Protocol 3.7).
//!
//! Each number has counters of its own, given by its place in the protocol. A counter that the
//! committer chose would let it open one commitment in many ways.

use std::sync::atomic::{AtomicU64, Ordering};

use biprime_math::{Nat, Rng, Vector, Wiped};
use biprime_ot::Block;
use biprime_ot::garbling::aes::{RoundKeys, keystream};
use biprime_ot::garbling::numbers::and_equals;
use biprime_ot::garbling::{Gates, Wire, Wires, prove_knowledge, verify_knowledge};
use biprime_session::{Numbers, Party, Result, Session};
use futures_util::future::try_join;
use zeroize::Zeroizing;

pub const KEY_BITS: usize = 128;

/// A key's commitment is the start of its stream. With one block, two keys that share it could be
/// found in 2^64 steps.
const KEY_COMMITMENT_BITS: usize = 256;

/// This party's key, and what it knows of the peer's.
pub struct Committer {
    key: Zeroizing<Block>,
    /// The first counter of this party, and of the peer.
    nonces: [Block; 2],
    pub peer_key_commitment: Commitment,
    blocks_used: AtomicU64,
}

/// The peer's commitment to one number.
#[derive(Clone)]
pub struct Commitment {
    counter: Block,
    bits: usize,
    value: Nat,
}

impl Committer {
    /// Setup, steps 1 to 4.
    pub async fn new(session: &Session, peer: Party) -> Result<Self> {
        let mut coins = Rng::new(session.step("nonces").toss().await?);
        let mut nonces = [coins.block(), coins.block()];
        nonces.rotate_left(session.me().index());
        let key = Zeroizing::new(session.rng().block());
        let blocks_used = AtomicU64::new(0);
        let unknown = Commitment { counter: 0, bits: 0, value: Nat::from(0) };
        let mut committer = Self { key, nonces, peer_key_commitment: unknown, blocks_used };
        let zero = Vector::zeros(1, 1);
        let step = session.step("commitment");
        committer.peer_key_commitment =
            committer.exchange(&step, &zero, KEY_COMMITMENT_BITS).await?.remove(0);

        // The prover's constants count for nothing as it evaluates, but it must garble them again.
        let own = Commitment {
            counter: nonces[0],
            value: keystream(&committer.key, nonces[0], KEY_COMMITMENT_BITS),
            ..committer.peer_key_commitment
        };
        let statement = |commitment: Commitment| {
            move |gates: &mut Gates, key: &[Wire]| {
                let keys = RoundKeys::new(gates, key);
                commitment.is_of_key(gates, &keys)
            }
        };
        let witness = Wiped::from_fn(KEY_BITS, |bit| committer.key_bit(bit));
        let [proving, verifying] =
            [session.me(), peer].map(|prover| session.step(format!("proof {}", prover.number())));
        let theirs = committer.peer_key_commitment.clone();
        try_join(
            prove_knowledge(&proving, peer, &witness, statement(own)),
            verify_knowledge(&verifying, peer, KEY_BITS, statement(theirs)),
        )
        .await?;
        Ok(committer)
    }

    /// Commits to `numbers` of `bits` bits, and returns the peer's commitments to as many.
    /// Two steps must not do this side by side.
    pub async fn exchange(
        &self,
        session: &Session,
        numbers: &Vector,
        bits: usize,
    ) -> Result<Vec<Commitment>> {
        let blocks = bits.div_ceil(128);
        let bound = Nat::power_of_two(bits);
        let first = self.blocks_used.fetch_add((numbers.len() * blocks) as u64, Ordering::Relaxed);
        let counter = |side: usize, index: usize| {
            self.nonces[side].wrapping_add(Block::from(first) + (index * blocks) as Block)
        };
        let mut own = numbers.resized(bound.width());
        for (index, row) in own.rows_mut().enumerate() {
            let pad = keystream(&self.key, counter(0, index), bits);
            row.iter_mut().zip(pad.words()).for_each(|(word, pad)| *word ^= pad);
        }
        let both = session.exchange(own, Numbers { len: numbers.len(), below: &bound }).await?;
        let theirs = both[1 - session.me().index()].iter().enumerate();
        let commitment = |(index, value)| Commitment { counter: counter(1, index), bits, value };
        Ok(theirs.map(commitment).collect())
    }

    pub fn key_bit(&self, bit: usize) -> bool {
        *self.key >> bit & 1 == 1
    }
}

impl Commitment {
    /// The number's length.
    pub fn bits(&self) -> usize {
        self.bits
    }

    /// The number that was committed to under `keys`.
    pub fn open(&self, gates: &mut Gates, keys: &RoundKeys) -> Wires {
        let pad = keys.keystream(gates, self.counter, self.bits);
        Wires::from_fn(self.bits, |bit| gates.flip(pad[bit], self.value.bit(bit)))
    }

    /// Whether this is the commitment to the key of `keys`.
    pub fn is_of_key(&self, gates: &mut Gates, keys: &RoundKeys) -> Wire {
        let opened = self.open(gates, keys);
        let yes = gates.flip(Wire::default(), true);
        and_equals(gates, yes, &opened, &Nat::from(0))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use biprime_session::Simulator;

    use super::*;

    /// Two numbers under one pad would show their difference.
    #[test]
    fn no_block_of_a_pad_is_used_twice() {
        let run = Simulator::seeded(2, 1).run(|session| async move {
            let peer = Party::at(1 - session.me().index());
            let committer = Committer::new(&session.step("key"), peer).await?;
            let mut pads = vec![committer.peer_key_commitment.clone()];
            for step in 0..2 {
                pads.extend(
                    committer.exchange(&session.step(step), &Vector::zeros(1, 3), 384).await?,
                );
            }
            let blocks = |pad: &Commitment| pad.value.words()[..pad.bits / 64].to_vec();
            Ok(Vec::from_iter(pads.iter().flat_map(blocks)))
        });
        let words = run.outputs().expect("both are honest").concat();
        assert_eq!(BTreeSet::from_iter(words).len(), 2 * (4 + 2 * 3 * 6));
    }
}
