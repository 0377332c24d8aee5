//! k-means over all parties' rows, in the tables' own units.

use std::path::Path;
use std::time::{Duration, Instant};

use biprime_compute::kmeans::{self, MAX_COORDINATES, coordinate_bound};
use biprime_compute::statistics::joint_minima;
use biprime_compute::{Shared, Trio};
use biprime_math::{Nat, Vector, Wiped};
use biprime_net::Terms;
use biprime_session::{Numbers, Session};

use super::TableOptions;
use super::analysis::Analysis;
use super::columns::{self, refusal};
use super::table::{self, Column, Number, Record, Shape, Table, is_same_name};
use crate::error::{ErrorReason, Result};
use crate::run::{Cost, Local, Member, Progress, Step};
use crate::storage::document::checksum;

const MAX_CLUSTERS: usize = 256;
const MAX_ITERATIONS: usize = 1000;

/// No value is larger in size than ten to this, and no unit smaller than its inverse.
const MAX_EXPONENT: i32 = 100;

/// One party's rows. The default has none.
#[derive(Clone, Default)]
pub struct Points {
    shape: Shape,
    /// Each row's number in its file.
    lines: Vec<u64>,
    values: Vec<f64>,
}

/// The first centres.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Start {
    /// k-means++: rows that are drawn at random, far apart, and in secret.
    #[default]
    Spread,
    /// The means of the clusters that put row i of all in cluster i modulo k.
    RoundRobin,
    /// These, which every party must give.
    Centres(Points),
}

/// How to cluster. The same at every party.
#[derive(Clone)]
pub struct KMeans {
    clusters: usize,
    start: Start,
    iterations: Option<usize>,
    hides_assignments: bool,
}

/// What k-means has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clustering {
    /// The names of the coordinates.
    pub columns: Vec<String>,
    /// In the tables' units.
    pub centroids: Vec<Vec<f64>>,
    /// The rows in each cluster.
    pub sizes: Vec<u64>,
    /// The passes that were made.
    pub iterations: usize,
    /// Whether the last moved no row. With hidden assignments nobody knows.
    pub is_stable: Option<bool>,
    /// Every value was rounded to a multiple of this power of ten.
    pub resolution: f64,
    /// For each table in this process, its rows.
    pub rows: Vec<Vec<Assigned>>,
    /// What the passes took, with the choice of the first centres.
    pub clustering_time: Duration,
    /// Time and traffic.
    pub cost: Cost,
}

/// One of a party's own rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assigned {
    /// Its number in its file.
    pub line: u64,
    /// The index of its cluster.
    pub cluster: usize,
    /// Its first two coordinates, for a plot. The second is zero if there is none.
    pub(super) place: [f64; 2],
}

impl Points {
    /// Reads a table of at most 2^24 numbers. A row that lacks a value is skipped.
    pub fn read(path: impl AsRef<Path>, options: &TableOptions) -> Result<Self> {
        Self::of(Table::File(path.as_ref()), options)
    }

    /// The same for any table.
    pub fn of(table: Table, options: &TableOptions) -> Result<Self> {
        let mut lines = Vec::new();
        let mut values = Vec::new();
        let mut shape = table::read(table, options, |Record { line, numbers, .. }: Record| {
            lines.push(line);
            for (place, number) in numbers.iter().enumerate() {
                let value = number.map_or(f64::NAN, Number::approximately);
                if value.abs() > power_of_ten(MAX_EXPONENT) || values.len() == MAX_COORDINATES {
                    return Err((
                        place,
                        ErrorReason::OverLimit.error(format!(
                            "k-means takes {MAX_COORDINATES} values, of at most 1e{MAX_EXPONENT} in size"
                        )),
                    ));
                }
                values.push(value);
            }
            Ok(())
        })?;
        let is_kept = Vec::from_iter(shape.columns.iter().map(Column::has_values));
        shape.columns.retain(Column::has_values);
        let mut points = Self { shape, ..Self::default() };
        for (&line, row) in lines.iter().zip(values.chunks(is_kept.len().max(1))) {
            let kept = row.iter().zip(&is_kept).filter(|(_, is)| **is).map(|(value, _)| value);
            if !kept.clone().any(|value| value.is_nan()) {
                points.lines.push(line);
                points.values.extend(kept);
            }
        }
        let skipped = lines.len() - points.lines.len();
        if skipped > 0 {
            let notice =
                format!("{skipped} of {} rows lack a value, and are not clustered", lines.len());
            points.shape.notices.push(notice);
        }
        Ok(points)
    }

    /// Stands in for a table that could not be read, so that the other parties are told.
    pub fn unreadable() -> Self {
        Self { shape: Shape::unreadable(), ..Self::default() }
    }

    /// What the user should know of how the file was read.
    pub fn notices(&self) -> &[String] {
        &self.shape.notices
    }

    /// The values row by row, with the columns at `places`.
    fn arranged<'a>(&'a self, places: &'a [usize]) -> impl Iterator<Item = f64> + 'a {
        self.values
            .chunks(self.shape.columns.len().max(1))
            .flat_map(move |row| places.iter().map(|&at| row[at]))
    }

    /// These centres, by the columns' names or else in their order.
    fn as_centres(&self, names: &[String]) -> Option<Vec<f64>> {
        let own = &self.shape.columns;
        let by_name: Option<Vec<usize>> = names
            .iter()
            .map(|name| own.iter().position(|own| is_same_name(&own.name, name)))
            .collect();
        let in_order =
            (!self.shape.has_header && own.len() == names.len()).then(|| (0..own.len()).collect());
        in_order.or(by_name).map(|places| self.arranged(&places).collect())
    }
}

impl KMeans {
    /// Into this many clusters: 1 to 256.
    pub fn new(clusters: usize) -> Self {
        Self { clusters, start: Start::Spread, iterations: None, hides_assignments: false }
    }

    /// The first centres.
    pub fn start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// The most passes: 100 by default. With hidden assignments exactly so many are made, 20 by default.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations: Some(iterations), ..self }
    }

    /// Whether to keep secret which row is in which cluster.
    pub fn hide_assignments(self, hides_assignments: bool) -> Self {
        Self { hides_assignments, ..self }
    }

    /// Refuses what is beyond the limits.
    pub fn check(&self) -> Result<()> {
        Err(ErrorReason::InvalidInput.error(match &self.start {
            _ if !(1..=MAX_CLUSTERS).contains(&self.clusters) => {
                format!("k must be from 1 to {MAX_CLUSTERS}, not {}", self.clusters)
            }
            _ if !(1..=MAX_ITERATIONS).contains(&self.passes()) => {
                format!("the iterations must be from 1 to {MAX_ITERATIONS}")
            }
            Start::Centres(given) if given.lines.len() != self.clusters => {
                format!("k is {}, but {} centres are given", self.clusters, given.lines.len())
            }
            _ => return Ok(()),
        }))
    }

    fn passes(&self) -> usize {
        self.iterations.unwrap_or(if self.hides_assignments { 20 } else { 100 })
    }

    async fn row_counts(
        &self,
        session: &Session,
        own: &Points,
        dimensions: usize,
    ) -> biprime_session::Result<Vec<usize>> {
        let shape = Numbers { len: 1, below: &Nat::from(MAX_COORDINATES as u64 + 1) };
        let counts =
            session.exchange(Vector::repeat(&Nat::from(own.lines.len() as u64), 1), shape).await?;
        let counts: Vec<usize> = counts.iter().map(|count| count.row(0)[0] as usize).collect();
        match counts.iter().sum::<usize>() {
            rows if rows < self.clusters => Err(refusal(format!(
                "k is {}, but the number of rows is only {rows}",
                self.clusters
            ))),
            rows if rows * dimensions > MAX_COORDINATES => Err(refusal(format!(
                "k-means takes {MAX_COORDINATES} values in all, not {}",
                rows * dimensions
            ))),
            _ => Ok(counts),
        }
    }
}

impl Local {
    /// Clusters the rows of up to three tables, each of which is one party's.
    pub fn kmeans(&self, tables: &[Points], options: &KMeans) -> Result<Clustering> {
        options.check()?;
        let (mut outputs, cost) = self.analyse(options, tables)?;
        let rows =
            outputs.iter_mut().take(tables.len()).map(|party| party.rows.remove(0)).collect();
        Ok(Clustering { rows, cost, ..outputs.remove(0) })
    }
}

impl Member {
    /// Clusters all three parties' rows, with this party's table if it has one.
    pub fn kmeans(
        &self,
        own: Option<&Points>,
        options: &KMeans,
        progress: impl Fn(Progress),
    ) -> Result<Clustering> {
        options.check()?;
        let (output, cost) = self.analyse(options, own, &progress)?;
        Ok(Clustering { cost, ..output })
    }
}

impl Analysis for KMeans {
    const COMMAND: &str = "compute kmeans";
    const VERSION: u32 = 2;

    type Input = Points;
    type Output = Clustering;

    fn terms(&self, terms: Terms) -> Terms {
        let start = match &self.start {
            Start::Spread => "kmeans++".into(),
            Start::RoundRobin => "round-robin".into(),
            Start::Centres(given) => format!(
                "centres with the hash {:.16}",
                checksum(&(
                    Vec::from_iter(given.shape.columns.iter().map(|one| &one.name)),
                    &given.values
                ))
            ),
        };
        terms
            .option("k", self.clusters)
            .option("init", start)
            .option("iterations", self.passes())
            .option("hide-assignments", self.hides_assignments)
    }

    /// Agrees on the columns and on a unit, shares every party's rows in that unit, and clusters them.
    async fn run(&self, session: &Session, own: &Points) -> Step<Clustering> {
        let columns = columns::agree(&session.step("columns"), &own.shape).await?;
        let dimensions = columns.names.len();
        let counts = self.row_counts(&session.step("rows"), own, columns.names.len()).await?;
        let given = match &self.start {
            Start::Centres(given) => given
                .as_centres(&columns.names)
                .ok_or_else(|| refusal("the centres do not have the tables' columns"))?,
            _ => Vec::new(),
        };

        // The finest power of ten at which every party's values fit.
        let trio = Trio::start(&session.step("kmeans")).await?;
        let largest =
            own.values.iter().chain(&given).fold(0.0, |most, value| value.abs().max(most));
        let fits = |&exponent: &i32| {
            largest * power_of_ten(exponent) <= coordinate_bound(dimensions) as f64
        };
        let finest = (-MAX_EXPONENT..=MAX_EXPONENT).rfind(fits).unwrap_or(-MAX_EXPONENT);
        let exponent = joint_minima(&trio, &[finest.into()]).await?[0]
            .clamp((-MAX_EXPONENT).into(), finest.into()) as i32;
        let scale = power_of_ten(exponent);
        let in_units = |x: &i64| format!("{x}e{}", -exponent).parse().unwrap_or(f64::NAN);
        let fixed = |value: f64| (value * scale).round() as i64;

        let values: Wiped<u64> =
            own.arranged(&columns.own_places).map(|value| fixed(value).cast_unsigned()).collect();
        let mut tables = Vec::new();
        for (owner, count) in session.parties().zip(&counts) {
            tables.push(trio.input(owner, count * dimensions, &values).await?);
        }
        let points = Shared::concat(&trio, &std::mem::take(&mut tables));
        let start = match self.start {
            Start::Spread => kmeans::Start::Spread,
            Start::RoundRobin => kmeans::Start::RoundRobin,
            Start::Centres(_) => kmeans::Start::Given(given.into_iter().map(fixed).collect()),
        };
        let &Self { clusters, hides_assignments, .. } = self;
        let began = Instant::now();
        let found = kmeans::KMeans {
            clusters,
            dimensions,
            start,
            iterations: self.passes(),
            hides_assignments,
        }
        .run(&points)
        .await?;
        let clustering_time = began.elapsed();

        let before: usize = counts[..session.me().index()].iter().sum();
        let assign = |(index, point): (usize, &[u64])| Assigned {
            line: own.lines[index],
            cluster: found
                .assignments
                .as_ref()
                .map_or_else(|| nearest(point, &found.centres), |(all, _)| all[before + index]),
            place: [0, 1].map(|at| point.get(at).map_or(0.0, |x| x.cast_signed() as f64 / scale)),
        };
        Ok(Clustering {
            centroids: found
                .centres
                .chunks(dimensions)
                .map(|centre| centre.iter().map(in_units).collect())
                .collect(),
            rows: vec![values.chunks(dimensions).enumerate().map(assign).collect()],
            is_stable: found.assignments.as_ref().map(|&(_, is_stable)| is_stable),
            columns: columns.names,
            sizes: found.sizes,
            iterations: found.iterations,
            resolution: power_of_ten(-exponent),
            clustering_time,
            cost: Cost::default(),
        })
    }
}

/// Parsed, since only that is rounded alike on every machine.
fn power_of_ten(exponent: i32) -> f64 {
    format!("1e{exponent}").parse().unwrap_or(f64::NAN)
}

fn nearest(point: &[u64], centres: &[i64]) -> usize {
    let distance = |centre: &[i64]| {
        point
            .iter()
            .zip(centre)
            .map(|(x, &c)| (x.cast_signed() as f64 - c as f64).powi(2))
            .sum::<f64>()
    };
    let distances = centres.chunks(point.len()).map(distance).enumerate();
    distances.min_by(|(_, one), (_, other)| one.total_cmp(other)).map_or(0, |(index, _)| index)
}
