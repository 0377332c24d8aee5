//! The checks that stand between a multiplication and an opening, against malicious parties.
//!
//! A product is checked by sacrificing another, which is a standard technique. The barriers around
//! it are this project's own, and have no published proof: see "Building blocks" in
//! `docs/protocols/active.md`.

use biprime_math::{Nat, Ring, Rng, Seed};
use biprime_session::{Party, Result, Session};
use futures_util::future::try_join_all;

use crate::history::History;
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

/// All claims z = xy in one ring, each repeated as often as soundness takes, and for each a product
/// h = ay with a uniform secret a.
struct Sacrifice {
    triple: [Shared; 3],
    a: Shared,
    h: Shared,
}

impl Engine {
    /// Checks every multiplication z = xy behind the secrets, in five rounds:
    ///
    /// 1. Multiply h = a·y, for a uniform secret a.
    /// 2. Settle, which fixes the errors ε in z and δ in h.
    /// 3. Toss a public r.
    /// 4. Open f = r·x + a, which is uniform.
    /// 5. Open w = r·z + h − f·y = r·ε + δ, which must be zero.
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
            let sacrificed = sacrifices.iter().map(|sacrifice| sacrifice.h.pieces().history());
            let all = History::union(sacrificed.chain([history]));
            self.settle(&session.step("settle"), &all).await?;
            let mut coins = self.toss(&session.step("toss")).await?;

            let check = |(step, sacrifice)| self.check_sacrifice(step, sacrifice, coins.seed());
            let checking = steps.iter().zip(sacrifices).map(check);
            try_join_all(checking.collect::<Vec<_>>()).await?;
        }
        Ok(Verified(x.with_history(History::default())))
    }

    /// Computes h = a·y for each repetition of each claim in `ring`.
    async fn prepare_sacrifice(
        &self,
        session: &Session,
        history: &History,
        ring: &Ring,
    ) -> Result<Sacrifice> {
        let claims = || history.claims().iter().filter(|claim| claim.ring == *ring);
        let repetitions = repetitions(ring);
        let triple = [0, 1, 2].map(|part| {
            let once: Vec<Shared> = claims()
                .map(|claim| Shared::new(ring, claim.triple[part].clone().into()))
                .collect();
            Shared::concat(&once.iter().collect::<Vec<_>>()).repeat(repetitions)
        });
        let a = self.random(&session.step("mask"), ring, triple[0].len());
        let h = self.multiply(&session.step("sacrifice"), &a, &triple[1]).await?;
        Ok(Sacrifice { triple, a, h })
    }

    /// For r from `coins`, opens f = r·x + a and then w = r·z + h − f·y, and checks that w = 0.
    async fn check_sacrifice(
        &self,
        session: &Session,
        sacrifice: Sacrifice,
        coins: Seed,
    ) -> Result<()> {
        let Sacrifice { triple: [x, y, z], a, h } = sacrifice;
        let r = x.ring().random(&mut Rng::new(coins), x.len());
        let f = self.reveal_unverified(&session.step("f"), &(&x.scale_each(&r) + &a)).await?;
        let w = &(&z.scale_each(&r) + &h) - &y.scale_each(&f);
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
    pub(crate) async fn settle(&self, session: &Session, history: &History) -> Result<()> {
        let layout = self.layout();
        let dealers: Vec<Party> = layout.holding_parties().collect();
        let in_common_with = |witness: Party| -> Vec<[u8; 32]> {
            let digest = |dealer: &Party| {
                let mut hasher = session.hasher();
                let recipients = layout.holders(layout.own_piece(*dealer));
                if recipients.contains(&witness) && recipients.contains(&session.me()) {
                    let receipts =
                        history.claims().iter().filter_map(|claim| claim.receipts.get(dealer));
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

/// The least k with ℓ^k ≥ 2^[`SOUNDNESS_BITS`], where ℓ is a lower bound on the modulus's prime
/// factors. An error ε ≠ 0 survives one check only if r·ε + δ = 0, which has probability at most
/// 1/ℓ.
fn repetitions(ring: &Ring) -> usize {
    let least_factor = ring.least_factor_bound_vartime();
    let powers = std::iter::successors(Some(Nat::from(1)), |power| {
        Some((power * &least_factor).trimmed_vartime())
    });
    powers.take_while(|power| power.bits() <= SOUNDNESS_BITS).count()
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
            assert_eq!(repetitions(&Ring::new(&modulus)), expected);
        }
        let fields =
            [100, 1024].map(|bits| biprime_math::prime_rings_above(&Nat::power_of_two(bits)));
        assert_eq!(fields.map(|[field, _]| repetitions(&field)), [2, 1]);
    }
}
