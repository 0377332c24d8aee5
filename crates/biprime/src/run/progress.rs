//! What a run tells its caller while it goes on.

use std::fmt;
use std::time::Duration;

use biprime_session::star::{Dismissal, Fault, Roster};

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
    /// A ceremony begins that takes long.
    #[non_exhaustive]
    Forecast {
        /// A rough estimate for this machine's cores, without the time that messages travel.
        usual: Duration,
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
    /// Checking the entries of a tally.
    #[non_exhaustive]
    Counting {
        /// How many are checked.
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

/// A party that the coordinator went on without.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Dropped {
    /// Its number, from 1.
    pub party: usize,
    /// Its name.
    pub name: String,
    /// Whether the coordinator says that it cheated, which an audit checks. If not, the coordinator
    /// says that it was late or gone, which nobody can prove.
    pub cheated: bool,
    /// The coordinator's words.
    pub cause: String,
}

impl Dropped {
    pub(crate) fn new(roster: &Roster, Dismissal { party, fault, cause }: &Dismissal) -> Self {
        let name = roster.charter().name(*party).to_owned();
        let cheated = *fault == Fault::Cheated;
        Self { party: party.number(), name, cheated, cause: cause.clone() }
    }

    pub(crate) fn all(roster: &Roster) -> Vec<Self> {
        roster.dropped().iter().map(|one| Self::new(roster, one)).collect()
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
            Self::Forecast { usual } => {
                let time = match usual.as_secs() {
                    seconds @ ..90 => format!("{} seconds", seconds.max(1).next_multiple_of(10)),
                    seconds @ ..5400 => format!("{} minutes", (seconds + 30) / 60),
                    seconds => format!("{} hours", (seconds + 1800) / 3600),
                };
                write!(
                    line,
                    "every party checks every holder, which takes roughly {time} on this machine; bad \
                     luck, a slower party or slow links can double that"
                )
            }
            Self::Searching { candidates, expected } => {
                let about = (expected + 50) / 100 * 100;
                write!(line, "searching: {candidates} candidates tried, about {about} expected")
            }
            Self::Testing => line.write_str("testing a likely modulus"),
            Self::Proving => line.write_str("proving that the messages were honest"),
            Self::Checking { done, total } => {
                write!(line, "[checking the parties' messages: {done} of {total} done]")
            }
            Self::Counting { done, total } => {
                write!(line, "checking the entries: {done} of {total}")
            }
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
