//! Telling the operator what happens to the log. It takes a thread of its own, since the writer's
//! may hang on the disk.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use biprime_session::lock;

use super::queue::Queue;
use super::report::Report;

/// How often the watcher looks for a stall.
const PERIOD: Duration = Duration::from_millis(250);

/// A change in the state of a server's audit log. Its text is a sentence for the operator.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum LogNotice {
    /// The log cannot be written, or its disk has stalled, so the server is unhealthy.
    Unwritable {
        /// The log.
        path: PathBuf,
        /// Why.
        cause: String,
    },
    /// The log has been written again.
    Writable {
        /// The log.
        path: PathBuf,
    },
    /// The log was moved, deleted or emptied, as a rotation does. The chain goes on in an empty file.
    NewFile {
        /// The log.
        path: PathBuf,
        /// The number of the next entry.
        next: u64,
    },
    /// The log no longer ends with the server's last entry, so it will fail its check.
    Altered {
        /// The log.
        path: PathBuf,
        /// The number of the next entry.
        next: u64,
    },
}

/// Whoever is told of each notice.
#[derive(Clone)]
pub struct Hook(Arc<Mutex<Listener>>);

type Listener = Box<dyn FnMut(&LogNotice) + Send>;

impl Hook {
    pub fn new(hook: impl FnMut(&LogNotice) + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Box::new(hook))))
    }
}

impl fmt::Debug for Hook {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Hook")
    }
}

/// Tells `hook` of each change once, until the writer ends.
pub fn watch(path: &Path, queue: &Queue, reports: &Receiver<Report>, hook: &Hook) {
    let mut health = Report::Health(None);
    let mut last_of_file = None;
    loop {
        let report = match reports.recv_timeout(PERIOD) {
            Ok(report) => report,
            Err(RecvTimeoutError::Timeout) => Report::Health(queue.fault()),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        // A file that cannot be written is opened, and so reported, again and again.
        let is_known = match report {
            Report::Health(_) => std::mem::replace(&mut health, report.clone()) == report,
            _ => last_of_file.replace(report.clone()).as_ref() == Some(&report),
        };
        if !is_known {
            lock(&hook.0)(&report.into_notice(path.to_owned()));
        }
    }
}

impl Report {
    fn into_notice(self, path: PathBuf) -> LogNotice {
        match self {
            Self::Health(Some(fault)) => LogNotice::Unwritable { path, cause: fault.to_string() },
            Self::Health(None) => LogNotice::Writable { path },
            Self::NewFile { next } => LogNotice::NewFile { path, next },
            Self::Altered { next } => LogNotice::Altered { path, next },
        }
    }
}

impl fmt::Display for LogNotice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unwritable { path, cause } => write!(
                formatter,
                "the audit log {} cannot be written, and no partial is given until it can: {cause}",
                path.display()
            ),
            Self::Writable { path } => {
                write!(formatter, "the audit log {} is being written again", path.display())
            }
            Self::NewFile { path, next } => write!(
                formatter,
                "the audit log {} was moved, deleted or emptied; it goes on with entry {next}",
                path.display()
            ),
            Self::Altered { path, next } => write!(
                formatter,
                "the audit log {} was cut short, changed or replaced; its chain will show a break \
                 before entry {next}",
                path.display()
            ),
        }
    }
}
