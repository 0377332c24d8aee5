//! Votes and sums that no contributor can cheat or read, and that anyone can verify.
//!
//! ```
//! use biprime::tally::{Entries, Tally, TallyOptions, TallyResult, Totals};
//! use biprime::{KeyOptions, Local, Quorum, Usage};
//!
//! let options = KeyOptions::default().usage(Usage::Tally).bits(512).insecure_size(true);
//! let key = Local::new(3).generate(&options, drop)?;
//! let tally = Tally::new(&key.record, &TallyOptions::one_of(&["yes", "no"]))?;
//!
//! let mut entries = Entries::default();
//! for vote in ["yes", "no", "yes"] {
//!     entries = entries.entry("a voter", tally.enter(vote, None)?);
//! }
//! let count = tally.count(&entries, drop)?;
//! let outcome = Quorum::from_shares(key.shares)?.perform(&count.request(&key.record)?)?;
//!
//! // Anyone who has the entries counts them again.
//! let result = TallyResult::from_bytes(&outcome.bytes)?;
//! tally.verify(&result, &count)?;
//! assert!(matches!(result.totals(), Totals::Counts(counts) if counts["yes"] == 2));
//! # Ok::<(), biprime::Error>(())
//! ```

mod comparison;
mod count;
mod entries;

pub use self::count::{Count, Rejected};
pub use self::entries::Entries;
pub use crate::ballot::{Amount, Entry, Tally, TallyOptions, Totals};
pub use crate::request::closing::TallyResult;
