//! The search for a modulus worth testing: sample, open, trial-divide and filter, in batches.

use std::collections::VecDeque;
use std::time::Duration;

use biprime_math::{Kernel, Nat, Ring, TRIAL_DIVISION_LIMIT};
use biprime_mpc::{Engine, Screened, SharedIntegers};
use biprime_session::{Result, Session};

use crate::filter::filter;
use crate::filter_on_p::filter_on_p;
use crate::pooled_sieve::PooledSieve;
use crate::quick_filter::{SPOT_CHECK_ODDS, quick_filter};
use crate::{Candidate, Effort, Progress, Sampler};

/// An honest search takes this many times the mean once in 2^40.
pub(crate) const CAP_IN_MEANS: u64 = 28;

/// Large batches save rounds; small ones waste less work beyond the winner. Sampling is cheap and
/// takes several rounds, the filter is dear and takes one.
pub(crate) const BATCHES_IN_MEAN: usize = 4;
const FILTER_BATCHES_IN_MEAN: usize = 40;

/// From this latency on, the further rounds against cheaters cost more than larger batches waste.
const FAR: Duration = Duration::from_millis(5);

/// Below this latency, rounds cost less than the squarings that a filter on p alone saves.
const NEAR: Duration = Duration::from_millis(1);

/// A search in progress.
pub struct Search<'a> {
    session: Session,
    engine: &'a Engine,
    bits: usize,
    sampler: Sampler,
    /// Against cheaters.
    sieve: Option<PooledSieve>,
    /// Holds every modulus without wrapping around.
    ring: Ring,
    effort: Effort,
    batch: Option<Batch>,
}

/// Candidates that were opened together. Their multiplications are not verified.
struct Batch {
    session: Session,
    /// How many candidates came before.
    start: u64,
    /// Every p, then every q.
    factors: SharedIntegers,
    /// Survivors of trial division that have yet to be filtered, by their index.
    unfiltered: VecDeque<(usize, Nat)>,
    filtered: VecDeque<(usize, Nat)>,
}

impl<'a> Search<'a> {
    /// A search for moduli of `bits` bits.
    pub fn new(session: Session, engine: &'a Engine, bits: usize) -> Self {
        let largest_factor =
            Nat::power_of_two(bits / 2).checked_sub(&Nat::from(1)).expect("it is positive");
        let ring = engine.ring_above(&(&largest_factor * &largest_factor));
        let sampler = Sampler::new(bits / 2, engine.layout());
        let effort = Effort { expected: sampler.expected_pairs(), ..Effort::default() };
        let sieve =
            engine.layout().is_replicated().then(|| PooledSieve::new(&sampler, engine, bits));
        Self { session, engine, bits, sampler, sieve, ring, effort, batch: None }
    }

    pub fn effort(&self) -> Effort {
        self.effort
    }

    /// The next modulus that passes the filter, and is the product of its factors. No
    /// factor of it is part of any other candidate.
    pub async fn next(&mut self, progress: &(dyn Fn(Progress) + Sync)) -> Result<Candidate> {
        let expected = self.effort.expected;
        loop {
            let mut batch = match self.batch.take() {
                Some(batch) => batch,
                None if self.effort.candidates < CAP_IN_MEANS * expected => {
                    progress(Progress::Searching { candidates: self.effort.candidates, expected });
                    self.open_batch().await?
                }
                None => {
                    let what = format!(
                        "{} candidates gave no key, where {expected} are usual",
                        self.effort.candidates
                    );
                    return Err(self.engine.blame(&self.session, what));
                }
            };
            while batch.filtered.is_empty()
                && let Some(&(index, _)) = batch.unfiltered.front()
            {
                progress(Progress::Searching { candidates: batch.start + index as u64, expected });
                self.filter(&mut batch).await?;
            }
            if let Some((index, modulus)) = batch.filtered.pop_front() {
                self.effort.position = batch.start + index as u64 + 1;
                let candidate = Candidate { modulus, factors: batch.factors_of(&[index]) };
                if self.sieve.is_some() {
                    self.verify(&batch.session.step(format!("verify {index}")), &candidate).await?;
                }
                self.batch = Some(batch);
                return Ok(candidate);
            }
        }
    }

    async fn open_batch(&mut self) -> Result<Batch> {
        let engine = self.engine;
        let count = self.batch_size();
        let start = self.effort.candidates;
        let session = self.session.step(format!("batch {start}"));
        let (factors, screened) = self.sample_and_screen(&session, count).await?;
        // Even those that the sieve could not complete count against the cap.
        self.effort.candidates += count as u64;

        let moduli = screened.values.iter().map(|modulus| modulus.trimmed_vartime());
        let unfiltered: VecDeque<_> = screened.indices.into_iter().zip(moduli).collect();
        check_modulus_form(
            &session,
            engine,
            self.bits,
            unfiltered.iter().map(|(_, modulus)| modulus),
        )?;
        Ok(Batch { session, start, factors, unfiltered, filtered: VecDeque::new() })
    }

    async fn sample_and_screen(
        &self,
        session: &Session,
        count: usize,
    ) -> Result<(SharedIntegers, Screened)> {
        let Self { engine, sampler, .. } = self;
        let multiply = async |factors: &SharedIntegers, ring: &Ring| {
            let (p, q) = factors.modulo(ring).halves();
            engine.multiply(&session.step("modulus"), &p, &q).await
        };
        let (sampling, screening) = (session.step("sieve"), session.step("screen"));
        let bound = trial_bound(self.bits, self.filter_squarings());
        let Some(sieve) = &self.sieve else {
            let factors = sampler.sample(&sampling, engine, 2 * count).await?;
            let products = multiply(&factors, &self.ring).await?;
            return Ok((factors, engine.screen(&screening, &products, bound).await?));
        };
        let sieved = sieve.sample(&sampling, engine, sampler, count).await?;
        let products = multiply(&sieved.factors, sieve.rest()).await?;
        let [in_rest] = engine.open_candidates(&screening, [&products]).await?;
        let moduli = sieve.moduli(&sieved.residues, in_rest);
        Ok((sieved.factors, engine.screen_opened(&screening, &moduli, bound).await?))
    }

    /// Filters some of the batch's survivors.
    async fn filter(&mut self, batch: &mut Batch) -> Result<()> {
        let size = self.filter_batch_size(batch.unfiltered.len());
        let (mut indices, mut moduli): (Vec<usize>, Vec<Nat>) =
            batch.unfiltered.drain(..size).unzip();
        let session = batch.session.step(format!("filter {}", indices[0]));
        let Self { engine, bits, .. } = *self;
        if self.tests_p_first() {
            let factors = batch.factors_of(&indices);
            let passed = filter_on_p(&session.step("p"), engine, bits, &moduli, &factors).await?;
            (indices, moduli) = passed.iter().map(|&at| (indices[at], moduli[at].clone())).unzip();
        }
        let factors = batch.factors_of(&indices);
        let passed = match self.sieve {
            Some(_) => {
                quick_filter(&session, engine, bits, &moduli, &factors, self.effort.tested as usize)
                    .await?
            }
            None => filter(&session, engine, bits, &moduli, &factors).await?,
        };
        batch.filtered.extend(passed.into_iter().map(|at| (indices[at], moduli[at].clone())));
        self.effort.tested += size as u64;
        Ok(())
    }

    /// N = pq, by a fresh and verified product. N was made from every residue that was opened for it,
    /// so this also shows that none of those had an error.
    async fn verify(&self, session: &Session, candidate: &Candidate) -> Result<()> {
        let (p, q) = candidate.factors.modulo(&self.ring).halves();
        let product = self.engine.multiply(&session.step("product"), &p, &q).await?;
        if self.engine.open(&session.step("open"), &product).await?.get(0) == candidate.modulus {
            return Ok(());
        }
        Err(self.engine.blame(session, "a modulus is not the product of its factors"))
    }

    /// That takes two more rounds and a long product, which must be cheap.
    fn tests_p_first(&self) -> bool {
        let layout = self.engine.layout();
        let is_two_of_three = layout.fresh_pieces() == 2 && layout.pieces() == 3;
        is_two_of_three && self.session.latency() < NEAR
    }

    /// About what the filter takes for one candidate, at all parties, in halves of the modulus's length.
    fn filter_squarings(&self) -> usize {
        let layout = self.engine.layout();
        let raising = self.engine.threshold() + 2;
        match self.sieve {
            Some(_) => raising + (layout.pieces() + 1) * layout.holders(0).len() / SPOT_CHECK_ODDS,
            None => raising - usize::from(self.tests_p_first()),
        }
    }

    fn is_far(&self) -> bool {
        self.sieve.is_some() && self.session.latency() >= FAR
    }

    fn batch_size(&self) -> usize {
        /// About how many numbers a party keeps for each piece of a candidate, against cheaters.
        const KEPT: usize = 40;
        let numbers =
            if self.sieve.is_some() { KEPT } else { 2 * self.engine.layout().fresh_pieces() };
        let batches = if self.is_far() { BATCHES_IN_MEAN / 2 } else { BATCHES_IN_MEAN };
        let limit = self.engine.batch_limit(numbers, self.bits / 2);
        limit.min(self.sampler.expected_pairs() as usize / batches)
    }

    /// So many of the survivors that are `left`, in whole turns of all who exponentiate.
    fn filter_batch_size(&self, left: usize) -> usize {
        let takers =
            if self.sieve.is_some() { self.engine.layout().holding_parties().count() } else { 2 };
        let usual = self.sampler.expected_pairs() as usize / FILTER_BATCHES_IN_MEAN;
        let usual = usual.next_multiple_of(takers * Kernel::LANES);
        if self.is_far() || 2 * left < 3 * usual { left } else { usual }
    }
}

impl Batch {
    /// Every p, then every q.
    fn factors_of(&self, indices: &[usize]) -> SharedIntegers {
        let of_q = indices.iter().map(|index| self.factors.0.len() / 2 + index);
        self.factors.select(&Vec::from_iter(indices.iter().copied().chain(of_q)))
    }
}

/// Honest parties' moduli have exactly `bits` bits and are 1 modulo 4.
pub(crate) fn check_modulus_form<'a>(
    session: &Session,
    engine: &Engine,
    bits: usize,
    mut moduli: impl Iterator<Item = &'a Nat>,
) -> Result<()> {
    match moduli.all(|modulus| modulus.bits() == bits && modulus.words()[0] % 4 == 1) {
        true => Ok(()),
        false => Err(engine.blame(session, "a modulus has the wrong form")),
    }
}

/// Where dividing further would cost more than the exponentiations that it saves, if those take
/// `squarings` times half the modulus's length.
///
/// A prime ℓ removes one survivor in about ℓ/2 from the filter, whose price grows as the cube of the
/// length. Dividing by it grows only as the length.
pub(crate) fn trial_bound(bits: usize, squarings: usize) -> u64 {
    ((bits * bits * squarings / 32) as u64).min(TRIAL_DIVISION_LIMIT)
}

#[cfg(test)]
mod tests {
    use biprime_mpc::Scheme;
    use biprime_session::Simulator;

    use super::*;

    /// No cheater is known who gets a wrong modulus past the filter, so this puts one there.
    #[test]
    fn a_modulus_that_is_not_the_product_of_its_factors_is_refused() {
        let run = Simulator::seeded(3, 1).run(|session| async move {
            let engine =
                Engine::start(&session.step("seeds"), Scheme::Verified { threshold: 1 }).await?;
            let mut search = Search::new(session.step("search"), &engine, 512);
            let Candidate { modulus, factors } = search.next(&drop).await?;
            search
                .verify(&session.step("again"), &Candidate { modulus: &modulus + 4, factors })
                .await
        });
        assert!(run.results.iter().all(|result| {
            result.as_ref().is_err_and(|error| error.message.contains("not the product"))
        }));
    }
}
