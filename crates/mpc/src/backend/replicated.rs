//! Multiplication among three parties by replicated sharing, in one round.

use biprime_math::Vector;
use biprime_session::{Numbers, Party, Result, Session};
use futures_util::future::try_join;

use super::PairSeeds;
use crate::Shared;

/// Two of a secret's three components. Each component is known to one pair of parties.
struct Replicated {
    with_previous: Vector,
    with_next: Vector,
}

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

    // Three of the nine products of components; the other parties take the other six.
    let mut y_both = y.with_next;
    ring.add(&mut y_both, &y.with_previous);
    let mut piece =
        ring.sum_of_products(&[(&x.with_previous, &y_both), (&x.with_next, &y.with_previous)]);
    seeds.rerandomise(&session.step("zero"), ring, &mut piece);
    Ok(piece)
}

/// Each holder splits its piece into a mask, which the next party can draw too, and the rest,
/// which it sends to the previous party.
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
