//! Every value that an analysis opens, held against its inputs and its page.

use std::collections::BTreeSet;

use biprime_compute::kmeans::{KMeans, Start};
use biprime_compute::statistics::{joint_minima, joint_sums};
use biprime_compute::tables::{Codes, Frame, Identifiers, Question, out_of_range};
use biprime_math::Nat;
use biprime_testing::{Recording, expect_steps_listed};

use super::*;

/// Too long to come up by chance, and unlike every count and index.
fn secrets(count: usize) -> Vec<u64> {
    let mut rng = rng(1);
    Vec::from_iter((0..count).map(|_| (1 << 27) + rng.word_up_to(1 << 27)))
}

fn record<T: Send, F: Future<Output = Result<T>> + Send>(
    protocol: impl Fn(Trio) -> F + Sync,
) -> Recording<T> {
    let protocol = &protocol;
    Recording::of(3, 1, |simulator| {
        simulator.run(|session| async move { protocol(Trio::start(&session).await?).await })
    })
}

/// The lowest word of each number that was opened.
fn opened<T>(recording: &Recording<T>) -> BTreeSet<u64> {
    recording.openings.iter().flat_map(|(_, values)| values.rows().map(|row| row[0])).collect()
}

#[test]
fn statistics_open_the_sum_and_the_least_alone() {
    let values = &secrets(3);
    let recording = record(|trio| async move {
        let own = values[trio.me().index()];
        joint_sums(&trio, &[Nat::from(own)]).await?;
        joint_minima(&trio, &[own.into()]).await
    });
    assert_eq!(opened(&recording), [values.iter().sum(), *values.iter().min().unwrap()].into());
    assert_eq!(recording.fingerprint, "29e9ace8ff95ff04");
}

#[test]
fn hidden_clustering_opens_the_last_centres_and_sizes_alone() {
    let points = &secrets(24);
    let options = &KMeans {
        clusters: 3,
        dimensions: 2,
        start: Start::Spread,
        iterations: 2,
        hides_assignments: true,
    };
    let recording = record(|trio| async move {
        options.run(&trio.input(Party::at(0), points.len(), points).await?).await
    });
    let clusters = &recording.outputs[0];
    let centres = clusters.centres.iter().map(|x| x.cast_unsigned());
    assert_eq!(opened(&recording), centres.chain(clusters.sizes.clone()).collect());
    assert_eq!(recording.fingerprint, "5f25d441031f678c");
}

/// A quantile between two rows, so that no row's own value is due.
#[test]
fn a_study_opens_no_row_and_nothing_of_a_small_group() {
    let salaries = &Vec::from_iter(secrets(10).into_iter().map(u128::from));
    let groups = &[1u128, 2, 1, 1, 2, 1, 1, 1, 1, 1];
    let ask = |least_rows| {
        record(move |trio| async move {
            let column = async |codes: &[u128], most| {
                Result::Ok(Codes { secrets: trio.input(Party::at(0), 10, codes).await?, most })
            };
            let columns = vec![column(salaries, 1 << 29).await?, column(groups, 2).await?];
            let frame =
                Frame { columns, owners: vec![(column(&[1; 10], 1).await?, 1)], least_rows };
            let question = Question {
                by: vec![1],
                span: 1,
                sums: vec![0],
                quantiles: Some((0, vec![5000])),
                ..Question::default()
            };
            frame.answer(&[question]).await
        })
    };
    let of_small = (salaries[1] + salaries[4]) as u64;
    let of_all = salaries.iter().sum::<u128>() as u64;
    let guarded = ask(3);
    let found = opened(&guarded);
    assert!(found.contains(&(of_all - of_small)));
    let rows = salaries.iter().flat_map(|&salary| [salary as u64, 10_000 * salary as u64]);
    assert!(rows.chain([of_small, 5000 * of_small, of_all]).all(|secret| !found.contains(&secret)));
    assert_eq!(guarded.fingerprint, "75347451265e874a");

    // The control: without the rule, the small group's figures are found.
    assert!(opened(&ask(1)).is_superset(&[of_small, 5000 * of_small].into()));
}

#[test]
fn statistics_and_clustering_open_only_at_the_steps_on_their_page() {
    let points = &secrets(24);
    let recording = record(|trio| async move {
        joint_sums(&trio, &[Nat::from(1)]).await?;
        joint_minima(&trio, &[1]).await?;
        let points = trio.input(Party::at(0), points.len(), points).await?;
        for hides_assignments in [true, false] {
            let start = Start::Spread;
            let options =
                KMeans { clusters: 3, dimensions: 2, start, iterations: 2, hides_assignments };
            options.run(&points).await?;
        }
        Ok(())
    });
    expect_steps_listed(&recording.opening_steps(), &["compute.md"]);
}

#[test]
fn and_so_does_a_study() {
    let recording = record(|trio| async move {
        let column = async |codes: [u128; 6], most| {
            Result::Ok(Codes { secrets: trio.input(Party::at(0), 6, &codes).await?, most })
        };
        let ids = column([1, 2, 3, 1, 2, 4], 4).await?;
        let values = column([5, 6, 7, 0, 0, 0], 9).await?;
        let owners = [0..3, 3..6];
        out_of_range(&[(values.secrets.clone(), values.most.into())], &owners).await?;
        let sorted = Identifiers::sort(&ids.secrets).await?;
        sorted.repeated(&owners).await?;
        let columns = vec![ids, values, column([0, 0, 0, 1, 1, 2], 2).await?];
        let owners = vec![(column([1, 1, 1, 0, 0, 0], 1).await?, 1)];
        let (frame, _) = sorted.join(Frame { columns, owners, least_rows: 2 }, 0, 3).await?;
        let question = Question {
            by: vec![2],
            span: 1,
            sums: vec![1],
            has_products: true,
            quantiles: Some((1, vec![5000])),
            ..Question::default()
        };
        frame.answer(&[question]).await
    });
    expect_steps_listed(&recording.opening_steps(), &["study.md"]);
}
