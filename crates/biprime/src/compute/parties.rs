//! The two ways to run a computation.

use std::time::Instant;

use biprime_net::Terms;
use biprime_session::Session;

use super::{Clustering, KMeans, Points, Statistics, Summary, expect_three};
use crate::member::take_stock;
use crate::{Cost, Error, Local, Member, Progress, Result};

type Step<T> = biprime_session::Result<T>;

impl Local {
    /// Joint statistics of up to three tables, each of which is one party's.
    pub fn statistics(&self, tables: &[Summary]) -> Result<Statistics> {
        let none = Summary::default();
        let (mut all, cost) =
            self.compute(tables, &none, |session, own| async move { own.join(&session).await })?;
        Ok(Statistics { cost, ..all.remove(0) })
    }

    /// Clusters the rows of up to three tables, each of which is one party's.
    pub fn kmeans(&self, tables: &[Points], options: &KMeans) -> Result<Clustering> {
        options.check()?;
        let none = Points::default();
        let (mut all, cost) =
            self.compute(
                tables,
                &none,
                |session, own| async move { options.run(&session, own).await },
            )?;
        let rows = all.iter_mut().take(tables.len()).map(|party| party.rows.remove(0)).collect();
        Ok(Clustering { rows, cost, ..all.remove(0) })
    }

    fn compute<'a, I, T: Send, F>(
        &self,
        tables: &'a [I],
        none: &'a I,
        part: impl Fn(Session, &'a I) -> F,
    ) -> Result<(Vec<T>, Cost)>
    where
        F: Future<Output = Step<T>> + Send,
    {
        expect_three(self.parties, tables.len())?;
        let start = Instant::now();
        let run = self.simulator()?.run(|session| {
            let own = tables.get(session.me().index()).unwrap_or(none);
            part(session, own)
        });
        let cost = Cost::new(start.elapsed(), run.traffic);
        Ok((run.outputs().map_err(Error::from_session)?, cost))
    }
}

impl Member {
    /// Joint statistics with the two others, with this party's table if it has one.
    pub fn statistics(
        &self,
        own: Option<&Summary>,
        progress: impl Fn(Progress),
    ) -> Result<Statistics> {
        let part = async |session: &Session| own.unwrap_or(&Summary::default()).join(session).await;
        self.compute(self.command("compute stats", crate::member::FIRST_VERSION), &progress, part)
            .map(|(found, cost)| Statistics { cost, ..found })
    }

    /// Clusters all three parties' rows, with this party's table if it has one.
    pub fn kmeans(
        &self,
        own: Option<&Points>,
        options: &KMeans,
        progress: impl Fn(Progress),
    ) -> Result<Clustering> {
        options.check()?;
        let part =
            async |session: &Session| options.run(session, own.unwrap_or(&Points::default())).await;
        self.compute(
            options.terms(self.command("compute kmeans", crate::member::FIRST_VERSION)),
            &progress,
            part,
        )
        .map(|(found, cost)| Clustering { cost, ..found })
    }

    fn compute<T>(
        &self,
        terms: Terms,
        progress: &impl Fn(Progress),
        part: impl AsyncFnOnce(&Session) -> Step<T>,
    ) -> Result<(T, Cost)> {
        expect_three(self.group().cards().len(), 1)?;
        self.run(terms, progress, async |session, _| {
            progress(Progress::Computing);
            let start = Instant::now();
            let found = part(&session).await?;
            Ok((found, take_stock(&session.step("stock"), start).await?.0))
        })
    }
}
