//! The choice of test, and how often to repeat it.

use biprime_mpc::Engine;
use biprime_session::{Result, Session};

use crate::{Candidate, boneh_franklin, miller_rabin};

/// A distributed test of whether a modulus is the product of two primes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Test {
    /// Figure 6.1.
    MillerRabin,
    /// Figure A.1.
    BonehFranklin,
}

impl Test {
    /// Iterations for an error of 2^-128 on any input.
    pub fn worst_case_iterations(self) -> usize {
        match self {
            Self::MillerRabin => 64,
            Self::BonehFranklin => 128,
        }
    }

    /// Iterations for an error of 2^-128 on random factors of `factor_bits` bits.
    ///
    /// The bound is that of Damgård, Landrock and Pomerance, "Average case error estimates for
    /// the strong probable prime test". `docs/protocols/miller-rabin.md` has the figures.
    pub fn average_case_iterations(self, factor_bits: usize) -> usize {
        match (self, factor_bits) {
            (Self::MillerRabin, 2048..) => 4,
            (Self::MillerRabin, 1536..) => 5,
            (Self::MillerRabin, 1024..) => 7,
            _ => self.worst_case_iterations(),
        }
    }

    /// Whether `candidate` is the product of two distinct primes: the public checks, then the test.
    ///
    /// A candidate that fails must be taken as public, both factors included.
    pub async fn run(
        self,
        session: &Session,
        engine: &Engine,
        candidate: &Candidate,
        iterations: usize,
    ) -> Result<bool> {
        Ok(candidate.passes_public_checks()
            && self.run_distributed(session, engine, candidate, iterations).await?)
    }

    /// The figure alone. Iterations run side by side, as far as memory allows in a large group.
    pub async fn run_distributed(
        self,
        session: &Session,
        engine: &Engine,
        candidate: &Candidate,
        iterations: usize,
    ) -> Result<bool> {
        if self == Self::BonehFranklin {
            return boneh_franklin::biprime(session, engine, candidate, iterations).await;
        }
        // An iteration tests four numbers for membership. Verifying takes many copies of each.
        let copies = if engine.layout().is_replicated() { 24 } else { 1 };
        let at_once =
            engine.batch_limit(4 * copies * engine.layout().pieces(), candidate.factor_bits());
        for done in (0..iterations).step_by(at_once) {
            let count = at_once.min(iterations - done);
            if !miller_rabin::biprime(&session.step(done), engine, candidate, count).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
