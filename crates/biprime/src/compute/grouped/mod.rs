//! Chosen figures of three parties' tables, by groups, and with a least size.
//!
//! Unlike plain statistics this shares every row, and asks one query for each column.

mod rows;

use std::collections::BTreeSet;

use biprime_compute::statistics::joint_minima;
use biprime_compute::tables::{Codes, Frame, MAX_ROWS};
use biprime_compute::{Shared, Trio};
use biprime_math::Wiped;
use biprime_net::Terms;
use biprime_session::{ErrorKind, Session};
use serde_json::{Value, json};

pub use self::rows::Rows;
use self::rows::{LARGEST, fits};
use super::analysis::{Analysis, exchange_json};
use super::columns::{self, refusal};
use super::query::{self, Field, Figure, Kind, Query, QueryResult, ResultCell, Scale, Subject};
use super::table::Number;
use crate::error::Result;
use crate::run::{Cost, Local, Member, Progress, Step};

/// Empty rows bring each party's to a multiple of this.
const PADDING: usize = 100;

/// A column keeps at most so many decimal places.
const MAX_PLACES: i32 = 23;

/// Which figures to give, and of what. The same at every party.
#[derive(Clone, Debug)]
pub struct Breakdown {
    by: Vec<String>,
    figures: Vec<Figure>,
    least_rows: usize,
}

/// The figures of a [`Breakdown`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Grouped {
    /// The count of rows in each group.
    pub rows: QueryResult,
    /// Each column's name and figures, with the groups in the same order.
    pub columns: Vec<(String, QueryResult)>,
    /// The columns whose values have too many digits, and the decimal places to which they were rounded.
    pub rounded: Vec<(String, i32)>,
    /// How many parties have rows.
    pub contributors: usize,
    /// Time and traffic.
    pub cost: Cost,
}

impl Grouped {
    /// What the user should know of the figures.
    pub fn notices(&self) -> Vec<String> {
        let notice = |(name, places): &(String, i32)| {
            format!("'{name:.60}' is rounded to {places} decimal places")
        };
        self.rounded.iter().map(notice).collect()
    }

    /// `rows` and `columns`, or `groups` that each have those and their categories as `by`.
    pub fn to_json(&self) -> Value {
        let by = self.rows.columns.len() - 1;
        let object = |names: &[String], cells: &[ResultCell]| {
            Value::from_iter(names.iter().cloned().zip(cells.iter().map(ResultCell::to_json)))
        };
        let group = |(at, row): (usize, &Vec<ResultCell>)| {
            let columns = self.columns.iter().map(|(name, result)| {
                (name.clone(), object(&result.columns[by..], &result.rows[at][by..]))
            });
            let categories = object(&self.rows.columns[..by], row);
            json!({ "by": categories, "rows": row[by].to_json(), "columns": Value::from_iter(columns) })
        };
        let groups = Vec::from_iter(self.rows.rows.iter().enumerate().map(group));
        match by {
            0 => {
                json!({ "rows": groups[0]["rows"], "contributors": self.contributors, "columns": groups[0]["columns"] })
            }
            _ => json!({ "contributors": self.contributors, "groups": groups }),
        }
    }
}

impl Default for Breakdown {
    /// The count, sum, mean and variance of all rows.
    fn default() -> Self {
        let figures = vec![Figure::Count, Figure::Sum, Figure::Mean, Figure::Variance];
        Self { by: Vec::new(), figures, least_rows: 1 }
    }
}

impl Breakdown {
    /// From a front end's options. If none is given there is none, and plain statistics do.
    pub fn given(
        by: &[String],
        figures: Option<&[String]>,
        least_rows: Option<usize>,
    ) -> Result<Option<Self>> {
        let asked = Self::default().by(by).least_rows(least_rows.unwrap_or(1));
        let asked = figures.into_iter().try_fold(asked, Self::figures)?;
        Ok((!by.is_empty() || figures.is_some() || least_rows.is_some()).then_some(asked))
    }

    /// For each combination of these columns' values. All parties learn which values there are.
    pub fn by(self, columns: &[impl AsRef<str>]) -> Self {
        Self { by: columns.iter().map(|name| name.as_ref().trim().to_owned()).collect(), ..self }
    }

    /// Any of count, sum, mean, sd, variance, min, median, max, and percentiles such as p25. The count
    /// is always given.
    pub fn figures(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut figures = Figure::list(names)?;
        if !figures.contains(&Figure::Count) {
            figures.insert(0, Figure::Count);
        }
        Ok(Self { figures, ..self })
    }

    /// Withholds each figure that could show a group of fewer rows.
    pub fn least_rows(self, count: usize) -> Self {
        Self { least_rows: count.clamp(1, MAX_ROWS), ..self }
    }
}

impl Local {
    /// A breakdown of up to three tables, each of which is one party's.
    pub fn breakdown(&self, tables: &[Rows], options: &Breakdown) -> Result<Grouped> {
        let (mut outputs, cost) = self.analyse(options, tables)?;
        Ok(Grouped { cost, ..outputs.remove(0) })
    }
}

impl Member {
    /// A breakdown with the two others, with this party's table if it has one.
    pub fn breakdown(
        &self,
        own: Option<&Rows>,
        options: &Breakdown,
        progress: impl Fn(Progress),
    ) -> Result<Grouped> {
        let (output, cost) = self.analyse(options, own, &progress)?;
        Ok(Grouped { cost, ..output })
    }
}

impl Analysis for Breakdown {
    const COMMAND: &str = "compute stats";
    const VERSION: u32 = super::statistics::VERSION;

    type Input = Rows;
    type Output = Grouped;

    fn terms(&self, terms: Terms) -> Terms {
        let figures = Vec::from_iter(self.figures.iter().map(Figure::to_string));
        terms
            .option("by", self.by.join(",").to_lowercase())
            .option("stats", figures.join(","))
            .option("least-rows", self.least_rows)
    }

    async fn run(&self, session: &Session, own: &Rows) -> Step<Grouped> {
        let columns = columns::agree(&session.step("columns"), &own.shape).await?;
        let (lengths, mut fields) = self.agree_on_groups(&session.step("groups"), own).await?;
        let trio = Trio::start(&session.step("breakdown")).await?;
        let own_numbers =
            |index: usize| columns.own_places.get(index).map_or(&[][..], |&at| &own.numbers[at]);
        let own_numbers = Vec::from_iter((0..columns.names.len()).map(own_numbers));
        let places = agree_on_places(&trio, &own_numbers).await?;
        let mut rounded = Vec::new();
        for (name, &(places, is_rounded)) in columns.names.iter().zip(&places) {
            let kind = Kind::Number(Scale { least: -LARGEST, most: LARGEST, places });
            fields.push(Field { name: name.clone(), kind });
            rounded.extend(is_rounded.then(|| (name.clone(), places)));
        }

        let query = |column: Option<usize>| Query {
            text: column.map_or("rows", |at| &fields[at].name).into(),
            subject: Subject::Figures(
                column.map_or(vec![Figure::Count], |_| self.figures.clone()),
                column,
            ),
            by: (0..self.by.len()).collect(),
            filters: Vec::new(),
        };
        let asked = [None].into_iter().chain((self.by.len()..fields.len()).map(Some));
        let queries = Vec::from_iter(asked.map(query));
        let questions = query::plan(&queries, &fields, self.least_rows > 1)
            .map_err(|error| error.into_session(ErrorKind::Disagreed))?;

        let mut frame =
            Frame { columns: Vec::new(), owners: Vec::new(), least_rows: self.least_rows };
        for (at, field) in fields.iter().enumerate() {
            let mut codes = Wiped::<u128>::zeros(lengths[trio.me().index()]);
            match field.scale() {
                None => {
                    let own = own
                        .categories
                        .get(at)
                        .into_iter()
                        .flat_map(|own| own.codes(field.categories()));
                    codes.iter_mut().zip(own).for_each(|(code, own)| *code = own.into());
                }
                Some(scale) => {
                    for (code, number) in codes.iter_mut().zip(own_numbers[at - self.by.len()]) {
                        let value = number.and_then(|number| number.rounded(scale.places));
                        *code = value.map_or(0, |value| scale.code(value).into());
                    }
                }
            }
            let mut parts = Vec::new();
            for (owner, &len) in session.parties().zip(&lengths) {
                parts.push(trio.input(owner, len, &codes).await?);
            }
            frame
                .columns
                .push(Codes { secrets: Shared::concat(&trio, &parts), most: field.most() as u64 });
        }
        // The parties are not told apart as owners.
        frame.owners.push((Codes { secrets: frame.columns[0].secrets.filled(1), most: 1 }, 1));

        let answers = frame.answer(&questions).await?;
        let results =
            queries.iter().zip(&answers).map(|(query, groups)| query.tabulate(&fields, groups));
        let mut results = Vec::from_iter(results);
        Ok(Grouped {
            rows: results.remove(0),
            columns: columns.names.into_iter().zip(results).collect(),
            rounded,
            contributors: columns.contributors,
            cost: Cost::default(),
        })
    }
}

impl Breakdown {
    /// Each party's number of rows with padding, and the categories that any has.
    async fn agree_on_groups(
        &self,
        session: &Session,
        own: &Rows,
    ) -> Step<(Vec<usize>, Vec<Field>)> {
        let names_at = |at: usize| {
            Vec::from_iter(
                own.categories.get(at).into_iter().flat_map(|own| own.names.keys().cloned()),
            )
        };
        let message =
            (own.len.next_multiple_of(PADDING), Vec::from_iter((0..self.by.len()).map(names_at)));
        let is_sound =
            |(len, names): &(usize, Vec<_>)| *len <= 2 * MAX_ROWS && names.len() == self.by.len();
        let all = exchange_json(session, message, is_sound).await?;
        let lengths = Vec::from_iter(all.iter().map(|(len, _)| *len));
        if !(1..=MAX_ROWS).contains(&lengths.iter().sum()) {
            return Err(refusal(format!(
                "groups and chosen figures take 1 to {MAX_ROWS} rows in all"
            )));
        }
        let mut fields = Vec::new();
        for (at, name) in self.by.iter().enumerate() {
            let mut names = Vec::from_iter(BTreeSet::from_iter(
                all.iter().flat_map(|(_, names)| names[at].clone()),
            ));
            // Whole numbers come in their order.
            names.sort_by_key(|name| name.parse::<i64>().ok());
            if names.is_empty() {
                return Err(refusal(format!("no party has any value in '{name:.60}'")));
            }
            fields.push(Field { name: name.clone(), kind: Kind::Category(names) });
        }
        Ok((lengths, fields))
    }
}

/// For each column, the decimal places that it needs, or as many as fit, and whether those are fewer.
async fn agree_on_places(trio: &Trio, columns: &[&[Option<Number>]]) -> Step<Vec<(i32, bool)>> {
    let negated_need = |column: &&[Option<Number>]| {
        let exponents =
            column.iter().flatten().filter(|number| number.digits != 0).map(|x| x.exponent);
        i128::from(exponents.fold(0, i32::min).max(-MAX_PLACES - 1))
    };
    let needed = joint_minima(trio, &Vec::from_iter(columns.iter().map(negated_need))).await?;
    let needed =
        Vec::from_iter(needed.iter().map(|&need| -need.clamp((-MAX_PLACES - 1).into(), 0) as i32));
    let room = |(column, &need): (&&[Option<Number>], &i32)| {
        let narrowed =
            |most: i32, &number: &Number| (0..=most).rfind(|&at| fits(number, at)).unwrap_or(0);
        i128::from(column.iter().flatten().fold(need.min(MAX_PLACES), narrowed))
    };
    let kept = joint_minima(trio, &Vec::from_iter(columns.iter().zip(&needed).map(room))).await?;
    Ok(kept.iter().zip(needed).map(|(&kept, need)| (kept as i32, kept < need.into())).collect())
}
