//! Running a protocol with every party in this process.

use std::time::{Duration, Instant};

use biprime_keygen::{ChosenFactors, Outcome};
use biprime_math::{Nat, Rng, Seed};
use biprime_mpc::Engine;
use biprime_session::{Session, Simulator};

use crate::{
    Cost, Error, KeyOptions, KeyRecord, NewKey, Progress, Report, Result, Share, TestReport,
};

const MAX_ITERATIONS: usize = 1024;

/// More digits than the longest factor has.
const MAX_DIGITS: usize = 2000;

/// Every party in this process, for trials and benchmarks.
///
/// Each party's code sees only its own secrets and its messages, but this machine sees them all.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    parties: usize,
    latency: Duration,
}

impl Local {
    /// This many parties.
    pub fn new(parties: usize) -> Self {
        Self { parties, latency: Duration::ZERO }
    }

    /// Delays each message by `latency`, one way.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Makes a key, and tells `progress` how it goes.
    pub fn generate(
        &self,
        options: &KeyOptions,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewKey> {
        let plan = options.plan(self.parties)?;
        let (progress, start) = (&progress, Instant::now());
        let run = self.simulator()?.run(|session: Session| async move {
            let is_speaker = session.me().index() == 0;
            let tell = |step| {
                if is_speaker {
                    progress(Progress::new(step));
                }
            };
            plan.ceremony.run(&session, &tell).await
        });
        let cost = Cost::new(start.elapsed(), run.traffic);
        let outcomes = run.outputs().map_err(Error::from_session)?;

        let record = KeyRecord::new(outcomes[0].key.clone(), &plan);
        let report = Report::new(outcomes[0].effort, cost);
        let share = |outcome: Outcome| Share::new(record.clone(), outcome.share);
        Ok(NewKey { shares: outcomes.into_iter().map(share).collect(), record, report })
    }

    /// Shares the decimal numbers `p` and `q`, and tests whether their product is a biprime.
    ///
    /// They must be equally long and 3 modulo 4. Of `options` the quorum and the method count.
    /// Chosen numbers are not random ones, so `iterations` defaults to enough for the worst case.
    pub fn test_biprime(
        &self,
        p: &str,
        q: &str,
        options: &KeyOptions,
        iterations: Option<usize>,
    ) -> Result<TestReport> {
        let plan = options.plan(self.parties)?;
        let (scheme, test) = (plan.ceremony.scheme, plan.ceremony.test);
        let iterations = iterations.unwrap_or(test.worst_case_iterations());
        if !(1..=MAX_ITERATIONS).contains(&iterations) {
            return Err(Error::input(format!(
                "the iterations must be from 1 to {MAX_ITERATIONS}, not {iterations}"
            )));
        }
        let factors =
            ChosenFactors::new(&decimal("p", p)?, &decimal("q", q)?).map_err(Error::input)?;
        let mut rng = Rng::new(Seed::from_os().map_err(Error::no_randomness)?);
        let inputs = factors.deal(&scheme.layout(), self.parties, &mut rng);

        let start = Instant::now();
        let run = self.simulator()?.run(|session| {
            let input = &inputs[session.me().index()];
            async move {
                let engine = Engine::start(&session.step("seeds"), scheme).await?;
                let candidate = input.candidate(&engine);
                let biprime =
                    test.run(&session.step("test"), &engine, &candidate, iterations).await?;
                Ok((biprime, engine.multiplications()))
            }
        });
        let (cost, busiest) = (Cost::new(start.elapsed(), run.traffic), run.busiest);
        let (biprime, multiplications) = run.outputs().map_err(Error::from_session)?[0];
        Ok(TestReport { biprime, method: plan.method, iterations, multiplications, busiest, cost })
    }

    fn simulator(&self) -> Result<Simulator<'static>> {
        Ok(Simulator::new(self.parties).map_err(Error::no_randomness)?.latency(self.latency))
    }
}

fn decimal(name: &str, text: &str) -> Result<Nat> {
    if text.len() > MAX_DIGITS {
        let most = ChosenFactors::MAX_BITS;
        return Err(Error::input(format!("{name} is too long; the limit is {most} bits")));
    }
    Nat::from_decimal_vartime(text.trim())
        .ok_or_else(|| Error::input(format!("{name} must be written in decimal digits only")))
}
