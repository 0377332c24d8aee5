//! Long numbers in a mixed radix, with one vector (a *plane*) for each digit, so that changing
//! their base is arithmetic on whole vectors.

use biprime_math::{Field, Nat, Ntt, Rng, Vector, Wiped, bit_field};

/// The length of a binary digit.
const DIGIT_BITS: usize = 48;

/// A batch of numbers. Plane i holds the i-th digit of each, which is below the i-th radix.
pub struct Planes {
    digits: Vec<Wiped<u64>>,
    radices: Vec<u64>,
}

impl Planes {
    /// `len` uniform numbers of `bits` bits.
    pub(crate) fn random(rng: &mut Rng, bits: usize, len: usize) -> Self {
        Self::binary(bits, |_, bits| {
            let mut plane = Wiped::zeros(len);
            rng.fill(&mut plane);
            plane.iter_mut().for_each(|word| *word >>= 64 - bits);
            plane
        })
    }

    /// The numbers of `parts`, which have at most `bits` bits, and then zeros up to `len`.
    pub fn of<'a>(
        parts: impl Iterator<Item = &'a Vector> + Clone,
        bits: usize,
        len: usize,
    ) -> Self {
        Self::binary(bits, |start, bits| {
            let mut plane = Wiped::zeros(len);
            for (digit, row) in plane.iter_mut().zip(parts.clone().flat_map(Vector::rows)) {
                *digit = bit_field(row, start, bits);
            }
            plane
        })
    }

    fn binary(bits: usize, mut plane: impl FnMut(usize, usize) -> Wiped<u64>) -> Self {
        let places = (0..bits).step_by(DIGIT_BITS).map(|at| (at, DIGIT_BITS.min(bits - at)));
        let (digits, radices) = places.map(|(at, bits)| (plane(at, bits), 1 << bits)).unzip();
        Self { digits, radices }
    }

    /// Numbers of one digit each.
    pub fn single(digits: Wiped<u64>, radix: u64) -> Self {
        Self { digits: vec![digits], radices: vec![radix] }
    }

    /// The numbers that have these `residues` modulo the primes of `transforms`, by Garner's
    /// method.
    pub(crate) fn join(transforms: &[Ntt], residues: impl Iterator<Item = Wiped<u64>>) -> Self {
        let mut planes = Self { digits: Vec::new(), radices: Vec::new() };
        for (field, mut digit) in transforms.iter().map(Ntt::field).zip(residues) {
            let mut weight = 1;
            for (earlier, &radix) in planes.digits.iter().zip(&planes.radices) {
                field.add_scaled(&mut digit, earlier, field.neg(weight));
                weight = field.mul(weight, field.reduce(radix));
            }
            field.scale(&mut digit, field.invert_vartime(weight));
            planes.digits.push(digit);
            planes.radices.push(field.prime());
        }
        planes
    }

    /// The numbers without their `count` lowest digits.
    pub(crate) fn shifted(mut self, count: usize) -> Self {
        Self { digits: self.digits.split_off(count), radices: self.radices.split_off(count) }
    }

    /// The planes, from the lowest.
    pub fn digits(&self) -> &[Wiped<u64>] {
        &self.digits
    }

    /// The residues of the numbers.
    pub(crate) fn modulo(&self, field: Field) -> Wiped<u64> {
        let mut sum = Wiped::zeros(self.digits[0].len());
        let mut weight = 1;
        for (digit, &radix) in self.digits.iter().zip(&self.radices) {
            field.add_scaled(&mut sum, digit, weight);
            weight = field.mul(weight, field.reduce(radix));
        }
        sum
    }

    /// The numbers in words.
    pub fn to_vector(&self) -> Vector {
        let len = self.digits[0].len();
        let width = (Field::BITS * self.digits.len()).div_ceil(64);
        let mut sum = Vector::zeros(width, len);
        let mut weight = Nat::from(1);
        for (digit, &radix) in self.digits.iter().zip(&self.radices) {
            sum.add_scaled(&Vector::from_words(1, digit), &weight);
            weight = &weight * radix;
        }
        sum
    }
}
