//! The public part of a party's identity, `NAME.card`.

use std::path::Path;

use biprime_session::VerifyingKey;
use serde::{Deserialize, Serialize};

use super::address::check_address;
use crate::error::{ErrorReason, Result};
use crate::storage::document::Document;
use crate::storage::files;
use crate::storage::hex::Hex;

const MAX_NAME: usize = 64;

/// A party's name, address and public key. It is handed to the other parties.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Card {
    name: String,
    address: Option<String>,
    pub(crate) key: VerifyingKey,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CardFields {
    pub name: String,
    pub address: Option<String>,
    pub public_key: Hex,
}

impl Document for CardFields {
    const KIND: &str = "card";
    const VERSION: u32 = 1;
}

impl Card {
    /// Reads a card's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads a card's file, or all the cards among the files of a folder.
    pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let mut cards = Vec::new();
        for file in files::within(path)? {
            let is_meant = file == path || file.extension().is_some_and(|end| end == "card");
            if !is_meant && !file.exists() {
                continue;
            }
            match Self::load(&file).map_err(|error| (error.reason(), error)) {
                Err((ErrorReason::WrongKindOfFile | ErrorReason::OverLimit, _)) if !is_meant => {}
                card => cards.push(card.map_err(|(_, error)| error)?),
            }
        }
        if cards.is_empty() {
            return Err(ErrorReason::InvalidInput
                .error("this folder has no card")
                .about(path.display()));
        }
        Ok(cards)
    }

    /// Reads the contents of a card's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_fields(CardFields::from_json(bytes)?)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.fields().to_json().to_vec()
    }

    /// The party's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The host and port at which the others reach it.
    pub fn address(&self) -> Option<&str> {
        self.address.as_deref()
    }

    /// Its Ed25519 public key, in hexadecimal.
    pub fn public_key(&self) -> String {
        base16ct::lower::encode_string(self.key.as_bytes())
    }

    pub(crate) fn new(name: &str, address: Option<&str>, key: VerifyingKey) -> Result<Self> {
        let is_plain =
            |c: char| !c.is_control() && (c == ' ' || !c.is_whitespace()) && !is_invisible(c);
        if name.is_empty()
            || name != name.trim()
            || name.chars().count() > MAX_NAME
            || !name.chars().all(is_plain)
        {
            return Err(ErrorReason::InvalidInput
                .error(format!("a name must be 1 to {MAX_NAME} visible characters on one line")));
        }
        address.map(check_address).transpose()?;
        Ok(Self { name: name.to_owned(), address: address.map(str::to_owned), key })
    }

    pub(crate) fn member(&self) -> biprime_net::Member {
        biprime_net::Member {
            name: self.name.clone(),
            address: self.address.clone().unwrap_or_default(),
            key: self.key,
        }
    }

    pub(crate) fn without_address(&self) -> Self {
        Self { address: None, ..self.clone() }
    }

    pub(crate) fn fields(&self) -> CardFields {
        CardFields {
            name: self.name.clone(),
            address: self.address.clone(),
            public_key: Hex::bytes(self.key.as_bytes()),
        }
    }

    pub(crate) fn from_fields(fields: CardFields) -> Result<Self> {
        let key = VerifyingKey::from_bytes(&fields.public_key.0);
        let key = key
            .ok_or_else(|| ErrorReason::Damaged.error("a party's public key is not a valid one"))?;
        Self::new(&fields.name, fields.address.as_deref(), key)
    }
}

/// Characters of no width, and those that reorder a line: with them two names could look alike.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}
