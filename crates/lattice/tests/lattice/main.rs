//! The encryption at its limits, judged by `num-bigint`. Triples are tested through `mpc` and
//! `keygen`.

#![allow(clippy::unwrap_used)]

use biprime_lattice::{
    BUCKET_BITS, Buckets, Lattice, MASK_BITS, Message, PARTY_BITS, Planes, Publics, Runs, Secret,
    Secrets, SlotSeeds, Sum,
};
use biprime_math::{Nat, Seed, Vector, Wiped};
use num_bigint::BigUint;

fn big(number: &Nat) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes_vartime())
}

fn ones(bits: usize) -> BigUint {
    (BigUint::from(1u8) << bits) - 1u8
}

fn everywhere(number: &BigUint) -> Planes {
    let degree = Lattice::standard().degree();
    let numbers = Vector::repeat(&Nat::from_be_bytes(&number.to_bytes_be()), degree);
    Planes::of([&numbers].into_iter(), number.bits().max(1) as usize, degree)
}

fn primes() -> Vec<u64> {
    Lattice::standard().transforms().iter().map(|ntt| ntt.field().prime()).collect()
}

/// The sum of the decryption shares of 4,096 parties that all have the same secrets.
fn of_the_most_parties(secret: impl Fn(Secret) -> Planes) -> Sum {
    let lattice = Lattice::standard();
    let mut publics = Publics::new(lattice, Seed::for_tests(1));
    let total = |message| {
        let sum = Sum::new(lattice, 1);
        sum.add(&publics.messages(&[message], &secret)).unwrap();
        (0..PARTY_BITS).for_each(|_| sum.add(&sum.to_bytes()).unwrap());
        publics.learn(sum.to_bytes().into(), 1).unwrap();
        sum
    };
    Message::ALL.map(total).into_iter().next_back().unwrap()
}

/// Noise at the ends of the ranges that the proofs allow, with signs that all add up.
fn loudest(secret: Secret, flood: &BigUint) -> Planes {
    let small = |digit| Planes::single(Wiped::from_fn(Lattice::standard().degree(), |_| digit), 64);
    match secret {
        Secret::Key | Secret::Blinding => small(3),
        Secret::KeyError | Secret::CiphertextError => small(0),
        Secret::ProductError => small(63),
        Secret::B => everywhere(&ones(secret.bits())),
        Secret::Flood => everywhere(flood),
        Secret::A | Secret::Z => everywhere(&BigUint::ZERO),
    }
}

#[test]
fn the_modulus_is_within_the_standards_table_for_128_bits() {
    let modulus: BigUint = primes().into_iter().product();
    assert_eq!((Lattice::standard().degree(), modulus.bits()), (32_768, 800));
    assert_eq!([514, 2048].map(|bits| Lattice::for_modulus(bits).degree()), [32_768; 2]);
}

#[test]
fn the_worst_noise_is_drowned_and_still_decrypts() {
    let lattice = Lattice::standard();
    let bytes = of_the_most_parties(|secret| loudest(secret, &BigUint::ZERO)).to_bytes();
    let modulus: BigUint = primes().into_iter().product();
    let last_coefficient = lattice.transforms().iter().enumerate().map(|(index, ntt)| {
        let mut row = lattice.row(&bytes, index);
        let prime = BigUint::from(ntt.field().prime());
        ntt.inverse(&mut row);
        let others = &modulus / &prime;
        others.modinv(&prime).unwrap() * others * row[lattice.degree() - 1]
    });
    let noise = &modulus - last_coefficient.sum::<BigUint>() % &modulus;
    // Over all 2^15 coefficients, a flood of 480 bits leaves 120.
    assert_eq!(noise.bits(), 345);

    for flood in [BigUint::ZERO, ones(480)] {
        assert!(of_the_most_parties(|secret| loudest(secret, &flood)).decrypt().is_zero());
    }
}

#[test]
fn the_largest_products_and_masks_fit_a_slot() {
    let factor = ones(BUCKET_BITS);
    let mask = ones(MASK_BITS);
    let slots = of_the_most_parties(|secret| match secret {
        Secret::A => everywhere(&factor),
        Secret::B => Lattice::standard().interpolate(&everywhere(&factor)),
        Secret::Z => everywhere(&mask),
        _ => loudest(secret, &ones(480)),
    });
    let expected = (&factor << PARTY_BITS).pow(2) + (mask << PARTY_BITS);
    assert!(slots.decrypt().iter().all(|slot| big(&slot) == expected));
}

#[test]
fn keys_are_ternary_and_errors_as_wide_as_the_standard_assumes() {
    let secrets = Secrets { lattice: Lattice::standard(), seed: &Seed::for_tests(2), triples: &[] };
    let mut seen = Vec::new();
    for (secret, most, variance) in [
        (Secret::Key, 1.0, 2.0 / 3.0),
        (Secret::Blinding, 1.0, 2.0 / 3.0),
        (Secret::KeyError, 21.0, 10.5),
        (Secret::CiphertextError, 21.0, 10.5),
        (Secret::ProductError, 21.0, 10.5),
    ] {
        let digits = secrets.get(secret).digits()[0].to_vec();
        let values: Vec<f64> = digits.iter().map(|&x| x as f64 - secret.offset() as f64).collect();
        let mean = |power| values.iter().map(|x| x.powi(power)).sum::<f64>() / values.len() as f64;
        assert!(values.iter().all(|x| x.abs() <= most) && mean(1).abs() < 0.1, "{secret:?}");
        assert!((mean(2) / variance - 1.0).abs() < 0.03 && !seen.contains(&digits), "{secret:?}");
        seen.push(digits);
    }
    let flood = secrets.get(Secret::Flood);
    let lengths = flood.digits().iter().map(|plane| plane.iter().max().unwrap().ilog2() + 1);
    assert_eq!(lengths.sum::<u32>(), 480);
}

#[test]
fn a_value_that_is_not_reduced_is_refused() {
    let lattice = Lattice::for_tests(64);
    let mut bytes = vec![0; lattice.polynomial_bytes()];
    let last = bytes.len() - 7;
    let prime = lattice.transforms().last().unwrap().field().prime();
    for (value, fits) in [(prime - 1, true), (prime, false), (1 << 55, false)] {
        bytes[last..].copy_from_slice(&value.to_le_bytes()[..7]);
        assert_eq!(Sum::new(lattice, 1).add(&bytes).is_ok(), fits);
    }
    assert!(Sum::new(lattice, 1).add(&bytes[7..]).is_err());
}

#[test]
fn buckets_cover_what_is_asked_and_join_again() {
    for bits in [1, 83, 84, 168, 1036, 20_000] {
        let buckets = Buckets::covering(bits);
        let number = Vector::repeat(&Nat::from_be_bytes(&ones(bits).to_bytes_be()), 1);
        let residues: Vec<_> = buckets.rings().iter().map(|ring| ring.reduce(&number)).collect();
        assert_eq!(big(&buckets.join(&residues).get(0)), ones(bits));
    }
}

/// The tests above show that these widths are enough. This one shows that they are drawn.
#[test]
fn floods_and_masks_are_drawn_at_their_full_width() {
    let seed = Seed::for_tests(1);
    let runs = Runs::each(Buckets::covering(100).rings(), 50);
    let (triples, _) = SlotSeeds::new(&seed, &runs).expand(&runs);
    let secrets = Secrets { lattice: Lattice::standard(), seed: &seed, triples: &triples };
    let longest = |secret| secrets.get(secret).to_vector().iter().map(|number| number.bits()).max();
    assert_eq!(longest(Secret::Flood), Some(480));
    assert_eq!(longest(Secret::Z), Some(2 * (84 + 12) + 95));
}
