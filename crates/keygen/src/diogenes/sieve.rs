//! Figure 2: residues of p and q that no small prime divides.
//!
//! A triple's a and b serve as the residues themselves. Its product is opened, and if that is a
//! unit both are kept.

use biprime_lattice::{BUCKET_BITS, Buckets, Run};
use biprime_math::{Nat, Vector};

use crate::sample::draws_per_survivor;

/// The small primes, in buckets.
pub struct Sieve {
    primes: Vec<Vec<u64>>,
    /// Their products, and last 4.
    pub buckets: Buckets,
}

/// For each bucket, the slot that gives each candidate its residues.
pub struct Selection(pub Vec<Vec<usize>>);

impl Sieve {
    pub fn new(primes: impl Iterator<Item = u64>) -> Self {
        let primes: Vec<u64> = primes.collect();
        let primes =
            (1..).find_map(|count| assign_buckets(&primes, count)).expect("enough buckets fit");
        let product = |primes: &Vec<u64>| primes.iter().fold(Nat::from(1), |all, &one| &all * one);
        Self { buckets: Buckets::new(primes.iter().map(product).chain([Nat::from(4)])), primes }
    }

    /// How many buckets there are.
    pub fn len(&self) -> usize {
        self.primes.len()
    }

    /// Four times the product of the primes.
    pub fn period(&self) -> &Nat {
        self.buckets.product()
    }

    /// Slots enough for so many `candidates`: what each bucket takes on average, and one deviation.
    pub fn runs(&self, candidates: usize) -> Vec<Run> {
        let run = |(primes, ring): (&Vec<u64>, &_)| {
            let tries = pairs_per_survivor(primes);
            let mean = candidates as f64 * tries;
            Run { ring: Clone::clone(ring), len: (mean + (mean * (tries - 1.0)).sqrt()) as usize }
        };
        self.primes.iter().zip(self.buckets.rings()).map(run).collect()
    }

    /// For each slot in turn, 1 if its product is a unit, and else 0.
    pub fn verdicts(&self, products: &[Vector]) -> Vec<u8> {
        let mut verdicts = Vec::new();
        for (primes, products) in self.primes.iter().zip(products) {
            verdicts.extend(products.rows().map(|row| {
                let product = row.iter().rfold(0, |high, &word| high << 64 | u128::from(word));
                u8::from(primes.iter().all(|&prime| product % u128::from(prime) != 0))
            }));
        }
        verdicts
    }
}

impl Selection {
    /// The first slots of `runs` that passed, for at most `capacity` candidates.
    pub fn new(mut verdicts: &[u8], runs: &[Run], capacity: usize) -> Option<Self> {
        verdicts.iter().all(|&verdict| verdict <= 1).then_some(())?;
        let passed = |run: &Run| {
            let verdicts = verdicts.split_off(..run.len)?;
            Some((0..run.len).filter(|&slot| verdicts[slot] == 1).collect())
        };
        let mut slots: Vec<Vec<usize>> = runs.iter().map(passed).collect::<Option<_>>()?;
        let count = slots.iter().map(Vec::len).fold(capacity, usize::min);
        slots.iter_mut().for_each(|slots| slots.truncate(count));
        verdicts.is_empty().then_some(Self(slots))
    }

    /// How many candidates there are.
    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    /// The candidates' residues, from one vector for each bucket.
    pub fn of<'a>(&self, runs: impl IntoIterator<Item = &'a Vector>) -> Vec<Vector> {
        runs.into_iter().zip(&self.0).map(|(run, slots)| run.select(slots)).collect()
    }
}

/// `primes` in `count` buckets, if they fit. Each goes where pairs pass most often: with all the
/// smallest primes in one bucket, only one pair in twenty would pass there.
fn assign_buckets(primes: &[u64], count: usize) -> Option<Vec<Vec<u64>>> {
    let mut buckets = vec![(1u128, Vec::new()); count];
    for &prime in primes {
        let has_room = |bucket: &&mut (u128, _)| (bucket.0 * u128::from(prime)) >> BUCKET_BITS == 0;
        let open = buckets.iter_mut().filter(has_room);
        let (product, primes) =
            open.min_by(|x, y| pairs_per_survivor(&x.1).total_cmp(&pairs_per_survivor(&y.1)))?;
        *product *= u128::from(prime);
        primes.push(prime);
    }
    Some(buckets.into_iter().map(|(_, primes)| primes).collect())
}

/// One pair in this many has no factor among `primes`.
fn pairs_per_survivor(primes: &[u64]) -> f64 {
    let draws_per_survivor = draws_per_survivor(primes.iter().copied());
    draws_per_survivor * draws_per_survivor
}
