//! Divisible: does a secret integer f divide a secret δ?
//!
//! This is Figure 5.1 of Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved Distributed
//! RSA Key Generation Using the Miller-Rabin Test". The smaller, fixed primes P and Q are this
//! project's own: see `docs/protocols/miller-rabin.md`.

use biprime_math::{Nat, Ring, prime_rings_above};
use biprime_session::{Result, Session};
use futures_util::future::try_join;

use crate::{Engine, Layout, Shared, SharedIntegers, invert, membership};

/// The fields modulo the auxiliary primes P and Q.
///
/// For n pieces and factors below 2^k, any two distinct primes above (n + 1) 2^k make the test
/// exact. `docs/protocols/miller-rabin.md` has the proof.
#[derive(Clone)]
pub struct Fields {
    /// Modulo P.
    pub p: Ring,
    /// Modulo Q.
    pub q: Ring,
}

impl Fields {
    /// Fields for a modulus whose two factors have at most `factor_bits` bits.
    pub fn new(layout: &Layout, factor_bits: usize) -> Self {
        let bound = &Nat::power_of_two(factor_bits) * (layout.pieces() as u64 + 1);
        let [p, q] = prime_rings_above(&bound);
        Self { p, q }
    }
}

/// Secret divisors f, inverted once for any number of tests.
pub struct Divisors {
    inverse_mod_p: Shared,
    inverse_mod_q: Shared,
}

impl Divisors {
    /// Steps 3 to 6: shares of 1/f mod P and of 1/f mod Q. That opens r·f mod P and r′·f mod Q, for
    /// uniform secret r and r′. Returns nothing where [`invert`] does.
    pub async fn new(
        session: &Session,
        engine: &Engine,
        fields: &Fields,
        f: &SharedIntegers,
    ) -> Result<Option<Self>> {
        let (mod_p, mod_q) = try_join(
            invert(&session.step("mod P"), engine, &f.modulo(&fields.p)),
            invert(&session.step("mod Q"), engine, &f.modulo(&fields.q)),
        )
        .await?;
        Ok(mod_p.zip(mod_q).map(|(p, q)| Self { inverse_mod_p: p, inverse_mod_q: q }))
    }

    /// Shares of y = ∏(z/P + 1 − j) mod Q, over j from 1 to the number of pieces, for the z of
    /// [`Self::difference`]. So y is zero exactly where f divides `delta`.
    ///
    /// `delta` is shared modulo a multiple N of every f. With m divisors, secret i of `delta` is
    /// tested against divisor i mod m. A result that is not zero reveals f, so it must not be
    /// opened on its own.
    pub async fn divisible(
        &self,
        session: &Session,
        engine: &Engine,
        delta: &Shared,
    ) -> Result<Shared> {
        let z = self.difference(session, engine, delta).await?;

        // Step 11. The candidate is never zero, as the constant-round form requires.
        let p = self.inverse_mod_p.ring();
        let q = self.inverse_mod_q.ring();
        let p_inverse =
            q.invert_vartime(&q.repeat(p.modulus(), 1)).expect("P and Q are distinct primes");
        let set: Vec<u64> = (1..=engine.layout().pieces() as u64).collect();
        let form = engine.form(session, q, set.len(), z.len());
        let candidate = &z.scale(&p_inverse.get(0)) + 1;
        membership(&session.step("membership"), engine, &set, &candidate, form).await
    }

    /// Steps 1 to 10. With D the integer sum of the pieces of `delta`, this shares
    ///
    /// ```text
    /// a = D/f mod P,  b = D/f mod Q,  z = a + c·P − b mod Q
    /// ```
    ///
    /// where a + c·P is the integer sum of the pieces of a, so c is below their number. If f
    /// divides `delta`, then a = b and z = c·P.
    pub async fn difference(
        &self,
        session: &Session,
        engine: &Engine,
        delta: &Shared,
    ) -> Result<Shared> {
        let p = self.inverse_mod_p.ring();
        let q = self.inverse_mod_q.ring();
        let divisor_indices: Vec<usize> =
            (0..delta.len()).map(|i| i % self.inverse_mod_p.len()).collect();

        // Steps 1, 2, 7 and 8. If f divides delta, a and b are both the integer quotient.
        let delta_mod_p = delta.larger_domain(p);
        let delta_mod_q = delta.larger_domain(q);
        let inverse_mod_p = self.inverse_mod_p.select(&divisor_indices);
        let inverse_mod_q = self.inverse_mod_q.select(&divisor_indices);
        let (a, b) = try_join(
            engine.multiply(&session.step("a"), &delta_mod_p, &inverse_mod_p),
            engine.multiply(&session.step("b"), &delta_mod_q, &inverse_mod_q),
        )
        .await?;

        // Steps 9 and 10.
        Ok(&a.larger_domain(q) - &b)
    }
}
