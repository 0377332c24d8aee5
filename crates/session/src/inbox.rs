//! Where frames wait for the step that wants them, since parties run ahead of each other.

use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Poll, Waker};

use crate::{Error, Frame, Party, Result, Tag};

/// One party's received frames. A transport fills it and the session empties it.
#[derive(Default)]
pub struct Inbox(Mutex<State>);

#[derive(Default)]
struct State {
    arrived: HashMap<(Party, Tag), Frame>,
    awaited: BTreeMap<(Party, Tag), (Arc<str>, Waker)>,
    closed: HashMap<Party, Error>,
    backlog: HashMap<Party, usize>,
}

impl Inbox {
    /// Stores `frame`, unless one with its tag is waiting already or its sender is closed.
    pub fn deliver(&self, from: Party, frame: Frame) {
        let key = (from, frame.tag);
        let mut state = self.state();
        if state.closed.contains_key(&from) || state.arrived.contains_key(&key) {
            return;
        }
        *state.backlog.entry(from).or_default() += footprint(&frame);
        state.arrived.insert(key, frame);
        if let Some((_, waker)) = state.awaited.remove(&key) {
            waker.wake();
        }
    }

    /// No more will come from `party`: waiting for what has not arrived gives `error`.
    pub fn close(&self, party: Party, error: Error) {
        let mut state = self.state();
        state.closed.entry(party).or_insert(error);
        let waiting = state.awaited.extract_if(.., |&(from, _), _| from == party);
        waiting.for_each(|(_, (_, waker))| waker.wake());
    }

    /// About how many bytes of memory the waiting frames of `party` take.
    pub fn backlog(&self, party: Party) -> usize {
        self.state().backlog.get(&party).copied().unwrap_or(0)
    }

    /// Whom the session is waiting for, each with one of the steps.
    pub fn awaited(&self) -> BTreeMap<Party, Arc<str>> {
        self.state().awaited.iter().map(|(&(party, _), (step, _))| (party, step.clone())).collect()
    }

    pub(crate) async fn take(&self, from: Party, tag: Tag, step: &Arc<str>) -> Result<Frame> {
        poll_fn(|context| {
            let mut state = self.state();
            if let Some(frame) = state.arrived.remove(&(from, tag)) {
                *state.backlog.entry(from).or_default() -= footprint(&frame);
                return Poll::Ready(Ok(frame));
            }
            if let Some(error) = state.closed.get(&from) {
                return Poll::Ready(Err(error.clone()));
            }
            state.awaited.insert((from, tag), (step.clone(), context.waker().clone()));
            Poll::Pending
        })
        .await
    }

    fn state(&self) -> MutexGuard<'_, State> {
        crate::lock(&self.0)
    }
}

/// Empty frames take room in the table too.
fn footprint(frame: &Frame) -> usize {
    frame.payload.len() + 256
}
