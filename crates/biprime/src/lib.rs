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

mod attempts;
mod ca;
mod ceremony_record;
mod chosen;
pub mod compute;
mod document;
mod encryption;
mod error;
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
mod modulus;
mod names;
mod options;
mod paillier;
mod partial;
mod private_key;
mod public_key;
mod quorum;
mod record;
mod report;
mod request;
mod review;
mod scheme;
mod service;
mod share;

pub use ca::{Authority, AuthorityStatus, Founding, Issuance};
pub use ceremony_record::CeremonyRecord;
pub use chosen::BiprimeTest;
pub use encryption::{Keyring, Passphrase, Protection};
pub use error::{Error, ErrorKind, Result};
pub use folder::KeyFolder;
pub use group::Group;
pub use handover::{Handover, retire};
pub use identity::{Card, Identity};
pub use import::import;
pub use inspect::{Inspected, Trusted, inspect};
pub use interrupt::Interrupt;
pub use local::Local;
pub use member::Member;
pub use message::Message;
pub use modulus::{
    AuditShard, Coordinator, Dropped, ModulusFolder, ModulusOptions, ModulusReceipt, NewModulus,
    RsaModulus, Transcript,
};
pub use names::{
    Algorithm, Form, Hash, KeyFormat, Padding, Profile, Protocol, Reason, Security, Test, Usage,
};
pub use options::{KeyOptions, Method};
pub use paillier::{Ciphertext, PaillierKey};
pub use partial::Partial;
pub use public_key::PublicKey;
pub use quorum::Quorum;
pub use record::KeyRecord;
pub use report::{Cost, NewKey, Phase, Progress, Report, TestReport};
pub use request::{Outcome, Request};
pub use review::Description;
pub use scheme::{Oaep, SignatureScheme};
pub use service::{
    AuditSummary, Certificate, ClientConfig, Policy, Server, ServerOptions, check_audit_log,
};
pub use share::Share;

fn secret_rng() -> Result<biprime_math::Rng> {
    biprime_math::Seed::from_os().map(biprime_math::Rng::new).map_err(Error::no_randomness)
}

fn random_bytes(count: usize) -> Result<Vec<u8>> {
    secret_rng().map(|mut rng| (0..count).map(|_| rng.word() as u8).collect())
}
