//! From what was opened of each group to a query's figures. All of it is public.

use biprime_compute::tables::{Opened, QUANTILE_PARTS};
use num_bigint::BigInt;

use super::moments::{Moments, places_in, ratio};
use super::regression::{Fit, p_value};
use super::{Field, Figure, Query, QueryResult, ResultCell, Subject, group_count};
use crate::compute::Decimal;

const WELCH: [&str; 8] = ["count_1", "count_2", "mean_1", "mean_2", "difference", "t", "df", "p"];
const REGRESSION: [&str; 7] = ["term", "coefficient", "std_error", "t", "p", "count", "r_squared"];

impl Moments<'_> {
    /// The count times the sum of the products of deviations from the means.
    fn spread(&self, i: usize, j: usize) -> BigInt {
        self.product(i, j) * self.opened.count - self.sum(i) * self.sum(j)
    }

    fn mean(&self) -> Option<Decimal> {
        (self.opened.count > 0).then(|| self.scales[0].decimal(self.sum(0), 1).over(&self.count()))
    }

    fn variance(&self) -> Option<Decimal> {
        let pairs = self.count() * (self.count() - 1);
        (self.opened.count > 1).then(|| self.scales[0].decimal(self.spread(0, 0), 2).over(&pairs))
    }

    fn figures(&self, figures: &[Figure]) -> Vec<ResultCell> {
        let mut quantiles = self.opened.quantiles.iter();
        let figure = |figure: &Figure| match figure {
            Figure::Count => self.opened.count.into(),
            Figure::Sum => Some(self.scales[0].decimal(self.sum(0), 1)).into(),
            Figure::Mean => self.mean().into(),
            Figure::Variance => self.variance().into(),
            Figure::Deviation => self.variance().map_or(f64::NAN, |x| x.to_f64().sqrt()).into(),
            _ => ResultCell::from(quantiles.next().map(|&parts| {
                let exponent = -self.scales[0].places - QUANTILE_PARTS.ilog10() as i32;
                Decimal::new(parts + self.scales[0].offset() * QUANTILE_PARTS, exponent)
            })),
        };
        figures.iter().map(figure).collect()
    }

    fn correlation(&self) -> Vec<ResultCell> {
        let (joint, both) = (self.spread(0, 1), self.spread(0, 0) * self.spread(1, 1));
        let sign = if joint < BigInt::ZERO { -1.0 } else { 1.0 };
        let (explained, df) = (&joint * &joint, self.opened.count as f64 - 2.0);
        let t = (df * ratio(&explained, &(&both - &explained))).sqrt();
        let r = sign * ratio(&explained, &both).sqrt();
        vec![self.opened.count.into(), r.into(), p_value(t, df).into()]
    }

    fn welch(&self, other: &Self) -> Vec<ResultCell> {
        let counts = [self, other].map(|group| group.opened.count);
        let [one, two] = [self, other].map(|group| {
            group.variance().map_or(f64::NAN, |x| x.to_f64()) / group.opened.count as f64
        });
        let difference = (!counts.contains(&0)).then(|| {
            let apart = self.sum(0) * counts[1] - other.sum(0) * counts[0];
            self.scales[0].decimal(apart, 1).over(&(self.count() * counts[1]))
        });
        let t = difference.as_ref().map_or(f64::NAN, Decimal::to_f64) / (one + two).sqrt();
        let [first, second] = counts.map(|count| count as f64 - 1.0);
        let df = (one + two).powi(2) / (one * one / first + two * two / second);
        let exact = [self.mean(), other.mean(), difference].map(ResultCell::from);
        let tested = [t, df, p_value(t, df)].map(ResultCell::from);
        counts.map(ResultCell::from).into_iter().chain(exact).chain(tested).collect()
    }
}

impl Query {
    /// The names of its categories, and then of its figures.
    pub fn headings(&self, fields: &[Field]) -> Vec<String> {
        let named = |names: &[&str]| Vec::from_iter(names.iter().map(|&name| name.to_owned()));
        let figures = match &self.subject {
            Subject::Figures(figures, _) => figures.iter().map(Figure::to_string).collect(),
            Subject::Histogram(..) => named(&["from", "to", "count"]),
            Subject::Correlation(_) => named(&["count", "correlation", "p"]),
            Subject::Welch(..) => named(&WELCH),
            Subject::Regression(..) => named(&REGRESSION),
        };
        self.by.iter().map(|&at| fields[at].name.clone()).chain(figures).collect()
    }

    pub fn tabulate(&self, fields: &[Field], groups: &[Option<Opened>]) -> QueryResult {
        let columns = self.headings(fields);
        let mut rows = Vec::new();
        for (number, own) in groups.chunks(groups.len() / group_count(fields, &self.by)).enumerate()
        {
            let places = self.by.iter().zip(places_in(fields, &self.by, number));
            let labels = Vec::from_iter(
                places
                    .map(|(&at, place)| ResultCell::Label(fields[at].categories()[place].clone())),
            );
            for figures in self.rows_of_group(fields, own) {
                let mut row = [labels.clone(), figures].concat();
                row.resize(columns.len(), ResultCell::Withheld);
                rows.push(row);
            }
        }
        let bins = match &self.subject {
            Subject::Histogram(_, edges) => Some(edges.len() - 1),
            _ => None,
        };
        QueryResult { query: self.text.clone(), columns, rows, bins }
    }

    /// A row ends early if its figures are withheld.
    fn rows_of_group(&self, fields: &[Field], parts: &[Option<Opened>]) -> Vec<Vec<ResultCell>> {
        let columns = match &self.subject {
            Subject::Figures(_, Some(column)) | Subject::Histogram(column, _) => vec![*column],
            _ => self.question(fields).sums,
        };
        let scales = &Vec::from_iter(columns.iter().filter_map(|&at| fields[at].scale()));
        let all: Option<Vec<Moments>> = parts
            .iter()
            .map(|part| part.as_ref().map(|opened| Moments { opened, scales }))
            .collect();
        match (&self.subject, all) {
            (Subject::Histogram(_, edges), _) => {
                let value =
                    |code: u64| Some(scales[0].decimal(code + scales[0].offset(), 1)).into();
                let bin = |(at, part): (usize, &Option<Opened>)| {
                    let end = edges[at + 1] - u64::from(at + 1 == parts.len());
                    let count = part.iter().map(|opened| opened.count.into());
                    [value(edges[at]), value(end)].into_iter().chain(count).collect()
                };
                parts.iter().enumerate().map(bin).collect()
            }
            (Subject::Regression(_, numbers, categories), all) => {
                Fit { fields, numbers, categories, scales }.rows(all.as_deref())
            }
            (_, None) => vec![Vec::new()],
            (Subject::Figures(figures, _), Some(all)) => vec![all[0].figures(figures)],
            (Subject::Correlation(_), Some(all)) => vec![all[0].correlation()],
            (&Subject::Welch(_, _, [one, other]), Some(all)) => {
                vec![all[one as usize - 1].welch(&all[other as usize - 1])]
            }
        }
    }
}
