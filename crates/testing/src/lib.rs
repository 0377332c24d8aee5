//! What the tests of several crates share. Nothing here is part of a program.

mod cases;
mod recording;
mod schedule;

pub use cases::{is_full, offset, quick_or_full, thinned};
pub use recording::{Recording, expect_steps_listed};
pub use schedule::{Message, Schedule, Trace};
