//! The seam between a session and whatever carries its messages.

use crate::{Party, SharedPayload};

/// Names one step of one session. A party sends another at most one message with each tag.
pub type Tag = [u8; 16];

/// A message on its way.
#[derive(Clone)]
pub struct Frame {
    /// The step that it belongs to.
    pub tag: Tag,
    /// One more than the highest round that its sender had received. Only statistics use it.
    pub round: u32,
    /// The encoded message.
    pub payload: SharedPayload,
}

impl Frame {
    /// The bytes that a frame adds to its payload: tag, round and length.
    pub const OVERHEAD: usize = 24;
}

/// Carries frames privately and authentically into the other parties' [`Inbox`](crate::Inbox)es.
pub trait Transport: Send + Sync {
    /// Queues `frame` and returns at once. `step` names its tag, for diagnosis.
    fn send(&self, to: Party, step: &str, frame: Frame);
}
