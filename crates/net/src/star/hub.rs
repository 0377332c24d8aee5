//! What all of a coordinator's tasks share, and how they begin and end.

use std::sync::{Arc, Mutex};

use biprime_session::{Error, ErrorKind, Party, Result, lock};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::sleep;

use super::link::{MAX_GREETING, Outbox};
use super::relay::Relay;
use super::{HubConfig, MAX_PARTIES, MAX_RELAYED, admission};
use crate::inbound::{self, MAX_HANDSHAKES};
use crate::tasks::{PARTING_TIME, interrupted, race};
use crate::tls::{self, Acceptor};

/// The bytes of all messages that are being read, or wait to be taken.
pub const BUDGET: usize = 512 << 20;

/// The throughput tests at once, so that they measure the parties and not the coordinator. A large
/// group has more, so that all are tested in so many turns.
const PROBES: usize = 16;
const PROBE_TURNS: usize = 32;

/// Open files that are no callers.
const SPARE_FILES: usize = 64;

pub struct Hub {
    pub config: HubConfig,
    pub greeting: Arc<[u8]>,
    /// Without it, the coordinator runs a protocol.
    pub relay: Option<Relay>,
    pub acceptor: Acceptor,
    pub budget: Arc<Semaphore>,
    pub probes: Semaphore,
    pub seats: Mutex<Seats>,
    /// Changes once, at the end, to the failure if any. A line watches it until it has parted.
    pub ending: watch::Sender<Option<Error>>,
    events: UnboundedSender<Event>,
}

pub struct Seats {
    /// Whether parties may still join.
    pub is_open: bool,
    /// For each party: whether it has a connection, joined or not. It may have only one.
    pub is_taken: Vec<bool>,
    /// For each party: its line, or why it has none.
    pub lines: Vec<std::result::Result<Handle, String>>,
}

/// The way to a party that has joined.
#[derive(Clone)]
pub struct Handle {
    pub outbox: Outbox,
    /// The length of each message that is wanted of it.
    pub requests: UnboundedSender<usize>,
    /// Drops it for lagging behind the others.
    pub lags: Arc<Notify>,
}

/// What the lines tell the coordinator's own thread.
pub enum Event {
    Refused(Party, String),
    Joined,
    Message(Party, Vec<u8>, OwnedSemaphorePermit),
    Gone(Party, String),
}

impl Seats {
    pub fn joined(&self) -> Vec<Party> {
        Party::first(self.lines.len()).filter(|party| self.lines[party.index()].is_ok()).collect()
    }
}

impl Hub {
    /// Begins to take calls.
    pub async fn open(
        config: HubConfig,
        relay: Option<Relay>,
    ) -> Result<(Arc<Self>, UnboundedReceiver<Event>)> {
        let count = config.members.len();
        let most = if relay.is_some() { MAX_RELAYED } else { MAX_PARTIES };
        if count > most || config.greeting.len() > MAX_GREETING {
            let message = format!("the limits are {most} parties and a greeting of 1 MiB");
            return Err(Error::new(ErrorKind::Unable, [], message));
        }
        let listeners = inbound::listen_at(&config.listen, false).await?;
        // All members may call at once, and must not push each other out.
        let handshakes = count + MAX_HANDSHAKES;
        allow_open_files(count + listeners.len() * handshakes + SPARE_FILES)?;

        let (events, inbox) = unbounded_channel();
        let lines = vec![Err("it did not register".into()); count];
        let hub = Arc::new(Self {
            greeting: config.greeting.as_slice().into(),
            acceptor: Acceptor::new(&config.key, &config.members, Party::first(count), tls::STAR),
            budget: Arc::new(Semaphore::new(BUDGET)),
            probes: Semaphore::new(PROBES.max(count / PROBE_TURNS)),
            seats: Mutex::new(Seats { is_open: true, is_taken: vec![false; count], lines }),
            ending: watch::Sender::new(None),
            events,
            relay,
            config,
        });
        for listener in listeners {
            let hub = hub.clone();
            let answer = move |pipe| admission::answer(pipe, hub.clone());
            tokio::spawn(inbound::take_calls(listener, handshakes, answer));
        }
        Ok((hub, inbox))
    }

    pub fn report(&self, event: Event) {
        drop(self.events.send(event));
    }

    /// Lets what is queued arrive, with the reason if the run failed.
    pub async fn close(&self, failure: Option<&Error>) {
        lock(&self.seats).is_open = false;
        self.ending.send_replace(failure.cloned());
        let impatience = async {
            drop(interrupted::<()>(&self.config.interrupt).await);
            sleep(PARTING_TIME).await;
        };
        race(self.ending.closed(), impatience).await;
    }
}

#[cfg(unix)]
fn allow_open_files(count: usize) -> Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let limit = getrlimit(Resource::Nofile);
    let count = count as u64;
    if limit.current.is_none_or(|current| current >= count) {
        return Ok(());
    }
    setrlimit(Resource::Nofile, Rlimit { current: Some(count), ..limit }).map_err(|cause| {
        let what = format!("cannot allow {count} open files; raise the hard limit (ulimit -Hn)");
        crate::tasks::unable(&what, cause.into())
    })
}

#[cfg(not(unix))]
fn allow_open_files(_: usize) -> Result<()> {
    Ok(())
}
