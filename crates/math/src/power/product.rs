//! A product of many public powers, by Pippenger's bucket method.

use super::ladder::Arithmetic;
use super::scalar::{Loops, Scalar};
use crate::kernel::Kind;
use crate::{Kernel, Nat, Ring, Wiped, words};

/// A product of no factors is `None`, which costs no multiplication.
type Product = Option<Wiped<u64>>;

impl Kernel {
    /// ∏ base^exponent over the `terms`, on one thread.
    ///
    /// For each digit of the exponents, a base is multiplied into the bucket B_d of its digit d.
    /// Running products then give ∏ B_d^d. So all terms share their squarings.
    ///
    /// # Panics
    /// If the modulus is even.
    pub fn product_of_powers_vartime(self, ring: &Ring, terms: &[(&Nat, &Nat)]) -> Nat {
        assert!(ring.modulus().is_odd(), "the modulus is even");
        let assembly = Loops::assembly().filter(|_| self.0 != Kind::Plain);
        let mut arithmetic = Scalar::new(assembly.unwrap_or(Loops::PLAIN), ring.modulus());
        let bases = Vec::from_iter(terms.iter().map(|(base, _)| arithmetic.enter(&[base])));
        let bits = terms.iter().map(|(_, exponent)| exponent.bits()).fold(0, usize::max);
        let window = (terms.len().max(1).ilog2() as usize).saturating_sub(2).clamp(1, 12);

        let mut result = arithmetic.enter(&[&Nat::from(1)]);
        for start in (0..bits).step_by(window).rev() {
            (0..window).for_each(|_| arithmetic.square(&mut result));
            let mut buckets: Vec<Product> = vec![None; 1 << window];
            for (base, (_, exponent)) in bases.iter().zip(terms) {
                let digit = words::bit_field(exponent.words(), start, window) as usize;
                if digit != 0 {
                    multiply_into(&mut arithmetic, &mut buckets[digit], base);
                }
            }
            let mut running = None;
            for bucket in buckets[1..].iter().rev() {
                bucket
                    .iter()
                    .for_each(|bucket| multiply_into(&mut arithmetic, &mut running, bucket));
                running.iter().for_each(|running| arithmetic.multiply(&mut result, running));
            }
        }
        arithmetic.retrieve(result).remove(0)
    }
}

fn multiply_into(arithmetic: &mut Scalar, product: &mut Product, factor: &Wiped<u64>) {
    match product {
        Some(product) => arithmetic.multiply(product, factor),
        None => *product = Some(factor.clone()),
    }
}
