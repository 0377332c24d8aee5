//! A coordinator that only passes parcels on. Each begins with the key of the party that it is
//! for, which the relay replaces with the key of the party that it is from.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use biprime_session::{Error, ErrorKind, Party, Result, VerifyingKey, lock};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::hub::{Event, Hub, Seats};
use super::link::{GONE, Link, Loss, Outbox, PARCEL, RECEIPT, START};
use super::{HubConfig, Status};
use crate::tasks::{self, TICK};

/// The longest parcel, with its key.
pub const MAX_PARCEL: usize = 16 << 10;

/// The most parcels of one party for which it has no receipt yet.
pub const MAX_IN_FLIGHT: usize = 256;

/// Relays a mesh until its parties have come and have all left again. Returns the bytes relayed.
pub fn relay(config: HubConfig, on_status: impl Fn(Status) + Sync) -> Result<u64> {
    Relay::default().run(config, on_status)
}

#[derive(Default)]
pub struct Relay {
    bytes: Arc<AtomicU64>,
    /// Lets a test play a dishonest relay.
    #[cfg(test)]
    pub tap: Option<super::tests::Tap>,
}

impl Relay {
    pub fn run(self, config: HubConfig, on_status: impl Fn(Status)) -> Result<u64> {
        let bytes = self.bytes.clone();
        tasks::block_on(async {
            let (hub, events) = Hub::open(config, Some(self)).await?;
            let result = until_all_have_left(&hub, events, on_status).await;
            hub.close(result.as_ref().err()).await;
            result.map(|()| bytes.load(Relaxed))
        })
    }

    /// A mesh waits for its parties itself, so each starts as soon as it has joined.
    pub fn start(&self, outbox: &Outbox) {
        outbox.send(START, []);
    }

    pub fn announce_loss(&self, key: &VerifyingKey, seats: &Seats) {
        seats.lines.iter().flatten().for_each(|line| line.outbox.send(GONE, *key.as_bytes()));
    }

    /// Passes on what `party` sends.
    pub async fn forward(
        &self,
        party: Party,
        link: &mut Link,
        hub: &Hub,
    ) -> std::result::Result<Infallible, Loss> {
        let from = *hub.config.members[party.index()].key.as_bytes();
        let room = Arc::new(Semaphore::new(MAX_IN_FLIGHT));
        loop {
            let (_, mut parcel) = link.read(&[PARCEL], MAX_PARCEL).await?;
            // Only a party that does not heed its receipts waits here.
            let place = room.clone().acquire_owned().await.ok();
            let to = std::mem::replace(parcel.first_chunk_mut().ok_or_else(Loss::senseless)?, from);
            let receipt = Receipt { sender: link.outbox.clone(), to, place };
            #[cfg(test)]
            self.tap.as_ref().inspect(|tap| tap(&mut parcel));
            let seats = lock(&hub.seats);
            match hub.acceptor.party(&to).map(|to| &seats.lines[to.index()]) {
                Some(Ok(line)) => {
                    self.bytes.fetch_add(parcel.len() as u64, Relaxed);
                    line.outbox.send_holding(PARCEL, parcel, receipt);
                }
                _ => link.outbox.send(GONE, to),
            }
        }
    }
}

/// Is sent when it is dropped, which is when its parcel has left the relay's memory.
struct Receipt {
    sender: Outbox,
    to: [u8; 32],
    place: Option<OwnedSemaphorePermit>,
}

impl Drop for Receipt {
    fn drop(&mut self) {
        self.sender.send_holding(RECEIPT, self.to, self.place.take());
    }
}

async fn until_all_have_left(
    hub: &Hub,
    mut events: UnboundedReceiver<Event>,
    on_status: impl Fn(Status),
) -> Result<()> {
    let config = &hub.config;
    let start = Instant::now();
    let mut has_begun = false;
    on_status(Status::Relaying { connected: Vec::new() });
    loop {
        config.interrupt.check()?;
        match timeout(TICK, events.recv()).await.ok().flatten() {
            Some(Event::Refused(party, cause)) => on_status(Status::Refused { party, cause }),
            Some(_) => {
                has_begun = true;
                let connected = lock(&hub.seats).joined();
                let is_over = connected.is_empty();
                on_status(Status::Relaying { connected });
                if is_over {
                    return Ok(());
                }
            }
            None => {}
        }
        if !has_begun && start.elapsed() > config.registration {
            let message = format!("no party came to the relay in {:?}", config.registration);
            return Err(Error::new(ErrorKind::Absent, Party::first(config.members.len()), message));
        }
    }
}
