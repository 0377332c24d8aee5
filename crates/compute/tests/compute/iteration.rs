//! Goldschmidt's division, where its error is greatest.

use biprime_compute::Integer;

use super::*;

/// Divisors of every length, at the ends of the first estimate's range and at its peak, and
/// dividends at and just below their largest multiple.
fn check<W: Integer>(most_rounds: u32) {
    let top = W::of(u128::MAX).into();
    let mut random = rng(W::BITS as u64);
    let mut pairs = vec![(0, 0), (top, 0), (0, 1)];
    for shift in 0..W::BITS {
        let peak = 0xb504_f333_f9de_6484 >> (64 - W::BITS);
        let mut divisors = vec![top >> shift, (top >> shift) / 2 + 1, peak >> shift];
        divisors.extend((0..8).map(|_| ((random.block() & top) >> shift).max(1)));
        for d in divisors {
            let dividends = [top, top / d * d, top / d * d - 1, d, d - 1, random.block() & top];
            pairs.extend(dividends.map(|x| (x, d)));
        }
    }
    let pairs = &pairs;
    let run = world(6).run(|session| async move {
        let trio = Trio::start(&session).await?;
        let [x, d] =
            [0, 1].map(|side| Vec::from_iter(pairs.iter().map(|&(x, d)| W::of([x, d][side]))));
        let (x, d) = (trio.constant(&x).reshare().await?, trio.constant(&d).reshare().await?);
        let before = session.traffic().rounds;
        let (quotients, is_zero) = x.divide_by_iteration(&d).await?;
        let rounds = session.traffic().rounds - before;
        Ok((quotients.open().await?, is_zero.open().await?, rounds))
    });
    let (quotients, is_zero, rounds) = run.outputs().unwrap().remove(0);
    for ((&(x, d), quotient), is_zero) in pairs.iter().zip(quotients).zip(is_zero) {
        assert_eq!((quotient.into(), is_zero), (x.checked_div(d).unwrap_or(0), d == 0), "{x}/{d}");
    }
    assert!(rounds <= most_rounds, "{rounds}");
}

#[test]
fn quotients_are_exact_in_few_rounds() {
    check::<u32>(31);
    check::<u64>(36);
}
