//! The checks that stand between a multiplication and an opening, against malicious parties.
//!
//! A product is checked by sacrificing another, which is a standard technique. The barriers around
//! it are this project's own, and have no published proof: see "Building blocks" in
//! `docs/protocols/active.md`.

use biprime_math::{Nat, Ring, Rng, Seed};
use biprime_session::{Party, Result, Session};
use futures_util::future::try_join_all;

use crate::backend::verified::inner_products;
use crate::history::{History, Receipts};
use crate::{Engine, Shared};

/// A wrong product passes with probability at most 2^−`SOUNDNESS_BITS`.
const SOUNDNESS_BITS: usize = 128;

/// Secrets whose every multiplication is right. Only [`Engine::verify`] makes this.
pub struct Verified(Shared);

impl Verified {
    /// The secrets, with nothing left to verify.
    pub fn into_secrets(self) -> Shared {
        self.0
    }
}

/// All claims z = xy in one ring. For each repetition that soundness takes, there are uniform secret
/// masks a, one for each claim, and one product h = Σa·y.
struct Sacrifice {
    triple: [Shared; 3],
    /// Any two numbers below this differ by a unit.
    challenge_bound: Nat,
    masks: Vec<Shared>,
    h: Shared,
    receipts: Receipts,
}

impl Engine {
    /// Checks every multiplication z = xy behind the secrets, in five rounds. Sums are over all claims
    /// in one ring.
    ///
    /// 1. Multiply h = Σa·y, for uniform secrets a.
    /// 2. Settle, which fixes the errors ε in z and δ in h.
    /// 3. Toss a public r for each claim.
    /// 4. Open each f = r·x + a, which is uniform.
    /// 5. Open w = Σr·z + h − Σf·y = Σr·ε + δ, which must be zero.
    ///
    /// The semi-honest back ends make no claims, so for them this takes no message.
    pub async fn verify(&self, session: &Session, x: &Shared) -> Result<Verified> {
        let history = x.pieces().history();
        if !history.claims().is_empty() {
            let rings = rings(history);
            let steps: Vec<Session> =
                (0..rings.len()).map(|index| session.step(format!("ring {index}"))).collect();
            let prepare = |(step, ring)| self.prepare_sacrifice(step, history, ring);
            let preparing = steps.iter().zip(&rings).map(prepare);
            let sacrifices = try_join_all(preparing.collect::<Vec<_>>()).await?;

            // Every error must be fixed before anyone can know the coins.
            let sacrificed = sacrifices.iter().map(|sacrifice| &sacrifice.receipts);
            let all = Vec::from_iter(sacrificed.chain(history.receipts()));
            self.settle(&session.step("settle"), &all).await?;
            let mut coins = self.toss(&session.step("toss")).await?;

            let check = |(step, sacrifice)| self.check_sacrifice(step, sacrifice, coins.seed());
            let checking = steps.iter().zip(sacrifices).map(check);
            try_join_all(checking.collect::<Vec<_>>()).await?;
        }
        Ok(Verified(x.with_history(History::default())))
    }

    /// Computes h = Σa·y over the claims in `ring`, for each repetition.
    async fn prepare_sacrifice(
        &self,
        session: &Session,
        history: &History,
        ring: &Ring,
    ) -> Result<Sacrifice> {
        let claims = || history.claims().iter().filter(|claim| claim.ring == *ring);
        let triple = [0, 1, 2].map(|part| {
            let each: Vec<Shared> = claims()
                .map(|claim| Shared::new(ring, claim.triple[part].clone().into()))
                .collect();
            Shared::concat(&Vec::from_iter(&each))
        });
        let (challenge_bound, repetitions) = challenges(ring);
        let draw = |at| self.random(&session.step(format!("mask {at}")), ring, triple[0].len());
        let masks = Vec::from_iter((0..repetitions).map(draw));
        let step = session.step("sacrifice");
        let (h, receipts) =
            inner_products(&step, self.layout(), &self.piece_seeds, &masks, &triple[1]).await?;
        Ok(Sacrifice { triple, challenge_bound, masks, h, receipts })
    }

    /// For r from `coins`, opens f = r·x + a and then w = Σr·z + h − Σf·y, and checks that w = 0.
    async fn check_sacrifice(
        &self,
        session: &Session,
        sacrifice: Sacrifice,
        coins: Seed,
    ) -> Result<()> {
        let Sacrifice { triple: [x, y, z], challenge_bound, masks, h, .. } = sacrifice;
        let mut coins = Rng::new(coins);
        let mut repetitions = Vec::new();
        for (at, a) in masks.into_iter().enumerate() {
            let r = coins.vector_below(&challenge_bound, x.len());
            let masked = &x.scale_each(&r) + &a;
            let (y, z) = (&y, &z);
            repetitions.push(async move {
                let f = self.reveal_unverified(&session.step(format!("f {at}")), &masked).await?;
                Ok(&z.weighted_sum(&r) - &y.weighted_sum(&f))
            });
        }
        let sums: Vec<Shared> = try_join_all(repetitions).await?;
        let w = &Shared::concat(&Vec::from_iter(&sums)) + &h;
        if self.reveal_unverified(&session.step("w"), &w).await?.is_zero() {
            return Ok(());
        }
        Err(self.blame(session, "a product is wrong"))
    }

    /// A barrier. Past it, every party has received its pieces of these products, so their errors
    /// are fixed, and this party has the same pieces as their other holders.
    ///
    /// Each party sends every other, for each dealer, a hash of what that dealer sent to both of
    /// them. It goes on only once it has had matching hashes from all.
    pub(crate) async fn settle(&self, session: &Session, products: &[&Receipts]) -> Result<()> {
        let layout = self.layout();
        let dealers: Vec<Party> = layout.holding_parties().collect();
        let in_common_with = |witness: Party| -> Vec<[u8; 32]> {
            let digest = |dealer: &Party| {
                let mut hasher = session.hasher();
                let recipients = layout.holders(layout.own_piece(*dealer));
                if recipients.contains(&witness) && recipients.contains(&session.me()) {
                    let receipts = products.iter().filter_map(|receipts| receipts.get(dealer));
                    receipts.for_each(|receipt| _ = hasher.update(receipt.as_bytes()));
                }
                hasher.finalize().into()
            };
            dealers.iter().map(digest).collect()
        };

        session.others().for_each(|witness| session.send(witness, &in_common_with(witness)));
        for witness in session.others() {
            let theirs: Vec<[u8; 32]> = session.receive(witness, dealers.len()).await?;
            let ours = in_common_with(witness);
            if let Some(index) = (0..dealers.len()).find(|&index| ours[index] != theirs[index]) {
                let suspects =
                    [dealers[index], witness].into_iter().filter(|&party| party != session.me());
                return Err(session.blame(suspects, "holders got different pieces of a product"));
            }
        }
        Ok(())
    }

    /// Coin tossing: opens every piece r_k of a fresh 256-bit secret, and seeds the coins with
    /// H(r_0, r_1, …). A coalition lacks one piece until an honest party has come to this step, and
    /// can change none.
    pub(crate) async fn toss(&self, session: &Session) -> Result<Rng> {
        let bound = Nat::power_of_two(256);
        let pieces = self.sample(&session.step("draw"), 1, |_, rng| rng.vector_below(&bound, 1));
        let mut hasher = session.hasher();
        for piece in self.publish(session, &pieces, &bound).await? {
            hasher.update(&piece.to_le_bytes());
        }
        Ok(Rng::new(Seed::from_bytes(hasher.finalize().into())))
    }
}

/// The rings of the claims, each once.
fn rings(history: &History) -> Vec<Ring> {
    let mut rings: Vec<Ring> = Vec::new();
    for ring in history.claims().iter().map(|claim| &claim.ring) {
        if !rings.contains(ring) {
            rings.push(ring.clone());
        }
    }
    rings
}

/// A bound ℓ that no prime factor of the modulus is below, and the least k with
/// ℓ^k ≥ 2^[`SOUNDNESS_BITS`]. If some ε is not zero, then at most one r below ℓ for its claim makes
/// Σr·ε + δ zero.
fn challenges(ring: &Ring) -> (Nat, usize) {
    let bound = ring.least_factor_bound_vartime().min(Nat::power_of_two(SOUNDNESS_BITS));
    let powers =
        std::iter::successors(Some(Nat::from(1)), |power| Some((power * &bound).trimmed_vartime()));
    let repetitions = powers.take_while(|power| power.bits() <= SOUNDNESS_BITS).count();
    (bound, repetitions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_factors_take_more_repetitions() {
        let large_factors = &Nat::from(1_048_583) * 1_048_589;
        for (modulus, expected) in
            [(Nat::from(12), 128), (Nat::from(105), 81), (Nat::from(65537), 8), (large_factors, 7)]
        {
            assert_eq!(challenges(&Ring::new(&modulus)).1, expected);
        }
        let fields =
            [100, 1024].map(|bits| biprime_math::prime_rings_above(&Nat::power_of_two(bits)));
        assert_eq!(fields.map(|[field, _]| challenges(&field).1), [2, 1]);
    }
}
