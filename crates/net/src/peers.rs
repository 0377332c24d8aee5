//! What this party knows of each other party. All of the mesh's tasks share it.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use biprime_session::{Error, ErrorKind, Inbox, Party, lock};
use tokio::sync::Notify;

use crate::{Config, Terms};

pub struct Peers {
    pub config: Config,
    pub inbox: Arc<Inbox>,
    /// A peer has come, or gone.
    pub changed: Notify,
    /// For each party: it has just dialled us, so it is worth dialling at once.
    pub came: Vec<Notify>,
    states: Vec<Mutex<Peer>>,
}

pub struct Peer {
    /// Its terms, once it has dialled us.
    pub terms: Option<Terms>,
    /// Whether our connection to it stands, or why not.
    pub dialled: Result<(), String>,
    /// Why nothing more will come from it.
    pub end: Option<Error>,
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
            last_heard: Instant::now(),
            waiting: false,
        };
        Self {
            inbox: Arc::default(),
            changed: Notify::new(),
            came: config.members.iter().map(|_| Notify::new()).collect(),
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
        let member = self.config.member(party);
        self.end(
            party,
            Error::new(kind, [party], format!("{} at {} {did}", member.name, member.address)),
        );
    }
}
