//! A modulus, as one party of a group.

use std::time::Instant;

use biprime_net::star::{SpokeConfig, attend};
use biprime_session::ErrorKind;
use biprime_session::star::Guest;

use super::options::Way;
use super::terms::Terms;
use super::{ModulusOptions, ModulusReceipt, NewModulus};
use crate::ceremony::plan::Plan;
use crate::error::{Error, ErrorReason, Result};
use crate::party::Card;
use crate::random::secret_seed;
use crate::run::cost::exchange_costs;
use crate::run::{Cost, Member, Progress, Report};

/// Of making a modulus as a key whose shares are thrown away. The lattice protocol has its own.
const VERSION: u32 = 2;

impl Member {
    /// Makes a modulus with the others. The lattice protocol needs a [`Self::coordinator`].
    pub fn modulus(
        &self,
        options: &ModulusOptions,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewModulus> {
        options.refuse_revealing()?;
        match (options.way(self.group().cards().len())?, &self.coordinator) {
            (Way::Star(_), Some(coordinator)) => self.attend(coordinator, options, &progress),
            (Way::Star(_), None) => Err(ErrorReason::InvalidInput
                .error("the lattice protocol needs a coordinator")
                .hinting("give its card[coordinator], or choose another protocol[protocol]")),
            (Way::Key(plan), _) => self.discard_key(&plan, &progress),
        }
    }

    fn attend(
        &self,
        coordinator: &Card,
        options: &ModulusOptions,
        progress: &impl Fn(Progress),
    ) -> Result<NewModulus> {
        let config = SpokeConfig {
            coordinator: coordinator.member(),
            key: self.identity.key.clone(),
            timeout: self.timeout,
            interrupt: self.interrupt.0.clone(),
        };
        let seed = secret_seed()?;
        let on_waiting =
            |cause| progress(Progress::Waiting { missing: vec![cause], differences: Vec::new() });
        let accept = |greeting: &[u8]| {
            options
                .accept(greeting, self.group())
                .map_err(|error| error.into_session(ErrorKind::Disagreed))
        };
        let mut receipt = None;
        let take_part = async |line, terms: Terms| {
            let start = Instant::now();
            let charter = terms.charter_of(coordinator, self.group());
            let mut guest = Guest::new(line, charter, self.me, self.identity.key.clone());
            let tell = |step| progress(Progress::new(step));
            let made = terms.ceremony().take_part(&mut guest, seed, tell).await;
            let is_signed = terms.ceremony().is_active && guest.receipt().rounds > 0;
            receipt = is_signed.then(|| ModulusReceipt(guest.receipt()));
            let made = made?;
            let cost = Cost::new(start.elapsed(), guest.traffic());
            Ok(NewModulus::of_star(&made, terms.method(), guest.roster(), cost))
        };
        let made = attend(config, on_waiting, accept, take_part).map_err(Error::from_session);
        match (made, receipt.as_ref().zip(options.transcript.as_ref())) {
            (Err(error), Some((receipt, beside))) => Err(receipt.keep_after(error, beside)),
            (made, _) => Ok(NewModulus { receipt, ..made? }),
        }
    }

    fn discard_key(
        &self,
        plan: &Plan,
        progress: &(impl Fn(Progress) + Sync),
    ) -> Result<NewModulus> {
        let terms = plan.terms(self.terms("modulus", VERSION)).option("bits", plan.ceremony.bits);
        self.counting_attempts(plan, false, |allowance| {
            self.run(terms, progress, async |session, _| {
                let start = Instant::now();
                let tell = |step| progress(Progress::new(step));
                let outcome = plan.run(&session, allowance, &tell).await?;
                drop(outcome.share);
                let (cost, _) = exchange_costs(&session.step("stock"), start).await?;
                session.step("done").confirm_broadcasts().await?;
                let report = Report::new(outcome.effort, cost);
                Ok(NewModulus::of_key(outcome.key.public.modulus, plan, session.size(), report))
            })
        })
    }
}
