//! Reaching a quorum online: servers that each hold a share, and a client that asks them all.
//! See `docs/protocols/service.md`.

mod api;
mod audit;
mod certificates;
mod client;
mod config;
mod health;
mod holdings;
mod lanes;
mod metrics;
mod policy;
mod round;
mod server;

pub use audit::{LogCheck, LogNotice, LogSummary, check_log};
pub use certificates::Certificate;
pub(crate) use client::Client;
pub use config::ClientConfig;
pub(crate) use config::KIND as CLIENT_KIND;
pub use policy::Policy;
pub use server::{Server, ServerOptions};
