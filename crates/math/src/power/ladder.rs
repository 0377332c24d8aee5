//! The order of squarings and products in a power, for any Montgomery arithmetic.

use super::{Power, PowerOfTwo};
use crate::{Kernel, Nat, Vector, Wiped, words};

/// The most bits of an exponent for one multiplication.
pub const WINDOW: usize = 5;

/// A few secret bits for each lane.
pub type Digits = [u64; Kernel::LANES];

/// Montgomery arithmetic on numbers that hold one residue for each of a few moduli, the lanes.
pub trait Arithmetic {
    type Limb: Copy + Default;

    /// The Montgomery form, value·R mod N, of a value of any size for each lane.
    fn enter(&self, values: &[&Nat]) -> Wiped<Self::Limb>;

    /// Each lane's residue value/R mod N, fully reduced and as wide as its modulus.
    fn retrieve(&mut self, value: Wiped<Self::Limb>) -> Vec<Nat>;

    /// `value = value * factor / R`.
    fn multiply(&mut self, value: &mut [Self::Limb], factor: &[Self::Limb]);

    /// `value = value^2 / R`.
    fn square(&mut self, value: &mut [Self::Limb]);

    /// Doubles the lanes of a fresh square whose digit is 1 and not 0.
    fn double(&mut self, square: &mut [Self::Limb], digits: &Digits);

    /// Gives each lane of `found` the entry at that lane's digit, reading all of `table`.
    fn look_up(&self, table: &[Wiped<Self::Limb>], digits: &Digits, found: &mut [Self::Limb]);
}

/// x ← x²·2^bit, from the high bits down. A secret bit is a doubling, so nothing is multiplied.
pub fn powers_of_two(
    mut arithmetic: impl Arithmetic,
    powers: &[PowerOfTwo],
    exponent_bits: usize,
) -> Vec<Nat> {
    let mut value = arithmetic.enter(&vec![&Nat::from(1); powers.len()]);
    let mut digits = Digits::default();
    for bit in (0..exponent_bits).rev() {
        for (digit, power) in digits.iter_mut().zip(powers) {
            *digit = words::bit_field(power.exponent.words(), bit, 1);
        }
        arithmetic.square(&mut value);
        arithmetic.double(&mut value, &digits);
    }
    words::wipe(&mut digits);
    arithmetic.retrieve(value)
}

/// A fixed window of w bits: x ← x^(2^w)·base^digit, from the high digits down.
pub fn powers(mut arithmetic: impl Arithmetic, powers: &[Power], exponent_bits: usize) -> Vec<Nat> {
    let window = match exponent_bits {
        ..=96 => 3,
        97..=768 => 4,
        _ => WINDOW,
    };
    let mut table = vec![
        arithmetic.enter(&vec![&Nat::from(1); powers.len()]),
        arithmetic.enter(&powers.iter().map(|power| power.base).collect::<Vec<_>>()),
    ];
    for half in 1..1 << (window - 1) {
        let mut entry = table[half].clone();
        arithmetic.square(&mut entry);
        table.push(entry.clone());
        arithmetic.multiply(&mut entry, &table[1]);
        table.push(entry);
    }

    let mut value = table[0].clone();
    let mut factor = table[0].clone();
    let mut digits = Digits::default();
    for start in (0..exponent_bits).step_by(window).rev() {
        if start + window < exponent_bits {
            (0..window).for_each(|_| arithmetic.square(&mut value));
        }
        for (digit, power) in digits.iter_mut().zip(powers) {
            *digit = words::bit_field(power.exponent.words(), start, window);
        }
        arithmetic.look_up(&table, &digits, &mut factor);
        arithmetic.multiply(&mut value, &factor);
    }
    words::wipe(&mut digits);
    arithmetic.retrieve(value)
}

/// Each lane's base to every exponent, from the low digits up. The results have `width` words.
///
/// base^e = ∏ᵢ (base^(2^(w·i)))^eᵢ for the digits eᵢ of w bits, so all exponents share each table.
pub fn power_table(
    mut arithmetic: impl Arithmetic,
    bases: &[&Nat],
    exponents: &[Nat],
    exponent_bits: usize,
    are_secret: bool,
    width: usize,
) -> Vec<Vector> {
    let one = arithmetic.enter(&vec![&Nat::from(1); bases.len()]);
    let mut weight = arithmetic.enter(bases);
    let mut factor = one.clone();
    let mut table = vec![one.clone(); 1 << WINDOW];
    let mut values = vec![one; exponents.len()];
    let mut digits = Digits::default();
    for start in (0..exponent_bits).step_by(WINDOW) {
        factor.copy_from_slice(&weight);
        for entry in &mut table[1..] {
            entry.copy_from_slice(&weight);
            arithmetic.multiply(&mut weight, &factor);
        }
        for (value, exponent) in values.iter_mut().zip(exponents) {
            digits.fill(words::bit_field(exponent.words(), start, WINDOW));
            if are_secret {
                arithmetic.look_up(&table, &digits, &mut factor);
                arithmetic.multiply(value, &factor);
            } else if digits[0] != 0 {
                arithmetic.multiply(value, &table[digits[0] as usize]);
            }
        }
    }
    words::wipe(&mut digits);
    let powers: Vec<_> = values.into_iter().map(|value| arithmetic.retrieve(value)).collect();
    let row = |lane: usize| Vector::from_nats(width, powers.iter().map(|lanes| &lanes[lane]));
    (0..bases.len()).map(row).collect()
}
