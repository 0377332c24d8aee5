//! Keys: public keys and their forms, key records, shares, and signature schemes.

pub mod formats;
pub mod jwk;
pub mod label;
pub mod method;
pub mod openpgp;
pub mod paillier;
pub mod private;
pub mod public;
pub mod record;
pub mod scheme;
pub mod share;

pub use formats::KeyFormat;
pub use jwk::Algorithm;
pub use method::{Method, Protocol, Security, Test};
pub use openpgp::PgpCertificate;
pub use public::PublicKey;
pub use record::{KeyRecord, PreviousSharing, Usage};
pub use scheme::{Hash, Hasher, Oaep, Padding, SignatureScheme};
pub use share::Share;
