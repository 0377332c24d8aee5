//! What protocols tell their caller.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use biprime_keygen::Effort;
use biprime_session::Traffic;

use crate::handover::Receipt;
use crate::modulus::Dropped;
use crate::{CeremonyRecord, Identity, KeyRecord, Share};

/// Where a ceremony stands.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// Waiting for the other parties of a group.
    #[non_exhaustive]
    Waiting {
        /// Each party that is not connected, with its address and the cause.
        missing: Vec<String>,
        /// How those who have come differ from this party. The run will be refused.
        differences: Vec<String>,
    },
    /// A coordinator waits for parties to join.
    #[non_exhaustive]
    Registering {
        /// The names of those who have.
        joined: Vec<String>,
        /// Until the deadline.
        left: Duration,
    },
    /// A coordinator has turned a party away, or the party has refused its terms.
    #[non_exhaustive]
    Refused {
        /// The party.
        name: String,
        /// Why.
        cause: String,
    },
    /// A coordinator collects the messages of one step.
    #[non_exhaustive]
    Step {
        /// Its name.
        step: String,
        /// The names of those whose message has not come.
        awaited: Vec<String>,
    },
    /// A coordinator has dropped a party.
    Dropped(Dropped),
    /// A coordinator passes on the parties' messages.
    #[non_exhaustive]
    Relaying {
        /// The names of those who are connected.
        connected: Vec<String>,
    },
    /// Looking for a modulus. Each candidate has the same small chance, so there is no fixed end.
    #[non_exhaustive]
    Searching {
        /// How many have been tried.
        candidates: u64,
        /// How many it takes on average.
        expected: u64,
    },
    /// Testing a likely modulus.
    Testing,
    /// Proving that this party's messages were honest.
    Proving,
    /// Checking what the parties have opened or proved of one batch of candidates.
    #[non_exhaustive]
    Checking {
        /// How many parties are checked.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// Sharing the private exponent.
    Sharing,
    /// Writing this party's files.
    Saving,
    /// Computing on the parties' tables.
    Computing,
    /// Waiting for every party's word that its share is on disk.
    Confirming,
}

/// What a run of a protocol cost.
#[derive(Clone, Copy, Default, Debug)]
#[non_exhaustive]
pub struct Cost {
    /// From the first message to the last.
    pub time: Duration,
    /// The longest chain of messages, each of which waited for the one before.
    pub rounds: u32,
    /// By the busiest party.
    pub bytes_sent: u64,
}

/// What making a key took.
#[derive(Clone, Copy, Default, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Moduli that were opened.
    pub candidates: u64,
    /// Moduli that reached an exponentiation.
    pub tested: u64,
    /// Where the key's modulus stands among those opened, from 1.
    pub position: u64,
    /// Where it stands on average.
    pub expected_position: u64,
    /// Time and traffic.
    pub cost: Cost,
}

/// A key that has just been made.
#[derive(Debug)]
#[non_exhaustive]
pub struct NewKey {
    /// All that is public about it.
    pub record: KeyRecord,
    /// The shares of the parties that ran in this process, in order.
    pub shares: Vec<Share>,
    /// What the parties signed, if they ran as a group.
    pub ceremony: Option<CeremonyRecord>,
    /// What it took.
    pub report: Report,
    /// What a party of a group has saved. A local key is saved by [`KeyFolder::save`](crate::KeyFolder::save).
    pub files: Vec<PathBuf>,
    /// After a handover, what lets the old shares that took part here be retired.
    pub(crate) receipt: Option<Arc<Receipt>>,
}

impl NewKey {
    /// This key, as the outcome of a handover in which this process brought the `old` shares.
    pub(crate) fn handed_over(self, old: &[Share], identity: Option<&Identity>) -> Self {
        let receipt = Arc::new(Receipt::new(old, identity, &self.record, &self.shares));
        let shares = self.shares.into_iter().map(|share| share.dealt_with(&receipt)).collect();
        Self { shares, receipt: Some(receipt), ..self }
    }
}

impl Progress {
    pub(crate) fn new(progress: biprime_keygen::Progress) -> Self {
        match progress {
            biprime_keygen::Progress::Searching { candidates, expected } => {
                Self::Searching { candidates, expected }
            }
            biprime_keygen::Progress::Testing => Self::Testing,
            biprime_keygen::Progress::Proving => Self::Proving,
            biprime_keygen::Progress::Checking { done, total } => Self::Checking { done, total },
            biprime_keygen::Progress::Sharing => Self::Sharing,
        }
    }
}

/// One line for a person.
impl fmt::Display for Progress {
    fn fmt(&self, line: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting { missing, .. } => write!(line, "waiting for {}", missing.join(", and ")),
            Self::Registering { joined, left } => {
                write!(line, "{} s left to join; joined: {}", left.as_secs(), few(joined))
            }
            Self::Refused { name, cause } => write!(line, "{name} has not joined: {cause}"),
            Self::Step { step, awaited } => write!(line, "[{step}] awaited: {}", few(awaited)),
            Self::Dropped(one) => write!(line, "{} is dropped: {}", one.name, one.cause),
            Self::Relaying { connected } => write!(line, "relaying for {}", few(connected)),
            Self::Searching { candidates, expected } => {
                let about = (expected + 50) / 100 * 100;
                write!(line, "searching: {candidates} candidates tried, about {about} expected")
            }
            Self::Testing => line.write_str("testing a likely modulus"),
            Self::Proving => line.write_str("proving that the messages were honest"),
            Self::Checking { done, total } => write!(line, "[checked {done} of {total} parties]"),
            Self::Sharing => line.write_str("sharing the private exponent"),
            Self::Saving => line.write_str("saving"),
            Self::Computing => line.write_str("computing"),
            Self::Confirming => line.write_str("waiting for every party to have saved its share"),
        }
    }
}

/// As many `names` as fit a line.
fn few(names: &[String]) -> String {
    match names {
        [] => "nobody".to_owned(),
        [first, second, _, _, ..] => format!("{first}, {second} and {} more", names.len() - 2),
        _ => names.join(", "),
    }
}

impl Cost {
    pub(crate) fn new(time: Duration, traffic: Traffic) -> Self {
        Self { time, rounds: traffic.rounds, bytes_sent: traffic.bytes_sent }
    }
}

impl Report {
    pub(crate) fn new(effort: Effort, cost: Cost) -> Self {
        let Effort { candidates, tested, position, expected } = effort;
        Self { candidates, tested, position, expected_position: expected, cost }
    }
}
