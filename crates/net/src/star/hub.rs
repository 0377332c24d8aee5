//! What all of a coordinator's tasks share.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use biprime_session::{Error, Party, lock};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::sleep;

use super::HubConfig;
use super::link::Outbox;
use crate::tasks::{PARTING_TIME, interrupted, race};
use crate::tls::{self, Acceptor};

/// The bytes of all messages that are being read, or wait to be taken.
pub const BUDGET: usize = 512 << 20;

/// The throughput tests at once, so that they measure the parties and not the coordinator. A large
/// group has more, so that all are tested in so many turns.
const PROBES: usize = 16;
const PROBE_TURNS: usize = 32;

pub struct Hub {
    pub config: HubConfig,
    pub greeting: Arc<[u8]>,
    /// Without it, the coordinator runs a protocol.
    pub relay: Option<Relay>,
    pub acceptor: Acceptor,
    pub budget: Arc<Semaphore>,
    pub probes: Semaphore,
    pub seats: Mutex<Seats>,
    /// Changes once, at the end, to the failure if any. A connection watches it until it has
    /// closed.
    pub ending: watch::Sender<Option<Error>>,
    events: UnboundedSender<Event>,
}

/// The state of a coordinator that only relays.
#[derive(Default)]
pub struct Relay {
    /// How many have been passed on.
    pub bytes: Arc<AtomicU64>,
    /// Lets a test play a malicious relay.
    #[cfg(test)]
    pub tap: Option<super::tests::Tap>,
}

/// Who has called, and who has joined.
pub struct Seats {
    /// Whether parties may still join.
    pub is_open: bool,
    /// For each party: whether it has a call open, joined or not. It may have only one.
    pub is_taken: Vec<bool>,
    /// For each party: its connection, or why it has none.
    pub connections: Vec<Result<Connection, String>>,
}

/// The way to a party that has joined.
#[derive(Clone)]
pub struct Connection {
    pub outbox: Outbox,
    /// The length of each message that is wanted of it.
    pub requests: UnboundedSender<usize>,
    /// Drops it for lagging behind the others, unless it is ready to send.
    pub lags: Arc<Notify>,
}

/// What the connections tell the coordinator's own thread.
pub enum Event {
    Refused(Party, String),
    Joined,
    Message(Party, Vec<u8>, OwnedSemaphorePermit),
    Gone(Party, String),
}

impl Seats {
    pub fn joined(&self) -> Vec<Party> {
        Party::first(self.connections.len())
            .filter(|party| self.connections[party.index()].is_ok())
            .collect()
    }
}

impl Hub {
    /// A hub that nobody has joined yet, and the events that its tasks will report.
    pub fn new(config: HubConfig, relay: Option<Relay>) -> (Self, UnboundedReceiver<Event>) {
        let count = config.members.len();
        let (events, receiver) = unbounded_channel();
        let connections = vec![Err("it did not register".into()); count];
        let hub = Self {
            greeting: config.greeting.as_slice().into(),
            acceptor: Acceptor::new(&config.key, &config.members, Party::first(count), tls::STAR),
            budget: Arc::new(Semaphore::new(BUDGET)),
            probes: Semaphore::new(PROBES.max(count / PROBE_TURNS)),
            seats: Mutex::new(Seats { is_open: true, is_taken: vec![false; count], connections }),
            ending: watch::Sender::new(None),
            events,
            relay,
            config,
        };
        (hub, receiver)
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
