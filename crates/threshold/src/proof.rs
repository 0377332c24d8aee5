//! The long proof that a partial was made with the share behind a check value: a proof of equal
//! discrete logarithms, made non-interactive by Fiat-Shamir.
//!
//! After Shoup, "Practical Threshold Signatures", whose one large challenge needs safe primes. Here
//! the group may have small subgroups. So there are 128 challenges of one bit each, and two answers
//! to one commitment give an integer witness. See "Proving a partial" in
//! `docs/protocols/threshold-rsa.md`.

use biprime_math::{Kernel, Nat, Ring, Rng};
use sha2::{Digest, Sha256};

use crate::{KeyShare, Partial, STATISTICAL_BITS, SharedKey};

const CHALLENGES: usize = 128;
type Challenge = [u8; CHALLENGES / 8];

/// The length of the secret exponent that makes a proof's blind from the check base.
pub(crate) const BLIND_BITS: usize = 256;

/// One integer s_j gives both G = g^(s_j) and H = h^(s_j). All four numbers are squares, so signs
/// do not count.
struct Statement<'a> {
    context: &'a [u8],
    ring: Ring,
    /// g = v² and h = x⁴.
    bases: [Nat; 2],
    /// G = v_j² and H = x_j².
    powers: [Nat; 2],
    /// The length of a response.
    response_bits: usize,
}

impl SharedKey {
    /// A proof that `partial`, for `x`, is that of `share`. It holds for this `context` only.
    ///
    /// With g = v² and h = x⁴, and 128 nonces n_i that are [`STATISTICAL_BITS`] longer than a
    /// share, the proof is the challenge bits c_i and the responses z_i:
    ///
    /// ```text
    /// c   = SHA-256(context, statement, every g^(n_i) and h^(n_i)), cut to 128 bits
    /// z_i = n_i + c_i·s_j, over the integers
    /// ```
    pub fn prove(
        &self,
        share: &KeyShare,
        x: &Nat,
        partial: &Partial,
        context: &[u8],
        rng: &mut Rng,
    ) -> Vec<u8> {
        let statement = self.statement(x, partial, context).expect("the share is this key's");
        let nonce_bound = Nat::power_of_two(statement.response_bits - 1);
        let nonces: Vec<Nat> = rng.vector_below(&nonce_bound, CHALLENGES).iter().collect();
        // No proof holds for a false key whose check base is no unit.
        let Some(commitments) = statement.commit(&nonces, rng) else { return Vec::new() };
        let challenge = statement.challenge(&commitments);
        let mut proof = challenge.to_vec();
        for (index, nonce) in nonces.iter().enumerate() {
            let response = nonce + &(&share.value * u64::from(bit(&challenge, index)));
            proof.extend(response.to_be_bytes(statement.response_bits.div_ceil(8)).iter());
        }
        proof
    }

    /// Whether `proof` shows that `partial` is right for `x`.
    ///
    /// It checks the length of each response z_i, recomputes the commitments as g^(z_i)/v_j^(2c_i)
    /// and h^(z_i)/x_j^(2c_i), and checks that they hash to the challenge c.
    pub fn check_proof(&self, x: &Nat, partial: &Partial, context: &[u8], proof: &[u8]) -> bool {
        let check = || {
            let statement = self.statement(x, partial, context)?;
            let (challenge, responses) = proof.split_first_chunk()?;
            let length = statement.response_bits.div_ceil(8);
            let responses: Vec<Nat> = (responses.len() == CHALLENGES * length)
                .then(|| responses.chunks(length).map(Nat::from_be_bytes).collect())?;
            let is_in_range = |response: &Nat| response.bits() <= statement.response_bits;
            responses.iter().all(is_in_range).then_some(())?;

            let [first, second] =
                statement.powers.each_ref().map(|power| power.invert(statement.ring.modulus()));
            let inverses = [first?, second?];
            let mut commitments = statement.raise_vartime(&responses);
            let challenged =
                commitments.iter_mut().enumerate().filter(|(i, _)| bit(challenge, i / 2));
            for (index, commitment) in challenged {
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
        let response_bits = self.share_bits() + STATISTICAL_BITS + 1;
        Some(Statement { context, ring, bases, powers, response_bits })
    }
}

impl Statement<'_> {
    /// The commitments gⁿ and hⁿ for each of the secret `nonces` n, in the order of
    /// [`Self::raise_vartime`].
    ///
    /// The requester chooses h, so it is blinded with a secret k: hⁿ = (h/gᵏ)ⁿ·(gⁿ)ᵏ. Since gⁿ is
    /// needed anyway, this adds only short exponentiations.
    fn commit(&self, nonces: &[Nat], rng: &mut Rng) -> Option<Vec<Nat>> {
        let Self { ring, bases: [g, h], .. } = self;
        let kernel = Kernel::chosen();
        let k = rng.below(&Nat::power_of_two(BLIND_BITS));
        let blind = kernel.power(g, &k, ring.modulus()).invert(ring.modulus())?;
        let bases = [g.clone(), ring.product(h, &blind)];
        #[cfg(test)]
        crate::tests::observe(&bases);
        let powers = kernel.power_table(ring, &bases, nonces, self.response_bits);
        let powers_of_g: Vec<Nat> = powers.iter().take(CHALLENGES).collect();
        let unblinders = kernel.powers_of(ring, &powers_of_g, &k, BLIND_BITS);
        let powers_of_h = ring.mul(&powers.slice(CHALLENGES..2 * CHALLENGES), &unblinders);
        Some(powers_of_g.into_iter().zip(powers_of_h.iter()).flat_map(<[Nat; 2]>::from).collect())
    }

    /// Both bases to the first exponent, then both to the second, and so on.
    fn raise_vartime(&self, exponents: &[Nat]) -> Vec<Nat> {
        let Self { ring, bases, response_bits, .. } = self;
        let powers = Kernel::chosen().power_table_vartime(ring, bases, exponents, *response_bits);
        (0..CHALLENGES).flat_map(|at| [powers.get(at), powers.get(CHALLENGES + at)]).collect()
    }

    /// The Fiat-Shamir challenge, over the context, the modulus, the statement and the commitments.
    fn challenge(&self, commitments: &[Nat]) -> Challenge {
        let mut hasher = Sha256::new_with_prefix("biprime partial proof, version 1\n");
        hasher.update(Sha256::digest(self.context));
        let modulus = self.ring.modulus();
        let statement = [modulus].into_iter().chain(&self.bases).chain(&self.powers);
        for number in statement.chain(commitments) {
            hasher.update(number.to_be_bytes(modulus.bits().div_ceil(8)));
        }
        hasher.finalize().as_chunks().0[0]
    }
}

fn bit(challenge: &Challenge, index: usize) -> bool {
    challenge[index / 8] >> (index % 8) & 1 == 1
}
