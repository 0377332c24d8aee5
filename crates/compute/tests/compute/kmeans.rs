use std::io::Write;

use biprime_compute::kmeans::{Clusters, KMeans, Start, coordinate_bound};

use super::*;

fn secretly(seed: u64, options: &KMeans, points: &[i64]) -> Clusters {
    let points: &Vec<u64> = &points.iter().map(|x| x.cast_unsigned()).collect();
    agreed(world(seed), |trio| async move {
        options.run(&trio.input(Party::at(0), points.len(), points).await?).await
    })
}

/// The same algorithm in the clear.
fn openly(options: &KMeans, points: &[i64]) -> Clusters {
    let k = options.clusters;
    let points: Vec<&[i64]> = points.chunks(options.dimensions).collect();
    let members = |labels: &[usize], cluster| {
        points
            .iter()
            .zip(labels)
            .filter(|(_, label)| **label == cluster)
            .map(|(point, _)| *point)
            .collect::<Vec<_>>()
    };
    let recentre = |labels: &[usize], centres: &mut [i64]| {
        for (cluster, centre) in centres.chunks_mut(options.dimensions).enumerate() {
            let members = members(labels, cluster);
            let size = members.len() as i64;
            for (at, x) in centre.iter_mut().enumerate().filter(|_| size > 0) {
                *x = (2 * members.iter().map(|point| point[at]).sum::<i64>() + size)
                    .div_euclid(2 * size);
            }
        }
    };
    let mut labels = Vec::new();
    let mut centres = vec![0; k * options.dimensions];
    if let Start::Given(given) = &options.start {
        centres.clone_from(given);
    } else {
        labels = (0..points.len()).map(|at| at % k).collect();
        recentre(&labels, &mut centres);
    }
    let mut iterations = 0;
    let mut is_stable = false;
    while iterations < options.iterations && (options.hides_assignments || !is_stable) {
        let distance = |point: &[i64], cluster: usize| {
            point
                .iter()
                .zip(&centres[cluster * point.len()..])
                .map(|(x, c)| (x - c).pow(2))
                .sum::<i64>()
        };
        let new: Vec<usize> = points
            .iter()
            .map(|point| (0..k).min_by_key(|&cluster| distance(point, cluster)).unwrap())
            .collect();
        is_stable = new == labels;
        labels = new;
        iterations += 1;
        recentre(&labels, &mut centres);
    }
    let sizes = (0..k).map(|cluster| members(&labels, cluster).len() as u64).collect();
    Clusters {
        centres,
        sizes,
        assignments: (!options.hides_assignments).then_some((labels, is_stable)),
        iterations,
    }
}

fn options(clusters: usize, dimensions: usize, start: Start) -> KMeans {
    KMeans { clusters, dimensions, start, iterations: 100, hides_assignments: false }
}

fn data(file: &str) -> Option<String> {
    let bytes =
        std::fs::read(format!("{}/../../../shared/data/{file}", env!("CARGO_MANIFEST_DIR")));
    if bytes.is_err() {
        // Past the test harness's capture.
        let notice = format!("NOT TESTED: k-means on ../shared/data/{file}, which is absent\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    bytes.ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
}

#[test]
fn the_three_uci_sets_cluster_as_in_the_clear() {
    let numbers = |text: String| {
        let cells = text
            .split(|c: char| c == ',' || c.is_whitespace())
            .filter_map(|cell| cell.parse::<f64>().ok());
        cells.map(|x| (x * 1e6).round() as i64).collect::<Vec<_>>()
    };
    let one_hot = |text: String| {
        let regions: std::collections::BTreeSet<&str> =
            text.lines().flat_map(|line| line.split(',').skip(1)).collect();
        let row = |line: &str| {
            regions
                .iter()
                .map(|region| {
                    i64::from(line.split(',').skip(1).any(|own| own == *region)) * 100_000_000
                })
                .collect::<Vec<_>>()
        };
        text.lines().flat_map(row).collect::<Vec<_>>()
    };
    for (points, rows, k, iterations) in [
        (data("uci-iris/iris.data").map(numbers), 150, 3, 100),
        (data("uci-synthetic-control/synthetic_control.data").map(numbers), 600, 8, 100),
        (data("uci-plants/plants.data").map(one_hot), 34781, 10, 5),
    ] {
        let Some(points) = points else { continue };
        let open = KMeans { iterations, ..options(k, points.len() / rows, Start::RoundRobin) };
        for options in [KMeans { hides_assignments: true, iterations: 3, ..open.clone() }, open] {
            assert!(secretly(1, &options, &points) == openly(&options, &points), "{rows} rows");
        }
    }
}

#[test]
fn ties_empty_clusters_and_the_largest_coordinates_are_as_in_the_clear() {
    for seed in 0..24 {
        let mut rng = rng(seed);
        let dimensions = 1 + seed as usize % 3;
        let bound = coordinate_bound(dimensions) as i64;
        let mut draw = |count: usize| {
            (0..count * dimensions)
                .map(|_| [-bound, -1, 0, 1, bound][rng.word_up_to(4) as usize])
                .collect::<Vec<_>>()
        };
        let k = 1 + seed as usize % 7;
        let points = draw(9);
        let options = KMeans {
            hides_assignments: seed % 2 == 1,
            iterations: 4,
            ..options(k, dimensions, Start::Given(draw(k)))
        };
        assert_eq!(secretly(seed, &options, &points), openly(&options, &points));
    }
}

/// After 0 the next centre is 1 or 3, with odds of 1 to 9. After 1 it is 0 or 3, with odds of 1 to
/// 4, and after 3 it is 0 or 1, with odds of 9 to 4.
#[test]
fn first_centres_are_drawn_by_their_squared_distance() {
    let unit = coordinate_bound(1) as i64 / 3;
    let mut counts = [[0.0; 4]; 4];
    let only_start = KMeans { iterations: 0, ..options(2, 1, Start::Spread) };
    for seed in 0..450 {
        let centres = secretly(seed, &only_start, &[0, unit, 3 * unit]).centres;
        counts[(centres[0] / unit) as usize][(centres[1] / unit) as usize] += 1.0;
    }
    let chances =
        [[0.0, 0.1, 0.0, 0.9], [0.2, 0.0, 0.0, 0.8], [0.0; 4], [9.0 / 13.0, 4.0 / 13.0, 0.0, 0.0]];
    for (count, chance) in counts.as_flattened().iter().zip(chances.as_flattened()) {
        assert!(f64::abs(count - 150.0 * chance) <= 3.5 * f64::sqrt(150.0 * chance), "{counts:?}");
    }
    // With too few distinct points the first centre comes again, and no row in a known place.
    for seed in 0..8 {
        let centres = secretly(seed, &options(3, 1, Start::Spread), &[7, 7, 7, 9]).centres;
        assert_eq!((centres[0] + centres[1], centres[2]), (16, centres[0]));
    }
}
