//! Asking every server at once, and finishing with the first quorum that is good.
//!
//! A root checks itself, so partials for RSA come without proofs. If a quorum does not combine, others
//! are tried, and proofs show the liar. It is then left out until the others are too few.

use std::sync::{Arc, Mutex};

use biprime_math::Nat;
use biprime_session::lock;
use biprime_threshold::Partial;

use super::ClientConfig;
use super::api::Operation;
use super::api::{self, Question};
use super::connections::Connections;
use super::round::{Contribution, Round};
use crate::error::{Error, ErrorKind, ErrorReason, Result};
use crate::key::{KeyRecord, Usage};
use crate::party::Identity;
use crate::request::Proof;
use crate::request::job::Job;
use crate::storage::Keyring;

/// Quorums that are tried for each new answer. Beyond that, proofs are cheaper.
const MAX_TRIES: usize = 64;

pub struct Client {
    config: ClientConfig,
    identity: Identity,
    connections: Arc<Connections>,
    /// That of a forked child. The parent never locks it, so the child can.
    forked: Mutex<Option<Arc<Connections>>>,
}

/// One request on its way.
struct Exchange<'a> {
    connections: &'a Connections,
    config: &'a ClientConfig,
    operation: &'a Operation,
    x: &'a Nat,
}

impl Client {
    pub fn new(config: &ClientConfig, keyring: &Keyring) -> Result<Self> {
        let identity = Identity::load(config.identity(), keyring)?;
        let connections = Connections::open(config, &identity)?;
        Ok(Self { config: config.clone(), identity, connections, forked: Mutex::default() })
    }

    pub fn record(&self) -> &KeyRecord {
        self.config.record()
    }

    pub fn take_troubles(&self, is_final: bool) -> Vec<Error> {
        self.connections().map_or_else(
            |error| vec![error],
            |connections| connections.health.take_troubles(is_final),
        )
    }

    /// The result of the private operation on `x`, which is the input of `job`.
    pub fn raise(&self, job: &Job, x: &Nat) -> Result<Nat> {
        let operation = &Operation::of(job)?;
        let connections = &*self.connections()?;
        let exchange = Exchange { connections, config: &self.config, operation, x };
        let trusted = connections.health.trusted();
        if self.record().usage() == Usage::Paillier || trusted.len() < self.record().quorum() {
            return exchange.with_proofs(&[], true);
        }
        let mut round = exchange.ask(&trusted, |_| None);
        let quorum = self.record().quorum();
        let (root, given) = exchange.without_proofs(&mut round);
        match root {
            Some(root) => {
                if given.len() > quorum
                    && let Ok(_alone) = connections.liar_search.try_lock()
                {
                    _ = exchange.with_proofs(&given, false);
                }
                Ok(root)
            }
            None if given.len() >= quorum => {
                exchange.with_proofs(&given, false).map_err(|error| match error.kind() {
                    ErrorKind::Cheated => error,
                    _ => ErrorReason::PartyCheated
                        .error(format!("some server gave a wrong partial, and then {error}"))
                        .suspecting(given.iter().map(|one| one.server + 1).collect()),
                })
            }
            None if trusted.len() < exchange.servers() => exchange.with_proofs(&[], true),
            None => Err(exchange.failure(round.faults)),
        }
    }

    fn connections(&self) -> Result<Arc<Connections>> {
        if self.connections.process == std::process::id() {
            return Ok(self.connections.clone());
        }
        let mut forked = lock(&self.forked);
        if let Some(connections) =
            forked.as_ref().filter(|connections| connections.process == std::process::id())
        {
            return Ok(connections.clone());
        }
        let connections = Connections::open(&self.config, &self.identity)?;
        std::mem::forget(forked.replace(connections.clone()));
        Ok(connections)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Dropping a parent's connections would wake the parent's threads.
        let forked = self.forked.get_mut().ok().and_then(Option::take);
        let all = forked.into_iter().chain([self.connections.clone()]);
        all.filter(|connections| connections.process != std::process::id())
            .for_each(std::mem::forget);
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Client({})", self.config.label())
    }
}

impl Exchange<'_> {
    /// The root from the first quorum that gives it, and the partials so far.
    fn without_proofs(&self, round: &mut Round) -> (Option<Nat>, Vec<Contribution>) {
        let quorum = self.config.record().quorum();
        let mut all = Vec::<Contribution>::new();
        while let Some(new) = round.next() {
            let choices = subsets(all.len(), quorum - 1);
            let root = choices
                .iter()
                .find_map(|others| self.combine(others.iter().map(|&at| &all[at]).chain([&new])));
            all.push(new);
            if root.is_some() || choices.len() == MAX_TRIES {
                return (root, all);
            }
        }
        (None, all)
    }

    /// Also finds the liars among `suspects`. Former liars are forgiven only if `is_last_resort`.
    fn with_proofs(&self, suspects: &[Contribution], is_last_resort: bool) -> Result<Nat> {
        let Connections { offers, https, .. } = self.connections;
        // A suspect is judged by the others' partials, so those must be beyond doubt.
        let offered =
            if suspects.is_empty() { offers.learn(https, self.config) } else { Vec::new() };
        if offered.contains(&true) {
            let proof = |server: usize| if offered[server] { Proof::Short } else { Proof::Long };
            match self.proven_by(proof, suspects, is_last_resort) {
                // They do not combine, or a server has gone back to a version that does not know them.
                Err(error)
                    if [ErrorReason::Damaged, ErrorReason::InvalidInput]
                        .contains(&error.reason()) =>
                {
                    offers.forget()
                }
                done => return done,
            }
        }
        self.proven_by(|_| Proof::Long, suspects, is_last_resort)
    }

    fn proven_by(
        &self,
        kind: impl Fn(usize) -> Proof,
        suspects: &[Contribution],
        is_last_resort: bool,
    ) -> Result<Nat> {
        let record = self.config.record();
        let health = &self.connections.health;
        // The global pool has no threads in a forked child.
        let pool = rayon::ThreadPoolBuilder::new()
            .build()
            .map_err(|cause| ErrorReason::System.of(cause))?;
        let mut round =
            self.ask(&(0..self.servers()).collect::<Vec<_>>(), |server| Some(kind(server)));
        let mut proven = Vec::<Contribution>::new();
        while let Some(given) = round.next() {
            let Contribution { server, partial, proof } = &given;
            let kind = kind(*server);
            if !pool.install(|| kind.holds(record, self.x, partial, api::PROOF_CONTEXT, proof)) {
                round.fail(health.lied(*server));
            } else if proven.iter().any(|other| other.partial.party == partial.party) {
                round.fail(health.blame(
                    *server,
                    ErrorReason::Duplicate,
                    "has the same share as another server",
                ));
            } else {
                proven.push(given);
            }
            if proven.len() < record.quorum() {
                continue;
            }
            let root = self.combine(&proven).ok_or_else(|| {
                ErrorReason::Damaged
                    .error("the key record is false: proven partials do not combine")
            })?;
            proven.iter().filter(|_| is_last_resort).for_each(|given| health.forgive(given.server));
            for suspect in suspects {
                let others =
                    proven.iter().filter(|other| other.partial.party != suspect.partial.party);
                if self.combine(others.take(record.quorum() - 1).chain([suspect])).is_none() {
                    health.lied(suspect.server);
                }
            }
            return Ok(root);
        }
        let is_about_short_proof = |fault: &&Error| {
            fault.reason() == ErrorReason::InvalidInput
                && fault.suspects().iter().any(|server| kind(server - 1) == Proof::Short)
        };
        if let Some(fault) = round.faults.iter().find(is_about_short_proof) {
            return Err(fault.clone());
        }
        Err(self.failure(round.faults))
    }

    fn combine<'a>(&self, quorum: impl IntoIterator<Item = &'a Contribution>) -> Option<Nat> {
        let mut partials: Vec<Partial> =
            quorum.into_iter().map(|given| given.partial.clone()).collect();
        partials.sort_by_key(|partial| partial.party);
        let are_distinct = partials.windows(2).all(|pair| pair[0].party != pair[1].party);
        are_distinct.then(|| self.config.record().key().combine(self.x, &partials))?
    }

    fn ask(&self, servers: &[usize], proof: impl Fn(usize) -> Option<Proof>) -> Round<'_> {
        let mut bodies: Vec<Arc<[u8]>> = Vec::new();
        for server in 0..self.servers() {
            let question = || Question::new(self.config.record(), self.operation, proof(server));
            bodies.push(match (0..server).find(|&earlier| proof(earlier) == proof(server)) {
                Some(earlier) => bodies[earlier].clone(),
                None => serde_json::to_vec(&question()).expect("the fields are plain data").into(),
            });
        }
        Round::begin(self.connections, self.config, bodies, servers.to_vec())
    }

    fn servers(&self) -> usize {
        self.config.group().cards().len()
    }

    fn failure(&self, mut faults: Vec<Error>) -> Error {
        let count = |kind| faults.iter().filter(|fault| fault.kind() == kind).count();
        let quorum = self.config.record().quorum();
        let refusal = faults.iter().find(|fault| fault.kind() == ErrorKind::Input);
        let willing = self.servers() - count(ErrorKind::Input);
        let reason = match refusal {
            _ if count(ErrorKind::Cheated) > 0 => ErrorReason::PartyCheated,
            Some(refusal) if willing < quorum => refusal.reason(),
            _ => ErrorReason::PartyAbsent,
        };
        faults.sort_by_key(|fault| fault.suspects().to_vec());
        let reasons: Vec<String> = faults.iter().map(Error::to_string).collect();
        let suspects = faults.iter().flat_map(Error::suspects).copied().collect();
        reason
            .error(format!("this key needs {quorum} servers, but {}", reasons.join("; and ")))
            .suspecting(suspects)
    }
}

/// Up to [`MAX_TRIES`] ways to choose `size` of the numbers below `count`.
fn subsets(count: usize, size: usize) -> Vec<Vec<usize>> {
    let Some(rest) = size.checked_sub(1) else { return vec![Vec::new()] };
    let ending_in = |last: usize| {
        subsets(last, rest).into_iter().map(move |others| [others, vec![last]].concat())
    };
    (rest..count).flat_map(ending_in).take(MAX_TRIES).collect()
}
