//! Where an inbox's files are.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

use super::name::Name;
use crate::error::Result;

/// The most files in an inbox, junk included.
pub const MAX_FILES: usize = 200_000;

/// Nothing that it returns is trusted.
pub trait Store: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// The names that start with `prefix`.
    fn list(&self, prefix: &str) -> Result<Vec<Name>>;

    fn read(&self, name: &Name) -> Result<Vec<u8>>;

    /// Adds a file, whole or not at all. No file is ever replaced.
    fn write(&self, name: &Name, bytes: &[u8]) -> Result<()>;

    /// How long a requester waits before looking again.
    fn pause(&self) -> Duration;
}
