//! Garbled circuits, which are written as plain functions on [`Wire`]s and never stored.
//!
//! See "Garbled circuits" in `docs/protocols/ot.md`.

pub mod aes;
mod dual;
mod gates;
mod knowledge;
pub mod numbers;
mod stream;

pub use dual::{Circuit, dual_execution};
pub use gates::{Gates, Wire, Wires};
pub use knowledge::{prove_knowledge, verify_knowledge};
pub use stream::Stream;
