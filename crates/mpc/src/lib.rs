//! Computing on shared numbers. Internal to biprime: no interface here is stable.
//!
//! A secret is the sum of *pieces*, and the [`Layout`] says who holds which. Local steps are
//! written for one piece. The [`Engine`] does all that needs messages, and only it knows which
//! back end multiplies. See `docs/protocols/multiplication.md`.
//!
//! Figures are those of Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved Distributed
//! RSA Key Generation Using the Miller-Rabin Test".

mod backend;
mod divisible;
mod engine;
mod history;
mod invert;
mod layout;
mod membership;
mod open;
mod pieces;
mod product;
mod screen;
mod shared;
mod verify;

pub use divisible::{Divisors, Fields};
pub use engine::{Engine, Scheme};
pub use invert::invert;
pub use layout::Layout;
pub use membership::membership;
pub use pieces::Pieces;
pub use product::{Form, mult_to_add};
pub use screen::Screened;
pub use shared::{Shared, SharedFactors, SharedIntegers};
pub use verify::Verified;
