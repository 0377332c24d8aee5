//! One encrypted answer, with its proof: making it, and checking many at once.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use biprime_math::{Nat, Rng};
use biprime_proofs::{Equations, Opening};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Tally;
use super::definition::Definition;
use crate::clock::date;
use crate::error::{ErrorReason, Result};
use crate::party::{Card, Identity};
use crate::random::secret_rng;
use crate::storage::document::Document;
use crate::storage::files::{self, Output};
use crate::storage::hex::Hex;
use crate::storage::recognise::size_limit;

/// The branches of proofs that are checked at once. More would save little, and cost memory.
const BRANCHES_IN_A_BATCH: usize = 2048;

/// One encrypted answer to one tally. It is public.
#[derive(Clone)]
pub struct Entry(pub(super) EntryFields);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EntryFields {
    pub(super) tally: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) voter: Option<Voter>,
    pub(super) ciphertexts: Vec<Hex>,
    pub(super) proof: Hex,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Voter {
    pub public_key: Hex,
    /// In microseconds since 1970, by the voter's clock.
    pub made: u64,
    pub signature: Hex,
}

impl Document for EntryFields {
    const KIND: &str = "entry";
    const VERSION: u32 = 1;
}

/// What is kept of an entry that has passed every check.
pub(crate) struct Valid<'a> {
    pub code: String,
    pub voter: Option<&'a Card>,
    /// 0 without a roll.
    pub made: u64,
    pub counted: Nat,
}

/// A valid entry, or why it is none.
pub(crate) type Checked<'a> = std::result::Result<Valid<'a>, String>;

impl Entry {
    /// Reads an entry's file. Only a [count](Tally::count) checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of an entry's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        EntryFields::from_exact_json(bytes).map(Self)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_json().to_vec()
    }

    /// Writes its file. That may replace an earlier entry, but not another voter's.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let output = Output::public(path)?;
        let is_small = path
            .metadata()
            .is_ok_and(|found| found.is_file() && found.len() <= size_limit(EntryFields::KIND));
        let earlier = is_small.then(|| Self::from_bytes(&std::fs::read(path).ok()?).ok()).flatten();
        if earlier
            .is_some_and(|earlier| earlier.voter().is_some_and(|voter| Some(voter) != self.voter()))
        {
            let fault =
                "this is another voter's entry, and is not overwritten; choose another name";
            return Err(ErrorReason::WouldOverwrite.error(fault).about(path.display()));
        }
        output.write(&self.to_bytes())
    }

    /// The [fingerprint](Tally::fingerprint) of the tally that it says it is for.
    pub fn tally(&self) -> &str {
        &self.0.tally
    }

    /// The public key of the voter that it says it is from, as [`Card::public_key`] gives it.
    pub fn voter(&self) -> Option<String> {
        self.0.voter.as_ref().map(|voter| base16ct::lower::encode_string(&voter.public_key.0))
    }

    /// When that voter says that they made it, in RFC 3339.
    pub fn made(&self) -> Option<String> {
        self.0.voter.as_ref().map(|voter| date(voter.made / 1_000_000))
    }

    /// By which its maker finds it in a result. It tells nothing of the answer.
    ///
    /// It is a hash of the tally, the voter and the ciphertexts. The proof is left out, since anyone
    /// can change the sign of a response.
    pub fn code(&self) -> String {
        let mut hasher = Sha256::new_with_prefix("biprime entry's code, version 1\n");
        hasher.update(&self.0.tally);
        self.0.voter.iter().for_each(|voter| hasher.update(&voter.public_key.0));
        self.0.ciphertexts.iter().for_each(|ciphertext| hasher.update(&ciphertext.0));
        base16ct::lower::encode_string(&hasher.finalize())
    }

    /// Signs the code, and the time at which this is said to be `made`.
    pub(super) fn sign(&mut self, identity: &Identity, made: u64) {
        let public_key = Hex::bytes(identity.card().key.as_bytes());
        let voter = Voter { public_key, made, signature: Hex::bytes(&[]) };
        self.0.voter = Some(voter.clone());
        let signature = Hex::bytes(&identity.key.sign(&signed_text(&self.code(), made)));
        self.0.voter = Some(Voter { signature, ..voter });
    }
}

impl Tally {
    /// Encrypts a `value`: a choice, several with commas between them, or an amount. With a roll
    /// it takes the voter's `identity`, and without one it does not use any.
    pub fn enter(&self, value: &str, identity: Option<&Identity>) -> Result<Entry> {
        let Definition { fields, voters, .. } = &*self.0;
        let identity = identity.filter(|_| !voters.is_empty());
        match identity.map(Identity::card) {
            None if !voters.is_empty() => {
                return Err(ErrorReason::InvalidInput
                    .error("this tally has a roll")
                    .hinting("sign the entry[identity]"));
            }
            Some(card) if !voters.contains_key(&card.public_key()) => {
                return Err(ErrorReason::WrongGroup.error(format!(
                    "this identity of {} is not on the tally's roll",
                    card.name()
                )));
            }
            _ => {}
        }
        let messages = fields.question.encode(value, fields.most)?;
        let mut rng = secret_rng()?;
        let openings = self.openings(messages, &mut rng);
        Ok(self.proven(&self.0.proofs.encrypt(&openings), openings, identity, &mut rng))
    }

    pub(super) fn openings(&self, messages: Vec<Nat>, rng: &mut Rng) -> Vec<Opening> {
        // All but a negligible part of these are units, and a test would not be constant time.
        let modulus = &self.record().key().public.modulus;
        messages.into_iter().map(|message| Opening { message, noise: rng.below(modulus) }).collect()
    }

    /// The entry of these `ciphertexts`, whose proof is bound to its code.
    pub(super) fn proven(
        &self,
        ciphertexts: &[Nat],
        mut openings: Vec<Opening>,
        identity: Option<&Identity>,
        rng: &mut Rng,
    ) -> Entry {
        let Definition { shape, proofs, ring, record, .. } = &*self.0;
        let bytes = |ciphertext: &Nat| Hex(ciphertext.to_be_bytes(proofs.ciphertext_length()));
        let mut entry = Entry(EntryFields {
            tally: self.fingerprint().into(),
            voter: None,
            ciphertexts: ciphertexts.iter().map(bytes).collect(),
            proof: Hex::bytes(&[]),
        });
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        identity.into_iter().for_each(|identity| entry.sign(identity, now.as_micros() as u64));

        if shape.allowed_sums.is_some() {
            let plain = record.key().public.ring();
            let sum = openings.iter().cloned().reduce(|sum, one| Opening {
                message: (&sum.message + &one.message).resized(1),
                noise: plain.product(&sum.noise, &one.noise),
            });
            openings.extend(sum);
        }
        let claims = shape.claims(ring, ciphertexts);
        entry.0.proof = Hex(proofs.prove(entry.code().as_bytes(), &claims, &openings, rng).into());
        entry
    }

    /// How many entries [`Self::check_entries`] should be given at once.
    pub(crate) fn batch_length(&self) -> usize {
        BRANCHES_IN_A_BATCH.div_ceil(self.0.shape.branches())
    }

    /// Checks those of the `entries` that could be read, on one thread.
    pub(crate) fn check_entries(
        &self,
        entries: impl Iterator<Item = Result<Entry>>,
        rng: &mut Rng,
    ) -> Vec<Checked<'_>> {
        let read = |entry: Result<Entry>| self.read(&entry.map_err(|error| error.to_string())?);
        let read = Vec::from_iter(entries.map(read));
        let (places, equations): (Vec<usize>, Vec<&Equations>) = read
            .iter()
            .enumerate()
            .filter_map(|(place, one)| Some((place, &one.as_ref().ok()?.1)))
            .unzip();
        let failing = self.0.proofs.failing(&equations, rng);
        let mut checked = Vec::from_iter(read.into_iter().map(|one| one.map(|(valid, _)| valid)));
        for at in failing {
            checked[places[at]] =
                Err("its proof fails: nothing shows that it holds an allowed value".into());
        }
        checked
    }

    fn read(&self, entry: &Entry) -> std::result::Result<(Valid<'_>, Equations<'_>), String> {
        let Definition { shape, proofs, ring, .. } = &*self.0;
        let EntryFields { tally, voter, ciphertexts, proof } = &entry.0;
        if tally != self.fingerprint() {
            return Err("it is for another tally".into());
        }
        // Leading zeros would give the same ciphertext another code.
        let is_whole = |ciphertext: &Hex| ciphertext.0.len() == proofs.ciphertext_length();
        if ciphertexts.len() != shape.weights.len() || !ciphertexts.iter().all(is_whole) {
            return Err("its ciphertexts do not fit this tally".into());
        }
        let code = entry.code();
        let card = self.signer(voter.as_ref(), &code)?;
        let ciphertexts = Vec::from_iter(ciphertexts.iter().map(Hex::number));
        let equations = proofs.read(code.as_bytes(), shape.claims(ring, &ciphertexts), &proof.0);
        let equations = equations.map_err(|cause| format!("its proof fails: {cause}"))?;
        let made = voter.as_ref().map_or(0, |voter| voter.made);
        Ok((
            Valid { code, voter: card, made, counted: shape.counted(ring, &ciphertexts) },
            equations,
        ))
    }

    fn signer(
        &self,
        voter: Option<&Voter>,
        code: &str,
    ) -> std::result::Result<Option<&Card>, String> {
        let roll = &self.0.voters;
        let Some(Voter { public_key, made, signature }) = voter else {
            return roll.is_empty().then_some(None).ok_or("it is not signed by a voter".into());
        };
        let card = roll.get(&base16ct::lower::encode_string(&public_key.0));
        let card = card.ok_or("its signer is not on the roll")?;
        if !card.key.verifies(&signed_text(code, *made), &signature.0) {
            return Err(format!("it is in the name of {}, who has not signed it", card.name()));
        }
        Ok(Some(card))
    }

    /// The encrypted sum of `entries`.
    pub(crate) fn add_up<'a>(&self, entries: impl Iterator<Item = &'a Valid<'a>>) -> Nat {
        entries.fold(Nat::from(1), |sum, entry| self.0.ring.product(&sum, &entry.counted))
    }
}

fn signed_text(code: &str, made: u64) -> Vec<u8> {
    format!("biprime entry, version 1\n{code}\n{made}").into_bytes()
}

impl std::fmt::Debug for Entry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Entry({})", self.code())
    }
}
