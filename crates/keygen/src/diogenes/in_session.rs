//! The search as part of a key's ceremony, in which the parties that hold pieces take turns at
//! being the coordinator.

use biprime_lattice::Lattice;
use biprime_math::{Nat, Vector};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_session::star::within;
use biprime_session::{Numbers, Party, Result, Session};
use futures_util::future::{OptionFuture, try_join};

use super::ceremony::Tally;
use super::find::{self, BatchResult, Survivor};
use super::plan::Plan;
use crate::{Candidate, Effort, Progress};

/// A search in progress.
pub struct LatticeSearch<'a> {
    session: Session,
    engine: &'a Engine,
    plan: Plan,
    tally: Tally,
}

impl<'a> LatticeSearch<'a> {
    pub fn new(session: Session, engine: &'a Engine, bits: usize) -> Self {
        let plan = Plan::new(Lattice::for_modulus(bits), bits, engine.layout().pieces());
        Self { session, engine, plan, tally: Tally::default() }
    }

    pub fn effort(&self) -> Effort {
        self.tally.effort
    }

    /// The next modulus that passes the filter.
    pub async fn next(&mut self, progress: &(dyn Fn(Progress) + Sync)) -> Result<Candidate> {
        let holders: Vec<Party> = Party::first(self.engine.layout().pieces()).collect();
        loop {
            self.tally.begin(&self.plan, &progress)?;
            let session = self.session.step(format!("batch {}", self.tally.batches));
            let coordinator = holders[self.tally.batches as usize % holders.len()];
            let (found, piece) = match holders.contains(&session.me()) {
                true => self.batch(&session.among(&holders), coordinator).await?,
                false => (self.receive_result(&session, coordinator).await?, None),
            };
            if session.me() == coordinator {
                self.announce_result(&session, &found);
            }
            self.tally.count(&found);
            if let Some(Survivor { modulus, .. }) = found.winner {
                let own = |_| piece.clone().expect("a holder has its piece");
                let factors = SharedIntegers(self.engine.input(2, own));
                return Ok(Candidate { modulus, factors });
            }
        }
    }

    async fn batch(
        &self,
        session: &Session,
        coordinator: Party,
    ) -> Result<(BatchResult, Option<Vector>)> {
        let plan = &self.plan;
        let seed = session.rng().seed();
        let (mut spoke, mut hub) = within(session, coordinator);
        let hub = OptionFuture::from(hub.as_mut().map(|hub| find::coordinate(hub, plan)));
        let ((found, own), _) =
            try_join(find::find(&mut spoke, plan, &seed), async { hub.await.transpose() }).await?;
        let offset = if session.me().index() == 0 { plan.offset.clone() } else { Nat::from(0) };
        let piece = |winner: &Survivor| {
            let terms = own.factors.each_ref().map(|shares| &shares.get(winner.index) + &offset);
            Vector::from_nats(own.factors[0].width(), &terms)
        };
        let piece = found.winner.as_ref().map(piece);
        Ok((found, piece))
    }

    /// Tells the parties that hold no piece how the batch ended.
    fn announce_result(&self, session: &Session, found: &BatchResult) {
        let (index, modulus) =
            found.winner.clone().map_or((0, Nat::from(0)), |one| (one.index, one.modulus));
        let counts = [found.candidates, found.tested, index].map(|count| Nat::from(count as u64));
        let news = Vector::from_nats(self.bound().width(), counts.iter().chain([&modulus]));
        let others = session.parties().skip(self.engine.layout().pieces());
        others.for_each(|party| session.step("news").send(party, &news));
    }

    async fn receive_result(&self, session: &Session, coordinator: Party) -> Result<BatchResult> {
        let shape = Numbers { len: 4, below: &self.bound() };
        let news: Vector = session.step("news").receive(coordinator, shape).await?;
        let [candidates, tested, index] = [0, 1, 2].map(|at| news.row(at)[0] as u32 as usize);
        let modulus = news.get(3).trimmed_vartime();
        let is_modulus = modulus.bits() == self.plan.bits && modulus.words()[0] % 4 == 1;
        Ok(BatchResult {
            candidates,
            tested,
            winner: is_modulus.then_some(Survivor { index, modulus }),
        })
    }

    fn bound(&self) -> Nat {
        Nat::power_of_two(self.plan.bits)
    }
}
