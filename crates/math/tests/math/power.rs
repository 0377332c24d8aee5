use biprime_math::{Power, PowerOfTwo, Ring};

use super::*;

/// Checks (base, exponent, modulus) cases, and the same with base 2, on every kernel.
fn check(cases: &[[BigUint; 3]], exponent_bits: usize) {
    let numbers: Vec<[Nat; 3]> = cases.iter().map(|case| case.each_ref().map(nat)).collect();
    let general: Vec<_> =
        numbers.iter().map(|[base, exponent, modulus]| Power { base, exponent, modulus }).collect();
    let of_two: Vec<_> =
        numbers.iter().map(|[_, exponent, modulus]| PowerOfTwo { exponent, modulus }).collect();
    let expected: Vec<_> = cases.iter().map(|[b, e, m]| b.modpow(e, m)).collect();
    let expected_of_two: Vec<_> = cases.iter().map(|[_, e, m]| two_to(1).modpow(e, m)).collect();
    for kernel in kernels() {
        let results = kernel.powers(&general, exponent_bits);
        assert_eq!(results.iter().map(big).collect::<Vec<_>>(), expected, "{kernel}");
        let results = kernel.powers_of_two(&of_two, exponent_bits);
        assert_eq!(results.iter().map(big).collect::<Vec<_>>(), expected_of_two, "{kernel}");
    }
}

#[test]
fn random_powers_agree_with_num_bigint() {
    let mut rng = rng(8);
    for (bits, exponent_bits, count) in [
        (64, 64, 1),
        (512, 512, 19),
        (1024, 1024, 8),
        (2048, 1024, 9),
        (3072, 200, 6),
        (4096, 99, 5),
    ] {
        let mut draw = |bits| big(&rng.below(&Nat::power_of_two(bits)));
        let case = |_| [draw(bits), draw(exponent_bits), draw(bits) | two_to(bits - 1) | two_to(0)];
        check(&(0..count).map(case).collect::<Vec<_>>(), exponent_bits);
    }
}

#[test]
fn batches_of_every_length_keep_their_order() {
    let mut rng = rng(22);
    let mut draw = || big(&awkward(&mut rng, 2));
    let cases: Vec<_> = (0..17).map(|_| [draw(), draw(), draw() | two_to(0)]).collect();
    (0..=cases.len()).for_each(|len| check(&cases[..len], 128));
}

#[test]
fn edge_values_agree_with_num_bigint() {
    // Around the lengths at which a kernel takes another block, or its columns are fullest.
    let short = [2, 52, 64, 141, 142, 512, 513, 516, 517, 520, 1036, 1037, 1736];
    for bits in short.into_iter().chain([2048, 2076, 2077, 2096, 2796, 3496, 4096, 7136]) {
        let mut cases = Vec::new();
        for m in [two_to(bits) - 1u8, two_to(bits - 1) + 1u8] {
            for base in [BigUint::ZERO, two_to(0), &m - 1u8, &m - 2u8, m.clone(), &m * &m + 5u8] {
                for exponent in [BigUint::ZERO, two_to(0), two_to(69), two_to(70) - 1u8] {
                    cases.push([base.clone(), exponent, m.clone()]);
                }
            }
        }
        check(&cases, 70);
    }
}

#[test]
fn the_fullest_columns_do_not_overflow() {
    let mut rng = rng(23);
    // The longest moduli for limbs of 29, 28 and 27 bits, and the widths in use beyond them.
    for bits in [866, 867, 3496, 3497, 4096, 8192, 13766, 16384] {
        let ones = two_to(bits) - 1u8;
        let mut draw = || big(&awkward(&mut rng, bits.div_ceil(64))) & &ones | two_to(0);
        let mut cases = Vec::new();
        for m in [ones.clone(), two_to(bits - 1) + 1u8, draw(), draw() | two_to(bits - 1)] {
            cases.push([&m - 1u8, two_to(6) - 1u8, m.clone()]);
            cases.push([draw(), BigUint::from(0b101110u8), m]);
        }
        check(&cases, 6);
    }
}

#[test]
fn lanes_take_moduli_of_different_lengths() {
    let mut rng = rng(9);
    let mut draw = |width| big(&awkward(&mut rng, width));
    let cases: Vec<_> =
        (1..=40).map(|w| [draw(w), draw(13), draw(w * 7 % 33 + 1) | two_to(0)]).collect();
    check(&cases, 13 * 64);
}

#[test]
fn degenerate_powers_are_fully_reduced() {
    let cases = [[3u8, 2, 9], [3, 0, 9], [5, 3, 1], [0, 0, 1], [6, 3, 27]];
    check(&[cases; 4].concat().iter().map(|case| case.map(BigUint::from)).collect::<Vec<_>>(), 2);
    check(&vec![[7u8, 0, 11].map(BigUint::from); 9], 0);
    check(&[], 5);
}

#[test]
fn tables_of_powers_agree_with_num_bigint() {
    let mut rng = rng(21);
    for (bits, exponent_bits, count) in [(64, 1, 1), (512, 383, 9), (2048, 63, 5)] {
        let modulus = &(&rng.below(&Nat::power_of_two(bits - 1)) << 1) + 1;
        let ring = biprime_math::Ring::new(&modulus);
        let bases: Vec<Nat> = ring.random(&mut rng, count).iter().collect();
        let all_ones = nat(&(two_to(exponent_bits) - 1u8));
        let exponents = [Nat::from(0), rng.below(&Nat::power_of_two(exponent_bits)), all_ones];
        let row = |base| exponents.each_ref().map(|e| big(base).modpow(&big(e), &big(&modulus)));
        let expected: Vec<BigUint> = bases.iter().flat_map(row).collect();
        for kernel in kernels() {
            assert_eq!(
                bigs(&kernel.power_table(&ring, &bases, &exponents, exponent_bits)),
                expected
            );
            assert_eq!(
                bigs(&kernel.power_table_vartime(&ring, &bases, &exponents, exponent_bits)),
                expected
            );
        }
    }
}

#[test]
fn products_of_powers_agree_with_num_bigint() {
    let mut rng = rng(25);
    for (bits, count) in [(64, 0), (65, 1), (1024, 7), (200, 8), (512, 40), (130, 600)] {
        let mut draw = |bits| big(&rng.below(&Nat::power_of_two(bits)));
        let modulus = draw(bits) | two_to(bits - 1) | two_to(0);
        let terms = Vec::from_iter((0..count).map(|at| [draw(bits + 9), draw(at * 37 % 150)]));
        let powers = terms.iter().map(|[base, exponent]| base.modpow(exponent, &modulus));
        let expected = powers.fold(two_to(0), |product, power| product * power % &modulus);

        let terms = Vec::from_iter(terms.iter().map(|term| term.each_ref().map(nat)));
        let terms = Vec::from_iter(terms.iter().map(|[base, exponent]| (base, exponent)));
        for kernel in kernels() {
            let found = kernel.product_of_powers_vartime(&Ring::new(&nat(&modulus)), &terms);
            assert_eq!(big(&found), expected, "{kernel}, {count} terms");
        }
    }
}
