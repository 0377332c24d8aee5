//! The figures of one column.

use std::fmt;
use std::str::FromStr;

use biprime_compute::tables::QUANTILE_PARTS;

use crate::compute::Decimal;
use crate::compute::table::Number;
use crate::error::{Error, ErrorReason, Result};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Figure {
    Count,
    Sum,
    Mean,
    Deviation,
    Variance,
    Least,
    Median,
    Greatest,
    /// In hundredths of a percent.
    Percentile(u64),
}

const NAMES: [(&str, Figure); 8] = [
    ("count", Figure::Count),
    ("sum", Figure::Sum),
    ("mean", Figure::Mean),
    ("sd", Figure::Deviation),
    ("variance", Figure::Variance),
    ("min", Figure::Least),
    ("median", Figure::Median),
    ("max", Figure::Greatest),
];

impl Figure {
    pub fn list(names: &[impl AsRef<str>]) -> Result<Vec<Self>> {
        let mut figures = Vec::new();
        for name in names {
            let figure = name.as_ref().trim().parse()?;
            if figures.contains(&figure) {
                return Err(ErrorReason::Duplicate.error(format!("{figure} is asked for twice")));
            }
            figures.push(figure);
        }
        Ok(figures)
    }

    /// In [`QUANTILE_PARTS`].
    pub fn quantile(self) -> Option<u64> {
        match self {
            Self::Least => Some(0),
            Self::Median => Some(QUANTILE_PARTS / 2),
            Self::Greatest => Some(QUANTILE_PARTS),
            Self::Percentile(parts) => Some(parts),
            _ => None,
        }
    }

    pub fn needs_sum(self) -> bool {
        matches!(self, Self::Sum | Self::Mean) || self.needs_squares()
    }

    pub fn needs_squares(self) -> bool {
        matches!(self, Self::Deviation | Self::Variance)
    }
}

impl FromStr for Figure {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let percentile = || {
            let parts = Number::plain(name.strip_prefix('p')?)?.exactly(2)?.try_into().ok()?;
            (parts <= QUANTILE_PARTS).then_some(Self::Percentile(parts))
        };
        named.map(|&(_, figure)| figure).or_else(percentile).ok_or_else(|| {
            ErrorReason::InvalidInput.error(format!(
                "'{name:.60}' is none of the figures: {}, or a percentile such as p25 or p99.9",
                NAMES.map(|(name, _)| name).join(", ")
            ))
        })
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, NAMES.iter().find(|(_, figure)| figure == self)) {
            (&Self::Percentile(parts), _) => {
                write!(formatter, "p{}", Decimal::new(parts.into(), -2))
            }
            (_, named) => formatter.write_str(named.map_or("", |(name, _)| name)),
        }
    }
}
