//! Reaching a quorum by files: a request goes to the holders, and partials come back.

use std::path::{Path, PathBuf};

use age::secrecy::ExposeSecret;
use biprime_math::Nat;
use biprime_session::Party;
use biprime_threshold::{Blind, Operands};
use serde::{Deserialize, Serialize};

use super::{Outcome, Request};
use crate::error::{Error, ErrorReason, Result};
use crate::key::{KeyRecord, Share};
use crate::random::secret_rng;
use crate::storage::document::Document;
use crate::storage::files::{self, Access, Output, Staged};
use crate::storage::hex::Hex;
use crate::storage::{Keyring, Protection};

/// One holder's answer to one request, with a proof that it is right.
#[derive(Clone)]
pub struct Partial {
    fields: PartialFields,
    /// What errors call it.
    name: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PartialFields {
    request: String,
    key: String,
    epoch: u32,
    party: usize,
    /// The power and then its proof; for a decryption, encrypted to the requester.
    answer: Hex,
}

impl Document for PartialFields {
    const KIND: &str = "partial";
    const VERSION: u32 = 1;
}

impl Partial {
    /// Reads a partial's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            name: files::name(path.as_ref()),
            ..files::parse(path.as_ref(), Self::from_bytes)?
        })
    }

    /// Reads the contents of a partial's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        PartialFields::from_json(bytes).map(|fields| Self { fields, name: "a partial".into() })
    }

    /// The contents of this partial's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.fields.to_json().to_vec()
    }

    /// Writes its file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::public(path.as_ref())?.write(&self.to_bytes())
    }

    /// The number of the holder that it says it is from.
    pub fn party(&self) -> usize {
        self.fields.party
    }

    /// The [id](Request::id) of the request that it answers.
    pub fn request_id(&self) -> &str {
        &self.fields.request
    }

    pub(crate) fn is_for(&self, record: &KeyRecord) -> bool {
        self.fields.key == record.public_key().fingerprint() && self.fields.epoch == record.epoch()
    }
}

impl std::fmt::Debug for Partial {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Partial(party {})", self.party())
    }
}

impl Request {
    /// Writes this request for the holders. For a decryption it also writes the secret
    /// [reply key](Self::reply_key_path), without which the partials cannot be read.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if !self.is_decryption() {
            return Output::public(path)?.write(&self.fields.to_json());
        }
        if path == Path::new("-") {
            return Err(ErrorReason::InvalidInput.error(
                "a request to decrypt needs a file, so that its reply key can go beside it",
            ));
        }
        if self.fields.reply_to.is_some() {
            return Err(ErrorReason::InvalidInput.error(
                "this request to decrypt is saved already; copy its file, or make another",
            ));
        }
        #[expect(
            deprecated,
            reason = "a short key that a holder can compare; RSA itself is no safer"
        )]
        let reply_key = age::x25519::Identity::generate();
        let mut fields = self.fields.clone();
        fields.reply_to = Some(reply_key.to_public().to_string());
        let secret = reply_key.to_string();
        Staged::create_all(vec![
            Staged::new(
                &Self::reply_key_path(path),
                secret.expose_secret().as_bytes(),
                Access::Secret,
            )?,
            Staged::new(path, &fields.to_json(), Access::Public)?,
        ])
        .map(|_| self.fields = fields)
    }

    /// Where [`Self::save`] puts the reply key of the request at `path`.
    pub fn reply_key_path(path: &Path) -> PathBuf {
        path.with_added_extension("key")
    }

    /// Whether `share` may answer this request at all. [`Self::approve`] checks this too.
    pub fn check(&self, share: &Share) -> Result<()> {
        self.input(share.record())?;
        self.reply_protection()?;
        self.expect_visible(share.record())
    }

    /// This holder's answer. Show the holder [`Self::describe`] first.
    pub fn approve(&self, share: &Share) -> Result<Partial> {
        self.check(share)?;
        let record = share.record();
        let key = share.record().key();
        share.check(record).map_err(|error| error.about(share.name()))?;
        let x = self.input(record)?;
        let mut rng = secret_rng()?;
        let blind = Blind::new(key, share.secret(), &mut rng);
        let operands = Operands { key, share: share.secret(), x: &x, blind };
        let power = biprime_threshold::partials(vec![operands]).remove(0);
        let mut answer = power.value.to_be_bytes(key.ring().modulus().bits().div_ceil(8));
        answer.extend(key.prove(share.secret(), &x, &power, self.id().as_bytes(), &mut rng));
        let answer = Hex(self.reply_protection()?.sealer()?.seal(answer));
        let request = self.id();
        let key = self.fields.key.clone();
        let epoch = self.fields.epoch;
        Ok(Partial {
            fields: PartialFields { request, key, epoch, party: share.party(), answer },
            name: "a partial".into(),
        })
    }

    /// Checks every partial's proof, and combines the good ones. Each bad one is told to
    /// `on_rejected`. For a decryption, `keyring` must hold the reply key.
    pub fn combine(
        &self,
        record: &KeyRecord,
        partials: &[Partial],
        keyring: &Keyring,
        mut on_rejected: impl FnMut(&Error),
    ) -> Result<Outcome> {
        let key = record.key();
        let x = self.input(record)?;
        let (mut good, mut liars): (Vec<biprime_threshold::Partial>, Vec<usize>) =
            Default::default();
        for partial in partials {
            match self.open(record, &x, partial, keyring) {
                Ok(power) if good.iter().all(|known| known.party != power.party) => {
                    good.push(power)
                }
                Ok(power) => on_rejected(
                    &ErrorReason::Duplicate
                        .error(format!("{} has answered already", power.party))
                        .about(&partial.name),
                ),
                Err(error) => {
                    liars.extend(error.suspects());
                    on_rejected(&error.about(&partial.name));
                }
            }
        }
        // Partials are not signed, so a party with a good one may have been framed.
        liars.retain(|&liar| good.iter().all(|power| power.party.number() != liar));
        if good.len() < record.quorum() {
            let lack =
                format!("this key needs {} good partials, and got {}", record.quorum(), good.len());
            let names: Vec<String> = liars.iter().map(|party| format!("party {party}")).collect();
            return Err(match liars.is_empty() {
                true => ErrorReason::NoQuorum.error(lack),
                false => ErrorReason::PartyCheated
                    .error(format!("{lack}; wrong ones came from {}", names.join(" and ")))
                    .suspecting(liars),
            });
        }
        let result = key.combine(&x, &good[..record.quorum()]);
        self.finish(
            record,
            &result.ok_or_else(|| {
                ErrorReason::Damaged
                    .error("the key record is false: proven partials do not combine")
            })?,
        )
    }

    fn open(
        &self,
        record: &KeyRecord,
        x: &Nat,
        partial: &Partial,
        keyring: &Keyring,
    ) -> Result<biprime_threshold::Partial> {
        let key = record.key();
        let PartialFields { request, epoch, party, answer, .. } = &partial.fields;
        if partial.fields.key != self.fields.key {
            return Err(ErrorReason::WrongKey.error("this was made with another key"));
        } else if *epoch != self.fields.epoch {
            return Err(ErrorReason::WrongSharing.error(format!(
                "this is from epoch {epoch}, and the request from epoch {}",
                self.fields.epoch
            )));
        } else if *request != self.id() || !(1..=record.parties()).contains(party) {
            return Err(ErrorReason::WrongRequest.error("this answers another request"));
        }
        let answer = if self.is_decryption() {
            let opened = keyring.decrypt(&answer.0, &partial.name);
            opened.map_err(|_| {
                ErrorReason::Damaged.error("this is damaged, or not encrypted to the reply key")
            })?
        } else {
            answer.0.clone()
        };
        let proven = answer.split_at_checked(key.ring().modulus().bits().div_ceil(8)).and_then(
            |(value, proof)| {
                let power = biprime_threshold::Partial {
                    party: Party::at(party - 1),
                    value: Nat::from_be_bytes(value),
                };
                key.check_proof(x, &power, request.as_bytes(), proof).then_some(power)
            },
        );
        proven.ok_or_else(|| {
            ErrorReason::PartyCheated
                .error(format!("the partial of party {party} is wrong: its proof fails"))
                .suspecting(vec![*party])
        })
    }

    fn reply_protection(&self) -> Result<Protection> {
        match (self.is_decryption(), &self.fields.reply_to) {
            (false, _) => Ok(Protection::none()),
            (true, Some(key)) => Protection::for_reply(key),
            (true, None) => Err(ErrorReason::Damaged
                .error("this request to decrypt names nobody who may read the answer")),
        }
    }
}
