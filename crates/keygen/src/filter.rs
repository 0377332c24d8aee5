//! The base-2 filter: does 2^(N + 1) equal 2^(p + q)? It does for every biprime, and for hardly
//! anything else. It proves nothing, but costs only squarings.

use biprime_math::{Kernel, Nat, PowerOfTwo, Ring, Vector};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_session::{Result, Session};

use crate::candidate::long_exponent;

/// A `sum` of pieces of p and q; or, if it `is_long`, N + 1 less that.
pub(crate) struct Exponent<'a> {
    pub modulus: &'a Nat,
    pub sum: Nat,
    pub is_long: bool,
}

/// The indices of the `moduli`, of `bits` bits, that pass. `factors` holds every p, then every q.
pub async fn filter(
    session: &Session,
    engine: &Engine,
    bits: usize,
    moduli: &[Nat],
    factors: &SharedIntegers,
) -> Result<Vec<usize>> {
    // Pieces take turns at the long exponent, for as many candidates as fill the vector lanes.
    let long_piece = |index: usize| index / Kernel::LANES % factors.0.count();
    let powers = piece_powers(session, engine, bits, moduli, factors, long_piece).await?;
    let passes = |&index: &usize| {
        let mut short: Vec<Nat> = powers.iter().map(|piece| piece.get(index)).collect();
        let long = short.swap_remove(long_piece(index));
        long == product(&moduli[index], short)
    };
    Ok((0..moduli.len()).filter(passes).collect())
}

/// For each piece, its power for each modulus, as its holders publish it.
pub(crate) async fn piece_powers(
    session: &Session,
    engine: &Engine,
    bits: usize,
    moduli: &[Nat],
    factors: &SharedIntegers,
    long_piece: impl Fn(usize) -> usize + Sync,
) -> Result<Vec<Vector>> {
    let count = moduli.len();
    let bound = Nat::power_of_two(bits);
    let mut exponents = Vec::new();
    for (piece, own) in factors.0.held() {
        exponents.extend(moduli.iter().enumerate().map(|(index, modulus)| Exponent {
            modulus,
            sum: &own.get(index) + &own.get(count + index),
            is_long: long_piece(index) == piece,
        }));
    }
    // All pieces at once, so that few candidates still fill the lanes.
    let powers = powers_of_two(exponents, bits);
    let mut of_pieces = powers.chunks(count.max(1));
    let powers = factors
        .0
        .map(count, |_, _| Vector::from_nats(bound.width(), of_pieces.next().unwrap_or_default()));
    engine.publish_unverified(session, &powers, &bound).await
}

/// 2 to each of the `exponents`, for moduli of `bits` bits.
pub(crate) fn powers_of_two(exponents: Vec<Exponent>, bits: usize) -> Vec<Nat> {
    let raise = |is_long: bool, bits: usize| {
        let chosen = || exponents.iter().filter(|one| one.is_long == is_long);
        let value = |one: &Exponent| {
            if is_long { long_exponent(one.modulus, &one.sum) } else { one.sum.clone() }
        };
        let values: Vec<Nat> = chosen().map(value).collect();
        let powers = chosen()
            .zip(&values)
            .map(|(one, exponent)| PowerOfTwo { exponent, modulus: one.modulus });
        Kernel::chosen().powers_of_two(&Vec::from_iter(powers), bits).into_iter()
    };
    let [mut long, mut short] = [raise(true, bits + 1), raise(false, bits / 2 + 1)];
    exponents
        .iter()
        .filter_map(|one| if one.is_long { long.next() } else { short.next() })
        .collect()
}

pub(crate) fn product(modulus: &Nat, mut factors: Vec<Nat>) -> Nat {
    let first = factors.swap_remove(0);
    if factors.is_empty() {
        return first;
    }
    let ring = Ring::new(modulus);
    factors.iter().fold(first, |product, factor| ring.product(&product, factor))
}
