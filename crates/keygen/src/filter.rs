//! The base-2 filter: does 2^(N + 1) equal 2^(p + q)? It does for every biprime, and for hardly
//! anything else. It proves nothing, but costs only squarings.

use biprime_math::{Kernel, Nat, PowerOfTwo, Ring, Vector};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_session::{Result, Session};

use crate::candidate::long_exponent;

/// The indices of the `moduli`, of `bits` bits, that pass. `factors` holds every p, then every q.
pub async fn filter(
    session: &Session,
    engine: &Engine,
    bits: usize,
    moduli: &[Nat],
    factors: &SharedIntegers,
) -> Result<Vec<usize>> {
    let count = moduli.len();
    // Pieces take turns at the long exponent, for as many candidates as fill the vector lanes.
    let long_piece = |index: usize| index / Kernel::LANES % factors.0.count();
    let bound = Nat::power_of_two(bits);

    let powers = factors.0.map(count, |piece, own| {
        let sum = |index: usize| &own.get(index) + &own.get(count + index);
        let (long, short): (Vec<usize>, _) = (0..count).partition(|&i| long_piece(i) == piece);
        let mut powers =
            powers_of_two(moduli, &long, |i| long_exponent(&moduli[i], &sum(i)), bits + 1);
        powers.extend(powers_of_two(moduli, &short, sum, bits / 2 + 1));
        powers.sort_by_key(|&(index, _)| index);
        Vector::from_nats(bound.width(), powers.iter().map(|(_, power)| power))
    });
    let powers = engine.publish_unverified(session, &powers, &bound).await?;

    let passes = |&index: &usize| {
        let mut short: Vec<Nat> = powers.iter().map(|piece| piece.get(index)).collect();
        let long = short.swap_remove(long_piece(index));
        long == product(&moduli[index], short)
    };
    Ok((0..count).filter(passes).collect())
}

/// 2^exponent modulo each of the moduli at `indices`, beside its index.
fn powers_of_two(
    moduli: &[Nat],
    indices: &[usize],
    exponent: impl Fn(usize) -> Nat,
    bits: usize,
) -> Vec<(usize, Nat)> {
    let exponents: Vec<Nat> = indices.iter().map(|&index| exponent(index)).collect();
    let power = |(&index, exponent): (&usize, _)| PowerOfTwo { exponent, modulus: &moduli[index] };
    let powers: Vec<_> = indices.iter().zip(&exponents).map(power).collect();
    indices.iter().copied().zip(Kernel::chosen().powers_of_two(&powers, bits)).collect()
}

fn product(modulus: &Nat, mut factors: Vec<Nat>) -> Nat {
    let first = factors.swap_remove(0);
    if factors.is_empty() {
        return first;
    }
    let ring = Ring::new(modulus);
    factors.iter().fold(first, |product, factor| ring.product(&product, factor))
}
