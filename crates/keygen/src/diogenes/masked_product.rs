//! The products that are opened of a winner. Each is x·y + E·R over the integers, where y is p + q plus
//! a public number, x is uniform below a public E, and R hides the quotient of x·y by E.
//!
//! ```text
//! gcd test:     r·(p + q − 1) + N·v
//! private key:  γ = −λ·φ + E·R, where E is e for RSA and N for Paillier
//! ```
//!
//! Each must be a unit modulo its E. The second is the inversion of Catalano, Gennaro and Halevi,
//! "Computing Inverses over a Shared Secret Modulus". See `docs/protocols/any-quorum.md`.

use std::ops::Range;

use biprime_lattice::{Buckets, PARTY_BITS, Products, STATISTICAL_BITS, Totals};
use biprime_math::{Nat, Rng, Seed, Vector};
use biprime_session::Result;
use biprime_session::star::{Hub, Reply, Spoke};

use super::find::{BatchSecrets, Survivor};
use super::plan::Plan;
use crate::PUBLIC_EXPONENT;

/// A key has at most 2 to this many holders.
const HOLDER_BITS: usize = 6;

/// What a product is opened for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    GcdTest,
    RsaKey,
    PaillierKey,
}

pub struct MaskedProduct {
    pub purpose: Purpose,
    /// With these, the sum does not wrap around.
    pub buckets: Buckets,
    /// Its runs of the plan, each of one slot.
    pub runs: Range<usize>,
    /// The length of a party's share of R.
    pub mask_bits: usize,
}

impl MaskedProduct {
    /// For moduli of `bits` bits, with its runs from `first_run` on.
    pub fn new(purpose: Purpose, bits: usize, first_run: usize) -> Self {
        // For n parties x is below n·E, so the quotient is below n·|y|.
        let quotient_bits = match purpose {
            Purpose::GcdTest => bits / 2 + 2 + PARTY_BITS,
            Purpose::RsaKey | Purpose::PaillierKey => bits + HOLDER_BITS,
        };
        let mask_bits = quotient_bits + STATISTICAL_BITS;
        let divisor_bits = match purpose {
            Purpose::RsaKey => Nat::from(PUBLIC_EXPONENT).bits(),
            Purpose::GcdTest | Purpose::PaillierKey => bits,
        };
        let buckets = Buckets::covering(divisor_bits + mask_bits + PARTY_BITS + 1);
        Self { purpose, runs: first_run..first_run + buckets.rings().len(), buckets, mask_bits }
    }

    pub fn multiplication(&self) -> Products<'_> {
        let steps = match self.purpose {
            Purpose::GcdTest => ["gcd factors", "gcd"],
            Purpose::RsaKey | Purpose::PaillierKey => ["key factors", "key"],
        };
        Products { buckets: &self.buckets, len: 1, steps }
    }

    /// E.
    pub fn divisor(&self, modulus: &Nat) -> Nat {
        match self.purpose {
            Purpose::RsaKey => Nat::from(PUBLIC_EXPONENT),
            Purpose::GcdTest | Purpose::PaillierKey => modulus.clone(),
        }
    }

    /// A party's shares of x and of R, in the batch that came from `seed`.
    pub fn secrets(&self, modulus: &Nat, seed: &Seed) -> [Nat; 2] {
        let mut rng = Rng::new(seed.derive(self.multiplication().steps[1].as_bytes()));
        [rng.below(&self.divisor(modulus)), rng.below(&Nat::power_of_two(self.mask_bits))]
    }

    /// A party's side. Returns the reply, which says whether the sum is a unit.
    pub async fn take_part(
        &self,
        spoke: &mut impl Spoke,
        winner: &Survivor,
        own: &BatchSecrets,
        seed: &Seed,
    ) -> Result<Reply> {
        let [x, multiple] = self.secrets(&winner.modulus, seed);
        let mask = &multiple * &self.divisor(&winner.modulus);
        let [x, y, mask] = [x, own.sum(winner), mask].map(|one| Vector::repeat(&one, 1));
        let triples = &own.triples[self.runs.clone()];
        self.multiplication().take_part(spoke, triples, [&x, &y], Some(&mask)).await
    }

    /// The coordinator's side, with its `totals` for these runs. Returns the sum, if it is a unit.
    pub async fn coordinate(
        &self,
        hub: &mut impl Hub,
        plan: &Plan,
        modulus: &Nat,
        totals: &[Totals],
    ) -> Result<Option<Nat>> {
        // y less the parties' shares. For −φ that is negative, and is taken modulo the buckets.
        let public = match self.purpose {
            Purpose::GcdTest => (&plan.offset * 2).checked_sub(&Nat::from(1)),
            Purpose::RsaKey | Purpose::PaillierKey => {
                self.buckets.product().checked_sub(&plan.long_exponent(modulus))
            }
        };
        let public = public.expect("it is positive");
        let residues =
            self.multiplication().coordinate(hub, totals, [&Nat::from(0), &public]).await?;
        let sum = self.buckets.join(&residues).get(0);
        let is_unit = sum.gcd(&self.divisor(modulus)).is_one();
        hub.announce(vec![is_unit.into()])?;
        Ok(is_unit.then_some(sum))
    }
}
