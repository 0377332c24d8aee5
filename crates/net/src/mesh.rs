//! One run among all members: gather, agree, run, leave.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use biprime_math::Seed;
use biprime_session::{Error, ErrorKind, Party, Result, Session, Setup};
use futures_util::future::try_join;
use tokio::sync::mpsc::unbounded_channel;
use tokio::task::JoinHandle;
use tokio::time::{timeout, timeout_at};

use crate::medium::Medium;
use crate::outbound::{self, Order, Queues};
use crate::peers::Peers;
use crate::tasks::{self, PARTING_TIME, TICK, unable};
use crate::wire::Record;
use crate::{Config, Terms, watchdog};

/// Why the run has not begun.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Waiting {
    /// Each party that is not connected both ways, with its address and the cause.
    pub missing: Vec<String>,
    /// How those who have come differ from this party. The run will then be refused.
    pub differences: Vec<String>,
}

/// Meets the other members and runs `protocol` with them, on this thread. It is given the session
/// and its id. If it fails, the others are told why.
pub fn run<T>(
    config: Config,
    on_waiting: impl Fn(Waiting),
    protocol: impl AsyncFnOnce(Session, [u8; 32]) -> Result<T>,
) -> Result<T> {
    tasks::block_on(async {
        let mesh = Mesh::open(config, &on_waiting).await?;
        let result = async {
            mesh.gather(on_waiting).await?;
            tokio::spawn(watchdog::watch(mesh.peers.clone()));
            let running = async {
                let (id, latency) = mesh.agree().await?;
                protocol(mesh.session(id, latency)?, id).await
            };
            running.await.map_err(|error| mesh.peers.explain(error))
        };
        let result = result.await;
        mesh.leave(result.as_ref().err()).await;
        result
    })
}

struct Mesh {
    medium: Arc<Medium>,
    peers: Arc<Peers>,
    queues: Arc<Queues>,
    senders: Vec<(Party, JoinHandle<()>)>,
}

impl Mesh {
    async fn open(config: Config, on_waiting: impl Fn(Waiting)) -> Result<Self> {
        let report = |line| on_waiting(Waiting { missing: vec![line], differences: vec![] });
        let (medium, peers) = Medium::open(config, report).await?;
        let medium = Arc::new(medium);
        let mut queues = vec![None; peers.config.members.len()];
        let mut senders = Vec::new();
        for party in peers.config.others() {
            let (queue, orders) = unbounded_channel();
            queues[party.index()] = Some(queue);
            let sender = outbound::serve(party, orders, medium.clone(), peers.clone());
            senders.push((party, tokio::spawn(sender)));
        }
        Ok(Self { medium, peers, queues: Arc::new(Queues(queues)), senders })
    }

    /// Waits for everyone. It does so even after a difference shows, so that all hear of it.
    async fn gather(&self, on_waiting: impl Fn(Waiting)) -> Result<()> {
        let config = &self.peers.config;
        let start = Instant::now();
        loop {
            config.interrupt.check()?;
            let (missing, missing_lines) = self.survey(Self::absence);
            let (differing, differences) = self.survey(Self::difference);
            let mut ended =
                config.others().filter_map(|party| self.peers.with(party, |peer| peer.end.clone()));
            let lost = ended.find(|error| error.kind != ErrorKind::Disagreed);
            let is_over = missing.is_empty() || lost.is_some() || start.elapsed() > config.timeout;

            if !is_over {
                on_waiting(Waiting { missing: missing_lines, differences });
                drop(timeout(TICK, self.peers.changed.notified()).await);
            } else if !differing.is_empty() {
                return Err(self.disagreement(differing, differences.join("; ")));
            } else if let Some(error) =
                lost.filter(|error| !missing.iter().any(|party| error.suspects.contains(party)))
            {
                return Err(error);
            } else if !missing.is_empty() {
                let who = missing_lines.join(", and ");
                let message = format!("after {:.0?}, still waiting for {who}", start.elapsed());
                return Err(Error::new(ErrorKind::Absent, missing, message));
            } else {
                return Ok(());
            }
        }
    }

    /// The parties of whom there is a `finding`, and those findings.
    fn survey(&self, finding: fn(&Self, Party) -> Option<String>) -> (Vec<Party>, Vec<String>) {
        let found = |party| Some((party, finding(self, party)?));
        self.peers.config.others().filter_map(found).unzip()
    }

    fn absence(&self, party: Party) -> Option<String> {
        let cause = self.peers.with(party, |peer| match (&peer.dialled, &peer.terms) {
            _ if peer.end.is_some() => None,
            (Ok(()), Some(_)) => None,
            (Ok(()), None) => Some("we reach it, but it does not reach us".to_owned()),
            (Err(cause), Some(_)) => {
                Some(format!("it reaches us, but we do not reach it: {cause}"))
            }
            (Err(cause), None) => Some(cause.clone()),
        })?;
        Some(format!("{} ({cause})", self.peers.config.describe(party)))
    }

    fn difference(&self, party: Party) -> Option<String> {
        let config = &self.peers.config;
        self.peers.with(party, |peer| {
            config.terms.difference(&config.member(party).name, peer.terms.as_ref()?)
        })
    }

    /// The error for the `differing` parties, with advice if their options are what differs.
    fn disagreement(&self, differing: Vec<Party>, message: String) -> Error {
        let terms_of = |&party| self.peers.with(party, |peer| peer.terms.clone());
        let their_terms: Vec<Terms> = differing.iter().filter_map(terms_of).collect();
        let error = Error::new(ErrorKind::Disagreed, differing, message);
        match self.peers.config.terms.advice(&their_terms) {
            Some(advice) => error.caused_by(advice),
            None => error,
        }
    }

    /// The session's id: the hash of the members, the terms, and fresh randomness from every party.
    /// And the median of the latencies that the parties see on their slowest links. Both
    /// contributions go by echo broadcast.
    async fn agree(&self) -> Result<([u8; 32], Duration)> {
        let config = &self.peers.config;
        let mut hasher = blake3::Hasher::new_derive_key("biprime mesh, version 1");
        hasher.update(&config.terms.encode());
        config.members.iter().for_each(|member| _ = hasher.update(member.key.as_bytes()));

        let opening = self.session(hasher.finalize().into(), Duration::ZERO)?.step("opening");
        let slowest =
            config.others().map(|party| self.peers.with(party, |peer| peer.round_trip)).max();
        let microseconds = (slowest.unwrap_or_default().as_micros() / 2) as u32;
        let (nonces, mut delays) = try_join(
            opening.step("nonces").exchange(*opening.rng().seed().as_bytes(), ()),
            opening.step("delays").exchange(microseconds.to_be_bytes(), ()),
        )
        .await?;
        opening.step("confirm").confirm_broadcasts().await?;
        delays.sort();
        let latency = Duration::from_micros(u32::from_be_bytes(delays[delays.len() / 2]).into());
        Ok((hasher.update(nonces.as_flattened()).finalize().into(), latency))
    }

    fn session(&self, id: [u8; 32], latency: Duration) -> Result<Session> {
        let config = &self.peers.config;
        Ok(Session::new(Setup {
            id,
            me: config.me,
            names: config.members.iter().map(|member| member.name.clone()).collect(),
            seed: Seed::from_os().map_err(|cause| unable("there is no randomness", cause))?,
            latency,
            transport: self.queues.clone(),
            inbox: self.peers.inbox.clone(),
        }))
    }

    /// Lets what is queued go out, with the reason if the run failed.
    async fn leave(self, failure: Option<&Error>) {
        let patience = if failure.is_some() { PARTING_TIME } else { self.peers.config.timeout };
        self.peers.has_failed.store(failure.is_some(), Ordering::Relaxed);
        let deadline = tokio::time::Instant::now() + patience;
        for &(party, _) in &self.senders {
            let last = failure.cloned().map_or(Record::Done, Record::Stop);
            self.queues.push(party, Order::Send(last));
            self.queues.push(party, Order::Close);
        }
        for (party, sender) in self.senders {
            // One that has called us is being dialled, if it is not connected yet.
            let is_reachable = self.peers.with(party, |peer| {
                peer.end.is_none() && (peer.dialled.is_ok() || peer.terms.is_some())
            });
            if is_reachable {
                drop(timeout_at(deadline, sender).await);
            }
        }
        self.medium.leave(deadline).await;
    }
}
