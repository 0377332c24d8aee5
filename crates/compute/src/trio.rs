//! The three parties, and every message between them.
//!
//! A secret is the sum of three components, and party i holds components i and i + 1. The two
//! holders of a component have a pseudorandom stream in common.
//!
//! This is 2-out-of-3 replicated sharing, as in section 2.4 of Ohara, Watanabe, Iwamoto and Ohta,
//! "Multi-Party Computation for Modular Exponentiation Based on Replicated Secret Sharing". There a
//! party stores one component and the sum of its two. See "Shares and messages" in
//! `docs/protocols/compute.md`.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use biprime_math::{Rng, Seed, Wiped};
use biprime_session::{Party, Payload, Result, Session, lock};
use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use futures_util::{StreamExt, stream};

use crate::Word;

/// Longer vectors travel in several messages.
const MESSAGE_BYTES: usize = 8 << 20;

/// Masks that are drawn at once. They stay in the first cache until they are used.
const MASK_BYTES: usize = 4096;

/// Batches that are under way at once.
const PIPELINE: usize = 4;

/// One party's place in a computation. Cheap to clone.
///
/// Every party makes the same calls in the same order, and awaits each before the next. Only
/// [`Self::pipeline`] runs things side by side.
#[derive(Clone)]
pub struct Trio(Arc<State>);

struct State {
    session: Session,
    seeds: [Seed; 2],
    streams: [Mutex<Rng>; 2],
    steps: AtomicU64,
}

impl Trio {
    /// Elements in a batch, for operations on one or two vectors. Its data then stays in the cache.
    pub const BATCH: usize = 1 << 15;

    /// Agrees on seeds, in one round.
    ///
    /// # Panics
    /// Unless the session has three parties.
    pub async fn start(session: &Session) -> Result<Self> {
        assert_eq!(session.size(), 3, "this takes three parties");
        let step = session.step("seeds");
        let me = session.me().index();
        let own = step.rng().seed();
        step.send(Party::at((me + 2) % 3), &own);
        Ok(Self::at(session.clone(), [own, step.receive(Party::at((me + 1) % 3), ()).await?]))
    }

    fn at(session: Session, seeds: [Seed; 2]) -> Self {
        let streams = seeds.each_ref().map(|seed| session.shared_rng(seed).into());
        Self(Arc::new(State { session, seeds, streams, steps: AtomicU64::new(0) }))
    }

    /// This party.
    pub fn me(&self) -> Party {
        self.0.session.me()
    }

    /// What a round takes, as all three agree. Even within one process it takes a little.
    pub(crate) fn latency(&self) -> Duration {
        self.0.session.latency().max(Duration::from_micros(20))
    }

    /// A step of the session that nothing else has.
    pub fn step(&self) -> Session {
        self.0.session.step(self.0.steps.fetch_add(1, Ordering::Relaxed))
    }

    /// Runs `work` on the ranges of `0..len` that are `batch` long, a few at a time, and hands the
    /// results to `take` in order. So memory does not grow with `len`, and rounds overlap.
    ///
    /// `work` must use only secrets of the trio that it is given: see [`crate::Shared::part`].
    pub async fn pipeline<T, F: Future<Output = Result<T>>>(
        &self,
        len: usize,
        batch: usize,
        mut work: impl FnMut(Self, Range<usize>) -> F,
        mut take: impl FnMut(T),
    ) -> Result<()> {
        let step = self.step();
        let begin = |start: usize| {
            work(Self::at(step.step(start), self.0.seeds.clone()), start..len.min(start + batch))
        };
        let mut results = stream::iter((0..len).step_by(batch)).map(begin).buffered(PIPELINE);
        while let Some(result) = results.next().await {
            take(result?);
        }
        Ok(())
    }

    /// The index of the component that this party holds on `side` 0 or 1.
    pub(crate) fn component(&self, side: usize) -> usize {
        (self.me().index() + side) % 3
    }

    /// The party so many places after this one.
    pub(crate) fn after(&self, places: usize) -> Party {
        Party::at(self.component(places))
    }

    /// How many places this party comes after `party`.
    pub(crate) fn distance_from(&self, party: Party) -> usize {
        (self.me().index() + 3 - party.index()) % 3
    }

    /// The stream of a component. Its other holder must draw as much.
    pub(crate) fn stream(&self, side: usize) -> std::sync::MutexGuard<'_, Rng> {
        lock(&self.0.streams[side])
    }

    pub(crate) fn draw<W: Word>(&self, side: usize, len: usize) -> Wiped<W> {
        let mut words = Wiped::zeros(len);
        self.stream(side).fill_bytes(cast_slice_mut(&mut words));
        words
    }

    /// Adds α_i = r_i − r_(i+1) to each of `terms`, where r_k is from the stream of component k.
    /// This is a pseudorandom sharing of zero: Σα_i = 0.
    pub(crate) fn add_zero_share<W: Word>(&self, terms: &mut [W]) {
        let at_once = MASK_BYTES / size_of::<W>();
        let mut masks = Wiped::<W>::zeros(2 * at_once.min(terms.len()));
        for terms in terms.chunks_mut(at_once) {
            let (own, next) = masks[..2 * terms.len()].split_at_mut(terms.len());
            self.stream(0).fill_bytes(cast_slice_mut(own));
            self.stream(1).fill_bytes(cast_slice_mut(next));
            for (term, (&own, &next)) in terms.iter_mut().zip(own.iter().zip(&*next)) {
                *term = term.plus(own).minus(next);
            }
        }
    }

    /// Sends `words` to the party that comes `places` after this one.
    pub(crate) fn send<W: Word>(&self, step: &Session, places: usize, words: &[W]) {
        for (index, words) in words.chunks(MESSAGE_BYTES / size_of::<W>()).enumerate() {
            step.step(index).send_payload(self.after(places), Payload(cast_slice(words).to_vec()));
        }
    }

    /// Receives `len` words from the party that comes `places` after this one.
    pub(crate) async fn receive<W: Word>(
        &self,
        step: &Session,
        places: usize,
        len: usize,
    ) -> Result<Wiped<W>> {
        let mut words = Wiped::zeros(len);
        self.add_received(step, places, &mut words).await?;
        Ok(words)
    }

    pub(crate) async fn add_received<W: Word>(
        &self,
        step: &Session,
        places: usize,
        words: &mut [W],
    ) -> Result<()> {
        for (index, words) in words.chunks_mut(MESSAGE_BYTES / size_of::<W>()).enumerate() {
            let from = self.after(places);
            let len = size_of_val(words);
            let message = step.step(index).receive_bytes(from, len).await?;
            for (word, bytes) in words.iter_mut().zip(message.chunks_exact(size_of::<W>())) {
                *word = word.plus(pod_read_unaligned(bytes));
            }
        }
        Ok(())
    }
}
