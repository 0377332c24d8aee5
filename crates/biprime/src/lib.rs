//! RSA keys that several parties make and use together, and that no machine ever holds.
//!
//! ```
//! use biprime::{Hash, KeyOptions, Local, Quorum};
//!
//! // A trial with all three parties in this process.
//! let options = KeyOptions::default().bits(2048).quorum(2);
//! let key = Local::new(3).generate(&options, |_progress| {})?;
//!
//! let quorum = Quorum::from_shares(key.shares[1..].to_vec())?;
//! let signature = quorum.sign(Hash::Sha256, &b"release 1.0"[..])?;
//! key.record.public_key().verify(Hash::Sha256, &b"release 1.0"[..], &signature)?;
//! # Ok::<(), biprime::Error>(())
//! ```
//!
//! | to | start at |
//! | --- | --- |
//! | run every party in this process, for a trial | [`Local`] |
//! | be one party of a [`Group`], over TLS or your own [`Transport`] | [`Member`] |
//! | use a key, with shares at hand or online | [`Quorum`] |
//! | use it by files | [`Request`] |
//! | run an authority, or servers | [`ca`], [`service`] |
//! | add encrypted numbers | [`paillier`] |
//! | make or audit a modulus that nobody can factor | [`modulus`] |
//! | compute on three parties' data | [`compute`] |
//!
//! What is stored has `load` for its file and `from_bytes` for the contents. Options are built by
//! chained methods. Parties are numbered from 1. Every call blocks and needs no runtime; a long one
//! reports [`Progress`], and heeds an [`Interrupt`]. Work is spread over the current `rayon` pool.

mod attempts;
pub mod biprimality;
pub mod ca;
mod ceremony_record;
pub mod compute;
mod document;
mod encryption;
mod error;
#[doc(hidden)]
pub mod files;
mod folder;
mod group;
mod handover;
mod identity;
mod import;
mod inspect;
mod interrupt;
mod jose;
mod key_formats;
mod local;
mod member;
mod message;
pub mod modulus;
mod names;
mod openssh;
mod options;
pub mod paillier;
mod partial;
mod private_key;
mod public_key;
mod quorum;
mod record;
mod relock;
mod report;
mod request;
mod review;
mod scheme;
pub mod service;
mod share;
mod transport;

pub use ceremony_record::CeremonyRecord;
pub use encryption::{Keyring, Passphrase, PluginPrompts, Protection};
pub use error::{Error, ErrorKind, Result};
pub use folder::KeyFolder;
pub use group::Group;
pub use handover::{Handover, HandoverReview, Retirement, retire};
pub use identity::{Card, Identity};
pub use import::import;
pub use inspect::{Inspected, Trusted, inspect};
pub use interrupt::Interrupt;
pub use local::Local;
pub use member::Member;
pub use message::Message;
pub use names::{Algorithm, Hash, KeyFormat, Padding, Protocol, Security, Test, Usage};
pub use options::{KeyOptions, Method};
pub use partial::Partial;
pub use public_key::PublicKey;
pub use quorum::Quorum;
pub use record::{KeyRecord, PreviousSharing};
pub use relock::{relock, relock_with};
pub use report::{Cost, NewKey, Progress, Report};
pub use request::{Outcome, Request};
pub use review::Description;
pub use scheme::{Oaep, SignatureScheme};
pub use share::Share;
pub use transport::Transport;

fn secret_rng() -> Result<biprime_math::Rng> {
    biprime_math::Seed::from_os().map(biprime_math::Rng::new).map_err(Error::no_randomness)
}

fn random_bytes(count: usize) -> Result<Vec<u8>> {
    secret_rng().map(|mut rng| (0..count).map(|_| rng.word() as u8).collect())
}
