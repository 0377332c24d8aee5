//! Shuffles, sorts, runs and short tests.

use biprime_compute::{Bits, Shared, Shuffle, Sorting};

use super::*;

#[test]
fn a_sort_is_stable_and_can_be_undone() {
    for (len, bits) in [(0, 1), (1, 1), (2, 1), (65, 3), (1000, 40), (300, 110)] {
        let mut random = rng(len as u64);
        let keys = &Vec::from_iter((0..len).map(|_| random.block() >> (128 - bits)));
        let places = &Vec::from_iter(0..len as u32);
        let (order, undone) = agreed(world(1), |trio| async move {
            let sorting = Sorting::of(&trio.input(Party::at(1), len, keys).await?, bits).await?;
            let order = sorting.apply(&trio.constant(places)).await?;
            Ok((order.open().await?, sorting.undo(&order).await?.open().await?))
        });
        let mut expected = places.clone();
        expected.sort_by_key(|&at| keys[at as usize]);
        assert_eq!((&order, &undone), (&expected, places));
    }
}

/// Without an index, or without the shuffle, equal keys would take 200 passes and not about 17.
#[test]
fn the_opened_comparisons_do_not_show_ties_or_order() {
    for keys in [&vec![7u64; 200], &Vec::from_iter(0..200)] {
        let run = world(2).run(|session| async move {
            let trio = Trio::start(&session).await?;
            Sorting::of(&trio.constant(keys), 8).await.map(|_| session.traffic().rounds)
        });
        assert!(run.outputs().unwrap()[0] < 200);
    }
}

#[test]
fn every_order_of_a_shuffle_is_about_as_likely() {
    let orders = agreed(world(3), |trio| async move {
        let mut orders = Vec::new();
        for _ in 0..600 {
            orders.push(
                Shuffle::new(&trio, 3).apply(&trio.constant(&[0u8, 1, 2])).await?.open().await?,
            );
        }
        orders.sort();
        Ok(orders)
    });
    let counts = Vec::from_iter(orders.chunk_by(|a, b| a == b).map(<[_]>::len));
    assert!(
        counts.len() == 6 && counts.iter().all(|count| (65..135).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn each_place_gets_the_total_of_its_run() {
    for len in [1, 2, 3, 7, 64, 333] {
        let mut random = rng(len as u64);
        let mut keys = Vec::from_iter((0..len).map(|_| random.word_up_to(len as u64 / 4)));
        keys.sort();
        let keys = &keys;
        let totals = agreed(world(4), |trio| async move {
            let keys = trio.input(Party::at(2), len, keys).await?;
            (&keys + 1).run_totals(&keys.repeats(8).await?.convert().await?).await?.open().await
        });
        let runs = keys.chunk_by(|a, b| a == b);
        let expected = runs.flat_map(|run| vec![run.len() as u64 * (run[0] + 1); run.len()]);
        assert_eq!(totals, Vec::from_iter(expected));
    }
}

#[test]
fn a_range_is_checked_for_every_value_of_a_byte() {
    let all = &Vec::from_iter((0..=255u8).cycle().take(4096));
    for most in [0, 1, 2, 31, 32, 63] {
        let verdicts = agreed(world(most), |trio| async move {
            let values: Shared<u8> =
                trio.input(Party::at(1), all.len(), all).await?.reshare().await?;
            values.is_at_most(most.into()).await?.open().await
        });
        assert_eq!(verdicts, Vec::from_iter(all.iter().map(|&value| u64::from(value) <= most)));
    }
}

#[test]
fn one_set_bit_is_found_wherever_it_is() {
    let found = agreed(world(5), |trio| async move {
        let mut vectors = Vec::new();
        for place in 0..=150 {
            let inverse = Vec::from_iter((0..150).map(|at| at != place));
            vectors.push(!&Bits::input(&trio, Party::at(0), 150, &inverse).await?);
        }
        Bits::any_in_each(&vectors).await?.open().await
    });
    assert_eq!(found, Vec::from_iter((0..=150).map(|place| place < 150)));
}
