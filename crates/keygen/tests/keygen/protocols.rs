//! Each protocol that ends in a key, so that one test can be put to all.

use biprime_keygen::{AnyQuorum, Effort, Reshare, TwoParty};
use biprime_session::{Party, Result, Session};
use biprime_testing::Recording;
use biprime_threshold::Committee;

use super::*;

pub enum Protocol {
    Ceremony(Ceremony),
    TwoParty(TwoParty),
    AnyQuorum(AnyQuorum),
    /// The first two holders of this key give it to all three.
    Reshare(Vec<Outcome>),
}

impl Protocol {
    pub fn reshare(paillier: bool) -> Self {
        let ceremony = Ceremony { paillier, ..small(Scheme::Replicated, Test::MillerRabin) };
        Self::Reshare(make_key(Simulator::seeded(3, 1), ceremony))
    }

    pub fn parties(&self) -> usize {
        match self {
            Self::Ceremony(Ceremony {
                scheme: Scheme::Shamir { threshold } | Scheme::Verified { threshold },
                ..
            }) => 2 * threshold + 1,
            Self::Ceremony(Ceremony { scheme: Scheme::Replicated, .. }) | Self::Reshare(_) => 3,
            _ => 2,
        }
    }

    pub async fn run(&self, session: &Session) -> Result<Outcome> {
        match self {
            Self::Ceremony(ceremony) => ceremony.run(session, &|_| {}).await,
            Self::TwoParty(ceremony) => ceremony.run(session, &|_| Ok(()), &|_| {}).await,
            Self::AnyQuorum(ceremony) => ceremony.run(session, &|_| Ok(()), &|_| {}).await,
            Self::Reshare(old) => {
                let dealers = [0, 1].map(|index| (Party::at(index), Party::at(index)));
                let committee = Committee { parties: 3, quorum: 2 };
                let reshare = Reshare { old: &old[0].key, dealers: &dealers, committee };
                let share = old[..2].get(session.me().index()).map(|outcome| &outcome.share);
                let (key, share) = reshare.run(session, share).await?;
                Ok(Outcome { key, share: share.unwrap(), effort: Effort::default() })
            }
        }
    }

    /// It also checks that the run has made every party forget the seed of its secrets.
    pub fn record(&self) -> Recording<Outcome> {
        let draw = |session: &Session| session.step("probe").rng().block();
        let unused = Simulator::seeded(self.parties(), 7).run(async |session| Ok(draw(&session)));
        let unused = &unused.outputs().unwrap();
        Recording::of(self.parties(), 7, |simulator| {
            simulator.run(async |session| {
                let outcome = self.run(&session).await;
                assert_ne!(draw(&session), unused[session.me().index()], "its seed is kept");
                outcome
            })
        })
    }
}
