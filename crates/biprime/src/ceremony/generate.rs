//! Distributed key generation, in one process or as a member of a group.

use std::time::Instant;

use biprime_keygen::{Allowance, Outcome};
use biprime_session::Session;

use super::attempts::Attempts;
use super::plan::Plan;
use super::{KeyFolder, KeyOptions, NewKey};
use crate::error::{Error, ErrorReason, Result};
use crate::key::Share;
use crate::run::member::unable;
use crate::run::{Cost, Local, Member, Progress, Report};

/// In version 2 the parties sign a key record that names their group.
const VERSION: u32 = 2;

impl Local {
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
        plan.forecast(self.parties).into_iter().for_each(progress);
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
        let shares = outcomes.into_iter().map(share).collect();
        Ok(NewKey::new(record, shares, report))
    }
}

impl Member {
    /// Makes a key with the others, and saves it in `folder`.
    ///
    /// This succeeds only once every party has said that its share is on disk. If that last word
    /// is lost the files stay, and the error says what to check. After any other error none does.
    pub fn generate(
        &self,
        options: &KeyOptions,
        folder: KeyFolder,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewKey> {
        let plan = options.plan(self.group().cards().len())?;
        let terms = plan
            .terms(self.terms("keygen", VERSION))
            .option("bits", plan.ceremony.bits)
            .option("usage", plan.usage)
            .option("refuse-digests", plan.refuse_digests);
        let is_for_use = plan.ceremony.bits >= 2048;
        self.counting_attempts(&plan, is_for_use, |allowance| {
            self.make_and_save(terms, None, folder, &progress, async |session| {
                plan.forecast(1).into_iter().for_each(&progress);
                let outcome =
                    plan.run(session, allowance, &|step| progress(Progress::new(step))).await?;
                let record = plan.record(outcome.key).made_by(self.group().fingerprint());
                Ok((record.clone(), Some(Share::new(record, outcome.share)), outcome.effort))
            })
        })
    }

    /// Does `work`, which counts as an attempt of each partner's if `plan` needs no honest majority.
    pub(crate) fn counting_attempts<T>(
        &self,
        plan: &Plan,
        is_for_use: bool,
        work: impl FnOnce(Allowance) -> Result<T>,
    ) -> Result<T> {
        let is_counted = plan.is_two_party() || plan.any_quorum().is_some();
        let attempts = is_counted.then(|| self.open_attempts()).transpose()?;
        let outcome = work(&|exposure| {
            attempts.iter().try_for_each(|attempts| attempts.spend(exposure)).map_err(unable)
        });
        attempts.into_iter().fold(outcome, |outcome, attempts| attempts.settle(outcome, is_for_use))
    }

    fn open_attempts(&self) -> Result<Attempts> {
        let folder = self.attempts.as_ref().ok_or_else(|| {
            ErrorReason::InvalidInput
                .error("this ceremony needs a folder in which to count attempts")
                .hinting("give one[attempts]")
        })?;
        let seats = (1..).zip(self.group().cards());
        Attempts::open(folder, seats.filter(|&(party, _)| party != self.party()))
    }
}
