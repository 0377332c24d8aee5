//! A star with no coordinator to trust: every message is broadcast, and every party of the session
//! runs the coordinator's code for itself.
//!
//! Each round ends with an echo broadcast, so all honest parties have one history. Coins are the hash
//! of that history. Nobody is dropped: a fault ends the session.

use std::sync::{Arc, Mutex};

use biprime_math::{Seed, Vector};

use super::{Adder, Hub, Record, Reply, Spoke, Star};
use crate::{Error, Frame, Inbox, Party, Payload, Result, Session, SharedPayload, lock};

/// One party's copy of the star, with all that was sent in it.
#[derive(Clone)]
pub struct Broadcasts {
    session: Session,
    /// The session's first so many parties send. The others only listen.
    senders: usize,
    rounds: Arc<Mutex<Vec<Round>>>,
    /// For what this party's two sides tell each other.
    loopback: Arc<Inbox>,
}

struct Round {
    step: String,
    messages: Vec<SharedPayload>,
    reply: Reply,
    coins_after: Seed,
}

/// A sender's side.
pub struct BroadcastSpoke(Broadcasts);

/// The coordinator's side, which every party runs.
pub struct BroadcastHub {
    star: Broadcasts,
    /// The round that has been collected and not yet answered.
    open: Option<(String, Vec<SharedPayload>)>,
}

impl Broadcasts {
    /// No other step of `session` may run beside this star.
    pub fn new(session: &Session, senders: usize) -> Self {
        let session = session.clone();
        Self { session, senders, rounds: Arc::default(), loopback: Arc::default() }
    }

    /// This party's side as a sender, if it is one. It must run beside the hub.
    pub fn spoke(&self) -> Option<BroadcastSpoke> {
        (self.session.me().index() < self.senders).then(|| BroadcastSpoke(self.clone()))
    }

    /// This party's side as the coordinator.
    pub fn hub(&self) -> BroadcastHub {
        BroadcastHub { star: self.clone(), open: None }
    }

    fn latest_coins(&self) -> Seed {
        self.coins_after(usize::MAX)
    }

    fn tell_self(&self, step: &Session, payload: SharedPayload) {
        self.loopback.deliver(step.me(), Frame { tag: step.tag(), round: 0, payload });
    }

    async fn hear_self(&self, step: &Session) -> Result<SharedPayload> {
        Ok(self.loopback.take(step.me(), step.tag(), &"".into()).await?.payload)
    }
}

impl Record for Broadcasts {
    fn size(&self) -> usize {
        self.senders
    }

    fn coins_after(&self, done: usize) -> Seed {
        let rounds = lock(&self.rounds);
        let first = || Seed::from_bytes(self.session.hasher().finalize().into());
        rounds[..done.min(rounds.len())].last().map_or_else(first, |last| last.coins_after.clone())
    }

    fn place(&self, step: &str) -> Option<usize> {
        lock(&self.rounds).iter().position(|round| round.step == step)
    }

    fn reply(&self, place: usize) -> Reply {
        lock(&self.rounds)[place].reply.clone()
    }

    fn sent(&self, step: &str, party: Party) -> Result<Vec<u8>> {
        let missing = || self.blame_coordinator(&format!("step '{step}' is missing"));
        let place = self.place(step).ok_or_else(missing)?;
        Ok(lock(&self.rounds)[place].messages[party.index()].to_vec())
    }

    /// This party has computed the replies itself, so only the senders can have spoilt one.
    fn blame_coordinator(&self, fault: &str) -> Error {
        let others = Party::first(self.senders).filter(|&party| party != self.session.me());
        self.session.blame(others, fault)
    }
}

impl Star for BroadcastSpoke {
    fn size(&self) -> usize {
        self.0.senders
    }

    fn coins(&self) -> Seed {
        self.0.latest_coins()
    }
}

impl Spoke for BroadcastSpoke {
    fn me(&self) -> Party {
        self.0.session.me()
    }

    async fn round(&mut self, name: &str, message: Vec<u8>) -> Result<Reply> {
        let star = &self.0;
        let step = star.session.step(name);
        let message = Payload(message).into();
        step.broadcast_payload(&message);
        star.tell_self(&step, message);
        star.hear_self(&step.step("answered")).await?;
        Ok(star.reply(star.place(name).expect("the round has been answered")))
    }

    fn malformed(&self, fault: &str) -> Error {
        self.0.blame_coordinator(fault)
    }
}

impl Star for BroadcastHub {
    fn size(&self) -> usize {
        self.star.senders
    }

    fn coins(&self) -> Seed {
        self.star.latest_coins()
    }
}

impl Hub for BroadcastHub {
    fn note_opened(&self, step: &str, values: impl FnOnce() -> Vector) {
        self.star.session.step(step).note_opened(values);
    }

    async fn collect(&mut self, name: &str, length: usize, add: &Adder<'_>) -> Result<()> {
        let step = self.star.session.step(name);
        let senders = Party::first(self.star.senders);
        let mut messages = Vec::new();
        for party in senders.clone() {
            let message = match party == step.me() {
                true => self.star.hear_self(&step).await?,
                false => step.receive_broadcast_payload(party).await?,
            };
            if message.len() != length {
                return Err(step.blame([party], "its message has the wrong length"));
            }
            messages.push(message);
        }
        step.step("confirm").confirm_broadcasts().await?;
        for (party, message) in senders.zip(&messages) {
            add(party, message).map_err(|fault| step.blame([party], fault))?;
        }
        self.open = Some((name.to_owned(), messages));
        Ok(())
    }

    fn announce(&mut self, reply: Vec<u8>) -> Result<()> {
        let (name, messages) = self.open.take().expect("a round is collected before its reply");
        let step = self.star.session.step(&name);
        // All messages of a round are equally long.
        let mut history = step.hasher();
        history.update(self.coins().as_bytes());
        messages.iter().for_each(|message| _ = history.update(message));
        let coins_after = Seed::from_bytes(history.finalize().into());
        lock(&self.star.rounds).push(Round {
            step: name,
            messages,
            reply: reply.into(),
            coins_after,
        });
        self.star.tell_self(&step.step("answered"), SharedPayload::default());
        Ok(())
    }
}
