//! The network's thread, and ways to wait.

use std::pin::pin;
use std::time::Duration;

use biprime_session::{Error, ErrorKind, Interrupt, Result};
use futures_util::future::select;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

/// How often anything is looked at that gives no signal.
pub const TICK: Duration = Duration::from_millis(50);

/// The time that a stop notice gets to leave.
pub const PARTING_TIME: Duration = Duration::from_secs(1);

/// A runtime with one thread of its own.
pub fn runtime() -> Result<Runtime> {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.map_err(|cause| unable("cannot start the network's thread", cause))
}

/// Runs `work` on this thread. One more serves the connections, however long this one computes.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = runtime()?;
    let result = runtime.block_on(work);
    // A name lookup may be stuck, and must not hold the exit up.
    runtime.shutdown_background();
    result
}

/// The result that comes first, or that of `favourite` in a tie.
pub async fn race<T>(favourite: impl Future<Output = T>, other: impl Future<Output = T>) -> T {
    select(pin!(favourite), pin!(other)).await.factor_first().0
}

/// Ends only with an interrupt.
pub async fn interrupted<T>(interrupt: &Interrupt) -> Result<T> {
    loop {
        interrupt.check()?;
        tokio::time::sleep(TICK).await;
    }
}

/// A task that ends when this is dropped.
pub struct Task(JoinHandle<()>);

impl Task {
    pub fn spawn(work: impl Future<Output: Send> + Send + 'static) -> Self {
        Self(tokio::spawn(async { drop(work.await) }))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub fn unable(what: &str, cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Unable, [], format!("{what}: {cause}"))
}
