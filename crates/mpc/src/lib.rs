//! Computing on shared numbers. Internal to biprime: no interface here is stable.
//!
//! A secret is the sum of *pieces*: additive shares, or the components of a replicated sharing. The
//! [`Layout`] says who holds which. Local steps are written for one piece. The [`Engine`] does all
//! that needs messages, and only it knows which back end multiplies.
//!
//! Figures are those of Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved Distributed
//! RSA Key Generation Using the Miller-Rabin Test". See `docs/protocols/multiplication.md` for the
//! semi-honest back ends, `docs/protocols/active.md` for the one against malicious parties, and
//! `docs/protocols/miller-rabin.md` for the protocols on top of them.
//!
//! To add a back end, write its `multiply` under `backend/` and add a variant to [`Scheme`]. The
//! compiler then lists each choice that it has to make.

mod backend;
mod divisible;
mod engine;
mod form;
mod history;
mod holding;
mod invert;
mod layout;
mod membership;
mod open;
mod pieces;
mod product;
mod scheme;
mod screen;
mod shared;
mod verify;

pub use divisible::{Divisors, Fields};
pub use engine::Engine;
pub use form::Form;
pub use invert::invert;
pub use layout::Layout;
pub use membership::membership;
pub use pieces::Pieces;
pub use product::mult_to_add;
pub use scheme::Scheme;
pub use screen::Screened;
pub use shared::{Shared, SharedFactors, SharedIntegers};
pub use verify::Verified;
