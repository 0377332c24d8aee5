//! Multiplication among three parties by replicated sharing, in one round, against one semi-honest
//! party.
//!
//! The product is the standard one, as in section 2.4 of Ohara, Watanabe, Iwamoto and Ohta,
//! "Multi-Party Computation for Modular Exponentiation Based on Replicated Secret Sharing". See
//! "Replicated sharing" in `docs/protocols/multiplication.md`. Parties' indices are modulo 3.

use biprime_math::Vector;
use biprime_session::{Numbers, Party, Result, Session};
use futures_util::future::try_join;

use super::PairSeeds;
use crate::Shared;

/// Two of a secret's three components. Each component is known to one pair of parties.
struct Replicated {
    /// Component i, at party i.
    with_previous: Vector,
    /// Component i + 1.
    with_next: Vector,
}

/// This party's piece of xy. For the components x_i and y_i that [`replicate`] gives, party i takes
/// three of the nine products:
///
/// ```text
/// z_i = x_i·y_i + x_i·y_(i+1) + x_(i+1)·y_i + α_i,  where Σα_i = 0
/// ```
pub async fn multiply(
    session: &Session,
    seeds: &PairSeeds,
    x: &Shared,
    y: &Shared,
) -> Result<Vector> {
    let ring = x.ring();
    let left = session.step("x");
    let right = session.step("y");
    let (x, y) = try_join(replicate(&left, seeds, x), replicate(&right, seeds, y)).await?;

    let mut y_both = y.with_next;
    ring.add(&mut y_both, &y.with_previous);
    let mut piece =
        ring.sum_of_products(&[(&x.with_previous, &y_both), (&x.with_next, &y.with_previous)]);
    seeds.rerandomise(&session.step("zero"), ring, &mut piece);
    Ok(piece)
}

/// Turns additive pieces p_i into replicated components with the same sum.
///
/// Party i draws a mask m_i, which party i + 1 can draw too, and sends p_i − m_i to party i − 1.
/// Both of those then know x_i = p_i − m_i + m_(i−1). For a piece that does not exist, p_i and m_i
/// are zero and nothing is sent.
async fn replicate(session: &Session, seeds: &PairSeeds, x: &Shared) -> Result<Replicated> {
    let ring = x.ring();
    let len = x.len();
    let me = session.me().index();
    let next = Party::at((me + 1) % 3);
    let previous = Party::at((me + 2) % 3);
    let has_piece = |party: Party| x.pieces().support().contains(party.index());

    let mut with_previous = x.piece_or_zero(me);
    let mut with_next = ring.zeros(len);
    if has_piece(session.me()) {
        with_next = ring.random(&mut seeds.rng(session, next), len);
        ring.sub(&mut with_previous, &with_next);
        session.send(previous, &with_previous);
    }
    if has_piece(previous) {
        ring.add(&mut with_previous, &ring.random(&mut seeds.rng(session, previous), len));
    }
    if has_piece(next) {
        let rest = session.receive(next, Numbers { len, below: ring.modulus() }).await?;
        ring.add(&mut with_next, &rest);
    }
    Ok(Replicated { with_previous, with_next })
}
