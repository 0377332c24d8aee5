//! Asking every server at once, and finishing with the first quorum that is good.
//!
//! A root checks itself, so partials for RSA come without proofs. If a quorum does not combine, others
//! are tried, and proofs show the liar. It is then left out until the others are too few.

use std::sync::{Arc, Mutex};

use biprime_math::Nat;
use biprime_net::https;
use biprime_session::lock;
use biprime_threshold::Partial;

use super::ClientConfig;
use super::api::{self, Question};
use super::health::Health;
use super::round::{Given, Round};
use crate::{Card, Error, ErrorKind, Identity, KeyRecord, Keyring, Request, Result, Usage};

/// Quorums that are tried for each new answer. Beyond that, proofs are cheaper.
const MAX_TRIES: usize = 64;

pub struct Client {
    config: ClientConfig,
    identity: Identity,
    line: Arc<Line>,
    /// That of a forked child. The parent never locks it, so the child can.
    forked: Mutex<Option<Arc<Line>>>,
}

/// All that has threads or locks, and so is of no use in a forked child.
pub struct Line {
    process: u32,
    pub https: https::Client,
    pub health: Arc<Health>,
    /// Proofs are dear, so requests that fail together let one of them find the liar.
    inquiry: Mutex<()>,
}

/// One request on its way.
struct Errand<'a> {
    line: &'a Line,
    config: &'a ClientConfig,
    request: &'a Request,
    x: &'a Nat,
}

impl Client {
    pub fn new(config: &ClientConfig, keyring: &Keyring) -> Result<Self> {
        let identity = Identity::load(config.identity(), keyring)?;
        let line = Line::open(config, &identity)?;
        Ok(Self { config: config.clone(), identity, line, forked: Mutex::default() })
    }

    pub fn record(&self) -> &KeyRecord {
        self.config.record()
    }

    pub fn news(&self, is_final: bool) -> Vec<Error> {
        self.line().map_or_else(|error| vec![error], |line| line.health.news(is_final))
    }

    /// The result of the private operation on `x`, which is the input of `request`.
    pub fn raise(&self, request: &Request, x: &Nat) -> Result<Nat> {
        let line = &*self.line()?;
        let errand = Errand { line, config: &self.config, request, x };
        let trusted = line.health.trusted();
        if self.record().usage() == Usage::Paillier || trusted.len() < self.record().quorum() {
            return errand.with_proofs(&[], true);
        }
        let mut round = errand.ask(&trusted, false);
        let quorum = self.record().quorum();
        let (root, given) = errand.without_proofs(&mut round);
        match root {
            Some(root) => {
                if given.len() > quorum
                    && let Ok(_alone) = line.inquiry.try_lock()
                {
                    _ = errand.with_proofs(&given, false);
                }
                Ok(root)
            }
            None if given.len() >= quorum => {
                errand.with_proofs(&given, false).map_err(|error| match error.kind() {
                    ErrorKind::Cheated => error,
                    _ => Error::cheated(
                        given.iter().map(|one| one.server + 1).collect(),
                        format!("some server gave a wrong partial, and then {error}"),
                    ),
                })
            }
            None if trusted.len() < errand.servers() => errand.with_proofs(&[], true),
            None => Err(errand.failure(round.faults)),
        }
    }

    fn line(&self) -> Result<Arc<Line>> {
        if self.line.process == std::process::id() {
            return Ok(self.line.clone());
        }
        let mut forked = lock(&self.forked);
        if let Some(line) = forked.as_ref().filter(|line| line.process == std::process::id()) {
            return Ok(line.clone());
        }
        let line = Line::open(&self.config, &self.identity)?;
        std::mem::forget(forked.replace(line.clone()));
        Ok(line)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Dropping a parent's line would wake the parent's threads.
        let forked = self.forked.get_mut().ok().and_then(Option::take);
        let lines = forked.into_iter().chain([self.line.clone()]);
        lines.filter(|line| line.process != std::process::id()).for_each(std::mem::forget);
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Client({})", self.config.label())
    }
}

impl Line {
    fn open(config: &ClientConfig, identity: &Identity) -> Result<Arc<Self>> {
        let cards = config.group().cards();
        let https =
            https::Client::new(&identity.key, &cards.iter().map(Card::member).collect::<Vec<_>>());
        let https =
            https.map_err(|cause| Error::input(format!("cannot start the client: {cause}")))?;
        Ok(Arc::new(Self {
            process: std::process::id(),
            https,
            health: Health::new(cards).into(),
            inquiry: Mutex::default(),
        }))
    }
}

impl Errand<'_> {
    /// The root from the first quorum that gives it, and the partials so far.
    fn without_proofs(&self, round: &mut Round) -> (Option<Nat>, Vec<Given>) {
        let quorum = self.config.record().quorum();
        let mut all = Vec::<Given>::new();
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
    fn with_proofs(&self, suspects: &[Given], is_last_resort: bool) -> Result<Nat> {
        let record = self.config.record();
        let health = &self.line.health;
        // The global pool has no threads in a forked child.
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(Error::input)?;
        let mut round = self.ask(&(0..self.servers()).collect::<Vec<_>>(), true);
        let mut proven = Vec::<Given>::new();
        while let Some(given) = round.next() {
            let Given { server, partial, proof } = &given;
            if !pool
                .install(|| record.key().check_proof(self.x, partial, api::PROOF_CONTEXT, proof))
            {
                round.fail(health.lied(*server));
            } else if proven.iter().any(|other| other.partial.party == partial.party) {
                round.fail(health.blame(
                    *server,
                    ErrorKind::Input,
                    "has the same share as another server",
                ));
            } else {
                proven.push(given);
            }
            if proven.len() < record.quorum() {
                continue;
            }
            proven.iter().filter(|_| is_last_resort).for_each(|given| health.forgive(given.server));
            for suspect in suspects {
                let others =
                    proven.iter().filter(|other| other.partial.party != suspect.partial.party);
                if self.combine(others.take(record.quorum() - 1).chain([suspect])).is_none() {
                    health.lied(suspect.server);
                }
            }
            return self.combine(&proven).ok_or_else(|| {
                Error::input("the key record is false: proven partials do not combine")
            });
        }
        Err(self.failure(round.faults))
    }

    fn combine<'a>(&self, quorum: impl IntoIterator<Item = &'a Given>) -> Option<Nat> {
        let mut partials: Vec<Partial> =
            quorum.into_iter().map(|given| given.partial.clone()).collect();
        partials.sort_by_key(|partial| partial.party);
        let are_distinct = partials.windows(2).all(|pair| pair[0].party != pair[1].party);
        are_distinct.then(|| self.config.record().key().combine(self.x, &partials))?
    }

    fn ask(&self, servers: &[usize], with_proof: bool) -> Round<'_> {
        Round::begin(
            self.line,
            self.config,
            &Question::new(self.request, with_proof),
            servers.to_vec(),
        )
    }

    fn servers(&self) -> usize {
        self.config.group().cards().len()
    }

    fn failure(&self, mut faults: Vec<Error>) -> Error {
        let count = |kind| faults.iter().filter(|fault| fault.kind() == kind).count();
        let quorum = self.config.record().quorum();
        let kind = match (count(ErrorKind::Cheated), self.servers() - count(ErrorKind::Input)) {
            (1.., _) => ErrorKind::Cheated,
            (_, willing) if willing < quorum => ErrorKind::Input,
            _ => ErrorKind::Absent,
        };
        faults.sort_by_key(|fault| fault.suspects().to_vec());
        let reasons: Vec<String> = faults.iter().map(Error::to_string).collect();
        let suspects = faults.iter().flat_map(Error::suspects).copied().collect();
        Error::new(kind, format!("this key needs {quorum} servers, but {}", reasons.join("; and ")))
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
