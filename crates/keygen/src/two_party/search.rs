//! The search of both of the paper's protocols: commit, sieve, multiply, trial-divide and filter.
//!
//! A cheater can make any candidate fail here, and a false one pass. Opening the losers catches the
//! first, and the proof of honesty the second.

use std::collections::VecDeque;

use biprime_math::{Kernel, Nat, Ring, Vector};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_ot::Link;
use biprime_session::{Result, Session};

use super::commitments::{Commitment, Committer};
use super::losers::{Claims, ShareSeeds};
use super::sieve::{FactorForm, Sieve};
use crate::filter::filter;
use crate::search::{BATCHES_IN_MEAN, CAP_IN_MEANS, check_modulus_form, trial_bound};
use crate::{Allowance, Candidate, Effort, Exposure, Progress};

pub const MAX_BATCHES: u64 = CAP_IN_MEANS * BATCHES_IN_MEAN as u64;

/// A modulus that has passed the filter.
pub struct Survivor {
    pub candidate: Candidate,
    /// This party's shares of p and q, and the pieces that they make.
    pub shares: Vector,
    pub pieces: Vector,
    /// To the peer's shares of p and q, unless the parties are trusted.
    pub commitments: Vec<Commitment>,
}

/// A search in progress.
pub struct Search<'a> {
    session: Session,
    engine: &'a Engine,
    link: &'a Link,
    committer: Option<&'a Committer>,
    is_for_rsa: bool,
    form: FactorForm,
    sieve: Sieve,
    products_at_once: usize,
    effort: Effort,
    /// There is none before the first.
    batch: Option<Batch>,
}

struct Batch {
    number: u64,
    seeds: ShareSeeds,
    shares: Vector,
    /// The peer's, to its seeds and to each share.
    seeds_digest: [u8; 32],
    commitments: Vec<Commitment>,
    /// The indices that have passed the sieve.
    survivors: Vec<usize>,
    /// Each that has been opened, with its pair.
    moduli: Vec<(Nat, [usize; 2])>,
    /// The pair that was given out last.
    latest: Option<[usize; 2]>,
    /// The indices of p and q, for each modulus that has yet to be opened.
    pairs: VecDeque<[usize; 2]>,
    /// Each with its position among all moduli, and its pair.
    filtered: VecDeque<(u64, Nat, [usize; 2])>,
}

impl<'a> Search<'a> {
    /// A search for moduli of `bits` bits.
    pub fn new(
        session: Session,
        engine: &'a Engine,
        link: &'a Link,
        committer: Option<&'a Committer>,
        bits: usize,
        products_at_once: usize,
    ) -> Self {
        let form = FactorForm { factor_bits: bits / 2 };
        let sieve = Sieve::new(form);
        let effort = Effort { expected: sieve.expected_pairs(), ..Effort::default() };
        Self {
            session,
            engine,
            link,
            committer,
            is_for_rsa: true,
            form,
            sieve,
            products_at_once,
            effort,
            batch: None,
        }
    }

    /// Whether a biprime is of no use where e divides its φ, as by default.
    pub fn for_rsa(self, is_for_rsa: bool) -> Self {
        Self { is_for_rsa, ..self }
    }

    pub fn effort(&self) -> Effort {
        self.effort
    }

    /// The next modulus that passes the filter. `multiply` opens the products of p and q, given
    /// this party's pieces.
    pub async fn next<F: Future<Output = Result<Vector>>>(
        &mut self,
        multiply: impl Fn(Session, Vector, Vector) -> F,
        allowance: Allowance<'_>,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Survivor> {
        let expected = self.effort.expected;
        loop {
            let mut batch = match self.batch.take() {
                Some(batch) if batch.pairs.is_empty() && batch.filtered.is_empty() => {
                    self.open_losers(&batch, None, allowance).await?;
                    self.draw_batch(batch.number + 1, allowance).await?
                }
                Some(batch) => batch,
                None => self.draw_batch(1, allowance).await?,
            };
            while batch.filtered.is_empty() && !batch.pairs.is_empty() {
                progress(Progress::Searching { candidates: self.effort.candidates, expected });
                let left = batch.pairs.len();
                let calls_left = left.div_ceil(self.products_at_once);
                let pairs: Vec<[usize; 2]> =
                    batch.pairs.drain(..left.div_ceil(calls_left)).collect();
                let session = self.session.step(format!("moduli {}", self.effort.candidates));
                let [p, q] = [0, 1].map(|side| {
                    self.pieces(&batch, &Vec::from_iter(pairs.iter().map(|pair| pair[side])))
                });
                let moduli = multiply(session.step("multiply"), p, q).await?;
                self.trial_divide_and_filter(&session, &mut batch, &pairs, &moduli).await?;
            }
            let survivor = self.take_survivor(&mut batch);
            self.batch = Some(batch);
            if let Some(survivor) = survivor {
                return Ok(survivor);
            }
        }
    }

    /// Ends the search with the last survivor as its winner, and checks the rest of its batch.
    pub async fn finish(self, allowance: Allowance<'_>) -> Result<Effort> {
        let batch = self.batch.as_ref().expect("a survivor has been found");
        self.open_losers(batch, batch.latest, allowance).await.map(|()| self.effort)
    }

    fn take_survivor(&mut self, batch: &mut Batch) -> Option<Survivor> {
        let (position, modulus, pair) = batch.filtered.pop_front()?;
        self.effort.position = position;
        batch.latest = Some(pair);
        let shares = batch.shares.select(&pair);
        let pieces = self.pieces(batch, &pair);
        let commitments =
            pair.iter().filter_map(|&at| batch.commitments.get(at).cloned()).collect();
        let factors = SharedIntegers(self.engine.input(2, |_| pieces.clone()));
        Some(Survivor { candidate: Candidate { modulus, factors }, shares, pieces, commitments })
    }

    async fn open_losers(
        &self,
        batch: &Batch,
        winner: Option<[usize; 2]>,
        allowance: Allowance<'_>,
    ) -> Result<()> {
        if self.committer.is_none() {
            return Ok(());
        }
        let claims = Claims {
            digest: batch.seeds_digest,
            shares: &batch.shares,
            survivors: &batch.survivors,
            moduli: &batch.moduli,
            winner,
            is_for_rsa: self.is_for_rsa,
        };
        let session = self.session.step(format!("losers {}", batch.number));
        batch.seeds.open_losers(&session, self.link.peer(), &self.sieve, claims).await?;
        allowance(Exposure::BatchOpened)
    }

    /// Candidate generation.
    async fn draw_batch(&self, number: u64, allowance: Allowance<'_>) -> Result<Batch> {
        if number > MAX_BATCHES {
            let what = format!(
                "{MAX_BATCHES} batches of candidates gave no key, where {BATCHES_IN_MEAN} are usual"
            );
            return Err(self.engine.blame(&self.session, what));
        }
        allowance(Exposure::Batch)?;
        let session = self.session.step(format!("batch {number}"));
        let pairs = self.effort.expected as usize / BATCHES_IN_MEAN;
        let bits = self.form.share_bits();
        let seeds = ShareSeeds::new(&mut session.rng(), self.sieve.draws(2 * pairs));
        let mut shares = seeds.shares(self.form);
        let mut seeds_digest = [0; 32];
        let mut commitments = Vec::new();
        if let Some(committer) = self.committer {
            let step = session.step("seeds");
            step.send(self.link.peer(), &seeds.digest(&[]));
            commitments = committer.exchange(&session.step("commitments"), &shares, bits).await?;
            seeds_digest = step.receive(self.link.peer(), ()).await?;
        }
        session.step("shares").deviate(&Ring::new(&Nat::power_of_two(bits)), &[], &mut shares);
        let pieces = self.form.pieces(session.me(), &shares);
        let survivors = self.sieve.survivors(&session.step("sieve"), self.link, &pieces).await?;
        // A cheater who lets everything survive gets hardly more moduli for it.
        let pairs = survivors.as_chunks().0.iter().copied().take(pairs + pairs / 8).collect();
        Ok(Batch {
            number,
            seeds,
            shares,
            seeds_digest,
            commitments,
            survivors,
            moduli: Vec::new(),
            latest: None,
            pairs,
            filtered: VecDeque::new(),
        })
    }

    /// Trial division, half by each party, and the filter in place of Figure 3.4's first iteration.
    async fn trial_divide_and_filter(
        &mut self,
        session: &Session,
        batch: &mut Batch,
        pairs: &[[usize; 2]],
        moduli: &Vector,
    ) -> Result<()> {
        let bits = 2 * self.form.factor_bits;
        let start = self.effort.candidates;
        let all: Vec<Nat> = moduli.iter().map(|modulus| modulus.trimmed_vartime()).collect();
        check_modulus_form(session, self.engine, bits, all.iter())?;

        let step = session.step("trial");
        let me = session.me().index();
        let peer = self.link.peer();
        let halves = [0..all.len() / 2, all.len() / 2..all.len()];
        let own_half = moduli.slice(halves[me].clone());
        let factors = Kernel::chosen().small_factors_vartime(&own_half, trial_bound(bits, 3));
        let own: Vec<bool> = factors.iter().map(Option::is_none).collect();
        step.send(peer, &own);
        let mut verdicts = [own, step.receive(peer, halves[peer.index()].len()).await?];
        verdicts.rotate_left(me);
        let survives = verdicts.concat();
        let kept: Vec<usize> = (0..survives.len()).filter(|&at| survives[at]).collect();

        let sides: Vec<usize> =
            [0, 1].iter().flat_map(|&side| kept.iter().map(move |&at| pairs[at][side])).collect();
        let factors =
            SharedIntegers(self.engine.input(sides.len(), |_| self.pieces(batch, &sides)));
        let tested: Vec<Nat> = kept.iter().map(|&at| all[at].clone()).collect();
        for passed in filter(&session.step("filter"), self.engine, bits, &tested, &factors).await? {
            let at = kept[passed];
            batch.filtered.push_back((start + at as u64 + 1, all[at].clone(), pairs[at]));
        }
        self.effort.candidates += all.len() as u64;
        self.effort.tested += kept.len() as u64;
        batch.moduli.extend(all.into_iter().zip(pairs.iter().copied()));
        Ok(())
    }

    fn pieces(&self, batch: &Batch, indices: &[usize]) -> Vector {
        self.form.pieces(self.session.me(), &batch.shares.select(indices))
    }
}
