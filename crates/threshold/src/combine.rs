//! Lagrange interpolation in the exponent: the private operation from a quorum's partials, and the
//! check of a key's verification shares.
//!
//! After Shoup, "Practical Threshold Signatures", with one factor Δ fewer in a partial. See
//! "Signing", "Paillier" and "Checking a share" in `docs/protocols/threshold-rsa.md`.

use biprime_math::{Nat, Ring};
use biprime_session::Party;

use crate::{Kind, Partial, SharedKey};

impl SharedKey {
    /// The result for `x` from the partials x_j of distinct parties, if they give one.
    ///
    /// ```text
    /// w = ∏ x_j^(2λ_j) = x^(4Δ²d)
    /// RSA:       y = w^a / x^b,  where 4Δ²·a − e·b = 1
    /// Paillier:  m = ((w − 1)/N) / (4Δ²θ) mod N,  since w = 1 + 4Δ²θmN
    /// ```
    ///
    /// An RSA result is checked by y^e = x. For Paillier only w ≡ 1 mod N can be checked, so the
    /// partials' proofs must vouch for the plaintext.
    pub fn combine(&self, x: &Nat, partials: &[Partial]) -> Option<Nat> {
        let ring = self.ring();
        let e = &self.public.exponent;

        let delta = self.committee.delta();
        let factor = &(&delta * &delta) * 4;
        if let Kind::Paillier { theta } = &self.kind {
            let interpolated = self.interpolate(partials)?;
            let w = ring.product(&interpolated, &interpolated);
            let n = &self.public.modulus;
            let plaintexts = self.public.ring();
            let (scaled, rest) = w.div_rem_vartime(n);
            let plaintext = plaintexts.product(&scaled, &(&factor * theta).invert(n)?);
            return rest.is_one().then_some(plaintext);
        }

        // One inversion serves both divisions: by the negative weights' powers, and by x^b.
        let a = factor.invert(e)?;
        let b = (&factor * &a).div_rem_vartime(e).0;
        let [numerator, denominator] = self.weighted_powers(&ring, partials);
        let x_to_b = ring.pow_vartime(x, &b);
        let inverse = ring.product(&denominator, &x_to_b).invert(ring.modulus())?;
        let interpolated = ring.product(&numerator, &ring.product(&inverse, &x_to_b));
        let w_to_a = ring.pow_vartime(&interpolated, &(&a * 2));
        let root = ring.product(&w_to_a, &ring.product(&inverse, &denominator));
        (ring.pow_vartime(&root, e) == *x).then_some(root)
    }

    /// Whether the check values lie on one polynomial that shares the secret exponent.
    ///
    /// Each quorum of consecutive parties gives u = ∏ v_j^(λ_j) = v^(Δ²d). For RSA this checks
    /// u^e = v^(Δ²), and for Paillier u = 1 + Δ²θN. The right side must not be 1.
    pub fn is_consistent(&self) -> bool {
        let delta = self.committee.delta();
        let delta_squared = &delta * &delta;
        let (e, expected) = match &self.kind {
            Kind::Rsa => {
                let expected = self.ring().pow_vartime(&self.check_base, &delta_squared);
                (self.public.exponent.clone(), expected)
            }
            Kind::Paillier { theta } => {
                (Nat::from(1), self.public.paillier_power(&(&delta_squared * theta)))
            }
        };
        let point = |(party, value): (Party, &Nat)| Partial { party, value: value.clone() };
        let points: Vec<Partial> =
            Party::first(self.committee.parties).zip(&self.check_values).map(point).collect();
        let fits = |quorum: &[Partial]| {
            self.interpolate(quorum)
                .is_some_and(|power| self.ring().pow_vartime(&power, &e) == expected)
        };
        // A base of small order would fit wrong shares too.
        !expected.is_one() && points.windows(self.committee.quorum).all(fits)
    }

    /// ∏ y_j^(λ_j), which is y^(Δ²d) for the points y_j = y^(s_j) of a quorum.
    fn interpolate(&self, points: &[Partial]) -> Option<Nat> {
        let ring = self.ring();
        let [numerator, denominator] = self.weighted_powers(&ring, points);
        Some(ring.product(&numerator, &denominator.invert(ring.modulus())?))
    }

    /// ∏ y_j^|λ_j| over the positive weights λ_j, and the same over the negative ones.
    fn weighted_powers(&self, ring: &Ring, points: &[Partial]) -> [Nat; 2] {
        let members: Vec<Party> = points.iter().map(|point| point.party).collect();
        let mut numerator = Nat::from(1);
        let mut denominator = Nat::from(1);
        for (point, weight) in points.iter().zip(self.committee.weights(&members)) {
            let side = if weight.negative { &mut denominator } else { &mut numerator };
            *side = ring.product(side, &ring.pow_vartime(&point.value, &weight.magnitude));
        }
        [numerator, denominator]
    }
}
