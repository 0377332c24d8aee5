//! Replicated multiplication in one round, where every piece has t + 1 holders among 2t + 1
//! parties.
//!
//! A malicious party can add an error to a product, or make the holders of a piece disagree. So the
//! result carries a claim, which [`crate::verify`] checks.
//!
//! Each step is done by several parties, as in the compiler of section 6.1 of Burkhardt, Damgård,
//! Frederiksen, Ghosh and Orlandi, "Improved Distributed RSA Key Generation Using the Miller-Rabin
//! Test". This form of it is the project's own: see "Multiply" in `docs/protocols/active.md`.

use std::collections::BTreeMap;
use std::sync::Arc;

use biprime_math::{Seed, Vector};
use biprime_session::{Numbers, Party, Result, Session};

use crate::history::{Claim, History};
use crate::layout::PieceSet;
use crate::{Layout, Pieces, Shared};

/// This party's pieces of z = xy, with the claim that they are right.
///
/// Each cross term x_a·y_b goes to one party that holds both pieces. Such a *dealer* d splits the
/// sum t_d of its terms over the pieces k that it holds. For every k but its [own
/// piece](Layout::own_piece), t_dk is a mask from the seed of piece k. For its own piece, t_dk is
/// the *rest*, t_d less those masks, which it sends to the other holders. Then z_k = Σ_d t_dk.
pub async fn multiply(
    session: &Session,
    layout: &Layout,
    seeds: &BTreeMap<usize, Seed>,
    x: &Shared,
    y: &Shared,
) -> Result<Shared> {
    let ring = x.ring();
    let len = x.len();
    let me = session.me();
    let assigned = assign_cross_terms(layout, x, y);
    let dealers: Vec<Party> = assigned.keys().copied().collect();
    let mut rest = assigned.get(&me).map(|terms| sum_cross_terms(session, x, y, terms));

    // The masks, which all holders of a piece draw alike.
    let mut held = BTreeMap::new();
    for (&piece, seed) in seeds {
        let mut sum = ring.zeros(len);
        let has_mask_in_piece = |dealer: &&Party| {
            layout.holders(piece).contains(dealer) && layout.own_piece(**dealer) != piece
        };
        let mut rng = None;
        for &dealer in dealers.iter().filter(has_mask_in_piece) {
            let mask = ring.random(rng.get_or_insert_with(|| session.shared_rng(seed)), len);
            ring.add(&mut sum, &mask);
            rest.iter_mut().filter(|_| dealer == me).for_each(|rest| ring.sub(rest, &mask));
        }
        held.insert(piece, sum);
    }
    if let Some(rest) = &rest {
        let others = layout.holders(layout.own_piece(me)).iter().filter(|&&holder| holder != me);
        others.for_each(|&holder| session.send(holder, rest));
    }

    // The rests, which their dealers send.
    let mut receipts = BTreeMap::new();
    for &dealer in &dealers {
        let Some(sum) = held.get_mut(&layout.own_piece(dealer)) else { continue };
        let theirs = match rest.take_if(|_| dealer == me) {
            Some(own) => own,
            None => session.receive(dealer, Numbers { len, below: ring.modulus() }).await?,
        };
        ring.add(sum, &theirs);
        receipts.insert(dealer, session.digest(&theirs));
    }

    let support =
        dealers.iter().fold(PieceSet::first(0), |all, &dealer| all.union(layout.held_by(dealer)));
    let take = |piece| held.remove(&piece).expect("this party holds it");
    let z = Shared::new(ring, Pieces::new(len, support, layout.held_by(me), take));

    let mut history = History::union([x, y].map(|factor| factor.pieces().history()));
    let triple = [x, y, &z].map(|shared| shared.pieces().holding().clone());
    let id = session.hasher().finalize();
    history.push(Arc::new(Claim { id, ring: ring.clone(), triple, receipts }));
    Ok(z.with_history(history))
}

/// For each piece of x, the pieces of y that one party multiplies it with.
type CrossTerms = BTreeMap<usize, Vec<usize>>;

/// Gives every pair of pieces to one of the parties that hold both.
fn assign_cross_terms(layout: &Layout, x: &Shared, y: &Shared) -> BTreeMap<Party, CrossTerms> {
    let mut pairs: BTreeMap<Party, CrossTerms> = BTreeMap::new();
    for left in x.pieces().support().iter() {
        // Starting elsewhere for each piece spreads the work.
        let holders =
            layout.holders(left).iter().cycle().skip(left).take(layout.holders(left).len());
        for right in y.pieces().support().iter() {
            let common = holders.clone().find(|holder| layout.holders(right).contains(holder));
            let party = *common.expect("two majorities meet");
            pairs.entry(party).or_default().entry(left).or_default().push(right);
        }
    }
    pairs
}

/// t_d = Σ_a x_a·(Σ_b y_b), over the pairs of pieces a, b that were assigned to this party.
fn sum_cross_terms(session: &Session, x: &Shared, y: &Shared, pairs: &CrossTerms) -> Vector {
    fn piece(shared: &Shared, piece: usize) -> &Vector {
        shared.pieces().get(piece).expect("pairs go to their holders")
    }
    let ring = x.ring();
    let add_up = |rights: &Vec<usize>| {
        let mut sum = piece(y, rights[0]).clone();
        rights[1..].iter().for_each(|&right| ring.add(&mut sum, piece(y, right)));
        sum
    };
    let sums: Vec<Vector> = pairs.values().map(add_up).collect();
    let terms: Vec<_> = pairs.keys().map(|&left| piece(x, left)).zip(&sums).collect();
    let mut sum = ring.sum_of_products(&terms);
    session.deviate(ring, &terms, &mut sum);
    sum
}

/// Agrees on each held piece's seed with its other holders, and checks that all have the same.
pub async fn agree_on_seeds(session: &Session, layout: &Layout) -> Result<BTreeMap<usize, Seed>> {
    let agree = |piece: usize| async move {
        let session = session.step(piece);
        let holders = layout.holders(piece);
        let others = || holders.iter().copied().filter(|&holder| holder != session.me());
        let seed = session.step("parts").agree_on_seed(holders).await?;

        let compare = session.step("compare");
        let digest: [u8; 32] = compare.digest(&seed).into();
        others().for_each(|holder| compare.send(holder, &digest));
        for holder in others() {
            if compare.receive::<[u8; 32]>(holder, ()).await? != digest {
                return Err(compare.blame(others(), "the holders of a piece have different seeds"));
            }
        }
        Ok((piece, seed))
    };
    let all: Vec<_> = layout.held_by(session.me()).iter().map(agree).collect();
    Ok(futures_util::future::try_join_all(all).await?.into_iter().collect())
}
