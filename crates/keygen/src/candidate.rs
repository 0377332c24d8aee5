use biprime_math::{Kernel, Nat, Ring, TRIAL_DIVISION_LIMIT, Vector};
use biprime_mpc::{Shared, SharedIntegers};

/// A public modulus, and its two secret factors.
///
/// The factors are equally long. The first piece of each is 3 modulo 4 and the others are 0
/// modulo 4, so that each holder can divide its own part of an exponent by 2 or 4.
pub struct Candidate {
    /// N.
    pub modulus: Nat,
    /// p and q.
    pub factors: SharedIntegers,
}

impl Candidate {
    /// The length of p and of q.
    pub fn factor_bits(&self) -> usize {
        self.modulus.bits().div_ceil(2)
    }

    /// Whether the modulus has no small factor and is no square. Miller-Rabin tests p and q apart,
    /// and would not notice that they are equal.
    pub fn passes_public_checks(&self) -> bool {
        // Tiny factors would find themselves.
        let bound = TRIAL_DIVISION_LIMIT.min(1 << (self.factor_bits() - 1).min(63));
        let small_factor =
            Kernel::chosen().small_factors_vartime(&Vector::repeat(&self.modulus, 1), bound)[0];
        let root = self.modulus.sqrt_vartime();
        small_factor.is_none() && &root * &root != self.modulus
    }

    /// p + q in `ring`.
    pub(crate) fn factor_sum(&self, ring: &Ring) -> Shared {
        let (p, q) = self.factors.modulo(ring).halves();
        &p + &q
    }

    /// N + 1 - p - q in `ring`, which is φ(N) for a biprime.
    pub(crate) fn totient(&self, ring: &Ring) -> Shared {
        let sum = self.factor_sum(ring);
        &sum.constant(&(&self.modulus + 1)) - &sum
    }
}

/// N + 1 - `piece_sum`: the one long part of N + 1 - p - q. The other pieces' sums are what is
/// left to subtract.
pub(crate) fn long_exponent(modulus: &Nat, piece_sum: &Nat) -> Nat {
    // Only a modulus that a faulty party announced can be too small, and it then fails its test.
    (modulus + 1).checked_sub(piece_sum).unwrap_or(Nat::from(0))
}
