//! The proof that a partial was made with the share behind a check value.
//!
//! The group may have small subgroups, since the primes are not safe ones. So there are 128
//! challenges of one bit each, and not one large one: two answers then give an integer witness.

use biprime_math::{Kernel, Nat, Ring, Rng};
use sha2::{Digest, Sha256};

use crate::{KeyShare, Partial, STATISTICAL_BITS, SharedKey};

const CHALLENGES: usize = 128;
type Challenge = [u8; CHALLENGES / 8];

/// The length of the secret exponent that makes a proof's blind from the check base.
const BLIND_BITS: usize = 256;

/// One integer takes each of two bases to its power. All four are squared, so signs do not count.
struct Statement<'a> {
    context: &'a [u8],
    ring: Ring,
    bases: [Nat; 2],
    powers: [Nat; 2],
    /// The length of a response.
    bits: usize,
}

impl SharedKey {
    /// A proof that `partial`, for `x`, is that of `share`. It holds for this `context` only.
    pub fn prove(
        &self,
        share: &KeyShare,
        x: &Nat,
        partial: &Partial,
        context: &[u8],
        rng: &mut Rng,
    ) -> Vec<u8> {
        let statement = self.statement(x, partial, context).expect("the share is this key's");
        let nonces: Vec<Nat> =
            rng.vector_below(&Nat::power_of_two(statement.bits - 1), CHALLENGES).iter().collect();
        // No proof holds for a false key whose check base is no unit.
        let Some(commitments) = statement.commit(&nonces, rng) else { return Vec::new() };
        let challenge = statement.challenge(&commitments);
        let mut proof = challenge.to_vec();
        for (index, nonce) in nonces.iter().enumerate() {
            let response = nonce + &(&share.value * u64::from(bit(&challenge, index)));
            proof.extend(response.to_be_bytes(statement.bits.div_ceil(8)).iter());
        }
        proof
    }

    /// Whether `proof` shows that `partial` is right for `x`.
    pub fn check_proof(&self, x: &Nat, partial: &Partial, context: &[u8], proof: &[u8]) -> bool {
        let check = || {
            let statement = self.statement(x, partial, context)?;
            let (challenge, responses) = proof.split_first_chunk()?;
            let length = statement.bits.div_ceil(8);
            let responses: Vec<Nat> = (responses.len() == CHALLENGES * length)
                .then(|| responses.chunks(length).map(Nat::from_be_bytes).collect())?;
            responses.iter().all(|response| response.bits() <= statement.bits).then_some(())?;

            let [first, second] =
                statement.powers.each_ref().map(|power| power.invert(statement.ring.modulus()));
            let inverses = [first?, second?];
            let mut commitments = statement.raise_vartime(&responses);
            for (index, commitment) in
                commitments.iter_mut().enumerate().filter(|(i, _)| bit(challenge, i / 2))
            {
                *commitment = statement.ring.product(commitment, &inverses[index % 2]);
            }
            Some(statement.challenge(&commitments) == *challenge)
        };
        check().unwrap_or(false)
    }

    fn statement<'a>(
        &self,
        x: &Nat,
        partial: &Partial,
        context: &'a [u8],
    ) -> Option<Statement<'a>> {
        let ring = self.ring();
        let square = |value: &Nat| ring.product(value, value);
        let bases = [square(&self.check_base), square(&square(x))];
        let powers =
            [square(self.check_values.get(partial.party.index())?), square(&partial.value)];
        Some(Statement {
            context,
            ring,
            bases,
            powers,
            bits: self.share_bits() + STATISTICAL_BITS + 1,
        })
    }
}

impl Statement<'_> {
    /// What [`Self::raise_vartime`] gives, for secret `nonces`.
    ///
    /// The requester chooses the second base h, so with the first base g and a secret k it is
    /// blinded: hⁿ = (h / gᵏ)ⁿ · (gⁿ)ᵏ. We need gⁿ anyway, so this adds only short powers.
    fn commit(&self, nonces: &[Nat], rng: &mut Rng) -> Option<Vec<Nat>> {
        let Self { ring, bases: [g, h], .. } = self;
        let kernel = Kernel::chosen();
        let k = rng.below(&Nat::power_of_two(BLIND_BITS));
        let blind = kernel.power(g, &k, ring.modulus()).invert(ring.modulus())?;
        let bases = [g.clone(), ring.product(h, &blind)];
        #[cfg(test)]
        crate::tests::observe(&bases);
        let powers = kernel.power_table(ring, &bases, nonces, self.bits);
        let of_g: Vec<Nat> = powers.iter().take(CHALLENGES).collect();
        let removers = kernel.powers_of(ring, &of_g, &k, BLIND_BITS);
        let of_h = ring.mul(&powers.slice(CHALLENGES..2 * CHALLENGES), &removers);
        Some(of_g.into_iter().zip(of_h.iter()).flat_map(<[Nat; 2]>::from).collect())
    }

    /// Both bases to the first exponent, then both to the second, and so on.
    fn raise_vartime(&self, exponents: &[Nat]) -> Vec<Nat> {
        let powers =
            Kernel::chosen().power_table_vartime(&self.ring, &self.bases, exponents, self.bits);
        (0..CHALLENGES).flat_map(|at| [powers.get(at), powers.get(CHALLENGES + at)]).collect()
    }

    fn challenge(&self, commitments: &[Nat]) -> Challenge {
        let mut hasher = Sha256::new_with_prefix("biprime partial proof, version 1\n");
        hasher.update(Sha256::digest(self.context));
        let modulus = self.ring.modulus();
        for number in
            [modulus].into_iter().chain(&self.bases).chain(&self.powers).chain(commitments)
        {
            hasher.update(number.to_be_bytes(modulus.bits().div_ceil(8)));
        }
        hasher.finalize().as_chunks().0[0]
    }
}

fn bit(challenge: &Challenge, index: usize) -> bool {
    challenge[index / 8] >> (index % 8) & 1 == 1
}
