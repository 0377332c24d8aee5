//! How a relay passes parcels on. Each begins with the key of the party that it is for, which the
//! relay replaces with the key of the party that it is from.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use biprime_session::{Party, lock};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::hub::{Hub, Relay};
use super::link::{GONE, Link, Loss, Outbox, PARCEL, RECEIPT};

/// The longest parcel, with its key.
pub const MAX_PARCEL: usize = 16 << 10;

/// The most parcels of one party for which it has no receipt yet.
pub const MAX_IN_FLIGHT: usize = 256;

/// Passes on what `party` sends.
pub async fn forward(
    relay: &Relay,
    party: Party,
    link: &mut Link,
    hub: &Hub,
) -> Result<Infallible, Loss> {
    let from = *hub.config.members[party.index()].key.as_bytes();
    let room = Arc::new(Semaphore::new(MAX_IN_FLIGHT));
    loop {
        let (_, mut parcel) = link.read(&[PARCEL], MAX_PARCEL).await?;
        // Only a party that does not heed its receipts waits here.
        let place = room.clone().acquire_owned().await.ok();
        let to = std::mem::replace(parcel.first_chunk_mut().ok_or_else(Loss::malformed)?, from);
        let receipt = Receipt { sender: link.outbox.clone(), to, place };
        #[cfg(test)]
        relay.tap.as_ref().inspect(|tap| tap(&mut parcel));
        let seats = lock(&hub.seats);
        match hub.acceptor.party(&to).map(|to| &seats.connections[to.index()]) {
            Some(Ok(connection)) => {
                relay.bytes.fetch_add(parcel.len() as u64, Relaxed);
                connection.outbox.send_holding(PARCEL, parcel, receipt);
            }
            _ => link.outbox.send(GONE, to),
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
