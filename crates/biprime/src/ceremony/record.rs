//! The record that all parties of a ceremony sign, `ceremony.json`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{ErrorReason, Result};
use crate::key::KeyRecord;
use crate::key::record::RecordFields;
use crate::party::card::CardFields;
use crate::party::{Card, Group, group};
use crate::storage::document::Document;
use crate::storage::files;
use crate::storage::hex::Hex;

/// Its file's name, in a key's folder.
pub(crate) const CEREMONY: &str = "ceremony.json";

/// Who made a key, when, and with which options, signed by every one of them.
///
/// The signatures are checked when it is read. They show that the holders of the listed keys
/// agreed; compare [`Self::group_fingerprint`] with a group that you trust to know who those are.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct CeremonyRecord {
    statement: Statement,
    signatures: Vec<Vec<u8>>,
}

/// What the parties sign.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(crate) struct Statement {
    session: Vec<u8>,
    /// Without addresses, which may differ from one party's group file to another's.
    cards: Vec<Card>,
    times: Vec<String>,
    key: KeyRecord,
    old_holders: Option<OldHolders>,
}

/// Whom a handover took the key from.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(crate) struct OldHolders {
    group: String,
    /// In the order of the key record's numbers for them.
    dealers: Vec<Card>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CeremonyFields {
    statement: StatementFields,
    signatures: Vec<Hex>,
}

#[derive(Serialize, Deserialize)]
struct StatementFields {
    session: Hex,
    group: String,
    parties: Vec<PartyFields>,
    key: RecordFields,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    handover: Option<HandoverFields>,
}

#[derive(Serialize, Deserialize)]
struct HandoverFields {
    old_group: String,
    dealers: Vec<DealerFields>,
}

#[derive(Serialize, Deserialize)]
struct DealerFields {
    name: String,
    public_key: Hex,
}

#[derive(Serialize, Deserialize)]
struct PartyFields {
    name: String,
    public_key: Hex,
    time: String,
}

impl Document for CeremonyFields {
    const KIND: &str = "ceremony record";
    const VERSION: u32 = RecordFields::VERSION;

    fn version(&self) -> u32 {
        self.statement.key.version()
    }
}

impl Statement {
    /// `times` are the parties' own clocks, in RFC 3339.
    pub fn new(
        session: &[u8],
        group: &Group,
        mut times: Vec<String>,
        key: KeyRecord,
        old_holders: Option<OldHolders>,
    ) -> Self {
        times.truncate(group.cards().len());
        Self {
            session: session.to_vec(),
            cards: group.cards().iter().map(Card::without_address).collect(),
            times,
            key,
            old_holders,
        }
    }

    pub fn signed_bytes(&self) -> Vec<u8> {
        let fields = self.fields();
        let label = format!("biprime ceremony record, version {}\n", fields.key.version());
        [label.into_bytes(), serde_json::to_vec(&fields).expect("the fields are plain data")]
            .concat()
    }

    /// The record, or the index of the first party whose signature is wrong or missing.
    pub fn with_signatures(
        self,
        mut signatures: Vec<Vec<u8>>,
    ) -> std::result::Result<CeremonyRecord, usize> {
        // Parties that hand a key over and leave are not in its record.
        signatures.truncate(self.cards.len());
        let bytes = self.signed_bytes();
        let is_wrong = |&index: &usize| {
            signatures
                .get(index)
                .is_none_or(|signature| !self.cards[index].key.verifies(&bytes, signature))
        };
        match (0..self.cards.len()).find(is_wrong) {
            Some(index) => Err(index),
            None => Ok(CeremonyRecord { statement: self, signatures }),
        }
    }

    fn fields(&self) -> StatementFields {
        let party = |(card, time): (&Card, &String)| {
            let CardFields { name, public_key, .. } = card.fields();
            PartyFields { name, public_key, time: time.clone() }
        };
        StatementFields {
            session: Hex::bytes(&self.session),
            group: group::fingerprint(&self.cards),
            parties: self.cards.iter().zip(&self.times).map(party).collect(),
            key: self.key.fields(),
            handover: self.old_holders.as_ref().map(OldHolders::fields),
        }
    }
}

impl OldHolders {
    pub fn new<'a>(group: &Group, dealers: impl Iterator<Item = &'a Card>) -> Self {
        Self { group: group.fingerprint(), dealers: dealers.map(Card::without_address).collect() }
    }

    fn fields(&self) -> HandoverFields {
        let dealer = |card: &Card| {
            let CardFields { name, public_key, .. } = card.fields();
            DealerFields { name, public_key }
        };
        let dealers = self.dealers.iter().map(dealer).collect();
        HandoverFields { old_group: self.group.clone(), dealers }
    }

    fn from_fields(fields: HandoverFields) -> Result<Self> {
        let card = |DealerFields { name, public_key }| {
            Card::from_fields(CardFields { name, address: None, public_key })
        };
        let dealers = fields.dealers.into_iter().map(card).collect::<Result<_>>()?;
        Ok(Self { group: fields.old_group, dealers })
    }
}

impl CeremonyRecord {
    /// Reads a ceremony record's file, and checks every signature.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a ceremony record's file, and checks every signature.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let wrong = |what: &str| {
            ErrorReason::FalseRecord.error(format!("this ceremony record is false: {what}"))
        };
        let CeremonyFields { statement, signatures } = CeremonyFields::from_json(bytes)?;
        let key = KeyRecord::from_fields(statement.key)?;
        if statement.parties.len() != key.parties() || signatures.len() != key.parties() {
            return Err(wrong("it is not signed by as many parties as hold the key"));
        }
        let mut cards = Vec::new();
        let mut times = Vec::new();
        for PartyFields { name, public_key, time } in statement.parties {
            cards.push(Card::from_fields(CardFields { name, address: None, public_key })?);
            times.push(time);
        }
        if group::fingerprint(&cards) != statement.group {
            return Err(wrong("its group's fingerprint is not that of its parties"));
        }
        if key.group().is_some_and(|holders| holders != statement.group) {
            return Err(wrong("its key is held by another group"));
        }
        let old_holders = statement.handover.map(OldHolders::from_fields).transpose()?;
        let named_dealers = old_holders.as_ref().map(|old| old.dealers.len());
        if named_dealers != key.previous().map(|previous| previous.dealers.len()) {
            return Err(wrong("its dealers are not those of its key"));
        }
        let session = statement.session.0.to_vec();
        let statement = Statement { session, cards: cards.clone(), times, key, old_holders };
        statement
            .with_signatures(signatures.iter().map(|signature| signature.0.to_vec()).collect())
            .map_err(|index| wrong(&format!("{} did not sign it", cards[index].name())))
    }

    /// The contents of this record's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let signatures = self.signatures.iter().map(|signature| Hex::bytes(signature)).collect();
        CeremonyFields { statement: self.statement.fields(), signatures }.to_json().to_vec()
    }

    /// Each party in order, with the time by its own clock, in RFC 3339.
    pub fn parties(&self) -> impl Iterator<Item = (&Card, &str)> {
        self.statement.cards.iter().zip(self.statement.times.iter().map(String::as_str))
    }

    /// The [fingerprint](Group::fingerprint) of the parties.
    pub fn group_fingerprint(&self) -> String {
        group::fingerprint(&self.statement.cards)
    }

    /// The key that was made, and how.
    pub fn key(&self) -> &KeyRecord {
        &self.statement.key
    }

    /// After a handover, the fingerprint of the group that held the [previous
    /// sharing](KeyRecord::previous). A record of version 1 does not say.
    pub fn old_group_fingerprint(&self) -> Option<&str> {
        self.statement.old_holders.as_ref().map(|old| &*old.group)
    }

    /// Likewise, the old holders who dealt the new shares, each with its old number.
    pub fn dealers(&self) -> impl Iterator<Item = (usize, &Card)> {
        let numbers = self.key().previous().into_iter().flat_map(|previous| &previous.dealers);
        numbers.copied().zip(self.statement.old_holders.iter().flat_map(|old| &old.dealers))
    }

    /// The record of the ceremony that made `key`, if it lies beside `file` or beside what that
    /// links to. One that cannot be read is an error, since it may be the one.
    pub(crate) fn beside(file: &Path, key: &KeyRecord) -> Result<Option<Self>> {
        let places = [Some(file.to_owned()), file.canonicalize().ok()];
        for path in places.iter().flatten().map(|place| place.with_file_name(CEREMONY)) {
            if path.is_file() {
                let ceremony = Self::load(path).map_err(|error| {
                    error.and("It tells which group holds the key; take a copy from another holder")
                })?;
                if ceremony.key() == key {
                    return Ok(Some(ceremony));
                }
            }
        }
        Ok(None)
    }
}
