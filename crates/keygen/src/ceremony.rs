//! The whole ceremony, from nothing to a share for each party.

use biprime_mpc::{Engine, Scheme};
use biprime_session::{Result, Session};
use futures_util::future::Either;

use crate::deal::share_key;
use crate::diogenes::LatticeSearch;
use crate::exponent::{paillier_exponent, private_exponent};
use crate::search::Search;
use crate::{Outcome, Progress, Test};

/// What key to make, and how. The same at every party.
#[derive(Clone, Copy, Debug)]
pub struct Ceremony {
    /// The modulus's length: even, from 512 to 4096.
    pub bits: usize,
    /// How to multiply. The quorum is one more than its threshold.
    pub scheme: Scheme,
    /// How to tell a biprime.
    pub test: Test,
    /// Whether the key is for Paillier, and not RSA.
    pub paillier: bool,
}

impl Ceremony {
    /// Takes part in the ceremony.
    pub async fn run(
        self,
        session: &Session,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome> {
        let outcome = self.make_key(session, progress).await;
        // The session's seed would give this party's pieces of p and q again.
        session.forget_randomness();
        outcome
    }

    async fn make_key(
        self,
        session: &Session,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Outcome> {
        let engine = Engine::start(&session.step("seeds"), self.scheme).await?;
        let iterations = self.test.average_case_iterations(self.bits / 2);

        let step = session.step("search");
        let mut search = match self.scheme {
            Scheme::Lattice { .. } => Either::Left(LatticeSearch::new(step, &engine, self.bits)),
            _ => Either::Right(Search::new(step, &engine, self.bits)),
        };
        let (modulus, exponent, effort) = loop {
            let (candidate, effort) = match &mut search {
                Either::Left(search) => (search.next(progress).await?, search.effort()),
                Either::Right(search) => (search.next(progress).await?, search.effort()),
            };
            let session = session.step(format!("candidate {}", effort.position));
            progress(Progress::Testing);
            if self.test.run(&session.step("test"), &engine, &candidate, iterations).await?
                && let Some(exponent) = match (self.paillier, session.step("exponent")) {
                    (false, step) => private_exponent(&step, &engine, &candidate).await?,
                    (true, step) => paillier_exponent(&step, &engine, &candidate).await?,
                }
            {
                break (candidate.modulus, exponent, effort);
            }
        };
        drop(search);

        progress(Progress::Sharing);
        let (key, share) = share_key(session, &engine, modulus, exponent).await?;
        Ok(Outcome { key, share, effort })
    }
}
