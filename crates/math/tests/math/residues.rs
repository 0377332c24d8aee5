use biprime_math::{Residues, WidePrime};

use super::*;

#[test]
fn residues_modulo_small_primes_are_right_and_join_again() {
    let mut rng = rng(30);
    for bits in [1, 2, 64, 1018, 2048, 8400] {
        let residues = Residues::covering(&Nat::power_of_two(bits));
        let primes = residues.primes();
        let product = big(residues.ring().modulus());
        assert_eq!(
            primes.iter().map(|prime| BigUint::from(prime.value())).product::<BigUint>(),
            product
        );
        assert!(
            product >= two_to(bits) && &product / primes[primes.len() - 1].value() < two_to(bits)
        );
        for width in [1, residues.ring().width(), residues.ring().width() + 3] {
            let numbers: Vec<Nat> = (0..20).map(|_| awkward(&mut rng, width)).collect();
            let split = residues.split(&Vector::from_nats(width, &numbers));
            let expected =
                numbers.iter().flat_map(|n| primes.iter().map(|prime| big(n) % prime.value()));
            assert!(split.iter().map(|&residue| BigUint::from(residue)).eq(expected));
            assert!(
                bigs(&residues.join(&split))
                    .into_iter()
                    .eq(numbers.iter().map(|n| big(n) % &product))
            );
        }
    }
}

#[test]
fn the_wide_primes_are_primes_and_their_fields_compute() {
    let mut rng = rng(31);
    let primes = WidePrime::covering(6400);
    assert!(primes.windows(2).all(|pair| pair[0].value() > pair[1].value()));
    for prime in &primes {
        let p = BigUint::from(prime.value());
        assert!(
            [2u8, 3, 5, 7, 11]
                .iter()
                .all(|&base| BigUint::from(base).modpow(&(&p - 1u8), &p) == two_to(0))
        );
        let edges = [0, 1, prime.value() - 1, prime.value(), u128::MAX, rng.block(), rng.block()];
        for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
            let [x, y] = [a, b].map(|n| prime.reduce(n));
            let [big_a, big_b] = [a, b].map(BigUint::from);
            assert_eq!(BigUint::from(prime.add(x, y)), (&big_a + &big_b) % &p);
            assert_eq!(BigUint::from(prime.sub(x, y)), (&big_a + 2u8 * &p - &big_b) % &p);
            assert_eq!(BigUint::from(prime.dot([(a, b); 400])), big_a * big_b * 400u32 % &p);
        }
    }
    let number = awkward(&mut rng, 99);
    let residues: Vec<u128> = primes.iter().map(|prime| prime.residue(number.words())).collect();
    assert_eq!(bigs(&WidePrime::join(&primes, &residues)), [big(&number)]);
}

#[test]
fn transposing_moves_every_bit_to_its_row() {
    let mut rng = rng(32);
    let columns = [(); 128].map(|()| [(); 12].map(|()| rng.block().to_le_bytes()));
    let bit = |bytes: &[u8], at: usize| bytes[at / 8] >> (at % 8) & 1;
    for kernel in kernels() {
        let mut rows = [[0; 16]; 512];
        kernel.transpose(&columns, 2, &mut rows);
        for (row, column) in (0..512).flat_map(|row| (0..128).map(move |column| (row, column))) {
            let place = 2 * 512 + 64 * (row % 8) + row / 8;
            assert_eq!(
                bit(&rows[row], column),
                bit(columns[column].as_flattened(), place),
                "{kernel}"
            );
        }
    }
}
