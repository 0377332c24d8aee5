//! The one shape of an analysis, and the two ways to run one.

use std::time::Instant;

use biprime_net::Terms;
use biprime_session::{Payload, Session};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::expect_three;
use crate::error::{Error, Result};
use crate::run::cost::exchange_costs;
use crate::run::{Cost, Local, Member, Progress, Step};

/// A joint result of three parties' tables. The value itself holds the options, which are public.
pub trait Analysis: Sync {
    /// What the parties call it to one another.
    const COMMAND: &'static str;
    /// Changes with any of its messages, and leaves every other protocol alone.
    const VERSION: u32;

    /// What one party brings. The default is that of a party without a table.
    type Input: Default + Sync;
    /// What one party learns.
    type Output: Send;

    /// Adds the options that all parties must give alike.
    fn terms(&self, terms: Terms) -> Terms;

    /// One party's part.
    fn run(
        &self,
        session: &Session,
        own: &Self::Input,
    ) -> impl Future<Output = Step<Self::Output>> + Send;
}

impl Local {
    /// Runs `analysis` on up to three `tables`, and returns what each party has learnt.
    pub(crate) fn analyse<A: Analysis>(
        &self,
        analysis: &A,
        tables: &[A::Input],
    ) -> Result<(Vec<A::Output>, Cost)> {
        expect_three(self.parties, tables.len())?;
        let no_table = &A::Input::default();
        let start = Instant::now();
        let run = self.simulator()?.run(|session| async move {
            analysis.run(&session, tables.get(session.me().index()).unwrap_or(no_table)).await
        });
        let cost = Cost::new(start.elapsed(), run.traffic);
        Ok((run.outputs().map_err(Error::from_session)?, cost))
    }
}

impl Member {
    /// Runs `analysis` with the two others, and with this party's table if it has one.
    pub(crate) fn analyse<A: Analysis>(
        &self,
        analysis: &A,
        own: Option<&A::Input>,
        progress: &impl Fn(Progress),
    ) -> Result<(A::Output, Cost)> {
        expect_three(self.group().cards().len(), 1)?;
        let no_table = A::Input::default();
        let terms = analysis.terms(self.terms(A::COMMAND, A::VERSION));
        self.run(terms, progress, async |session, _| {
            progress(Progress::Computing);
            let start = Instant::now();
            let output = analysis.run(&session, own.unwrap_or(&no_table)).await?;
            let (cost, _) = exchange_costs(&session.step("stock"), start).await?;
            Ok((output, cost))
        })
    }
}

/// Every party's message, in their order. One that is not `is_sound` is blamed.
pub async fn exchange_json<T: Serialize + DeserializeOwned>(
    session: &Session,
    own: T,
    is_sound: impl Fn(&T) -> bool,
) -> Step<Vec<T>> {
    let message = serde_json::to_vec(&own).expect("it is plain data");
    session.others().for_each(|party| session.send_payload(party, Payload(message.clone())));
    let mut all = Vec::new();
    for party in session.others() {
        let parsed = serde_json::from_slice(&session.receive_payload(party).await?).ok();
        let malformed = || session.blame([party], "its description of its table is malformed");
        all.push(parsed.filter(&is_sound).ok_or_else(malformed)?);
    }
    all.insert(session.me().index(), own);
    Ok(all)
}
