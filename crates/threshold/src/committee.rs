//! Shamir sharing over the integers, since nobody knows the order of the group.
//!
//! The private exponent d is shared as Δd with Δ = n!, which makes interpolation integral.
//!
//! After Shoup, "Practical Threshold Signatures", which shares modulo the secret order. The sizes
//! that hide d over the integers are this project's own: see "The shares" in
//! `docs/protocols/keygen.md`.

use biprime_math::{Nat, Vector};
use biprime_session::Party;

use crate::STATISTICAL_BITS;

/// A secret has at most 2^`PIECE_BITS` pieces, so the private exponent is below
/// 2^(`secret_bits` + `PIECE_BITS`). That of an RSA key from the active lattice protocol is up to e
/// times as large, which leaves its masks 111 bits to spare.
const PIECE_BITS: usize = 6;

/// Who holds a key: any `quorum` of the `parties` can use it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Committee {
    /// How many hold a share.
    pub parties: usize,
    /// How many it takes. One more than the degree of the polynomial.
    pub quorum: usize,
}

/// A Lagrange coefficient times Δ.
pub struct Weight {
    /// Its size.
    pub magnitude: Nat,
    /// Its sign.
    pub negative: bool,
}

impl Committee {
    /// Δ, the factorial of the number of parties.
    pub fn delta(self) -> Nat {
        Nat::factorial(self.parties)
    }

    /// Whether partials can be combined under the public exponent `e`: it must be coprime to Δ.
    pub fn suits(self, e: &Nat) -> bool {
        self.delta().gcd(e).is_one()
    }

    /// A mask of this many bits hides the private exponent.
    pub fn mask_bits(secret_bits: usize) -> usize {
        secret_bits + PIECE_BITS + STATISTICAL_BITS
    }

    /// Coefficients of this many bits hide a mask from fewer than a quorum. For masks below D,
    /// their range exceeds 2^128·D·Δ·`quorum`.
    pub fn coefficient_bits(self, secret_bits: usize) -> usize {
        let spread = &self.delta() * self.quorum as u64;
        Self::mask_bits(secret_bits) + spread.bits() + STATISTICAL_BITS
    }

    /// No value of one dealer's polynomial has more bits.
    pub fn dealt_bits(self, secret_bits: usize) -> usize {
        let point_bits = self.parties.ilog2() as usize + 1;
        self.coefficient_bits(secret_bits) + (self.quorum - 1) * point_bits + 1
    }

    /// No share has more bits.
    pub fn share_bits(self, secret_bits: usize) -> usize {
        self.dealt_bits(secret_bits) + PIECE_BITS
    }

    /// The value at `party` of the polynomial with `coefficients`, constant term first.
    pub fn evaluate(coefficients: &Vector, party: Party) -> Nat {
        let horner =
            |value: Nat, index| &(&value * party.number() as u64) + &coefficients.get(index);
        (0..coefficients.len()).rev().fold(Nat::from(0), horner)
    }

    /// For each of the distinct `members` j, the integer λ_j = Δ·∏ i/(i − j), over the other
    /// members i. For a quorum, Σλ_j·f(j) = Δ·f(0).
    pub fn weights(self, members: &[Party]) -> Vec<Weight> {
        let weight = |&member: &Party| {
            let mut numerator = self.delta();
            let mut denominator = Nat::from(1);
            let mut negative = false;
            for &other in members.iter().filter(|&&other| other != member) {
                numerator = &numerator * other.number() as u64;
                denominator = &denominator * other.number().abs_diff(member.number()) as u64;
                negative ^= other < member;
            }
            let quotient = numerator.div_rem_vartime(&denominator.trimmed_vartime()).0;
            Weight { magnitude: quotient.trimmed_vartime(), negative }
        };
        members.iter().map(weight).collect()
    }
}
