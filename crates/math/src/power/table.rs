//! Many bases, each to many exponents. The squarings of a base serve all its exponents.

use super::batch::Work;
use super::ladder::{self, Arithmetic, WINDOW};
use super::{Power, expect_fit};
use crate::{Kernel, Nat, Ring, Vector, words};

const FEWEST_EXPONENTS: usize = 8;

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
            return in_any_ring(ring, base, exponents, exponent_bits);
        }
        let powers: Vec<_> =
            exponents.iter().map(|exponent| Power { base, exponent, modulus }).collect();
        Vector::from_nats(ring.width(), &self.powers(&powers, exponent_bits))
    }

    /// For each of the `bases` in turn, its power to each of the secret `exponents`.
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
        self.table(&Table { ring, exponents, exponent_bits, are_secret: true }, bases)
    }

    /// [`Self::power_table`] for public exponents.
    pub fn power_table_vartime(
        self,
        ring: &Ring,
        bases: &[Nat],
        exponents: &[Nat],
        exponent_bits: usize,
    ) -> Vector {
        self.table(&Table { ring, exponents, exponent_bits, are_secret: false }, bases)
    }

    fn table(self, table: &Table, bases: &[Nat]) -> Vector {
        let Table { ring, exponents, exponent_bits, .. } = *table;
        exponents.iter().for_each(|exponent| expect_fit(exponent, exponent_bits, ring.modulus()));
        // A table of each base's powers costs more than it saves so few exponents.
        if exponents.len() < FEWEST_EXPONENTS {
            let modulus = ring.modulus();
            let row =
                |base| exponents.iter().map(move |exponent| Power { base, exponent, modulus });
            let powers = self.powers(&Vec::from_iter(bases.iter().flat_map(row)), exponent_bits);
            return Vector::from_nats(ring.width(), &powers);
        }
        // Two bases would leave most lanes empty, and with IFMA one lane outruns the scalar code.
        #[cfg(target_arch = "x86_64")]
        if self.0 == crate::kernel::Kind::Ifma && bases.len() <= 2 {
            let rows =
                bases.iter().map(|base| self.powers_of_base(ring, base, exponents, exponent_bits));
            return joined(ring, &rows.collect::<Vec<_>>());
        }
        joined(ring, &self.batch(table, &bases.iter().collect::<Vec<_>>()))
    }
}

fn joined(ring: &Ring, rows: &[Vector]) -> Vector {
    Vector::concat(&[&ring.zeros(0)].into_iter().chain(rows).collect::<Vec<_>>())
}

/// The exponents to which every base is raised.
struct Table<'a> {
    ring: &'a Ring,
    exponents: &'a [Nat],
    exponent_bits: usize,
    are_secret: bool,
}

impl Work<&Nat> for Table<'_> {
    type Output = Vector;

    fn modulus(&self, _: &&Nat) -> &Nat {
        self.ring.modulus()
    }

    fn run(&self, arithmetic: impl Arithmetic, bases: &[&Nat]) -> Vec<Vector> {
        let Self { ring, exponents, exponent_bits, are_secret } = *self;
        ladder::power_table(arithmetic, bases, exponents, exponent_bits, are_secret, ring.width())
    }

    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    unsafe fn run_ifma(&self, bases: &[&Nat; 8]) -> [Vector; 8] {
        use super::ifma::power_table;
        let run = if self.are_secret { power_table::<true> } else { power_table::<false> };
        // SAFETY: the caller vouches for the instructions.
        unsafe { run(self.ring.modulus(), *bases, self.exponents, self.exponent_bits) }
    }
}

/// Slower, but the modulus may be even.
fn in_any_ring(ring: &Ring, base: &Nat, exponents: &[Nat], exponent_bits: usize) -> Vector {
    let one = ring.repeat(&Nat::from(1), 1);
    let mut weight = ring.repeat(base, 1);
    let mut values = Vector::repeat(&one.get(0), exponents.len());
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
        weight = entry;
        values = ring.mul(&values, &factors);
    }
    values
}
