//! Numbers as people write them.

use crate::error::{ErrorReason, Result};

/// What people write for a missing value. It is neither text nor a number.
const MISSING: [&str; 20] = [
    "", "na", "n/a", "#n/a", "n.a.", "k.a.", "<na>", "nan", "null", "#null!", "\\n", "nil", "none",
    "missing", "-", "--", "–", "—", "?", ".",
];

/// What stands before or after an amount. Where one begins with another, the longer is first.
const UNITS: [&str; 57] = [
    "%", "‰", "US$", "CA$", "AU$", "NZ$", "HK$", "R$", "C$", "A$", "S$", "$", "€", "£", "¥", "￥",
    "₹", "₽", "₩", "₺", "₪", "₫", "₴", "₦", "₱", "฿", "元", "円", "USD", "EUR", "GBP", "CHF",
    "JPY", "CNY", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "INR", "BRL",
    "MXN", "ZAR", "RUB", "kr.", "kr", "Fr.", "zł", "Kč", "Ft", "lei", "руб.", "Rs.",
];

/// A currency, or a percent sign.
pub type Unit = &'static str;

/// `digits` times ten to the `exponent`, exactly.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Number {
    pub digits: i128,
    pub exponent: i32,
}

/// How one column writes its numbers. Whatever is not known yet, a cell may settle.
#[derive(Clone, Default)]
pub struct Format {
    pub mark: Option<char>,
    pub unit: Option<Unit>,
    /// Whether a number other than zero has come without a unit.
    has_bare: bool,
}

impl Format {
    /// There is no number if the value is missing.
    pub fn read(&mut self, cell: &str) -> Result<Option<Number>> {
        let (point, comma) = match self.mark {
            Some('.') => (parse(cell, '.'), None),
            Some(_) => (None, parse(cell, ',')),
            None => (parse(cell, '.'), parse(cell, ',')),
        };
        let (number, unit) = match (point, comma) {
            (Some(point), Some(comma)) if point == comma => point,
            (Some((point, _)), Some((comma, _))) => {
                let [point, comma] = [point, comma].map(Number::approximately);
                return Err(ErrorReason::Ambiguous
                    .error(format!(
                        "'{cell}' may have decimals or thousands: it is {point} if the decimal \
                         mark is a point, and {comma} if it is a comma"
                    ))
                    .hinting("say whether it is a point or a comma[decimal]"));
            }
            (Some(found), None) | (None, Some(found)) => {
                self.mark = Some(if point.is_some() { '.' } else { ',' });
                found
            }
            (None, None) if is_missing(cell) => return Ok(None),
            (None, None) if is_number(cell) => {
                return Err(ErrorReason::BadTable
                    .error(format!("'{cell:.60}' has another decimal mark than the rest")));
            }
            (None, None) => {
                return Err(ErrorReason::BadTable
                    .error(format!("'{cell:.60}' is not a number of at most 38 digits"))
                    .hinting("mend or empty the cell, choose other columns[columns], or skip a title[skip_rows]"));
            }
        };
        self.has_bare |= unit.is_none() && number.digits != 0;
        let is_mixed = unit.zip(self.unit).is_some_and(|(new, old)| !is_same_unit(new, old));
        self.unit = self.unit.or(unit);
        if is_mixed || (self.has_bare && self.unit.is_some_and(is_proportion)) {
            return Err(ErrorReason::Ambiguous
                .error(format!("'{cell:.60}' has another unit than the cells above it")));
        }
        Ok(Some(number))
    }
}

impl Number {
    /// As a program writes it: with a point, and without thousands or a unit.
    pub fn plain(text: &str) -> Option<Self> {
        let is_plain = text.chars().all(|c| c.is_ascii_digit() || "+-.eE".contains(c));
        parse(text, '.').filter(|_| is_plain).map(|(number, _)| number)
    }

    /// The nearest floating-point number.
    pub fn approximately(self) -> f64 {
        format!("{}e{}", self.digits, self.exponent).parse().unwrap_or(f64::INFINITY)
    }

    /// In units of the last of so many decimal `places`, if that is a whole number that fits.
    pub fn exactly(self, places: i32) -> Option<i128> {
        let exponent = if self.digits == 0 { 0 } else { self.exponent + places };
        let power = 10i128.checked_pow(exponent.unsigned_abs())?;
        match exponent {
            0.. => self.digits.checked_mul(power),
            _ => (self.digits % power == 0).then_some(self.digits / power),
        }
    }

    /// The same, with a half rounded away from zero.
    pub fn rounded(self, places: i32) -> Option<i128> {
        let exponent = self.exponent + places;
        if exponent >= 0 {
            return self.exactly(places);
        }
        let Some(power) = 10i128.checked_pow(exponent.unsigned_abs()) else { return Some(0) };
        Some(self.digits / power + self.digits % power / (power / 2))
    }

    fn unsigned(text: &str, mark: char) -> Option<Self> {
        let (body, exponent) = match text.split_once(['e', 'E']) {
            Some((body, exponent)) => (body, i32::from(exponent.parse::<i16>().ok()?)),
            None => (text, 0),
        };
        let (whole, fraction) = body.split_once(mark).unwrap_or((body, ""));
        let is_separator =
            |c: char| matches!(c, '.' | ',' | ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}');
        if let Some(separator) = whole.chars().find(|&c| is_separator(c)) {
            let groups = Vec::from_iter(whole.split(separator));
            let (first, last) = (groups[0], groups[groups.len() - 1]);
            let inner = &groups[1..groups.len() - 1];
            let are_of = |length: usize| inner.iter().all(|group| group.len() == length);
            // India groups all but the last three digits in twos.
            let is_grouped = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && (are_of(3) || (are_of(2) && separator == ',' && first.len() < 3));
            if !is_grouped || groups.iter().any(|group| group.contains(is_separator)) {
                return None;
            }
        }
        let has_digit = body.contains(|c: char| c.is_ascii_digit());
        let fraction = fraction.trim_end_matches('0');
        let mut all = whole.chars().filter(|&c| !is_separator(c)).chain(fraction.chars());
        let digits =
            all.try_fold(0i128, |sum, c| sum.checked_mul(10)?.checked_add(c.to_digit(10)?.into()))?;
        Some(Self { digits, exponent: exponent - i32::try_from(fraction.len()).ok()? })
            .filter(|_| has_digit)
    }
}

/// A sign may stand on either side of a unit: -$5, $-5, ($5), $(5) and 5- are all negative.
fn parse(cell: &str, mark: char) -> Option<(Number, Option<Unit>)> {
    let (is_negative, rest) = without_sign(cell);
    let (unit, rest) = without_unit(rest);
    // Accountants write a dash for no money.
    if unit.is_some() && rest == "-" {
        return Some((Number::default(), unit));
    }
    let (is_negative, rest) = match unit.is_some() && !is_negative {
        true => without_sign(rest),
        false => (is_negative, rest),
    };
    // A dash after the mark stands for no cents.
    let whole = rest.strip_suffix(['-', '–', '—']).filter(|rest| rest.ends_with(mark));
    let number = Number::unsigned(whole.unwrap_or(rest), mark)?;
    Some((
        Number { digits: if is_negative { -number.digits } else { number.digits }, ..number },
        unit,
    ))
}

fn without_sign(text: &str) -> (bool, &str) {
    let negative = text
        .strip_prefix(['-', '−'])
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'))
        .or_else(|| text.strip_suffix('-').filter(|rest| rest.ends_with(char::is_numeric)));
    (negative.is_some(), negative.or(text.strip_prefix('+')).unwrap_or(text))
}

fn without_unit(text: &str) -> (Option<Unit>, &str) {
    let is_digit = |c: char| c.is_ascii_digit();
    if text.starts_with(is_digit) && text.ends_with(is_digit) {
        return (None, text);
    }
    let strip = |&unit: &Unit| {
        Some((Some(unit), text.strip_prefix(unit).or_else(|| text.strip_suffix(unit))?.trim()))
    };
    UNITS.iter().find_map(strip).unwrap_or((None, text))
}

pub fn is_unit(text: &str) -> bool {
    UNITS.contains(&text)
}

/// With such a unit, 3 and 0.03 could be one value.
pub fn is_proportion(unit: &str) -> bool {
    matches!(unit, "%" | "‰")
}

pub fn is_same_unit(one: &str, other: &str) -> bool {
    const SYNONYMS: [[&str; 2]; 5] =
        [["€", "EUR"], ["£", "GBP"], ["$", "USD"], ["US$", "USD"], ["₹", "INR"]];
    one == other || SYNONYMS.iter().any(|pair| pair.contains(&one) && pair.contains(&other))
}

pub fn is_money(cell: &str) -> bool {
    parse(cell, '.').and_then(|(_, unit)| unit).is_some_and(|unit| !is_proportion(unit))
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

pub fn is_number(cell: &str) -> bool {
    parse(cell, '.').or_else(|| parse(cell, ',')).is_some()
}

pub fn is_text(cell: &str) -> bool {
    let is_infinite = || cell.trim_start_matches('-').eq_ignore_ascii_case("inf");
    !is_number(cell) && !is_missing(cell) && !is_infinite()
}

/// Whether `cell` is a number but for a sign such as < or ≈.
pub fn is_dressed_number(cell: &str) -> bool {
    is_number(cell.trim_matches(|c: char| "<>~≈≤≥ ".contains(c)))
}
