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

use crate::carried::Carried;
use crate::outbound::{self, Order, Queues};
use crate::peers::Peers;
use crate::tasks::{self, PARTING_TIME, TICK, unable};
use crate::wire::Record;
use crate::{Config, inbound, star, watchdog};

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
    peers: Arc<Peers>,
    queues: Arc<Queues>,
    senders: Vec<(Party, JoinHandle<()>)>,
}

impl Mesh {
    async fn open(config: Config, on_waiting: impl Fn(Waiting)) -> Result<Self> {
        let peers = if let Some(carrier) = config.carrier.clone() {
            Carried::start(Peers::new(config), carrier)
        } else if let Some(relay) = config.relay.clone() {
            let report = |line| on_waiting(Waiting { missing: vec![line], differences: vec![] });
            star::join_relay(relay, config, report).await?
        } else {
            let listeners = inbound::listen(&config).await?;
            let peers = Arc::new(Peers::new(config));
            for listener in listeners {
                tokio::spawn(inbound::accept(listener, peers.clone()));
            }
            peers
        };
        let mut queues = vec![None; peers.config.members.len()];
        let mut senders = Vec::new();
        for party in peers.config.others() {
            let (queue, orders) = unbounded_channel();
            queues[party.index()] = Some(queue);
            senders.push((party, tokio::spawn(outbound::serve(party, orders, peers.clone()))));
        }
        Ok(Self { peers, queues: Arc::new(Queues(queues)), senders })
    }

    /// Waits for everyone. It does so even after a difference shows, so that all hear of it.
    async fn gather(&self, on_waiting: impl Fn(Waiting)) -> Result<()> {
        let config = &self.peers.config;
        let start = Instant::now();
        loop {
            config.interrupt.check()?;
            let (missing, missing_lines): (Vec<Party>, Vec<String>) =
                self.each(Self::absence).unzip();
            let (differing, differences): (Vec<Party>, Vec<String>) =
                self.each(Self::difference).unzip();
            let mut ended =
                config.others().filter_map(|party| self.peers.with(party, |peer| peer.end.clone()));
            let lost = ended.find(|error| error.kind != ErrorKind::Disagreed);
            let is_over = missing.is_empty() || lost.is_some() || start.elapsed() > config.timeout;

            if !is_over {
                on_waiting(Waiting { missing: missing_lines, differences });
                drop(timeout(TICK, self.peers.changed.notified()).await);
            } else if !differing.is_empty() {
                return Err(Error::new(ErrorKind::Disagreed, differing, differences.join("; ")));
            } else if let Some(error) =
                lost.filter(|error| !missing.iter().any(|party| error.suspects.contains(party)))
            {
                return Err(error);
            } else if !missing.is_empty() {
                let message = format!(
                    "after {:.0?}, still waiting for {}",
                    start.elapsed(),
                    missing_lines.join(", and ")
                );
                return Err(Error::new(ErrorKind::Absent, missing, message));
            } else {
                return Ok(());
            }
        }
    }

    fn each(
        &self,
        finding: fn(&Self, Party) -> Option<String>,
    ) -> impl Iterator<Item = (Party, String)> {
        self.peers.config.others().filter_map(move |party| Some((party, finding(self, party)?)))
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

    /// The session's id: the hash of the members, the terms, and fresh randomness from every party.
    /// And the latency of the slowest link, as the middle party sees it.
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
            self.queues
                .push(party, Order::Send(failure.cloned().map_or(Record::Done, Record::Stop)));
            self.queues.push(party, Order::Close);
        }
        for (party, sender) in self.senders {
            // One that has called us is being dialled, if it is not connected yet.
            if self.peers.with(party, |peer| {
                peer.end.is_none() && (peer.dialled.is_ok() || peer.terms.is_some())
            }) {
                drop(timeout_at(deadline, sender).await);
            }
        }
        if let Some(carried) = &self.peers.carried {
            drop(timeout_at(deadline, carried.leave()).await);
        }
        if let Some(tunnels) = &self.peers.tunnels {
            drop(timeout_at(deadline, tunnels.flush()).await);
            drop(timeout_at(deadline + PARTING_TIME, tunnels.leave()).await);
        }
    }
}
