//! What this party knows of each other party. All of the mesh's tasks share it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use biprime_session::{Error, ErrorKind, Inbox, Party, lock};
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use crate::tls::{self, Acceptor};
use crate::{Config, Terms};

pub struct Peers {
    pub config: Config,
    pub acceptor: Acceptor,
    pub inbox: Arc<Inbox>,
    /// A peer has come, or gone.
    pub changed: Notify,
    /// For each party: it has just dialled us, so it is worth dialling at once.
    pub has_called: Vec<Notify>,
    /// This party has failed, and only its reason is still worth sending.
    pub has_failed: AtomicBool,
    /// The first fault that this party saw for itself.
    first_fault: OnceLock<Error>,
    states: Vec<Mutex<Peer>>,
}

pub struct Peer {
    /// Its terms, once it has dialled us.
    pub terms: Option<Terms>,
    /// Whether our connection to it stands, or why not.
    pub dialled: Result<(), String>,
    /// Why nothing more will come from it.
    pub end: Option<Error>,
    /// Its latest call, while that is being seated.
    pub seating: Option<AbortHandle>,
    /// How long the last TCP connection to it took.
    pub round_trip: Duration,
    pub last_heard: Instant,
    /// Whether it last said that it is waiting for a message.
    pub waiting: bool,
}

impl Peers {
    pub fn new(config: Config) -> Self {
        let peer = |_| Peer {
            terms: None,
            dialled: Err("no answer".into()),
            end: None,
            seating: None,
            round_trip: Duration::ZERO,
            last_heard: Instant::now(),
            waiting: false,
        };
        Self {
            acceptor: Acceptor::new(&config.key, &config.members, config.others(), tls::MESH),
            inbox: Arc::default(),
            changed: Notify::new(),
            has_failed: AtomicBool::new(false),
            first_fault: OnceLock::new(),
            has_called: config.members.iter().map(|_| Notify::new()).collect(),
            states: config.members.iter().map(peer).map(Mutex::new).collect(),
            config,
        }
    }

    /// Reads or changes what is known of `party`.
    pub fn with<T>(&self, party: Party, action: impl FnOnce(&mut Peer) -> T) -> T {
        action(&mut lock(&self.states[party.index()]))
    }

    /// Gives `party` up. The first reason stands.
    pub fn end(&self, party: Party, error: Error) {
        let first = self.with(party, |peer| peer.end.get_or_insert(error).clone());
        self.inbox.close(party, first);
        self.changed.notify_one();
    }

    /// Gives `party` up, because it `did` something.
    pub fn blame(&self, party: Party, kind: ErrorKind, did: &str) {
        let error = Error::new(kind, [party], format!("{} {did}", self.config.describe(party)));
        if self.with(party, |peer| peer.end.is_none()) {
            self.first_fault.get_or_init(|| error.clone());
        }
        self.end(party, error);
    }

    /// The best account of why a session ended with `error`. One party's loss makes others leave,
    /// and the session may have run into any of them first.
    pub fn explain(&self, error: Error) -> Error {
        let mut ends =
            self.config.others().filter_map(|party| self.with(party, |peer| peer.end.clone()));
        match (error.kind, self.first_fault.get()) {
            // All terms were equal here, so somebody showed different ones to different parties.
            // A report that blames nobody else is about the parties' inputs, which may well differ.
            (ErrorKind::Disagreed, _) if error.suspects.len() > 1 => {
                Error { kind: ErrorKind::Cheated, ..error }
            }
            (ErrorKind::Absent, _)
                if let Some(cheat) = ends.find(|end| end.kind == ErrorKind::Cheated) =>
            {
                cheat
            }
            (ErrorKind::Absent, Some(first)) if error.suspects.contains(&first.suspects[0]) => {
                first.clone()
            }
            (ErrorKind::Absent, Some(first)) => {
                let suspects = first.suspects.iter().chain(&error.suspects).copied();
                Error::new(ErrorKind::Absent, suspects, format!("{first}; and {error}"))
            }
            _ => error,
        }
    }
}
