//! The ciphertexts of an entry, and what its proof says of them.

use biprime_math::{Kernel, Nat, Ring};
use biprime_proofs::Claim;

/// An entry stands for Σ weight·value over its ciphertexts.
pub struct Shape {
    /// What each ciphertext may hold.
    pub allowed: Vec<Nat>,
    /// One for each ciphertext.
    pub weights: Vec<Nat>,
    /// What their plain sum may be, if that is limited.
    pub allowed_sums: Option<Vec<Nat>>,
}

impl Shape {
    /// A bit for each of the `weights`.
    pub fn bits(weights: Vec<Nat>) -> Self {
        Self { allowed: vec![Nat::from(0), Nat::from(1)], weights, allowed_sums: None }
    }

    /// The length of an entry's proof, in branches.
    pub fn branches(&self) -> usize {
        self.weights.len() * self.allowed.len() + self.allowed_sums.as_ref().map_or(0, Vec::len)
    }

    /// One for each of `ciphertexts`, and then any for their sum.
    pub fn claims(&self, ring: &Ring, ciphertexts: &[Nat]) -> Vec<Claim<'_>> {
        let each =
            ciphertexts.iter().map(|one| Claim { ciphertext: one.clone(), allowed: &self.allowed });
        let sum = self.allowed_sums.as_ref().map(|allowed| Claim {
            ciphertext: ciphertexts.iter().fold(Nat::from(1), |sum, one| ring.product(&sum, one)),
            allowed,
        });
        each.chain(sum).collect()
    }

    /// The ciphertext that goes into the tally's sum.
    pub fn counted(&self, ring: &Ring, ciphertexts: &[Nat]) -> Nat {
        let terms = Vec::from_iter(ciphertexts.iter().zip(&self.weights));
        Kernel::chosen().product_of_powers_vartime(ring, &terms)
    }
}
