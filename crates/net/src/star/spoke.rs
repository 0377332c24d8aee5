//! A party's side of a star.

use std::time::{Duration, Instant};

use biprime_session::star::{MAX_MESSAGE, Reply, Uplink};
use biprime_session::{Advice, Error, ErrorKind, Result};
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::SpokeConfig;
use super::link::{
    ACCEPTED, GREETING, Link, Loss, MAX_GREETING, MESSAGE, Outbox, PROBE, PROBE_LENGTH, RELAYING,
    START,
};
use crate::dialling::{self, REDIAL};
use crate::tasks::{self, PARTING_TIME, interrupted, race};
use crate::wire::{TOO_LATE, WELCOME};
use crate::{Member, tls};

/// A party's connection to the coordinator.
pub struct TlsUplink {
    outbox: Outbox,
    replies: Receiver<Result<Reply>>,
}

impl Uplink for TlsUplink {
    async fn exchange(&mut self, message: Vec<u8>) -> Result<Reply> {
        // Else messages would pile up for a coordinator that answers without reading.
        let (token, written) = oneshot::channel::<()>();
        self.outbox.send_holding(MESSAGE, message, token);
        drop(written.await);
        let closed = || Error::new(ErrorKind::Absent, [], "the line to the coordinator is closed");
        self.replies.recv().await.ok_or_else(closed)?
    }
}

/// Joins the coordinator if `accept` likes its greeting, and runs `protocol` on this thread once
/// registration has ended. If either fails, the coordinator is told why. `on_waiting` is told who
/// is waited for, and why.
pub fn attend<G, T>(
    config: SpokeConfig,
    on_waiting: impl Fn(String),
    accept: impl Fn(&[u8]) -> Result<G>,
    protocol: impl AsyncFnOnce(TlsUplink, G) -> Result<T>,
) -> Result<T> {
    tasks::block_on(async {
        let (link, greeting) = join(&config, GREETING, on_waiting, accept).await?;
        let outbox = link.outbox.clone();
        let (sender, replies) = channel(1);
        let receiving = tokio::spawn(receive(link, sender, config));
        let result = protocol(TlsUplink { outbox: outbox.clone(), replies }, greeting).await;
        outbox.finish(result.as_ref().err());
        drop(timeout(PARTING_TIME, receiving).await);
        result
    })
}

/// Reads whatever the protocol is doing, so the coordinator is never held up.
async fn receive(mut link: Link, replies: Sender<Result<Reply>>, config: SpokeConfig) {
    let reading = async {
        loop {
            match link.read(&[MESSAGE], MAX_MESSAGE).await {
                Ok((_, reply)) => drop(replies.send(Ok(reply.into())).await),
                Err(loss) => return Err(lost(&config.coordinator, loss)),
            }
        }
    };
    let end = race(reading, interrupted(&config.interrupt)).await;
    match &end {
        Err(error) if error.kind == ErrorKind::Interrupted => {
            let parting = link.close(Some(error.clone()), PARTING_TIME);
            drop(timeout(PARTING_TIME, parting).await);
        }
        _ => drop(link),
    }
    drop(replies.send(end).await);
}

/// The error of a party whose link to `coordinator` has ended.
pub fn lost(coordinator: &Member, loss: Loss) -> Error {
    let who = describe(coordinator);
    match loss {
        Loss::Fault(cause) => Error::new(ErrorKind::Absent, [], format!("{who} is gone: {cause}")),
        Loss::Stopped(error) => {
            let kind = match error.kind {
                ErrorKind::Interrupted | ErrorKind::Unable => ErrorKind::Absent,
                kind => kind,
            };
            Error { kind, message: format!("{who} reports: {error}"), ..error }
        }
    }
}

fn describe(coordinator: &Member) -> String {
    format!("the coordinator {} at {}", coordinator.name, coordinator.address)
}

/// Why one call did not lead to the start.
pub enum JoinFailure {
    /// Another call may do better.
    Transient(String),
    Final(Error),
}

/// Dials until the coordinator lets this party start. It must greet with a record of `kind`.
pub async fn join<G>(
    config: &SpokeConfig,
    kind: u8,
    on_waiting: impl Fn(String),
    accept: impl Fn(&[u8]) -> Result<G>,
) -> Result<(Link, G)> {
    let who = describe(&config.coordinator);
    let start = Instant::now();
    let joining = async {
        loop {
            let attempt = async {
                let link = dial(config).await?;
                on_waiting(format!("{who} (connected, and waiting for the start)"));
                register(link, config, kind, &accept).await
            };
            let missing = match attempt.await {
                Ok(joined) => return Ok(joined),
                Err(JoinFailure::Final(error)) => return Err(error),
                Err(JoinFailure::Transient(cause)) => format!("{who} ({cause})"),
            };
            if start.elapsed() > config.timeout {
                let message = format!("after {:.0?}, still waiting for {missing}", start.elapsed());
                return Err(Error::new(ErrorKind::Absent, [], message));
            }
            on_waiting(missing);
            sleep(REDIAL).await;
        }
    };
    race(interrupted(&config.interrupt), joining).await
}

pub async fn dial(config: &SpokeConfig) -> std::result::Result<Link, JoinFailure> {
    let coordinator = &config.coordinator;
    let greet = |pipe, _| async move {
        let mut stream = tls::connect(pipe, &config.key, coordinator.key, tls::STAR).await?;
        Ok((stream.read_u8().await?, stream))
    };
    let refused = |kind, cause: &str| {
        let message = format!("{} refuses us: {cause}", describe(coordinator));
        JoinFailure::Final(Error::new(kind, [], message))
    };
    match dialling::call(&coordinator.address, greet).await {
        // A message may be held back for any time, as long as the coordinator pulses.
        Ok((WELCOME, stream)) => Ok(Link::new(stream, config.timeout, Duration::MAX)),
        Ok((TOO_LATE, _)) => Err(refused(ErrorKind::Absent, "its registration has ended")),
        Ok(_) => Err(JoinFailure::Transient("another process has joined it as this party".into())),
        Err(error) if dialling::is_denial(&error) => {
            Err(refused(ErrorKind::Disagreed, &dialling::explain(&error)))
        }
        Err(error) => Err(JoinFailure::Transient(dialling::explain(&error))),
    }
}

/// Judges the greeting, takes the throughput test, and waits for the start.
async fn register<G>(
    mut link: Link,
    config: &SpokeConfig,
    kind: u8,
    accept: impl Fn(&[u8]) -> Result<G>,
) -> std::result::Result<(Link, G), JoinFailure> {
    let join_failure = |loss| match loss {
        Loss::Fault(cause) => JoinFailure::Transient(cause),
        stopped => JoinFailure::Final(lost(&config.coordinator, stopped)),
    };
    let mismatch = |what_it_does, remedy| {
        let message = format!("{} {what_it_does}", describe(&config.coordinator));
        let advice = Advice { text: remedy, settings: vec!["relay".into()] };
        Err(Error::new(ErrorKind::Disagreed, [], message).caused_by(advice))
    };
    let judged = match link.read(&[GREETING, RELAYING], MAX_GREETING).await.map_err(join_failure)? {
        (theirs, greeting) if theirs == kind => accept(&greeting),
        (RELAYING, _) => {
            mismatch("only relays, but this protocol needs it to lead", "do not start it")
        }
        _ => mismatch("does not relay", "start it"),
    };
    let greeting = match judged {
        Ok(greeting) => greeting,
        Err(error) => {
            drop(timeout(PARTING_TIME, link.close(Some(error.clone()), PARTING_TIME)).await);
            return Err(JoinFailure::Final(error));
        }
    };
    link.outbox.send(ACCEPTED, []);
    if let (PROBE, probe) = link.read(&[PROBE, START], PROBE_LENGTH).await.map_err(join_failure)? {
        link.outbox.send(PROBE, probe);
        link.read(&[START], 0).await.map_err(join_failure)?;
    }
    Ok((link, greeting))
}
