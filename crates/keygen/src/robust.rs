//! The test among four parties, with guaranteed output against one cheater.
//!
//! Every set of three runs the test with abort, and one set is all honest. See
//! `docs/protocols/active.md`.

use biprime_math::Seed;
use biprime_mpc::{Engine, Form, Layout, Scheme};
use biprime_session::{Party, Result, Session};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use crate::{Input, Test};

const SCHEME: Scheme = Scheme::Verified { threshold: 1 };

/// A biprimality test that one cheater among four parties cannot stop or mislead.
#[derive(Clone, Copy, Debug)]
pub struct RobustTest {
    /// Which test.
    pub test: Test,
    /// How often.
    pub iterations: usize,
    /// The form of long products, if it is not to be chosen.
    pub form: Option<Form>,
}

enum Event {
    /// A set's verdict, and the multiplications that it took.
    Finished(bool, u64),
    Announced(bool),
}

impl RobustTest {
    /// How many parties take part.
    pub const PARTIES: usize = 4;

    /// Who holds which piece of the input.
    pub fn layout() -> Layout {
        Layout::replicated(Self::PARTIES, 1)
    }

    /// The verdict, and the multiplications of those of this party's sets that finished.
    pub async fn run(self, session: &Session, input: &Input) -> Result<(bool, u64)> {
        // The same bases in every set, so that all that finish agree.
        let coins = &Seed::from_bytes(session.step("bases").hasher().finalize().into());
        let announce = &session.step("announce");
        let mut events = FuturesUnordered::new();
        for other in session.others() {
            events.push(self.run_without(other, session, input, coins).boxed());
            let announcement = async move {
                let verdict: Vec<bool> = announce.receive(other, 1).await?;
                Ok(Event::Announced(verdict[0]))
            };
            events.push(announcement.boxed());
        }

        // Two announcements hold an honest one. Three hold two, which will convince the last party.
        let mut own_verdict = None;
        let mut announced = [0; 2];
        let mut multiplications = 0;
        while let Some(item) = events.next().await {
            let convincing = match item {
                Ok(Event::Finished(verdict, count)) => {
                    multiplications += count;
                    Some(verdict)
                }
                Ok(Event::Announced(verdict)) => {
                    announced[usize::from(verdict)] += 1;
                    (announced[usize::from(verdict)] >= 2).then_some(verdict)
                }
                // The cheater has stopped one of its sets, or fallen silent.
                Err(_) => None,
            };
            if own_verdict.is_none()
                && let Some(verdict) = convincing
            {
                session.others().for_each(|other| announce.send(other, &vec![verdict]));
                own_verdict = Some(verdict);
            }
            if let Some(verdict) =
                own_verdict.filter(|&verdict| announced[usize::from(verdict)] >= 2)
            {
                return Ok((verdict, multiplications));
            }
        }
        Err(session.blame(session.others(), "more than one party cheated"))
    }

    async fn run_without(
        self,
        left_out: Party,
        session: &Session,
        input: &Input,
        coins: &Seed,
    ) -> Result<Event> {
        let members: Vec<Party> = session.parties().filter(|&party| party != left_out).collect();
        let session = session.step(format!("without {}", left_out.number())).among(&members);
        let engine = Engine::start(&session.step("seeds"), SCHEME).await?;
        let engine = engine.with_coins(coins.clone()).with_form(self.form);
        let candidate = input.among(&members, &Self::layout(), engine.layout()).candidate(&engine);
        let verdict =
            self.test.run(&session.step("test"), &engine, &candidate, self.iterations).await?;
        Ok(Event::Finished(verdict, engine.multiplications()))
    }
}
