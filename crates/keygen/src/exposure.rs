use biprime_session::Result;

use crate::search::{BATCHES_IN_MEAN, CAP_IN_MEANS};

pub const MAX_BATCHES: u64 = CAP_IN_MEANS * BATCHES_IN_MEAN as u64;

/// Asked before each step at which a cheater can bet on secrets, so that its bets can be counted
/// across ceremonies. An error ends this one.
pub type Allowance<'a> = &'a (dyn Fn(Exposure) -> Result<()> + Sync);

/// What an [`Allowance`] is asked for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Exposure {
    /// A batch of candidates.
    Batch,
    /// The proof of honesty. A cheater who sees it fail can hang up before the other party does.
    Proof,
}
