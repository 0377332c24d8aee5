//! Protocols among thousands of parties, who speak only to a coordinator that holds no secret.
//!
//! Such a protocol is two `async fn`s: a party's over a [`Spoke`], and the coordinator's over a
//! [`Hub`]. [`Guest`] and [`Host`] sign what they send, and start again without a party that
//! fails. [`within`] instead makes one party of an ordinary session the coordinator, and with
//! [`Broadcasts`] every party is its own.
//!
//! A host can keep a [`Transcript`]. [`Playback`] and [`Replay`] then run the coordinator's and a
//! party's code again, and compare what it does with what was signed. This gives
//! identifiable abort against a malicious party whose signed messages break the protocol. That a
//! party was silent is only the coordinator's claim.

mod by_broadcast;
mod chain;
mod charter;
mod excerpt;
mod guest;
mod host;
mod local;
mod playback;
mod reading;
mod receipt;
mod record;
mod recorder;
mod replay;
mod roster;
mod transcript;
mod wire;
mod within;

pub use by_broadcast::{BroadcastHub, BroadcastSpoke, Broadcasts};
pub use charter::{Charter, Seat};
pub use excerpt::Excerpt;
pub use guest::Guest;
pub use host::Host;
pub use local::{LocalLine, LocalStar};
pub use playback::Playback;
pub use receipt::Receipt;
pub use record::Record;
pub use recorder::{Recorder, Store};
pub use replay::Replay;
pub use roster::{Dismissal, Fault, Roster};
pub use transcript::{Source, Transcript};
pub use wire::{MAX_MESSAGE, Reply, Switchboard, Uplink};
pub use within::{SessionHub, SessionSpoke, within};

use biprime_math::{Seed, Vector};

use crate::{Error, Party, Result};

/// Adds a party's message to a running result, or says what is wrong with it. The outcome must
/// not depend on the order of the calls.
pub type Adder<'a> = dyn Fn(Party, &[u8]) -> std::result::Result<(), &'static str> + Sync + 'a;

/// What the coordinator and the parties know alike.
pub trait Star: Send {
    /// How many parties take part.
    fn size(&self) -> usize;

    /// A public seed that nobody could foresee.
    fn coins(&self) -> Seed;
}

/// A party's side of a star.
pub trait Spoke: Star {
    /// This party.
    fn me(&self) -> Party;

    /// Sends this step's `message`, and waits for the coordinator's reply.
    fn round(&mut self, step: &str, message: Vec<u8>)
    -> impl Future<Output = Result<Reply>> + Send;

    /// The error for a reply that has this `fault`.
    fn malformed(&self, fault: &str) -> Error;
}

/// The coordinator's side of a star. It collects and announces in turn.
pub trait Hub: Star {
    /// Shows `add` every party's message of `length` bytes for this step, and keeps none.
    fn collect(
        &mut self,
        step: &str,
        length: usize,
        add: &Adder,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Gives all parties the same `reply`.
    fn announce(&mut self, reply: Vec<u8>) -> Result<()>;

    /// As [`Session::note_opened`](crate::Session::note_opened), if this star runs in a session.
    fn note_opened(&self, _step: &str, _values: impl FnOnce() -> Vector) {}
}
