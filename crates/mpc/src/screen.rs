//! Opening a batch of moduli, and sharing the work of their trial division.
//!
//! This is the project's own construction: see "Opening" in `docs/protocols/multiplication.md`, and
//! "Every message" in `docs/protocols/active.md`.

use std::ops::Range;

use biprime_math::{Kernel, Nat, Ring, Vector};
use biprime_session::{Numbers, Party, Result, Session};
use futures_util::future::try_join_all;

use crate::history::History;
use crate::{Engine, Shared};

/// The opened values that have no small factor.
pub struct Screened {
    /// Where they stand in the batch.
    pub indices: Vec<usize>,
    /// The values.
    pub values: Vector,
}

impl Engine {
    /// Opens products, without verifying them, and drops those with an odd prime factor below
    /// `bound`. Each party divides only its own part of the batch.
    pub async fn screen(&self, session: &Session, x: &Shared, bound: u64) -> Result<Screened> {
        match self.layout().is_replicated() {
            true => {
                let [opened] = self.open_candidates(session, [x]).await?;
                self.screen_opened(session, &opened, bound).await
            }
            false => self.screen_on_trust(session, x, bound).await,
        }
    }

    /// For semi-honest parties. Each is shown N = ΣN_k only for its part of the batch, and
    /// broadcasts those N that have no small factor.
    async fn screen_on_trust(&self, session: &Session, x: &Shared, bound: u64) -> Result<Screened> {
        let part = |party| part(session, x.len(), party);
        let shape = |len| Numbers { len, below: x.ring().modulus() };
        let len = part(session.me()).len();
        let slice = |piece: &Vector, party| piece.slice(part(party));
        let pieces = self.distribute(&session.step("open"), x.pieces(), shape(len), slice).await?;
        let opened = sum(x.ring(), len, &pieces);
        session.step("open").note_opened(|| opened.clone());

        let verdicts_step = session.step("verdicts");
        let values_step = session.step("values");
        let factors = Kernel::chosen().small_factors_vartime(&opened, bound);
        let own_verdicts: Vec<bool> = factors.iter().map(Option::is_none).collect();
        let own_values = opened.select(&passed(&own_verdicts));
        verdicts_step.broadcast(&own_verdicts);
        values_step.broadcast(&own_values);

        let mut verdicts = Vec::new();
        let mut values = Vec::new();
        for party in session.parties() {
            if party == session.me() {
                verdicts.extend(&own_verdicts);
                values.push(own_values.clone());
            } else {
                let theirs: Vec<bool> =
                    verdicts_step.receive_broadcast(party, part(party).len()).await?;
                let survivors = shape(passed(&theirs).len());
                values.push(values_step.receive_broadcast(party, survivors).await?);
                verdicts.extend(theirs);
            }
        }
        let values = Vector::concat(&values.iter().collect::<Vec<_>>());
        Ok(Screened { indices: passed(&verdicts), values })
    }

    /// Opens batches of products without verifying them, for candidates that are discarded unless they
    /// are verified later. No party sees any value while a malicious one can still add an error to one.
    pub async fn open_candidates<const COUNT: usize>(
        &self,
        session: &Session,
        batches: [&Shared; COUNT],
    ) -> Result<[Vector; COUNT]> {
        let history = History::union(batches.map(|batch| batch.pieces().history()));
        self.settle(&session.step("settle"), &Vec::from_iter(history.receipts())).await?;
        let open = |(at, batch)| async move {
            self.reveal_unverified(&session.step(format!("open {at}")), batch).await
        };
        let mut opened = try_join_all(Vec::from_iter(batches.into_iter().enumerate().map(open)))
            .await?
            .into_iter();
        Ok(batches.map(|_| opened.next().expect("there is one for each")))
    }

    /// For malicious parties, who have all been shown every N. For each N of its part, a party
    /// broadcasts a factor ℓ, or 0 if it found none, and all check that ℓ divides N. So nobody can veto
    /// a modulus. An echo broadcast then confirms that all heard the same.
    pub async fn screen_opened(
        &self,
        session: &Session,
        opened: &Vector,
        bound: u64,
    ) -> Result<Screened> {
        let step = session.step("factors");
        let bound_number = Nat::from(bound);
        let own_part = opened.slice(part(session, opened.len(), session.me()));
        let found = Kernel::chosen().small_factors_vartime(&own_part, bound);
        let own: Vec<Nat> = found.into_iter().map(|factor| factor.unwrap_or(0).into()).collect();
        let own = Vector::from_nats(1, &own);
        step.broadcast(&own);

        let mut indices = Vec::new();
        for party in session.parties() {
            let part = part(session, opened.len(), party);
            let shape = Numbers { len: part.len(), below: &bound_number };
            let factors = match party == session.me() {
                true => own.clone(),
                false => step.receive_broadcast(party, shape).await?,
            };
            for (index, factor) in part.zip(factors.rows().map(|row| row[0])) {
                if factor == 0 {
                    indices.push(index);
                } else if !opened.has_odd_factor_vartime(index, factor) {
                    return Err(step.blame([party], "it named a false factor of a modulus"));
                }
            }
        }
        session.step("confirm").confirm_broadcasts().await?;
        Ok(Screened { values: opened.select(&indices), indices })
    }
}

/// Which of `len` values `party` divides.
fn part(session: &Session, len: usize, party: Party) -> Range<usize> {
    len * party.index() / session.size()..len * party.number() / session.size()
}

fn passed(verdicts: &[bool]) -> Vec<usize> {
    (0..verdicts.len()).filter(|&index| verdicts[index]).collect()
}

fn sum(ring: &Ring, len: usize, pieces: &[Vector]) -> Vector {
    let mut sum = ring.zeros(len);
    pieces.iter().for_each(|piece| ring.add(&mut sum, piece));
    sum
}
