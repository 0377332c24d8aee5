//! Count, sum, mean, variance, minimum and maximum of each column.

use std::path::Path;

use biprime_compute::Trio;
use biprime_compute::statistics::{SUM_BITS, joint_minima, joint_sums};
use biprime_math::Nat;
use biprime_net::Terms;
use biprime_session::Session;
use num_bigint::BigInt;
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::table::{self, Number, Record, Shape, Table};
use super::{Decimal, TableOptions, columns};
use crate::error::{ErrorReason, Result};
use crate::run::{Cost, Local, Member, Progress, Step};

pub const VERSION: u32 = 2;

/// A value has at most so many digits before the point, and after it. Together they fit 127 bits.
const WHOLE_DIGITS: i32 = 15;
const PLACES: i32 = 23;

/// What one party's table adds to joint statistics. The default is that of no table.
#[derive(Clone, Default)]
pub struct Summary {
    shape: Shape,
    rows: u64,
    totals: Vec<Totals>,
}

/// In units of the last place.
#[derive(Clone)]
struct Totals {
    count: u64,
    sum: BigInt,
    squares: BigInt,
    least: i128,
    most: i128,
}

/// The joint figures of all parties' rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// How many rows there are.
    pub rows: u64,
    /// How many parties have any. With two, each can work out the other's totals.
    pub contributors: usize,
    /// In the order of the first of them.
    pub columns: Vec<ColumnStatistics>,
    /// Time and traffic.
    pub cost: Cost,
}

/// The joint figures of one column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColumnStatistics {
    /// Its name.
    pub name: String,
    /// The values that are not missing.
    pub count: u64,
    /// Exact.
    pub sum: Decimal,
    /// To 15 digits.
    pub mean: Decimal,
    /// That of a sample, to 15 digits. One row has none.
    pub variance: Option<Decimal>,
    /// Exact.
    pub min: Decimal,
    /// Exact.
    pub max: Decimal,
}

impl Statistics {
    /// All but the cost. Figures are integers or have 15 digits, and those under `exact` are strings.
    pub fn to_json(&self) -> Value {
        let column = |column: &ColumnStatistics| {
            let ColumnStatistics { name, count, sum, mean, variance, min, max } = column;
            let figures = json!({
                "count": count, "sum": sum.to_json(), "mean": mean.to_json(),
                "variance": variance.as_ref().map(Decimal::to_json), "min": min.to_json(), "max": max.to_json(),
                "exact": { "sum": sum.to_string(), "min": min.to_string(), "max": max.to_string() },
            });
            (name.clone(), figures)
        };
        let columns = Value::from_iter(self.columns.iter().map(column));
        json!({ "rows": self.rows, "contributors": self.contributors, "columns": columns })
    }
}

impl Totals {
    const NONE: Self = Self {
        count: 0,
        sum: BigInt::ZERO,
        squares: BigInt::ZERO,
        least: i128::MAX,
        most: -i128::MAX,
    };
}

impl Summary {
    /// Reads a table of any length. A value has at most 15 digits before the point and 23 after it.
    pub fn read(path: impl AsRef<Path>, options: &TableOptions) -> Result<Self> {
        Self::of(Table::File(path.as_ref()), options)
    }

    /// The same for any table.
    pub fn of(table: Table, options: &TableOptions) -> Result<Self> {
        let mut rows = 0;
        let mut totals = Vec::new();
        let shape = table::read(table, options, |Record { numbers, .. }: Record| {
            totals.resize(numbers.len(), Totals::NONE);
            rows += 1;
            for (place, (totals, &number)) in totals.iter_mut().zip(numbers).enumerate() {
                let Some(number) = number else { continue };
                let beyond = || {
                    ErrorReason::OverLimit.error(format!(
                        "a value may have {WHOLE_DIGITS} digits before the point and {PLACES} after it"
                    ))
                };
                let value = fixed(number).ok_or_else(|| (place, beyond()))?;
                totals.count += 1;
                totals.sum += value;
                totals.squares += BigInt::from(value) * value;
                totals.least = totals.least.min(value);
                totals.most = totals.most.max(value);
            }
            Ok(())
        })?;
        Ok(Self { shape, rows, totals })
    }

    /// Stands in for a table that could not be read, so that the other parties are told.
    pub fn unreadable() -> Self {
        Self { shape: Shape::unreadable(), ..Self::default() }
    }

    /// What the user should know of how the file was read.
    pub fn notices(&self) -> &[String] {
        &self.shape.notices
    }
}

impl Local {
    /// Joint statistics of up to three tables, each of which is one party's.
    pub fn statistics(&self, tables: &[Summary]) -> Result<Statistics> {
        let (mut outputs, cost) = self.analyse(&JointStatistics, tables)?;
        Ok(Statistics { cost, ..outputs.remove(0) })
    }
}

impl Member {
    /// Joint statistics with the two others, with this party's table if it has one.
    pub fn statistics(
        &self,
        own: Option<&Summary>,
        progress: impl Fn(Progress),
    ) -> Result<Statistics> {
        let (output, cost) = self.analyse(&JointStatistics, own, &progress)?;
        Ok(Statistics { cost, ..output })
    }
}

/// This analysis has no options.
struct JointStatistics;

impl Analysis for JointStatistics {
    const COMMAND: &str = "compute stats";
    const VERSION: u32 = VERSION;

    type Input = Summary;
    type Output = Statistics;

    fn terms(&self, terms: Terms) -> Terms {
        terms
    }

    /// Opens the number of rows, and for each column its count n, Σx, Σx², min x and max x. The variance is then
    /// (n·Σx² − (Σx)²) / (n·(n − 1)).
    async fn run(&self, session: &Session, table: &Summary) -> Step<Statistics> {
        let columns = columns::agree(&session.step("columns"), &table.shape).await?;
        let trio = Trio::start(&session.step("statistics")).await?;
        let own = |index: usize| {
            columns.own_places.get(index).map_or(Totals::NONE, |&at| table.totals[at].clone())
        };
        let own: Vec<Totals> = (0..columns.names.len()).map(own).collect();

        let size = BigInt::from(1) << SUM_BITS;
        let terms = own
            .iter()
            .flat_map(|own| [&own.sum + &size, own.squares.clone(), own.count.into()])
            .chain([table.rows.into()]);
        let terms: Vec<Nat> =
            terms.map(|term: BigInt| Nat::from_be_bytes(&term.magnitude().to_bytes_be())).collect();
        let sums = joint_sums(&trio, &terms).await?;
        let extremes = joint_minima(
            &trio,
            &own.iter().flat_map(|own| [own.least, -own.most]).collect::<Vec<_>>(),
        )
        .await?;

        let rows = sums[sums.len() - 1].words()[0].max(1);
        let column = |(index, name): (usize, String)| {
            let [sum, squares] = [0, 1].map(|at| {
                BigInt::from_signed_bytes_be(&sums[3 * index + at].to_be_bytes(SUM_BITS / 8))
            });
            let count = sums[3 * index + 2].words()[0].max(1);
            let spread = Decimal::new(squares * count - &sum * &sum, -2 * PLACES);
            let [sum, min, max] =
                [sum, extremes[2 * index].into(), -BigInt::from(extremes[2 * index + 1])]
                    .map(|x| Decimal::new(x, -PLACES));
            let variance = (count > 1).then(|| spread.over(&(BigInt::from(count) * (count - 1))));
            ColumnStatistics { name, count, mean: sum.over(&count.into()), sum, variance, min, max }
        };
        let contributors = columns.contributors;
        Ok(Statistics {
            rows,
            contributors,
            columns: columns.names.into_iter().enumerate().map(column).collect(),
            cost: Cost::default(),
        })
    }
}

fn fixed(number: Number) -> Option<i128> {
    number.exactly(PLACES).filter(|value| value.abs() < 10i128.pow((WHOLE_DIGITS + PLACES) as u32))
}
