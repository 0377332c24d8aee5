//! The Fiat-Shamir transform: each challenge is a hash of the context and of all that was sent
//! before it. See `docs/protocols/proofs.md`.

use biprime_math::{Field, Seed};

use crate::Verdict;

/// A proof that is being made.
pub struct Writer {
    transcript: Transcript,
    bytes: Vec<u8>,
}

/// A proof that is being checked.
pub struct Reader<'a> {
    transcript: Transcript,
    rest: &'a [u8],
}

struct Transcript(blake3::Hasher);

impl Transcript {
    fn new(context: &[u8]) -> Self {
        let mut transcript = Self(blake3::Hasher::new_derive_key("biprime proof, version 1"));
        transcript.absorb(context);
        transcript
    }

    fn absorb(&mut self, bytes: &[u8]) {
        self.0.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
    }

    fn challenge(&mut self) -> Seed {
        self.absorb(&[]);
        Seed::from_bytes(self.0.finalize().into())
    }
}

impl Writer {
    /// The `context` must determine the whole statement, and who proves it.
    pub fn new(context: &[u8]) -> Self {
        Self { transcript: Transcript::new(context), bytes: Vec::new() }
    }

    /// Adds `bytes` to the proof.
    pub fn send(&mut self, bytes: &[u8]) {
        self.transcript.absorb(bytes);
        self.bytes.extend(bytes);
    }

    pub(crate) fn send_values(&mut self, values: &[u64]) {
        self.send(&values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
    }

    pub(crate) fn challenge(&mut self) -> Seed {
        self.transcript.challenge()
    }

    /// The proof.
    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

impl<'a> Reader<'a> {
    /// For a `proof` that was made in this `context`.
    pub fn new(context: &[u8], proof: &'a [u8]) -> Self {
        Self { transcript: Transcript::new(context), rest: proof }
    }

    /// What one [`Writer::send`] added.
    pub fn receive(&mut self, length: usize) -> Verdict<&'a [u8]> {
        let bytes = self.rest.split_off(..length).ok_or("its proof is too short")?;
        self.transcript.absorb(bytes);
        Ok(bytes)
    }

    pub(crate) fn receive_values(&mut self, field: Field, count: usize) -> Verdict<Vec<u64>> {
        let words = self.receive(8 * count)?.as_chunks().0.iter();
        let values: Vec<u64> = words.map(|&bytes| u64::from_le_bytes(bytes)).collect();
        let fit = values.iter().all(|&value| value < field.prime());
        fit.then_some(values).ok_or("its proof holds a value out of range")
    }

    pub(crate) fn challenge(&mut self) -> Seed {
        self.transcript.challenge()
    }

    /// Refuses bytes that are left over.
    pub fn finish(self) -> Verdict {
        self.rest.is_empty().then_some(()).ok_or("its proof is too long")
    }
}
