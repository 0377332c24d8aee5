//! Biprime, Figure 6.1: the Miller-Rabin test on p and on q, with all powers taken modulo N.

use biprime_math::{Kernel, Ring, Vector};
use biprime_mpc::{Divisors, Engine, Fields, Shared, SharedFactors, mult_to_add};
use biprime_session::{Result, Session};
use futures_util::future::try_join;

use crate::Candidate;
use crate::bases::{UNITS, coin_tossed_bases};

/// Whether both factors pass `iterations` iterations. Every batch below runs p, q, p, q, ...
pub async fn biprime(
    session: &Session,
    engine: &Engine,
    candidate: &Candidate,
    iterations: usize,
) -> Result<bool> {
    let fields = Fields::new(engine.layout(), candidate.factor_bits());
    // Divisible's inverses do not depend on the base, so they are computed once, and meanwhile.
    let (gamma, divisors) = try_join(
        async {
            let gamma = gamma_as_product(session, engine, candidate, iterations).await?;
            // Step 1c.
            let form = engine.form(session, &gamma.ring, gamma.pieces.count(), gamma.pieces.len());
            mult_to_add(&session.step("gamma"), engine, &gamma, form).await
        },
        Divisors::new(&session.step("invert"), engine, &fields, &candidate.factors),
    )
    .await?;
    let divisors = divisors.ok_or_else(|| engine.blame(session, "a mask is zero"))?;

    // Steps 1d and 1e.
    let delta = Shared::concat(&[&(&gamma - 1), &(&gamma + 1)]);
    let (y_minus, y_plus) =
        divisors.divisible(&session.step("divisible"), engine, &delta).await?.halves();

    // Steps 1f and 1g. Only the product may be opened: one factor, or gamma, would reveal f.
    let y = engine.multiply(&session.step("either"), &y_minus, &y_plus).await?;
    let y = engine.open(&session.step("verdict"), &y).await?;

    // Steps 1h and 2.
    Ok(y.is_zero())
}

/// Steps 1a and 1b: gamma = v^((f - 1) / 2) modulo N, as a product of pieces.
pub async fn gamma_as_product(
    session: &Session,
    engine: &Engine,
    candidate: &Candidate,
    iterations: usize,
) -> Result<SharedFactors> {
    let modulus = &candidate.modulus;

    // Step 1a, with a base that no single party picks.
    let bases =
        coin_tossed_bases(&session.step("bases"), engine, modulus, 2 * iterations, UNITS).await?;

    // Step 1b. The shift drops the 1 of the first piece, which is the only odd one.
    let ring = Ring::new(modulus);
    let bits = candidate.factor_bits() - 1;
    let exponents = |factor: usize| {
        Vec::from_iter(candidate.factors.0.held().map(|(_, piece)| &piece.get(factor) >> 1))
    };
    let [of_p, of_q] = [0, 1].map(|factor| {
        let bases = Vec::from_iter(bases.iter().skip(factor).step_by(2).cloned());
        Kernel::chosen().power_table(&ring, &bases, &exponents(factor), bits)
    });
    let powers = Vector::concat(&[&of_p, &of_q]);
    let held = candidate.factors.0.held().count();
    let mut places = 0..held;
    let pieces = candidate.factors.0.map(bases.len(), |_, _| {
        let place = places.next().expect("there is one for each piece that is held");
        let row = |base: usize| base % 2 * of_p.len() + base / 2 * held + place;
        powers.select(&Vec::from_iter((0..bases.len()).map(row)))
    });
    Ok(SharedFactors { ring, pieces })
}
