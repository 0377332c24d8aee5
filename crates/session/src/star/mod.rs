//! Protocols among thousands of parties, who speak only to a coordinator that holds no secret.

mod wire;

pub use wire::{MAX_MESSAGE, Reply, Switchboard, Uplink};
