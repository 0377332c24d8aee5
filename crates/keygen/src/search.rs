//! The search for a modulus worth testing: sample, open, trial-divide and filter, in batches.

use std::collections::VecDeque;

use biprime_math::{Kernel, Nat, Ring};
use biprime_mpc::{Engine, Shared, SharedIntegers};
use biprime_session::{Result, Session};

use crate::filter::filter;
use crate::{Candidate, Effort, Progress, Sampler};

/// An honest search takes this many times the mean once in 2^40.
pub(crate) const CAP_IN_MEANS: u64 = 28;

/// Large batches save rounds; small ones waste less work beyond the winner. Sampling is cheap and
/// takes several rounds, the filter is dear and takes one.
pub(crate) const BATCHES_IN_MEAN: usize = 4;
const FILTER_BATCHES_IN_MEAN: usize = 40;

/// A search in progress.
pub struct Search<'a> {
    session: Session,
    engine: &'a Engine,
    bits: usize,
    sampler: Sampler,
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
    factors: Shared,
    products: Shared,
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
        Self { session, engine, bits, sampler, ring, effort, batch: None }
    }

    pub fn effort(&self) -> Effort {
        self.effort
    }

    /// The next modulus that passes the filter, with every multiplication behind it verified. No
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
                let factors = self.verify(&batch, index).await?;
                self.batch = Some(batch);
                return Ok(Candidate { modulus, factors });
            }
        }
    }

    async fn open_batch(&mut self) -> Result<Batch> {
        let engine = self.engine;
        let count = self.batch_size();
        let start = self.effort.candidates;
        let session = self.session.step(format!("batch {start}"));
        let factors = self.sampler.sample(&session.step("sieve"), engine, 2 * count).await?;
        let factors = factors.modulo(&self.ring);
        let (p, q) = factors.halves();
        let products = engine.multiply(&session.step("modulus"), &p, &q).await?;
        let screened =
            engine.screen(&session.step("screen"), &products, trial_bound(self.bits)).await?;
        self.effort.candidates += count as u64;

        let moduli = screened.values.iter().map(|modulus| modulus.trimmed_vartime());
        let unfiltered: VecDeque<_> = screened.indices.into_iter().zip(moduli).collect();
        check_modulus_form(
            &session,
            engine,
            self.bits,
            unfiltered.iter().map(|(_, modulus)| modulus),
        )?;
        Ok(Batch { session, start, factors, products, unfiltered, filtered: VecDeque::new() })
    }

    /// Filters some of the batch's survivors.
    async fn filter(&mut self, batch: &mut Batch) -> Result<()> {
        let size = self.filter_batch_size().min(batch.unfiltered.len());
        let (indices, moduli): (Vec<usize>, Vec<Nat>) = batch.unfiltered.drain(..size).unzip();
        let of_q = indices.iter().map(|index| batch.products.len() + index);
        let of_p_and_q: Vec<usize> = indices.iter().copied().chain(of_q).collect();
        let factors = batch.factors.select(&of_p_and_q).lift();

        let session = batch.session.step(format!("filter {}", indices[0]));
        let passed = filter(&session, self.engine, self.bits, &moduli, &factors).await?;
        batch.filtered.extend(passed.into_iter().map(|at| (indices[at], moduli[at].clone())));
        self.effort.tested += size as u64;
        Ok(())
    }

    /// The factors of one candidate. Its sieve is verified too: a cheater who steered that would
    /// know nearly all of p, and N would still be a biprime.
    async fn verify(&self, batch: &Batch, index: usize) -> Result<SharedIntegers> {
        let [factors, product] =
            [&batch.factors, &batch.products].map(|all| all.column(index, batch.products.len()));
        let session = batch.session.step(format!("verify {index}"));
        let verified = self.engine.verify(&session, &Shared::concat(&[&factors, &product])).await?;
        Ok(verified.into_secrets().slice(0..2).lift())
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

/// Where dividing further would cost more than the exponentiations that it saves.
pub(crate) fn trial_bound(bits: usize) -> u64 {
    match bits {
        ..=1024 => 1 << 15,
        1025..=2048 => 1 << 19,
        _ => 1 << 20,
    }
}
