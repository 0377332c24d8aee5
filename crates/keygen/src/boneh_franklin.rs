//! Figure A.1: the biprimality test of Boneh and Franklin.

use biprime_math::{Kernel, Nat, Ring};
use biprime_mpc::Engine;
use biprime_session::{Result, Session};
use biprime_threshold::STATISTICAL_BITS;
use futures_util::future::try_join;

use crate::Candidate;
use crate::bases::coin_tossed_bases;
use crate::candidate::long_exponent;

/// Whether the modulus passes `iterations` iterations and the gcd test.
pub async fn biprime(
    session: &Session,
    engine: &Engine,
    candidate: &Candidate,
    iterations: usize,
) -> Result<bool> {
    let ring = Ring::new(&candidate.modulus);
    let (passes_jacobi, passes_gcd) = try_join(
        jacobi_test(&session.step("jacobi"), engine, candidate, &ring, iterations),
        gcd_test(&session.step("gcd"), engine, candidate, &ring),
    )
    .await?;
    Ok(passes_jacobi && passes_gcd)
}

/// Step 1: is gamma^((N + 1 - p - q) / 4) always 1 or -1?
async fn jacobi_test(
    session: &Session,
    engine: &Engine,
    candidate: &Candidate,
    ring: &Ring,
    iterations: usize,
) -> Result<bool> {
    let modulus = ring.modulus();

    // Step 1a. Every party computes the symbols itself: a base with symbol -1 would factor N.
    let bases =
        coin_tossed_bases(&session.step("bases"), engine, modulus, iterations, &[1]).await?;

    // Steps 1b and 1c. The short powers are not inverted: they go to the other side in step 1d.
    let powers = candidate.factors.0.map(iterations, |piece, factors| {
        let sum = &factors.get(0) + &factors.get(1);
        let (exponent, bits) = match piece {
            0 => (long_exponent(modulus, &sum), modulus.bits()),
            _ => (sum, candidate.factor_bits() + 1),
        };
        Kernel::chosen().powers_of(ring, &bases, &(&exponent >> 2), bits - 2)
    });
    let powers = engine.publish(&session.step("powers"), &powers, modulus).await?;

    // Step 1d.
    let ones = ring.repeat(&Nat::from(1), iterations);
    let short = powers[1..].iter().fold(ones, |product, power| ring.mul(&product, power));
    let agree = |(long, short): (Nat, Nat)| long == short || &long + &short == *modulus;
    Ok(powers[0].iter().zip(short.iter()).all(agree))
}

/// Step 2: is p + q - 1 coprime to N?
async fn gcd_test(
    session: &Session,
    engine: &Engine,
    candidate: &Candidate,
    ring: &Ring,
) -> Result<bool> {
    // A mask that is no unit would reject a biprime. One is enough unless the factors are tiny.
    let masks = STATISTICAL_BITS.div_ceil(candidate.factor_bits().saturating_sub(2).max(1));

    // Steps 2a to 2d, modulo N only: over the integers the product would give p + q away.
    let r = engine.random(&session.step("mask"), ring, masks);
    let sum = (&candidate.factor_sum(ring) - 1).select(&vec![0; masks]);
    let alpha = engine.multiply(&session.step("multiply"), &r, &sum).await?;
    let alpha = engine.open(&session.step("open"), &alpha).await?;

    // Step 2e. Alpha is random, so it is asked to be a unit, not to be 1.
    Ok(alpha.iter().any(|alpha| alpha.jacobi_vartime(ring.modulus()) != 0))
}
