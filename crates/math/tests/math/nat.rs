use num_integer::Integer;

use super::*;

#[test]
fn operations_agree_with_num_bigint_across_widths() {
    let mut rng = rng(1);
    for round in 0..2000 {
        let a = awkward(&mut rng, 1 + round % 7);
        let b = awkward(&mut rng, 1 + round % 5);
        let x = big(&a);
        let y = big(&b);
        assert_eq!(big(&(&a + &b)), &x + &y);
        assert_eq!(big(&(&a * &b)), &x * &y);
        assert_eq!(big(&(&a << (round % 200))), &x << (round % 200));
        assert_eq!(big(&(&a >> (round % 600))), &x >> (round % 600));
        assert_eq!(a.checked_sub(&b).map(|d| big(&d)), (x >= y).then(|| &x - &y));
        assert_eq!(a.cmp(&b), x.cmp(&y));
        assert_eq!(a, a.resized(9));
        assert_eq!(a.bits() as u64, x.bits());
        assert_eq!(big(&a.gcd(&b)), x.gcd(&y));
        assert_eq!(big(&a.sqrt_vartime()), x.sqrt());
        assert_eq!(a.to_decimal_vartime(), x.to_string());
        assert_eq!(Nat::from_decimal_vartime(&x.to_string()), Some(a.clone()));
        if b.bits() > 1 {
            for (quotient, remainder) in [a.div_rem(&b), a.div_rem_vartime(&b)] {
                assert_eq!((big(&quotient), big(&remainder)), x.div_rem(&y));
            }
            assert_eq!(a.invert(&b).map(|inverse| big(&inverse)), x.modinv(&y));
            let (odd, zeros) = b.odd_part();
            assert!(odd.is_odd() && &odd << zeros == b);
        }
    }
}

#[test]
fn inverses_agree_with_num_bigint_at_every_width() {
    let mut rng = rng(2);
    for width in (1..=34).chain([48, 62, 64, 128]) {
        let bits = 64 * width;
        let ones = Nat::from_words(&vec![u64::MAX; width]);
        for modulus in [awkward(&mut rng, width), rng.below(&ones), ones.clone()] {
            let modulus = nat(&(big(&modulus) | BigUint::from(3u8))).resized(width);
            let edges = [0u8.into(), 1u8.into(), two_to(bits - 1), big(&modulus) - 1u8];
            let drawn = [awkward(&mut rng, width), rng.below(&ones), rng.below(&ones)];
            for number in edges.iter().map(nat).chain(drawn) {
                let inverse = number.invert(&modulus);
                assert_eq!(inverse.as_ref().map(big), big(&number).modinv(&big(&modulus)));
                assert!(inverse.is_none_or(|inverse| inverse.width() == width));
            }
        }
    }
}

#[test]
fn only_digits_are_decimal() {
    for text in ["", "+1", "-1", "1_000", "0x10", "1 2", "١"] {
        assert!(Nat::from_decimal_vartime(text).is_none(), "{text}");
    }
}

#[test]
fn jacobi_symbols_follow_eulers_criterion() {
    let mut rng = rng(2);
    for (first, second) in [(61, 89), (521, 1279), (1279, 2203), (2281, 3217)] {
        let primes = [two_to(first) - 1u8, two_to(second) - 1u8];
        let modulus = nat(&(&primes[0] * &primes[1]));
        for _ in 0..6 {
            let value = rng.below(&modulus);
            let legendre =
                |p: &BigUint| if big(&value).modpow(&(p >> 1), p).bits() == 1 { 1 } else { -1 };
            assert_eq!(value.jacobi_vartime(&modulus), legendre(&primes[0]) * legendre(&primes[1]));
        }
        assert_eq!(nat(&primes[0]).jacobi_vartime(&modulus), 0);
    }
}

#[test]
fn secrets_are_not_printed() {
    let printed = format!("{:?}{:?}{:?}", Nat::from(7), Vector::zeros(1, 1), Seed::for_tests(0));
    assert_eq!(printed, "<secret>".repeat(3));
}

#[test]
fn sampling_is_uniform_and_in_range() {
    let mut rng = rng(3);
    // Three halves of 2^64: the top word is 1 for a third of the draws.
    let bound = Nat::from_words(&[1 << 63, 1]);
    let draws = rng.vector_below(&bound, 30_000);
    assert!(draws.is_below(&bound));
    let high = draws.rows().filter(|row| row[1] == 1).count();
    assert!((9_600..10_400).contains(&high), "{high}");
}

#[test]
fn small_jacobi_symbols_match_their_definition() {
    let legendre = |a: u64, p: u64| match (a % p, (1..p).any(|x| x * x % p == a % p)) {
        (0, _) => 0,
        (_, true) => 1,
        (_, false) => -1,
    };
    for modulus in (1..200).step_by(2) {
        for value in 0..300 {
            let mut rest = modulus;
            let mut expected = 1;
            while let Some(prime) = (3..=rest).find(|d| rest % d == 0) {
                rest /= prime;
                expected *= legendre(value, prime);
            }
            assert_eq!(Nat::from(value).jacobi_vartime(&Nat::from(modulus)), expected);
        }
    }
}
