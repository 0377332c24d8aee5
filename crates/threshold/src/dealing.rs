//! Verifiable sharing of a key's secret exponent over the integers, with Feldman commitments.
//!
//! Dealer i shares a mask m_i, and the excess c = Σm_i − d is public. This composition is the
//! project's own: see "The shares" in `docs/protocols/keygen.md`, and `docs/protocols/reshare.md`.

use biprime_math::{Kernel, Nat, Power, Ring, Rng, Vector};
use biprime_session::Party;

use crate::{Committee, KeyShare, Kind, PublicKey, SharedKey};

/// A sharing that is about to be dealt. The same at every party.
pub struct Dealing {
    /// Without check values as yet.
    key: SharedKey,
    ring: Ring,
    /// v^(Δd), which everyone knows from how v is made.
    constant_power: Nat,
}

impl Dealing {
    /// Draws the check base v from `coins`, which are public and which no party chose.
    ///
    /// For a uniform unit u, v is chosen so that v^(Δd) is known without d:
    ///
    /// ```text
    /// RSA:       v = u^(2e)            v^(Δd) = u^(2Δ)
    /// Paillier:  v = (N + 1)·u^(2N)    v^(Δd) = 1 + ΔθN
    /// ```
    pub fn new(public: PublicKey, kind: Kind, committee: Committee, coins: &mut Rng) -> Self {
        let ring = kind.ring(&public);
        let delta = committee.delta();
        let n = &public.modulus;
        let u = public.random_unit(coins);
        let u_squared = ring.product(&u, &u);
        let (check_base, constant_power) = match &kind {
            Kind::Rsa => (public.apply(&u_squared), ring.pow_vartime(&u_squared, &delta)),
            Kind::Paillier { theta } => {
                let noise = Kernel::chosen().power(&u_squared, n, ring.modulus());
                (ring.product(&(n + 1), &noise), public.paillier_power(&(&delta * theta)))
            }
        };
        let key = SharedKey { public, kind, committee, check_base, check_values: Vec::new() };
        Self { key, ring, constant_power }
    }

    /// A mask below this hides the secret exponent.
    pub fn mask_bound(&self) -> Nat {
        Nat::power_of_two(Committee::mask_bits(self.key.secret_bits()))
    }

    /// The coefficients of f(X) = Δ·`secret` + a_1·X + … + a_t·X^t, with uniform a_k and
    /// t = quorum − 1. The `secret` is below [`Self::mask_bound`].
    pub fn polynomial(&self, secret: &Nat, rng: &mut Rng) -> Vector {
        let committee = self.key.committee;
        let higher =
            rng.vector_below(&Nat::power_of_two(self.coefficient_bits()), committee.quorum - 1);
        let constant_term = Vector::from_nats(higher.width(), [&(secret * &committee.delta())]);
        Vector::concat(&[&constant_term, &higher])
    }

    /// Every value of a polynomial is below this.
    pub fn value_bound(&self) -> Nat {
        Nat::power_of_two(self.key.committee.dealt_bits(self.key.secret_bits()))
    }

    /// f(j), which is dealt to `party` j, as a vector of one number.
    pub fn value(&self, polynomial: &Vector, party: Party) -> Vector {
        Vector::from_nats(self.value_bound().width(), [&Committee::evaluate(polynomial, party)])
    }

    /// Every commitment is below this.
    pub fn modulus(&self) -> &Nat {
        self.ring.modulus()
    }

    /// The Feldman commitments v^(a_k), for k from 1 to t. The constant term needs none.
    pub fn commit(&self, polynomial: &Vector) -> Vector {
        let exponents: Vec<Nat> = polynomial.iter().skip(1).collect();
        let power =
            |exponent| Power { base: &self.key.check_base, exponent, modulus: self.modulus() };
        let powers: Vec<_> = exponents.iter().map(power).collect();
        let commitments = Kernel::chosen().powers(&powers, self.coefficient_bits());
        Vector::from_nats(self.ring.width(), &commitments)
    }

    /// The key, with every party's check value. With C_k the product of all dealers' commitments to
    /// coefficient k, v_j = v^(Δd)·∏ C_k^(j^k), by Horner's rule.
    pub fn key(self, commitments: &[Vector]) -> SharedKey {
        let ring = &self.ring;
        let joint_commitments =
            commitments[1..].iter().fold(commitments[0].clone(), |all, one| ring.mul(&all, one));
        let powers: Vec<Nat> =
            [self.constant_power].into_iter().chain(joint_commitments.iter()).collect();
        let value = |party: Party| {
            let point = Nat::from(party.number() as u64);
            let horner = |value: Nat, power| ring.product(&ring.pow_vartime(&value, &point), power);
            powers.iter().rev().fold(Nat::from(1), horner)
        };
        SharedKey {
            check_values: Party::first(self.key.committee.parties).map(value).collect(),
            ..self.key
        }
    }

    /// Splits a secret exponent that is known whole. Returns nothing if it is not this key's.
    pub fn split(self, secret: &Nat, rng: &mut Rng) -> Option<(SharedKey, Vec<KeyShare>)> {
        let polynomial = self.polynomial(secret, rng);
        let parties = Party::first(self.key.committee.parties);
        let values: Vec<Vector> =
            parties.clone().map(|party| self.value(&polynomial, party)).collect();
        let commitments = [self.commit(&polynomial)];
        let key = self.key(&commitments);
        let shares =
            parties.zip(values).map(|(party, value)| key.share(party, &[value], &Nat::from(0)));
        shares.collect::<Option<_>>().map(|shares| (key, shares))
    }

    fn coefficient_bits(&self) -> usize {
        self.key.committee.coefficient_bits(self.key.secret_bits())
    }
}

impl SharedKey {
    /// A dealer could otherwise make a record that no holder's file would open with.
    pub fn has_fit_check_values(&self) -> bool {
        self.check_values.iter().all(|value| value.bits() >= 2) && self.is_consistent()
    }

    /// The share of `party` j: s_j = Σ_i f_i(j) − Δc, from the dealt `values` f_i(j) and the
    /// `excess` c of the dealers' masks over the secret exponent.
    ///
    /// Returns nothing if s_j is negative or too long, or fails [`Self::matches`].
    pub fn share(&self, party: Party, values: &[Vector], excess: &Nat) -> Option<KeyShare> {
        let sum = values.iter().fold(Nat::from(0), |sum, value| &sum + &value.get(0));
        let value = sum.checked_sub(&(excess * &self.committee.delta()))?;
        let share = KeyShare { party, value: value.resized(self.share_bits().div_ceil(64)) };
        (value.bits() <= self.share_bits() && self.matches(&share)).then_some(share)
    }
}
