//! A key's public values, and one party's share of it.

use biprime_math::{Kernel, Nat, Ring};
use biprime_session::Party;

use crate::{Committee, Partial};

/// An ordinary RSA public key.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PublicKey {
    /// N: odd, and in the fewest words.
    pub modulus: Nat,
    /// e.
    pub exponent: Nat,
}

/// All that is public about a shared key.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SharedKey {
    /// What outsiders use.
    pub public: PublicKey,
    /// Who holds it.
    pub committee: Committee,
    /// A random square v.
    pub check_base: Nat,
    /// v to the power of each party's share.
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

    /// `value`^e.
    pub fn apply(&self, value: &Nat) -> Nat {
        self.ring().pow_vartime(value, &self.exponent)
    }
}

impl SharedKey {
    /// No share of this key has more bits.
    pub fn share_bits(&self) -> usize {
        self.committee.share_bits(self.public.modulus.bits())
    }

    /// Whether `share` is the one that its holder's check value was made from.
    ///
    /// Check values count only up to their sign, here and in [`Self::is_consistent`].
    pub fn matches(&self, share: &KeyShare) -> bool {
        let ring = self.public.ring();
        let square = |value: &Nat| ring.product(value, value);
        let power = Kernel::chosen().power(&self.check_base, &share.value, ring.modulus());
        self.check_values.get(share.party.index()).map(square) == Some(square(&power))
    }

    /// Whether the check values lie on one polynomial that shares the inverse of e.
    pub fn is_consistent(&self) -> bool {
        let delta = self.committee.delta();
        let expected = self.public.ring().pow_vartime(&self.check_base, &(&delta * &delta));
        let point = |(party, value): (Party, &Nat)| Partial { party, value: value.clone() };
        let points: Vec<Partial> =
            Party::first(self.committee.parties).zip(&self.check_values).map(point).collect();
        // A base of small order would fit wrong shares too.
        !expected.is_one()
            && points.windows(self.committee.quorum).all(|quorum| {
                self.interpolate(quorum).is_some_and(|power| self.public.apply(&power) == expected)
            })
    }
}
