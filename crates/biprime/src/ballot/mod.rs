//! What a tally asks, and the entries that answer it. See `docs/protocols/tally.md`.

mod amount;
#[cfg(test)]
mod cheaters;
pub mod definition;
pub mod entry;
mod options;
mod question;
mod shape;

pub use amount::Amount;
pub use definition::Tally;
pub use entry::Entry;
pub use options::TallyOptions;
pub use question::Totals;
