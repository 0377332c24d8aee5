//! A tally's file: the key, the question, the roll and the limits.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use biprime_math::{Nat, Ring};
use biprime_proofs::OneOfMany;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::question::Question;
use super::shape::Shape;
use super::{TallyOptions, Totals};
use crate::error::{ErrorReason, Result};
use crate::key::record::RecordFields;
use crate::key::{KeyRecord, Usage};
use crate::party::Card;
use crate::party::card::CardFields;
use crate::printable::printable;
use crate::random::random_bytes;
use crate::storage::document::{Document, checksum};
use crate::storage::files::{self, Output};
use crate::storage::hex::Hex;

pub(crate) const MAX_ENTRIES: usize = 1_000_000;
const MAX_VOTERS: usize = 100_000;
const MAX_TITLE: usize = 300;

/// All that is fixed before the first entry. It is public, and cheap to clone.
#[derive(Clone)]
pub struct Tally(pub(super) Arc<Definition>);

pub(super) struct Definition {
    pub fields: TallyFields,
    pub fingerprint: String,
    pub record: KeyRecord,
    /// By public key, in hexadecimal.
    pub voters: HashMap<String, Card>,
    pub shape: Shape,
    pub proofs: OneOfMany,
    /// Modulo N².
    pub ring: Ring,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TallyFields {
    title: String,
    pub(super) question: Question,
    least: usize,
    pub(super) most: usize,
    /// So that no entry fits two tallies with the same question.
    nonce: Hex,
    key: RecordFields,
    voters: Vec<CardFields>,
}

impl Document for TallyFields {
    const KIND: &str = "tally";
    const VERSION: u32 = 1;
}

impl Tally {
    /// A new tally under the key of `record`, whose usage is tally or Paillier.
    pub fn new(record: &KeyRecord, options: &TallyOptions) -> Result<Self> {
        let TallyOptions { question, title, voters, least, most } = options;
        let tally = Self::from_fields(TallyFields {
            title: title.clone(),
            question: question.clone(),
            least: *least,
            most: most.unwrap_or(if voters.is_empty() { MAX_ENTRIES } else { voters.len() }),
            nonce: Hex::bytes(&random_bytes(16)?),
            key: record.fields(),
            voters: voters.iter().map(|card| card.without_address().fields()).collect(),
        })?;
        record.check().map(|()| tally)
    }

    /// Reads a tally's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a tally's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_fields(TallyFields::from_exact_json(bytes)?)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.fields.to_json().to_vec()
    }

    /// Writes its file. No other tally's is replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::public(path.as_ref())?.write(&self.to_bytes())
    }

    /// A hash of the whole file, which voters and holders compare.
    pub fn fingerprint(&self) -> &str {
        &self.0.fingerprint
    }

    /// The record of its key, as it was when the tally was made.
    pub fn record(&self) -> &KeyRecord {
        &self.0.record
    }

    /// What it is about. It may be empty.
    pub fn title(&self) -> &str {
        &self.0.fields.title
    }

    /// What an entry may be, in words, such as "one of yes, no".
    pub fn question(&self) -> String {
        self.0.fields.question.to_string()
    }

    /// How many are on the roll: 0 if there is none.
    pub fn voters(&self) -> usize {
        self.0.voters.len()
    }

    /// The cards on the roll, by name.
    pub fn roll(&self) -> Vec<&Card> {
        let mut cards = Vec::from_iter(self.0.voters.values());
        cards.sort_by_cached_key(|card| (card.name(), card.public_key()));
        cards
    }

    /// The fewest entries whose sum holders will open.
    pub fn least(&self) -> usize {
        self.0.fields.least
    }

    /// The most entries that can count.
    pub fn most(&self) -> usize {
        self.0.fields.most
    }

    /// Labelled lines for a voter or a holder.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let roll = match self.voters() {
            0 => "none".into(),
            voters => format!("{voters} voters; the latest entry of each counts"),
        };
        let title = Some(self.title()).filter(|title| !title.is_empty());
        let mut lines = Vec::from_iter(title.map(|title| ("title", title.to_owned())));
        lines.extend([
            ("an entry is", self.question()),
            ("roll", roll),
            ("closes with", format!("{} to {} entries", self.least(), self.most())),
            ("secret unless", self.breach()),
            ("tally", self.fingerprint().into()),
        ]);
        lines
    }

    /// How many holders it takes to read an entry. Two quorums share at least 2T − n.
    fn breach(&self) -> String {
        let quorum = self.record().quorum();
        let parties = self.record().parties();
        match (2 * quorum).checked_sub(parties).filter(|shared| (1..quorum).contains(shared)) {
            Some(shared) => format!(
                "{quorum} of the {parties} holders collude, or {shared} and the collector have it closed twice"
            ),
            None => format!("{quorum} of the {parties} holders collude"),
        }
    }

    /// The ways in which this tally's key or rules could show an entry, or keep it from closing.
    pub fn cautions(&self) -> Vec<String> {
        self.cautions_under(self.record())
    }

    /// The same, for the sharing of its key that `record` is of.
    pub fn cautions_under(&self, record: &KeyRecord) -> Vec<String> {
        let plain = (record.usage() != Usage::Tally).then(|| {
            "this key also decrypts plain numbers, so holders who are tricked could open a single \
             entry; a key with the usage tally cannot"
                .to_owned()
        });
        let apart = (2 * record.quorum() <= record.parties()).then(|| {
            format!(
                "two quorums of {} among {} holders need not overlap, so two closings could show the \
                 entries in which they differ",
                record.quorum(),
                record.parties()
            )
        });
        let open = (self.voters() == 0).then(|| {
            "there is no roll, so anyone can enter many times, and whoever closes can hide one entry \
             among their own and read it".to_owned()
        });
        let crowded = (self.voters() > self.most()).then(|| {
            format!("this tally cannot close if more than {} of its voters enter", self.most())
        });
        [plain, apart, open, crowded].into_iter().flatten().collect()
    }

    /// From the plaintext of the sum of so many `entries`.
    pub(crate) fn decode(&self, sum: &Nat, entries: usize) -> Totals {
        self.0.fields.question.decode(sum, entries, self.most())
    }

    /// Refuses a number of `entries` whose sum must not be opened.
    pub fn expect_closable(&self, entries: usize) -> Result<()> {
        let fault = |bound: &str, limit: usize| {
            format!("this tally closes with {bound} {limit} entries that count, and has {entries}")
        };
        if entries < self.least() {
            Err(ErrorReason::Forbidden.error(fault("at least", self.least())))
        } else if entries > self.most() {
            Err(ErrorReason::OverLimit.error(fault("at most", self.most())))
        } else {
            Ok(())
        }
    }

    /// Any sharing of the tally's key will do, so a refresh spoils no entry.
    pub(crate) fn expect_key(&self, record: &KeyRecord) -> Result<()> {
        record.expect_paillier()?;
        // An organiser who changed the usage would keep a warning from the voters.
        let identify = |record: &KeyRecord| (record.public_key(), record.usage());
        let is_same = identify(record) == identify(self.record());
        is_same
            .then_some(())
            .ok_or_else(|| ErrorReason::WrongKey.error("the tally is under another key"))
    }

    fn from_fields(fields: TallyFields) -> Result<Self> {
        let TallyFields { title, question, least, most, key, voters, .. } = &fields;
        let record = KeyRecord::from_fields(key.clone())?;
        record.expect_paillier()?;
        if title.chars().count() > MAX_TITLE || printable(title) != *title {
            return Err(ErrorReason::InvalidInput
                .error(format!("a title is up to {MAX_TITLE} visible characters on one line")));
        }
        let voters = read_roll(voters)?;
        let possible = if voters.is_empty() { *most } else { voters.len().min(*most) };
        if *most > MAX_ENTRIES {
            return Err(
                ErrorReason::OverLimit.error(format!("a tally has at most {MAX_ENTRIES} entries"))
            );
        } else if !(2..=possible).contains(least) {
            return Err(ErrorReason::InvalidInput.error(format!(
                "the least number of entries, {least}, must be from 2 to the {possible} that this tally can have"
            )));
        }
        let public = &record.key().public;
        question.check(*most, public.modulus.bits())?;
        Ok(Self(Arc::new(Definition {
            fingerprint: checksum(&fields),
            shape: question.shape(*most),
            proofs: OneOfMany::new(&public.modulus),
            ring: public.paillier_ring(),
            voters,
            record,
            fields,
        })))
    }
}

fn read_roll(cards: &[CardFields]) -> Result<HashMap<String, Card>> {
    if cards.len() > MAX_VOTERS {
        return Err(ErrorReason::OverLimit.error(format!("a roll has at most {MAX_VOTERS} voters")));
    }
    let mut voters = HashMap::new();
    for fields in cards {
        let card = Card::from_fields(fields.clone())?;
        if let Some(twin) = voters.insert(card.public_key(), card) {
            return Err(
                ErrorReason::Duplicate.error(format!("{} is on the roll twice", twin.name()))
            );
        }
    }
    Ok(voters)
}

/// A request to close a tally carries it whole.
impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.0.fields.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Tally {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Self::from_fields(TallyFields::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl std::fmt::Debug for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Tally({})", self.fingerprint())
    }
}
