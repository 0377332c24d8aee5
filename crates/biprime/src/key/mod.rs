//! Keys: public keys and their forms, key records, shares, and signature schemes.

pub mod formats;
pub mod jwk;
pub mod method;
pub mod paillier;
pub mod private;
pub mod public;
pub mod record;
pub mod scheme;
pub mod share;

pub use formats::KeyFormat;
pub use method::{Method, Protocol, Security, Test};
pub use public::PublicKey;
pub use record::{KeyRecord, PreviousSharing, Usage};
pub use scheme::{Hash, Oaep, Padding, SignatureScheme};
pub use share::Share;
