//! A star with every party in this process.
//!
//! A party computes only when the coordinator asks for its message, and that is added up and
//! dropped at once. So only as many messages exist as there are threads.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::{Reply, Switchboard, Uplink};
use crate::{Error, ErrorKind, Interrupt, Party, Result, lock, on_threads};

/// A party's end of its line.
pub struct LocalLine(Arc<Mutex<Mailbox>>);

/// What one end of a line has left for the other.
#[derive(Default)]
struct Mailbox {
    message: Option<Vec<u8>>,
    reply: Option<Reply>,
}

/// The parties, as the coordinator reaches them.
pub struct LocalStar<'a, T> {
    parties: Vec<Mutex<Runner<'a, T>>>,
    latency: Duration,
    interrupt: Interrupt,
}

struct Runner<'a, T> {
    future: Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>,
    mailbox: Arc<Mutex<Mailbox>>,
    result: Option<Result<T>>,
}

impl Uplink for LocalLine {
    async fn exchange(&mut self, message: Vec<u8>) -> Result<Reply> {
        lock(&self.0).message = Some(message);
        Ok(poll_fn(|_| lock(&self.0).reply.take().map_or(Poll::Pending, Poll::Ready)).await)
    }
}

impl<'a, T: Send> LocalStar<'a, T> {
    /// So many `parties`, each of which runs `protocol` over its own line.
    pub fn new<F: Future<Output = Result<T>> + Send + 'a>(
        parties: usize,
        mut protocol: impl FnMut(Party, LocalLine) -> F,
    ) -> Self {
        let start = |party| {
            let mailbox = Arc::default();
            let future = Box::pin(protocol(party, LocalLine(Arc::clone(&mailbox))));
            Mutex::new(Runner { future, mailbox, result: None })
        };
        let parties = Party::first(parties).map(start).collect();
        Self { parties, latency: Duration::ZERO, interrupt: Interrupt::default() }
    }

    /// Delays every message by `latency`.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Ends the run soon after `interrupt` is raised.
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Lets every party read the last reply, and returns how each ended.
    pub fn finish(self) -> Vec<Result<T>> {
        let result = |runner: Mutex<Runner<T>>| {
            let mut runner = lock(&runner);
            drop(runner.advance());
            let waiting = || Error::new(ErrorKind::Absent, [], "the coordinator did not answer");
            runner.result.take().unwrap_or_else(|| Err(waiting()))
        };
        self.parties.into_iter().map(result).collect()
    }
}

impl<T> Runner<'_, T> {
    /// The party's next message, or why there is none.
    fn advance(&mut self) -> std::result::Result<Vec<u8>, String> {
        if self.result.is_none()
            && let Poll::Ready(result) =
                self.future.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        {
            self.result = Some(result);
        }
        lock(&self.mailbox).message.take().ok_or_else(|| match &self.result {
            Some(Err(error)) => format!("it stopped and reports: {error}"),
            _ => "it sent nothing".to_owned(),
        })
    }
}

impl<T: Send> Switchboard for LocalStar<'_, T> {
    async fn gather(
        &mut self,
        _: &str,
        parties: &[Party],
        length: usize,
        take: &(dyn Fn(Party, &[u8]) + Sync),
    ) -> Result<Vec<(Party, String)>> {
        std::thread::sleep(2 * self.latency);
        let absent = on_threads(parties, |&party| {
            self.interrupt.check()?;
            Ok(match lock(&self.parties[party.index()]).advance() {
                Ok(message) if message.len() == length => {
                    take(party, &message);
                    None
                }
                Ok(_) => Some((party, "its message had a wrong length".into())),
                Err(cause) => Some((party, cause)),
            })
        });
        Ok(absent?.into_iter().flatten().collect())
    }

    fn reply(&mut self, parties: &[Party], reply: Reply) {
        for party in parties {
            lock(&lock(&self.parties[party.index()]).mailbox).reply = Some(reply.clone());
        }
    }
}
