//! The record that all parties of a ceremony sign, `ceremony.json`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::document::{Document, Hex};
use crate::identity::CardFields;
use crate::record::RecordFields;
use crate::{Card, Error, Group, KeyRecord, Result, files, group};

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
}

#[derive(Serialize, Deserialize)]
struct PartyFields {
    name: String,
    public_key: Hex,
    time: String,
}

impl Document for CeremonyFields {
    const KIND: &str = "ceremony record";
    const VERSION: u32 = 1;
}

impl Statement {
    /// `times` are the parties' own clocks, in RFC 3339.
    pub fn new(session: &[u8], group: &Group, mut times: Vec<String>, key: KeyRecord) -> Self {
        times.truncate(group.cards().len());
        Self {
            session: session.to_vec(),
            cards: group.cards().iter().map(Card::without_address).collect(),
            times,
            key,
        }
    }

    pub fn signed_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_vec(&self.fields()).expect("the fields are plain data");
        [&b"biprime ceremony record, version 1\n"[..], &json].concat()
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
        }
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
            Error::new(crate::ErrorKind::Cheated, format!("this ceremony record is false: {what}"))
        };
        let CeremonyFields { statement, signatures } = CeremonyFields::from_json(bytes)?;
        let key = KeyRecord::from_fields(statement.key)?;
        if statement.parties.len() != key.parties() || signatures.len() != key.parties() {
            return Err(wrong("it is not signed by as many parties as hold the key"));
        }
        let (mut cards, mut times) = (Vec::new(), Vec::new());
        for PartyFields { name, public_key, time } in statement.parties {
            cards.push(Card::from_fields(CardFields { name, address: None, public_key })?);
            times.push(time);
        }
        if group::fingerprint(&cards) != statement.group {
            return Err(wrong("its group's fingerprint is not that of its parties"));
        }
        let statement =
            Statement { session: statement.session.0.to_vec(), cards: cards.clone(), times, key };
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
}
