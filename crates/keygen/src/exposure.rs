//! The steps from which a cheater gains something by hanging up and beginning again.

use biprime_session::Result;

/// Told before each such step, so that they can be counted across ceremonies. An error ends this one.
pub type Allowance<'a> = &'a (dyn Fn(Exposure) -> Result<()> + Sync);

/// What an [`Allowance`] is told.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Exposure {
    /// Two parties begin a batch of candidates, in which a cheater can bet on secrets.
    Batch,
    /// The partner has opened that batch's losers, and they were right.
    BatchOpened,
    /// Their proof of honesty. A cheater who sees it fail can hang up before the other party does.
    Proof,
    /// A search for [any quorum](crate::AnyQuorum) begins. A cheater can see the modulus, and hang up.
    Search,
}
