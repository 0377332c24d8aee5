//! The seam between a star and whatever carries its messages.
//!
//! A star moves in lockstep: each party sends one message, and all get the same reply.

use std::ops::Deref;
use std::sync::Arc;

use crate::{Party, Result};

/// The longest message or reply.
pub const MAX_MESSAGE: usize = 32 << 20;

/// A reply, which all parties of one process share.
#[derive(Clone, Debug)]
pub struct Reply {
    bytes: Arc<Vec<u8>>,
    start: usize,
}

impl Reply {
    /// Drops the first `count` bytes.
    pub fn skip(&mut self, count: usize) {
        self.start += count;
    }
}

impl From<Vec<u8>> for Reply {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes: Arc::new(bytes), start: 0 }
    }
}

impl AsRef<[u8]> for Reply {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Deref for Reply {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

/// A party's line to the coordinator.
pub trait Uplink: Send {
    /// Sends `message`, and waits for the reply.
    fn exchange(&mut self, message: Vec<u8>) -> impl Future<Output = Result<Reply>> + Send;
}

/// The coordinator's lines to the parties.
pub trait Switchboard: Send {
    /// Shows `take` one message of exactly `length` bytes from each of `parties`, as they arrive
    /// and on any thread, and keeps none. Returns those who sent no such message, each with the
    /// cause. Their lines are closed.
    fn gather(
        &mut self,
        step: &str,
        parties: &[Party],
        length: usize,
        take: &(dyn Fn(Party, &[u8]) + Sync),
    ) -> impl Future<Output = Result<Vec<(Party, String)>>> + Send;

    /// Queues `reply` for those of `parties` whose lines are open, and returns at once.
    fn reply(&mut self, parties: &[Party], reply: Reply);
}
