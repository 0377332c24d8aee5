//! A coordinator that listens, and parties that only dial it.
//!
//! The coordinator either takes part in a protocol ([`coordinate`] and [`attend`]), or passes on
//! the connections of a mesh that it cannot read ([`relay`] and [`Config::relay`]).
//!
//! [`Config::relay`]: crate::Config::relay

mod admission;
mod config;
mod forwarding;
pub mod fuzzing;
mod hub;
mod link;
mod opening;
mod registration;
mod relay;
mod spoke;
mod switchboard;
#[cfg(test)]
mod tests;
mod tunnels;

pub use config::{HubConfig, SpokeConfig, Status};
pub use registration::coordinate;
pub use relay::relay;
pub use spoke::{TlsUplink, attend};
pub use switchboard::TlsSwitchboard;
pub(crate) use tunnels::{Tunnels, join_relay};

/// The most members of a star.
pub const MAX_PARTIES: usize = biprime_session::star::Charter::MAX_PARTIES;

/// The most members of a mesh through a relay.
pub const MAX_RELAYED: usize = 64;
