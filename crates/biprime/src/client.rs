//! A client's file, of either kind.

use std::path::Path;

use crate::error::Result;
use crate::inbox::{self, InboxClient};
use crate::key::KeyRecord;
use crate::service::{Certificate, ClientConfig};
use crate::storage::recognise::{is_encrypted, kind_of};
use crate::storage::{files, text};

/// What `biprime client new` writes: a key, and the way to its holders.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Client {
    /// They are servers.
    Service(ClientConfig),
    /// They are people, who look into an inbox.
    Inbox(InboxClient),
}

impl Client {
    /// Reads a client's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        files::parse(path, |bytes| match kind_of(&text::decode(bytes)) {
            Some(inbox::CLIENT_KIND) => InboxClient::from_bytes(bytes, path).map(Self::Inbox),
            _ => ClientConfig::from_bytes(bytes, path).map(Self::Service),
        })
    }

    /// Writes its file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        match self {
            Self::Service(config) => config.save(path),
            Self::Inbox(config) => config.save(path),
        }
    }

    /// What key stores call the key.
    pub fn label(&self) -> &str {
        match self {
            Self::Service(config) => config.label(),
            Self::Inbox(config) => config.label(),
        }
    }

    /// The key.
    pub fn record(&self) -> &KeyRecord {
        match self {
            Self::Service(config) => config.record(),
            Self::Inbox(config) => config.record(),
        }
    }

    /// The key's certificate and then its chain, or none.
    pub fn certificates(&self) -> &[Certificate] {
        match self {
            Self::Service(config) => config.certificates(),
            Self::Inbox(config) => config.certificates(),
        }
    }

    /// Whether it has an identity that is encrypted.
    pub fn is_locked(&self) -> Result<bool> {
        match self {
            Self::Service(config) => config.is_locked(),
            Self::Inbox(config) => config
                .identity()?
                .map_or(Ok(false), |file| files::parse(&file, |bytes| Ok(is_encrypted(bytes)))),
        }
    }
}
