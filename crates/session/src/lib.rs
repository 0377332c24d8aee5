//! What a protocol sees of the world: parties, named steps, messages and randomness.
//! Internal to biprime: no interface here is stable.
//!
//! A protocol is an `async fn` over a [`Session`]. It knows no socket, clock or runtime, so the
//! same code runs in the [`Simulator`] and between machines.

mod agreement;
mod error;
mod hooks;
mod inbox;
mod interrupt;
pub mod memory;
mod message;
mod party;
mod session;
mod signing;
mod simulator;
pub mod star;
mod threads;
mod transport;

pub use agreement::Committed;
pub use error::{Advice, Error, ErrorKind, Result};
pub use hooks::{Opening, Product};
pub use inbox::Inbox;
pub use interrupt::Interrupt;
pub use message::{Message, Numbers, Payload, SharedPayload};
pub use party::Party;
pub use session::{Session, Setup, Traffic};
pub use signing::{Signature, SigningKey, VerifyingKey};
pub use simulator::{Envelope, Run, Simulator, Verdict};
pub use threads::on_threads;
pub use transport::{Frame, Tag, Transport};

/// Locks `mutex`. Nothing that is guarded here is left half changed by a panic.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
