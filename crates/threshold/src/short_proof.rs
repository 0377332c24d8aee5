//! The short proof that partials were made with the share behind a check value.
//!
//! After Shoup, "Practical Threshold Signatures", with one challenge of 128 bits. Without safe primes
//! it leaves open an error of small order. Such an error cannot change a result, only keep partials
//! from combining, and the long proof then shows whose it is. See "Proving a partial"
//! in `docs/protocols/threshold-rsa.md`.

use biprime_math::{Kernel, Nat, Power, Ring, Rng, Seed};
use sha2::{Digest, Sha256};

use crate::proof::BLIND_BITS;
use crate::{KeyShare, Partial, STATISTICAL_BITS, SharedKey};

const CHALLENGE_BITS: usize = 128;
type Challenge = [u8; CHALLENGE_BITS / 8];

/// One integer s_j gives both G = g^(s_j) and H = h^(s_j). All four numbers are squares.
pub(crate) struct Statement {
    ring: Ring,
    /// A hash of the context, the key's numbers, and every input and partial.
    digest: [u8; 32],
    /// w_i, of which the first is 1.
    pub weights: Vec<Nat>,
    /// g = v² and h = (∏ x_i^(w_i))⁴.
    bases: [Nat; 2],
}

impl SharedKey {
    /// The bytes in a short proof, for any number of partials.
    pub fn short_proof_length(&self) -> usize {
        size_of::<Challenge>() + self.response_bits().div_ceil(8)
    }

    /// One proof that each of `partials` is that of `share` for the same one of `inputs`. It holds for
    /// this `context` only.
    ///
    /// With a nonce n that is 256 bits longer than a share:
    ///
    /// ```text
    /// c = SHA-256(statement, gⁿ, hⁿ), cut to 128 bits
    /// z = n + c·s_j, over the integers
    /// ```
    pub fn prove_short(
        &self,
        share: &KeyShare,
        inputs: &[Nat],
        partials: &[Partial],
        context: &[u8],
        rng: &mut Rng,
    ) -> Vec<u8> {
        let statement = self.batch(inputs, partials, context).expect("the share is this key's");
        // A generator that repeats would otherwise give the share away.
        let secret = share.value.to_be_bytes(self.share_bits().div_ceil(8));
        let hedge = Sha256::new_with_prefix("biprime short proof's nonce, version 1\n")
            .chain_update(rng.seed().as_bytes())
            .chain_update(&*secret)
            .chain_update(statement.digest);
        let mut rng = Rng::new(Seed::from_bytes(hedge.finalize().into()));
        let nonce_bits = self.response_bits() - 1;
        let nonce = rng.below(&Nat::power_of_two(nonce_bits));
        // No proof holds for a false key whose check base is no unit.
        let Some(commitments) = statement.commit(&nonce, nonce_bits, &mut rng) else {
            return Vec::new();
        };
        let challenge = statement.challenge(&commitments);
        let response = &nonce + &(&share.value * &Nat::from_be_bytes(&challenge));
        [&challenge[..], &response.to_be_bytes(self.response_bits().div_ceil(8))].concat()
    }

    /// Whether `proof` shows that `partials`, all of one party, are right for `inputs`, but for an error
    /// of small order.
    ///
    /// With G = v_j² and H = (∏ x_(j,i)^(w_i))², it recomputes the commitments as g^z/G^c and h^z/H^c,
    /// and checks that they hash to the challenge c.
    pub fn check_short_proof(
        &self,
        inputs: &[Nat],
        partials: &[Partial],
        context: &[u8],
        proof: &[u8],
    ) -> bool {
        let check = || {
            let statement = self.batch(inputs, partials, context)?;
            let Statement { ring, bases, .. } = &statement;
            let (challenge, response) = proof.split_first_chunk()?;
            let response = Nat::from_be_bytes(response);
            let bits = self.response_bits();
            (proof.len() == self.short_proof_length() && response.bits() <= bits).then_some(())?;

            let values = Vec::from_iter(partials.iter().map(|partial| partial.value.clone()));
            let roots =
                [self.check_values[partials[0].party.index()].clone(), statement.weigh(&values)];
            let twice_challenge = &Nat::from_be_bytes(challenge) << 1;
            let challenged = raise(ring, &roots, &twice_challenge, CHALLENGE_BITS + 1);
            let raised = raise(ring, bases, &response, bits);
            let commitment = |at: usize| {
                Some(ring.product(&raised[at], &challenged[at].invert(ring.modulus())?))
            };
            Some(statement.challenge(&[commitment(0)?, commitment(1)?]) == *challenge)
        };
        check().unwrap_or(false)
    }

    fn response_bits(&self) -> usize {
        self.share_bits() + CHALLENGE_BITS + STATISTICAL_BITS + 1
    }

    /// The weights follow from all the partials, so that errors in several cannot cancel.
    pub(crate) fn batch(
        &self,
        inputs: &[Nat],
        partials: &[Partial],
        context: &[u8],
    ) -> Option<Statement> {
        let ring = self.ring();
        let modulus = ring.modulus();
        let party = partials.first()?.party;
        let is_sound = |partial: &Partial| partial.party == party && partial.value < *modulus;
        (inputs.len() == partials.len() && partials.iter().all(is_sound)).then_some(())?;

        let mut hasher = Sha256::new_with_prefix("biprime short proof, version 1\n");
        hasher.update(Sha256::digest(context));
        let of_key = [modulus, &self.check_base, self.check_values.get(party.index())?];
        let pairs = inputs.iter().zip(partials).flat_map(|(x, partial)| [x, &partial.value]);
        for number in of_key.into_iter().chain(pairs) {
            hasher.update(number.to_be_bytes(modulus.bits().div_ceil(8)));
        }
        let digest: [u8; 32] = hasher.finalize().into();
        let weight = |index: u64| {
            let hashed =
                Sha256::new_with_prefix(digest).chain_update(index.to_be_bytes()).finalize();
            if index == 0 {
                Nat::from(1)
            } else {
                Nat::from_be_bytes(&hashed[..size_of::<Challenge>()])
            }
        };
        let weights = (0..inputs.len() as u64).map(weight).collect();

        let square = |value: &Nat| ring.product(value, value);
        let g = square(&self.check_base);
        let mut statement =
            Statement { ring: ring.clone(), digest, weights, bases: [g.clone(), g] };
        statement.bases[1] = square(&square(&statement.weigh(inputs)));
        Some(statement)
    }
}

impl Statement {
    /// ∏ y_i^(w_i).
    fn weigh(&self, numbers: &[Nat]) -> Nat {
        let modulus = self.ring.modulus();
        let rest = numbers.iter().zip(&self.weights).skip(1);
        let rest = Vec::from_iter(rest.map(|(base, exponent)| Power { base, exponent, modulus }));
        let powers = Kernel::chosen().powers(&rest, CHALLENGE_BITS);
        powers.iter().fold(numbers[0].clone(), |product, power| self.ring.product(&product, power))
    }

    /// gⁿ and hⁿ. The requester chooses h, so it is blinded with a secret k: hⁿ = (h/gᵏ)ⁿ·(gⁿ)ᵏ.
    fn commit(&self, nonce: &Nat, bits: usize, rng: &mut Rng) -> Option<[Nat; 2]> {
        let Self { ring, bases: [g, h], .. } = self;
        let k = rng.below(&Nat::power_of_two(BLIND_BITS));
        let to_k = |base: &Nat| raise(ring, std::slice::from_ref(base), &k, BLIND_BITS).remove(0);
        let bases = [g.clone(), ring.product(h, &to_k(g).invert(ring.modulus())?)];
        #[cfg(test)]
        crate::tests::observe(&bases);
        let powers = raise(ring, &bases, nonce, bits);
        Some([powers[0].clone(), ring.product(&powers[1], &to_k(&powers[0]))])
    }

    fn challenge(&self, commitments: &[Nat; 2]) -> Challenge {
        let mut hasher = Sha256::new_with_prefix(self.digest);
        for number in commitments {
            hasher.update(number.to_be_bytes(self.ring.modulus().bits().div_ceil(8)));
        }
        hasher.finalize().as_chunks().0[0]
    }
}

/// Each of `bases` to one exponent, side by side and in constant time.
fn raise(ring: &Ring, bases: &[Nat], exponent: &Nat, bits: usize) -> Vec<Nat> {
    let modulus = ring.modulus();
    let powers = Vec::from_iter(bases.iter().map(|base| Power { base, exponent, modulus }));
    Kernel::chosen().powers(&powers, bits)
}
