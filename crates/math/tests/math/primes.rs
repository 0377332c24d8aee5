use std::collections::BTreeMap;

use biprime_math::{Smooth, TRIAL_DIVISION_LIMIT, prime_rings_above};
use num_integer::Integer;

use super::*;

fn odd_primes_below(bound: u64) -> Vec<u64> {
    let is_prime = |n: &u64| (3..=n.isqrt()).step_by(2).all(|d| !n.is_multiple_of(&d));
    (3..bound).step_by(2).filter(is_prime).collect()
}

#[test]
fn every_fixed_prime_passes_miller_rabin() {
    for width in 1..=68 {
        let rings = prime_rings_above(&Nat::power_of_two(64 * width - 1));
        assert!(rings[0].modulus() < rings[1].modulus() && rings[1].width() == width);
        for ring in rings {
            let prime = big(ring.modulus());
            let minus_one = &prime - 1u8;
            let twos = minus_one.trailing_zeros().unwrap();
            // The table was found with base 2.
            let first = BigUint::from(3u8).modpow(&(&minus_one >> twos), &prime);
            let squares = std::iter::successors(Some(first.clone()), |x| Some(x * x % &prime));
            assert!(first.bits() == 1 || squares.take(twos as usize).any(|x| x == minus_one));
        }
    }
}

#[test]
fn fixed_primes_exceed_a_bound_that_lies_among_them() {
    let [smaller, _] = prime_rings_above(&Nat::from(5));
    assert_eq!(prime_rings_above(smaller.modulus())[0].width(), 2);
}

#[test]
fn trial_division_finds_every_prime_and_nothing_else() {
    let primes = odd_primes_below(TRIAL_DIVISION_LIMIT);
    let cofactor = two_to(89) - 1u8;
    let multiples: Vec<Nat> = primes.iter().map(|&prime| nat(&(&cofactor * prime))).collect();
    for kernel in kernels() {
        // The others are slower, and their packs are all alike.
        let stride = if kernel.to_string() == "avx512-ifma" { 1 } else { 23 };
        let numbers = Vector::from_nats(2, multiples.iter().step_by(stride));
        let found = kernel.small_factors_vartime(&numbers, TRIAL_DIVISION_LIMIT);
        assert!(found.into_iter().eq(primes.iter().step_by(stride).copied().map(Some)));

        let beyond = nat(&((two_to(1279) - 1u8) * 1_048_583u32));
        let found = kernel.small_factors_vartime(&Vector::from_nats(21, [&beyond]), 1 << 20);
        assert_eq!(found, [None]);
    }
}

#[test]
fn trial_division_gives_the_least_factor_below_the_bound() {
    let mut rng = rng(10);
    let numbers: Vec<Nat> = (0..400).map(|_| awkward(&mut rng, 32)).collect();
    for bound in [0, 3, 4, 7, 8, 5000] {
        let primes = odd_primes_below(bound);
        let least = |n: &Nat| primes.iter().copied().find(|&p| big(n).is_multiple_of(&p.into()));
        let expected: Vec<_> = numbers.iter().map(least).collect();
        for kernel in kernels() {
            assert_eq!(
                kernel.small_factors_vartime(&Vector::from_nats(32, &numbers), bound),
                expected
            );
        }
    }
}

#[test]
fn the_smooth_modulus_is_the_largest_within_its_limit() {
    for (limit, expected) in [(3, 3), (14, 3), (15, 15), (1154, 105), (1155, 1155)] {
        assert_eq!(*Smooth::up_to(&Nat::from(limit)).ring().modulus(), Nat::from(expected));
    }
    let smooth = Smooth::up_to(&Nat::power_of_two(1018));
    assert!(smooth.primes().eq(odd_primes_below(740)));
    let product = big(smooth.ring().modulus());
    let units = smooth.random_units(&mut rng(11), 300);
    assert!(bigs(&units).iter().all(|unit| unit < &product && unit.gcd(&product).bits() == 1));
}

#[test]
fn random_units_are_uniform_across_word_sized_factors() {
    // 5 and 59 lie in different words; there are 4 * 58 pairs of non-zero residues.
    let units = Smooth::up_to(&Nat::power_of_two(200)).random_units(&mut rng(12), 232 * 200);
    let mut counts = BTreeMap::new();
    bigs(&units).iter().for_each(|unit| *counts.entry(unit % 295u32).or_insert(0.0) += 1.0);
    assert_eq!(counts.len(), 232);
    let chi_square: f64 = counts.values().map(|count: &f64| (count - 200.0).powi(2) / 200.0).sum();
    assert!(chi_square < 320.0, "{chi_square}");
}

#[test]
fn only_a_true_odd_factor_is_confirmed() {
    let mut rng = rng(13);
    let numbers: Vec<Nat> = (0..50).map(|_| &awkward(&mut rng, 4) * 210).collect();
    let vector = Vector::from_nats(5, &numbers);
    for (index, number) in numbers.iter().enumerate() {
        for factor in 0..200 {
            let expected =
                factor > 1 && factor % 2 == 1 && big(number).is_multiple_of(&factor.into());
            assert_eq!(vector.has_odd_factor_vartime(index, factor), expected);
        }
    }
}
