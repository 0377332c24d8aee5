//! What a client knows of its servers, so that it can avoid liars and tell of each trouble once.

use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use biprime_session::lock;

use crate::error::{Error, ErrorKind, ErrorReason};
use crate::party::Card;

/// A server that owes answers and gives none for this long is called slow.
const SLOW: Duration = Duration::from_millis(500);

pub struct Health {
    names: Vec<String>,
    servers: Mutex<Vec<State>>,
    answered: Condvar,
}

#[derive(Default)]
struct State {
    unanswered: usize,
    /// Since when it has owed an answer and given none.
    silent_since: Option<Instant>,
    has_lied: bool,
    /// What is wrong, until it has been told.
    unreported: Option<Error>,
    /// The kind of what was wrong last, until it answers well again.
    known: Option<ErrorKind>,
}

impl Health {
    pub fn new(cards: &[Card]) -> Self {
        let name =
            |card: &Card| format!("{} at {}", card.name(), card.address().unwrap_or_default());
        let servers = Mutex::new(cards.iter().map(|_| State::default()).collect());
        Self { names: cards.iter().map(name).collect(), servers, answered: Condvar::new() }
    }

    /// An error that names `server`.
    pub fn blame(&self, server: usize, reason: ErrorReason, what: impl std::fmt::Display) -> Error {
        reason.error(format!("{} {what}", self.names[server])).suspecting(vec![server + 1])
    }

    pub fn asked(&self, server: usize) {
        let state = &mut lock(&self.servers)[server];
        state.unanswered += 1;
        state.silent_since.get_or_insert_with(Instant::now);
    }

    pub fn heard(&self, server: usize, fault: Option<&Error>) {
        let state = &mut lock(&self.servers)[server];
        state.unanswered -= 1;
        state.silent_since = (state.unanswered > 0).then(Instant::now);
        match fault {
            Some(fault) => state.note(fault),
            None if state.has_lied => {}
            None => state.known = None,
        }
        self.answered.notify_all();
    }

    /// Notes that `server` gave a wrong partial, and returns the error that says so.
    pub fn lied(&self, server: usize) -> Error {
        let error = self.blame(server, ErrorReason::PartyCheated, "gave a wrong partial");
        let state = &mut lock(&self.servers)[server];
        state.has_lied = true;
        state.note(&error);
        error
    }

    /// Trusts `server` again: it has been needed, and has proved its partial.
    pub fn forgive(&self, server: usize) {
        lock(&self.servers)[server].has_lied = false;
    }

    /// The servers that are not known to lie.
    pub fn trusted(&self) -> Vec<usize> {
        lock(&self.servers)
            .iter()
            .enumerate()
            .filter(|(_, state)| !state.has_lied)
            .map(|(server, _)| server)
            .collect()
    }

    /// Puts the servers first that work and owe the fewest answers. Returns how many all owe.
    pub fn rank(&self, some: &mut [usize]) -> usize {
        let servers = lock(&self.servers);
        some.sort_by_key(|&server| (servers[server].known.is_some(), servers[server].unanswered));
        some.iter()
            .map(|&server| &servers[server])
            .filter(|state| state.known.is_none())
            .map(|state| state.unanswered)
            .sum()
    }

    /// What has gone wrong since the last call, after waiting a moment for answers if `is_final`.
    pub fn take_troubles(&self, is_final: bool) -> Vec<Error> {
        let is_waiting =
            |servers: &mut Vec<State>| is_final && servers.iter().any(|state| state.unanswered > 0);
        let waited = self.answered.wait_timeout_while(lock(&self.servers), SLOW, is_waiting);
        let mut servers = waited.unwrap_or_else(std::sync::PoisonError::into_inner).0;
        for (server, state) in servers.iter_mut().enumerate() {
            if state.silent_since.is_some_and(|since| since.elapsed() >= SLOW) {
                state.note(&self.blame(server, ErrorReason::PartyAbsent, "is slow to answer"));
            }
        }
        servers.iter_mut().filter_map(|state| state.unreported.take()).collect()
    }
}

impl State {
    fn note(&mut self, fault: &Error) {
        let is_lie = |error: &Error| error.kind() == ErrorKind::Cheated;
        if self.known.replace(fault.kind()) != Some(fault.kind())
            && !self.unreported.as_ref().is_some_and(is_lie)
        {
            self.unreported = Some(fault.clone());
        }
    }
}
