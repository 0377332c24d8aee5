//! The parties of a ceremony, `group.toml`.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::LazyLock;

use data_encoding::{Encoding, Specification};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::card::CardFields;
use super::{Card, Identity};
use crate::error::{ErrorReason, Result};
use crate::storage::document::{self, Expected};
use crate::storage::files;
use crate::storage::recognise::format_name;

pub(crate) const KIND: &str = "group";
const VERSION: u32 = 1;
const MAX_MEMBERS: usize = biprime_net::star::MAX_PARTIES;

pub(crate) const FINGERPRINT_BYTES: usize = 20;

/// Crockford's base 32, which has no letters that are mistaken for others.
static BASE_32: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = Specification::new();
    specification.symbols.push_str("0123456789ABCDEFGHJKMNPQRSTVWXYZ");
    specification.ignore.push('-');
    specification.encoding().expect("the symbols are distinct")
});

const HEADING: &str =
    "# A party's address may be edited. The fingerprint covers names, keys and their order.\n";

/// The cards of some parties. Their order gives the parties' numbers.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Group {
    cards: Vec<Card>,
}

#[derive(Serialize, Deserialize)]
struct GroupFields {
    format: String,
    version: u32,
    fingerprint: String,
    party: Vec<CardFields>,
}

impl Group {
    /// A group of parties with different names, keys and addresses. Those that only dial a
    /// coordinator need no address.
    pub fn new(cards: Vec<Card>) -> Result<Self> {
        if !(2..=MAX_MEMBERS).contains(&cards.len()) {
            return Err(ErrorReason::InvalidInput
                .error(format!("a group has 2 to {MAX_MEMBERS} parties, not {}", cards.len())));
        }
        let names: Vec<String> = cards.iter().map(|card| card.name().to_lowercase()).collect();
        for (index, card) in cards.iter().enumerate() {
            let number = index + 1;
            let name = card.name();
            let address = card.address().unwrap_or_default();
            if address.parse::<SocketAddr>().is_ok_and(|address| address.ip().is_unspecified()) {
                return Err(ErrorReason::InvalidInput
                    .error(format!("nobody can reach {name} at {address}"))
                    .hinting("make its card anew, with the address that others dial"));
            }
            for (earlier, other) in cards[..index].iter().enumerate() {
                let shared = [
                    (other.key == card.key, "key"),
                    (names[earlier] == names[index], "name"),
                    (other.address() == Some(address), "address"),
                ];
                if let Some((_, what)) = shared.iter().find(|(is_shared, _)| *is_shared) {
                    let both = format!(
                        "{} (party {}) and {name} (party {number})",
                        other.name(),
                        earlier + 1
                    );
                    return Err(
                        ErrorReason::Duplicate.error(format!("{both} have the same {what}"))
                    );
                }
            }
        }
        let group = Self { cards };
        document::expect_small(KIND, &group.to_bytes()).map(|()| group)
    }

    /// Reads a group's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a group's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fields: GroupFields = Expected { kind: KIND, newest: VERSION }.read_toml(bytes)?;
        let group =
            Self::new(fields.party.into_iter().map(Card::from_fields).collect::<Result<_>>()?)?;
        if group.fingerprint() != fields.fingerprint {
            return Err(ErrorReason::Damaged
                .error("this group is damaged: a name, a key or their order was changed"));
        }
        Ok(group)
    }

    /// The contents of this group's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let format = format_name(KIND);
        let party = self.cards.iter().map(Card::fields).collect();
        let fields =
            GroupFields { format, version: VERSION, fingerprint: self.fingerprint(), party };
        (HEADING.to_owned() + &toml::to_string(&fields).expect("the fields are plain data"))
            .into_bytes()
    }

    /// Writes its file. That never replaces a group, a key or a share.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::Output::public(path.as_ref())?.write(&self.to_bytes())
    }

    /// The parties in order.
    pub fn cards(&self) -> &[Card] {
        &self.cards
    }

    /// An error unless every party can be dialled.
    pub(crate) fn check_addresses(&self) -> Result<()> {
        match self.cards.iter().find(|card| card.address().is_none()) {
            Some(card) => Err(ErrorReason::InvalidInput
                .error(format!("the card of {} has no address", card.name()))),
            None => Ok(()),
        }
    }

    /// This group without the party that has the key on `card`, if there is one.
    pub(crate) fn without(mut self, card: &Card) -> Result<Self> {
        self.cards.retain(|member| member.key != card.key);
        match self.cards.len() {
            2.. => Ok(self),
            _ => {
                Err(ErrorReason::InvalidInput.error("it takes two parties beside the coordinator"))
            }
        }
    }

    /// The index of the party that `identity` belongs to.
    pub(crate) fn place_of(&self, identity: &Identity) -> Result<usize> {
        let card = identity.card();
        let stranger = || {
            ErrorReason::WrongGroup
                .error(format!("the card of this identity ({}) is not in the group", card.name()))
        };
        self.cards.iter().position(|member| member.key == card.key).ok_or_else(stranger)
    }

    /// 160 bits that stand for the names, the keys and their order, for operators to read aloud.
    pub fn fingerprint(&self) -> String {
        fingerprint(&self.cards)
    }

    /// Whether `typed` is this group's fingerprint. As Crockford's base 32 allows, case and
    /// separators do not count, O stands for 0, and I and L for 1.
    pub(crate) fn has_fingerprint(&self, typed: &str) -> bool {
        let symbols = |text: &str| {
            let text = text.to_ascii_uppercase().replace('O', "0").replace(['I', 'L'], "1");
            text.replace(|c: char| c == '-' || c.is_whitespace(), "")
        };
        symbols(typed) == symbols(&self.fingerprint())
    }
}

/// Whether `text` has the form of a group's fingerprint.
pub(crate) fn is_fingerprint(text: &str) -> bool {
    let bytes = BASE_32.decode(text.as_bytes()).unwrap_or_default();
    bytes.len() == FINGERPRINT_BYTES && spelled(&bytes) == text
}

pub(crate) fn fingerprint(cards: &[Card]) -> String {
    let mut hasher = Sha256::new_with_prefix("biprime group, version 1\n");
    for card in cards {
        hasher.update(format!("{} {}\n", card.public_key(), card.name()));
    }
    spelled(&hasher.finalize()[..FINGERPRINT_BYTES])
}

/// In words of four symbols.
pub(crate) fn spelled(bytes: &[u8]) -> String {
    let symbols = BASE_32.encode(bytes);
    let words: Vec<&str> = (0..symbols.len()).step_by(4).map(|at| &symbols[at..at + 4]).collect();
    words.join("-")
}
