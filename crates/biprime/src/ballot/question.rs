//! What a tally asks, and how answers become numbers that can be added.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::ops::RangeInclusive;

use biprime_math::{Nat, bit_field, mask};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::Amount;
use super::shape::Shape;
use crate::error::{Error, ErrorReason, Result};
use crate::printable::printable;

const MAX_CHOICES: usize = 100;
const MAX_CHOICE_LENGTH: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    One { choices: Vec<String> },
    UpTo { choose: usize, choices: Vec<String> },
    Range { low: Amount, high: Amount },
}

/// What a tally has found.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Totals {
    /// How many entries have each choice.
    Counts(BTreeMap<String, u64>),
    /// The sum of all amounts.
    Sum(Amount),
}

impl Question {
    /// From `LOW..HIGH`. Amounts have as many places as the bound that has more.
    pub fn range(text: &str) -> Result<Self> {
        let read = || {
            let (low, high) = text.split_once("..").filter(|_| !text.contains("..."))?;
            let low = Amount::parse(low)?;
            let high = Amount::parse(high)?;
            let places = low.places.max(high.places);
            Some(Self::Range { low: low.with_places(places)?, high: high.with_places(places)? })
        };
        read().ok_or_else(|| invalid("write a range like 0..1000000 or -50.00..50.00, with at most 18 digits and 9 places"))
    }

    /// Whether the sum of `most` entries fits a modulus of `modulus_bits`, among other things.
    pub fn check(&self, most: usize, modulus_bits: usize) -> Result<()> {
        let fits = match self {
            Self::UpTo { choose, choices } if !(1..=choices.len()).contains(choose) => {
                return Err(invalid(format!(
                    "an entry can have from 1 to {} of these choices",
                    choices.len()
                )));
            }
            Self::One { choices } | Self::UpTo { choices, .. } => {
                check_choices(choices)?;
                choices.len() * counter_bits(most) < modulus_bits
            }
            Self::Range { low, high } if low.units >= high.units || low.places != high.places => {
                return Err(invalid("a range must go from a lower amount to a higher one"));
            }
            Self::Range { low, high } => {
                let largest = low.units.unsigned_abs().max(high.units.unsigned_abs());
                largest.checked_mul(most as u64).is_some_and(|sum| sum < 1 << 62)
            }
        };
        let overflow = || {
            ErrorReason::WouldOverflow
                .error(format!("the sum of {most} such entries could overflow"))
                .hinting("allow fewer entries[most]")
        };
        fits.then_some(()).ok_or_else(overflow)
    }

    /// Each choice has a counter of its own among the bits of the sum, wide enough for `most` entries.
    pub fn shape(&self, most: usize) -> Shape {
        let counters = |count: usize| {
            Vec::from_iter((0..count).map(|at| Nat::power_of_two(at * counter_bits(most))))
        };
        match self {
            Self::One { choices } => Shape {
                allowed: counters(choices.len()),
                weights: vec![Nat::from(1)],
                allowed_sums: None,
            },
            Self::UpTo { choose, choices } => Shape {
                allowed_sums: (*choose < choices.len())
                    .then(|| (0..=*choose as u64).map(Nat::from).collect()),
                ..Shape::bits(counters(choices.len()))
            },
            Self::Range { low, high } => {
                let (lower_bits, top_weight) = split_range(low, high);
                let weights = (0..lower_bits).map(|bit| 1 << bit).chain([top_weight]);
                Shape::bits(weights.map(Nat::from).collect())
            }
        }
    }

    /// What each ciphertext of an entry with this `value` holds. No error repeats the value.
    pub fn encode(&self, value: &str, most: usize) -> Result<Vec<Nat>> {
        let wrong = |cause: &str| invalid(format!("{cause}; this tally takes {self}"));
        let chosen = |choices: &[String], allowed: RangeInclusive<usize>| {
            let bits = chosen(choices, value).ok_or_else(|| {
                wrong("a choice is not in the list, letter for letter, or is given twice")
            })?;
            let is_allowed = allowed.contains(&(bits.iter().sum::<u64>() as usize));
            is_allowed.then_some(bits).ok_or_else(|| wrong("that is the wrong number of choices"))
        };
        match self {
            Self::One { choices } => {
                let bits = chosen(choices, 1..=1)?;
                let counters = self.shape(most).allowed;
                let terms = counters.iter().zip(bits.iter()).map(|(counter, &bit)| counter * bit);
                let width = (choices.len() * counter_bits(most)).div_ceil(64);
                Ok(vec![terms.fold(Nat::from(0), |sum, term| (&sum + &term).resized(width))])
            }
            Self::UpTo { choose, choices } => {
                Ok(chosen(choices, 0..=*choose)?.iter().copied().map(Nat::from).collect())
            }
            Self::Range { low, high } => {
                let amount = Amount::parse(value)
                    .ok_or_else(|| wrong("write only digits, with a sign and a point at most"))?;
                let amount = amount
                    .with_places(low.places)
                    .ok_or_else(|| wrong("that has too many places or digits"))?;
                if !(low.units..=high.units).contains(&amount.units) {
                    return Err(wrong("that is out of range"));
                }
                let offset = amount.units.wrapping_sub(low.units) as u64;
                let (lower_bits, top_weight) = split_range(low, high);
                let top = offset >> lower_bits;
                let rest = offset - (top_weight & mask(top == 1));
                Ok((0..lower_bits).map(|bit| rest >> bit & 1).chain([top]).map(Nat::from).collect())
            }
        }
    }

    /// From the plaintext of the sum of so many `entries`.
    pub fn decode(&self, sum: &Nat, entries: usize, most: usize) -> Totals {
        match self {
            Self::One { choices } | Self::UpTo { choices, .. } => {
                let bits = counter_bits(most);
                let counts = (0..).map(|at| bit_field(sum.words(), at * bits, bits));
                Totals::Counts(choices.iter().cloned().zip(counts).collect())
            }
            Self::Range { low, .. } => {
                let offsets = bit_field(sum.words(), 0, 63) as i64;
                let units = offsets.wrapping_add(low.units.wrapping_mul(entries as i64));
                Totals::Sum(Amount { units, places: low.places })
            }
        }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One { choices } => write!(formatter, "one of {}", choices.join(", ")),
            Self::UpTo { choose, choices } => {
                write!(formatter, "up to {choose} of {}", choices.join(", "))
            }
            Self::Range { low, high } if low.places == 0 => {
                write!(formatter, "a whole number from {low} to {high}")
            }
            Self::Range { low, high } => {
                write!(formatter, "an amount from {low} to {high}")
            }
        }
    }
}

fn counter_bits(most: usize) -> usize {
    most.ilog2() as usize + 1
}

/// The number of plain binary digits, and a weight for one more by which all add up to the width.
fn split_range(low: &Amount, high: &Amount) -> (u32, u64) {
    let width = high.units.abs_diff(low.units);
    let lower_bits = width.ilog2();
    (lower_bits, width - ((1 << lower_bits) - 1))
}

/// A bit for each of `choices`, if `value` is a list of distinct ones. Case does not matter.
fn chosen(choices: &[String], value: &str) -> Option<Zeroizing<Vec<u64>>> {
    let value = Zeroizing::new(value.to_lowercase());
    let names = || value.split(',').map(str::trim).filter(|name| !name.is_empty());
    let bit = |choice: &String| {
        let choice = choice.to_lowercase();
        names().fold(0, |bit, name| bit | u64::from(name == choice))
    };
    let bits = Zeroizing::new(Vec::from_iter(choices.iter().map(bit)));
    (bits.iter().sum::<u64>() == names().count() as u64).then_some(bits)
}

fn check_choices(choices: &[String]) -> Result<()> {
    if !(2..=MAX_CHOICES).contains(&choices.len()) {
        return Err(invalid(format!("a tally has from 2 to {MAX_CHOICES} choices")));
    }
    let mut seen = HashSet::new();
    for choice in choices {
        let is_plain = (1..=MAX_CHOICE_LENGTH).contains(&choice.chars().count())
            && printable(choice.trim()) == *choice
            && !choice.contains(',');
        // On the command line, a dash stands for standard input.
        if !is_plain || choice == "-" {
            return Err(invalid(format!(
                "the choice '{choice:.200}' must be 1 to {MAX_CHOICE_LENGTH} visible characters, without a comma, and not a dash"
            )));
        } else if !seen.insert(choice.to_lowercase()) {
            return Err(
                ErrorReason::Duplicate.error(format!("the choice '{choice}' is given twice"))
            );
        }
    }
    Ok(())
}

fn invalid(message: impl fmt::Display) -> Error {
    ErrorReason::InvalidInput.error(message)
}
