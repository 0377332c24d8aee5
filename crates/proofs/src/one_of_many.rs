//! The proof that each of some Paillier ciphertexts holds one of a few values, and that the prover
//! knows which.
//!
//! This is the proof of an N-th power in Damgård and Jurik, "A Generalisation, a Simplification and
//! Some Applications of Paillier's Probabilistic Public-Key System", composed as in Cramer, Damgård
//! and Schoenmakers, "Proofs of Partial Knowledge and Simplified Design of Witness Hiding Protocols".
//! See `docs/protocols/tally.md`.
//!
//! With g = N + 1, a ciphertext c has one *branch* (a, e, z) for each allowed value m, such that
//!
//! ```text
//! z^N = a·(c/g^m)^e mod N²,    and the e of its branches add up to the hash, modulo 2^128.
//! ```

use biprime_math::{Kernel, Nat, Power, Ring, Rng, mask};
use sha2::{Digest, Sha256};

use crate::Verdict;

const CHALLENGE_BYTES: usize = size_of::<u128>();

/// Proves and checks under one Paillier modulus.
pub struct OneOfMany {
    /// Modulo N.
    plain: Ring,
    /// Modulo N².
    square: Ring,
}

/// That `ciphertext` holds one of the `allowed` values.
#[derive(Clone)]
pub struct Claim<'a> {
    /// c.
    pub ciphertext: Nat,
    /// Distinct, and below N.
    pub allowed: &'a [Nat],
}

/// The secrets of a ciphertext g^message·noise^N.
#[derive(Clone)]
pub struct Opening {
    /// Below N.
    pub message: Nat,
    /// A unit modulo N.
    pub noise: Nat,
}

/// A proof that has passed every check but its equations, which are cheaper in a batch.
pub struct Equations<'a>(Vec<(Claim<'a>, Vec<Branch>)>);

struct Branch {
    commitment: Nat,
    challenge: u128,
    response: Nat,
}

impl OneOfMany {
    /// For the odd `modulus` N.
    pub fn new(modulus: &Nat) -> Self {
        Self { plain: Ring::new(modulus), square: Ring::new(&(modulus * modulus)) }
    }

    /// The bytes of a ciphertext or a commitment: twice those of N.
    pub fn ciphertext_length(&self) -> usize {
        2 * self.response_length()
    }

    /// The ciphertext of each opening.
    pub fn encrypt(&self, openings: &[Opening]) -> Vec<Nat> {
        let n = self.plain.modulus();
        let modulus = self.square.modulus();
        let noises = openings.iter().map(|one| Power { base: &one.noise, exponent: n, modulus });
        let noises = Kernel::chosen().powers(&Vec::from_iter(noises), n.bits());
        let encrypt =
            |(one, noise): (&Opening, &Nat)| self.square.product(&self.g_to(&one.message), noise);
        openings.iter().zip(&noises).map(encrypt).collect()
    }

    /// The proof of `claims`, which holds for this `context` only.
    ///
    /// Every branch is made in the same way, so that the time does not show the true one. For the
    /// message m′ and the noise r, with a random unit ρ and a random e:
    ///
    /// ```text
    /// a = ρ^N·g^((m − m′)·e),    z = ρ·r^e mod N
    /// ```
    ///
    /// Only for m = m′ is a free of e, so that e can still be fitted to the hash.
    pub fn prove(
        &self,
        context: &[u8],
        claims: &[Claim],
        openings: &[Opening],
        rng: &mut Rng,
    ) -> Vec<u8> {
        let n = self.plain.modulus();
        let mut challenges = Vec::new();
        let mut nonces = Vec::new();
        for (claim, opening) in claims.iter().zip(openings) {
            let negated = n.checked_sub(&opening.message).expect("the message is below N");
            for value in claim.allowed {
                let challenge = rng.block();
                let message = self.plain.product(&(value + &negated), &number(challenge));
                nonces.push(Opening { message, noise: rng.below(n) });
                challenges.push(challenge);
            }
        }
        let commitments = self.encrypt(&nonces);
        let hash = self.challenge(context, claims, &commitments);

        let mut noises = Vec::new();
        for (claim, opening) in claims.iter().zip(openings) {
            let parts = &mut challenges[noises.len()..][..claim.allowed.len()];
            let lack = parts.iter().fold(hash, |lack, part| lack.wrapping_sub(*part));
            for (part, value) in parts.iter_mut().zip(claim.allowed) {
                let is_true = u128::from(mask(*value == opening.message));
                *part = part.wrapping_add(lack & (is_true << 64 | is_true));
                noises.push(&opening.noise);
            }
        }
        let exponents = Vec::from_iter(challenges.iter().copied().map(number));
        let powers = noises.iter().zip(&exponents).map(|(base, exponent)| Power {
            base,
            exponent,
            modulus: n,
        });
        let powers = Kernel::chosen().powers(&Vec::from_iter(powers), 8 * CHALLENGE_BYTES);

        let mut proof = Vec::new();
        for (at, power) in powers.iter().enumerate() {
            let response = self.plain.product(&nonces[at].noise, power);
            proof.extend_from_slice(&commitments[at].to_be_bytes(self.ciphertext_length()));
            proof.extend_from_slice(&challenges[at].to_be_bytes());
            proof.extend_from_slice(&response.to_be_bytes(self.response_length()));
        }
        proof
    }

    /// Checks all of `proof` but its equations, which are left to [`Self::failing`].
    pub fn read<'a>(
        &self,
        context: &[u8],
        claims: Vec<Claim<'a>>,
        proof: &[u8],
    ) -> Verdict<Equations<'a>> {
        let length = self.ciphertext_length() + CHALLENGE_BYTES + self.response_length();
        if proof.len() != length * claims.iter().map(|claim| claim.allowed.len()).sum::<usize>() {
            return Err("it has the wrong length");
        }
        let branches = Vec::from_iter(proof.chunks(length).map(|bytes| self.read_branch(bytes)));
        let commitments = Vec::from_iter(branches.iter().map(|branch| branch.commitment.clone()));
        let wide = || claims.iter().map(|claim| &claim.ciphertext).chain(&commitments);
        let responses = || branches.iter().map(|branch| &branch.response);
        if wide().any(|one| one >= self.square.modulus())
            || responses().any(|one| one >= self.plain.modulus())
        {
            return Err("a number is out of range");
        }
        // A commitment and a response of 0 fit any value, and would make their whole batch pass.
        let product =
            wide().chain(responses()).fold(Nat::from(1), |all, one| self.plain.product(&all, one));
        if product.jacobi_vartime(self.plain.modulus()) == 0 {
            return Err("a number is no unit");
        }
        let hash = self.challenge(context, &claims, &commitments);
        let mut branches = branches.into_iter();
        let with_branches = |claim: Claim<'a>| {
            let own = Vec::from_iter(branches.by_ref().take(claim.allowed.len()));
            let sum = own.iter().fold(0, |sum: u128, branch| sum.wrapping_add(branch.challenge));
            if sum == hash { Ok((claim, own)) } else { Err("it was made for something else") }
        };
        claims.into_iter().map(with_branches).collect::<Verdict<_>>().map(Equations)
    }

    /// The places of those `proofs` whose equations fail. A batch that fails is halved.
    pub fn failing(&self, proofs: &[&Equations], rng: &mut Rng) -> Vec<usize> {
        match proofs.len() {
            _ if self.all_hold(proofs, rng) => Vec::new(),
            1 => vec![0],
            length => {
                let (first, second) = proofs.split_at(length / 2);
                let mut places = self.failing(first, rng);
                places.extend(self.failing(second, rng).iter().map(|place| first.len() + place));
                places
            }
        }
    }

    /// All equations at once, each raised to a fresh weight w of 128 bits:
    ///
    /// ```text
    /// (∏ z^w)^N·g^(Σ w·e·m) = ∏ a^w·∏ c^(Σ w·e)
    /// ```
    ///
    /// Both sides are squared, or a response of the wrong sign would pass in half of all batches.
    fn all_hold(&self, proofs: &[&Equations], rng: &mut Rng) -> bool {
        let mut weighed = Vec::new();
        let mut ciphertexts = Vec::new();
        let mut message = Nat::from(0);
        for (claim, branches) in proofs.iter().flat_map(|proof| &proof.0) {
            let mut exponent = Nat::from(0);
            for (branch, value) in branches.iter().zip(claim.allowed) {
                let weight = number(rng.block());
                let factor = &weight * &number(branch.challenge);
                message = (&message + &(&factor * value)).trimmed_vartime();
                exponent = (&exponent + &factor).trimmed_vartime();
                weighed.push((branch, weight));
            }
            ciphertexts.push((&claim.ciphertext, exponent));
        }
        let product = |ring: &Ring, terms: Vec<(&Nat, &Nat)>| {
            Kernel::chosen().product_of_powers_vartime(ring, &terms)
        };
        let noise =
            product(&self.plain, weighed.iter().map(|(branch, w)| (&branch.response, w)).collect());
        let left = self.encrypt(&[Opening { message, noise }]).remove(0);
        let right = self.square.product(
            &product(
                &self.square,
                weighed.iter().map(|(branch, w)| (&branch.commitment, w)).collect(),
            ),
            &product(
                &self.square,
                ciphertexts.iter().map(|(c, exponent)| (*c, exponent)).collect(),
            ),
        );
        self.square.product(&left, &left) == self.square.product(&right, &right)
    }

    fn read_branch(&self, bytes: &[u8]) -> Branch {
        let (commitment, rest) = bytes.split_at(self.ciphertext_length());
        let (challenge, response) = rest.split_first_chunk().expect("the length is checked");
        Branch {
            commitment: Nat::from_be_bytes(commitment),
            challenge: u128::from_be_bytes(*challenge),
            response: Nat::from_be_bytes(response),
        }
    }

    /// The Fiat-Shamir challenge. The `context` fixes the allowed values.
    fn challenge(&self, context: &[u8], claims: &[Claim], commitments: &[Nat]) -> u128 {
        let mut hasher = Sha256::new_with_prefix("biprime one of many, version 1\n");
        hasher.update(Sha256::digest(context));
        let ciphertexts = claims.iter().map(|claim| &claim.ciphertext);
        for number in [self.square.modulus()].into_iter().chain(ciphertexts).chain(commitments) {
            hasher.update(number.to_be_bytes(self.ciphertext_length()));
        }
        u128::from_be_bytes(hasher.finalize().as_chunks().0[0])
    }

    /// g^m = 1 + mN mod N², which is left unreduced.
    fn g_to(&self, exponent: &Nat) -> Nat {
        &(exponent * self.plain.modulus()) + 1
    }

    fn response_length(&self) -> usize {
        self.plain.modulus().bits().div_ceil(8)
    }
}

fn number(value: u128) -> Nat {
    Nat::from_words(&[value as u64, (value >> 64) as u64])
}
