//! Arithmetic on whole vectors modulo one public number.

use std::sync::Arc;

use crate::reduce::Reduction;
use crate::{Kernel, Nat, Rng, TRIAL_DIVISION_LIMIT, Vector, words};

/// The integers modulo a public number. Cheap to clone.
///
/// Operands are vectors of equal length whose numbers are reduced and as wide as the modulus.
#[derive(Clone)]
pub struct Ring(Arc<Parts>);

struct Parts {
    modulus: Nat,
    reduction: Reduction,
    is_known_prime: bool,
}

impl Ring {
    /// The ring modulo `modulus`, which may be even or composite.
    ///
    /// # Panics
    /// If `modulus` is zero.
    pub fn new(modulus: &Nat) -> Self {
        Self::with_primality(modulus, false)
    }

    pub(crate) fn with_primality(modulus: &Nat, is_known_prime: bool) -> Self {
        let modulus = modulus.trimmed_vartime();
        Self(Arc::new(Parts { reduction: Reduction::new(&modulus), modulus, is_known_prime }))
    }

    /// No prime factor of the modulus is smaller than this.
    pub fn least_factor_bound_vartime(&self) -> Nat {
        let modulus = self.modulus();
        if self.0.is_known_prime {
            return modulus.clone();
        }
        let odd = || {
            Kernel::chosen()
                .small_factors_vartime(&Vector::repeat(modulus, 1), TRIAL_DIVISION_LIMIT)[0]
        };
        Nat::from(if modulus.is_odd() { odd().unwrap_or(TRIAL_DIVISION_LIMIT) } else { 2 })
    }

    /// The modulus, in the fewest words.
    pub fn modulus(&self) -> &Nat {
        &self.0.modulus
    }

    /// The words in each number.
    pub fn width(&self) -> usize {
        self.modulus().width()
    }

    /// `len` zeros.
    pub fn zeros(&self, len: usize) -> Vector {
        Vector::zeros(self.width(), len)
    }

    /// `len` copies of `value`, which need not be reduced.
    pub fn repeat(&self, value: &Nat, len: usize) -> Vector {
        Vector::repeat(&self.reduce(&Vector::repeat(value, 1)).get(0), len)
    }

    /// `len` uniform elements.
    pub fn random(&self, rng: &mut Rng, len: usize) -> Vector {
        rng.vector_below(self.modulus(), len)
    }

    /// The residues of numbers of any width.
    pub fn reduce(&self, numbers: &Vector) -> Vector {
        if numbers.width() < self.width() {
            return numbers.resized(self.width());
        }
        self.build(numbers.len(), numbers.width(), |index, wide| {
            wide.copy_from_slice(numbers.row(index));
        })
    }

    /// `sum += addend`.
    pub fn add(&self, sum: &mut Vector, addend: &Vector) {
        self.expect_operands(sum, addend);
        for (sum, addend) in sum.rows_mut().zip(addend.rows()) {
            let overflow = words::add(sum, addend);
            words::reduce_once(sum, overflow, self.modulus().words());
        }
    }

    /// `difference -= subtrahend`.
    pub fn sub(&self, difference: &mut Vector, subtrahend: &Vector) {
        self.expect_operands(difference, subtrahend);
        for (difference, subtrahend) in difference.rows_mut().zip(subtrahend.rows()) {
            let borrow = words::sub(difference, subtrahend);
            words::add_if(difference, self.modulus().words(), borrow);
        }
    }

    /// The products, element by element.
    pub fn mul(&self, left: &Vector, right: &Vector) -> Vector {
        self.sum_of_products(&[(left, right)])
    }

    /// The sum over `terms` of their products, element by element, with one reduction.
    pub fn sum_of_products(&self, terms: &[(&Vector, &Vector)]) -> Vector {
        for (left, right) in terms {
            self.expect_operands(left, right);
            self.expect_operands(left, terms[0].0);
        }
        self.build(terms[0].0.len(), 2 * self.width() + 1, |index, wide| {
            for (left, right) in terms {
                words::add_product(wide, left.row(index), right.row(index));
            }
        })
    }

    /// Each number, of any width, times `factor`.
    pub fn scale(&self, numbers: &Vector, factor: &Nat) -> Vector {
        self.build(numbers.len(), numbers.width() + factor.width(), |index, wide| {
            words::add_product(wide, numbers.row(index), factor.words());
        })
    }

    /// Each number times a factor of its own. Both may have any width.
    pub fn scale_each(&self, numbers: &Vector, factors: &Vector) -> Vector {
        assert_eq!(numbers.len(), factors.len(), "the lengths differ");
        self.build(numbers.len(), numbers.width() + factors.width(), |index, wide| {
            words::add_product(wide, numbers.row(index), factors.row(index));
        })
    }

    /// One number: the sum over `terms` of all their products, element by element. Any widths will do.
    pub fn inner_product(&self, terms: &[(&Vector, &Vector)]) -> Vector {
        let width =
            terms.iter().map(|(left, right)| left.width() + right.width()).fold(0, usize::max);
        self.build(1, width + 1, |_, wide| {
            for (left, right) in terms {
                assert_eq!(left.len(), right.len(), "the lengths differ");
                left.rows().zip(right.rows()).for_each(|(a, b)| words::add_product(wide, a, b));
            }
        })
    }

    /// The polynomials with these `coefficients`, constant term first, at a small `point`.
    pub fn evaluate(&self, coefficients: &[Vector], point: u64) -> Vector {
        let growth = coefficients.len() * (point.max(1).ilog2() as usize + 1) + 1;
        self.build(coefficients[0].len(), self.width() + growth.div_ceil(64), |index, wide| {
            for coefficient in coefficients.iter().rev() {
                words::scale_and_add(wide, point, coefficient.row(index));
            }
        })
    }

    /// The inverses of public numbers, for the price of one, if all are units.
    pub fn invert_vartime(&self, numbers: &Vector) -> Option<Vector> {
        let mut products_before = vec![Nat::from(1)];
        for (index, number) in numbers.iter().enumerate() {
            products_before.push(self.product(&products_before[index], &number));
        }
        let mut inverse = products_before.pop()?.invert(self.modulus())?;
        let mut inverses = Vec::with_capacity(numbers.len());
        for (index, before) in products_before.iter().enumerate().rev() {
            inverses.push(self.product(&inverse, before));
            inverse = self.product(&inverse, &numbers.get(index));
        }
        Some(Vector::from_nats(self.width(), inverses.iter().rev()))
    }

    /// The reduced product of two single numbers of any width.
    pub fn product(&self, left: &Nat, right: &Nat) -> Nat {
        self.scale(&Vector::repeat(left, 1), right).get(0)
    }

    /// `base` to a small public power.
    pub fn pow_vartime(&self, base: &Nat, exponent: &Nat) -> Nat {
        let Some(top) = exponent.bits().checked_sub(1) else {
            return self.repeat(&Nat::from(1), 1).get(0);
        };
        (0..top).rev().fold(self.repeat(base, 1).get(0), |power, bit| {
            let square = self.product(&power, &power);
            match words::bit_field(exponent.words(), bit, 1) {
                0 => square,
                _ => self.product(&square, base),
            }
        })
    }

    /// The residues of the numbers that `fill` writes into `wide_width` zeroed words.
    fn build(
        &self,
        len: usize,
        wide_width: usize,
        fill: impl Fn(usize, &mut [u64]) + Sync,
    ) -> Vector {
        let wide_width = wide_width.max(self.width());
        let workspace = || (Vector::zeros(wide_width, 1), Reduction::scratch(self.modulus()));
        Vector::build(self.width(), len, workspace, |index, row, (wide, scratch)| {
            let wide = wide.words_mut();
            wide.fill(0);
            fill(index, wide);
            self.0.reduction.reduce(wide, self.modulus(), scratch);
            row.copy_from_slice(&wide[..row.len()]);
        })
    }

    fn expect_operands(&self, left: &Vector, right: &Vector) {
        assert!(left.width() == self.width() && right.width() == self.width(), "wrong width");
        assert_eq!(left.len(), right.len(), "the lengths differ");
    }
}

impl PartialEq for Ring {
    fn eq(&self, other: &Self) -> bool {
        self.modulus() == other.modulus()
    }
}
