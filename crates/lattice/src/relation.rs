//! What a proof shows of a party's four messages: that they follow [`Message::terms`], and that the
//! slots of B hold the triples' b. Modulo each prime, all of that is linear in the secrets.
//!
//! This statement is the project's own: see "The statement" in `docs/protocols/diogenes.md`.

use std::collections::BTreeMap;

use biprime_math::{Ntt, Rng};

use crate::parameters::SCALE_PRIMES;
use crate::{BUCKET_BITS, Lattice, MASK_BITS, Message, Planes, Publics, Secret, Triples};

/// What a party has made public.
pub struct Claims {
    /// Its four messages, one after another.
    pub polynomials: Vec<u8>,
    /// The a, b and z of the slots that it has opened, and zeros in the others.
    slots: [Planes; 3],
}

/// A random combination: the secrets, each times its weight, add up to the total.
pub struct Relation {
    /// For the digits of each of [`Secret::IN_COEFFICIENTS`].
    pub coefficients: Vec<Vec<u64>>,
    /// For the a, b and z of each slot that is not opened.
    pub slots: [Vec<u64>; 3],
    /// It is right only if the claims were given.
    pub total: u64,
}

impl Claims {
    /// The `polynomials` have passed [`Lattice::check`].
    pub fn new(lattice: &Lattice, polynomials: Vec<u8>, opened: &[Triples]) -> Self {
        let slots = |part: fn(&Triples) -> &_, bits| {
            Planes::of(opened.iter().map(part), bits, lattice.degree())
        };
        let a = slots(|triples| &triples.a, BUCKET_BITS);
        let b = slots(|triples| &triples.b, BUCKET_BITS);
        let z = slots(|triples| &triples.z, MASK_BITS);
        Self { polynomials, slots: [a, b, z] }
    }
}

impl Publics {
    /// Combines all constraints modulo the prime at `index`, by factors from `rng`.
    ///
    /// With polynomials as their values at the transform's points, and uniform vectors ρ_m and σ,
    /// that is the sum of:
    ///
    /// ```text
    /// ⟨ρ_m, Σ public·secret⟩ = ⟨ρ_m, message m⟩   for each message, over its terms
    /// ⟨σ, b − B⟩ = 0                              modulo the primes of P only
    /// ```
    ///
    /// The opened slots and the secrets' offsets are public, and so move into the total.
    pub fn relation(&self, index: usize, rng: &mut Rng, claims: Option<&Claims>) -> Relation {
        let lattice = self.lattice;
        let ntt = &lattice.transforms()[index];
        let field = ntt.field();
        let zeros = vec![0; ntt.len()];
        let mut draw = || {
            let mut factors = zeros.clone();
            field.fill_random(rng, &mut factors);
            factors
        };
        // The weights of each secret's values at the transform's points.
        let mut weights = BTreeMap::new();
        let mut total = 0;
        for message in Message::ALL {
            let factors = draw();
            for &(public, secret) in message.terms() {
                let mut term = factors.clone();
                self.multiply(&mut term, public, index);
                field.add_to(weights.entry(secret).or_insert_with(|| zeros.clone()), &term);
            }
            if let Some(Claims { polynomials, .. }) = claims {
                let sent = &polynomials[message as usize * lattice.polynomial_bytes()..];
                total = field.add(total, field.dot(&factors, &lattice.row(sent, index)));
            }
        }
        let b_slot_weights = if index < SCALE_PRIMES { zeros.clone() } else { draw() };
        weights.entry(Secret::B).and_modify(|weights| field.sub_from(weights, &b_slot_weights));

        let mut take = |secret| weights.remove(&secret).expect("every secret is in a message");
        let slots = [take(Secret::A), b_slot_weights, take(Secret::Z)];
        for (weights, opened) in slots.iter().zip(claims.iter().flat_map(|claims| &claims.slots)) {
            total = field.sub(total, field.dot(weights, &opened.modulo(field)));
        }
        let coefficient_weights = |secret: Secret| {
            let weights = transposed(ntt, take(secret));
            total = field.add(total, field.dot(&weights, &vec![secret.offset(); ntt.len()]));
            weights
        };
        let coefficients = Secret::IN_COEFFICIENTS.map(coefficient_weights).into();
        Relation { coefficients, slots, total }
    }
}

/// From weights of a polynomial's values, those of its coefficients that give the same sum.
///
/// The inverse transform sums the points' negative powers, and at each point x^k = -x^(k - len).
fn transposed(ntt: &Ntt, mut weights: Vec<u64>) -> Vec<u64> {
    let field = ntt.field();
    ntt.inverse(&mut weights);
    weights[1..].reverse();
    weights[0] = field.neg(weights[0]);
    field.scale(&mut weights, field.neg(ntt.len() as u64));
    weights
}
