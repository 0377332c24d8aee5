//! A column with a declared type, and the codes of its values. The code of a missing value is 0.

use biprime_compute::tables::{ID_BITS, MAX_CODE, MAX_GROUPS};
use num_bigint::BigInt;

use crate::compute::Decimal;
use crate::compute::table::{Number, is_same_name};
use crate::error::{Error, ErrorReason, Result};

/// A decimal that names no number of places has so many, if its range allows.
const USUAL_PLACES: i32 = 6;
const MAX_PLACES: i32 = 15;

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Number(Scale),
    /// Their codes count from 1.
    Category(Vec<String>),
    /// The key of a join.
    Id,
}

/// A range, in units of the last of its decimal `places`. Its least value has the code 1.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub least: i128,
    pub most: i128,
    pub places: i32,
}

impl Field {
    /// From `NAME:integer:A..B`, `NAME:decimal:A..B`, `NAME:decimalN:A..B`, `NAME:id` or `NAME:A,B,C`.
    pub fn parse(text: &str) -> Result<Self> {
        let parsed = match text.split_once(':').map(|(name, kind)| (name.trim(), kind.trim())) {
            Some((name, kind)) if !name.is_empty() && !text.contains(char::is_control) => {
                Kind::parse(kind).map(|kind| Self { name: name.to_owned(), kind })
            }
            _ => Err(malformed()),
        };
        parsed.map_err(|error| error.about(format!("the column '{text:.100}'")))
    }

    /// The greatest code.
    pub fn most(&self) -> u128 {
        match &self.kind {
            Kind::Number(scale) => scale.code(scale.most).into(),
            Kind::Category(names) => names.len() as u128,
            Kind::Id => (1 << ID_BITS) - 1,
        }
    }

    pub fn scale(&self) -> Option<Scale> {
        if let Kind::Number(scale) = self.kind { Some(scale) } else { None }
    }

    /// There are none unless it is a category.
    pub fn categories(&self) -> &[String] {
        if let Kind::Category(names) = &self.kind { names } else { &[] }
    }

    pub fn code_of(&self, category: &str) -> Result<u64> {
        let names = self.categories();
        let exact = names.iter().position(|name| name == category);
        let place = exact.or_else(|| names.iter().position(|name| is_same_name(name, category)));
        place.map(|place| place as u64 + 1).ok_or_else(|| {
            ErrorReason::BadTable.error(format!(
                "'{category:.60}' is none of the categories of {:.60}: {:.300}",
                self.name,
                names.join(", ")
            ))
        })
    }
}

impl std::fmt::Display for Field {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: ", self.name)?;
        match &self.kind {
            Kind::Number(scale @ Scale { places: 0, .. }) => {
                write!(formatter, "a whole number {scale}")
            }
            Kind::Number(scale) => write!(formatter, "{scale}, to {} decimal places", scale.places),
            Kind::Category(names) => write!(formatter, "one of {}", names.join(", ")),
            Kind::Id => write!(formatter, "the id that joins the tables, which is never opened"),
        }
    }
}

impl Kind {
    fn parse(text: &str) -> Result<Self> {
        let (name, range) = text.split_once(':').unwrap_or((text, ""));
        let places = match (name, name.strip_prefix("decimal").map(str::parse::<i32>)) {
            ("id", _) if range.is_empty() => return Ok(Self::Id),
            ("integer", _) => 0..=0,
            ("decimal", _) => 1..=USUAL_PLACES,
            (_, Some(Ok(places @ 0..=MAX_PLACES))) => places..=places,
            // A misspelt type must not pass for a list of categories.
            _ if range.contains("..") || !text.contains(',') => return Err(malformed()),
            _ => return Self::categories(text.split(',').map(|name| name.trim().into()).collect()),
        };
        let (least, most) = range.split_once("..").ok_or_else(malformed)?;
        let [least, most] =
            [least, most].map(|end| Number::plain(end.trim()).ok_or_else(malformed));
        let (least, most) = (least?, most?);
        let scale = |places: i32| {
            let (least, most) = (least.exactly(places)?, most.exactly(places)?);
            let fits = (0..MAX_CODE.into()).contains(&most.checked_sub(least)?);
            (fits && least.unsigned_abs() < 1 << 100).then_some(Scale { least, most, places })
        };
        places.rev().find_map(scale).map(Self::Number).ok_or_else(|| {
            ErrorReason::OverLimit.error(
                "a range must rise, have no more decimal places than its type, and span at most 15 digits with those",
            )
        })
    }

    fn categories(names: Vec<String>) -> Result<Self> {
        let distinct =
            std::collections::BTreeSet::from_iter(names.iter().map(|x| x.to_lowercase()));
        if distinct.contains("") || distinct.len() < names.len() || names.len() > MAX_GROUPS {
            return Err(ErrorReason::InvalidInput.error(format!(
                "there can be up to {MAX_GROUPS} categories, none empty and no two alike in any case"
            )));
        }
        Ok(Self::Category(names))
    }
}

impl Scale {
    /// The code of a `value` in its units. One out of range gives that just beyond the nearer end.
    pub fn code(&self, value: i128) -> u64 {
        (value.clamp(self.least - 1, self.most + 1) - self.least + 1) as u64
    }

    /// What must be added to a code to give its value.
    pub fn offset(&self) -> BigInt {
        (self.least - 1).into()
    }

    /// `units` as a number, or a product of so many `factors`.
    pub fn decimal(&self, units: impl Into<BigInt>, factors: i32) -> Decimal {
        Decimal::new(units.into(), -self.places * factors)
    }
}

impl std::fmt::Display for Scale {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "from {} to {}", self.decimal(self.least, 1), self.decimal(self.most, 1))
    }
}

fn malformed() -> Error {
    ErrorReason::InvalidInput.error(
        "write it as 'salary:decimal:0..2000000', 'age:integer:16..99', 'gender:F,M,X' or 'person:id'",
    )
}
