//! The private operation, from a quorum's partial results.

use biprime_math::{Nat, Ring};
use biprime_session::Party;

use crate::{Kind, Partial, SharedKey};

impl SharedKey {
    /// The result for `x` from the partials of distinct parties, if they give one.
    ///
    /// An e-th root is checked. A Paillier plaintext cannot be: only the partials' proofs vouch for it.
    pub fn combine(&self, x: &Nat, partials: &[Partial]) -> Option<Nat> {
        let ring = self.ring();
        let e = &self.public.exponent;

        // The square w of what the partials interpolate to is x^(4Δ²d).
        let delta = self.committee.delta();
        let factor = &(&delta * &delta) * 4;
        if let Kind::Paillier { theta } = &self.kind {
            let half = self.interpolate(partials)?;
            let w = ring.product(&half, &half);
            // That is 1 + 4Δ²θmN.
            let n = &self.public.modulus;
            let plain = self.public.ring();
            let (scaled, rest) = w.div_rem_vartime(n);
            return rest.is_one().then_some(plain.product(&scaled, &(&factor * theta).invert(n)?));
        }

        // With 4Δ²a - eb = 1, the root is w^a / x^b. One inversion serves both divisions.
        let a = factor.invert(e)?;
        let b = (&factor * &a).div_rem_vartime(e).0;
        let [above, below] = self.fraction(&ring, partials);
        let x_to_b = ring.pow_vartime(x, &b);
        let inverse = ring.product(&below, &x_to_b).invert(ring.modulus())?;
        let half = ring.product(&above, &ring.product(&inverse, &x_to_b));
        let root =
            ring.product(&ring.pow_vartime(&half, &(&a * 2)), &ring.product(&inverse, &below));
        (ring.pow_vartime(&root, e) == *x).then_some(root)
    }

    /// From y^share of each party to y^(Δ²d).
    pub(crate) fn interpolate(&self, points: &[Partial]) -> Option<Nat> {
        let ring = self.ring();
        let [above, below] = self.fraction(&ring, points);
        Some(ring.product(&above, &below.invert(ring.modulus())?))
    }

    /// The powers with positive weights, and those with negative ones.
    fn fraction(&self, ring: &Ring, points: &[Partial]) -> [Nat; 2] {
        let members: Vec<Party> = points.iter().map(|point| point.party).collect();
        let mut above = Nat::from(1);
        let mut below = Nat::from(1);
        for (point, weight) in points.iter().zip(self.committee.weights(&members)) {
            let side = if weight.negative { &mut below } else { &mut above };
            *side = ring.product(side, &ring.pow_vartime(&point.value, &weight.magnitude));
        }
        [above, below]
    }
}
