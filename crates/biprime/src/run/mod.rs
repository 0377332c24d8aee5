//! The two ways to run a protocol, whichever it is, and what a run reports.

pub mod cost;
pub mod local;
pub mod member;
pub mod progress;

pub use cost::{Cost, Report};
pub use local::Local;
pub use member::Member;
pub use progress::Progress;

/// The result of a protocol, whose errors name parties by their places.
pub type Step<T> = biprime_session::Result<T>;
