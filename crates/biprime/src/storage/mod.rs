//! What is stored: files, documents and their versions, encryption at rest, and encodings.

pub mod document;
pub mod encryption;
pub mod files;
pub mod hex;
pub mod json;
pub mod pem;
pub mod recognise;
pub mod text;

pub use encryption::{Keyring, Passphrase, PluginPrompts, Protection};
