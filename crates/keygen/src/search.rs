//! The search for a modulus worth testing: sample, open, trial-divide and filter, in batches.

use std::collections::VecDeque;

use biprime_math::{Kernel, Nat, Ring, Vector, prime_rings_above};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_session::{Result, Session};

use crate::filter::filter;
use crate::{Candidate, Progress, Sampler};

/// An honest search takes this many times the mean once in 2^40.
const CAP_IN_MEANS: u64 = 28;

/// Large batches save rounds; small ones waste less work beyond the winner. Sampling is cheap and
/// takes several rounds, the filter is dear and takes one.
const BATCHES_IN_MEAN: usize = 4;
const FILTER_BATCHES_IN_MEAN: usize = 40;

/// How much a search took.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Effort {
    /// Moduli that were opened.
    pub candidates: u64,
    /// Moduli that reached an exponentiation.
    pub tested: u64,
    /// Where the last modulus that was found stands among those opened, from 1.
    pub position: u64,
}

/// A search in progress.
pub struct Search<'a> {
    session: Session,
    engine: &'a Engine,
    bits: usize,
    sampler: Sampler,
    /// Holds every modulus without wrapping around.
    field: Ring,
    effort: Effort,
    /// Survivors of trial division, in batches for the filter.
    unfiltered: VecDeque<Survivors>,
    found: VecDeque<(u64, Candidate)>,
}

struct Survivors {
    positions: Vec<u64>,
    moduli: Vec<Nat>,
    /// Every p, then every q.
    factors: SharedIntegers,
}

impl<'a> Search<'a> {
    /// A search for moduli of `bits` bits.
    pub fn new(session: Session, engine: &'a Engine, bits: usize) -> Self {
        let largest_factor =
            Nat::power_of_two(bits / 2).checked_sub(&Nat::from(1)).expect("it is positive");
        let [field, _] = prime_rings_above(&(&largest_factor * &largest_factor));
        let sampler = Sampler::new(bits / 2, engine.layout());
        let (effort, unfiltered, found) = Default::default();
        Self { session, engine, bits, sampler, field, effort, unfiltered, found }
    }

    pub fn effort(&self) -> Effort {
        self.effort
    }

    /// The next modulus that passes the filter. No factor of it is part of any other candidate.
    pub async fn next(&mut self, progress: &(dyn Fn(Progress) + Sync)) -> Result<Candidate> {
        let expected = self.sampler.expected_pairs();
        loop {
            if let Some((position, candidate)) = self.found.pop_front() {
                self.effort.position = position;
                return Ok(candidate);
            }
            if let Some(survivors) = self.unfiltered.pop_front() {
                progress(Progress::Searching { candidates: survivors.positions[0], expected });
                self.filter(survivors).await?;
            } else if self.effort.candidates < CAP_IN_MEANS * expected {
                progress(Progress::Searching { candidates: self.effort.candidates, expected });
                self.open_batch().await?;
            } else {
                let count = self.effort.candidates;
                let what = format!("{count} candidates gave no key, where {expected} are usual");
                return Err(self.session.blame(self.session.others(), what));
            }
        }
    }

    async fn open_batch(&mut self) -> Result<()> {
        let (engine, count, first) = (self.engine, self.batch_size(), self.effort.candidates + 1);
        let session = self.session.step(format!("batch {first}"));
        let factors = self.sampler.sample(&session.step("sieve"), engine, 2 * count).await?;
        let (p, q) = factors.modulo(&self.field).halves();
        let moduli = engine.multiply(&session.step("modulus"), &p, &q).await?;

        let bound = trial_bound(self.bits);
        let has_no_small_factor = |moduli: &Vector| {
            Kernel::chosen()
                .small_factors_vartime(moduli, bound)
                .iter()
                .map(Option::is_none)
                .collect()
        };
        let screened = engine.screen(&session.step("screen"), &moduli, has_no_small_factor).await?;
        self.effort.candidates += count as u64;

        let moduli: Vec<Nat> = screened.values.iter().map(|n| n.trimmed_vartime()).collect();
        if moduli.iter().any(|modulus| modulus.bits() != self.bits || modulus.words()[0] % 4 != 1) {
            return Err(session.blame(session.others(), "a modulus has the wrong form"));
        }
        let size = self.filter_batch_size();
        for (indices, moduli) in screened.indices.chunks(size).zip(moduli.chunks(size)) {
            let both: Vec<usize> =
                indices.iter().copied().chain(indices.iter().map(|i| count + i)).collect();
            self.unfiltered.push_back(Survivors {
                positions: indices.iter().map(|&index| first + index as u64).collect(),
                moduli: moduli.to_vec(),
                factors: factors.select(&both),
            });
        }
        Ok(())
    }

    async fn filter(&mut self, survivors: Survivors) -> Result<()> {
        let Survivors { positions, moduli, factors } = survivors;
        let session = self.session.step(format!("filter {}", positions[0]));
        for index in filter(&session, self.engine, self.bits, &moduli, &factors).await? {
            let factors = factors.select(&[index, moduli.len() + index]);
            self.found.push_back((
                positions[index],
                Candidate { modulus: moduli[index].clone(), factors },
            ));
        }
        self.effort.tested += moduli.len() as u64;
        Ok(())
    }

    fn batch_size(&self) -> usize {
        let limit = self.engine.batch_limit(2 * self.engine.layout().fresh_pieces(), self.bits / 2);
        limit.min(self.sampler.expected_pairs() as usize / BATCHES_IN_MEAN)
    }

    fn filter_batch_size(&self) -> usize {
        (self.sampler.expected_pairs() as usize / FILTER_BATCHES_IN_MEAN)
            .next_multiple_of(2 * Kernel::LANES)
    }
}

/// Where dividing further would cost more than the exponentiations that it saves.
fn trial_bound(bits: usize) -> u64 {
    match bits {
        ..=1024 => 1 << 15,
        1025..=2048 => 1 << 19,
        _ => 1 << 20,
    }
}
