//! The circuit of Protocol 3.10, step 12. The verifier garbles and the prover evaluates.
//!
//! The verifier puts its own numbers in as they are. The prover puts in only its key, with which the
//! circuit opens its commitments.

use biprime_math::{Nat, Wiped};
use biprime_ot::garbling::aes::RoundKeys;
use biprime_ot::garbling::numbers::{
    add, and_equals, divide, invert, multiply, only_if, scale, subtract,
};
use biprime_ot::garbling::{Circuit, Gates, Stream, Wire, Wires};
use biprime_session::Result;
use biprime_threshold::Committee;

use super::commitments::{Commitment, KEY_BITS};
use super::powers::Claim;
use super::sieve::FactorForm;
use crate::PUBLIC_EXPONENT;

/// What this party has been told by its peer.
pub struct Statement<'a> {
    pub form: FactorForm,
    pub modulus: &'a Nat,
    /// What the gcd test opened.
    pub sigma: &'a Nat,
    pub key: &'a Commitment,
    /// The shares of p and q, and the gcd test's r and z.
    pub numbers: [&'a Commitment; 4],
    pub claims: &'a [Claim],
    pub paillier: bool,
}

impl Statement<'_> {
    /// The length of each party's mask for the private exponent.
    pub fn mask_bits(&self) -> usize {
        Committee::mask_bits(self.modulus.bits() * if self.paillier { 2 } else { 1 })
    }

    /// The garbler's input. The evaluator's is its mask too, and then its key.
    pub fn input(&self, mask: &Nat, numbers: [&Nat; 4]) -> Wiped<u8> {
        let bits = |number: &Nat, bits| Wiped::from_fn(bits, |bit| u8::from(number.bit(bit)));
        let [p, q, r, z] = [0, 1, 2, 3].map(|at| bits(numbers[at], self.numbers[at].bits()));
        Wiped::concat(&[&bits(mask, self.mask_bits()), &p, &q, &r, &z])
    }

    /// Whether the prover's answers in the test came from its committed masks and shares.
    async fn check_claims(
        &self,
        gates: &mut Stream,
        mut holds: Wire,
        keys: &RoundKeys,
        x: &[Wire],
    ) -> Result<Wire> {
        for claim in self.claims {
            let mask = claim.commitment.open(gates, keys);
            let response = add(gates, &mask, if claim.challenge { x } else { &[] });
            holds = and_equals(gates, holds, &response, &claim.response);
            gates.pause().await?;
        }
        Ok(holds)
    }

    fn factor(&self, gates: &mut Gates, shares: &[Wire]) -> Wires {
        let mut factor = gates.constant(&self.form.least(), self.form.factor_bits);
        factor[2..][..shares.len()].copy_from_slice(shares);
        factor
    }
}

impl Circuit for Statement<'_> {
    fn input_bits(&self) -> [usize; 2] {
        let number_bits: usize = self.numbers.iter().map(|number| number.bits()).sum();
        [self.mask_bits() + number_bits, self.mask_bits() + KEY_BITS]
    }

    /// One bit for whether all holds, and if so the masks' sum less the private exponent.
    async fn run(&self, gates: &mut Stream, inputs: [&[Wire]; 2]) -> Result<Wires> {
        let [garbler, evaluator] = inputs;
        let (own_mask, mut own) = garbler.split_at(self.mask_bits());
        let (their_mask, key) = evaluator.split_at(self.mask_bits());
        let keys = RoundKeys::new(gates, key);
        let mut holds = self.key.is_of_key(gates, &keys);
        let theirs = self.numbers.map(|number| number.open(gates, &keys));
        let x = add(gates, &theirs[0], &theirs[1]);
        holds = self.check_claims(gates, holds, &keys, &x).await?;

        let [p, q, r, z] = theirs.map(|theirs| {
            add(gates, own.split_off(..theirs.len()).expect("it is as long"), &theirs)
        });
        let p = self.factor(gates, &p);
        let q = self.factor(gates, &q);
        let product = multiply(gates, &p, &q).await?;
        holds = and_equals(gates, holds, &product, self.modulus);

        let one = gates.constant(&Nat::from(1), 1);
        let sum = add(gates, &p, &q);
        let sum = subtract(gates, &sum, &one);
        let product = multiply(gates, &r, &sum).await?;
        let blind = scale(gates, &z, self.modulus).await?;
        let sigma = add(gates, &product, &blind);
        holds = and_equals(gates, holds, &sigma, self.sigma);

        let exponent = if self.paillier {
            // rφ = rN - r(p + q - 1).
            let whole = scale(gates, &r, self.modulus).await?;
            subtract(gates, &whole, &product)
        } else {
            // d = (1 + ζφ) / e for ζ = -1/φ modulo e. If e divides φ, that leaves a remainder.
            let modulus = gates.constant(self.modulus, self.modulus.bits());
            let totient = subtract(gates, &modulus, &sum);
            let residue = divide(gates, &totient, PUBLIC_EXPONENT).1;
            let e = Nat::from(PUBLIC_EXPONENT);
            let e = gates.constant(&e, e.bits());
            let inverse = invert(gates, &residue, PUBLIC_EXPONENT);
            let zeta = subtract(gates, &e, &inverse);
            let multiple = multiply(gates, &totient, &zeta).await?;
            let dividend = add(gates, &multiple, &one);
            let (exponent, remainder) = divide(gates, &dividend, PUBLIC_EXPONENT);
            holds = and_equals(gates, holds, &remainder, &Nat::from(0));
            exponent
        };
        let masks = add(gates, own_mask, their_mask);
        let excess = subtract(gates, &masks, &exponent);
        Ok(Wires::concat(&[&[holds], &only_if(gates, holds, &excess)]))
    }
}
