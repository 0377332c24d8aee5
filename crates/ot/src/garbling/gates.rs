//! Half gates with free XOR: Zahur, Rosulek and Evans, "Two Halves Make a Whole". See "Garbled
//! circuits" in `docs/protocols/ot.md`.
//!
//! A wire's labels are W_0 and W_1 = W_0 ⊕ Δ, where Δ is the garbler's secret and is odd.

use std::array::from_fn;
use std::ops::BitXor;

use biprime_math::{Nat, Wiped};
use biprime_session::Payload;
use zeroize::Zeroizing;

use crate::hash::hash;
use crate::{Block, only_if};

const TABLE_BYTES: usize = 32;

/// For the garbler the label of 0, and for the evaluator the label of the wire's value.
/// The default is the constant 0.
#[derive(Clone, Copy, Default)]
pub struct Wire(pub(super) Block);

/// A number, lowest bit first.
pub type Wires = Wiped<Wire>;

impl Wire {
    /// The point-and-permute bit: the lowest of the label.
    pub(super) fn colour(self) -> bool {
        self.0 & 1 == 1
    }
}

impl BitXor for Wire {
    type Output = Self;
    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }
}

/// Garbles or evaluates gates as they are called for. Both sides make the same calls.
pub struct Gates {
    /// The difference between a wire's two labels. The evaluator has zero here.
    delta: Zeroizing<Block>,
    is_garbler: bool,
    nonce: Block,
    count: u64,
    /// Written by the garbler, and read by the evaluator.
    pub(super) tables: Payload,
    /// How many bytes of `tables` the gates so far have taken.
    pub(super) used: usize,
}

impl Gates {
    pub(super) fn garbler(nonce: Block, randomness: Block) -> Self {
        Self { delta: Zeroizing::new(randomness | 1), is_garbler: true, ..Self::evaluator(nonce) }
    }

    pub(super) fn evaluator(nonce: Block) -> Self {
        Self {
            delta: Zeroizing::new(0),
            is_garbler: false,
            nonce,
            count: 0,
            tables: Payload::default(),
            used: 0,
        }
    }

    pub(super) fn is_garbler(&self) -> bool {
        self.is_garbler
    }

    /// How many AND gates there have been.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// `wire`, inverted if `bit` is set. The evaluator's `bit` has no effect, so it may be a secret
    /// of the garbler.
    #[inline(always)]
    pub fn flip(&self, wire: Wire, bit: bool) -> Wire {
        Wire(wire.0 ^ only_if(bit, *self.delta))
    }

    /// The lowest `bits` bits of a public number.
    pub fn constant(&self, number: &Nat, bits: usize) -> Wires {
        Wires::from_fn(bits, |bit| self.flip(Wire::default(), number.bit(bit)))
    }

    /// The only gate that costs anything: 32 bytes.
    #[inline]
    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        self.and_each::<1, 2>([a], [b])[0]
    }

    /// `N` independent AND gates, whose hashes overlap in the processor. `N2` must be 2`N`.
    ///
    /// Let p_a and p_b be the colours of the labels A_0 and B_0, s_a and s_b those of the
    /// evaluator's labels A and B, and H and H′ the hash under the gate's two tweaks.
    ///
    /// ```text
    /// table:      T_G = H(A_0) ⊕ H(A_1) ⊕ p_b·Δ,  T_E = H′(B_0) ⊕ H′(B_1) ⊕ A_0
    /// garbler:    C_0 = H(A_0) ⊕ p_a·T_G ⊕ H′(B_0) ⊕ p_b·(T_E ⊕ A_0)
    /// evaluator:  C   = H(A) ⊕ s_a·T_G ⊕ H′(B) ⊕ s_b·(T_E ⊕ A)
    /// ```
    #[inline]
    pub fn and_each<const N: usize, const N2: usize>(
        &mut self,
        a: [Wire; N],
        b: [Wire; N],
    ) -> [Wire; N] {
        // Each half gate has a tweak of its own.
        let first_tweak = self.nonce.wrapping_add(2 * Block::from(self.count));
        self.count += N as u64;
        let start = self.used;
        let delta = *self.delta;
        self.used += N * TABLE_BYTES;
        let labels: [Block; N2] = from_fn(|at| [&a, &b][at % 2][at / 2].0);

        if self.is_garbler {
            let mut hashes = [labels, labels.map(|label| label ^ delta)];
            hash(first_tweak, &mut hashes);
            return from_fn(|gate| {
                let [[a0, b0], [a1, b1]] = hashes.each_ref().map(|side| side.as_chunks().0[gate]);
                let a = a[gate];
                let b = b[gate];
                let generator = a0 ^ a1 ^ only_if(b.colour(), delta);
                let evaluator = b0 ^ b1 ^ a.0;
                let table = [generator, evaluator].map(Block::to_le_bytes);
                self.tables.extend_from_slice(table.as_flattened());
                let generator_half = a0 ^ only_if(a.colour(), generator);
                let evaluator_half = b0 ^ only_if(b.colour(), b0 ^ b1);
                Wire(generator_half ^ evaluator_half)
            });
        }
        // Tables that are too short are refused where they end; until then anything will do.
        let Some(tables) = self.tables.get(start..self.used) else { return a };
        let row = |at: usize| Block::from_le_bytes(tables.as_chunks().0[at]);
        let mut hashes = labels;
        hash(first_tweak, std::array::from_mut(&mut hashes));
        from_fn(|gate| {
            let a = a[gate];
            let b = b[gate];
            let at = 2 * gate;
            let generator_half = hashes[at] ^ only_if(a.colour(), row(at));
            let evaluator_half = hashes[at + 1] ^ only_if(b.colour(), row(at + 1) ^ a.0);
            Wire(generator_half ^ evaluator_half)
        })
    }
}
