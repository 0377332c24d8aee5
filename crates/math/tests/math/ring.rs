use biprime_math::Ring;

use super::*;

/// Moduli of every shape that reduction treats apart, and awkward ones.
fn moduli() -> Vec<BigUint> {
    let mut rng = rng(4);
    let mut moduli: Vec<BigUint> = [1u64, 2, 3, 65537, u64::MAX].map(BigUint::from).into();
    for width in [1, 2, 3, 4, 5, 16, 33] {
        let power = two_to(64 * width);
        moduli.extend([0u64, 1, 189, 1 << 32, (1 << 32) + 1].map(|offset| &power - offset));
        moduli.push(power + 1u8);
        moduli.extend((0..12).map(|_| big(&awkward(&mut rng, width)) + 2u8));
    }
    moduli
}

fn operands(ring: &Ring, rng: &mut Rng) -> Vector {
    let modulus = big(ring.modulus());
    let mut numbers = vec![&modulus - 1u8, &modulus - 1u8, BigUint::ZERO];
    numbers.extend((0..30).map(|_| big(&awkward(rng, ring.width())) % &modulus));
    numbers.swap(1, rng.word_up_to(5) as usize + 1);
    Vector::from_nats(ring.width(), &numbers.iter().map(nat).collect::<Vec<_>>())
}

#[test]
fn arithmetic_agrees_with_num_bigint() {
    let mut rng = rng(5);
    for m in moduli() {
        let ring = Ring::new(&nat(&m));
        let a = operands(&ring, &mut rng);
        let b = operands(&ring, &mut rng);
        let expected = |f: &dyn Fn(&BigUint, &BigUint) -> BigUint| -> Vec<BigUint> {
            bigs(&a).iter().zip(&bigs(&b)).map(|(x, y)| f(x, y) % &m).collect()
        };
        let mut sum = a.clone();
        let mut difference = a.clone();
        ring.add(&mut sum, &b);
        ring.sub(&mut difference, &b);
        assert_eq!(bigs(&sum), expected(&|x, y| x + y));
        assert_eq!(bigs(&difference), expected(&|x, y| x + &m - y));
        assert_eq!(bigs(&ring.mul(&a, &b)), expected(&|x, y| x * y), "modulo {m}");
        let products = ring.sum_of_products(&[(&a, &b), (&a, &a), (&b, &b)]);
        assert_eq!(bigs(&products), expected(&|x, y| x * y + x * x + y * y));
        let coefficients: Vec<Vector> = (0..16).map(|i| [&a, &b][i % 2].clone()).collect();
        let even_powers: BigUint = (0..8).map(|i| BigUint::from(31u8).pow(2 * i)).sum();
        let values = ring.evaluate(&coefficients, 31);
        assert_eq!(bigs(&values), expected(&|x, y| (x + y * 31u8) * &even_powers));
        let power = ring.pow_vartime(&a.get(5), &Nat::from(65537));
        assert_eq!(big(&power), big(&a.get(5)).modpow(&65537u32.into(), &m));
    }
}

#[test]
fn numbers_of_any_width_reduce() {
    let mut rng = rng(6);
    for m in moduli() {
        let ring = Ring::new(&nat(&m));
        for width in (1..12).chain([16, 17, 32, 33, 34, 66, 67, 68, 140]) {
            let mut numbers: Vec<Nat> = (0..4).map(|_| awkward(&mut rng, width)).collect();
            let top = two_to(64 * width) - 1u8;
            numbers.extend([nat(&top), nat(&(&top - &top % &m))]);
            let reduced = ring.reduce(&Vector::from_nats(width, &numbers));
            let expected: Vec<BigUint> = numbers.iter().map(|number| big(number) % &m).collect();
            assert_eq!(bigs(&reduced), expected, "{width} words modulo {m}");
        }
    }
}

#[test]
fn long_vectors_keep_their_order_across_threads() {
    let ring = Ring::new(&nat(&(two_to(1000) + 7u8)));
    let numbers = ring.random(&mut rng(7), 1500);
    let expected: Vec<_> = bigs(&numbers).iter().map(|x| x * x % big(ring.modulus())).collect();
    assert_eq!(bigs(&ring.mul(&numbers, &numbers)), expected);
}

#[test]
fn a_batch_inverts_only_if_all_are_units() {
    for m in [35u64, 64, 65537] {
        let ring = Ring::new(&Nat::from(m));
        let units = Vector::from_nats(1, &[1, 3, 9, 33].map(Nat::from));
        let products = ring.mul(&units, &ring.invert_vartime(&units).unwrap());
        assert!(products.iter().all(|product| product.is_one()));
        let spoiled = Vector::from_nats(1, &[3, if m == 65537 { 0 } else { 14 }].map(Nat::from));
        assert!(ring.invert_vartime(&spoiled).is_none());
    }
}
