//! A signature by one holder, under that holder's check value. It shows who sent an answer, so that
//! nobody can be blamed for another's, and it needs no key but the share.
//!
//! This is Schnorr's signature in a group of unknown order, after Girault, Poupard and Stern, "On
//! the Fly Authentication and Signature Schemes Based on Groups of Unknown Order". See "A holder's
//! signature" in `docs/protocols/threshold-rsa.md`.

use biprime_math::{Kernel, Nat, Rng};
use biprime_session::Party;
use sha2::{Digest, Sha256};

use crate::{KeyShare, STATISTICAL_BITS, SharedKey};

const CHALLENGE_BITS: usize = 128;
type Challenge = [u8; CHALLENGE_BITS / 8];

impl SharedKey {
    /// The signature (c, z) of `message` by the holder of `share`. With g = v², and a nonce n that
    /// is [`STATISTICAL_BITS`] longer than c·s_j:
    ///
    /// ```text
    /// c = SHA-256(message, j, the modulus, g, v_j², gⁿ), cut to 128 bits
    /// z = n + c·s_j, over the integers
    /// ```
    pub fn sign_as_holder(&self, share: &KeyShare, message: &[u8], rng: &mut Rng) -> Vec<u8> {
        let [base, power] = self.squares(share.party).expect("the share is this key's");
        let nonce = rng.below(&Nat::power_of_two(self.holder_nonce_bits()));
        let commitment = Kernel::chosen().power(&base, &nonce, self.ring().modulus());
        let challenge = self.holder_challenge(message, share.party, [&base, &power, &commitment]);
        let response = &nonce + &(&share.value * &Nat::from_be_bytes(&challenge));
        [&challenge[..], &response.to_be_bytes(self.holder_response_length())].concat()
    }

    /// Whether `party` made `signature`: whether g^z/v_j^(2c), as the commitment, hashes to c.
    pub fn is_signed_by(&self, party: Party, message: &[u8], signature: &[u8]) -> bool {
        let check = || {
            let [base, power] = self.squares(party)?;
            let (challenge, response) = signature.split_first_chunk::<{ CHALLENGE_BITS / 8 }>()?;
            (response.len() == self.holder_response_length()).then_some(())?;
            let ring = self.ring();
            let raise = |base: &Nat, exponent: &[u8]| {
                Kernel::chosen().power(base, &Nat::from_be_bytes(exponent), ring.modulus())
            };
            let inverse = power.invert(ring.modulus())?;
            let commitment = ring.product(&raise(&base, response), &raise(&inverse, challenge));
            Some(self.holder_challenge(message, party, [&base, &power, &commitment]) == *challenge)
        };
        check().unwrap_or(false)
    }

    /// The length of a nonce. It hides the product of a challenge and a share.
    fn holder_nonce_bits(&self) -> usize {
        self.share_bits() + CHALLENGE_BITS + STATISTICAL_BITS
    }

    fn holder_response_length(&self) -> usize {
        (self.holder_nonce_bits() + 1).div_ceil(8)
    }

    /// v² and v_j², so that signs do not count.
    fn squares(&self, party: Party) -> Option<[Nat; 2]> {
        let ring = self.ring();
        let values = [&self.check_base, self.check_values.get(party.index())?];
        Some(values.map(|value| ring.product(value, value)))
    }

    fn holder_challenge(&self, message: &[u8], party: Party, numbers: [&Nat; 3]) -> Challenge {
        let mut hasher = Sha256::new_with_prefix("biprime holder's signature, version 1\n");
        hasher.update(Sha256::digest(message));
        hasher.update([party.number() as u8]);
        let ring = self.ring();
        for number in [ring.modulus()].into_iter().chain(numbers) {
            hasher.update(number.to_be_bytes(ring.modulus().bits().div_ceil(8)));
        }
        hasher.finalize().as_chunks().0[0]
    }
}
