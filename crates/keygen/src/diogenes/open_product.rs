//! The two sides of opening a [masked product](super::masked_product) of a winner.

use biprime_lattice::Totals;
use biprime_math::{Nat, Seed, Vector};
use biprime_session::Result;
use biprime_session::star::{Hub, Reply, Spoke};

use super::find::{BatchSecrets, Survivor};
use super::masked_product::{MaskedProduct, Purpose};
use super::plan::Plan;

impl MaskedProduct {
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
