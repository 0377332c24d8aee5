//! Numbers as python-paillier encodes them: a signed mantissa times a power of 16.
//!
//! The lowest third of the residues are positive and the highest negative. What lands between them
//! has overflowed. Converting to and from decimal is not constant time.

use biprime_math::Nat;
use num_traits::Float;

use crate::error::{ErrorReason, Result};

/// The exponent of fractions, which is also what python-paillier's command line writes.
const FRACTION_EXPONENT: i32 = -32;

/// Decimal places that are read, and that come back exactly.
const MAX_PLACES: usize = 20;
const SHOWN_PLACES: usize = 24;

/// Beyond this no key has room for a mantissa.
pub const MAX_EXPONENT: i32 = 2048;

pub struct Encoded {
    pub magnitude: Nat,
    pub is_negative: bool,
    pub exponent: i32,
}

impl Encoded {
    /// What is encrypted, as wide as the `modulus`.
    pub fn residue(&self, modulus: &Nat) -> Nat {
        let negated = modulus.checked_sub(&self.magnitude).expect("it is smaller");
        if self.is_negative { &negated } else { &self.magnitude }.resized(modulus.width())
    }

    /// With a mantissa of about 128 bits.
    pub fn reciprocal(&self) -> Result<Self> {
        if self.magnitude.is_zero() {
            return Err(ErrorReason::InvalidInput.error("nothing can be divided by zero"));
        }
        let digits = self.magnitude.bits().div_ceil(4) + FRACTION_EXPONENT.unsigned_abs() as usize;
        Ok(Self {
            magnitude: rounded(&Nat::power_of_two(4 * digits), &self.magnitude),
            is_negative: self.is_negative,
            exponent: -(digits as i32) - self.exponent,
        })
    }
}

pub fn largest(modulus: &Nat) -> Nat {
    modulus
        .div_rem_vartime(&Nat::from(3))
        .0
        .checked_sub(&Nat::from(1))
        .expect("the modulus is large")
}

/// From decimal digits, with a sign and a point at most.
pub fn encode(text: &str, modulus: &Nat) -> Result<Encoded> {
    let text = text.trim();
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, places) = digits.split_once('.').unwrap_or((digits, ""));
    let overflow = || {
        ErrorReason::WouldOverflow.error("the number is too large for this key, and would overflow")
    };
    if whole.len() > 2000 {
        return Err(overflow());
    }
    let scaled = (places.len() <= MAX_PLACES)
        .then(|| Nat::from_decimal_vartime(&[whole, places].concat()))
        .flatten();
    let scaled = scaled.ok_or_else(|| {
        ErrorReason::InvalidInput.error(format!(
            "write a number like -12.5, with at most {MAX_PLACES} places after the point"
        ))
    })?;
    let exponent = if places.bytes().all(|digit| digit == b'0') { 0 } else { FRACTION_EXPONENT };
    let magnitude =
        rounded(&(&scaled << (4 * exponent.unsigned_abs() as usize)), &ten_to(places.len()));
    if magnitude > largest(modulus) {
        return Err(overflow());
    }
    Ok(Encoded { magnitude, is_negative: text.starts_with('-'), exponent })
}

/// As its shortest decimal where that fits, so that 0.1 stays exact. Otherwise as its own bits, which
/// is python-paillier's way.
pub fn encode_float(number: f64, modulus: &Nat) -> Result<Encoded> {
    if !number.is_finite() {
        return Err(ErrorReason::InvalidInput.error("only a finite number can be encrypted"));
    }
    encode(&number.to_string(), modulus).or_else(|_| {
        let (mantissa, shift, sign) = number.integer_decode();
        let shift = i32::from(shift);
        // Only below the usual exponent does `decode` look past the 24th place.
        let ceiling = if shift < 0 { FRACTION_EXPONENT - 1 } else { MAX_EXPONENT };
        let exponent = shift.div_euclid(4).min(ceiling);
        let magnitude = &Nat::from(mantissa) << (shift - 4 * exponent) as usize;
        Ok(Encoded { magnitude, is_negative: sign < 0, exponent })
    })
}

/// In decimal: exactly where few places will do, and otherwise as the nearest double.
pub fn decode(residue: &Nat, exponent: i32, modulus: &Nat) -> Result<String> {
    let negated = modulus.checked_sub(residue).expect("it is reduced");
    let (sign, magnitude) = if *residue <= negated { ("", residue) } else { ("-", &negated) };
    if *magnitude > largest(modulus) || exponent.unsigned_abs() > MAX_EXPONENT as u32 {
        return Err(ErrorReason::Overflowed
            .error("the number has overflowed, or was encrypted to another key"));
    }
    let shift = 4 * exponent.unsigned_abs() as usize;
    let decimal = |places: usize| {
        let scaled = magnitude * &ten_to(places);
        let scaled = if exponent < 0 {
            rounded(&scaled, &Nat::power_of_two(shift))
        } else {
            &scaled << shift
        };
        let digits = format!("{:0>1$}", scaled.to_decimal_vartime(), places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        format!("{sign}{whole}.{fraction}").trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let short = decimal(SHOWN_PLACES);
    let places = short.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let double = decimal(400).parse::<f64>().ok().filter(|double| double.abs() < 1e15);
    let is_near = match exponent {
        FRACTION_EXPONENT.. => magnitude.is_zero() || short.trim_start_matches('-') != "0",
        _ => short.parse().ok() == double,
    };
    Ok(match double {
        Some(double) if places > MAX_PLACES || !is_near => double.to_string(),
        _ => short,
    })
}

fn ten_to(exponent: usize) -> Nat {
    (0..exponent).fold(Nat::from(1), |power, _| (&power * 10).trimmed_vartime())
}

fn rounded(dividend: &Nat, divisor: &Nat) -> Nat {
    (dividend + &(divisor >> 1)).div_rem_vartime(divisor).0
}
