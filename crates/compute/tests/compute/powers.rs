use biprime_compute::power::{Base, square_and_multiply};
use biprime_compute::{Bits, Modular};
use biprime_math::{Nat, Ring, Vector};
use num_bigint::BigUint;

use super::*;

fn big(number: &Nat) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes_vartime())
}

/// Each exponent in fresh shares, so that the halves overflow for some.
async fn share(trio: &Trio, ring: &Ring, exponents: &Vector) -> Result<Modular> {
    let terms =
        if trio.me().index() == 1 { exponents.clone() } else { ring.zeros(exponents.len()) };
    Modular::sum_of(trio, ring, terms).await
}

/// Returns the rounds that the scheme took.
fn check(base: &Base, value: &Nat, modulus: &Nat) -> u32 {
    let ring = base.exponents();
    let small: Vec<Nat> = (0..40)
        .map(Nat::from)
        .chain([ring.modulus().checked_sub(&Nat::from(1)).unwrap()])
        .collect();
    let exponents = &Vector::concat(&[
        &ring.reduce(&Vector::from_nats(ring.width(), &small)),
        &ring.random(&mut rng(1), 40),
    ]);
    let run = world(2).run(|session| async move {
        let trio = Trio::start(&session).await?;
        let x = share(&trio, ring, exponents).await?;
        let before = session.traffic().rounds;
        let power = base.raise(&x).await?;
        let rounds = session.traffic().rounds - before;
        let baseline = if ring.modulus() == modulus {
            square_and_multiply(value, &x).await?
        } else {
            power.clone()
        };
        Ok(([power.open().await?, baseline.open().await?], rounds))
    });
    let outputs = run.outputs().unwrap();
    for opened in &outputs[0].0 {
        assert!(
            opened
                .iter()
                .map(|power| big(&power))
                .eq(exponents.iter().map(|x| big(value).modpow(&big(&x), &big(modulus))))
        );
    }
    outputs.iter().map(|output| output.1).max().unwrap()
}

#[test]
fn each_scheme_and_the_baseline_agree_with_plain_powers() {
    let mersenne = Nat::power_of_two(127).checked_sub(&Nat::from(1)).unwrap();
    for (base, prime) in
        [(2, Nat::from(3)), (5, Nat::from(23)), (u64::MAX, Nat::from(u64::MAX - 58)), (3, mersenne)]
    {
        check(&Base::modulo_prime(&base.into(), &prime).unwrap(), &base.into(), &prime);
    }
    for (base, bits) in [(1, 1), (9, 8), (3, 64), (u64::MAX, 100)] {
        assert_eq!(
            check(
                &Base::modulo_power_of_two(&base.into(), bits).unwrap(),
                &base.into(),
                &Nat::power_of_two(bits)
            ),
            2
        );
    }
    for (base, prime, order) in [(2, 23, 11), (64, 67, 11), (4, 2039, 1019)] {
        assert_eq!(
            check(
                &Base::in_subgroup(&base.into(), &prime.into(), &order.into()).unwrap(),
                &base.into(),
                &prime.into()
            ),
            2
        );
    }
}

#[test]
fn bases_and_groups_outside_a_scheme_are_refused() {
    for (base, prime) in [(0, 23), (46, 23), (2, 561), (1, 2), (3, 0), (3, 1)] {
        assert!(Base::modulo_prime(&base.into(), &prime.into()).is_err(), "{base} modulo {prime}");
    }
    assert!(
        Base::modulo_power_of_two(&2.into(), 8).is_err()
            && Base::modulo_power_of_two(&3.into(), 0).is_err()
    );
    for (base, prime, order) in [
        (2, 67, 11),
        (1, 23, 11),
        (0, 23, 11),
        (22, 23, 11),
        (25, 23, 11),
        (2, 23, 22),
        (2, 2047, 11),
    ] {
        assert!(
            Base::in_subgroup(&base.into(), &prime.into(), &order.into()).is_err(),
            "{base}, {prime}, {order}"
        );
    }
}

#[test]
fn every_residue_is_decomposed_and_its_bits_injected() {
    for modulus in [2, 3, 8, 23, 255] {
        let ring = &Ring::new(&Nat::from(modulus));
        let values = &Vector::from_nats(
            1,
            &(0..8 * modulus).map(|x| Nat::from(x % modulus)).collect::<Vec<_>>(),
        );
        let (bits, injected) = agreed(world(modulus), |trio| async move {
            let planes = share(&trio, ring, values).await?.bits().await?;
            let lowest = Modular::inject(ring, &planes).await?[0].open().await?;
            Ok((
                Bits::open_all(&planes).await?,
                lowest.iter().map(|bit| big(&bit)).collect::<Vec<_>>(),
            ))
        });
        for (at, value) in values.iter().enumerate() {
            assert!(bits.iter().enumerate().all(|(place, plane)| plane[at] == value.bit(place)));
            assert_eq!(injected[at], value.bit(0).into());
        }
    }
}
