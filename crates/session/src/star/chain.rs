//! What is signed. Each signature covers the hash of everything before it, so nobody can be shown
//! another history, or have its words moved, without a signature that says so.
//!
//! This is a hash chain of our own design. With H for BLAKE3, H(k; x) for its keyed mode, and m, σ
//! for a party's message and signature in round r:
//!
//! ```text
//! h₀    = run = a hash of the charter
//! σ     = Sign(party,       label ‖ index ‖ hᵣ₋₁ ‖ nonce ‖ step's name ‖ H(m))
//! entry = H(H(m); σ)
//! head  = step's name ‖ length of m ‖ H(every entry) ‖ length of reply ‖ H(reply)
//! hᵣ    = H(hᵣ₋₁; head)
//! seal  = Sign(coordinator, label ‖ r ‖ run ‖ hᵣ)
//! ```

use biprime_math::Seed;

use super::Charter;
use super::charter::{put_number, take_array, take_number};
use crate::{Party, Signature, SigningKey, VerifyingKey};

pub type Hash = [u8; 32];

/// The round in which each party gives a fresh nonce. Its later signatures cover that, so that
/// messages from two of its runs cannot be put together against it.
pub const JOIN: &str = "join";

pub const SIGNATURE_BYTES: usize = size_of::<Signature>();

/// Where a run stands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct History {
    /// The hash of the charter.
    pub run: Hash,
    pub rounds: usize,
    /// The hash of the charter and of every round so far.
    pub hash: Hash,
}

/// A round's name and size.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Step {
    name: [u8; 16],
    /// Of each party's message, without its signature.
    pub length: usize,
}

/// The coordinator's account of one round.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub step: Step,
    /// The hash of every party's [`entry`], in order.
    pub entries: Hash,
    pub reply_length: usize,
    pub reply: Hash,
    /// Of the history that ends with this round.
    pub signature: Signature,
}

impl Step {
    pub fn new(text: &str, length: usize) -> Self {
        let mut name = [0; 16];
        name[..text.len()].copy_from_slice(text.as_bytes());
        Self { name, length }
    }

    pub fn is_named(&self, text: &str) -> bool {
        self.name == Self::new(text, 0).name
    }

    pub fn name(&self) -> String {
        String::from_utf8_lossy(&self.name).trim_end_matches('\0').to_owned()
    }
}

impl History {
    pub fn new(charter: &Charter) -> Self {
        let run = blake3::derive_key("biprime star, version 1", &charter.to_bytes());
        Self { run, rounds: 0, hash: run }
    }

    /// A public seed that is derived from the whole history, like a Fiat-Shamir challenge.
    pub fn coins(&self) -> Seed {
        Seed::from_bytes(blake3::derive_key("biprime star coins, version 1", &self.hash))
    }

    /// What `party` signs for the message with this `digest`.
    pub fn party_statement(
        &self,
        party: Party,
        nonce: &Hash,
        step: Step,
        digest: &Hash,
    ) -> Vec<u8> {
        let mut bytes = b"biprime star message, version 1\n".to_vec();
        put_number(&mut bytes, party.index());
        [&bytes[..], &self.hash, nonce, &step.name, digest].concat()
    }

    /// What the coordinator signs for this history.
    pub fn coordinator_statement(&self) -> Vec<u8> {
        let mut bytes = b"biprime star history, version 1\n".to_vec();
        put_number(&mut bytes, self.rounds);
        [&bytes[..], &self.run, &self.hash].concat()
    }

    /// The history after `head`, if the `coordinator` has signed it.
    pub fn after(&self, head: &Head, coordinator: &VerifyingKey) -> Option<Self> {
        let next = self.extended(head);
        coordinator.verifies(&next.coordinator_statement(), &head.signature).then_some(next)
    }

    /// Signs `head`, and moves on past it.
    pub fn seal(&mut self, head: &mut Head, key: &SigningKey) {
        *self = self.extended(head);
        head.signature = key.sign(&self.coordinator_statement());
    }

    /// The history after `head`: hᵣ = H(hᵣ₋₁; head), without the head's signature.
    fn extended(&self, head: &Head) -> Self {
        let signed = &head.to_bytes()[..Head::BYTES - SIGNATURE_BYTES];
        let hash = blake3::keyed_hash(&self.hash, signed).into();
        Self { rounds: self.rounds + 1, hash, ..*self }
    }
}

impl Head {
    pub const BYTES: usize = 16 + 4 + 32 + 4 + 32 + SIGNATURE_BYTES;

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = self.step.name.to_vec();
        put_number(&mut bytes, self.step.length);
        bytes.extend(self.entries);
        put_number(&mut bytes, self.reply_length);
        [&bytes[..], &self.reply, &self.signature].concat()
    }

    /// Takes a head off the front of `bytes`.
    pub fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self {
            step: Step { name: take_array(bytes)?, length: take_number(bytes)? },
            entries: take_array(bytes)?,
            reply_length: take_number(bytes)?,
            reply: take_array(bytes)?,
            signature: take_array(bytes)?,
        })
    }

    pub fn has_reply(&self, reply: &[u8]) -> bool {
        self.reply_length == reply.len() && self.reply == digest(reply)
    }
}

pub fn digest(bytes: &[u8]) -> Hash {
    blake3::hash(bytes).into()
}

/// What stands for a signed message in [`Head::entries`]. Zeros stand for a missing one.
pub fn entry(digest: &Hash, signature: &[u8]) -> Hash {
    blake3::keyed_hash(digest, signature).into()
}
