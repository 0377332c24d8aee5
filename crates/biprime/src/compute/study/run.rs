//! One server's part in a study. See `docs/protocols/study.md`.

use biprime_compute::tables::{Codes, Frame, Identifiers, out_of_range};
use biprime_compute::{Shared, Trio};
use biprime_math::Wiped;
use biprime_net::Terms;
use biprime_session::{ErrorKind, Session};

use super::roll_call::Roll;
use super::{Findings, Received, Study, once};
use crate::compute::analysis::Analysis;
use crate::error::{ErrorReason, Result};
use crate::run::member::unable;
use crate::run::{Cost, Local, Member, Progress, Step};

struct Run<'a> {
    study: &'a Study,
    only_checks: bool,
}

impl Local {
    /// Runs a study with all three servers in this process, from what each has `received`.
    pub fn study(&self, received: &[Received]) -> Result<Findings> {
        let at = |server: usize| received.iter().find(|one| one.server == server);
        let all = [0, 1, 2].map(at);
        let is_of_one = |first: &&Received| {
            let is_alike = |one: &Received| {
                one.study.id == first.study.id && one.only_checks == first.only_checks
            };
            received.len() == 3 && all.iter().all(|one| one.is_some_and(is_alike))
        };
        let first = at(0).filter(is_of_one).ok_or_else(|| {
            ErrorReason::InvalidInput
                .error("a local run takes each of one study's three servers once")
        })?;
        let (mut outputs, cost) = self.analyse(&Run::of(first), &all)?;
        Ok(Findings { cost, ..outputs.remove(0) })
    }
}

impl Member {
    /// Runs a study with the two other servers, on what this one has `received`.
    pub fn study(&self, received: &Received, progress: impl Fn(Progress)) -> Result<Findings> {
        if self.group().fingerprint() != received.study.servers.fingerprint()
            || self.me.index() != received.server
        {
            return Err(ErrorReason::WrongGroup
                .error("this is not the study's group of servers, or another of them"));
        }
        let (findings, cost) =
            self.analyse(&Run::of(received), Some(&Some(received)), &progress)?;
        Ok(Findings { cost, ..findings })
    }
}

impl<'a> Analysis for Run<'a> {
    const COMMAND: &'static str = "study run";
    const VERSION: u32 = 1;

    type Input = Option<&'a Received>;
    type Output = Findings;

    fn terms(&self, terms: Terms) -> Terms {
        terms.and("the study", self.study.fingerprint()).option("check", self.only_checks)
    }

    async fn run(&self, session: &Session, received: &Self::Input) -> Step<Findings> {
        let (study, received) = (self.study, received.expect("each server brings its files"));
        let mut roll = Roll::call(&session.step("roll"), received).await?;
        let trio = Trio::start(&session.step("study")).await?;
        let (columns, ids) = self.admit(&trio, &mut roll).await?;

        let counted = roll.counted();
        once::check(&received.runs, study, &counted)
            .map_err(|error| error.into_session(ErrorKind::Disagreed))?;
        session.step("unspent").barrier().await?;
        let mut findings = Findings {
            study: study.fingerprint(),
            owners: counted.iter().map(|one| one.owner.clone()).collect(),
            left_out: roll.left_out(),
            results: Vec::new(),
            has_shared_ids: false,
            cost: Cost::default(),
        };
        if self.only_checks {
            return Ok(findings);
        }
        once::record(&received.runs, study, &counted).map_err(unable)?;
        session.step("spent").barrier().await?;

        let mut frame = self.frame(&trio, &roll, columns);
        if let Some((ids, place)) = ids.zip(study.id_column()) {
            let first = roll.present.iter().filter(|(at, _)| study.owners[*at].table == 0);
            let second = first.map(|(_, part)| part.rows).sum();
            (frame, findings.has_shared_ids) = ids.join(frame, place, second).await?;
        }
        let answers = frame.answer(&study.questions).await?;
        let answered = study.queries.iter().zip(&answers);
        findings.results =
            answered.map(|(query, groups)| query.tabulate(&study.fields, groups)).collect();
        Ok(findings)
    }
}

impl<'a> Run<'a> {
    fn of(received: &'a Received) -> Self {
        Self { study: &received.study, only_checks: received.only_checks }
    }

    /// Strikes the owners whose rows the study does not allow, and gives the columns of the others.
    async fn admit(
        &self,
        trio: &Trio,
        roll: &mut Roll<'_>,
    ) -> Step<(Vec<Shared<u128>>, Option<Identifiers>)> {
        roll.expect_enough()?;
        let mut columns = self.columns(trio, roll);
        let limits = self.study.fields.iter().map(|field| field.most());
        let faulty =
            out_of_range(&Vec::from_iter(columns.iter().cloned().zip(limits)), &roll.ranges())
                .await?;
        let mut is_changed = roll.strike(&faulty, "it has a value that the study does not allow");
        loop {
            if is_changed {
                roll.expect_enough()?;
                columns.clear();
                columns = self.columns(trio, roll);
            }
            let Some(place) = self.study.id_column() else { return Ok((columns, None)) };
            let ids = Identifiers::sort(&columns[place]).await?;
            is_changed = roll.strike(&ids.repeated(&roll.ranges()).await?, "it gives one id twice");
            if !is_changed {
                return Ok((columns, Some(ids)));
            }
        }
    }

    /// All present owners' rows. The columns of the other table are missing in each.
    fn columns(&self, trio: &Trio, roll: &Roll) -> Vec<Shared<u128>> {
        let ranges = roll.ranges();
        let len = ranges.last().map_or(0, |last| last.end);
        let mut columns =
            Vec::from_iter(self.study.fields.iter().map(|_| [0, 1].map(|_| Wiped::zeros(len))));
        for (&(owner, part), rows) in roll.present.iter().zip(ranges) {
            let places = &self.study.tables[self.study.owners[owner].table];
            for side in [0, 1] {
                let component = part.component(trio.me().index(), side);
                for (&place, cells) in places.iter().zip(component.chunks(part.rows)) {
                    columns[place][side][rows.clone()].copy_from_slice(cells);
                }
            }
        }
        columns.into_iter().map(|components| trio.dealt(components)).collect()
    }

    fn frame(&self, trio: &Trio, roll: &Roll, columns: Vec<Shared<u128>>) -> Frame {
        let owners_of = |table: usize| {
            let codes = roll.present.iter().zip(1..).flat_map(|(&(owner, part), number)| {
                let is_of_table = self.study.owners[owner].table == table;
                std::iter::repeat_n(if is_of_table { number } else { 0 }, part.rows)
            });
            let secrets = trio.constant(&Vec::from_iter(codes));
            (Codes { secrets, most: roll.present.len() as u64 }, self.study.least_owners(table))
        };
        // The join replaces the ids, whose codes are longer.
        let codes = |(secrets, most): (Shared<u128>, u128)| Codes { secrets, most: most as u64 };
        let limits = self.study.fields.iter().map(|field| field.most());
        Frame {
            columns: columns.into_iter().zip(limits).map(codes).collect(),
            owners: (0..self.study.tables.len()).map(owners_of).collect(),
            least_rows: self.study.limits.least_rows,
        }
    }
}
