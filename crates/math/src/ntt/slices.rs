//! Arithmetic on slices of residues, place by place.
//!
//! The vector code takes whole registers and says how far it came. The scalar code does the rest.

use super::Field;
use super::field::wide_product;
use super::path::vectorised;

/// So many products of residues, and one more residue, fit in two words.
const PRODUCTS_PER_REDUCTION: usize = 1 << 10;

/// Each of these panics if its slices differ in length.
impl Field {
    /// `sum[i] += x[i]`.
    pub fn add_to(self, sum: &mut [u64], x: &[u64]) {
        assert_eq!(sum.len(), x.len());
        let done = vectorised!(self, slices::add_to(sum, x), else 0);
        for (sum, &x) in sum[done..].iter_mut().zip(&x[done..]) {
            *sum = self.add(*sum, x);
        }
    }

    /// `difference[i] -= x[i]`.
    pub fn sub_from(self, difference: &mut [u64], x: &[u64]) {
        assert_eq!(difference.len(), x.len());
        let done = vectorised!(self, slices::sub_from(difference, x), else 0);
        for (difference, &x) in difference[done..].iter_mut().zip(&x[done..]) {
            *difference = self.sub(*difference, x);
        }
    }

    /// `product[i] *= x[i]`.
    pub fn multiply(self, product: &mut [u64], x: &[u64]) {
        assert_eq!(product.len(), x.len());
        let done = vectorised!(self, slices::multiply(product, x), else 0);
        for (product, &x) in product[done..].iter_mut().zip(&x[done..]) {
            *product = self.mul(*product, x);
        }
    }

    /// `sum[i] += x[i] * y[i]`.
    pub fn add_products(self, sum: &mut [u64], x: &[u64], y: &[u64]) {
        assert_eq!(sum.len(), x.len());
        assert_eq!(sum.len(), y.len());
        let done = vectorised!(self, slices::add_products(sum, x, y), else 0);
        for ((sum, &x), &y) in sum[done..].iter_mut().zip(&x[done..]).zip(&y[done..]) {
            *sum = self.reduce_product(wide_product(x, y) + u128::from(*sum));
        }
    }

    /// `values[i] *= factor`, where the values may be any numbers below 2^50.
    pub fn scale(self, values: &mut [u64], factor: u64) {
        let done = vectorised!(self, slices::scale(values, factor), else 0);
        for value in &mut values[done..] {
            *value = self.mul(*value, factor);
        }
    }

    /// `sum[i] += x[i] * factor`, where `x` may hold any numbers below 2^50.
    pub fn add_scaled(self, sum: &mut [u64], x: &[u64], factor: u64) {
        assert_eq!(sum.len(), x.len());
        let done = vectorised!(self, slices::add_scaled(sum, x, factor), else 0);
        for (sum, &x) in sum[done..].iter_mut().zip(&x[done..]) {
            *sum = self.reduce_product(wide_product(x, factor) + u128::from(*sum));
        }
    }

    /// The sum of all `x[i] * y[i]`.
    pub fn dot(self, x: &[u64], y: &[u64]) -> u64 {
        assert_eq!(x.len(), y.len());
        let (done, sum) = vectorised!(self, slices::dot(x, y), else (0, 0));
        let [x, y] = [x, y].map(|slice| slice[done..].chunks(PRODUCTS_PER_REDUCTION));
        x.zip(y).fold(self.reduce(sum), |sum, (x, y)| {
            let products = x.iter().zip(y).map(|(&x, &y)| wide_product(x, y));
            self.reduce_wide(products.sum::<u128>() + u128::from(sum))
        })
    }
}
