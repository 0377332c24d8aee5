//! Ceremonies over a channel of the user's own.

use std::io;
use std::time::Duration;

use biprime_net::Carrier;
use biprime_session::Party;

/// Carries one party's messages in place of sockets: over a queue, a chat room or a serial line.
/// Give it to [`Member::transport`](crate::Member::transport).
///
/// It need not be private or authentic, since the parties run TLS through it with the keys on their
/// cards. It must keep the order between any two parties, and lose nothing once both have begun.
/// Both methods may block, and are called from several threads.
pub trait Transport: Send + Sync + 'static {
    /// Sends `message`, of at most 64 KiB, to the party with the number `to`, counted from 1.
    fn send(&self, to: usize, message: &[u8]) -> io::Result<()>;

    /// The next message with its sender's number, or nothing if none comes within `patience`.
    /// An error ends the run.
    fn receive(&self, patience: Duration) -> io::Result<Option<(usize, Vec<u8>)>>;
}

pub(crate) struct Numbered<T>(pub T);

impl<T: Transport> Carrier for Numbered<T> {
    fn send(&self, to: Party, parcel: &[u8]) -> io::Result<()> {
        self.0.send(to.number(), parcel)
    }

    fn receive(&self, patience: Duration) -> io::Result<Option<(Party, Vec<u8>)>> {
        let received = self.0.receive(patience)?;
        Ok(received.and_then(|(from, parcel)| Some((Party::at(from.checked_sub(1)?), parcel))))
    }
}
