//! Many bases, each to many exponents. The squarings of a base serve all its exponents.

use rayon::prelude::*;

use super::{Power, expect_fit};
use crate::kernel::{Kernel, Kind};
use crate::{Nat, Ring, Vector, words};

/// Bits of an exponent for each multiplication.
pub(super) const WINDOW: usize = 5;

impl Kernel {
    /// Each of `bases` to one `exponent`, as in [`Self::powers`].
    pub fn powers_of(
        self,
        ring: &Ring,
        bases: &[Nat],
        exponent: &Nat,
        exponent_bits: usize,
    ) -> Vector {
        let powers: Vec<_> =
            bases.iter().map(|base| Power { base, exponent, modulus: ring.modulus() }).collect();
        Vector::from_nats(ring.width(), &self.powers(&powers, exponent_bits))
    }

    /// One public `base` to each of the secret `exponents`, in any ring.
    pub fn powers_of_base(
        self,
        ring: &Ring,
        base: &Nat,
        exponents: &[Nat],
        exponent_bits: usize,
    ) -> Vector {
        let modulus = ring.modulus();
        if !modulus.is_odd() {
            return portable(ring, base, exponents, exponent_bits);
        }
        let powers: Vec<_> =
            exponents.iter().map(|exponent| Power { base, exponent, modulus }).collect();
        Vector::from_nats(ring.width(), &self.powers(&powers, exponent_bits))
    }

    /// For each of the public `bases` in turn, its power to each of the secret `exponents`.
    ///
    /// # Panics
    /// If the modulus is even or an exponent is longer than `exponent_bits`.
    pub fn power_table(
        self,
        ring: &Ring,
        bases: &[Nat],
        exponents: &[Nat],
        exponent_bits: usize,
    ) -> Vector {
        self.table::<true>(ring, bases, exponents, exponent_bits)
    }

    /// [`Self::power_table`] for public exponents.
    pub fn power_table_vartime(
        self,
        ring: &Ring,
        bases: &[Nat],
        exponents: &[Nat],
        exponent_bits: usize,
    ) -> Vector {
        self.table::<false>(ring, bases, exponents, exponent_bits)
    }

    fn table<const IS_SECRET: bool>(
        self,
        ring: &Ring,
        bases: &[Nat],
        exponents: &[Nat],
        exponent_bits: usize,
    ) -> Vector {
        exponents.iter().for_each(|exponent| expect_fit(exponent, exponent_bits, ring.modulus()));
        let rows: Vec<Vector> = match self.0 {
            Kind::Portable => bases
                .par_iter()
                .map(|base| portable(ring, base, exponents, exponent_bits))
                .collect(),
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            Kind::Ifma => super::in_lanes(&bases.iter().collect::<Vec<_>>(), |&bases| {
                // SAFETY: `Kernel::vector` makes this kind only where the instructions exist.
                unsafe {
                    super::ifma::power_table::<IS_SECRET>(
                        ring.modulus(),
                        bases,
                        exponents,
                        exponent_bits,
                    )
                }
            }),
        };
        Vector::concat(&[&ring.zeros(0)].into_iter().chain(&rows).collect::<Vec<_>>())
    }
}

fn portable(ring: &Ring, base: &Nat, exponents: &[Nat], exponent_bits: usize) -> Vector {
    let one = ring.repeat(&Nat::from(1), 1);
    let (mut weight, mut values) =
        (ring.repeat(base, 1), Vector::repeat(&one.get(0), exponents.len()));
    for start in (0..exponent_bits).step_by(WINDOW) {
        let mut factors = ring.zeros(exponents.len());
        let mut entry = one.clone();
        for digit in 0..1 << WINDOW {
            for (factor, exponent) in factors.rows_mut().zip(exponents) {
                let is_wanted = words::bit_field(exponent.words(), start, WINDOW) == digit;
                words::add_if(factor, entry.row(0), is_wanted);
            }
            entry = ring.mul(&entry, &weight);
        }
        (weight, values) = (entry, ring.mul(&values, &factors));
    }
    values
}
