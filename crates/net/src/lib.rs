//! Sessions between machines, over mutual TLS. Internal to biprime: no interface here is stable.
//!
//! Every party dials every other, and sends only on the connections that it dialled. So no rule is
//! needed for who calls whom, and neither direction can hold up the other. In a [`star`] the
//! parties dial only a coordinator. See `docs/protocols/network.md`.

mod carrier;
mod carrier_pipes;
mod config;
mod dialling;
pub mod https;
#[cfg(test)]
mod impostors;
mod inbound;
mod listening;
mod medium;
mod mesh;
mod outbound;
mod peers;
pub mod star;
mod tasks;
mod terms;
#[cfg(test)]
mod tests;
mod tls;
mod watchdog;
mod wire;

pub use carrier::Carrier;
pub use config::{Config, Member};
pub use mesh::{Waiting, run};
pub use terms::Terms;
pub use wire::count_records;
