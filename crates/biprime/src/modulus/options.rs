//! What modulus a user asks for.

use std::path::PathBuf;

use biprime_session::star::Charter;

use super::terms::Terms;
use crate::options::Plan;
use crate::{Error, KeyOptions, Method, Protocol, Result, Security, Test};

/// What modulus to make. By default one of 3072 bits, by the lattice protocol, which nobody can
/// factor if even one party is honest.
#[derive(Clone, Debug, Default)]
pub struct ModulusOptions {
    pub(super) bits: Option<usize>,
    pub(super) insecure_size: bool,
    pub(super) method: Method,
    pub(super) least: Option<usize>,
    pub(super) reveal_factors: bool,
    pub(super) transcript: Option<PathBuf>,
    quorum: Option<usize>,
}

/// Options that are known to be possible.
pub(super) enum Way {
    /// The lattice protocol, around a coordinator.
    Star(Terms),
    /// A key's ceremony, after which the shares are thrown away.
    Key(Plan),
}

impl ModulusOptions {
    /// Its length: 2048, 3072 or 4096. Without this, a party takes its coordinator's choice.
    pub fn bits(self, bits: usize) -> Self {
        Self { bits: Some(bits), ..self }
    }

    /// Whether to allow even lengths from 512 bits up to 2048 too. They are for trials only.
    pub fn insecure_size(self, insecure_size: bool) -> Self {
        Self { insecure_size, ..self }
    }

    /// How the parties multiply.
    pub fn protocol(self, protocol: Protocol) -> Self {
        Self { method: Method { protocol, ..self.method }, ..self }
    }

    /// What a corrupt party is assumed to do.
    pub fn security(self, security: Security) -> Self {
        Self { method: Method { security, ..self.method }, ..self }
    }

    /// How the parties tell a biprime.
    pub fn test(self, test: Test) -> Self {
        Self { method: Method { test, ..self.method }, ..self }
    }

    /// How many parties together could factor it. By default the most that the protocol allows.
    pub fn quorum(self, quorum: usize) -> Self {
        Self { quorum: Some(quorum), ..self }
    }

    /// The lattice protocol drops parties that fail, but does not go on with fewer than this: by
    /// default 2. A party that gives it refuses a coordinator that would.
    pub fn least_parties(self, least: usize) -> Self {
        Self { least: Some(least), ..self }
    }

    /// Whether a local run gives p and q too, which makes the modulus good for tests only.
    pub fn reveal_factors(self, reveal_factors: bool) -> Self {
        Self { reveal_factors, ..self }
    }

    /// Where a coordinator or a local run of the active lattice protocol saves its transcript: if
    /// it ends with a modulus, or with evidence against a cheater. Without this, none is kept, and
    /// the modulus cannot be audited. A party whose run fails saves its receipt beside this path.
    pub fn transcript(self, path: impl Into<PathBuf>) -> Self {
        Self { transcript: Some(path.into()), ..self }
    }

    /// The method that `parties` would use, or why they cannot make this modulus.
    pub fn method(&self, parties: usize) -> Result<Method> {
        Ok(match self.way(parties)? {
            Way::Star(terms) => terms.method(),
            Way::Key(plan) => plan.method,
        })
    }

    pub(super) fn key_options(&self, bits: Option<usize>) -> KeyOptions {
        let Method { protocol, security, test } = self.method;
        let options = bits.into_iter().fold(KeyOptions::default(), KeyOptions::bits);
        options.insecure_size(self.insecure_size).protocol(protocol).security(security).test(test)
    }

    pub(super) fn refuse_revealing(&self) -> Result<()> {
        match self.reveal_factors {
            true => Err(Error::input("--reveal-factors is for local runs only")),
            false => Ok(()),
        }
    }

    pub(super) fn way(&self, parties: usize) -> Result<Way> {
        let options = self.key_options(self.bits);
        let Method { protocol, security, test } = self.method;
        if !matches!(protocol, Protocol::Auto | Protocol::Lattice) {
            let quorum = self.quorum.or((protocol == Protocol::Ot).then_some(parties));
            return quorum
                .into_iter()
                .fold(options, KeyOptions::quorum)
                .plan(parties)
                .map(Way::Key);
        }
        let bits = options.checked_bits()?;
        let least = self.least.unwrap_or(2);
        let most = Charter::MAX_PARTIES;
        Err(Error::input(if !(2..=most).contains(&parties) {
            format!("a modulus takes 2 to {most} parties, not {parties}")
        } else if !(2..=parties).contains(&least) {
            format!("--least-parties must be from 2 to the {parties} parties, not {least}")
        } else if self.quorum.is_some_and(|quorum| quorum != parties) {
            "in the lattice protocol it takes all parties to factor a modulus; leave --quorum out"
                .into()
        } else if test == Test::MillerRabin {
            "the lattice protocol makes a modulus with the boneh-franklin test only".into()
        } else if !matches!(security, Security::Active | Security::Passive) {
            format!("the lattice protocol is active or passive, not {security}")
        } else {
            return Ok(Way::Star(Terms { bits, security, least, run: [0; 32] }));
        }))
    }
}
