//! Runs every party in one process, each with a session of its own.
//!
//! Parties move in lockstep: all compute, on as many threads as there are, until each has to
//! wait, and then the messages are delivered. A seeded run is the same on any number of threads.

use std::collections::BTreeMap;
use std::mem::take;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use biprime_math::Seed;
use rayon::prelude::*;

use crate::hooks::{Cheat, Hooks, Opening, Product, Watch};
use crate::{
    Error, ErrorKind, Frame, Inbox, Interrupt, Party, Result, Session, Setup, Traffic, Transport,
};

/// A message between two simulated parties.
pub struct Envelope {
    /// The sender.
    pub from: Party,
    /// The recipient.
    pub to: Party,
    /// The path of step names.
    pub step: String,
    /// The message.
    pub frame: Frame,
}

/// What an interceptor does with a message.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Verdict {
    /// Pass it on, changed or not.
    Deliver,
    /// Show it again with the next messages. If there are none, it is lost.
    Hold,
}

type Interceptor<'a> = Box<dyn FnMut(&mut Envelope) -> Verdict + Send + 'a>;

type Delay<'a> = Box<dyn FnMut(&Envelope) -> u64 + Send + 'a>;

/// A world of parties in one process.
pub struct Simulator<'a> {
    id: Seed,
    seeds: Vec<Seed>,
    latency: Duration,
    interrupt: Interrupt,
    cheats: BTreeMap<Party, Cheat>,
    watch: Option<Watch>,
    interceptor: Interceptor<'a>,
    delay: Delay<'a>,
}

/// How a simulation ended.
pub struct Run<T> {
    /// Each party's result.
    pub results: Vec<Result<T>>,
    /// The most rounds, and the most bytes, of any party.
    pub traffic: Traffic,
    /// The longest that any party computed. On one thread this is its processor time.
    pub busiest: Duration,
    first_failure: Option<Error>,
}

impl<T> Run<T> {
    /// Every party's output, or the error that came first.
    pub fn outputs(self) -> Result<Vec<T>> {
        self.first_failure.map_or_else(|| self.results.into_iter().collect(), Err)
    }
}

impl<'a> Simulator<'a> {
    /// Parties that each take their randomness from the operating system.
    pub fn new(parties: usize) -> std::io::Result<Self> {
        let seeds = (0..parties).map(|_| Seed::from_os()).collect::<std::io::Result<_>>()?;
        Ok(Self::with_seeds(Seed::from_os()?, seeds))
    }

    /// Parties whose every draw follows from `seed`. For tests only.
    pub fn seeded(parties: usize, seed: u64) -> Self {
        let seed = Seed::for_tests(seed);
        let seeds = (0..parties as u64).map(|index| seed.derive(&index.to_le_bytes())).collect();
        Self::with_seeds(seed.derive(b"id"), seeds)
    }

    fn with_seeds(id: Seed, seeds: Vec<Seed>) -> Self {
        Self {
            id,
            seeds,
            latency: Duration::ZERO,
            interrupt: Interrupt::default(),
            cheats: BTreeMap::new(),
            watch: None,
            interceptor: Box::new(|_| Verdict::Deliver),
            delay: Box::new(|_| 0),
        }
    }

    /// Delays every message by `latency`.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Ends the run soon after `interrupt` is raised.
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Shows every message to `interceptor`, which may read, change or hold it.
    pub fn intercept(self, interceptor: impl FnMut(&mut Envelope) -> Verdict + Send + 'a) -> Self {
        Self { interceptor: Box::new(interceptor), ..self }
    }

    /// Asks `delay` of every message, as it is sent, for how many turns to keep it from the
    /// interceptor. Turns in which no party can move are skipped, so no delay loses a message.
    pub fn delay(self, delay: impl FnMut(&Envelope) -> u64 + Send + 'a) -> Self {
        Self { delay: Box::new(delay), ..self }
    }

    /// Shows `watch` all that is opened to any party. For tests only.
    pub fn watch(self, watch: impl Fn(Opening) + Send + Sync + 'static) -> Self {
        Self { watch: Some(Arc::new(watch)), ..self }
    }

    /// Makes `party` malicious: `cheat` may change its part of every product. For tests only.
    pub fn corrupt(
        mut self,
        party: Party,
        cheat: impl Fn(Product) + Send + Sync + 'static,
    ) -> Self {
        self.cheats.insert(party, Arc::new(cheat));
        self
    }

    /// Runs `protocol` at every party, to its end or to a deadlock.
    pub fn run<T, F>(self, protocol: impl Fn(Session) -> F) -> Run<T>
    where
        T: Send,
        F: Future<Output = Result<T>> + Send,
    {
        let mut outputs: Vec<Option<T>> = self.seeds.iter().map(|_| None).collect();
        let mut slots = outputs.iter_mut();
        let Run { results, traffic, busiest, first_failure } = self.run_tasks(&mut |session| {
            let future = Box::pin(protocol(session));
            let slot = slots.next().expect("each party has one");
            Box::pin(async move { future.await.map(|output| *slot = Some(output)) })
        });
        let output = |(result, output): (Result<()>, Option<T>)| {
            result.map(|()| output.expect("a task that succeeds leaves its output"))
        };
        let results = results.into_iter().zip(outputs).map(output).collect();
        Run { results, traffic, busiest, first_failure }
    }

    /// Not generic, so that it is compiled once and not for each protocol.
    fn run_tasks<'t>(mut self, protocol: &mut dyn FnMut(Session) -> Task<'t>) -> Run<()> {
        let names: Vec<String> = Party::first(self.seeds.len()).map(|p| p.to_string()).collect();
        // Parties take turns on the threads, so beside their computing a delay weighs less.
        let at_once = rayon::current_num_threads().min(names.len());
        let latency = self.latency * at_once as u32 / names.len() as u32;
        let start = |(me, seed)| {
            let outbox = Arc::new(Outbox { from: me, envelopes: Mutex::default() });
            let inbox = Arc::new(Inbox::default());
            let setup = Setup {
                id: *self.id.as_bytes(),
                me,
                names: names.clone(),
                seed,
                transport: outbox.clone(),
                inbox: inbox.clone(),
                latency,
            };
            let hooks = Hooks { cheat: self.cheats.get(&me).cloned(), watch: self.watch.clone() };
            let session = Session::with_hooks(setup, hooks);
            Runner {
                future: protocol(session.clone()),
                woken: Arc::new(Woken(AtomicBool::new(true))),
                result: None,
                busy: Duration::ZERO,
                session,
                outbox,
                inbox,
            }
        };
        let seeds = take(&mut self.seeds);
        let mut runners: Vec<_> = Party::first(names.len()).zip(seeds).map(start).collect();
        let first_failure = rayon::scope(|_| self.drive(&mut runners));

        let deadlock = deadlock(&runners);
        let result = |runner: Runner| runner.result.unwrap_or_else(|| Err(deadlock.clone()));
        let traffic = || runners.iter().map(|runner| runner.session.traffic());
        Run {
            traffic: Traffic {
                rounds: traffic().map(|traffic| traffic.rounds).fold(0, u32::max),
                bytes_sent: traffic().map(|traffic| traffic.bytes_sent).fold(0, u64::max),
            },
            busiest: runners.iter().map(|runner| runner.busy).max().unwrap_or_default(),
            results: runners.into_iter().map(result).collect(),
            first_failure,
        }
    }

    /// Alternates computing and delivering while anything moves. Returns the first error.
    fn drive(&mut self, runners: &mut [Runner]) -> Option<Error> {
        let mut first_failure = None;
        let mut held = Vec::new();
        let mut delayed: BTreeMap<u64, Vec<Envelope>> = BTreeMap::new();
        let mut turn = 0;
        loop {
            turn = match delayed.keys().next() {
                _ if runners.iter().any(Runner::can_move) => turn + 1,
                Some(&next_due) => next_due,
                None => return first_failure,
            };
            if let Err(error) = self.interrupt.check() {
                runners.iter_mut().for_each(|runner| runner.result = Some(Err(error.clone())));
                return Some(error);
            }
            let failures: Vec<(Party, Error)> =
                runners.par_iter_mut().with_max_len(1).filter_map(Runner::advance).collect();

            let sent: Vec<Envelope> = runners.iter().flat_map(|r| r.outbox.drain()).collect();
            if !sent.is_empty() {
                std::thread::sleep(self.latency);
            }
            for envelope in sent {
                delayed.entry(turn + (self.delay)(&envelope)).or_default().push(envelope);
            }
            let due = delayed.remove(&turn).unwrap_or_default();
            for mut envelope in due.into_iter().chain(take(&mut held)) {
                match (self.interceptor)(&mut envelope) {
                    Verdict::Hold => held.push(envelope),
                    Verdict::Deliver => {
                        runners[envelope.to.index()].inbox.deliver(envelope.from, envelope.frame);
                    }
                }
            }
            for (party, error) in failures {
                let reported = error.reported_by(party, &party.to_string());
                runners.iter().for_each(|runner| runner.inbox.close(party, reported.clone()));
                first_failure.get_or_insert(error);
            }
        }
    }
}

type Task<'a> = Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

/// One simulated party.
struct Runner<'a> {
    session: Session,
    future: Task<'a>,
    woken: Arc<Woken>,
    outbox: Arc<Outbox>,
    inbox: Arc<Inbox>,
    result: Option<Result<()>>,
    busy: Duration,
}

impl Runner<'_> {
    fn can_move(&self) -> bool {
        self.result.is_none() && self.woken.0.load(Ordering::SeqCst)
    }

    /// Computes until the party has to wait. Returns its error if it has just failed.
    fn advance(&mut self) -> Option<(Party, Error)> {
        let waker = Waker::from(self.woken.clone());
        let mut failure = None;
        while self.can_move() {
            self.woken.0.store(false, Ordering::SeqCst);
            let start = Instant::now();
            let poll = self.future.as_mut().poll(&mut Context::from_waker(&waker));
            self.busy += start.elapsed();
            if let Poll::Ready(result) = poll {
                failure = result.as_ref().err().map(|error| (self.session.me(), error.clone()));
                self.result = Some(result);
            }
        }
        failure
    }
}

/// The error of parties that never finish: who waits for whom.
fn deadlock(runners: &[Runner]) -> Error {
    let mut awaited = Vec::new();
    let mut waits = Vec::new();
    for runner in runners.iter().filter(|runner| runner.result.is_none()) {
        for (party, step) in runner.inbox.awaited() {
            waits.push(format!("{} waits for {party} at step '{step}'", runner.session.me()));
            awaited.push(party);
        }
    }
    Error::new(ErrorKind::Absent, awaited, format!("deadlock: {}", waits.join("; ")))
}

/// A waker that only notes that its party can move again.
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

struct Outbox {
    from: Party,
    envelopes: Mutex<Vec<Envelope>>,
}

impl Outbox {
    fn drain(&self) -> Vec<Envelope> {
        take(&mut crate::lock(&self.envelopes))
    }
}

impl Transport for Outbox {
    fn send(&self, to: Party, step: &str, frame: Frame) {
        let envelope = Envelope { from: self.from, to, step: step.to_owned(), frame };
        crate::lock(&self.envelopes).push(envelope);
    }
}
