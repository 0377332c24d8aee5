use biprime_math::{Residues, Ring, Vector};
use biprime_ot::{gilboa, noisy};

use super::*;

#[test]
fn shares_modulo_small_primes_add_up_to_the_products() {
    let residues = &Residues::below(2100);
    for rows in [0, 1, 2, 37] {
        let inputs =
            &[1, 2].map(|seed| residues.split(&residues.ring().random(&mut rng(seed), rows)));
        let run = linked(Simulator::seeded(2, 1), |me, session, link| async move {
            gilboa::multiply(&session, &link, residues.primes(), &inputs[me]).await
        });
        let shares = run.outputs().unwrap();
        for (at, prime) in residues.primes().iter().cycle().take(inputs[0].len()).enumerate() {
            let [x, y, a, b] =
                [&inputs[0], &inputs[1], &shares[0], &shares[1]].map(|all| u32::from(all[at]));
            assert_eq!((a + b) % u32::from(prime.value()), x * y % u32::from(prime.value()));
        }
    }
}

#[test]
fn full_width_shares_add_up_to_both_cross_products() {
    let ring = &Ring::new(&Nat::power_of_two(200));
    let inputs =
        &[1, 2, 3, 4].map(|seed| ring.reduce(&rng(seed).vector_below(&Nat::power_of_two(100), 3)));
    let run = linked(Simulator::seeded(2, 2), |me, session, link| async move {
        gilboa::multiply_full_width(&session, &link, ring, 100, &inputs[me], &inputs[2 + me]).await
    });
    let shares = run.outputs().unwrap();
    for at in 0..3 {
        let [x1, x2, y1, y2] = inputs.each_ref().map(|numbers| big(&numbers.get(at)));
        let sum = big(&shares[0].get(at)) + big(&shares[1].get(at));
        assert_eq!(sum % big(ring.modulus()), (x1 * y2 + x2 * y1) % big(ring.modulus()));
    }
}

/// Each party's x, y and z.
fn open(simulator: Simulator, bits: usize, inputs: &[[Vector; 3]; 2]) -> Run<Vec<BigUint>> {
    linked(simulator, |me, session, link| async move {
        let products = noisy::open_products(&session, &link, bits, inputs[me].each_ref()).await?;
        Ok(products.iter().map(|product| big(&product)).collect())
    })
}

#[test]
fn noisy_products_are_right() {
    for bits in [100, 514, 2048, 6300] {
        let inputs = [0, 3].map(|party| {
            [0, 1, 2].map(|at| rng(party + at).vector_below(&Nat::power_of_two(bits / 2 - 2), 3))
        });
        let sum = |part: usize, at| big(&inputs[0][part].get(at)) + big(&inputs[1][part].get(at));
        let expected: Vec<BigUint> =
            (0..3).map(|at| sum(0, at) * sum(1, at) + sum(2, at)).collect();
        assert_eq!(
            open(Simulator::seeded(2, 3), bits, &inputs).outputs().unwrap(),
            [expected.clone(), expected]
        );
    }
}

/// With plain bits as choices, the product would be right exactly when the factor is even.
#[test]
fn a_sender_that_spoils_one_side_of_an_ot_learns_nothing_of_the_factor() {
    for x in [0, u64::MAX] {
        let inputs = [[0, 5, 0], [x, 0, 0]]
            .map(|numbers| numbers.map(|n| Vector::repeat(&Nat::from(n), 400)));
        let simulator =
            spoiling(4, "corrections", |all| all.chunks_mut(16 * 384).for_each(|one| one[0] ^= 1));
        let products = open(simulator, 128, &inputs).outputs().unwrap().remove(0);
        let right = products.iter().filter(|&product| *product == BigUint::from(x) * 5u8).count();
        assert!((160..240).contains(&right), "{right}");
    }
}

#[test]
fn a_share_of_a_product_cannot_be_changed_once_the_other_is_seen() {
    let inputs = [1, 2].map(|n| [(); 3].map(|()| Vector::repeat(&Nat::from(n), 1)));
    let run = open(spoiling(5, "shares/open", |share| share[0] ^= 1), 128, &inputs);
    assert!(is_caught(&run, "something else than it committed to"));
}
