//! The state of the log, as its writer sees it.

/// Why the log cannot be written. It names no path, so anyone may be told.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Failed(String),
    #[error("its disk has stalled")]
    Stalled,
}

/// What the writer tells the watcher.
#[derive(Clone, PartialEq, Eq)]
pub enum Report {
    Health(Option<Fault>),
    NewFile { next: u64 },
    Altered { next: u64 },
}
