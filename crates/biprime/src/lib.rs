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

mod ceremony_record;
mod chosen;
mod document;
mod encryption;
mod error;
pub mod files;
mod folder;
mod group;
mod identity;
mod inspect;
mod interrupt;
mod local;
mod member;
mod names;
mod options;
mod private_key;
mod public_key;
mod quorum;
mod record;
mod report;
mod share;

pub use ceremony_record::CeremonyRecord;
pub use chosen::BiprimeTest;
pub use encryption::{Keyring, Passphrase, Protection};
pub use error::{Error, ErrorKind, Result};
pub use folder::KeyFolder;
pub use group::Group;
pub use identity::{Card, Identity};
pub use inspect::{Inspected, Trusted, inspect};
pub use interrupt::Interrupt;
pub use local::Local;
pub use member::Member;
pub use names::{Form, Hash, Protocol, Security, Test, Usage};
pub use options::{KeyOptions, Method};
pub use public_key::PublicKey;
pub use quorum::Quorum;
pub use record::KeyRecord;
pub use report::{Cost, NewKey, Phase, Progress, Report, TestReport};
pub use share::Share;
