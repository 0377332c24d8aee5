//! The proof of a system, in two stages: its secrets, and then the quotients and carries of the
//! random combinations.
//!
//! This is the project's own construction: see "Integers" in `docs/protocols/proofs.md`.

use std::sync::Mutex;

use biprime_math::{Field, Rng, Seed, Wiped};
use biprime_session::lock;
use rayon::prelude::*;

use super::carries::{self, CARRIES, CARRY_BITS, DIGITS, QUOTIENT_BITS, Weights};
use super::{Combination, Congruences, Equation, System};
use crate::ligero::{self, Block, Code, Combinations, Linear, Prover, Verifier};
use crate::{REPETITIONS, Reader, Verdict, Writer};

const SECOND_STAGE: [usize; 2] = [QUOTIENT_BITS, CARRY_BITS];

/// The random combinations, several for each prime. Each is made anew when it is needed.
struct RandomCombinations<'a, C> {
    system: &'a System,
    /// The equations that were added after the first stage.
    late: Vec<Equation>,
    congruences: &'a C,
    moduli: Vec<Field>,
    challenge: Seed,
}

impl System {
    /// The length of its proof, without what is sent between the stages.
    pub fn length(&self) -> usize {
        let stages = [self.shape().iter().sum(), SECOND_STAGE.iter().sum()];
        ligero::length(&Code::new(self.len), &stages)
    }

    /// Proves the system and the `congruences`, with all randomness from `seed`. Once the secrets
    /// are committed, `late` may send more, and add equations.
    ///
    /// 1. Commit to the limbs of all secrets.
    /// 2. From a challenge, draw [`REPETITIONS`] combinations Σ weight·limb ≡ T mod q for each
    ///    prime q.
    /// 3. Commit to the quotient and the carries of each.
    /// 4. Prove every digit's equation, and the range of every limb, by Ligero.
    pub fn prove(
        &self,
        proof: &mut Writer,
        congruences: &impl Congruences,
        late: impl FnOnce(&mut Writer) -> Vec<Equation>,
        seed: Seed,
    ) {
        let code = Code::new(self.len);
        let mut prover = Prover::new(&code, seed);
        prover.commit(proof, self.witness());
        let combinations =
            RandomCombinations::new(self, late(proof), congruences, proof.challenge());
        prover.commit(proof, combinations.second_stage(code.field(), prover.blocks()));
        prover.prove(proof, &[], |challenge| combinations.in_one_field(code.field(), challenge));
    }

    /// Follows [`Self::prove`]. It also checks that no total is longer than its equation's left
    /// side can be, since the number of primes is chosen for that length.
    pub fn verify(
        &self,
        proof: &mut Reader,
        congruences: &impl Congruences,
        late: impl FnOnce(&mut Reader) -> Verdict<Vec<Equation>>,
    ) -> Verdict {
        let code = Code::new(self.len);
        let mut verifier = Verifier::new(&code);
        verifier.commit(proof, &self.shape())?;
        let late = late(proof)?;
        if self.equations.iter().chain(&late).any(|one| one.total.bits() > one.bits()) {
            return Err("it claims a sum that no secrets in range have");
        }
        let combinations = RandomCombinations::new(self, late, congruences, proof.challenge());
        verifier.commit(proof, &SECOND_STAGE)?;
        verifier.verify(proof, &[], |challenge| combinations.in_one_field(code.field(), challenge))
    }
}

impl<'a, C: Congruences> RandomCombinations<'a, C> {
    fn new(system: &'a System, late: Vec<Equation>, congruences: &'a C, challenge: Seed) -> Self {
        // The two sides of an equation differ by less than the product of the primes.
        let bits = system.equations.iter().chain(&late).map(Equation::bits).max().unwrap_or(0);
        let primes = (bits + 1).div_ceil(Field::BITS - 1).max(congruences.primes());
        assert!(CARRIES * REPETITIONS * primes <= system.len, "the carries fill one block");
        Self { system, late, congruences, moduli: Field::largest(primes), challenge }
    }

    fn len(&self) -> usize {
        REPETITIONS * self.moduli.len()
    }

    fn get(&self, index: usize) -> (Field, Combination) {
        let mut rng = Rng::new(self.challenge.derive(&(index as u64).to_le_bytes()));
        let prime = index / REPETITIONS;
        let modulus = self.moduli[prime];
        let mut combination = match prime < self.congruences.primes() {
            true => self.congruences.combine(prime, &mut rng),
            false => Combination::default(),
        };
        combination.add(self.system.equations.iter().chain(&self.late), modulus, &mut rng);
        (modulus, combination)
    }

    /// The blocks of all combinations' quotients and carries, from the first stage's `blocks`.
    fn second_stage(&self, field: Field, blocks: &[Block]) -> Vec<Block> {
        let solve = |index| {
            let (modulus, combination) = self.get(index);
            let mut sums = [0; DIGITS];
            combination.visit(self.system, modulus, |block, weights| {
                for (sum, digits) in sums.iter_mut().zip(carries::digits(weights)) {
                    *sum += field.dot(&digits, &blocks[block].values);
                }
            });
            carries::solve(modulus, sums)
        };
        let solved: Vec<_> = (0..self.len()).into_par_iter().map(solve).collect();
        let mut values = SECOND_STAGE.map(|_| Wiped::zeros(self.system.len));
        for (index, (quotient, carries)) in solved.iter().enumerate() {
            values[0][index] = *quotient;
            values[1][CARRIES * index..][..CARRIES].copy_from_slice(carries);
        }
        SECOND_STAGE.into_iter().zip(values).map(|(bits, values)| Block { bits, values }).collect()
    }

    /// Random combinations of every digit's equation.
    fn in_one_field(&self, field: Field, challenge: Seed) -> Combinations {
        let zeros = vec![0; self.system.len];
        let block = |_| Mutex::new([(); REPETITIONS].map(|()| zeros.clone()));
        let blocks: Vec<_> = self.system.shape().into_iter().map(block).collect();
        let add = |index: usize| {
            let mut factors = [[0; DIGITS]; REPETITIONS];
            let mut rng = Rng::new(challenge.derive(&(index as u64).to_le_bytes()));
            field.fill_random(&mut rng, factors.as_flattened_mut());
            let (modulus, combination) = self.get(index);
            let total = combination.total;
            combination.visit(self.system, modulus, |block, weights| {
                let digits = carries::digits(weights);
                for (sum, factors) in lock(&blocks[block]).iter_mut().zip(&factors) {
                    digits.iter().zip(factors).for_each(|(x, &by)| field.add_scaled(sum, x, by));
                }
            });
            factors.map(|factors| Weights::new(field, &factors, modulus, total))
        };
        let rest: Vec<_> = (0..self.len()).into_par_iter().map(add).collect();

        std::array::from_fn(|repetition| {
            let mut quotients = zeros.clone();
            let mut carries = zeros.clone();
            let mut total = 0;
            for (index, weights) in rest.iter().map(|all| &all[repetition]).enumerate() {
                quotients[index] = weights.quotient;
                carries[CARRIES * index..][..CARRIES].copy_from_slice(&weights.carries);
                total = field.add(total, weights.total);
            }
            let limbs = blocks.iter().map(|block| std::mem::take(&mut lock(block)[repetition]));
            Linear { weights: limbs.chain([quotients, carries]).collect(), total }
        })
    }
}
