//! Users' JSON, which is signed as it was written.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::text;
use crate::error::{ErrorReason, Result};

/// A JSON object: its text without white space, and its members. Parsers differ on a name that
/// comes twice, so that is refused at any depth.
pub fn object(bytes: &[u8]) -> Result<(String, Map<String, Value>)> {
    let text = text::decode_exactly(bytes)?;
    let members = serde_json::from_str(&text)
        .map_err(|cause| ErrorReason::InvalidInput.of(cause).about("this is not a JSON object"))?;
    serde_json::from_str::<Unambiguous>(&text).map_err(|cause| ErrorReason::Ambiguous.of(cause))?;
    Ok((compact(&text), members))
}

/// Valid JSON without its white space. Parsing and writing it again could round a long number.
fn compact(json: &str) -> String {
    let mut in_string = false;
    let mut is_escaped = false;
    let keep = |&c: &char| {
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        in_string || !c.is_ascii_whitespace()
    };
    json.chars().filter(keep).collect()
}

/// Any value in which no object has a name twice.
struct Unambiguous;

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($type:ty)?))*) => {$(
        fn $visit<E: Error>(self $(, _: $type)?) -> std::result::Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Unambiguous {
    type Value = Self;

    accept!(visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<Self, A::Error> {
        while list.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> std::result::Result<Self, A::Error> {
        let mut names = HashSet::new();
        while let Some((name, Self)) = members.next_entry::<String, Self>()? {
            if let Some(name) = names.replace(name) {
                return Err(A::Error::custom(format!("the name \"{name:.100}\" comes twice")));
            }
        }
        Ok(self)
    }
}
