//! Object identifiers, with arcs of any size.

use std::fmt;

use der::oid::ObjectIdentifier;
use num_bigint::BigUint;

use super::raw::kept_as_it_came;

const MAX_BYTES: usize = 128;

/// Each arc is written in base 128, with this bit set in all digits but its last.
const MORE: u8 = 0x80;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Oid(Vec<u8>);

kept_as_it_came!(Oid, der::Tag::ObjectIdentifier, 0, Oid::from_contents);

impl Oid {
    /// From the form `1.3.6.1`.
    pub fn parse(text: &str) -> Option<Self> {
        let arc = |digits: &str| digits.parse::<BigUint>().ok();
        let arcs: Vec<BigUint> = text.splitn(MAX_BYTES, '.').map(arc).collect::<Option<_>>()?;
        let [first, second, rest @ ..] = &arcs[..] else { return None };
        let mut contents = Vec::new();
        for arc in [&(first * 40u8 + second)].into_iter().chain(rest) {
            let digits = arc.to_radix_be(MORE.into());
            let (last, leading) = digits.split_last()?;
            contents.extend(leading.iter().map(|digit| digit | MORE).chain([*last]));
        }
        // Such as 1.40, which is encoded like 2.0.
        Self::from_contents(&contents).filter(|oid| oid.to_string() == text)
    }

    pub fn from_contents(contents: &[u8]) -> Option<Self> {
        let is_shortest = arcs(contents).all(|arc| arc[0] != MORE);
        let is_whole = contents.last().is_some_and(|last| last & MORE == 0);
        (is_shortest && is_whole && contents.len() <= MAX_BYTES).then(|| Self(contents.to_vec()))
    }

    /// The entry of `table` for this.
    pub fn find<T: Copy>(&self, table: &[(ObjectIdentifier, T)]) -> Option<T> {
        table.iter().find(|(oid, _)| self == oid).map(|&(_, found)| found)
    }

    /// Its name in `table`, or else its numbers.
    pub fn called(&self, table: &[(ObjectIdentifier, &str)]) -> String {
        self.find(table).map_or_else(|| self.to_string(), String::from)
    }
}

/// For constants, which are checked as they are compiled.
pub const fn oid(text: &str) -> ObjectIdentifier {
    ObjectIdentifier::new_unwrap(text)
}

fn arcs(contents: &[u8]) -> impl Iterator<Item = &[u8]> {
    contents.split_inclusive(|digit| digit & MORE == 0)
}

impl fmt::Display for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, digits) in arcs(&self.0).enumerate() {
            let arc = digits.iter().fold(BigUint::ZERO, |arc, digit| arc * MORE + (digit & !MORE));
            if index == 0 {
                let first = (&arc / 40u8).min(2u8.into());
                write!(formatter, "{first}.{}", arc - &first * 40u8)?;
            } else {
                write!(formatter, ".{arc}")?;
            }
        }
        Ok(())
    }
}

impl From<ObjectIdentifier> for Oid {
    fn from(oid: ObjectIdentifier) -> Self {
        Self(oid.as_bytes().to_vec())
    }
}

impl PartialEq<ObjectIdentifier> for Oid {
    fn eq(&self, other: &ObjectIdentifier) -> bool {
        self.0 == other.as_bytes()
    }
}
