//! A proof that h_j = g_j^x mod N for all j, where x is a sum of a system's secrets.
//!
//! N may be any odd number. So each challenge is one bit, and each repetition is about the products
//! G = ∏g_j and H = ∏h_j over a random subset of the j. This is the project's own construction: see
//! "Powers" in `docs/protocols/proofs.md`.

use biprime_math::{Kernel, Nat, Power, Ring, Rng, Seed, Vector};

use crate::{Equation, Number, Reader, System, Verdict, Writer};

/// If a power is wrong, so are at least 130 of the subsets, but for a chance of 2^-133.
const REPETITIONS: usize = 576;

/// A mask is this much longer than the exponent, which leaves 85 bits over all repetitions.
const HIDING_BITS: usize = 95;

/// The statement, without the powers.
pub struct Powers {
    ring: Ring,
    bases: Vector,
    terms: Vec<Number>,
    masks: Vec<Number>,
}

impl Powers {
    /// For `bases` that are units of `ring`, to the sum of `terms`. Adds masks to `system`, which a
    /// prover draws from `seed`.
    pub fn new(
        system: &mut System,
        ring: Ring,
        bases: Vector,
        terms: Vec<Number>,
        seed: Option<Seed>,
    ) -> Self {
        let longest = terms.iter().map(Number::bits).max().unwrap_or(0);
        let bits = longest + terms.len() + HIDING_BITS;
        let mut rng = seed.map(Rng::new);
        let bound = Nat::power_of_two(bits);
        let mask = |_| system.number(bits, rng.as_mut().map(|rng| rng.below(&bound)));
        Self { masks: (0..REPETITIONS).map(mask).collect(), ring, bases, terms }
    }

    /// What it adds to a proof.
    pub fn length(&self) -> usize {
        8 * REPETITIONS * (self.ring.width() + self.response_width())
    }

    /// Goes between the stages of [`System::prove`]. For each repetition, with its committed mask
    /// r, it sends G^r, gets a challenge bit c, and sends z = r + c·x.
    ///
    /// Returns the equations z = r + c·x, which the system must prove.
    ///
    /// # Panics
    /// If the secrets were not given.
    pub fn prove(&self, proof: &mut Writer) -> Vec<Equation> {
        let value = |number: &Number| number.value().expect("a prover has its secrets").clone();
        let masks: Vec<Nat> = self.masks.iter().map(value).collect();
        let bases = self.subset_products(&self.bases, proof.challenge());
        proof.send(&self.raise(&bases, &masks).to_le_bytes());

        let challenges = challenges(proof.challenge());
        let exponent = self.terms.iter().map(value).fold(Nat::from(0), |sum, term| &sum + &term);
        let respond = |(mask, &challenge): (&Nat, &bool)| {
            (mask + &(&exponent * u64::from(challenge))).resized(self.response_width())
        };
        let responses: Vec<Nat> = masks.iter().zip(&challenges).map(respond).collect();
        proof.send(&Vector::from_nats(self.response_width(), &responses).to_le_bytes());
        self.equations(&challenges, &responses)
    }

    /// Checks the `powers` h_j, which are reduced, between the stages of [`System::verify`]: in
    /// each repetition z must be in range, and G^z = G^r·H^c.
    ///
    /// Returns the equations z = r + c·x, which the system must verify.
    pub fn verify(&self, proof: &mut Reader, powers: &Vector) -> Verdict<Vec<Equation>> {
        let receive = |proof: &mut Reader, width| {
            let bytes = proof.receive(8 * REPETITIONS * width)?;
            Ok(Vector::from_le_bytes(width, bytes).expect("the length is a multiple of the width"))
        };
        let subsets = proof.challenge();
        let commitments = receive(proof, self.ring.width())?;
        let challenges = challenges(proof.challenge());
        let responses: Vec<Nat> = receive(proof, self.response_width())?.iter().collect();
        if !commitments.is_below(self.ring.modulus())
            || responses.iter().any(|response| response.bits() > self.response_bits())
        {
            return Err("its proof holds a value out of range");
        }

        let with_powers =
            self.ring.mul(&commitments, &self.subset_products(powers, subsets.clone()));
        let raised = self.raise(&self.subset_products(&self.bases, subsets), &responses);
        let holds = |(index, &challenge)| {
            raised.row(index) == if challenge { &with_powers } else { &commitments }.row(index)
        };
        match challenges.iter().enumerate().all(holds) {
            true => Ok(self.equations(&challenges, &responses)),
            false => Err("its proof shows powers that are not those of its share"),
        }
    }

    fn response_bits(&self) -> usize {
        self.masks[0].bits() + 1
    }

    fn response_width(&self) -> usize {
        self.response_bits().div_ceil(64)
    }

    /// For each repetition, the product of a random subset of `numbers`.
    fn subset_products(&self, numbers: &Vector, challenge: Seed) -> Vector {
        let ring = &self.ring;
        let one = Nat::from(1);
        let mut rng = Rng::new(challenge);
        let mut products = ring.repeat(&one, REPETITIONS);
        // A table of all products of eight numbers serves every repetition.
        for group in numbers.iter().collect::<Vec<_>>().chunks(8) {
            let double = |all: Vector, factor| Vector::concat(&[&all, &ring.scale(&all, factor)]);
            let all = group.iter().fold(ring.repeat(&one, 1), double);
            let chosen = (0..REPETITIONS).map(|_| rng.word() as usize % all.len());
            products = ring.mul(&products, &all.select(&chosen.collect::<Vec<_>>()));
        }
        products
    }

    fn raise(&self, bases: &Vector, exponents: &[Nat]) -> Vector {
        let bases = bases.iter().collect::<Vec<_>>();
        let modulus = self.ring.modulus();
        let power = |(base, exponent)| Power { base, exponent, modulus };
        let powers: Vec<_> = bases.iter().zip(exponents).map(power).collect();
        let raised = Kernel::chosen().powers(&powers, self.response_bits());
        Vector::from_nats(self.ring.width(), &raised)
    }

    /// Each response is its mask, plus the exponent if the challenge is 1.
    fn equations(&self, challenges: &[bool], responses: &[Nat]) -> Vec<Equation> {
        let equation = |((mask, &challenge), response)| {
            let one = Nat::from(1);
            let challenge = Nat::from(u64::from(challenge));
            let terms = self.terms.iter().map(|term| (&challenge, term));
            Equation::new(&terms.chain([(&one, mask)]).collect::<Vec<_>>(), Some(response))
        };
        self.masks.iter().zip(challenges).zip(responses).map(equation).collect()
    }
}

fn challenges(seed: Seed) -> Vec<bool> {
    let mut rng = Rng::new(seed);
    (0..REPETITIONS).map(|_| rng.word() & 1 == 1).collect()
}
