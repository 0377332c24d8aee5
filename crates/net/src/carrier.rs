//! The interface of a transport that the user brings.

use std::io;
use std::time::Duration;

use biprime_session::Party;

/// Takes parcels to the other parties, in order. It may block.
pub trait Carrier: Send + Sync {
    /// Sends one.
    fn send(&self, to: Party, parcel: &[u8]) -> io::Result<()>;

    /// The next with its sender, if one comes within `patience`.
    fn receive(&self, patience: Duration) -> io::Result<Option<(Party, Vec<u8>)>>;
}

impl std::fmt::Debug for dyn Carrier {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Carrier")
    }
}
