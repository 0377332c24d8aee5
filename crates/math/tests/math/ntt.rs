//! Word-sized fields and their transforms, against arithmetic on `u128`.

use biprime_math::{Field, Ntt, Rng};
use num_bigint::BigUint;

use crate::rng;

const LARGEST_INPUT: u64 = (1 << Field::BITS) - 1;

/// The largest prime, which leaves the least room, and a smaller one, on every path.
fn fields() -> Vec<Field> {
    let fields = Field::largest(256);
    [fields[0], fields[255]].into_iter().flat_map(Field::on_every_path).collect()
}

/// `a * b + c`.
fn mul_add(field: Field, a: u64, b: u64, c: u64) -> u64 {
    ((u128::from(a) * u128::from(b) + u128::from(c)) % u128::from(field.prime())) as u64
}

fn random(field: Field, rng: &mut Rng, len: usize) -> Vec<u64> {
    let mut values = vec![0; len];
    field.fill_random(rng, &mut values);
    values
}

fn edges(field: Field) -> [u64; 6] {
    let prime = field.prime();
    [0, 1, prime / 2, prime / 2 + 1, prime - 2, prime - 1]
}

/// Residues of which half are at an edge.
fn awkward(field: Field, rng: &mut Rng, len: usize) -> Vec<u64> {
    let edges = edges(field);
    let values = random(field, rng, len);
    values.into_iter().map(|x| edges.get((x % 12) as usize).copied().unwrap_or(x)).collect()
}

fn extremes(field: Field, rng: &mut Rng, len: usize) -> Vec<Vec<u64>> {
    let top = field.prime() - 1;
    vec![
        vec![0; len],
        vec![top; len],
        vec![top / 2; len],
        (0..len).map(|index| top * (index as u64 & 1)).collect(),
        (0..len).map(|index| top * u64::from(index.count_ones() & 1)).collect(),
        (0..len).map(|index| top * u64::from(index < len / 2)).collect(),
        awkward(field, rng, len),
        random(field, rng, len),
    ]
}

fn changed(values: &[u64], change: impl FnOnce(&mut [u64])) -> Vec<u64> {
    let mut values = values.to_vec();
    change(&mut values);
    values
}

fn evaluate(field: Field, coefficients: &[u64], point: u64) -> u64 {
    coefficients.iter().rev().fold(0, |sum, &coefficient| mul_add(field, sum, point, coefficient))
}

#[test]
fn the_largest_primes_are_found_and_none_is_skipped() {
    let is_prime = |&number: &u64| {
        crypto_primes::is_prime(crypto_primes::Flavor::Any, &crypto_bigint::U64::from(number))
    };
    let candidates = (1..1 << 30).rev().map(|multiple: u64| (multiple << 20) + 1);
    let primes: Vec<_> = Field::largest(256).into_iter().map(Field::prime).collect();
    assert_eq!(primes, candidates.filter(is_prime).take(256).collect::<Vec<_>>());
}

#[test]
fn scalars_agree_with_wide_arithmetic() {
    let rng = &mut rng(1);
    for field in Field::largest(256).into_iter().step_by(51) {
        let prime = field.prime();
        let values = [&edges(field)[..], &random(field, rng, 40)].concat();
        for &a in &values {
            for &b in &values {
                assert_eq!(field.add(a, b), (a + b) % prime);
                assert_eq!(field.sub(a, b), (a + prime - b) % prime);
                assert_eq!(field.mul(a, b), mul_add(field, a, b, 0));
            }
            assert_eq!(field.neg(a), (prime - a) % prime);
            assert_eq!(field.signed(a as i64), a);
            assert_eq!(field.signed(-(a as i64)), field.neg(a));
            assert_eq!(field.mul(a, field.invert_vartime(a)), u64::from(a != 0));
            let exponent = rng.word();
            let power = BigUint::from(a).modpow(&exponent.into(), &prime.into());
            assert_eq!(BigUint::from(field.pow_vartime(a, exponent)), power);
        }
    }
}

#[test]
fn numbers_of_any_length_are_reduced() {
    let rng = &mut rng(2);
    for field in Field::largest(256).into_iter().step_by(51) {
        let prime = u128::from(field.prime());
        for shift in 0..128 {
            let multiple = (rng.block() >> shift) / prime * prime;
            for wide in
                [u128::MAX >> shift, rng.block() >> shift, multiple, multiple.wrapping_sub(1)]
            {
                assert_eq!(u128::from(field.reduce_wide(wide)), wide % prime);
                assert_eq!(field.reduce(wide as u64), wide as u64 % field.prime());
            }
        }
        for len in 0..40 {
            for words in [vec![u64::MAX; len], changed(&vec![0; len], |words| rng.fill(words))] {
                let step = |rest: u128, &word: &u64| (rest << 64 | u128::from(word)) % prime;
                assert_eq!(u128::from(field.residue(&words)), words.iter().rev().fold(0, step));
            }
        }
    }
}

#[test]
fn random_residues_are_the_low_bits_of_the_stream_unless_too_large() {
    // This prime is far enough from 2^50 for some draws to be rejected.
    let field = Field::largest(2000)[1999];
    let len = 1 << 18;
    let mut stream = rng(3);
    let mut expected: Vec<_> = (0..len).map(|_| stream.word() & LARGEST_INPUT).collect();
    let mut rejected = 0;
    for value in expected.iter_mut().filter(|value| **value >= field.prime()) {
        *value = stream.word_up_to(field.prime() - 1);
        rejected += 1;
    }
    assert!(rejected > 0);
    assert!(random(field, &mut rng(3), len) == expected);
}

#[test]
fn slices_agree_with_wide_arithmetic() {
    let rng = &mut rng(4);
    for field in fields() {
        let minus_one = field.prime() - 1;
        for len in (0..42).chain([2500]) {
            let each = |value: &dyn Fn(usize) -> u64| (0..len).map(value).collect::<Vec<_>>();
            for x in extremes(field, rng, len) {
                let start = awkward(field, rng, len);
                let y = awkward(field, rng, len);
                let sum = changed(&start, |sum| field.add_to(sum, &x));
                assert_eq!(sum, each(&|i| mul_add(field, x[i], 1, start[i])));
                let difference = changed(&start, |difference| field.sub_from(difference, &x));
                assert_eq!(difference, each(&|i| mul_add(field, x[i], minus_one, start[i])));
                let product = changed(&start, |product| field.multiply(product, &x));
                assert_eq!(product, each(&|i| mul_add(field, x[i], start[i], 0)));
                let sum = changed(&start, |sum| field.add_products(sum, &x, &y));
                assert_eq!(sum, each(&|i| mul_add(field, x[i], y[i], start[i])));
                for y in [&x, &y] {
                    let dot = (0..len).fold(0, |sum, i| mul_add(field, x[i], y[i], sum));
                    assert_eq!(field.dot(&x, y), dot);
                }
            }
        }
    }
}

#[test]
fn scaling_takes_numbers_above_the_prime() {
    let rng = &mut rng(5);
    for field in fields() {
        let mut x = awkward(field, rng, 203);
        for value in x.iter_mut().step_by(3) {
            let above = field.prime() + rng.word_up_to(LARGEST_INPUT - field.prime());
            *value = [field.prime(), above, LARGEST_INPUT][rng.word_up_to(2) as usize];
        }
        for factor in edges(field).into_iter().chain(random(field, rng, 20)) {
            let start = awkward(field, rng, x.len());
            let scaled = changed(&x, |values| field.scale(values, factor));
            let sum = changed(&start, |sum| field.add_scaled(sum, &x, factor));
            for (i, &x) in x.iter().enumerate() {
                assert_eq!(scaled[i], mul_add(field, x, factor, 0));
                assert_eq!(sum[i], mul_add(field, x, factor, start[i]));
            }
        }
    }
}

#[test]
fn points_are_the_odd_powers_of_one_root_in_bit_reversed_order() {
    let field = Field::largest(1)[0];
    let root = Ntt::new(field, 1 << 19).point(0);
    assert_eq!(field.pow_vartime(root, 1 << 19), field.prime() - 1);
    let ntt = Ntt::new(field, 256);
    for index in 0..=u8::MAX {
        let exponent = (2 * u64::from(index.reverse_bits()) + 1) << 11;
        assert_eq!(ntt.point(index.into()), field.pow_vartime(root, exponent));
    }
}

#[test]
fn forward_evaluates_at_every_point() {
    let rng = &mut rng(6);
    for field in fields() {
        for ntt in [64, 128, 256].map(|len| Ntt::new(field, len)) {
            for coefficients in extremes(field, rng, ntt.len()) {
                let values = changed(&coefficients, |values| ntt.forward(values));
                for (index, &value) in values.iter().enumerate() {
                    assert_eq!(value, evaluate(field, &coefficients, ntt.point(index)));
                }
            }
        }
    }
}

#[test]
fn products_of_values_are_negacyclic_products() {
    let rng = &mut rng(7);
    for field in fields() {
        let ntt = Ntt::new(field, 512);
        let mut a = awkward(field, rng, 512);
        let mut b = random(field, rng, 512);
        let mut expected = vec![0; 512];
        for (i, &a) in a.iter().enumerate() {
            for (j, &b) in b.iter().enumerate() {
                let b = if i + j < 512 { b } else { field.prime() - b };
                expected[(i + j) % 512] = mul_add(field, a, b, expected[(i + j) % 512]);
            }
        }
        ntt.forward(&mut a);
        ntt.forward(&mut b);
        field.multiply(&mut a, &b);
        ntt.inverse(&mut a);
        assert_eq!(a, expected);
    }
}

#[test]
fn all_paths_agree_and_invert_at_every_length() {
    let rng = &mut rng(8);
    let field = Field::largest(1)[0];
    for len in (6..=19).map(|log| 1 << log) {
        let portable = Ntt::new(field.portable(), len);
        let vector_fields = field.on_every_path().into_iter().skip(1);
        let ntts: Vec<_> = vector_fields.map(|field| Ntt::new(field, len)).collect();
        let inputs =
            if len <= 1 << 14 { extremes(field, rng, len) } else { vec![awkward(field, rng, len)] };
        for input in inputs {
            let values = changed(&input, |values| portable.forward(values));
            let coefficients = changed(&input, |values| portable.inverse(values));
            let index = rng.word_up_to(len as u64 - 1) as usize;
            assert_eq!(values[index], evaluate(field, &input, portable.point(index)));
            assert!(changed(&values, |values| portable.inverse(values)) == input);
            for ntt in &ntts {
                let case = format!("{len} on {:?}", ntt.field());
                assert!(changed(&input, |values| ntt.forward(values)) == values, "{case}");
                assert!(changed(&input, |values| ntt.inverse(values)) == coefficients, "{case}");
                assert!(changed(&values, |values| ntt.inverse(values)) == input, "{case}");
                assert!(changed(&coefficients, |values| ntt.forward(values)) == input, "{case}");
            }
        }
    }
}

#[test]
#[should_panic(expected = "no transform has length")]
fn a_transform_longer_than_the_root_allows_is_refused() {
    Ntt::new(Field::largest(1)[0], 1 << 20);
}

#[test]
#[should_panic(expected = "left == right")]
fn slices_of_different_lengths_are_refused() {
    Field::largest(1)[0].add_to(&mut [0; 8], &[0; 9]);
}
