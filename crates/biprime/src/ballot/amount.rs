//! Exact decimal amounts.

use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// The most places after the point.
const MAX_PLACES: usize = 9;

/// A decimal number. In JSON it is a number if it has no places, and else a string, to stay exact.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Amount {
    /// In units of its last place.
    pub(super) units: i64,
    pub(super) places: u32,
}

impl Amount {
    /// From digits, with a sign and a point at most.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_plain = fraction.len() <= MAX_PLACES && fraction.bytes().all(|c| c.is_ascii_digit());
        let units = [whole, fraction].concat().parse().ok().filter(|_| is_plain)?;
        Some(Self { units, places: fraction.len() as u32 })
    }

    /// The same number with so many `places`, unless it has more.
    pub(super) fn with_places(self, places: u32) -> Option<Self> {
        let factor = 10_i64.checked_pow(places.checked_sub(self.places)?)?;
        Some(Self { units: self.units.checked_mul(factor)?, places })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = self.places as usize;
        let digits = format!("{:0>1$}", self.units.unsigned_abs(), places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if self.units < 0 { "-" } else { "" };
        let point = if places > 0 { "." } else { "" };
        write!(formatter, "{sign}{whole}{point}{fraction}")
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.places {
            0 => serializer.serialize_i64(self.units),
            _ => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let amount = match Value::deserialize(deserializer)? {
            Value::String(text) => Self::parse(&text),
            number => number.as_i64().map(|units| Self { units, places: 0 }),
        };
        amount.ok_or_else(|| D::Error::custom("this is no amount"))
    }
}
