//! Reconstruction: a quorum's shares give the whole private key.
//!
//! This is Lagrange interpolation over the integers, and the standard way to factor N from a
//! multiple of the group's exponent. See "The way out" in `docs/protocols/threshold-rsa.md`.

use biprime_math::{Kernel, Nat};
use biprime_session::Party;

use crate::{KeyShare, Kind, PublicKey, SharedKey};

/// Each base factors N at least half the time.
const BASES: u64 = 256;

/// An ordinary RSA private key, with the values of RFC 8017, section 3.2.
#[derive(Debug)]
pub struct PrivateKey {
    /// The least positive private exponent.
    pub d: Nat,
    /// The larger prime.
    pub p: Nat,
    /// The smaller prime.
    pub q: Nat,
    /// d modulo p - 1.
    pub d_mod_p: Nat,
    /// d modulo q - 1.
    pub d_mod_q: Nat,
    /// The inverse of q modulo p.
    pub q_inverse: Nat,
}

impl SharedKey {
    /// The private key from the shares of distinct parties, if they give it.
    ///
    /// N is factored from e·d − 1 for RSA, and from d for Paillier. Both factors must pass Fermat's
    /// test to base 2.
    pub fn recover(&self, shares: &[&KeyShare]) -> Option<PrivateKey> {
        let one = Nat::from(1);
        let d = self.private_exponent(shares)?;
        let order_multiple = match self.kind {
            Kind::Rsa => (&d * &self.public.exponent).checked_sub(&one)?,
            Kind::Paillier { .. } => d.clone(),
        };
        let first = factor(&self.public, &order_multiple)?;
        let second = self.public.modulus.div_rem(&first).0;
        let (p, q) = if first > second { (first, second) } else { (second, first) };

        let p_order = p.checked_sub(&one)?;
        let q_order = q.checked_sub(&one)?;
        // An imported key may have more than two primes.
        let is_prime =
            |(n, order): (&Nat, &Nat)| Kernel::chosen().power(&Nat::from(2), order, n).is_one();
        [(&p, &p_order), (&q, &q_order)].into_iter().all(is_prime).then_some(())?;
        let lambda = (&p_order * &q_order).div_rem(&p_order.gcd(&q_order)).0;
        Some(PrivateKey {
            d_mod_p: d.div_rem(&p_order).1,
            d_mod_q: d.div_rem(&q_order).1,
            d: d.div_rem(&lambda).1,
            q_inverse: q.invert(&p)?,
            p,
            q,
        })
    }

    /// d = Σλ_j·s_j/Δ², if that division is exact.
    fn private_exponent(&self, shares: &[&KeyShare]) -> Option<Nat> {
        let members: Vec<Party> = shares.iter().map(|share| share.party).collect();
        let mut added = Nat::from(0);
        let mut subtracted = Nat::from(0);
        for (share, weight) in shares.iter().zip(self.committee.weights(&members)) {
            let side = if weight.negative { &mut subtracted } else { &mut added };
            *side = &*side + &(&share.value * &weight.magnitude);
        }
        let delta = self.committee.delta();
        let (d, remainder) = added.checked_sub(&subtracted)?.div_rem(&(&delta * &delta));
        remainder.is_zero().then_some(d)
    }
}

/// A factor of N, from a multiple 2^k·m of the group's exponent, with m odd. For each base a, it
/// squares a^m until it has a root ρ with ρ² = 1. Unless ρ = ±1, gcd(ρ + 1, N) is a factor.
///
/// For primes that are 3 modulo 4, a^m is already such a root, and whether it is a trivial one
/// follows from the base's public Jacobi symbol. So the loops' lengths tell nothing.
fn factor(public: &PublicKey, order_multiple: &Nat) -> Option<Nat> {
    let ring = public.ring();
    let modulus = &public.modulus;
    let (odd, twos_exponent) = order_multiple.odd_part();
    for base in (2..BASES).map(Nat::from) {
        let mut root = Kernel::chosen().power(&base, &odd, modulus);
        let mut square = ring.product(&root, &root);
        let mut squarings = 1;
        while !square.is_one() {
            if squarings >= twos_exponent.min(modulus.bits()) {
                // This is no multiple of the base's order: the shares are wrong.
                return None;
            }
            root = square;
            squarings += 1;
            square = ring.product(&root, &root);
        }
        let divisor = (&root + 1).gcd(modulus);
        if !divisor.is_one() && divisor != *modulus {
            return Some(divisor.resized(modulus.width()));
        }
    }
    None
}
