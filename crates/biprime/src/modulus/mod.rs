//! A modulus whose factors nobody knows, and its audit.
//!
//! [`Local::modulus`](crate::Local::modulus) makes one for a trial. Between machines, a
//! [`Coordinator`] leads, and each party calls [`Member::modulus`](crate::Member::modulus).
//!
//! ```
//! use biprime::Local;
//! use biprime::modulus::{ModulusOptions, Transcript};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("transcript");
//! let options = ModulusOptions::default().bits(512).insecure_size(true).transcript(&path);
//! let made = Local::new(2).modulus(&options, drop)?;
//! assert_eq!(Transcript::open(&path)?.audit(drop)?, made.modulus);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod checker;
mod coordinator;
mod folder;
mod local;
mod options;
mod party;
mod receipt;
mod recording;
mod terms;
mod transcript;

pub use audit::AuditShard;
pub(crate) use audit::ShardFields;
pub use checker::BatchShard;
pub use coordinator::Coordinator;
pub use folder::ModulusFolder;
pub use options::ModulusOptions;
pub use receipt::ModulusReceipt;
pub(crate) use receipt::ReceiptFields;
pub use transcript::Transcript;

pub use crate::run::progress::Dropped;

use std::path::{Path, PathBuf};
use std::time::Duration;

use biprime_keygen::Modulus;
use biprime_math::Nat;
use biprime_session::star::Roster;
use zeroize::Zeroizing;

use crate::ceremony::plan::Plan;
use crate::error::{ErrorReason, Result};
use crate::key::Method;
use crate::run::{Cost, Report};
use crate::storage::hex::sha256_hex;
use crate::storage::{files, text};

/// Far more than any modulus has.
const MAX_DIGITS: usize = 10_000;

/// A modulus that has just been made. Every share of its factors is erased.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewModulus {
    /// The number.
    pub modulus: RsaModulus,
    /// How it was made.
    pub method: Method,
    /// How many parties made it, without those that were dropped.
    pub parties: usize,
    /// It would have taken so many of them together to factor it.
    pub quorum: usize,
    /// Who did not stay to the end.
    pub dropped: Vec<Dropped>,
    /// How often the search started. Each attempt succeeds more than half of the time.
    pub attempts: u64,
    /// What it took.
    pub report: Report,
    /// For a coordinator of the lattice protocol, the time that each step took in all batches together.
    /// Its checks are `replay` and `verification`.
    pub steps: Vec<(String, Duration)>,
    /// Where the coordinator of the active lattice protocol has saved its [`Transcript`]. Rely on
    /// such a modulus only once that has passed an audit.
    pub transcript: Option<PathBuf>,
    /// What a party of that protocol holds against the transcript.
    pub receipt: Option<ModulusReceipt>,
    /// p and q in decimal, if a local run was asked for them.
    pub factors: Option<[Zeroizing<String>; 2]>,
}

/// The product of two primes. It is displayed in decimal.
#[derive(Clone, PartialEq, Eq)]
pub struct RsaModulus(Nat);

impl RsaModulus {
    /// Reads a file that holds one number: in decimal, as `modulus.txt` does, or in hexadecimal after `0x`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), |bytes| {
            let digits: String = text::decode(bytes).split_whitespace().collect();
            let number = match digits.to_lowercase().strip_prefix("0x") {
                _ if digits.len() > MAX_DIGITS => None,
                Some(digits) => {
                    let even = format!("{}{digits}", "0".repeat(digits.len() % 2));
                    base16ct::lower::decode_vec(even).ok().map(|bytes| Nat::from_be_bytes(&bytes))
                }
                None => Nat::from_decimal_vartime(&digits),
            };
            number.filter(|number| !number.is_zero()).map(Self).ok_or_else(|| {
                ErrorReason::InvalidInput.error(
                    "this is no modulus: that is one number, in decimal or in hexadecimal after 0x",
                )
            })
        })
    }

    /// Its length.
    pub fn bits(&self) -> usize {
        self.0.bits()
    }

    /// Its bytes, big-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_be_bytes_vartime().to_vec()
    }

    /// The SHA-256 hash of its decimal digits and a line feed, in hexadecimal.
    pub fn fingerprint(&self) -> String {
        sha256_hex(format!("{self}\n").as_bytes())
    }
}

impl std::fmt::Display for RsaModulus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0.to_decimal_vartime())
    }
}

impl std::fmt::Debug for RsaModulus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "RsaModulus({self})")
    }
}

impl NewModulus {
    fn of_star(made: &Modulus, method: Method, roster: &Roster, cost: Cost) -> Self {
        Self {
            modulus: RsaModulus(made.value.clone()),
            method,
            parties: roster.present().len(),
            quorum: roster.present().len(),
            dropped: Dropped::all(roster),
            attempts: made.tally.attempts,
            report: Report::new(made.tally.effort, cost),
            steps: Vec::new(),
            transcript: None,
            receipt: None,
            factors: None,
        }
    }

    /// With the time of each of the coordinator's `rounds`.
    fn timed(mut self, rounds: &[(String, Duration)]) -> Self {
        let mut previous = "";
        for (round, time) in rounds {
            let step = match (previous, &**round) {
                ("open", "verdict") => "replay",
                (_, "verdict") => "verification",
                (_, round) => round,
            };
            match self.steps.iter_mut().find(|(name, _)| name == step) {
                Some((_, total)) => *total += *time,
                None => self.steps.push((step.to_owned(), *time)),
            }
            previous = round;
        }
        self
    }

    /// That of a key whose shares are thrown away.
    fn of_key(modulus: Nat, plan: &Plan, parties: usize, report: Report) -> Self {
        Self {
            modulus: RsaModulus(modulus),
            method: plan.method,
            parties,
            quorum: plan.ceremony.scheme.threshold() + 1,
            dropped: Vec::new(),
            attempts: 1,
            report,
            steps: Vec::new(),
            transcript: None,
            receipt: None,
            factors: None,
        }
    }
}
