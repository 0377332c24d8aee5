//! One party's view of one run of a protocol.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use biprime_math::{Ring, Rng, Seed, Vector};

use crate::hooks::{Hooks, Opening, Product};
use crate::message::WRONG_LENGTH;
use crate::{
    Error, ErrorKind, Frame, Inbox, Message, Party, Payload, Result, SharedPayload, Tag, Transport,
    lock,
};

/// What a back end needs to start a session.
pub struct Setup {
    /// The same at every party, and never used again.
    pub id: [u8; 32],
    /// This party.
    pub me: Party,
    /// What to call each party in errors.
    pub names: Vec<String>,
    /// The source of all this party's randomness.
    pub seed: Seed,
    /// About what one round costs, beside computing. The same at every party.
    pub latency: Duration,
    /// The way out.
    pub transport: Arc<dyn Transport>,
    /// The way in.
    pub inbox: Arc<Inbox>,
}

/// What a party has exchanged so far.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Traffic {
    /// The longest chain of messages, each sent after the one before was received.
    pub rounds: u32,
    /// Bytes to all other parties together, with framing.
    pub bytes_sent: u64,
}

/// One party at one named step of a protocol. Cheap to clone.
///
/// The path of step names gives the tags of messages, the streams of randomness and the domains
/// of hashes. Steps with different paths cannot disturb each other, and may run side by side.
///
/// Each step has a key. The root's is derived from the session's id, and that of the step `name`
/// within another is BLAKE3(key; "step" ‖ 0 ‖ name), where the first operand is the hash's key.
#[derive(Clone)]
pub struct Session {
    common: Arc<Common>,
    /// The whole session's name for each party of this step.
    members: Arc<[Party]>,
    me: Party,
    path: Arc<str>,
    key: [u8; 32],
}

/// What all steps of one party share.
struct Common {
    me: Party,
    names: Vec<String>,
    transport: Arc<dyn Transport>,
    inbox: Arc<Inbox>,
    seed: Mutex<Seed>,
    latency: Duration,
    hooks: Hooks,
    ledger: Mutex<Ledger>,
}

/// What a party has sent, drawn and been broadcast so far.
#[derive(Default)]
pub(crate) struct Ledger {
    traffic: Traffic,
    /// Fingerprints of the tags and streams that are used.
    used: HashSet<[u8; 16]>,
    /// The hash of each broadcast that has not been compared yet.
    pub broadcasts: BTreeMap<(Party, Tag), blake3::Hash>,
}

impl Session {
    /// The root step of a new session.
    pub fn new(setup: Setup) -> Self {
        Self::with_hooks(setup, Hooks::default())
    }

    pub(crate) fn with_hooks(setup: Setup, hooks: Hooks) -> Self {
        let Setup { id, me, names, seed, latency, transport, inbox } = setup;
        let key = blake3::derive_key("biprime session, version 1", &id);
        let members = Party::first(names.len()).collect();
        let seed = seed.into();
        let ledger = Mutex::default();
        let common = Common { me, names, transport, inbox, seed, latency, hooks, ledger };
        Self { common: Arc::new(common), members, me, path: "".into(), key }
    }

    /// The step called `name` within this one.
    pub fn step(&self, name: impl Display) -> Self {
        let name = name.to_string();
        let key = self.domain("step").update(name.as_bytes()).finalize().into();
        let path = if self.path.is_empty() { name } else { format!("{}/{name}", self.path) };
        Self { path: path.into(), key, ..self.clone() }
    }

    /// This step among `members` alone, who are numbered anew in that order. They cannot broadcast.
    ///
    /// # Panics
    /// If this party is no member.
    pub fn among(&self, members: &[Party]) -> Self {
        let me =
            members.iter().position(|&member| member == self.me).expect("this party is a member");
        let members = members.iter().map(|&member| self.in_whole_session(member)).collect();
        Self { members, me: Party::at(me), ..self.clone() }
    }

    /// This party.
    pub fn me(&self) -> Party {
        self.me
    }

    /// How many parties there are.
    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// Every party, this one included.
    pub fn parties(&self) -> impl Iterator<Item = Party> + Clone + Send + use<> {
        Party::first(self.size())
    }

    /// Every party but this one.
    pub fn others(&self) -> impl Iterator<Item = Party> + Clone + Send + use<> {
        let me = self.me();
        self.parties().filter(move |&party| party != me)
    }

    /// What has been exchanged so far, in all steps.
    pub fn traffic(&self) -> Traffic {
        self.ledger().traffic
    }

    /// About what one round costs, beside computing. The same at every party.
    pub fn latency(&self) -> Duration {
        self.common.latency
    }

    /// This party's private randomness for this step.
    pub fn rng(&self) -> Rng {
        let seed = lock(&self.common.seed).clone();
        self.shared_rng(&seed)
    }

    /// Replaces this party's seed by a one-way image, so that no earlier draw can be made again.
    pub fn forget_randomness(&self) {
        let mut seed = lock(&self.common.seed);
        *seed = seed.derive(b"forget");
    }

    /// This step's stream of `seed`: the same for all parties that know the seed.
    ///
    /// # Panics
    /// If the stream was taken before. Masks that are used twice cancel.
    pub fn shared_rng(&self, seed: &Seed) -> Rng {
        let stream = seed.derive(&self.key);
        self.use_once("stream", stream.as_bytes());
        Rng::new(stream)
    }

    /// A hash function for this step alone.
    pub fn hasher(&self) -> blake3::Hasher {
        self.domain("hash")
    }

    /// This step's hash of `message`.
    pub fn digest(&self, message: &impl Message) -> blake3::Hash {
        self.hasher().update(&message.encode()).finalize()
    }

    /// Does nothing, unless a test has made this party malicious with
    /// [`crate::Simulator::corrupt`]. Changing a message alone would not do: a real adversary keeps
    /// its own copy consistent too.
    pub fn deviate(&self, ring: &Ring, terms: &[(&Vector, &Vector)], sum: &mut Vector) {
        if let Some(cheat) = &self.common.hooks.cheat {
            cheat(Product { step: &self.path, ring, terms, sum });
        }
    }

    /// Declares that this step has opened some `values`. They are computed only if a test has asked
    /// for them with [`crate::Simulator::watch`].
    pub fn note_opened(&self, values: impl FnOnce() -> Vector) {
        if let Some(watch) = &self.common.hooks.watch {
            watch(Opening { party: self.common.me, step: &self.path, values: &values() });
        }
    }

    /// Sends `message` privately, without waiting.
    ///
    /// # Panics
    /// If this step has sent to that party before.
    pub fn send(&self, to: Party, message: &impl Message) {
        self.send_payload(to, message.encode());
    }

    /// Waits for this step's message from `from`, which must have the given `shape`.
    pub async fn receive<M: Message>(&self, from: Party, shape: M::Shape<'_>) -> Result<M> {
        self.decode(from, &self.receive_payload(from).await?, shape)
    }

    /// What to call `party` in errors.
    pub fn name(&self, party: Party) -> &str {
        &self.common.names[self.in_whole_session(party).index()]
    }

    /// An error that blames one of `suspects` for `what` happened at this step.
    pub fn blame(&self, suspects: impl IntoIterator<Item = Party>, what: impl Display) -> Error {
        let suspects = suspects.into_iter().map(|party| self.in_whole_session(party));
        let mut error = Error::new(ErrorKind::Cheated, suspects, "");
        let names = error.suspects.iter().map(|party| &*self.common.names[party.index()]);
        let names = names.collect::<Vec<_>>().join(" or ");
        error.message = format!("{names} broke the protocol at step '{}': {what}", self.path);
        error
    }

    /// [`Self::send`] for long strings of bytes, which are not copied.
    pub fn send_payload(&self, to: Party, payload: impl Into<SharedPayload>) {
        let payload = payload.into();
        assert_ne!(to, self.me(), "a party sends nothing to itself");
        self.use_once("message", &to.index().to_le_bytes());
        let mut ledger = self.ledger();
        ledger.traffic.bytes_sent += (payload.len() + Frame::OVERHEAD) as u64;
        let round = ledger.traffic.rounds.saturating_add(1);
        let frame = Frame { tag: self.tag(), round, payload };
        drop(ledger);
        self.common.transport.send(self.in_whole_session(to), &self.path, frame);
    }

    /// Waits for exactly `length` bytes, which are not copied.
    pub async fn receive_bytes(&self, from: Party, length: usize) -> Result<Payload> {
        let payload = self.receive_payload(from).await?;
        let fault = || self.blame([from], format!("its message is malformed: {WRONG_LENGTH}"));
        (payload.len() == length).then_some(payload).ok_or_else(fault)
    }

    /// Waits for bytes whose number only the transport limits.
    pub async fn receive_payload(&self, from: Party) -> Result<Payload> {
        self.receive_shared(from).await.map(Payload::from)
    }

    pub(crate) async fn receive_shared(&self, from: Party) -> Result<SharedPayload> {
        // Another party's report may accuse this one, which knows better.
        let acquit_me = |mut error: Error| {
            error.suspects.retain(|&party| party != self.common.me);
            error
        };
        let arrival = self.common.inbox.take(self.in_whole_session(from), self.tag(), &self.path);
        let frame = arrival.await.map_err(acquit_me)?;
        let traffic = &mut self.ledger().traffic;
        traffic.rounds = traffic.rounds.max(frame.round);
        Ok(frame.payload)
    }

    pub(crate) fn decode<M: Message>(
        &self,
        from: Party,
        bytes: &[u8],
        shape: M::Shape<'_>,
    ) -> Result<M> {
        M::decode(bytes, shape)
            .map_err(|fault| self.blame([from], format!("its message is malformed: {fault}")))
    }

    pub(crate) fn tag(&self) -> Tag {
        first_half(self.domain("tag").finalize())
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.common.ledger)
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.members.len() == self.common.names.len()
    }

    /// The whole session's name for `party` of this step.
    fn in_whole_session(&self, party: Party) -> Party {
        self.members[party.index()]
    }

    fn domain(&self, purpose: &str) -> blake3::Hasher {
        let mut hasher = blake3::Hasher::new_keyed(&self.key);
        hasher.update(purpose.as_bytes()).update(&[0]);
        hasher
    }

    /// Panics if this step has used `what` for this `purpose` before.
    fn use_once(&self, purpose: &str, what: &[u8]) {
        let fingerprint = first_half(self.domain(purpose).update(what).finalize());
        let fresh = self.ledger().used.insert(fingerprint);
        assert!(fresh, "step '{}' uses a {purpose} twice", self.path);
    }
}

fn first_half(hash: blake3::Hash) -> [u8; 16] {
    hash.as_bytes().as_chunks().0[0]
}
