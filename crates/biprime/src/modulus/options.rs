//! What modulus a user asks for.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use biprime_session::star::Charter;

use super::checker::{BatchShard, Checker};
use super::terms::Terms;
use crate::ceremony::KeyOptions;
use crate::ceremony::plan::Plan;
use crate::error::{ErrorReason, Result};
use crate::key::{Method, Protocol, Security, Test};
use crate::party::Group;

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
    pub(super) checker: Option<Checker>,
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
    /// default half of those who registered, and at least 2. A party that gives it refuses a coordinator that would.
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

    /// Hands a coordinator's checks of the parties to `check`, which is called once for each batch with
    /// the path of the transcript so far and the number of parties. It must give every shard of
    /// [`Transcript::check_last_batch`](super::Transcript::check_last_batch). The path is beside that of
    /// [`Self::transcript`].
    pub fn checked_by(
        self,
        check: impl Fn(&Path, usize) -> Result<Vec<BatchShard>> + Send + Sync + 'static,
    ) -> Self {
        Self { checker: Some(Checker(Arc::new(check))), ..self }
    }

    /// The method that `parties` would use, or why they cannot make this modulus.
    pub fn method(&self, parties: usize) -> Result<Method> {
        Ok(match self.way(parties)? {
            Way::Star(terms) => terms.method(),
            Way::Key(plan) => plan.method,
        })
    }

    /// The fewest parties with which a run goes on, of those who `registered`.
    pub(super) fn least_of(&self, registered: usize) -> usize {
        self.least.unwrap_or(registered.div_ceil(2))
    }

    pub(super) fn key_options(&self, bits: Option<usize>) -> KeyOptions {
        let Method { protocol, security, test } = self.method;
        let options = bits.into_iter().fold(KeyOptions::default(), KeyOptions::bits);
        options.insecure_size(self.insecure_size).protocol(protocol).security(security).test(test)
    }

    /// The terms in a coordinator's `greeting`, if a party of `group` with these options agrees.
    pub(super) fn accept(&self, greeting: &[u8], group: &Group) -> Result<Terms> {
        let (their_group, terms) = Terms::from_greeting(greeting)?;
        let differs = |what: &str, theirs: &dyn Display, ours: &dyn Display| {
            ErrorReason::Disagreement
                .error(format!("the coordinator has {what} {theirs:.80}, we have {ours}"))
        };
        let differs_in = |option: &str, theirs: &dyn Display, ours: &dyn Display| {
            Err(differs(&option.replace('_', " "), theirs, ours)
                .hinting(format!("all must make the same choice[{option}]")))
        };
        let least = self.least.unwrap_or(2);
        match self.bits {
            _ if their_group != group.fingerprint() => {
                Err(differs("the group", &their_group, &group.fingerprint()))
            }
            Some(bits) if bits != terms.bits => differs_in("bits", &terms.bits, &bits),
            _ if terms.security != self.method.security => {
                differs_in("security", &terms.security, &self.method.security)
            }
            _ if !(least..=group.cards().len()).contains(&terms.least) => {
                differs_in("least_parties", &terms.least, &least)
            }
            _ => match self.key_options(Some(terms.bits)).checked_bits() {
                Ok(_) => Ok(terms),
                Err(error) => Err(error.about("the coordinator's choice")),
            },
        }
    }

    pub(super) fn refuse_revealing(&self) -> Result<()> {
        match self.reveal_factors {
            true => Err(ErrorReason::InvalidInput
                .error("the factors are revealed in local runs only")
                .hinting("do not ask for them[reveal_factors]")),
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
        if !(2..=most).contains(&parties) {
            let problem = format!("a modulus takes 2 to {most} parties, not {parties}");
            return Err(ErrorReason::InvalidInput.error(problem));
        }
        if !(2..=parties).contains(&least) {
            let problem =
                format!("the least number of parties must be from 2 to {parties}, not {least}");
            return Err(ErrorReason::InvalidInput.error(problem).hinting("set it[least_parties]"));
        }
        let unfit = |problem: &str| ErrorReason::NoProtocol.error(problem);
        if self.quorum.is_some_and(|quorum| quorum != parties) {
            return Err(unfit("in the lattice protocol it takes all parties to factor a modulus")
                .hinting("do not set a quorum[quorum]"));
        }
        if test == Test::MillerRabin {
            return Err(unfit(
                "the lattice protocol makes a modulus with the boneh-franklin test only",
            ));
        }
        if !matches!(security, Security::Active | Security::Passive) {
            return Err(unfit(&format!(
                "the lattice protocol is active or passive, not {security}"
            )));
        }
        Ok(Way::Star(Terms { bits, security, least, run: [0; 32] }))
    }
}
