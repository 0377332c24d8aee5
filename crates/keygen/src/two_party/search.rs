//! The search of both of the paper's protocols: commit, sieve, multiply, trial-divide and filter.
//!
//! A cheater can make any candidate fail here, and a false one pass. The cap on batches limits what
//! it gains from the first, and the proof of honesty catches the second.

use std::collections::VecDeque;

use biprime_math::{Kernel, Nat, Ring, Vector};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_ot::Link;
use biprime_session::{Result, Session};

use super::commitments::{Commitment, Committer};
use super::exposure::{Allowance, Exposure, MAX_BATCHES};
use super::sieve::{FactorForm, Sieve};
use crate::filter::filter;
use crate::search::{BATCHES_IN_MEAN, check_modulus_form, trial_bound};
use crate::{Candidate, Effort, Progress};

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
    form: FactorForm,
    sieve: Sieve,
    products_at_once: usize,
    effort: Effort,
    batch: Batch,
}

struct Batch {
    number: u64,
    shares: Vector,
    commitments: Vec<Commitment>,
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
        let batch = Batch {
            number: 0,
            shares: Vector::zeros(1, 0),
            commitments: Vec::new(),
            pairs: VecDeque::new(),
            filtered: VecDeque::new(),
        };
        let sieve = Sieve::new(form);
        let effort = Effort { expected: sieve.expected_pairs(), ..Effort::default() };
        Self { session, engine, link, committer, form, sieve, products_at_once, effort, batch }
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
            if let Some((position, modulus, pair)) = self.batch.filtered.pop_front() {
                self.effort.position = position;
                let shares = self.batch.shares.select(&pair);
                let pieces = self.pieces(&pair);
                let commitments =
                    pair.iter().filter_map(|&at| self.batch.commitments.get(at).cloned()).collect();
                let factors = SharedIntegers(self.engine.input(2, |_| pieces.clone()));
                let candidate = Candidate { modulus, factors };
                return Ok(Survivor { candidate, shares, pieces, commitments });
            }
            progress(Progress::Searching { candidates: self.effort.candidates, expected });
            if self.batch.pairs.is_empty() {
                if self.batch.number == MAX_BATCHES {
                    let what = format!(
                        "{} batches of candidates gave no key, where {BATCHES_IN_MEAN} are usual",
                        self.batch.number
                    );
                    return Err(self.engine.blame(&self.session, what));
                }
                allowance(Exposure::Batch)?;
                self.batch = self
                    .draw_batch(self.batch.number + 1, expected as usize / BATCHES_IN_MEAN)
                    .await?;
                continue;
            }
            let left = self.batch.pairs.len();
            let calls_left = left.div_ceil(self.products_at_once);
            let count = left.div_ceil(calls_left);
            let pairs: Vec<[usize; 2]> = self.batch.pairs.drain(..count).collect();
            let session = self.session.step(format!("moduli {}", self.effort.candidates));
            let [p, q] = [0, 1].map(|side| {
                let indices: Vec<usize> = pairs.iter().map(|pair| pair[side]).collect();
                self.pieces(&indices)
            });
            let moduli = multiply(session.step("multiply"), p, q).await?;
            self.trial_divide_and_filter(&session, &pairs, &moduli).await?;
        }
    }

    /// Candidate generation, for about `pairs` pairs.
    async fn draw_batch(&self, number: u64, pairs: usize) -> Result<Batch> {
        let session = self.session.step(format!("batch {number}"));
        let bits = self.form.share_bits();
        let bound = Nat::power_of_two(bits);
        let mut shares = session.rng().vector_below(&bound, self.sieve.draws(2 * pairs));
        let commitments = match self.committer {
            Some(committer) => {
                committer.exchange(&session.step("commitments"), &shares, bits).await?
            }
            None => Vec::new(),
        };
        session.step("shares").deviate(&Ring::new(&bound), &[], &mut shares);
        let pieces = self.form.pieces(session.me(), &shares);
        let survivors = self.sieve.survivors(&session.step("sieve"), self.link, &pieces).await?;
        // A cheater who lets everything survive gets hardly more moduli for it.
        let pairs = survivors.as_chunks().0.iter().copied().take(pairs + pairs / 8).collect();
        Ok(Batch { number, shares, commitments, pairs, filtered: VecDeque::new() })
    }

    /// Trial division, half by each party, and the filter in place of Figure 3.4's first iteration.
    async fn trial_divide_and_filter(
        &mut self,
        session: &Session,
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
        let factors = SharedIntegers(self.engine.input(sides.len(), |_| self.pieces(&sides)));
        let tested: Vec<Nat> = kept.iter().map(|&at| all[at].clone()).collect();
        for passed in filter(&session.step("filter"), self.engine, bits, &tested, &factors).await? {
            let at = kept[passed];
            self.batch.filtered.push_back((start + at as u64 + 1, all[at].clone(), pairs[at]));
        }
        self.effort.candidates += all.len() as u64;
        self.effort.tested += kept.len() as u64;
        Ok(())
    }

    fn pieces(&self, indices: &[usize]) -> Vector {
        self.form.pieces(self.session.me(), &self.batch.shares.select(indices))
    }
}
