use biprime_math::{Nat, Rng};
use biprime_mpc::Engine;
use biprime_session::{Result, Session};

/// `count` public numbers, uniform among those below `modulus` whose Jacobi symbol is `wanted`.
pub(crate) async fn coin_tossed_bases(
    session: &Session,
    engine: &Engine,
    modulus: &Nat,
    count: usize,
    wanted: &[i8],
) -> Result<Vec<Nat>> {
    Ok(draw_bases(&mut engine.coins(session).await?, modulus, count, wanted))
}

/// [`coin_tossed_bases`], from `coins` that have been tossed.
pub(crate) fn draw_bases(coins: &mut Rng, modulus: &Nat, count: usize, wanted: &[i8]) -> Vec<Nat> {
    let draws = std::iter::repeat_with(|| coins.below(modulus));
    draws.filter(|base| wanted.contains(&base.jacobi_vartime(modulus))).take(count).collect()
}

/// The Jacobi symbols of units.
pub(crate) const UNITS: &[i8] = &[1, -1];
