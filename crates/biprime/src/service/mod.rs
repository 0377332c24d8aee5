//! Reaching a quorum online: servers that each hold a share, and a client that asks them all.
//! See `docs/protocols/service.md`.
//!
//! ```
//! use biprime::service::{ClientConfig, Policy, Server, ServerOptions};
//! use biprime::{Group, Hash, Identity, Keyring, Protection, Quorum};
//!
//! # let load = |n| biprime::Share::load(format!("../../tests/fixtures/key-v1/party-{n}.share"), &Default::default());
//! # let shares = vec![load(1)?, load(2)?, load(3)?];
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! # let record = shares[0].record().clone();
//! # let free = || std::net::TcpListener::bind("127.0.0.1:0")?.local_addr().map(|at| at.to_string());
//! # let addresses = [free()?, free()?, free()?];
//! let holders = [
//!     Identity::generate("alice", Some(&addresses[0]))?,
//!     Identity::generate("bob", Some(&addresses[1]))?,
//!     Identity::generate("carol", Some(&addresses[2]))?,
//! ];
//! let group = Group::new(holders.iter().map(|holder| holder.card().clone()).collect())?;
//! let client = Identity::generate("builder", None)?;
//! client.save(folder.join("builder"), &Protection::none())?;
//!
//! // Each holder runs one of these, on a machine of their own.
//! let mut servers = Vec::new();
//! for (holder, share) in holders.into_iter().zip(shares) {
//!     let options = ServerOptions::new(&group, holder)?;
//!     let policy = Policy::default().allow(client.card().clone());
//!     servers.push(Server::start(&options, vec![share], policy)?);
//! }
//!
//! let config = ClientConfig::new(group, record.clone(), folder.join("builder.identity"))?;
//! let quorum = Quorum::from_service(&config, &Keyring::default())?;
//! let signature = quorum.sign(Hash::Sha256, &b"release 1.0"[..])?;
//! record.public_key().verify(Hash::Sha256, &b"release 1.0"[..], &signature)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod audit;
mod client;
mod config;
mod connections;
mod health;
mod holdings;
mod lanes;
mod metrics;
mod offers;
mod policy;
mod round;
mod server;

pub use audit::{LogCheck, LogNotice, LogSummary, check_log};
pub(crate) use client::Client;
pub use config::ClientConfig;
pub(crate) use config::KIND as CLIENT_KIND;
pub use policy::Policy;
pub use server::{Server, ServerOptions};

pub use crate::x509::chain::Certificate;
