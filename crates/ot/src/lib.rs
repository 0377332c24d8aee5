//! Oblivious transfer (OT), and what two parties build on it: products, tests of equality and
//! garbled circuits. Internal to biprime: no interface here is stable. See `docs/protocols/ot.md`.
//!
//! All OTs are random ones. The sender gets two random *pads*, and the receiver the one that it
//! chose. To transfer something else, the sender follows with a *correction*.

mod base;
mod cipher;
mod equality;
mod extension;
pub mod garbling;
pub mod gilboa;
mod hash;
pub mod noisy;
mod one_of_many;

pub use equality::any_equal;
pub use extension::Link;
pub use one_of_many::{Offer, choose, offer};

/// A key, a pad or a label.
pub type Block = u128;

/// `block` if `condition` holds and else zero, in constant time.
#[inline(always)]
fn only_if(condition: bool, block: Block) -> Block {
    block & biprime_math::mask(condition) as i64 as Block
}

/// A public block that no other step has.
fn nonce(session: &biprime_session::Session) -> Block {
    first_block(session.hasher().update(b"nonce").finalize().as_bytes())
}

fn first_block(bytes: &[u8; 32]) -> Block {
    Block::from_le_bytes(bytes.as_chunks().0[0])
}
