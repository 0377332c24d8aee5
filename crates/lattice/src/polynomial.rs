//! Public polynomials as they are sent: for each prime in turn, the values at the transform's
//! points, in seven bytes each.
//!
//! See "Parameters" in `docs/protocols/lattice.md`.

use std::sync::Mutex;

use biprime_math::{Field, Ntt, Vector, Wiped};
use biprime_session::lock;

use crate::parameters::{FLOOD_BITS, PRIMES, SCALE_PRIMES};
use crate::{Lattice, Planes};

const VALUE_BYTES: usize = 7;

const OUT_OF_RANGE: &str = "a polynomial has a value out of range";

/// A running sum of messages that each hold the same number of polynomials.
pub struct Sum {
    lattice: &'static Lattice,
    /// For each polynomial and prime. Threads add to different ones at once.
    rows: Vec<Mutex<Vec<u64>>>,
}

impl Lattice {
    /// The length of one polynomial.
    pub fn polynomial_bytes(&self) -> usize {
        PRIMES * self.row_bytes()
    }

    pub(crate) fn row_bytes(&self) -> usize {
        VALUE_BYTES * self.degree()
    }

    /// The values of `polynomial` modulo the prime at `index`, as they were sent.
    pub fn row(&self, polynomial: &[u8], index: usize) -> Wiped<u64> {
        unpack(&polynomial[index * self.row_bytes()..][..self.row_bytes()]).collect()
    }

    /// Whether `bytes` are exactly `count` polynomials.
    pub fn check(&self, bytes: &[u8], count: usize) -> Result<(), &'static str> {
        if bytes.len() != count * self.polynomial_bytes() {
            return Err("it has the wrong length");
        }
        let mut rows = bytes.chunks(self.row_bytes()).zip(self.fields());
        let fits = rows.all(|(row, field)| unpack(row).fold(0, u64::max) < field.prime());
        fits.then_some(()).ok_or(OUT_OF_RANGE)
    }

    fn fields(&self) -> impl Iterator<Item = Field> {
        self.transforms().iter().map(Ntt::field).cycle()
    }
}

impl Sum {
    /// `count` polynomials that are zero.
    pub fn new(lattice: &'static Lattice, count: usize) -> Self {
        let rows = (0..count * PRIMES).map(|_| Mutex::new(vec![0; lattice.degree()])).collect();
        Self { lattice, rows }
    }

    /// Adds the polynomials in `message`.
    pub fn add(&self, message: &[u8]) -> Result<(), &'static str> {
        self.lattice.check(message, self.rows.len() / PRIMES)?;
        let rows = message.chunks(self.lattice.row_bytes()).zip(self.lattice.fields());
        for ((row, field), sum) in rows.zip(&self.rows) {
            let values: Vec<u64> = unpack(row).collect();
            field.add_to(&mut lock(sum), &values);
        }
        Ok(())
    }

    /// The sums, as they are sent.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.rows.len() * self.lattice.row_bytes()];
        let rows = bytes.chunks_mut(self.lattice.row_bytes());
        rows.zip(&self.rows).for_each(|(bytes, row)| pack(&lock(row), bytes));
        bytes
    }

    /// The slots of the plaintext M, if this is the sum Δ·M + noise of all decryption shares. Each
    /// coefficient of M is ⌊(sum + 2^480)/Δ⌋.
    ///
    /// This is Rec in section V-A of Chen et al., "Diogenes: Lightweight Scalable RSA Modulus
    /// Generation with a Dishonest Majority".
    pub fn decrypt(&self) -> Vector {
        let transforms = self.lattice.transforms();
        let coefficients = transforms.iter().zip(&self.rows).map(|(ntt, row)| {
            let field = ntt.field();
            let mut row = Wiped::concat(&[&lock(row)]);
            ntt.inverse(&mut row);
            // With 2^FLOOD_BITS added the noise is positive, so rounding down removes it.
            let lift = field.pow_vartime(2, FLOOD_BITS as u64);
            row.iter_mut().for_each(|value| *value = field.add(*value, lift));
            row
        });
        let plaintext = Planes::join(transforms, coefficients).shifted(SCALE_PRIMES);
        let slots = self.lattice.plaintext_transforms().iter().map(|ntt| {
            let mut row = plaintext.modulo(ntt.field());
            ntt.forward(&mut row);
            row
        });
        Planes::join(self.lattice.plaintext_transforms(), slots).to_vector()
    }
}

pub(crate) fn pack(values: &[u64], bytes: &mut [u8]) {
    for (chunk, value) in bytes.as_chunks_mut::<VALUE_BYTES>().0.iter_mut().zip(values) {
        chunk.copy_from_slice(&value.to_le_bytes()[..VALUE_BYTES]);
    }
}

fn unpack(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let value = |&[a, b, c, d, e, f, g]: &[u8; VALUE_BYTES]| {
        u64::from(u32::from_le_bytes([a, b, c, d]))
            | u64::from(u32::from_le_bytes([d, e, f, g])) << 24
    };
    bytes.as_chunks().0.iter().map(value)
}
