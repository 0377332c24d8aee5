use std::collections::BTreeMap;

use biprime_math::Smooth;
use biprime_mpc::{Form, SharedFactors, invert, membership, mult_to_add};
use biprime_session::Verdict;

use super::*;

const FORMS: [Form; 2] = [Form::Tree, Form::ConstantRound];

fn check_products(scheme: Scheme, parties: usize, ring: &Ring) {
    let [x, y, product, compact, cubic] =
        agreed(Simulator::seeded(parties, 1), scheme, |session, engine| async move {
            let [x, y] = ["x", "y"].map(|name| engine.random(&session.step(name), ring, 6));
            let product = engine.multiply(&session.step("xy"), &x, &y).await?;
            let cubic = engine.multiply(&session.step("xyx"), &product, &(&x + 1)).await?;
            let compact = engine.compact(&session.step("compact"), product.clone()).await?;
            assert_eq!(compact.pieces().count(), engine.layout().fresh_pieces());
            let mut opened = Vec::new();
            for (name, secret) in [x, y, product, compact, cubic].iter().enumerate() {
                opened.push(open(&session, &format!("open {name}"), &engine, secret).await?);
            }
            Ok(<[_; 5]>::try_from(opened).unwrap())
        });
    let modulus = big(ring.modulus());
    for index in 0..6 {
        let expected = &x[index] * &y[index] % &modulus;
        assert_eq!(cubic[index], &expected * (&x[index] + 1u8) % &modulus);
        assert_eq!(
            (&product[index], &compact[index]),
            (&expected, &expected),
            "{scheme:?} modulo {modulus}"
        );
    }
}

#[test]
fn products_are_right_modulo_any_number() {
    let smooth = Smooth::up_to(&Nat::power_of_two(1018)).ring().clone();
    let mut rings = [2, 3, 12, 105, 65537, u64::MAX].map(ring).to_vec();
    rings.extend([
        Ring::new(&Nat::power_of_two(256)),
        Ring::new(&(&Nat::power_of_two(2047) + 9)),
        smooth,
    ]);
    for ring in &rings {
        // Seven parties take long to verify a wide ring with small factors.
        worlds()
            .filter(|&world| world != WORLDS[WORLDS.len() - 1] || ring.width() == 1)
            .for_each(|(scheme, parties)| check_products(scheme, parties, ring));
    }
}

#[test]
fn thirty_two_parties_multiply_modulo_small_primes_too() {
    let smooth = Smooth::up_to(&Nat::power_of_two(250));
    check_products(Scheme::Shamir { threshold: 15 }, 32, smooth.ring());
    check_products(Scheme::Shamir { threshold: 15 }, 32, &ring(65537));
}

#[test]
fn sixteen_parties_multiply_with_none_to_spare() {
    check_products(Scheme::Gilboa { threshold: 15 }, 16, &ring(65537));
}

#[test]
fn the_lattice_multiplies_modulo_small_and_wide_numbers() {
    check_products(Scheme::Lattice { threshold: 1 }, 2, &ring(12));
    check_products(
        Scheme::Lattice { threshold: 2 },
        4,
        &Ring::new(&(&Nat::power_of_two(2047) + 9)),
    );
}

/// How often each party receives each pair of factors' values modulo 3, when both are `secret`.
fn views_modulo_3(scheme: Scheme, secret: u64) -> BTreeMap<(usize, usize, String, u8), f64> {
    let mut counts = BTreeMap::new();
    let simulator = Simulator::seeded(3, secret).intercept(|envelope| {
        let is_a_piece =
            envelope.step.starts_with("open/piece") && envelope.frame.payload.len() > 32;
        if envelope.step.starts_with("xy") || envelope.step == "open" || is_a_piece {
            for word in envelope.frame.payload.chunks(8) {
                let key =
                    (envelope.from.number(), envelope.to.number(), envelope.step.clone(), word[0]);
                *counts.entry(key).or_insert(0.0) += 1.0;
            }
        }
        Verdict::Deliver
    });
    agreed(simulator, scheme, |session, engine| async move {
        // The secret in random pieces.
        let random = engine.random(&session.step("random"), &ring(3), 3000);
        let spread = engine
            .multiply(&session.step("spread"), &random, &random.constant(&Nat::from(1)))
            .await?;
        let x = &(&spread - &random) + secret;
        open(&session, "open", &engine, &engine.multiply(&session.step("xy"), &x, &x).await?).await
    });
    counts
}

/// Plain Shamir sharing would hand party 3 the secret modulo 3.
#[test]
fn no_message_depends_on_a_secret_modulo_a_small_prime() {
    for scheme in
        [Scheme::Replicated, Scheme::Shamir { threshold: 1 }, Scheme::Verified { threshold: 1 }]
    {
        let one = views_modulo_3(scheme, 1);
        let two = views_modulo_3(scheme, 2);
        assert!(one.keys().eq(two.keys()), "{scheme:?}");
        for ((key, a), b) in one.iter().zip(two.values()) {
            assert!((a - b).abs() < 5.0 * (a + b).sqrt(), "{scheme:?} {key:?}: {a} and {b}");
        }
    }
}

#[test]
fn mult_to_add_gives_the_product_of_the_pieces() {
    // In the first ring the constant-round form meets masks that are no units, and falls back.
    for ring in &[ring(3 * 5 * 7 * 11 * 13 * 1009), ring((1 << 61) - 1)] {
        for ((scheme, parties), form) in worlds().flat_map(|world| FORMS.map(|form| (world, form)))
        {
            let opened =
                agreed(Simulator::seeded(parties, 2), scheme, |session, engine| async move {
                    let pieces = engine.input(1, |piece| ring.repeat(&Nat::from(2 << piece), 1));
                    let factors = SharedFactors { ring: ring.clone(), pieces };
                    open(
                        &session,
                        "open",
                        &engine,
                        &mult_to_add(&session.step("convert"), &engine, &factors, form).await?,
                    )
                    .await
                });
            let product = BigUint::from(1u8) << (1..=scheme.layout().fresh_pieces()).sum::<usize>();
            assert_eq!(opened, [product % big(ring.modulus())]);
        }
    }
}

#[test]
fn invert_inverts_and_refuses_zero() {
    let field = &ring((1 << 61) - 1);
    for (scheme, parties) in worlds() {
        let opened = agreed(Simulator::seeded(parties, 3), scheme, |session, engine| async move {
            let with_zero = integers(&engine, &[5, 0]).modulo(field);
            assert!(invert(&session.step("zero"), &engine, &with_zero).await?.is_none());
            let x = integers(&engine, &[1, 2, 12345]).modulo(field);
            open(
                &session,
                "open",
                &engine,
                &invert(&session.step("units"), &engine, &x).await?.unwrap(),
            )
            .await
        });
        assert_eq!(
            opened,
            [1u32, 2, 12345].map(|x| BigUint::from(x).modinv(&big(field.modulus())).unwrap())
        );
    }
}

#[test]
fn membership_is_the_polynomial_with_the_set_as_its_roots() {
    let values = &(1..=12).collect::<Vec<u64>>();
    let prime = (1 << 61) - 1;
    for (turn, set) in [&[4][..], &[1, 2], &[1, 2, 3], &[2, 5, 7, 11, 12]].into_iter().enumerate() {
        let worlds = thinned(3, WORLDS.into_iter().cycle().skip(turn).take(WORLDS.len()));
        for ((scheme, parties), form) in worlds.flat_map(|world| FORMS.map(|form| (world, form))) {
            let opened =
                agreed(Simulator::seeded(parties, 4), scheme, |session, engine| async move {
                    let x = integers(&engine, values).modulo(&ring(prime));
                    open(
                        &session,
                        "open",
                        &engine,
                        &membership(&session.step("test"), &engine, set, &x, form).await?,
                    )
                    .await
                });
            let polynomial = |x: &u64| {
                set.iter().map(|root| BigUint::from(x + prime - root)).product::<BigUint>() % prime
            };
            assert_eq!(opened, values.iter().map(polynomial).collect::<Vec<_>>());
        }
    }
}

#[test]
fn screening_keeps_what_has_no_small_factor_in_order() {
    for len in [1, 2, 50] {
        let values = &(0..len).collect::<Vec<u64>>();
        for (scheme, parties) in worlds() {
            let (indices, kept) =
                agreed(Simulator::seeded(parties, 5), scheme, |session, engine| async move {
                    let x = integers(&engine, values).modulo(&ring(10007));
                    let squares = engine.multiply(&session.step("square"), &x, &x).await?;
                    let screened = engine.screen(&session.step("screen"), &squares, 7).await?;
                    Ok((
                        screened.indices,
                        screened.values.rows().map(|row| row[0]).collect::<Vec<_>>(),
                    ))
                });
            let expected = (0..len).filter(|x| x % 3 != 0 && x % 5 != 0);
            assert!(indices.into_iter().eq(expected.clone().map(|x| x as usize)));
            assert!(kept.into_iter().eq(expected.map(|x| x * x)));
        }
    }
}
