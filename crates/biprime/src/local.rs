//! Running a protocol with every party in this process.

use std::time::{Duration, Instant};

use biprime_keygen::Outcome;
use biprime_math::Seed;
use biprime_session::{Party, Session, Simulator};

use crate::biprimality::{BiprimeTest, TestReport};
use crate::handover::HandoverPlan;
use crate::options::Plan;
use crate::{Cost, Error, Interrupt, KeyOptions, NewKey, Progress, Quorum, Report, Result, Share};

/// Every party in this process, for trials and benchmarks.
///
/// Each party's code sees only its own secrets and its messages, but this machine sees them all.
#[derive(Clone, Debug)]
pub struct Local {
    pub(crate) parties: usize,
    pub(crate) latency: Duration,
    pub(crate) interrupt: Interrupt,
}

impl Local {
    /// This many parties.
    pub fn new(parties: usize) -> Self {
        Self { parties, latency: Duration::ZERO, interrupt: Interrupt::default() }
    }

    /// Delays each message by `latency`, one way.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Ends a run soon after `interrupt` is raised.
    pub fn interrupt(self, interrupt: &Interrupt) -> Self {
        Self { interrupt: interrupt.clone(), ..self }
    }

    /// Makes a key, and tells `progress` how it goes.
    pub fn generate(
        &self,
        options: &KeyOptions,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewKey> {
        self.run_plan(&options.plan(self.parties)?, &progress)
    }

    pub(crate) fn run_plan(
        &self,
        plan: &Plan,
        progress: &(impl Fn(Progress) + Sync),
    ) -> Result<NewKey> {
        let start = Instant::now();
        let run = self.simulator()?.run(|session: Session| async move {
            let is_speaker = session.me().index() == 0;
            let tell = |step| {
                if is_speaker {
                    progress(Progress::new(step));
                }
            };
            plan.run(&session, &|_| Ok(()), &tell).await
        });
        let cost = Cost::new(start.elapsed(), run.traffic);
        let outcomes = run.outputs().map_err(Error::from_session)?;

        let record = plan.record(outcomes[0].key.clone());
        let report = Report::new(outcomes[0].effort, cost);
        let share = |outcome: Outcome| Share::new(record.clone(), outcome.share);
        Ok(NewKey {
            shares: outcomes.into_iter().map(share).collect(),
            record,
            ceremony: None,
            files: Vec::new(),
            receipt: None,
            report,
        })
    }

    /// Shares the key of `old` anew among these parties. The default quorum is that of
    /// [`Handover::new`](crate::Handover::new), which may be lower than the old one: see
    /// [`HandoverReview::local`](crate::HandoverReview::local).
    pub fn reshare(&self, old: &Quorum, quorum: Option<usize>) -> Result<NewKey> {
        let shares = old.shares()?;
        shares.iter().try_for_each(|share| {
            share.check(old.record()).map_err(|error| error.about(share.name()))
        })?;
        let dealers = Party::first(shares.len())
            .zip(shares.iter().map(|share| share.secret().party))
            .collect();
        let plan = &HandoverPlan::new(old.record().clone(), dealers, self.parties, quorum)?;
        let all = Self { parties: self.parties.max(shares.len()), ..self.clone() };
        let start = Instant::now();
        let run = all.simulator()?.run(|session| async move {
            plan.run(&session, shares.get(session.me().index()), None).await
        });
        let report = Report::new(Default::default(), Cost::new(start.elapsed(), run.traffic));
        let outputs = run.outputs().map_err(Error::from_session)?;
        let record = outputs[0].0.clone();
        let key = NewKey {
            record,
            shares: outputs.into_iter().filter_map(|(_, share)| share).collect(),
            receipt: None,
            ceremony: None,
            files: Vec::new(),
            report,
        };
        Ok(key.handed_over(shares, None))
    }

    /// Shares the factors of `test` among the parties, and runs it.
    pub fn test_biprime(&self, test: &BiprimeTest) -> Result<TestReport> {
        let plan = test.plan(self.parties, Seed::from_os().map_err(Error::no_randomness)?)?;
        let start = Instant::now();
        let run = self.simulator()?.run(|session| plan.run(session));
        let cost = Cost::new(start.elapsed(), run.traffic);
        let busiest = Some(run.busiest);
        let verdict = run.outputs().map_err(Error::from_session)?[0];
        Ok(TestReport { busiest, ..plan.report(verdict, cost) })
    }

    pub(crate) fn simulator(&self) -> Result<Simulator<'static>> {
        let simulator = Simulator::new(self.parties).map_err(Error::no_randomness)?;
        Ok(simulator.latency(self.latency).interrupt(self.interrupt.0.clone()))
    }
}
