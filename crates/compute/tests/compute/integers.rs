use std::collections::BTreeMap;

use biprime_compute::{Bits, Integer, Order, Shared, least, planes};
use biprime_session::Verdict;

use super::*;

/// Every operation on each pair, with the right answer from `u128`.
fn check<W: Integer>(seed: u64, pairs: &[(u128, u128)]) {
    let n = W::BITS;
    let top = W::of(u128::MAX).into();
    let signed = |x: u128| (x << (128 - n)).cast_signed();
    let [left, right]: &[Vec<W>; 2] =
        &[0, 1].map(|side| pairs.iter().map(|&(x, y)| W::of([x, y][side])).collect());
    let shifts = &[0, 1, n / 2 - 1, n - 1, n, n + 1];
    let found = agreed(world(seed), |trio| async move {
        let x = trio.input(Party::at(seed as usize % 3), left.len(), left).await?.reshare().await?;
        let y = trio.input(Party::at(2), right.len(), right).await?;
        let bits = x.bits().await?;
        let is_less = x.less(&y, Order::Unsigned).await?;
        let is_equal = x.equal(&y).await?;
        let (quotient, is_zero) = x.divide(&y).await?;
        let mut all = vec![
            &x + &y,
            &x - &y,
            -&x,
            &(&x * W::of(3)) - W::of(5),
            (&x * &y).await?,
            quotient,
            is_less.select(&x, &y).await?,
        ];
        for planes in [planes::prefix_or(&bits).await?, planes::leading_one(&bits).await?, bits] {
            all.push(Shared::from_bits(&planes).await?);
        }
        let is_signed_less = x.less(&y, Order::Signed).await?;
        let odd = &is_less ^ &!&is_zero;
        for flags in [
            (&is_less | &is_equal).await?,
            (&odd & &is_signed_less).await?,
            is_equal,
            is_less,
            is_signed_less,
            x.is_negative().await?,
            is_zero,
        ] {
            all.push(flags.convert().await?);
        }
        for &places in shifts {
            all.push(x.shift_right(places).await?);
        }
        if n <= 64 {
            let divisors: Vec<W> = right.iter().map(|&d| W::of(d.into().max(1))).collect();
            all.push(x.divide_public(&divisors).await?.unwrap());
            assert!(x.slice(0..1).divide_public(&[W::of(0)]).await?.is_none());
            assert!(
                x.widen::<u128>()
                    .await?
                    .open()
                    .await?
                    .into_iter()
                    .eq(left.iter().map(|&x| x.into()))
            );
        }
        Ok(Shared::concat(&trio, &all)
            .open()
            .await?
            .into_iter()
            .map(Into::into)
            .collect::<Vec<u128>>())
    });
    for (at, &(x, y)) in pairs.iter().enumerate() {
        let filled = u128::MAX.checked_shr(x.leading_zeros()).unwrap_or(0);
        let mut expected = vec![
            x.wrapping_add(y),
            x.wrapping_sub(y),
            x.wrapping_neg(),
            x.wrapping_mul(3).wrapping_sub(5),
            x.wrapping_mul(y),
        ];
        expected.extend([x.checked_div(y).unwrap_or(0), x.min(y), filled, filled ^ filled >> 1, x]);
        let is_signed_less = signed(x) < signed(y);
        expected.extend(
            [
                x <= y,
                ((x < y) ^ (y != 0)) & is_signed_less,
                x == y,
                x < y,
                is_signed_less,
                signed(x) < 0,
                y == 0,
            ]
            .map(u128::from),
        );
        expected.extend(shifts.map(|places| x.checked_shr(places as u32).unwrap_or(0)));
        expected.extend((n <= 64).then_some(x / y.max(1)));
        let expected: Vec<u128> = expected.into_iter().map(|value| value & top).collect();
        assert_eq!(
            found.iter().skip(at).step_by(pairs.len()).copied().collect::<Vec<_>>(),
            expected,
            "{x} and {y}"
        );
    }
}

#[test]
fn every_pair_of_bytes() {
    check::<u8>(1, &(0..256).flat_map(|x| (0..256).map(move |y| (x, y))).collect::<Vec<_>>());
}

fn edges_and_random(seed: u64, bits: usize) -> Vec<(u128, u128)> {
    let mut rng = rng(seed);
    let top = u128::MAX >> (128 - bits);
    let edges = [
        0,
        1,
        2,
        3,
        5,
        7,
        1 << (bits / 2),
        top / 3,
        top / 2,
        top / 2 + 1,
        top / 2 + 2,
        top - 11,
        top - 1,
        top,
    ];
    let mut pairs: Vec<_> = edges.iter().flat_map(|&x| edges.map(|y| (x, y))).collect();
    let mut any = || (rng.block() & top) >> rng.word_up_to(bits as u64 - 1);
    for _ in 0..500 {
        let x = any();
        let y = any();
        // A multiple and the number below it, where a rounded reciprocal goes wrong.
        let multiple = x - x % y.max(1);
        pairs.extend([(x, y), (multiple, y), (multiple.saturating_sub(1), y)]);
    }
    pairs
}

#[test]
fn edges_and_random_pairs_of_every_width() {
    for seed in 0..3 {
        check::<u32>(seed, &edges_and_random(seed, 32));
        check::<u64>(seed, &edges_and_random(seed, 64));
    }
    check::<u128>(3, &edges_and_random(3, 128));
    for len in [1, 63, 64, 65, 129] {
        check::<u32>(4, &edges_and_random(4, 32)[200..][..len]);
    }
}

#[test]
fn minima_take_the_first_of_equals_and_dot_products_add_up() {
    for len in 1..=13 {
        let mut rng = rng(len as u64);
        let values: &Vec<u32> =
            &(0..70 * len).map(|_| (rng.word_up_to(4) as u32).wrapping_sub(2)).collect();
        for order in [Order::Unsigned, Order::Signed, Order::Close] {
            let (minimum, dot, least, is_first) = agreed(world(5), |trio| async move {
                let all = trio.input(Party::at(1), values.len(), values).await?;
                let (minimum, index) = all.gather(len, |at| 70 * at).minimum(order).await?;
                let (least, is_first) = least(all.split(len), order).await?;
                let minimum = Shared::concat(&trio, [&minimum, &index]).open().await?;
                Ok((
                    minimum,
                    all.dot(&all).await?.open().await?,
                    least.open().await?,
                    Bits::open_all(&is_first).await?,
                ))
            });
            let key = |x: u32| {
                if order == Order::Unsigned { i64::from(x) } else { x.cast_signed().into() }
            };
            let first = |place: usize| {
                (0..len).min_by_key(|vector| key(values[70 * vector + place])).unwrap()
            };
            assert_eq!(minimum, [values[70 * first(0)], first(0) as u32]);
            assert_eq!(dot, [values.iter().map(|x| x.wrapping_mul(*x)).sum::<u32>()]);
            for place in 0..70 {
                assert_eq!(least[place], values[70 * first(place) + place]);
                assert!((0..len).all(|vector| is_first[vector][place] == (vector == first(place))));
            }
        }
    }
}

#[test]
fn a_pipeline_keeps_its_order_and_overlaps_its_rounds() {
    let (squares, rounds) = agreed(world(6), |trio| async move {
        let x = &trio.constant(&(0..1000).collect::<Vec<u64>>());
        let mut all = Vec::new();
        let work = |trio: Trio, range| async move {
            let part = x.part(&trio, range);
            (&part * &part).await?.open().await
        };
        trio.pipeline(1000, 90, work, |squares| all.extend(squares)).await?;
        Ok((all, trio.step().traffic().rounds < 12))
    });
    assert!(rounds && squares.into_iter().eq((0..1000).map(|x| x * x)));
}

/// With every secret zero, a message without its mask would be far from half ones.
#[test]
fn no_message_tells_of_a_secret() {
    let mut counts = BTreeMap::<_, (f64, f64)>::new();
    let simulator = world(7).intercept(|envelope| {
        let count = counts.entry((envelope.step.clone(), envelope.from)).or_default();
        count.0 +=
            envelope.frame.payload.iter().map(|byte| f64::from(byte.count_ones())).sum::<f64>();
        count.1 += 8.0 * envelope.frame.payload.len() as f64;
        Verdict::Deliver
    });
    agreed(simulator, |trio| async move {
        let x = trio.constant(&[0u8; 4096]);
        trio.input(Party::at(1), 4096, &[0u8; 4096]).await?;
        x.divide(&(&x * &x).await?).await?;
        x.less(&x, Order::Signed).await?.select(&x, &x).await?;
        x.equal(&x.shift_right(3).await?).await?;
        x.divide_public(&[3; 4096]).await.map(drop)
    });
    assert!(counts.len() > 100);
    for (step, (ones, bits)) in counts {
        assert!((ones - bits / 2.0).abs() < 2.5 * bits.sqrt(), "{step:?}: {ones} of {bits}");
    }
}
