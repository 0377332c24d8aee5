//! The file that describes a served inbox, `inbox.toml`. It holds no secret.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{ErrorReason, Result};
use crate::party::Card;
use crate::party::card::CardFields;
use crate::storage::document::Expected;
use crate::storage::files::{self, Output};
use crate::storage::recognise::format_name;

pub const KIND: &str = "inbox";
const EXPECTED: Expected = Expected { kind: KIND, newest: 1 };

const HEADING: &str =
    "# The server's address may be edited, and `identity` may name the caller's identity.\n";

/// Who serves an inbox and where, and perhaps who calls it.
#[derive(Clone, Debug)]
pub struct InboxAddress {
    server: Card,
    identity: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AddressFields {
    format: String,
    version: u32,
    identity: Option<PathBuf>,
    server: CardFields,
}

impl InboxAddress {
    /// Of the inbox that `server` serves, for the caller whose identity is in the file `identity`.
    pub fn new(server: Card, identity: Option<&Path>) -> Result<Self> {
        if server.address().is_none() {
            return Err(ErrorReason::InvalidInput
                .error(format!("the card of {} has no address", server.name())));
        }
        Ok(Self { server, identity: identity.map(files::absolute).transpose()? })
    }

    /// Reads its file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), |bytes| Self::from_bytes(bytes, path.as_ref()))
    }

    /// Writes its file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let identity = self.identity.as_ref().map(|identity| files::refer(path, identity));
        let fields = AddressFields {
            format: format_name(KIND),
            version: 1,
            identity,
            server: self.server.fields(),
        };
        let text = toml::to_string(&fields).map_err(|cause| ErrorReason::InvalidInput.of(cause))?;
        Output::public(path)?.write((HEADING.to_owned() + &text).as_bytes())
    }

    /// The server's card.
    pub fn server(&self) -> &Card {
        &self.server
    }

    /// The file of the caller's identity.
    pub fn identity(&self) -> Option<&Path> {
        self.identity.as_deref()
    }

    pub(crate) fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        let AddressFields { identity, server, .. } = EXPECTED.read_toml(bytes)?;
        let identity = identity.map(|identity| files::resolve(path, &identity));
        Self::new(Card::from_fields(server)?, identity.as_deref())
    }

    /// Nothing if `place` is a folder, or is to be one. A mistyped file must not become a folder.
    pub(super) fn at(place: &Path) -> Result<Option<Self>> {
        let text = place.to_string_lossy();
        let has_port = text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        if !place.exists() && (text.contains("://") || has_port) {
            return Err(ErrorReason::InvalidInput
                .error(format!("{text} is an address, not a folder"))
                .hinting("a served inbox is given by the file from `inbox new`"));
        }
        let is_file = !place.is_dir()
            && (place.exists() || place.extension().is_some_and(|end| end == "toml"));
        is_file.then(|| Self::load(place)).transpose()
    }
}
