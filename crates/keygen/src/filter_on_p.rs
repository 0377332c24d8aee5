//! A Fermat test of p alone, which takes two thirds of the squarings of [`crate::filter`].
//!
//! It is for two pieces and semi-honest parties only: a malicious one that used g + 1 would open q.
//! This is the project's own construction: see "The filter" in `docs/protocols/keygen.md`.

use biprime_math::{Kernel, Nat, PowerOfTwo, Ring, Vector};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_session::{Result, Session};
use biprime_threshold::STATISTICAL_BITS;

/// The indices of the `moduli`, of `bits` bits, whose p passes. `factors` holds every p, then every q.
///
/// For p = p₁ + p₂ < B, the holders keep g = 2^(B + p₁ − 1) and h = 2^(B − p₂) modulo N secret. Those are
/// equal modulo p exactly if p passes. They open (g + N − h)·q + r·N over the integers, which is then a
/// multiple of N, and the mask r hides which.
pub async fn filter_on_p(
    session: &Session,
    engine: &Engine,
    bits: usize,
    moduli: &[Nat],
    factors: &SharedIntegers,
) -> Result<Vec<usize>> {
    let count = moduli.len();
    let factor_bits = bits / 2;
    let terms = factors.0.map(count, |piece, own| terms(piece, own, moduli, bits));

    let mask_bits = factor_bits + 1 + STATISTICAL_BITS;
    let ring = ring_above_bits(bits + mask_bits + 2);
    let q = factors.select(&Vec::from_iter(count..2 * count)).modulo(&ring);
    let difference = SharedIntegers(terms).modulo(&ring);
    let product = engine.multiply(&session.step("multiply"), &difference, &q).await?;

    let masks = engine.sample(&session.step("masks"), count, |_, rng| {
        rng.vector_below(&Nat::power_of_two(mask_bits), count)
    });
    let multiples = SharedIntegers(masks)
        .modulo(&ring)
        .scale_each(&Vector::from_nats(bits.div_ceil(64), moduli));
    let opened = engine.open(&session.step("open"), &(&product + &multiples)).await?;
    let passes = |&index: &usize| opened.get(index).div_rem_vartime(&moduli[index]).1.is_zero();
    Ok((0..count).filter(passes).collect())
}

/// Each g for the first piece, and each N − h for the second.
fn terms(piece: usize, factors: &Vector, moduli: &[Nat], bits: usize) -> Vector {
    let offset = Nat::power_of_two(bits / 2);
    let exponent = |p: Nat| match piece {
        0 => (&offset + &p).checked_sub(&Nat::from(1)),
        _ => offset.checked_sub(&p),
    };
    let exponents: Option<Vec<Nat>> = factors.iter().take(moduli.len()).map(exponent).collect();
    let exponents = exponents.expect("a piece is below B");
    let powers =
        exponents.iter().zip(moduli).map(|(exponent, modulus)| PowerOfTwo { exponent, modulus });
    let mut powers = Kernel::chosen().powers_of_two(&Vec::from_iter(powers), bits / 2 + 1);
    if piece != 0 {
        for (power, modulus) in powers.iter_mut().zip(moduli) {
            *power = modulus.checked_sub(power).expect("a power is reduced");
        }
    }
    Vector::from_nats(bits.div_ceil(64), &powers)
}

/// Nothing is divided, so the modulus need not be prime. This one reduces quickly, and shares no factor
/// with the points 1 to 3 of Shamir sharing.
fn ring_above_bits(bits: usize) -> Ring {
    let power = Nat::power_of_two((bits + 1).next_multiple_of(64));
    Ring::new(&power.checked_sub(&Nat::from(3)).expect("it is large"))
}

#[cfg(test)]
mod tests {
    use biprime_math::{Rng, Seed};
    use biprime_mpc::Scheme;
    use biprime_session::Simulator;
    use openssl::bn::{BigNum, BigNumContext};

    use super::*;

    #[test]
    fn exactly_those_pass_whose_p_is_prime() {
        let mut rng = Rng::new(Seed::for_tests(2));
        let mut draw = || rng.vector_below(&Nat::power_of_two(125), 600);
        let mut pieces = [draw(), draw()];
        for (piece, low_bit) in pieces.iter_mut().zip([1, 0]) {
            piece.rows_mut().for_each(|row| row[0] = row[0] & !1 | low_bit);
        }
        let factor = |index| &pieces[0].get(index) + &pieces[1].get(index);
        let moduli =
            Vec::from_iter((0..300).map(|at| (&factor(at) * &factor(300 + at)).trimmed_vartime()));
        let is_prime = |&index: &usize| {
            let number =
                BigNum::from_slice(&factor(index).to_be_bytes_vartime()).expect("it is short");
            number
                .is_prime(20, &mut BigNumContext::new().expect("there is memory"))
                .is_ok_and(|is| is)
        };
        let expected = Vec::from_iter((0..300).filter(is_prime));
        assert!(expected.len() > 2);

        for scheme in [Scheme::Replicated, Scheme::Shamir { threshold: 1 }] {
            let run = Simulator::seeded(4, 1).run(async |session| {
                let engine = Engine::start(&session.step("seeds"), scheme).await?;
                let factors = SharedIntegers(engine.input(600, |piece| pieces[piece].clone()));
                filter_on_p(&session, &engine, 256, &moduli, &factors).await
            });
            assert!(run.results.iter().all(|passed| passed.as_ref().ok() == Some(&expected)));
        }
    }
}
