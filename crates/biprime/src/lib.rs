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
//! | sign for OpenPGP, SSH or CMS, or use it by files | [`Request`] |
//! | ask holders who are people | [`inbox`] |
//! | run an authority, or servers | [`ca`], [`service`] |
//! | hold a vote, or add amounts, so that anyone can verify it | [`tally`] |
//! | add encrypted numbers | [`paillier`] |
//! | make or audit a modulus that nobody can factor | [`modulus`] |
//! | compute on three parties' data | [`compute`] |
//!
//! What is stored has `load` for its file and `from_bytes` for the contents. Options are built by
//! chained methods. Parties are numbered from 1. Every call blocks and needs no runtime; a long one
//! reports [`Progress`], and heeds an [`Interrupt`]. Work is spread over the current `rayon` pool.

// In layers, bottom first: `docs/architecture.md`.
mod error;
mod interrupt;

mod clock;
mod kernel;
mod named;
mod printable;
mod random;

mod storage;

mod key;
mod party;

mod ballot;
mod x509;

mod request;

mod run;

mod ceremony;

pub mod ca;
pub mod compute;
pub mod inbox;
pub mod modulus;
pub mod paillier;
pub mod service;
pub mod tally;

mod client;

mod inspect;
mod quorum;
mod relock;

pub use ceremony::{
    CeremonyRecord, Handover, HandoverReview, KeyFolder, KeyOptions, NewKey, Retirement,
    biprimality, import, retire,
};
pub use client::Client;
pub use error::{Error, ErrorKind, ErrorReason, Hint, Result, Setting};
pub use inspect::{Inspected, Trusted, inspect};
pub use interrupt::Interrupt;
pub use kernel::kernel;
pub use key::{
    Algorithm, Hash, Hasher, KeyFormat, KeyRecord, Method, Oaep, Padding, PgpCertificate,
    PreviousSharing, Protocol, PublicKey, Security, Share, SignatureScheme, Test, Usage,
};
pub use party::{Card, Group, Identity, Transport};
pub use printable::printable;
pub use quorum::Quorum;
pub use relock::{relock, relock_with};
pub use request::{
    Approvals, Asking, Decision, Description, Journal, Message, Outcome, Partial, PgpKeyOptions,
    PgpRevocation, Proof, Refusal, Request, RequestKind, SshCertificateOptions,
};
pub use run::{Cost, Local, Member, Progress, Report};
#[doc(hidden)]
pub use storage::files;
pub use storage::{Keyring, Passphrase, PluginPrompts, Protection};
