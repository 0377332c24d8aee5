//! One question to several servers, and their answers as they come.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use biprime_net::https::{Fault, Reply};
use biprime_session::Party;
use biprime_threshold::Partial;

use super::ClientConfig;
use super::api::{self, Answer, Refusal};
use super::connections::Connections;
use super::health::Health;
use crate::error::{Error, ErrorReason, Result};
use crate::key::KeyRecord;

/// While the servers owe this many answers, a spare one would only take their time.
const BUSY: usize = 16;

/// Even then one question in this many goes to all, so that a server that is back gets noticed.
const PROBE: usize = 64;

/// How long the first quorum may take before the others are asked too.
const HEAD_START: Duration = Duration::from_millis(300);

/// How long a question that has failed waits for the other servers' reasons.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// A server's partial, and its proof.
pub struct Contribution {
    pub server: usize,
    pub partial: Partial,
    pub proof: Vec<u8>,
}

pub struct Round<'a> {
    connections: &'a Connections,
    config: &'a ClientConfig,
    /// The question for each server.
    bodies: Vec<Arc<[u8]>>,
    channel: (mpsc::Sender<Result<Contribution>>, mpsc::Receiver<Result<Contribution>>),
    /// Servers that have not been asked yet.
    reserve: Vec<usize>,
    unanswered: usize,
    /// How many more servers may fail.
    spare: isize,
    pub faults: Vec<Error>,
}

impl<'a> Round<'a> {
    pub fn begin(
        connections: &'a Connections,
        config: &'a ClientConfig,
        bodies: Vec<Arc<[u8]>>,
        mut servers: Vec<usize>,
    ) -> Self {
        static QUESTIONS: AtomicUsize = AtomicUsize::new(0);
        let quorum = config.record().quorum();
        let spare = servers.len() as isize - quorum as isize;
        let is_busy = connections.health.rank(&mut servers) >= BUSY
            && !QUESTIONS.fetch_add(1, Ordering::Relaxed).is_multiple_of(PROBE);
        let reserve =
            if is_busy { servers.split_off(quorum.min(servers.len())) } else { Vec::new() };
        let mut round = Self {
            connections,
            config,
            bodies,
            channel: mpsc::channel(),
            reserve,
            unanswered: 0,
            spare,
            faults: Vec::new(),
        };
        round.ask(servers);
        round
    }

    /// The next partial, until the servers are all heard or a quorum is out of reach.
    pub fn next(&mut self) -> Option<Contribution> {
        loop {
            let patience = match (self.unanswered, self.reserve.is_empty()) {
                (0, true) => return None,
                (0, false) => Duration::ZERO,
                _ if self.spare < 0 => LAST_WORDS,
                (_, false) => HEAD_START,
                (_, true) => 2 * self.config.timeout,
            };
            let answer = self.channel.1.recv_timeout(patience);
            self.unanswered -= usize::from(answer.is_ok());
            match answer {
                Ok(Ok(given)) => return Some(given),
                Ok(Err(fault)) => self.fail(fault),
                Err(_) if self.reserve.is_empty() => return None,
                Err(_) => self.call_reserve(),
            }
        }
    }

    /// Counts a server out.
    pub fn fail(&mut self, fault: Error) {
        self.faults.push(fault);
        self.spare -= 1;
        self.call_reserve();
    }

    fn call_reserve(&mut self) {
        let reserve = std::mem::take(&mut self.reserve);
        self.ask(reserve);
    }

    fn ask(&mut self, servers: Vec<usize>) {
        self.unanswered += servers.len();
        for server in servers {
            let health = self.connections.health.clone();
            let sender = self.channel.0.clone();
            let record = self.config.record().clone();
            health.asked(server);
            self.connections.https.post(
                server,
                api::PARTIAL,
                self.bodies[server].clone(),
                self.config.timeout,
                move |reply| {
                    let answer = read(&health, server, &record, reply);
                    health.heard(server, answer.as_ref().err());
                    _ = sender.send(answer);
                },
            );
        }
    }
}

fn read(
    health: &Health,
    server: usize,
    record: &KeyRecord,
    reply: std::result::Result<Reply, Fault>,
) -> Result<Contribution> {
    let Reply { status, body } = reply.map_err(|fault| match fault {
        Fault::Absent(cause) => {
            health.blame(server, ErrorReason::PartyAbsent, format!("is not there: {cause}"))
        }
        Fault::Unwelcome => {
            health.blame(server, ErrorReason::Forbidden, "does not allow this client")
        }
    })?;
    if status != 200 {
        let why = serde_json::from_slice(&body)
            .map_or(format!("status {status}"), |Refusal { error }| error);
        let reason = match status {
            403 => ErrorReason::Forbidden,
            404 => ErrorReason::WrongSharing,
            429 => ErrorReason::RateLimited,
            400..500 => ErrorReason::InvalidInput,
            _ => ErrorReason::PartyAbsent,
        };
        return Err(health.blame(
            server,
            reason,
            format!("refuses: {:.300}", why.replace(char::is_control, " ")),
        ));
    }
    let longest = record.key().secret_bits().div_ceil(64) * 8;
    let is_in_range = |answer: &Answer| {
        (1..=record.parties()).contains(&answer.party) && answer.value.0.len() <= longest
    };
    let answer = serde_json::from_slice(&body)
        .ok()
        .filter(is_in_range)
        .ok_or_else(|| health.lied(server))?;
    let partial = Partial { party: Party::at(answer.party - 1), value: answer.value.number() };
    Ok(Contribution {
        server,
        partial,
        proof: answer.proof.map(|proof| proof.0.to_vec()).unwrap_or_default(),
    })
}
