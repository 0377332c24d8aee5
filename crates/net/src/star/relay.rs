//! One run of a coordinator that only relays.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use biprime_session::{Error, ErrorKind, Party, Result, lock};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

use super::hub::{Event, Hub, Relay};
use super::opening::open_hub;
use super::{HubConfig, Status};
use crate::tasks::{self, TICK};

/// Relays a mesh until its parties have come and have all left again. Returns the bytes relayed.
pub fn relay(config: HubConfig, on_status: impl Fn(Status) + Sync) -> Result<u64> {
    Relay::default().run(config, on_status)
}

impl Relay {
    pub fn run(self, config: HubConfig, on_status: impl Fn(Status)) -> Result<u64> {
        let bytes = self.bytes.clone();
        tasks::block_on(async {
            let (hub, events) = open_hub(config, Some(self)).await?;
            let result = until_all_have_left(&hub, events, on_status).await;
            hub.close(result.as_ref().err()).await;
            result.map(|()| bytes.load(Relaxed))
        })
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
