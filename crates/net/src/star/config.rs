use std::time::Duration;

use biprime_session::{Interrupt, Party, SigningKey};

use crate::Member;

/// The bytes a second that a transfer must keep up if no least rate is given.
const FALLBACK_RATE: u64 = 64 << 10;

/// All that a coordinator needs.
#[derive(Clone, Debug)]
pub struct HubConfig {
    /// Every party in order, with distinct keys. Their addresses are not used.
    pub members: Vec<Member>,
    /// The coordinator's secret key.
    pub key: SigningKey,
    /// Where to listen.
    pub listen: String,
    /// What each caller is sent first: at most 1 MiB. A relay does not send it.
    pub greeting: Vec<u8>,
    /// How long parties may join. A relay waits this long for the first.
    pub registration: Duration,
    /// The fewest parties with which a protocol begins. A relay does not count them.
    pub least: usize,
    /// The bytes a second that a party must manage. With 0 it is not tested on joining.
    pub least_rate: u64,
    /// How long to wait for a party that is late, or has fallen silent.
    pub timeout: Duration,
    /// Ends the run early.
    pub interrupt: Interrupt,
}

impl HubConfig {
    /// The time that `bytes` take at the least rate, on top of `grace`.
    pub(super) fn allowance(&self, grace: Duration, bytes: usize) -> Duration {
        let rate = if self.least_rate == 0 { FALLBACK_RATE } else { self.least_rate };
        grace.saturating_add(Duration::from_millis(bytes as u64 * 1000 / rate))
    }
}

/// All that a party of a star needs.
#[derive(Clone, Debug)]
pub struct SpokeConfig {
    /// Whom to dial.
    pub coordinator: Member,
    /// This party's secret key.
    pub key: SigningKey,
    /// How long to wait for a coordinator that has not come, or has fallen silent.
    pub timeout: Duration,
    /// Ends the run early.
    pub interrupt: Interrupt,
}

/// What a coordinator is doing.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Status {
    /// Parties may join.
    Registering {
        /// Those who have.
        joined: Vec<Party>,
        /// The time until the deadline.
        left: Duration,
    },
    /// A member has called, but has not joined.
    Refused {
        /// Who.
        party: Party,
        /// Why.
        cause: String,
    },
    /// Messages are coming in.
    Gathering {
        /// What they are for.
        step: String,
        /// Whose are missing.
        awaited: Vec<Party>,
    },
    /// The parties at a relay have changed.
    Relaying {
        /// Who is there now.
        connected: Vec<Party>,
    },
}
