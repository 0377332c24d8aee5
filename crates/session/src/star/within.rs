//! A star within an ordinary session: one of the parties is the coordinator too.

use std::sync::Arc;

use biprime_math::{Seed, Vector};

use super::{Adder, Hub, Reply, Spoke, Star};
use crate::{Error, Frame, Inbox, Party, Payload, Result, Session};

/// A party's side.
pub struct SessionSpoke {
    side: Side,
}

/// The coordinator's side.
pub struct SessionHub {
    side: Side,
    /// The step that it has collected last.
    collected: Session,
}

#[derive(Clone)]
struct Side {
    session: Session,
    coordinator: Party,
    /// For what the coordinator's two sides tell each other.
    loopback: Arc<Inbox>,
}

/// This party's sides of a star around `coordinator`, which runs both at once.
///
/// Nothing is signed, and its coins are known from the session's start.
pub fn within(session: &Session, coordinator: Party) -> (SessionSpoke, Option<SessionHub>) {
    let side = Side { session: session.clone(), coordinator, loopback: Arc::default() };
    let is_coordinator = session.me() == coordinator;
    let hub = is_coordinator.then(|| SessionHub { side: side.clone(), collected: session.clone() });
    (SessionSpoke { side }, hub)
}

impl Side {
    fn send(&self, step: &Session, to: Party, payload: Payload) {
        match to == step.me() {
            true => self
                .loopback
                .deliver(to, Frame { tag: step.tag(), round: 0, payload: payload.into() }),
            false => step.send_payload(to, payload),
        }
    }

    async fn receive(&self, step: &Session, from: Party) -> Result<Payload> {
        match from == step.me() {
            true => Ok(self.loopback.take(from, step.tag(), &"".into()).await?.payload.into()),
            false => step.receive_payload(from).await,
        }
    }

    fn coins(&self) -> Seed {
        Seed::from_bytes(self.session.hasher().finalize().into())
    }
}

impl Star for SessionSpoke {
    fn size(&self) -> usize {
        self.side.session.size()
    }

    fn coins(&self) -> Seed {
        self.side.coins()
    }
}

impl Star for SessionHub {
    fn size(&self) -> usize {
        self.side.session.size()
    }

    fn coins(&self) -> Seed {
        self.side.coins()
    }
}

impl Spoke for SessionSpoke {
    fn me(&self) -> Party {
        self.side.session.me()
    }

    async fn round(&mut self, step: &str, message: Vec<u8>) -> Result<Reply> {
        let step = self.side.session.step(step);
        let coordinator = self.side.coordinator;
        self.side.send(&step, coordinator, Payload(message));
        let mut reply = self.side.receive(&step.step("reply"), coordinator).await?;
        Ok(std::mem::take(&mut reply.0).into())
    }

    fn malformed(&self, fault: &str) -> Error {
        self.side.session.blame([self.side.coordinator], format!("its reply is malformed: {fault}"))
    }
}

impl Hub for SessionHub {
    fn note_opened(&self, step: &str, values: impl FnOnce() -> Vector) {
        self.side.session.step(step).note_opened(values);
    }

    async fn collect(&mut self, step: &str, length: usize, add: &Adder<'_>) -> Result<()> {
        self.collected = self.side.session.step(step);
        for party in self.collected.parties() {
            let message = self.side.receive(&self.collected, party).await?;
            let fits = message.len() == length;
            let added = if fits { add(party, &message) } else { Err("its length is wrong") };
            added.map_err(|fault| self.collected.blame([party], fault))?;
        }
        Ok(())
    }

    fn announce(&mut self, reply: Vec<u8>) -> Result<()> {
        let step = self.collected.step("reply");
        step.parties().for_each(|party| self.side.send(&step, party, Payload(reply.clone())));
        Ok(())
    }
}
