use biprime_mpc::{Divisors, Fields};

use super::*;

/// The two smallest primes that the proof allows.
fn tightest_primes(pieces: usize, bits: u32) -> [u64; 2] {
    let bound = (pieces as u64 + 1) << bits;
    let mut primes = (bound + 1..).filter(|n| (2..*n).all(|d| n % d != 0));
    [(); 2].map(|()| primes.next().unwrap())
}

/// The values of delta, among all below f times g, for which the test gives zero.
async fn accepted(
    session: &Session,
    engine: &Engine,
    fields: &Fields,
    f: u64,
    g: u64,
) -> Result<Vec<u64>> {
    let mut attempt = 0;
    // In fields this small a mask is often zero.
    let divisors = loop {
        attempt += 1;
        if let Some(divisors) =
            Divisors::new(&session.step(attempt), engine, fields, &integers(engine, &[f])).await?
        {
            break divisors;
        }
    };
    // A product's pieces are random, so their sums wrap around N in every possible way.
    let delta = integers(engine, &(0..f * g).collect::<Vec<_>>()).modulo(&ring(f * g));
    let delta =
        engine.multiply(&session.step("spread"), &delta, &delta.constant(&Nat::from(1))).await?;
    let y = divisors.divisible(&session.step("divisible"), engine, &delta).await?;
    let y = open(session, "open", engine, &y).await?;
    Ok((0..f * g).filter(|&delta| y[delta as usize] == BigUint::ZERO).collect())
}

#[test]
fn divisible_is_exact_for_every_toy_input() {
    let slow = [(WORLDS[0], 3), (WORLDS[0], 5), (WORLDS[1], 4), (WORLDS[3], 4), (WORLDS[5], 3)];
    let quick = [
        (WORLDS[0], 2),
        (WORLDS[1], 3),
        (WORLDS[3], 2),
        (WORLDS[3], 5),
        (WORLDS[4], 4),
        (WORLDS[6], 4),
        (WORLDS[8], 3),
    ];
    for ((scheme, parties), bits) in quick.into_iter().chain(slow.into_iter().filter(|_| is_full()))
    {
        let [smaller, larger] = tightest_primes(scheme.layout().pieces(), bits).map(ring);
        for (p, q) in [(&smaller, &larger), (&larger, &smaller)] {
            let fields = &Fields { p: p.clone(), q: q.clone() };
            agreed(Simulator::seeded(parties, 6), scheme, |session, engine| async move {
                for f in 1 << (bits - 1)..1 << bits {
                    for g in 1 << (bits - 1)..1 << bits {
                        let found =
                            accepted(&session.step(format!("{f} {g}")), &engine, fields, f, g)
                                .await?;
                        assert_eq!(found, (0..g).map(|multiple| multiple * f).collect::<Vec<_>>());
                    }
                }
                Ok(())
            });
        }
    }
}

#[test]
fn the_fixed_fields_meet_the_proofs_bound() {
    for (scheme, _) in WORLDS {
        for bits in (2..=200).chain([1024, 1536, 2048, 4096]) {
            let layout = scheme.layout();
            let fields = Fields::new(&layout, bits);
            let bound = BigUint::from(layout.pieces() + 1) << bits;
            assert!(bound < big(fields.p.modulus()) && fields.p.modulus() < fields.q.modulus());
        }
    }
}
