//! Who asks, why, and until when.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::kinds::WARNING;
use super::{Description, Request};
use crate::clock::{DAY, date, now};
use crate::error::{ErrorReason, Result};
use crate::party::card::CardFields;
use crate::party::{Card, Identity};
use crate::storage::document::checksum;
use crate::storage::hex::Hex;

const MAX_NOTE: usize = 1000;
const MAX_TIMEOUT: u64 = 90 * DAY;

/// What a requester tells the holders, who are people.
#[derive(Clone, Debug)]
pub struct Asking {
    identity: Option<Identity>,
    note: Option<String>,
    pub(crate) timeout: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct AskingFields {
    pub at: u64,
    pub until: u64,
    note: Option<String>,
    by: Option<CardFields>,
    /// Of the whole request, with this left empty.
    signature: Option<Hex>,
}

/// What the holder's own files say of where a request comes from.
#[derive(Clone, Default)]
pub(crate) enum Standing {
    #[default]
    Unknown,
    FromInbox,
    /// With the name on the holder's own copy of the card.
    Allowed(String),
}

impl Default for Asking {
    /// Unsigned, with no note, for a day.
    fn default() -> Self {
        Self { identity: None, note: None, timeout: Self::DEFAULT_TIMEOUT }
    }
}

impl Asking {
    /// A day.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(DAY);

    /// Signs each request, so that holders who have this identity's card know who asks.
    pub fn identity(self, identity: Identity) -> Self {
        Self { identity: Some(identity), ..self }
    }

    /// Says why, in up to 1,000 characters.
    pub fn note(self, note: &str) -> Result<Self> {
        check_note(note).map(|()| Self { note: (!note.is_empty()).then(|| note.into()), ..self })
    }

    /// Says how long the requester waits: from a second to 90 days.
    pub fn timeout(self, timeout: Duration) -> Result<Self> {
        if !(1..=MAX_TIMEOUT).contains(&timeout.as_secs()) {
            return Err(ErrorReason::InvalidInput
                .error(format!("the timeout must be from 1 to {MAX_TIMEOUT} seconds")));
        }
        Ok(Self { timeout, ..self })
    }
}

pub(crate) fn check_note(note: &str) -> Result<()> {
    if note.chars().count() > MAX_NOTE {
        return Err(
            ErrorReason::OverLimit.error(format!("a note has at most {MAX_NOTE} characters"))
        );
    }
    Ok(())
}

impl Request {
    /// This request, with who asks, why and until when. It has another id.
    pub fn asked(mut self, asking: &Asking) -> Self {
        let at = now();
        let by =
            asking.identity.as_ref().map(|identity| identity.card().without_address().fields());
        let until = at + asking.timeout.as_secs();
        self.fields.asking =
            Some(AskingFields { at, until, note: asking.note.clone(), by, signature: None });
        self.signer = asking.identity.clone();
        self.sign_as_requester();
        self
    }

    /// Who has signed it. Anyone can put any name on a card: see [`Self::expect_from`].
    pub fn requester(&self) -> Option<Card> {
        Card::from_fields(self.fields.asking.as_ref()?.by.clone()?).ok()
    }

    /// Refuses it unless one of `allowed` has signed it. It is then described as theirs.
    pub fn expect_from(&mut self, allowed: &[Card]) -> Result<()> {
        let requester = self.requester();
        let known =
            allowed.iter().find(|card| requester.as_ref().is_some_and(|one| one.key == card.key));
        let known = known.ok_or_else(|| {
            ErrorReason::Forbidden.error(match &requester {
                Some(card) => format!(
                    "it is signed by the key {}, which is on no allowed card",
                    card.public_key()
                ),
                None => {
                    "it is not signed, and only requests from the allowed cards are taken".into()
                }
            })
        })?;
        self.standing = Standing::Allowed(known.name().into());
        Ok(())
    }

    /// After any change to the fields.
    pub(super) fn sign_as_requester(&mut self) {
        let message = self.requesters_message();
        if let Some((asking, signer)) = self.fields.asking.as_mut().zip(self.signer.as_ref()) {
            asking.signature = Some(Hex::bytes(&signer.key.sign(&message)));
        }
    }

    /// Refuses a request that names a requester who has not signed it as it stands.
    pub(super) fn check_requester(&self) -> Result<()> {
        let Some(asking) = &self.fields.asking else { return Ok(()) };
        asking.note.as_deref().map(check_note).transpose()?;
        let is_good = match (self.requester(), &asking.signature) {
            (Some(card), Some(signature)) => {
                card.key.verifies(&self.requesters_message(), &signature.0)
            }
            _ => asking.by.is_none() && asking.signature.is_none(),
        };
        is_good.then_some(()).ok_or_else(|| {
            ErrorReason::FalseRecord
                .error("this request was changed or forged: its requester's signature is wrong")
        })
    }

    pub(super) fn describe_asking(&self) -> Description {
        let by = match (&self.standing, self.requester()) {
            (Standing::Allowed(name), _) => Some(format!("{name}, whose card you have allowed")),
            (_, Some(card)) => Some(format!(
                "the key {}, which calls itself {}; no card of yours vouches for that",
                card.public_key(),
                card.name()
            )),
            (Standing::FromInbox, None) => {
                Some("anyone who can write to the inbox: it is not signed".into())
            }
            (Standing::Unknown, None) => {
                self.fields.asking.as_ref().map(|_| "anyone: it is not signed".into())
            }
        };
        let mut lines = Vec::from_iter(by.map(|by| ("asked by", by)));
        if let Some(AskingFields { at, until, note, .. }) = &self.fields.asking {
            lines.extend(note.clone().map(|note| ("their note", note)));
            lines.push(("asked", format!("at {}, until {}", date(*at), date(*until))));
            lines.extend((*until <= now()).then(|| (WARNING, "this request has expired".into())));
        }
        lines
    }

    fn requesters_message(&self) -> Vec<u8> {
        let mut unsigned = self.fields.clone();
        unsigned.asking.iter_mut().for_each(|asking| asking.signature = None);
        format!("biprime request, version 2\n{}", checksum(&unsigned)).into_bytes()
    }
}
