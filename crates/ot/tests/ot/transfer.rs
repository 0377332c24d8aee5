use std::collections::BTreeSet;

use biprime_ot::{any_equal, choose, offer};

use super::*;

/// The first party receives. Returns its pads twice over, and the sender's pairs.
fn transfer(simulator: Simulator, choices: &[u8]) -> Run<Vec<[u128; 2]>> {
    linked(simulator, |me, session, link| async move {
        Ok(match me {
            0 => link.receive_pads(&session, choices).await?.iter().map(|&pad| [pad; 2]).collect(),
            _ => link.send_pairs(&session, choices.len()).await?.to_vec(),
        })
    })
}

#[test]
fn the_receiver_gets_the_pad_that_it_chose_and_all_pads_are_unrelated() {
    for count in [0, 1, 7, 513, 8191, 8192, 8193, 100_003] {
        let mut rng = rng(count);
        let choices: Vec<u8> = (0..count).map(|_| rng.word() as u8 & 1).collect();
        let outputs = transfer(Simulator::seeded(2, count), &choices).outputs().unwrap();
        let received = &outputs[0];
        let pairs = &outputs[1];
        assert!(
            received
                .iter()
                .map(|pad| pad[0])
                .eq(pairs.iter().zip(&choices).map(|(pair, &c)| pair[usize::from(c)]))
        );
        // Without the hash, every pair would differ by Δ.
        let all: BTreeSet<u128> =
            pairs.iter().flat_map(|&[zero, one]| [zero, one, zero ^ one]).collect();
        assert_eq!(all.len() as u64, 3 * count);
    }
}

#[test]
fn the_matrix_shows_nothing_of_equal_choices_and_takes_four_bytes_for_each() {
    let mut matrix = Vec::new();
    transfer(spoiling(1, "matrix", |sent| matrix = sent.clone()), &[0; 16384]).outputs().unwrap();
    assert_eq!(matrix.len(), 4 * (16384 + 8192));
    assert_eq!(matrix.chunks(16).collect::<BTreeSet<_>>().len(), matrix.len() / 16);
    let ones: u32 = matrix.iter().map(|byte| byte.count_ones()).sum();
    assert!((f64::from(ones) / (8 * matrix.len()) as f64 - 0.5).abs() < 0.003);
}

/// Another choice for one digit of Δ is a bet that this digit is zero.
#[test]
fn a_receiver_that_varies_a_choice_is_caught_unless_it_guessed_that_digit() {
    let caught = |seed, digits: usize| {
        let simulator = spoiling(seed, "matrix", |matrix| {
            (0..digits).for_each(|digit| matrix[1024 * digit + 5] ^= 1)
        });
        is_caught(&transfer(simulator, &[1; 9000]), "choices in the OTs are inconsistent")
    };
    assert!((52..64).contains(&(0..64).filter(|&seed| caught(seed, 1)).count()));
    assert!((0..8).all(|seed| caught(seed, 8)));
    for at in [0, 20] {
        assert!(is_caught(
            &transfer(spoiling(1, "response", |sent| sent[at] ^= 1), &[1]),
            "inconsistent"
        ));
    }
}

#[test]
fn a_receiver_that_plants_inconsistent_trees_is_caught() {
    // Both sums of a level, so that either choice meets one; then the tags' sum, and their hash.
    for nodes in [[0, 1], [6, 7], [8, 18], [9, 19]] {
        let simulator =
            spoiling(2, "trees", |trees| nodes.iter().for_each(|node| trees[32 * node] ^= 1));
        assert!(is_caught(&transfer(simulator, &[0]), "trees of keys are inconsistent"));
    }
    for step in ["base/points", "base/key"] {
        assert!(is_caught(
            &transfer(spoiling(2, step, |points| points.fill(255)), &[0]),
            "no point"
        ));
    }
}

#[test]
fn of_many_messages_the_receiver_has_one_and_no_four_cancel() {
    let sizes = &[2, 3, 16, 65537];
    let choices = &[1, 2, 0, 65536, 0, 0, 15, 12345];
    let run = linked(Simulator::seeded(2, 3), |me, session, link| async move {
        if me == 0 {
            return Ok(vec![choose(&session, &link, sizes, choices).await?.to_vec()]);
        }
        let offer = offer(&session, &link, sizes, 2).await?;
        Ok([0, 1, 2, 3]
            .map(|change| offer.messages(&choices.map(|choice| choice ^ change)).to_vec())
            .to_vec())
    });
    let outputs = run.outputs().unwrap();
    assert_eq!(outputs[0][0], outputs[1][0]);
    assert_eq!(outputs[1].iter().flatten().collect::<BTreeSet<_>>().len(), 32);
    assert_ne!(outputs[1].iter().fold(0, |sum, messages| sum ^ messages[2]), 0);
}

#[test]
fn equality_is_found_for_every_pair_of_values() {
    let pairs: &Vec<[u32; 2]> = &(0..7).flat_map(|a| (0..7).map(move |b| [a, b])).collect();
    let run = linked(Simulator::seeded(2, 4), |me, session, link| async move {
        let values: Vec<u32> =
            pairs.iter().flat_map(|pair| [me as u32, pair[me], 65536 * me as u32]).collect();
        any_equal(&session, &link, &[3, 7, 65537], &values).await
    });
    let expected: Vec<bool> = pairs.iter().map(|[a, b]| a == b).collect();
    assert_eq!(run.outputs().unwrap(), [expected.clone(), expected]);
}
