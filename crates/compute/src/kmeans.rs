//! Lloyd's k-means on secret points, as in section 8.4 of Bogdanov, Niitsoo, Toft and Willemson,
//! "High-performance secure multi-party computation for data mining applications". Centres stay
//! secret until the end. See "What the commands open" in `docs/protocols/compute.md`.
//!
//! The following rules are this project's own. A point goes to the nearest centre by squared
//! distance, and on a tie to the first. A centre is its points' mean, rounded half up, and stays
//! where it is if it has none.

use biprime_math::{Kernel, Wiped};
use biprime_session::Result;

use crate::{Bits, Order, Shared, Trio, Word, least};

/// The secret fraction that picks a centre has this many bits.
const FRACTION_BITS: usize = 38;

/// No more coordinates than this, so that no sum wraps.
pub const MAX_COORDINATES: usize = 1 << 24;

/// No coordinate may be larger in size: every squared distance is then below 2^62.
pub fn coordinate_bound(dimensions: usize) -> u64 {
    ((1 << 60) / dimensions as u64).isqrt() - 1
}

/// The first centres.
#[derive(Clone, Debug)]
pub enum Start {
    /// k-means++ of Arthur and Vassilvitskii. Which points are drawn stays secret.
    Spread,
    /// The means of the clusters that put point i in cluster i modulo k.
    RoundRobin,
    /// Public coordinates, centre after centre.
    Given(Vec<i64>),
}

/// What to compute. The same at every party.
#[derive(Clone, Debug)]
pub struct KMeans {
    /// How many clusters: from 1 to the number of points.
    pub clusters: usize,
    /// The coordinates of a point.
    pub dimensions: usize,
    /// The first centres.
    pub start: Start,
    /// The most passes. With hidden assignments exactly so many are made: stopping would tell.
    pub iterations: usize,
    /// Whether nothing is opened but the last centres and sizes.
    pub hides_assignments: bool,
}

/// What has been opened at the end.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Clusters {
    /// Centre after centre.
    pub centres: Vec<i64>,
    /// The points in each cluster.
    pub sizes: Vec<u64>,
    /// Each point's cluster, and whether the last pass moved none, unless they are hidden.
    pub assignments: Option<(Vec<usize>, bool)>,
    /// The passes that were made.
    pub iterations: usize,
}

impl KMeans {
    /// Clusters `points`, which stand one after another, with signed coordinates.
    pub async fn run(&self, points: &Shared<u64>) -> Result<Clusters> {
        let trio = points.trio();
        let k = self.clusters;
        let count = points.len() / self.dimensions;
        let mut labels = Vec::new();
        let mut centres = match &self.start {
            Start::Spread => self.plus_plus_centres(points).await?,
            Start::Given(centres) => {
                trio.constant(&centres.iter().map(|x| x.cast_unsigned()).collect::<Vec<_>>())
            }
            Start::RoundRobin => {
                labels = (0..count).map(|at| at % k).collect();
                self.public_means(points, &labels, &points.slice(0..k * self.dimensions)).await?
            }
        };
        let mut iterations = 0;
        let mut is_stable = false;
        let mut sizes = trio.constant(&vec![0; k]);
        while iterations < self.iterations && !is_stable {
            iterations += 1;
            if self.hides_assignments {
                (centres, sizes) = self.hidden_pass(points, &centres).await?;
                continue;
            }
            let new = self.open_pass(points, &centres).await?;
            is_stable = new == labels;
            labels = new;
            if !is_stable {
                centres = self.public_means(points, &labels, &centres).await?;
            }
        }
        Ok(Clusters {
            centres: centres.open_as("centres").await?.into_iter().map(u64::cast_signed).collect(),
            sizes: if self.hides_assignments {
                sizes.open_as("sizes").await?
            } else {
                self.sizes(&labels)
            },
            assignments: (!self.hides_assignments).then_some((labels, is_stable)),
            iterations,
        })
    }

    /// Opens each point's cluster, and none of the comparisons that find it.
    async fn open_pass(&self, points: &Shared<u64>, centres: &Shared<u64>) -> Result<Vec<usize>> {
        let mut labels = Vec::new();
        let work = |trio: Trio, rows| async move {
            Bits::open_all_as(&self.nearest(&trio, points, rows, centres).await?, "clusters").await
        };
        let take = |is_in: Vec<Vec<bool>>| {
            let cluster_of =
                |row: usize| is_in.iter().position(|cluster| cluster[row]).unwrap_or(0);
            labels.extend((0..is_in[0].len()).map(cluster_of));
        };
        points.trio().pipeline(points.len() / self.dimensions, self.batch(), work, take).await?;
        Ok(labels)
    }

    /// The new centres and the sizes, with nothing opened.
    ///
    /// With the secret bit b_jx for whether point x is nearest to centre j, that cluster has the
    /// sum Σb_jx·x and the size Σb_jx, over all x. The size is a secret divisor.
    async fn hidden_pass(
        &self,
        points: &Shared<u64>,
        centres: &Shared<u64>,
    ) -> Result<(Shared<u64>, Shared<u64>)> {
        let trio = points.trio();
        let k = self.clusters;
        let d = self.dimensions;
        let mut terms = Wiped::<u64>::zeros(k * (d + 1));
        let work = |trio: Trio, rows: Rows| async move {
            let is_nearest = self.nearest(&trio, points, rows.clone(), centres).await?;
            let is_in = Bits::convert_all(&is_nearest).await?;
            let mut terms = Wiped::zeros(k * (d + 1));
            for (cluster, is_in) in is_in.iter().enumerate() {
                add_weighted(&mut terms[cluster * d..][..d], points, rows.start, is_in);
                terms[k * d + cluster] = is_in.sum().components[0][0];
            }
            Ok(terms)
        };
        let take = |more: Wiped<u64>| terms = Wiped::zip(&terms, &more, u64::plus);
        trio.pipeline(points.len() / d, self.batch(), work, take).await?;

        let all = trio.sum_of(terms).await?;
        let sizes = all.gather(k * d, |at| k * d + at / d);
        let (means, is_empty) =
            self.rounding_dividends(&all.slice(0..k * d), &sizes).divide(&(&sizes * 2)).await?;
        let new_centres = is_empty.select(centres, &(&means - coordinate_bound(d))).await?;
        Ok((new_centres, all.slice(k * d..all.len())))
    }

    /// For each centre c, whether it is the nearest to each point x of `rows`. That is the first
    /// centre with the least |c|² − 2c·x, since |x|² is the same for all.
    async fn nearest(
        &self,
        trio: &Trio,
        points: &Shared<u64>,
        rows: Rows,
        centres: &Shared<u64>,
    ) -> Result<Vec<Bits>> {
        let scores = trio.sum_of(self.score_terms(points, rows, centres)).await?;
        Ok(least(scores.split(self.clusters), Order::Close).await?.1)
    }

    /// This party's terms of |c|² - 2 c·x, for each centre and each of `rows`.
    fn score_terms(&self, points: &Shared<u64>, rows: Rows, centres: &Shared<u64>) -> Wiped<u64> {
        let d = self.dimensions;
        let both = Wiped::zip(&centres.components[0], &centres.components[1], u64::plus);
        let norms = self.norm_terms(centres);
        let mut terms = Wiped::zeros(norms.len() * rows.len());
        Kernel::chosen().vectorised(
            #[inline(always)]
            || {
                for (place, row) in rows.clone().enumerate() {
                    let own = &points.components[0][row * d..][..d];
                    let next = &points.components[1][row * d..][..d];
                    let per_centre =
                        both.chunks_exact(d).zip(centres.components[0].chunks_exact(d));
                    for (centre, (both, first)) in per_centre.enumerate() {
                        let dot = (0..d).fold(
                            0,
                            #[inline(always)]
                            |sum: u64, at| {
                                sum.plus(own[at].times(both[at])).plus(next[at].times(first[at]))
                            },
                        );
                        terms[centre * rows.len() + place] = norms[centre].minus(dot.plus(dot));
                    }
                }
            },
        );
        terms
    }

    /// This party's terms of |v|², for each v of `vectors`.
    fn norm_terms(&self, vectors: &Shared<u64>) -> Wiped<u64> {
        let mut squares = vectors.product_terms(vectors);
        Wiped::from_fn(vectors.len() / self.dimensions, |_| {
            squares.by_ref().take(self.dimensions).fold(0, u64::plus)
        })
    }

    /// The secret centres for public `labels`. The sums are local, and the sizes are public
    /// divisors.
    async fn public_means(
        &self,
        points: &Shared<u64>,
        labels: &[usize],
        old: &Shared<u64>,
    ) -> Result<Shared<u64>> {
        let d = self.dimensions;
        let len = old.len();
        let sizes = self.sizes(labels);
        let sums = points.linear(|part| {
            let mut sums = Wiped::<u64>::zeros(len);
            for (point, label) in part.chunks_exact(d).zip(labels) {
                sums[label * d..].iter_mut().zip(point).for_each(|(sum, &x)| *sum = sum.plus(x));
            }
            sums
        });
        // An empty cluster counts its old centre as its one point.
        let sums = Shared::concat(points.trio(), [&sums, old])
            .gather(len, |at| at + len * usize::from(sizes[at / d] == 0));
        let sizes: Vec<u64> = (0..len).map(|at| sizes[at / d].max(1)).collect();
        let divisors: Vec<u64> = sizes.iter().map(|size| 2 * size).collect();
        let dividends = self.rounding_dividends(&sums, &points.trio().constant(&sizes));
        let means = dividends.divide_public(&divisors).await?;
        Ok(&means.expect("no divisor is zero") - coordinate_bound(d))
    }

    /// 2S + (2B + 1)·m, for the sum S of m coordinates and their bound B. That is positive, and its
    /// quotient by 2m is ⌊S/m + 1/2⌋ + B.
    fn rounding_dividends(&self, sums: &Shared<u64>, sizes: &Shared<u64>) -> Shared<u64> {
        &(sums * 2) + &(sizes * (2 * coordinate_bound(self.dimensions) + 1))
    }

    /// k-means++: the first centre is a uniform point. Each further one is drawn with a probability
    /// in proportion to its squared distance from the nearest centre so far.
    async fn plus_plus_centres(&self, points: &Shared<u64>) -> Result<Shared<u64>> {
        let trio = points.trio();
        let norms = self.norm_terms(points);
        let mut centres =
            vec![self.draw_point(points, &trio.constant(&vec![1; norms.len()]), points).await?];
        let mut nearest = trio.constant(&vec![1 << 62; norms.len()]);
        while let Some(last) = centres.last().filter(|_| centres.len() < self.clusters) {
            let mut parts = Vec::new();
            let nearest_so_far = &nearest;
            let norms = &norms;
            let work = |trio: Trio, rows: Rows| async move {
                let scores = self.score_terms(points, rows.clone(), last);
                let terms = Wiped::zip(&scores, &norms[rows.clone()], u64::plus);
                let distances = trio.sum_of(terms).await?;
                let candidates = vec![distances, nearest_so_far.part(&trio, rows)];
                Ok(least(candidates, Order::Close).await?.0)
            };
            trio.pipeline(norms.len(), Trio::BATCH, work, |part| parts.push(part)).await?;
            nearest = Shared::concat(trio, &parts);
            centres.push(self.draw_point(points, &nearest, &centres[0]).await?);
        }
        Ok(Shared::concat(trio, &centres))
    }

    /// A point, drawn in secret in proportion to its weight. If all `weights` are zero, it is the
    /// first point of `fallback`.
    ///
    /// With the running sums W_j of the weights, their total W, and a secret uniform ρ below 2^38,
    /// let s_j be 1 if ρ·W < 2^38·W_j and else 0. The point is Σ(s_j − s_(j−1))·x_j.
    async fn draw_point(
        &self,
        points: &Shared<u64>,
        weights: &Shared<u64>,
        fallback: &Shared<u64>,
    ) -> Result<Shared<u64>> {
        let trio = points.trio();
        let count = weights.len();
        let mut parts = Vec::new();
        let widen =
            |trio: Trio, rows| async move { weights.part(&trio, rows).widen::<u128>().await };
        trio.pipeline(count, Trio::BATCH, widen, |part| parts.push(part)).await?;
        let running = Shared::concat(trio, &parts).linear(|part| {
            let mut sum = 0;
            Wiped::from_fn(count, |at| {
                sum = part[at].plus(sum);
                sum
            })
        });
        let fraction =
            Shared::from_bits(&[(); FRACTION_BITS].map(|()| Bits::random(trio, 1))).await?;
        let threshold = (&fraction * &running.slice(count - 1..count)).await?;
        let gaps = &(&threshold.gather(count, |_| 0) - &(&running * (1 << FRACTION_BITS)));

        let mut is_past_threshold = Vec::new();
        let zero = trio.constant(&[0]);
        let compare = |trio: Trio, rows| async move {
            gaps.part(&trio, rows).is_negative().await?.convert::<u64>().await
        };
        trio.pipeline(count, Trio::BATCH, compare, |part| is_past_threshold.push(part)).await?;
        let is_past_threshold = Shared::concat(trio, [&zero].into_iter().chain(&is_past_threshold));
        let mut terms = Wiped::zeros(self.dimensions);
        let is_drawn = &is_past_threshold.slice(1..count + 1) - &is_past_threshold.slice(0..count);
        let none_is_drawn = &-&is_past_threshold.slice(count..count + 1) + 1;
        add_weighted(&mut terms, points, 0, &is_drawn);
        add_weighted(&mut terms, fallback, 0, &none_is_drawn);
        trio.sum_of(terms).await
    }

    fn sizes(&self, labels: &[usize]) -> Vec<u64> {
        let mut sizes = vec![0; self.clusters];
        labels.iter().for_each(|&label| sizes[label] += 1);
        sizes
    }

    fn batch(&self) -> usize {
        (4 * Trio::BATCH / self.clusters).next_multiple_of(64)
    }
}

type Rows = std::ops::Range<usize>;

/// Adds this party's terms of the points from `first` on, each times its secret weight.
fn add_weighted(sum: &mut [u64], points: &Shared<u64>, first: usize, weights: &Shared<u64>) {
    let d = sum.len();
    let [own, next] = points.components.each_ref().map(|part| part[first * d..].chunks_exact(d));
    let rows = own.zip(next);
    Kernel::chosen().vectorised(
        #[inline(always)]
        || {
            let weights = weights.components[0].iter().zip(&*weights.components[1]);
            for ((own, next), (&w0, &w1)) in rows.zip(weights) {
                for (sum, (own, next)) in sum.iter_mut().zip(own.iter().zip(next)) {
                    *sum = sum.plus(own.times(w0.plus(w1))).plus(next.times(w0));
                }
            }
        },
    );
}
