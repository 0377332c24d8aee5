//! The audit log: a signed line of JSON for each event, which holds the hash of the line before it.

mod check;
mod entry;
mod file;
mod queue;
mod report;
mod watch;
mod writer;

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use biprime_session::SigningKey;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

pub use self::check::{LogCheck, LogSummary, check_log};
use self::queue::{PATIENCE, Queue};
pub use self::report::Fault;
pub use self::watch::{Hook, LogNotice};
use self::writer::Writer;
use crate::error::{ErrorReason, Result};

/// How long a server waits for its first entry, before it refuses to start.
const START_PATIENCE: Duration = Duration::from_secs(30);

/// The way to the thread that writes the log, which ends when this is dropped.
pub struct AuditLog(Arc<Queue>);

impl AuditLog {
    /// Goes on where the log at `path` ends, and writes `first` before it returns.
    pub fn open(path: &Path, key: &SigningKey, first: Value, hook: Hook) -> Result<Self> {
        let log = Self(Arc::default());
        let (reporter, reports) = mpsc::channel();
        let (started, start) = mpsc::channel();
        let mut writer = Writer::new(path.to_owned(), key.clone(), reporter.clone());
        let queue = log.0.clone();
        let write = move || match writer.append([&first].into_iter()) {
            Ok(()) => {
                _ = started.send(Ok(()));
                queue.drain(writer, &reporter);
            }
            Err(cause) => _ = started.send(Err(Fault::Failed(cause.to_string()))),
        };
        thread::Builder::new().spawn(write).map_err(|cause| ErrorReason::System.of(cause))?;
        start.recv_timeout(START_PATIENCE).unwrap_or(Err(Fault::Stalled)).map_err(|fault| {
            ErrorReason::Unwritable
                .error(format!("cannot write the audit log {}: {fault}", path.display()))
        })?;

        let path = path.to_owned();
        let queue = log.0.clone();
        let watch = move || watch::watch(&path, &queue, &reports, &hook);
        thread::Builder::new().spawn(watch).map_err(|cause| ErrorReason::System.of(cause))?;
        Ok(log)
    }

    /// Queues `event` at once. The future tells whether it is on disk, and gives up on a stall.
    pub fn record(
        &self,
        event: Value,
    ) -> impl Future<Output = std::result::Result<(), Fault>> + use<> {
        let deadline = Instant::now() + PATIENCE;
        let outcome = self.0.offer(event);
        async move {
            let outcome = timeout_at(deadline, outcome).await.ok();
            outcome.and_then(|sent| sent.ok()).unwrap_or(Err(Fault::Stalled))
        }
    }

    /// Queues `event`, which is written before any later one, however long that takes.
    pub fn record_eventually(&self, event: Value) {
        self.0.insist(event);
    }

    /// Why the log cannot be written now, if it cannot.
    pub fn fault(&self) -> Option<Fault> {
        self.0.fault()
    }
}

impl Drop for AuditLog {
    fn drop(&mut self) {
        self.0.close();
    }
}
