//! A key's public values, and one party's share of it.
//!
//! See `docs/protocols/threshold-rsa.md`.

use biprime_math::{Kernel, Nat, Ring, Rng};
use biprime_session::Party;

use crate::Committee;

/// An ordinary RSA public key.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PublicKey {
    /// N: odd, and in the fewest words.
    pub modulus: Nat,
    /// e.
    pub exponent: Nat,
}

/// What a shared exponent d does.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Kind {
    /// It takes e-th roots modulo N.
    Rsa,
    /// It is a multiple of φ, and decrypts modulo N² with the generator N + 1. e is not used.
    Paillier {
        /// d modulo N, a unit.
        theta: Nat,
    },
}

impl Kind {
    /// Where the powers are taken.
    pub fn ring(&self, public: &PublicKey) -> Ring {
        if *self == Self::Rsa { public.ring() } else { public.paillier_ring() }
    }
}

/// All that is public about a shared key.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SharedKey {
    /// What outsiders use.
    pub public: PublicKey,
    /// What the shared exponent does.
    pub kind: Kind,
    /// Who holds it.
    pub committee: Committee,
    /// The verification key: a random square v.
    pub check_base: Nat,
    /// The verification shares: v_j = v^(s_j) for each party j.
    pub check_values: Vec<Nat>,
}

/// One party's point on the polynomial whose constant term is Δd.
#[derive(Clone, Debug)]
pub struct KeyShare {
    /// Its holder.
    pub party: Party,
    /// Positive, and of at most [`SharedKey::share_bits`] bits.
    pub value: Nat,
}

impl PublicKey {
    /// The modulus's length in bytes.
    pub fn byte_length(&self) -> usize {
        self.modulus.bits().div_ceil(8)
    }

    /// The integers modulo N.
    pub fn ring(&self) -> Ring {
        Ring::new(&self.modulus)
    }

    /// The integers modulo N².
    pub fn paillier_ring(&self) -> Ring {
        Ring::new(&(&self.modulus * &self.modulus))
    }

    /// (N + 1)^m = 1 + mN mod N², for the `exponent` m.
    pub fn paillier_power(&self, exponent: &Nat) -> Nat {
        (&(&exponent.div_rem_vartime(&self.modulus).1 * &self.modulus) + 1)
            .resized(self.paillier_ring().width())
    }

    /// The Paillier encryption (1 + mN)·r^N mod N² of the `message` m, for a uniform r below N.
    pub fn paillier_encrypt(&self, message: &Nat, rng: &mut Rng) -> Nat {
        // All but a negligible part of these are units, and a test would not be constant time.
        let ring = self.paillier_ring();
        let random = rng.below(&self.modulus);
        let noise = Kernel::chosen().power(&random, &self.modulus, ring.modulus());
        ring.product(&self.paillier_power(message), &noise)
    }

    /// A uniform unit modulo N, from public `coins`.
    pub fn random_unit(&self, coins: &mut Rng) -> Nat {
        loop {
            let number = coins.below(&self.modulus);
            if number.jacobi_vartime(&self.modulus) != 0 {
                return number;
            }
        }
    }

    /// `value`^e.
    pub fn apply(&self, value: &Nat) -> Nat {
        self.ring().pow_vartime(value, &self.exponent)
    }
}

impl SharedKey {
    /// Where the powers are taken.
    pub fn ring(&self) -> Ring {
        self.kind.ring(&self.public)
    }

    /// The length of N for RSA, and twice that for Paillier. The secret exponent has at most 23
    /// bits more.
    pub fn secret_bits(&self) -> usize {
        self.public.modulus.bits() * if self.kind == Kind::Rsa { 1 } else { 2 }
    }

    /// No share of this key has more bits.
    pub fn share_bits(&self) -> usize {
        self.committee.share_bits(self.secret_bits())
    }

    /// Whether `share` is the one that its holder's check value was made from: (v^(s_j))² = v_j².
    ///
    /// Check values count only up to their sign, here and in [`Self::is_consistent`].
    pub fn matches(&self, share: &KeyShare) -> bool {
        let ring = self.ring();
        let square = |value: &Nat| ring.product(value, value);
        let power = Kernel::chosen().power(&self.check_base, &share.value, ring.modulus());
        self.check_values.get(share.party.index()).map(square) == Some(square(&power))
    }
}
