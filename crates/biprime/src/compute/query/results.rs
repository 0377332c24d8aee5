//! A query's figures, as a table for people, as CSV and as JSON.

use std::fmt;

use serde_json::{Map, Value, json};

use crate::compute::Decimal;
use crate::printable::printable;

/// The answer to one query.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct QueryResult {
    /// As it was asked.
    pub query: String,
    /// The names of its categories, and then of its figures.
    pub columns: Vec<String>,
    /// One for each group, or for each of its bins or terms.
    pub rows: Vec<Vec<ResultCell>>,
    /// In each group of a histogram.
    pub(super) bins: Option<usize>,
}

/// One entry of a [`QueryResult`].
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub enum ResultCell {
    /// A category, or a regression's term.
    Label(String),
    /// A count, sum or quantile, which is exact, or a mean or variance to 15 digits.
    Decimal(Decimal),
    /// A figure that was worked out in floating point.
    Float(f64),
    /// There is none, as for the mean of no rows.
    Undefined,
    /// It covers too few rows or owners, and was never opened.
    Withheld,
}

impl QueryResult {
    /// Each row as an object. A figure that is withheld or undefined is null.
    pub fn to_json(&self) -> Value {
        let object = |row: &Vec<ResultCell>| {
            Map::from_iter(self.columns.iter().cloned().zip(row.iter().map(ResultCell::to_json)))
        };
        json!({ "query": self.query, "rows": Vec::from_iter(self.rows.iter().map(object)) })
    }

    /// A figure that is withheld or undefined is empty. No label can act as a formula.
    pub fn to_csv(&self) -> Vec<u8> {
        let as_text = |label: &String| match label.starts_with(['=', '+', '-', '@', '\t', '\r']) {
            true => format!("'{label}"),
            false => label.clone(),
        };
        let cell = |cell: &ResultCell| match cell {
            ResultCell::Label(label) => as_text(label),
            ResultCell::Undefined | ResultCell::Withheld => String::new(),
            number => number.to_string(),
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        let head = Vec::from_iter(self.columns.iter().map(as_text));
        for row in
            [head].into_iter().chain(self.rows.iter().map(|row| row.iter().map(cell).collect()))
        {
            writer.write_record(row).expect("all rows are equally long");
        }
        writer.into_inner().expect("memory can be written")
    }

    /// A table for a terminal, with a line of headings.
    pub fn lines(&self) -> Vec<String> {
        let shown =
            |row: &Vec<ResultCell>| row.iter().map(|cell| printable(&cell.to_string())).collect();
        let head = Vec::from_iter(self.columns.iter().map(|name| printable(name)));
        let all = Vec::from_iter([head].into_iter().chain(self.rows.iter().map(shown)));
        let width = |at: usize| all.iter().map(|row| row[at].chars().count()).fold(0, usize::max);
        let widths = Vec::from_iter((0..self.columns.len()).map(width));
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            String::from_iter(cells).trim_end().to_owned()
        };
        all.iter().map(line).collect()
    }

    /// Whether any figure is withheld.
    pub fn has_withheld(&self) -> bool {
        self.rows.iter().flatten().any(|cell| *cell == ResultCell::Withheld)
    }
}

impl ResultCell {
    /// A string, an integer, a number to 15 digits, or null.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Label(label) => json!(label),
            Self::Decimal(number) => number.to_json(),
            Self::Float(number) => json!(number),
            Self::Undefined | Self::Withheld => Value::Null,
        }
    }
}

impl From<u64> for ResultCell {
    fn from(count: u64) -> Self {
        Self::Decimal(Decimal::new(count.into(), 0))
    }
}

impl From<Option<Decimal>> for ResultCell {
    fn from(number: Option<Decimal>) -> Self {
        number.map_or(Self::Undefined, Self::Decimal)
    }
}

impl From<f64> for ResultCell {
    /// To 13 digits, since those beyond are errors of rounding.
    fn from(number: f64) -> Self {
        let rounded = format!("{number:.12e}").parse().ok();
        rounded.filter(|_| number.is_finite()).map_or(Self::Undefined, Self::Float)
    }
}

impl fmt::Display for ResultCell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Label(label) => formatter.write_str(label),
            Self::Decimal(number) => number.fmt(formatter),
            Self::Float(number) => write!(formatter, "{number:?}"),
            Self::Undefined => formatter.write_str("none"),
            Self::Withheld => formatter.write_str("withheld"),
        }
    }
}
