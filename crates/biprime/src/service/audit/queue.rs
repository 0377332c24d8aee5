//! The events that wait for the disk, and whether the disk takes them.

use std::sync::{Condvar, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use biprime_session::lock;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::report::{Fault, Report};
use super::writer::Writer;

/// An idle writer looks at its file, or tries a failed one again, this often.
const PERIOD: Duration = Duration::from_secs(1);

/// A disk that takes this long has stalled, and the server is unhealthy.
const STALL: Duration = Duration::from_secs(3);

/// How long a request waits for its entry. A client waits 10 s by default, so it learns the cause.
pub const PATIENCE: Duration = Duration::from_secs(7);

/// Events of requests that may wait for the disk. Any more count as not written.
const MAX_WAITING: usize = 8192;

type Outcome = Result<(), Fault>;

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    waiting: Vec<Waiting>,
    /// When the writer turned to the disk, if it has not come back.
    busy_since: Option<Instant>,
    /// What went wrong the last time.
    failure: Option<Fault>,
    is_closed: bool,
}

struct Waiting {
    event: Value,
    /// The request that waits for it. Without one, the event is kept until it can be written.
    request: Option<oneshot::Sender<Outcome>>,
}

impl Queue {
    /// Adds the event of a request, which is told whether it is on disk.
    pub fn offer(&self, event: Value) -> oneshot::Receiver<Outcome> {
        let (request, outcome) = oneshot::channel();
        let mut state = lock(&self.state);
        if state.waiting.len() >= MAX_WAITING || state.is_busy_for(PATIENCE) {
            _ = request.send(Err(Fault::Stalled));
        } else {
            state.waiting.push(Waiting { event, request: Some(request) });
            self.arrived.notify_one();
        }
        outcome
    }

    /// Adds an event that is written before any later one, however long the log is out of order.
    pub fn insist(&self, event: Value) {
        lock(&self.state).waiting.push(Waiting { event, request: None });
        self.arrived.notify_one();
    }

    pub fn fault(&self) -> Option<Fault> {
        let state = lock(&self.state);
        state.failure.clone().or(state.is_busy_for(STALL).then_some(Fault::Stalled))
    }

    /// Ends [`Self::drain`], after one more try at what waits.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.arrived.notify_one();
    }

    /// Writes what has gathered, with one sync for all of it, until the queue is closed.
    pub fn drain(&self, mut writer: Writer, reports: &mpsc::Sender<Report>) {
        let mut batch: Vec<Waiting> = Vec::new();
        loop {
            let is_idle = |state: &mut State| state.waiting.is_empty() && !state.is_closed;
            let waited = self.arrived.wait_timeout_while(lock(&self.state), PERIOD, is_idle);
            let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            batch.append(&mut state.waiting);
            state.busy_since = Some(Instant::now());
            let is_last = state.is_closed;
            // Only a write shows that a fault is over, so its end is an event.
            let resume = state
                .failure
                .as_ref()
                .map(|fault| json!({ "event": "resume", "cause": fault.to_string() }));
            drop(state);

            let outcome = match resume.is_none() && batch.is_empty() {
                true => writer.inspect(),
                false => writer.append(resume.iter().chain(batch.iter().map(|one| &one.event))),
            };
            let outcome = outcome.map_err(|cause| Fault::Failed(cause.to_string()));
            self.note(outcome.clone().err(), reports);
            batch.retain_mut(|waiting| match waiting.request.take() {
                Some(request) => {
                    _ = request.send(outcome.clone());
                    false
                }
                None => outcome.is_err(),
            });
            if is_last {
                return;
            }
        }
    }

    fn note(&self, failure: Option<Fault>, reports: &mpsc::Sender<Report>) {
        let mut state = lock(&self.state);
        if state.failure != failure {
            _ = reports.send(Report::Health(failure.clone()));
        }
        state.failure = failure;
        state.busy_since = None;
    }
}

impl State {
    fn is_busy_for(&self, time: Duration) -> bool {
        self.busy_since.is_some_and(|since| since.elapsed() >= time)
    }
}
