//! What a coordinator proposes, and each party checks against its own options.

use std::sync::Arc;

use biprime_keygen::Diogenes;
use biprime_lattice::Lattice;
use biprime_math::Seed;
use biprime_session::star::{Charter, Seat};
use serde::{Deserialize, Serialize};

use super::ModulusOptions;
use crate::{Card, Error, Group, KeyOptions, Method, Protocol, Result, Security, Test};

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
        Ok(Self { run: *Seed::from_os().map_err(Error::no_randomness)?.as_bytes(), ..self })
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

    pub fn greeting(self, group: &Group) -> Vec<u8> {
        let greeting = Greeting { version: VERSION, group: group.fingerprint(), terms: self };
        serde_json::to_vec(&greeting).expect("the fields are plain data")
    }

    /// The terms in a coordinator's `greeting`, if a party of `group` with these `options` agrees.
    pub fn accept(greeting: &[u8], group: &Group, options: &ModulusOptions) -> Result<Self> {
        let greeting = serde_json::from_slice(greeting).ok();
        let Greeting { group: theirs, terms, .. } = greeting
            .filter(|greeting: &Greeting| greeting.version == VERSION)
            .ok_or_else(|| Error::input("the coordinator runs another version of the protocol"))?;
        let differs = |what: &str, theirs: &dyn std::fmt::Display, ours: &dyn std::fmt::Display| {
            Err(Error::input(format!("the coordinator has {what} {theirs:.80}, we have {ours}")))
        };
        let least = options.least.unwrap_or(2);
        match options.bits {
            _ if theirs != group.fingerprint() => {
                differs("the group", &theirs, &group.fingerprint())
            }
            Some(bits) if bits != terms.bits => differs("--bits", &terms.bits, &bits),
            _ if terms.security != options.method.security => {
                differs("--security", &terms.security, &options.method.security)
            }
            _ if !(least..=group.cards().len()).contains(&terms.least) => {
                differs("--least-parties", &terms.least, &least)
            }
            _ => (options.key_options(Some(terms.bits)).checked_bits())
                .map(|_| terms)
                .map_err(|error| error.about("the coordinator's choice")),
        }
    }
}
