//! A key's ceremony, with every choice made.

use std::time::Duration;

use biprime_keygen::{Allowance, AnyQuorum, Ceremony, Outcome, TwoParty};
use biprime_net::Terms;
use biprime_session::Session;
use biprime_threshold::SharedKey;

use crate::key::{KeyRecord, Method, Protocol, Security, Usage};
use crate::run::Progress;

/// Processor seconds at 2048 bits, on the EPYC with AVX2 of `docs/performance.md`.
const OWN_BATCH_SECONDS: f64 = 0.9;
const REPLAY_SECONDS: f64 = 0.3;
const PROOF_SECONDS: f64 = 9.5;
const VERIFYING_SECONDS: f64 = 2.8;

/// Options that are known to be possible, with every `auto` decided.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub ceremony: Ceremony,
    pub usage: Usage,
    pub method: Method,
    pub refuse_digests: bool,
}

impl Plan {
    /// Whether this is the protocol for two parties of which either may cheat.
    pub fn is_two_party(&self) -> bool {
        (self.method.protocol, self.method.security) == (Protocol::Ot, Security::Active)
    }

    /// The protocol for any quorum against cheaters, if this is that.
    pub fn any_quorum(&self) -> Option<AnyQuorum> {
        let Ceremony { bits, scheme, paillier, .. } = self.ceremony;
        let is_it =
            (self.method.protocol, self.method.security) == (Protocol::Lattice, Security::Active);
        is_it.then_some(AnyQuorum { bits, quorum: scheme.threshold() + 1, paillier })
    }

    /// How long this process may take for the work of so many `parties`, where that is long.
    pub fn forecast(&self, parties: usize) -> Option<Progress> {
        let ceremony = self.any_quorum().filter(|ceremony| ceremony.bits >= 2048)?;
        let others = (ceremony.quorum - 1) as f64;
        let length = ceremony.bits as f64 / 2048.0;
        let search = ceremony.expected_batches() * (OWN_BATCH_SECONDS + REPLAY_SECONDS * others);
        let proofs = PROOF_SECONDS + VERIFYING_SECONDS * others;
        // One party keeps only a few cores busy.
        let cores = rayon::current_num_threads().min(4 * parties) as f64;
        let seconds = (search + proofs) * length * parties as f64 / cores;
        Some(Progress::Forecast { usual: Duration::from_secs_f64(seconds) })
    }

    /// One party's part.
    pub async fn run(
        &self,
        session: &Session,
        allowance: Allowance<'_>,
        progress: &(dyn Fn(biprime_keygen::Progress) + Sync),
    ) -> biprime_session::Result<Outcome> {
        let Ceremony { bits, paillier, .. } = self.ceremony;
        match self.any_quorum() {
            Some(ceremony) => ceremony.run(session, allowance, progress).await,
            None if self.is_two_party() => {
                TwoParty { bits, paillier }.run(session, allowance, progress).await
            }
            None => self.ceremony.run(session, progress).await,
        }
    }

    /// What all parties must choose alike, added to a command's `terms`.
    pub fn terms(&self, terms: Terms) -> Terms {
        terms
            .option("quorum", self.ceremony.scheme.threshold() + 1)
            .option("protocol", self.method.protocol)
            .option("security", self.method.security)
            .option("test", self.method.test)
    }

    pub fn record(&self, key: SharedKey) -> KeyRecord {
        KeyRecord::new(key, self.usage, Some(self.method), self.refuse_digests)
    }
}
