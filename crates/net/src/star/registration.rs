//! One run of a coordinator: register, run, close.

use std::time::Instant;

use biprime_session::{Error, ErrorKind, Party, Result, lock};
use tokio::time::sleep;

use super::hub::{Event, Hub};
use super::link::START;
use super::opening::open_hub;
use super::switchboard::STATUS_PAUSE;
use super::{HubConfig, Status, TlsSwitchboard};
use crate::tasks;

/// The most parties that an error names.
const MAX_NAMES: usize = 10;

/// Lets the members register, and runs `protocol` with them on this thread. If it fails, they are
/// told why.
pub fn coordinate<T>(
    config: HubConfig,
    on_status: impl Fn(Status) + Sync,
    protocol: impl AsyncFnOnce(&mut TlsSwitchboard) -> Result<T>,
) -> Result<T> {
    tasks::block_on(async {
        let (hub, events) = open_hub(config, None).await?;
        let mut switchboard =
            TlsSwitchboard { hub, events, on_status: &on_status, reply_length: 0, registered: 0 };
        let result = match register(&mut switchboard).await {
            Ok(registered) => {
                switchboard.registered = registered;
                protocol(&mut switchboard).await
            }
            Err(error) => Err(error),
        };
        switchboard.hub.close(result.as_ref().err()).await;
        result
    })
}

async fn register(
    TlsSwitchboard { hub, events, on_status, .. }: &mut TlsSwitchboard<'_>,
) -> Result<usize> {
    let config = &hub.config;
    let start = Instant::now();
    loop {
        config.interrupt.check()?;
        let left = config.registration.saturating_sub(start.elapsed());
        let (joined, is_open) = {
            let mut seats = lock(&hub.seats);
            let joined = seats.joined();
            seats.is_open = joined.len() < config.members.len() && !left.is_zero();
            (joined, seats.is_open)
        };
        while let Ok(event) = events.try_recv() {
            if let Event::Refused(party, cause) = event {
                on_status(Status::Refused { party, cause });
            }
        }
        on_status(Status::Registering { joined, left });
        if !is_open {
            return begin(hub);
        }
        sleep(STATUS_PAUSE).await;
    }
}

/// Tells those who have joined to start, if they are enough. Returns how many they are.
fn begin(hub: &Hub) -> Result<usize> {
    let HubConfig { members, least, .. } = &hub.config;
    let seats = lock(&hub.seats);
    let joined = seats.joined().len();
    if joined >= *least {
        seats.connections.iter().flatten().for_each(|connection| connection.outbox.send(START, []));
        return Ok(joined);
    }
    let missing: Vec<Party> = Party::first(members.len())
        .filter(|party| seats.connections[party.index()].is_err())
        .collect();
    let names = missing.iter().take(MAX_NAMES).map(|party| members[party.index()].name.as_str());
    let mut names = names.collect::<Vec<_>>().join(", ");
    if missing.len() > MAX_NAMES {
        names += &format!(" and {} more", missing.len() - MAX_NAMES);
    }
    let message = format!("only {joined} of the {least} needed have registered; missing: {names}");
    Err(Error::new(ErrorKind::Absent, missing, message))
}
