//! Who may take part in a star, and on what terms.

use crate::{Party, VerifyingKey};

/// A party or the coordinator.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Seat {
    /// What errors call it.
    pub name: String,
    /// What its messages are signed with.
    pub key: VerifyingKey,
}

/// What all agree on before the first message. Every signature covers it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Charter {
    /// The coordinator.
    pub coordinator: Seat,
    /// Every party that may come, in order.
    pub parties: Vec<Seat>,
    /// With fewer parties than this, nobody goes on.
    pub least: usize,
    /// The protocol's own parameters. With a transcript they must differ from run to run, or two
    /// runs would look like two histories of one.
    pub terms: Vec<u8>,
}

impl Charter {
    /// No star has more parties.
    pub const MAX_PARTIES: usize = 4096;

    /// What to call `party`.
    pub fn name(&self, party: Party) -> &str {
        &self.parties[party.index()].name
    }

    /// The one encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        put_number(&mut bytes, self.least);
        put_field(&mut bytes, &self.terms);
        for seat in [&self.coordinator].into_iter().chain(&self.parties) {
            bytes.extend(seat.key.as_bytes());
            put_field(&mut bytes, seat.name.as_bytes());
        }
        bytes
    }

    /// The inverse of [`Self::to_bytes`], for a charter whose keys all differ.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        let least = take_number(&mut bytes)?;
        let terms = take_field(&mut bytes)?.to_vec();
        let mut seats = Vec::new();
        let mut keys = std::collections::HashSet::new();
        while !bytes.is_empty() && seats.len() <= Self::MAX_PARTIES {
            let key = bytes.split_off(..32).filter(|&key| keys.insert(key))?;
            let name = str::from_utf8(take_field(&mut bytes)?).ok()?.to_owned();
            seats.push(Seat { name, key: VerifyingKey::from_bytes(key)? });
        }
        let is_valid = bytes.is_empty() && (2..seats.len()).contains(&least);
        is_valid.then(|| Self { coordinator: seats.remove(0), parties: seats, least, terms })
    }
}

pub(super) fn put_number(bytes: &mut Vec<u8>, number: usize) {
    bytes.extend(u32::try_from(number).expect("lengths are limited").to_le_bytes());
}

pub(super) fn put_field(bytes: &mut Vec<u8>, field: &[u8]) {
    put_number(bytes, field.len());
    bytes.extend(field);
}

pub(super) fn take_array<const LENGTH: usize>(bytes: &mut &[u8]) -> Option<[u8; LENGTH]> {
    bytes.split_off(..LENGTH)?.try_into().ok()
}

pub(super) fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    take_array(bytes).map(|number| u32::from_le_bytes(number) as usize)
}

pub(super) fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_number(bytes)?;
    bytes.split_off(..length)
}
