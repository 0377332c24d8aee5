use std::fmt;

use num_bigint::{BigInt, Sign};

/// A number with a finite decimal expansion. It is displayed with all its digits.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Decimal {
    /// Without zeros at the end.
    digits: BigInt,
    exponent: i32,
}

impl Decimal {
    /// So many digits survive the way through a floating-point number.
    const DIGITS: u32 = 15;

    pub(crate) fn new(mut digits: BigInt, mut exponent: i32) -> Self {
        while digits != BigInt::ZERO && &digits % 10u8 == BigInt::ZERO {
            digits /= 10u8;
            exponent += 1;
        }
        Self { exponent: if digits == BigInt::ZERO { 0 } else { exponent }, digits }
    }

    /// The quotient by a positive `divisor`, to 15 digits, with a half rounded away from zero.
    pub(crate) fn over(&self, divisor: &BigInt) -> Self {
        let length = |number: &BigInt| number.magnitude().to_string().len() as u32;
        let ten = BigInt::from(10);
        let extra = length(divisor) + Self::DIGITS + 1;
        let quotient = &self.digits * ten.pow(extra) / divisor;
        let dropped = length(&quotient).saturating_sub(Self::DIGITS);
        let half = BigInt::from_biguint(quotient.sign(), ten.pow(dropped).magnitude() / 2u8);
        Self::new(
            (quotient + half) / ten.pow(dropped),
            self.exponent + dropped as i32 - extra as i32,
        )
    }

    /// An integer if it is one that fits 64 bits, and otherwise [`Self::to_f64`].
    pub fn to_json(&self) -> serde_json::Value {
        self.to_string().parse::<i64>().map_or_else(|_| self.to_f64().into(), Into::into)
    }

    /// This number to 15 digits, all of which the result shows again when it is printed.
    pub fn to_f64(&self) -> f64 {
        let rounded = self.over(&1.into());
        format!("{}e{}", rounded.digits, rounded.exponent).parse().unwrap_or(f64::NAN)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zeros = self.exponent.max(0) as usize;
        let places = (-self.exponent).max(0) as usize;
        let digits = format!(
            "{:0>1$}{2}",
            self.digits.magnitude().to_string(),
            places + 1,
            "0".repeat(zeros)
        );
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if self.digits.sign() == Sign::Minus { "-" } else { "" };
        let point = if places > 0 { "." } else { "" };
        formatter.pad(&format!("{sign}{whole}{point}{fraction}"))
    }
}
