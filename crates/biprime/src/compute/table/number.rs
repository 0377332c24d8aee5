//! Numbers as people write them.

use crate::error::{ErrorReason, Result};

/// What people write for a missing value. It is neither text nor a number.
const MISSING: [&str; 13] =
    ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?", ".", "inf", "-inf"];

/// `digits` times ten to the `exponent`, exactly.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Number {
    pub digits: i128,
    pub exponent: i32,
}

impl Number {
    /// Reads `cell` with the decimal `mark`. Where that is not known yet, a cell may settle it.
    pub fn read(cell: &str, mark: &mut Option<char>) -> Result<Self> {
        let (point, comma) = match *mark {
            Some('.') => (Self::parse(cell, '.'), None),
            Some(_) => (None, Self::parse(cell, ',')),
            None => (Self::parse(cell, '.'), Self::parse(cell, ',')),
        };
        match (point, comma) {
            (Some(point), Some(comma)) if point == comma => Ok(point),
            (Some(_), Some(_)) => Err(ErrorReason::Ambiguous
                .error(format!("'{cell}' may have decimals or thousands"))
                .hinting("say whether the decimal mark is a point or a comma[decimal]")),
            (Some(number), None) | (None, Some(number)) => {
                *mark = Some(if point.is_some() { '.' } else { ',' });
                Ok(number)
            }
            (None, None) if cell.is_empty() => Err(ErrorReason::BadTable
                .error("the cell is empty")
                .hinting("fill it, or leave the column out of the tables[columns]")),
            (None, None) if is_number(cell) => Err(ErrorReason::BadTable
                .error(format!("'{cell:.60}' has another decimal mark than the rest"))),
            (None, None) => Err(ErrorReason::BadTable
                .error(format!("'{cell:.60}' is not a number of at most 38 digits"))),
        }
    }

    /// The nearest floating-point number.
    pub fn approximately(self) -> f64 {
        format!("{}e{}", self.digits, self.exponent).parse().unwrap_or(f64::INFINITY)
    }

    fn parse(cell: &str, mark: char) -> Option<Self> {
        let negative =
            cell.strip_prefix(['-', '−']).or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
        let unsigned = negative.or(cell.strip_prefix('+')).unwrap_or(cell);
        let (body, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((body, exponent)) => (body, i32::from(exponent.parse::<i16>().ok()?)),
            None => (unsigned, 0),
        };
        let (whole, fraction) = body.split_once(mark).unwrap_or((body, ""));
        let is_separator =
            |c: char| matches!(c, '.' | ',' | ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}');
        if let Some(separator) = whole.chars().find(|&c| is_separator(c)) {
            let mut groups = whole.split(separator);
            let first = groups
                .next()
                .filter(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
            first.filter(|_| {
                groups.all(|group| group.len() == 3 && !group.contains(is_separator))
            })?;
        }
        let has_digit = body.contains(|c: char| c.is_ascii_digit());
        let fraction = fraction.trim_end_matches('0');
        let mut all = whole.chars().filter(|&c| !is_separator(c)).chain(fraction.chars());
        let digits =
            all.try_fold(0i128, |sum, c| sum.checked_mul(10)?.checked_add(c.to_digit(10)?.into()))?;
        let digits = if negative.is_some() { -digits } else { digits };
        Some(Self { digits, exponent: exponent - i32::try_from(fraction.len()).ok()? })
            .filter(|_| has_digit)
    }
}

pub fn is_number(cell: &str) -> bool {
    Number::parse(cell, '.').or_else(|| Number::parse(cell, ',')).is_some()
}

pub fn is_text(cell: &str) -> bool {
    !is_number(cell) && !MISSING.contains(&&*cell.to_lowercase())
}

/// Whether `cell` is a number but for a sign such as $, % or <.
pub fn is_dressed_number(cell: &str) -> bool {
    is_number(cell.trim_matches(|c: char| "$€£¥%<>~≈≤≥ ".contains(c)))
}
