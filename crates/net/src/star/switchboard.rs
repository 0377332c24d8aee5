//! The rounds of a protocol, at the coordinator.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use biprime_session::star::{MAX_MESSAGE, Reply, Switchboard};
use biprime_session::{Party, Result, lock};
use futures_util::future::{Either, select};
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{sleep, timeout};

use super::Status;
use super::hub::{Event, Hub};
use super::link::{Link, Loss, MESSAGE};
use crate::tasks::{TICK, race};

/// The least time between two reports of progress.
pub const STATUS_PAUSE: Duration = Duration::from_millis(100);

/// The coordinator's connections to the parties.
pub struct TlsSwitchboard<'a> {
    pub(super) hub: Arc<Hub>,
    pub(super) events: UnboundedReceiver<Event>,
    pub(super) on_status: &'a (dyn Fn(Status) + Sync),
    pub(super) reply_length: usize,
    pub(super) registered: usize,
}

impl TlsSwitchboard<'_> {
    /// How many parties were there when the registration ended.
    pub fn registered(&self) -> usize {
        self.registered
    }

    /// Asks the connection of `party` for a message, or says why it has none.
    fn request(&self, party: Party, length: usize) -> std::result::Result<(), String> {
        let seats = lock(&self.hub.seats);
        let connection = seats.connections.get(party.index()).ok_or("it is no member")?.as_ref()?;
        // If the connection is just ending, it will report that.
        _ = connection.requests.send(length);
        Ok(())
    }
}

impl Switchboard for TlsSwitchboard<'_> {
    async fn gather(
        &mut self,
        step: &str,
        parties: &[Party],
        length: usize,
        take: &(dyn Fn(Party, &[u8]) + Sync),
    ) -> Result<Vec<(Party, String)>> {
        let mut awaited: BTreeSet<Party> = parties.iter().copied().collect();
        let mut absent = Vec::new();
        awaited.retain(|&party| {
            self.request(party, length).map_err(|cause| absent.push((party, cause))).is_ok()
        });
        let mut reported = Instant::now();
        let mut last_heard = None::<Instant>;
        let mut heard = 0;
        // Else one that reads its reply just fast enough could hold a round for hours.
        let config = &self.hub.config;
        let lag = config.allowance(2 * config.timeout, self.reply_length + length);
        loop {
            self.hub.config.interrupt.check()?;
            if awaited.is_empty() {
                absent.sort();
                return Ok(absent);
            }
            if reported.elapsed() >= STATUS_PAUSE {
                let awaited = awaited.iter().copied().collect();
                (self.on_status)(Status::Gathering { step: step.into(), awaited });
                reported = Instant::now();
            }
            if last_heard.is_some_and(|time| time.elapsed() > lag) {
                let seats = lock(&self.hub.seats);
                let connections =
                    awaited.iter().flat_map(|party| &seats.connections[party.index()]);
                connections.for_each(|connection| connection.lags.notify_waiters());
            }
            match timeout(TICK, self.events.recv()).await.ok().flatten() {
                Some(Event::Message(party, body, _share)) if awaited.remove(&party) => {
                    take(party, &body);
                    heard += 1;
                    // A few prompt ones set no pace: the others' replies may wait on our own link.
                    last_heard = (heard >= awaited.len()).then(Instant::now);
                }
                Some(Event::Gone(party, cause)) if awaited.remove(&party) => {
                    absent.push((party, cause));
                }
                _ => {}
            }
        }
    }

    fn reply(&mut self, parties: &[Party], reply: Reply) {
        self.reply_length = reply.len();
        let seats = lock(&self.hub.seats);
        for connection in
            parties.iter().filter_map(|party| seats.connections.get(party.index())).flatten()
        {
            connection.outbox.send(MESSAGE, reply.clone());
        }
    }
}

/// Reads each message of `party` once it is wanted and there is room. Until then TCP holds it back.
pub async fn receive(
    party: Party,
    link: &mut Link,
    mut wanted: UnboundedReceiver<usize>,
    lags: &Notify,
    hub: &Hub,
) -> std::result::Result<Infallible, Loss> {
    let config = &hub.config;
    loop {
        let is_asked = AtomicBool::new(false);
        let request = async {
            let length = wanted.recv().await;
            is_asked.store(true, Ordering::Relaxed);
            length
        };
        let ready = async {
            let length = await_message(link, request, config.timeout).await?;
            // Else replies would pile up for one that sends without reading.
            link.outbox.drained().await.map(|()| length)
        };
        // Only until here can it lag. The wait for the budget is other parties' doing.
        let lagging = async {
            lags.notified().await;
            // Until it is asked again, a notice is about the message that it has just sent.
            while !is_asked.load(Ordering::Relaxed) {
                lags.notified().await;
            }
            Err(Loss::Fault("it lags far behind the others".into()))
        };
        let length = race(ready, lagging).await?;
        let share = hub.budget.clone().acquire_many_owned(length as u32).await;
        let share = share.expect("the budget is never closed");
        let time = config.allowance(config.timeout, length);
        let slow = |_| Loss::Fault(format!("its message took more than {time:.0?}"));
        let body = timeout(time, link.body(length)).await.map_err(slow)??;
        hub.report(Event::Message(party, body, share));
    }
}

/// Waits until a message is wanted and has begun, in either order. Returns its length.
async fn await_message(
    link: &mut Link,
    wanted: impl Future<Output = Option<usize>>,
    patience: Duration,
) -> std::result::Result<usize, Loss> {
    let outbox = link.outbox.clone();
    let announced = pin!(async {
        match link.header().await? {
            (MESSAGE, length @ ..=MAX_MESSAGE) => Ok(length),
            _ => Err(Loss::malformed()),
        }
    });
    let late = async {
        outbox.drained().await?;
        sleep(patience).await;
        Err(Loss::Fault(format!("it is connected, but sent no message in {patience:?}")))
    };
    let (length, wanted) = match select(announced, pin!(wanted)).await {
        Either::Left((length, wanted)) => (length?, wanted.await),
        Either::Right((wanted, announced)) => (race(announced, late).await?, wanted),
    };
    match wanted.unwrap_or_default() {
        wanted if wanted == length => Ok(length),
        wanted => Err(Loss::Fault(format!("it sent {length} bytes instead of {wanted}"))),
    }
}
