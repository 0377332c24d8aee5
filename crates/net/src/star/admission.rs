//! One caller at the coordinator, from its handshake to its parting.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use biprime_session::{Error, ErrorKind, Party, lock};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::unbounded_channel;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use super::hub::{Connection, Event, Hub};
use super::link::{ACCEPTED, GONE, GREETING, Link, Loss, PROBE, PROBE_LENGTH, RELAYING, START};
use super::{forwarding, switchboard};
use crate::tasks::{PARTING_TIME, race};
use crate::tls::{Pipe, Stream};
use crate::wire::{SEAT_TAKEN, TOO_LATE, WELCOME};

/// What the test allows for latency and for busy machines.
const PROBE_GRACE: Duration = Duration::from_secs(3);

/// The bytes that may be written and yet be on their way: a socket's largest usual buffer.
const UNDER_WAY: usize = 4 << 20;

/// Gives a member its seat, or tells it in one byte why not.
pub async fn answer(pipe: Box<dyn Pipe>, hub: Arc<Hub>) -> Option<()> {
    let (party, mut stream) = hub.acceptor.identify(pipe).await?;
    let refusal = {
        let mut seats = lock(&hub.seats);
        if !seats.is_open {
            TOO_LATE
        } else if std::mem::replace(&mut seats.is_taken[party.index()], true) {
            SEAT_TAKEN
        } else {
            tokio::spawn(host(party, stream, hub.ending.subscribe(), hub.clone()));
            return Some(());
        }
    };
    stream.write_u8(refusal).await.ok()?;
    stream.flush().await.ok()
}

/// Serves `party` until it is lost or the run ends, and tells it which.
async fn host(
    party: Party,
    mut stream: Stream,
    mut ending: watch::Receiver<Option<Error>>,
    hub: Arc<Hub>,
) {
    let config = &hub.config;
    // The link flushes this, or finds the connection broken.
    drop(stream.write_u8(WELCOME).await);
    let mut link = Link::new(stream, config.timeout, config.timeout);
    let outbox = link.outbox.clone();
    let served = async { serve(party, &mut link, &hub).await.err() };
    let unwritable = async { Some(outbox.ended().await) };
    let ended = async { ending.changed().await.map_or(None, |()| None) };
    let loss = race(ended, race(served, unwritable)).await;

    let patience = config.allowance(config.timeout, UNDER_WAY);
    if let Some(loss) = loss {
        let message = format!("{} is dropped: {loss}", config.members[party.index()].name);
        unseat(party, loss.to_string(), &hub);
        let notice = Error::new(ErrorKind::Absent, [party], message);
        let mut parting = Box::pin(link.close(Some(notice), patience));
        // One that is dropped must not hold up the coordinator's exit.
        if timeout(PARTING_TIME, &mut parting).await.is_err() {
            drop(ending);
            parting.await;
        }
    } else {
        let failure = ending.borrow().clone();
        link.close(failure, patience).await;
    }
    lock(&hub.seats).is_taken[party.index()] = false;
}

async fn serve(party: Party, link: &mut Link, hub: &Hub) -> Result<Infallible, Loss> {
    match hub.relay {
        Some(_) => link.outbox.send(RELAYING, []),
        None => link.outbox.send(GREETING, hub.greeting.clone()),
    }
    link.read(&[ACCEPTED], 0).await?;
    if hub.config.least_rate > 0 {
        test_throughput(link, hub).await?;
    }

    let (requests, wanted) = unbounded_channel();
    let lags = Arc::<Notify>::default();
    {
        let mut seats = lock(&hub.seats);
        if !seats.is_open {
            return Err(Loss::Fault("it did not register in time".into()));
        }
        // A mesh waits for its parties itself, so at a relay each starts at once. That is sent
        // under the lock, so that nothing is relayed to the party before it.
        if hub.relay.is_some() {
            link.outbox.send(START, []);
        }
        seats.connections[party.index()] =
            Ok(Connection { outbox: link.outbox.clone(), requests, lags: lags.clone() });
    }
    hub.report(Event::Joined);
    match &hub.relay {
        Some(relay) => forwarding::forward(relay, party, link, hub).await,
        None => switchboard::receive(party, link, wanted, &lags, hub).await,
    }
}

/// One slow party would set the pace of every round.
async fn test_throughput(link: &mut Link, hub: &Hub) -> Result<(), Loss> {
    let _turn = hub.probes.acquire().await;
    link.outbox.send(PROBE, vec![0; PROBE_LENGTH]);
    let time = hub.config.allowance(PROBE_GRACE, 2 * PROBE_LENGTH);
    let rate = hub.config.least_rate;
    let slow = |_| Loss::Fault(format!("its connection is slower than {rate} bytes a second"));
    let (_, echo) = timeout(time, link.read(&[PROBE], PROBE_LENGTH)).await.map_err(slow)??;
    if echo.len() == PROBE_LENGTH { Ok(()) } else { Err(Loss::malformed()) }
}

fn unseat(party: Party, cause: String, hub: &Hub) {
    let mut seats = lock(&hub.seats);
    if std::mem::replace(&mut seats.connections[party.index()], Err(cause.clone())).is_err() {
        return hub.report(Event::Refused(party, cause));
    }
    if hub.relay.is_some() {
        let key = *hub.config.members[party.index()].key.as_bytes();
        seats.connections.iter().flatten().for_each(|connection| connection.outbox.send(GONE, key));
    }
    hub.report(Event::Gone(party, cause));
}
