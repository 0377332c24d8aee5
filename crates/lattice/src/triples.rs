//! Beaver's triples, and products by them.
//!
//! With a, b and z summed over the parties, the coordinator knows w = ab + z. It takes the part of
//! a party whose share is public, so all real parties run the same code.
//!
//! The triples are those of appendix D of Chen et al., "Diogenes: Lightweight Scalable RSA Modulus
//! Generation with a Dishonest Majority". See "Messages" in `docs/protocols/lattice.md`.

use biprime_math::{Ring, Vector};

/// One party's shares of a run of triples. Each may be used once.
pub struct Triples {
    /// Their ring.
    pub ring: Ring,
    /// Uniform in the ring.
    pub a: Vector,
    /// Uniform in the ring.
    pub b: Vector,
    /// A long mask.
    pub z: Vector,
    /// Two uniform words for the caller, which are opened if the slot is.
    pub spare: Vector,
}

/// The coordinator's part of a run of triples.
pub struct Totals {
    /// Their ring.
    pub ring: Ring,
    /// ab + z, reduced.
    pub w: Vector,
}

impl Triples {
    /// This party's share −z_i of ab = w − Σz_i.
    pub fn product(&self) -> Vector {
        let mut share = self.ring.zeros(self.z.len());
        self.ring.sub(&mut share, &self.ring.reduce(&self.z));
        share
    }

    /// x_i − a_i and then y_i − b_i, from its shares of x and y, which may have any width.
    pub fn mask(&self, x: &Vector, y: &Vector) -> Vector {
        let mut masked = Vector::concat(&[&self.ring.reduce(x), &self.ring.reduce(y)]);
        let [a, b] = [&self.a, &self.b].map(|part| part.slice(0..x.len()));
        self.ring.sub(&mut masked, &Vector::concat(&[&a, &b]));
        masked
    }

    /// Its share e·b_i + d·a_i − z_i of xy, where e = x − a and d = y − b have been `opened`.
    pub fn multiply(&self, opened: &Vector) -> Vector {
        let (e, d) = halves(opened);
        let [a, b] = [&self.a, &self.b].map(|part| part.slice(0..e.len()));
        let mut share = self.ring.sum_of_products(&[(&e, &b), (&d, &a)]);
        self.ring.add(&mut share, &self.product().slice(0..e.len()));
        share
    }
}

impl Totals {
    /// xy = e·d + w + Σ(e·b_i + d·a_i − z_i), from the `opened` e and d and the `sum` of the
    /// parties' shares.
    pub fn multiply(&self, opened: &Vector, sum: &Vector) -> Vector {
        let (e, d) = halves(opened);
        let mut product = self.ring.mul(&e, &d);
        self.ring.add(&mut product, sum);
        self.ring.add(&mut product, &self.w.slice(0..e.len()));
        product
    }
}

fn halves(vector: &Vector) -> (Vector, Vector) {
    (vector.slice(0..vector.len() / 2), vector.slice(vector.len() / 2..vector.len()))
}
