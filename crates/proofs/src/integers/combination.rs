//! All constraints modulo one prime, as one random combination of the limbs.
//!
//! See "Integers" in `docs/protocols/proofs.md`.

use biprime_math::{Field, Rng};

use super::{Equation, LIMB_BITS, Many, Number, System};

/// A congruence: the sum of the secrets, each times its weight, is the total.
#[derive(Default)]
pub struct Combination {
    /// A weight for each secret of a row. No row comes twice.
    pub rows: Vec<(Many, Vec<u64>)>,
    /// Single secrets, with their weights.
    pub numbers: Vec<(Number, u64)>,
    /// A prover need not know it.
    pub total: u64,
}

/// Linear constraints modulo the first primes of [`Field::largest`].
pub trait Congruences: Sync {
    /// How many primes.
    fn primes(&self) -> usize;

    /// The sum of all constraints modulo the prime at `index`, each times a uniform factor from
    /// `rng`.
    fn combine(&self, index: usize, rng: &mut Rng) -> Combination;
}

impl Combination {
    /// Adds ρ·(Σ factor·secret − modulus·quotient) = ρ·total for each of the `equations`, with a
    /// uniform ρ of its own.
    pub(super) fn add<'a>(
        &mut self,
        equations: impl Iterator<Item = &'a Equation>,
        field: Field,
        rng: &mut Rng,
    ) {
        for Equation { terms, excess, total } in equations {
            let factor = rng.word_up_to(field.prime() - 1);
            let added = terms.iter().map(|term| (term, factor));
            let subtracted = excess.iter().map(|term| (term, field.neg(factor)));
            for ((weight, number), factor) in added.chain(subtracted) {
                let weight = field.mul(factor, field.residue(weight.words()));
                self.numbers.push((number.clone(), weight));
            }
            self.total = field.add(self.total, field.mul(factor, field.residue(total.words())));
        }
    }

    /// Shows `visit` each block of `system` that takes part, with the weights of its limbs. Limb i
    /// of a secret with the weight w has the weight w·2^(13i).
    pub(super) fn visit(self, system: &System, field: Field, mut visit: impl FnMut(usize, &[u64])) {
        for (many, mut weights) in self.rows {
            for block in many.first_block..many.first_block + many.limbs {
                visit(block, &weights);
                field.scale(&mut weights, 1 << LIMB_BITS);
            }
        }
        let longest = self.numbers.iter().map(|(number, _)| number.limbs).max().unwrap_or(0);
        let next = |&place: &u64| Some(field.mul(place, 1 << LIMB_BITS));
        let places: Vec<u64> = std::iter::successors(Some(1), next).take(longest).collect();
        let mut weights = vec![0; system.limb_count.next_multiple_of(system.len)];
        for (Number { first_limb, limbs, .. }, weight) in self.numbers {
            field.add_scaled(&mut weights[first_limb..][..limbs], &places[..limbs], weight);
        }
        let blocks = (system.blocks.len()..).zip(weights.chunks(system.len));
        blocks.for_each(|(block, weights)| visit(block, weights));
    }
}
