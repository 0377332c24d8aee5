//! What a coordinator proposes, and each party checks against its own options.

use std::sync::Arc;

use biprime_keygen::Diogenes;
use biprime_lattice::Lattice;
use biprime_session::star::{Charter, Seat};
use serde::{Deserialize, Serialize};

use crate::ceremony::KeyOptions;
use crate::error::{ErrorReason, Result};
use crate::key::{Method, Protocol, Security, Test};
use crate::party::{Card, Group};
use crate::random::secret_seed;

/// Changes with any message of the protocol.
const VERSION: u32 = 1;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Terms {
    pub bits: usize,
    pub security: Security,
    pub least: usize,
    /// The coordinator's nonce, by which two runs of one group differ.
    pub run: [u8; 32],
}

#[derive(Serialize, Deserialize)]
struct Greeting {
    version: u32,
    group: String,
    terms: Terms,
}

impl Terms {
    /// For a new run.
    pub fn fresh(self) -> Result<Self> {
        Ok(Self { run: *secret_seed()?.as_bytes(), ..self })
    }

    /// Those of a transcript's `charter`.
    pub fn of(charter: &Charter) -> Option<Self> {
        let words: Vec<&str> = str::from_utf8(&charter.terms).ok()?.split(' ').collect();
        let [.., bits, run] = words[..] else { return None };
        let bits = bits.parse().ok()?;
        let run = base16ct::lower::decode_vec(run).ok()?.try_into().ok()?;
        let terms = Self { bits, security: Security::Active, least: charter.least, run };
        let is_allowed =
            KeyOptions::default().bits(bits).insecure_size(true).checked_bits().is_ok();
        (is_allowed && terms.to_bytes() == charter.terms).then_some(terms)
    }

    fn to_bytes(self) -> Vec<u8> {
        let run = base16ct::lower::encode_string(&self.run);
        format!("diogenes {VERSION} {} {} {run}", self.security, self.bits).into_bytes()
    }

    pub fn method(self) -> Method {
        Method { protocol: Protocol::Lattice, security: self.security, test: Test::BonehFranklin }
    }

    pub fn ceremony(self) -> Diogenes {
        let is_active = self.security == Security::Active;
        Diogenes { bits: self.bits, lattice: Lattice::for_modulus(self.bits), is_active }
    }

    pub fn charter(self, coordinator: Seat, parties: Vec<Seat>) -> Arc<Charter> {
        Arc::new(Charter { coordinator, parties, least: self.least, terms: self.to_bytes() })
    }

    pub fn charter_of(self, coordinator: &Card, group: &Group) -> Arc<Charter> {
        let seat = |card: &Card| Seat { name: card.name().to_owned(), key: card.key };
        self.charter(seat(coordinator), group.cards().iter().map(seat).collect())
    }

    /// The group's fingerprint and the terms in a coordinator's `greeting`.
    pub fn from_greeting(greeting: &[u8]) -> Result<(String, Self)> {
        match serde_json::from_slice(greeting) {
            Ok(Greeting { version: VERSION, group, terms }) => Ok((group, terms)),
            _ => Err(ErrorReason::Disagreement
                .error("the coordinator runs another version of the protocol")),
        }
    }

    pub fn greeting(self, group: &Group) -> Vec<u8> {
        let greeting = Greeting { version: VERSION, group: group.fingerprint(), terms: self };
        serde_json::to_vec(&greeting).expect("the fields are plain data")
    }
}
