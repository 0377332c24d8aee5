//! A key for any quorum T, against T − 1 malicious parties.
//!
//! The first T parties are the *holders*, of whom one is honest. They run the active protocol for a
//! modulus by broadcast, with one more [masked product](super::masked_product), and every party checks
//! every holder. This composition is the project's own: see `docs/protocols/any-quorum.md`.

use biprime_lattice::Lattice;
use biprime_math::{Nat, Ring, Seed, Vector};
use biprime_mpc::{Engine, Scheme, SharedIntegers};
use biprime_session::star::{Broadcasts, Spoke};
use biprime_session::{Party, Result, Session};
use biprime_threshold::Kind;
use futures_util::future::{OptionFuture, try_join};

use super::batch;
use super::ceremony::Tally;
use super::find::BatchResult;
use super::masked_product::Purpose;
use super::plan::Plan;
use crate::deal::share_key;
use crate::exponent::MaskedExponent;
use crate::{Allowance, Exposure, Outcome, PUBLIC_EXPONENT, Progress};

/// A party checks so many holders at once, and then waits for the others. That bounds its memory, and
/// how long a fast party waits for one message of a slow one.
const CHECKS_AT_ONCE: usize = 2;

/// What key to make. The same at every party.
#[derive(Clone, Copy, Debug)]
pub struct AnyQuorum {
    /// The modulus's length: even, from 512 to 4096.
    pub bits: usize,
    /// How many parties it takes to use the key.
    pub quorum: usize,
    /// Whether the key is for Paillier, and not RSA.
    pub paillier: bool,
}

impl AnyQuorum {
    /// Takes part in the ceremony.
    pub async fn run(
        self,
        session: &Session,
        allowance: Allowance<'_>,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome> {
        let outcome = self.make_key(session, allowance, progress).await;
        session.forget_randomness();
        outcome
    }

    /// How many batches it takes on average.
    pub fn expected_batches(self) -> f64 {
        let plan = self.plan();
        plan.expected as f64 / plan.capacity as f64 + 0.5
    }

    pub(super) fn plan(self) -> Plan {
        let key = if self.paillier { Purpose::PaillierKey } else { Purpose::RsaKey };
        let lattice = Lattice::for_modulus(self.bits);
        Plan::with_products(lattice, self.bits, self.quorum, &[Purpose::GcdTest, key])
    }

    async fn make_key(
        self,
        session: &Session,
        allowance: Allowance<'_>,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome> {
        allowance(Exposure::Search)?;
        let plan = self.plan();
        let mut tally = Tally::default();
        let (modulus, gamma, seed) = loop {
            tally.begin(&plan, &progress)?;
            let session = session.step(format!("batch {}", tally.batches));
            let seed = session.rng().seed();
            let star = Broadcasts::new(&session, self.quorum);
            let (found, mut opened) =
                run_batch(&star, star.spoke(), &plan, &seed, progress).await?;
            self.check_holders(&session.step("checked"), &star, &plan, progress).await?;
            tally.count(&found);
            if let Some(winner) = found.winner {
                break (winner.modulus, opened.pop().expect("the key's product is the last"), seed);
            }
        };

        progress(Progress::Sharing);
        let scheme = Scheme::Lattice { threshold: self.quorum - 1 };
        let engine = Engine::start(&session.step("seeds"), scheme).await?;
        let engine = engine.with_coins(session.step("coins").toss().await?);
        let product = plan.products.last().expect("there is one for the key");
        let [_, mask] = product.secrets(&modulus, &seed);
        let exponent = self.exponent(&engine, &modulus, &gamma, &mask);
        let (key, share) = share_key(session, &engine, modulus, exponent).await?;
        Ok(Outcome { key, share, effort: tally.effort })
    }

    /// Replays every other holder's batch, or verifies its proof. Returns once every party has.
    pub(super) async fn check_holders(
        self,
        session: &Session,
        star: &Broadcasts,
        plan: &Plan,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<()> {
        let others =
            Vec::from_iter(Party::first(self.quorum).filter(|&party| party != session.me()));
        for done in (0..self.quorum).step_by(CHECKS_AT_ONCE) {
            let turn = &others[done..others.len().min(done + CHECKS_AT_ONCE)];
            if !turn.is_empty() {
                progress(Progress::Checking { done, total: others.len() });
                if let Some((party, fault)) = batch::check(star, plan, turn, &drop)?.pop_first() {
                    return Err(session.blame([party], fault));
                }
            }
            session.step(done).barrier().await?;
        }
        Ok(())
    }

    /// From the opened γ = E·R − λ·φ and this party's `mask` Rᵢ:
    ///
    /// ```text
    /// RSA:       d = Σa·Rᵢ − (aγ − 1)/e,  for a = 1/γ modulo e
    /// Paillier:  d = λφ = ΣN·Rᵢ − γ
    /// ```
    fn exponent(self, engine: &Engine, modulus: &Nat, gamma: &Nat, mask: &Nat) -> MaskedExponent {
        let (factor, excess, kind) = if self.paillier {
            let minus_one = modulus.checked_sub(&Nat::from(1)).expect("N is long");
            let theta = Ring::new(modulus).product(gamma, &minus_one);
            (modulus.clone(), gamma.clone(), Kind::Paillier { theta })
        } else {
            let e = Nat::from(PUBLIC_EXPONENT);
            let inverse = gamma.div_rem_vartime(&e).1.invert(&e).expect("γ is a unit");
            let excess = (&inverse * gamma).div_rem_vartime(&e).0;
            (inverse, excess, Kind::Rsa)
        };
        let masks = SharedIntegers(engine.input(1, |_| Vector::repeat(&(mask * &factor), 1)));
        MaskedExponent { masks, excess, kind }
    }
}

/// One batch up to its openings or proofs: as the coordinator, and as a holder if there is a `spoke`.
pub(super) async fn run_batch(
    star: &Broadcasts,
    spoke: Option<impl Spoke>,
    plan: &Plan,
    seed: &Seed,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<(BatchResult, Vec<Nat>)> {
    let hold = OptionFuture::from(spoke.map(async |mut spoke| {
        batch::search_and_certify(&mut spoke, plan, seed, &progress).await.map(drop)
    }));
    let coordinate = async {
        let mut hub = star.hub();
        let (found, opened) = batch::coordinate_search(&mut hub, plan).await?;
        found.winner.iter().for_each(|_| progress(Progress::Testing));
        batch::collect_evidence(&mut hub, plan, &found).await?;
        Ok((found, opened))
    };
    Ok(try_join(coordinate, async { hold.await.transpose() }).await?.0)
}
