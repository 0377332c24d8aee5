//! A computation that its caller steers, one operation at a time.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, Weak};
use std::thread::JoinHandle;

use biprime_compute::{Shared, Trio};
use biprime_math::Wiped;
use biprime_session::{ErrorKind, Party, Session, lock};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use sha2::{Digest, Sha256};

use super::{Operation, expect_three};
use crate::error::{Error, ErrorReason, Result};
use crate::run::{Local, Member, Step};

const VERSION: u32 = 2;

/// What the thread of a group's party is given to do.
type Job = Box<dyn FnOnce(Session) -> BoxFuture<'static, Step<()>> + Send>;

/// Three parties that compute on vectors of signed 64-bit integers. One of them may be curious.
///
/// In a group, all three make the same calls in the same order, which is checked. Lengths, places
/// and constants are public. Values are seen only by their owner, until they are opened.
///
/// ```
/// use biprime::Local;
/// use biprime::compute::Operation;
///
/// let trio = Local::new(3).computation()?;
/// let prices = trio.input(1, Some(&[5, 7]))?;
/// let counts = trio.input(2, Some(&[3, -1]))?;
/// let total = trio.sums(&trio.apply(Operation::Multiply, &prices, &counts)?, 1)?;
/// assert_eq!(trio.open(&total)?, [8]);
/// # Ok::<(), biprime::Error>(())
/// ```
pub struct Computation {
    way: Way,
    /// The hash of every call so far.
    calls: Arc<Mutex<Sha256>>,
}

enum Way {
    Local(Local),
    Group { me: usize, jobs: Sender<Option<Job>>, thread: Mutex<Thread> },
}

struct Thread {
    running: Option<JoinHandle<Result<()>>>,
    outcome: Result<()>,
}

/// A vector of a [`Computation`], which no single party can read.
#[derive(Clone)]
pub struct Secrets {
    /// Those of the parties in this process.
    parts: Arc<[Shared<u64>]>,
    origin: Origin,
}

/// Where a vector comes from.
#[derive(Clone)]
pub(super) struct Origin {
    computation: Weak<Mutex<Sha256>>,
    /// The hash of the calls that led to it.
    name: [u8; 32],
}

impl Local {
    /// Begins a computation with all three parties in this process.
    pub fn computation(&self) -> Result<Computation> {
        expect_three(self.parties, 0)?;
        Ok(Computation { way: Way::Local(self.clone()), calls: Arc::default() })
    }
}

impl Member {
    /// Meets the two others, and stays connected until the computation is dropped.
    pub fn computation(&self) -> Result<Computation> {
        expect_three(self.group().cards().len(), 0)?;
        let member = self.clone();
        let (jobs, queue) = channel::<Option<Job>>();
        let serve = move || {
            member.run(member.terms("compute", VERSION), &drop, async |session, _| {
                // Another thread serves the connections, so this one may block.
                for (number, job) in queue.iter().map_while(|job| job).enumerate() {
                    job(session.step(number)).await?;
                }
                Ok(())
            })
        };
        let thread =
            Mutex::new(Thread { running: Some(std::thread::spawn(serve)), outcome: Ok(()) });
        let way = Way::Group { me: self.party(), jobs, thread };
        let computation = Computation { way, calls: Arc::default() };
        computation.each("begin", &[], |_, _| async { Ok(()) }).map(|_| computation)
    }
}

impl Computation {
    /// A vector has at most so many elements.
    pub const MAX_LENGTH: usize = 10_000_000;

    /// This party's number, unless all three are in this process.
    pub fn party(&self) -> Option<usize> {
        if let Way::Group { me, .. } = self.way { Some(me) } else { None }
    }

    /// Shares the `values` of the party `owner`. The other parties of a group give none.
    pub fn input(&self, owner: usize, values: Option<&[i64]>) -> Result<Secrets> {
        self.check_owner(owner, values.is_some())?;
        let values = Arc::new(words(values.unwrap_or_default())?);
        let owner = Party::at(owner - 1);
        self.make(&format!("input of {owner}"), &[], move |trio, _| {
            let own = if trio.me() == owner { values.clone() } else { Arc::default() };
            async move {
                let len = agree_on_length(&trio, owner, own.len(), Self::MAX_LENGTH).await?;
                trio.input(owner, len, &own).await
            }
        })
    }

    /// Public `values`, which all parties give alike.
    pub fn constant(&self, values: &[i64]) -> Result<Secrets> {
        let values = Arc::new(words(values)?);
        self.mention(values.iter().copied());
        self.make("constant", &[], move |trio, _| std::future::ready(Ok(trio.constant(&values))))
    }

    /// `operation` on two equally long vectors.
    pub fn apply(&self, operation: Operation, x: &Secrets, y: &Secrets) -> Result<Secrets> {
        if x.len() != y.len() {
            return Err(ErrorReason::InvalidInput.error(format!(
                "the lengths {} and {} differ",
                x.len(),
                y.len()
            )));
        }
        self.make(&operation.to_string(), &[x, y], move |trio, parts| async move {
            operation.apply(&trio, &parts[0], &parts[1]).await
        })
    }

    /// The elements at `places` of the `vectors`, counted from 0 through them all.
    pub fn select(&self, vectors: &[&Secrets], places: &[usize]) -> Result<Secrets> {
        let len: usize = vectors.iter().map(|vector| vector.len()).sum();
        check_length(places.len())?;
        if let Some(place) = places.iter().find(|&&place| place >= len) {
            return Err(
                ErrorReason::InvalidInput.error(format!("there is no place {place} among {len}"))
            );
        }
        self.mention(places.iter().map(|&place| place as u64));
        let places: Arc<[usize]> = places.into();
        self.make("select", vectors, move |trio, parts| {
            std::future::ready(Ok(
                Shared::concat(&trio, &parts).gather(places.len(), |at| places[at])
            ))
        })
    }

    /// Cuts `x` into `count` equally long runs, and adds each up.
    pub fn sums(&self, x: &Secrets, count: usize) -> Result<Secrets> {
        let run = x.len().checked_div(count).unwrap_or(0);
        if check_length(count).map(|()| run * count)? != x.len() {
            return Err(ErrorReason::InvalidInput
                .error(format!("{} elements make no {count} equal runs", x.len())));
        }
        self.make(&format!("{count} sums"), &[x], move |_, parts| {
            let sum = |run: &[u64]| run.iter().fold(0, |sum: u64, &x| sum.wrapping_add(x));
            let sums = |part: &[u64]| Wiped::from_fn(count, |at| sum(&part[at * run..][..run]));
            std::future::ready(Ok(parts[0].linear(sums)))
        })
    }

    /// Shows `x` to all three parties.
    pub fn open(&self, x: &Secrets) -> Result<Vec<i64>> {
        let (opened, _) = self.on("open", &[x], |_, parts| async move { parts[0].open().await })?;
        Ok(opened[0].iter().map(|word| word.cast_signed()).collect())
    }

    /// Shows `x` to one `party`. The others of a group get none.
    pub fn open_to(&self, x: &Secrets, party: usize) -> Result<Option<Vec<i64>>> {
        let party = numbered(party)?;
        let open = move |_, parts: Vec<Shared<u64>>| async move { parts[0].open_to(party).await };
        let (opened, _) = self.on(&format!("open to {party}"), &[x], open)?;
        Ok(opened
            .iter()
            .flatten()
            .next()
            .map(|words| words.iter().map(|word| word.cast_signed()).collect()))
    }

    pub(super) fn check_owner(&self, owner: usize, has_values: bool) -> Result<()> {
        numbered(owner)?;
        let wrong = || {
            ErrorReason::InvalidInput
                .error(format!("party {owner}, and no other, gives its values"))
        };
        (has_values == self.party().is_none_or(|me| me == owner)).then_some(()).ok_or_else(wrong)
    }

    /// Makes the next call's public `arguments` part of what the parties compare.
    pub(super) fn mention(&self, arguments: impl Iterator<Item = u64>) {
        let mut calls = lock(&self.calls);
        arguments.for_each(|word| calls.update(word.to_le_bytes()));
    }

    pub(super) fn make<F: Future<Output = Step<Shared<u64>>> + Send + 'static>(
        &self,
        call: &str,
        operands: &[&Secrets],
        part: impl Fn(Trio, Vec<Shared<u64>>) -> F + Send + Sync + 'static,
    ) -> Result<Secrets> {
        let (parts, origin) = self.on(call, operands, part)?;
        Ok(Secrets { parts: parts.into(), origin })
    }

    /// Runs `part` for each party in this process, on that party's own shares of the `operands`.
    fn on<T: Send + 'static, F: Future<Output = Step<T>> + Send + 'static>(
        &self,
        call: &str,
        operands: &[&Secrets],
        part: impl Fn(Trio, Vec<Shared<u64>>) -> F + Send + Sync + 'static,
    ) -> Result<(Vec<T>, Origin)> {
        let origins = Vec::from_iter(operands.iter().map(|one| &one.origin));
        let all = Vec::from_iter(operands.iter().map(|one| one.parts.clone()));
        self.each(call, &origins, move |trio, place| {
            let own =
                all.iter().map(|parts| parts[place].part(&trio, 0..parts[place].len())).collect();
            part(trio, own)
        })
    }

    /// Runs `part` for each party in this process, with that party's place among those.
    pub(super) fn each<T: Send + 'static, F: Future<Output = Step<T>> + Send + 'static>(
        &self,
        call: &str,
        operands: &[&Origin],
        part: impl Fn(Trio, usize) -> F + Send + Sync + 'static,
    ) -> Result<(Vec<T>, Origin)> {
        if operands.iter().any(|one| one.computation.as_ptr() != Arc::as_ptr(&self.calls)) {
            return Err(
                ErrorReason::InvalidInput.error("these secrets belong to another computation")
            );
        }
        let mut calls = lock(&self.calls);
        operands.iter().for_each(|one| calls.update(one.name));
        calls.update(call);
        let name: [u8; 32] = calls.clone().finalize().into();
        let part = Arc::new(part);
        let run = move |session: Session, place: usize| {
            let part = part.clone();
            async move {
                let (trio, _) =
                    futures_util::future::try_join(Trio::start(&session), agree(&session, name))
                        .await?;
                part(trio, place).await
            }
        };
        let outputs = match &self.way {
            Way::Local(local) => {
                let all =
                    local.simulator()?.run(|session| run(session.clone(), session.me().index()));
                all.outputs().map_err(Error::from_session)?
            }
            Way::Group { jobs, thread, .. } => {
                let (done, output) = channel();
                let job = move |session| {
                    run(session, 0).map(move |one| one.map(|one| drop(done.send(one)))).boxed()
                };
                drop(jobs.send(Some(Box::new(job))));
                vec![output.recv().map_err(|_| lock(thread).failure())?]
            }
        };
        Ok((outputs, Origin { computation: Arc::downgrade(&self.calls), name }))
    }
}

impl Thread {
    /// Why it has ended.
    fn failure(&mut self) -> Error {
        if let Some(Ok(outcome)) = self.running.take().map(JoinHandle::join) {
            self.outcome = outcome;
        }
        self.outcome
            .clone()
            .err()
            .unwrap_or_else(|| ErrorReason::InvalidInput.error("the computation has ended"))
    }
}

impl Drop for Computation {
    /// Waits until the last messages have left.
    fn drop(&mut self) {
        if let Way::Group { jobs, thread, .. } = &self.way {
            drop(jobs.send(None));
            lock(thread).failure();
        }
    }
}

impl Secrets {
    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.parts[0].len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "<{} secrets>", self.len())
    }
}

/// Stops before any share is sent, unless all parties have made the same calls.
async fn agree(session: &Session, calls: [u8; 32]) -> Step<()> {
    let all = session.step("calls").exchange(calls, ()).await?;
    let Some(other) = session.others().find(|party| all[party.index()] != calls) else {
        return Ok(());
    };
    let message =
        format!("{} makes other calls than we do; all must run one program", session.name(other));
    Err(biprime_session::Error::new(ErrorKind::Unable, [other], message))
}

/// The length of the input of `owner`, which is `own` there.
pub(super) async fn agree_on_length(
    trio: &Trio,
    owner: Party,
    own: usize,
    most: usize,
) -> Step<usize> {
    let step = trio.step();
    let lengths = step.exchange((own as u64).to_le_bytes(), ()).await?;
    match u64::from_le_bytes(lengths[owner.index()]) {
        len if len <= most as u64 => Ok(len as usize),
        _ => Err(step.blame([owner], "its input is too long")),
    }
}

fn numbered(party: usize) -> Result<Party> {
    let unknown =
        || ErrorReason::InvalidInput.error(format!("the parties are 1, 2 and 3, and not {party}"));
    (1..=3).contains(&party).then(|| Party::at(party - 1)).ok_or_else(unknown)
}

fn check_length(len: usize) -> Result<()> {
    let too_long = || {
        ErrorReason::OverLimit
            .error(format!("a vector has at most {} elements, not {len}", Computation::MAX_LENGTH))
    };
    (len <= Computation::MAX_LENGTH).then_some(()).ok_or_else(too_long)
}

fn words(values: &[i64]) -> Result<Wiped<u64>> {
    check_length(values.len()).map(|()| Wiped::map(values, |value| value as u64))
}
