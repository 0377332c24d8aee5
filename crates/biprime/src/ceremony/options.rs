//! What a user asks for, and the protocol that it comes to.

use biprime_keygen::Ceremony;
use biprime_mpc::Scheme;
use biprime_threshold::Committee;

use super::plan::Plan;
use crate::error::{ErrorReason, Result};
use crate::key::record::MAX_PARTIES;
use crate::key::{Method, Protocol, Security, Test, Usage};

/// With OT, traffic grows with the square of the quorum.
const MAX_OT_PARTIES: usize = 16;

/// What key to make. By default a signing key of 3072 bits, for a quorum of half the parties.
#[derive(Clone, Debug)]
pub struct KeyOptions {
    bits: usize,
    pub(crate) insecure_size: bool,
    pub(crate) refuse_digests: bool,
    quorum: Option<usize>,
    pub(crate) usage: Usage,
    is_usage_chosen: bool,
    method: Method,
}

impl Default for KeyOptions {
    fn default() -> Self {
        let (usage, method) = Default::default();
        Self {
            bits: 3072,
            insecure_size: false,
            refuse_digests: false,
            quorum: None,
            usage,
            is_usage_chosen: false,
            method,
        }
    }
}

impl KeyOptions {
    /// The modulus's length: 2048, 3072 or 4096.
    pub fn bits(self, bits: usize) -> Self {
        Self { bits, ..self }
    }

    /// Whether to allow even lengths from 512 bits up to 2048 too. They are for trials only.
    pub fn insecure_size(self, insecure_size: bool) -> Self {
        Self { insecure_size, ..self }
    }

    /// How many parties it takes to use the key. One fewer learn nothing together.
    pub fn quorum(self, quorum: usize) -> Self {
        Self { quorum: Some(quorum), ..self }
    }

    /// The one job of the key.
    pub fn usage(self, usage: Usage) -> Self {
        Self { usage, is_usage_chosen: true, ..self }
    }

    /// Whether holders refuse to sign a digest without seeing its message.
    pub fn refuse_digests(self, refuse_digests: bool) -> Self {
        Self { refuse_digests, ..self }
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

    /// The method that `parties` would use, or why they cannot make this key.
    pub fn method(&self, parties: usize) -> Result<Method> {
        self.plan(parties).map(|plan| plan.method)
    }

    /// The usage, unless it is only the default.
    pub(crate) fn chosen_usage(&self) -> Option<Usage> {
        self.is_usage_chosen.then_some(self.usage)
    }

    pub(crate) fn is_robust(&self) -> bool {
        self.method.security == Security::Robust
    }

    pub(crate) fn plan(&self, parties: usize) -> Result<Plan> {
        self.checked_bits()?;
        let (protocol, scheme) = self.scheme(parties)?;
        // By OT, Miller-Rabin's products outweigh the powers of Boneh-Franklin from a quorum of 5
        // on, and by the lattice always.
        let is_dear = protocol == Protocol::Lattice
            || protocol == Protocol::Ot
                && (scheme.threshold() > 3 || self.method.security == Security::Active);
        let (name, test) = match (self.method.test, is_dear) {
            (Test::BonehFranklin, _) | (Test::Auto, true) => {
                (Test::BonehFranklin, biprime_keygen::Test::BonehFranklin)
            }
            (Test::Auto | Test::MillerRabin, _) => {
                (Test::MillerRabin, biprime_keygen::Test::MillerRabin)
            }
        };
        Ok(Plan {
            ceremony: Ceremony {
                bits: self.bits,
                scheme,
                test,
                paillier: self.usage.is_paillier(),
            },
            refuse_digests: self.refuse_digests,
            usage: self.usage,
            method: Method { protocol, security: self.method.security, test: name },
        })
    }

    pub(crate) fn checked_bits(&self) -> Result<usize> {
        let modulus = format!("a modulus of {} bits", self.bits);
        match self.bits {
            2048 | 3072 | 4096 => Ok(self.bits),
            512..2048 if !self.insecure_size => Err(ErrorReason::InsecureSize
                .error(format!("{modulus} is too short to be safe"))
                .hinting("for a trial, allow that[insecure_size]")),
            512..2048 if self.bits % 2 == 1 => Err(ErrorReason::InvalidInput
                .error(format!("{modulus} cannot have two equally long factors"))
                .hinting("choose an even length[bits]")),
            512..2048 => Ok(self.bits),
            _ => Err(ErrorReason::Unsupported
                .error(format!("{modulus} is not offered"))
                .hinting("choose 2048, 3072 or 4096; a trial may take 512 to 2048[insecure_size]")),
        }
    }

    /// Who would hold a key that exists already. That takes no honest majority.
    pub(crate) fn committee(&self, parties: usize) -> Result<Committee> {
        let quorum = self.quorum.unwrap_or(parties.div_ceil(2).max(2));
        Err(ErrorReason::InvalidInput.error(if !(2..=MAX_PARTIES).contains(&parties) {
            format!("a key has 2 to {MAX_PARTIES} parties, not {parties}")
        } else if quorum < 2 {
            format!("a quorum of {quorum} would give one party the whole key; the least is 2")
        } else if quorum > parties {
            format!("a quorum of {quorum} is more than the {parties} parties")
        } else {
            return Ok(Committee { parties, quorum });
        }))
    }

    fn scheme(&self, parties: usize) -> Result<(Protocol, Scheme)> {
        let quorum = self.committee(parties)?.quorum;
        let most = parties.div_ceil(2);
        let threshold = quorum - 1;
        let Method { protocol, security, test } = self.method;
        let is_replicable = quorum <= most && threshold <= Scheme::MAX_CHEATERS;
        let protocol = match protocol {
            Protocol::Auto if security == Security::Active && parties > 2 && !is_replicable => {
                Protocol::Lattice
            }
            Protocol::Auto if quorum > most && parties > MAX_OT_PARTIES => Protocol::Lattice,
            Protocol::Auto if quorum > most => Protocol::Ot,
            asked => asked,
        };
        let [is_ot, is_lattice] = [Protocol::Ot, Protocol::Lattice].map(|one| one == protocol);
        if is_ot && parties > MAX_OT_PARTIES {
            return Err(ErrorReason::NoProtocol
                .error(format!(
                    "the ot protocol takes at most {MAX_OT_PARTIES} parties, not {parties}"
                ))
                .hinting("choose the lattice protocol[protocol=lattice]"));
        }
        if !is_ot && !is_lattice && quorum > most {
            let problem = format!(
                "a quorum of {quorum} must withstand {threshold} colluders, but the {protocol} \
                 protocol needs an honest majority, and so at least {} parties",
                2 * quorum - 1,
            );
            let hint = "take more parties, or let biprime choose[protocol=auto]";
            return Err(ErrorReason::NoProtocol.error(problem).hinting(hint));
        }
        let uncovered = |limit: &str| {
            let problem =
                format!("the protocol that you chose is not active for this group: {limit}");
            Err(ErrorReason::NoProtocol.error(problem).hinting(
                "Let biprime choose[protocol=auto]. If every party can be trusted to \
                 follow the protocol, you may instead ask for passive security[security=passive]",
            ))
        };
        match security {
            Security::Robust => Err(ErrorReason::NoProtocol
                .error("robust security is for test-biprime only; no key is made with it")),
            Security::Active if (is_lattice || is_ot) && test == Test::MillerRabin => {
                Err(ErrorReason::NoProtocol
                    .error(format!(
                        "against cheaters, the {protocol} protocol has the boneh-franklin test only"
                    ))
                    .hinting("leave the test open[test=auto]"))
            }
            _ if is_lattice => Ok((protocol, Scheme::Lattice { threshold })),
            Security::Active if is_ot && parties > 2 => uncovered("ot is for two parties only"),
            _ if is_ot => Ok((Protocol::Ot, Scheme::Gilboa { threshold })),
            Security::Active if protocol == Protocol::Shamir => {
                uncovered("shamir is always passive")
            }
            Security::Active if threshold > Scheme::MAX_CHEATERS => uncovered(&format!(
                "its quorum is {quorum}, and the most is {}",
                Scheme::MAX_CHEATERS + 1
            )),
            Security::Active => Ok((Protocol::Replicated, Scheme::Verified { threshold })),
            Security::Passive if protocol != Protocol::Shamir && parties == 3 => {
                Ok((Protocol::Replicated, Scheme::Replicated))
            }
            Security::Passive if protocol == Protocol::Replicated => Err(ErrorReason::NoProtocol
                .error(format!("the passive replicated protocol takes 3 parties, not {parties}"))
                .hinting("use Shamir sharing[protocol=shamir]")),
            Security::Passive => Ok((Protocol::Shamir, Scheme::Shamir { threshold })),
        }
    }
}
