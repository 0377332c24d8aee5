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

use biprime_math::{Ring, Seed, Vector};
use biprime_session::{Numbers, Party, Result, Session};

use crate::history::{Claim, History, Receipts};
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
    let assigned = assign_cross_terms(layout, x, y);
    let own = assigned.get(&session.me()).map(|pairs| {
        let sums = sums_of_right_pieces(y, pairs);
        let terms = terms(x, pairs, &sums);
        let mut sum = ring.sum_of_products(&terms);
        session.deviate(ring, &terms, &mut sum);
        sum
    });
    let dealers: Vec<Party> = assigned.into_keys().collect();
    let (z, receipts) = deal(session, layout, seeds, ring, x.len(), &dealers, own).await?;

    let mut history = History::union([x, y].map(|factor| factor.pieces().history()));
    let triple = [x, y, &z].map(|shared| shared.pieces().holding().clone());
    let id = session.hasher().finalize();
    history.push(Arc::new(Claim { id, ring: ring.clone(), triple, receipts }));
    Ok(z.with_history(history))
}

/// For each of the `masks` a, which all have the same pieces, one secret Σ a_i·y_i. It makes no claim:
/// only verification uses it, and settles it by the receipts.
pub async fn inner_products(
    session: &Session,
    layout: &Layout,
    seeds: &BTreeMap<usize, Seed>,
    masks: &[Shared],
    y: &Shared,
) -> Result<(Shared, Receipts)> {
    let ring = y.ring();
    let assigned = assign_cross_terms(layout, &masks[0], y);
    let own = assigned.get(&session.me()).map(|pairs| {
        let sums = sums_of_right_pieces(y, pairs);
        let each =
            Vec::from_iter(masks.iter().map(|a| ring.inner_product(&terms(a, pairs, &sums))));
        let mut all = Vector::concat(&Vec::from_iter(&each));
        session.deviate(ring, &[], &mut all);
        all
    });
    let dealers: Vec<Party> = assigned.into_keys().collect();
    deal(session, layout, seeds, ring, masks.len(), &dealers, own).await
}

/// Shares the sum of the `dealers`' t_d, of which `rest` starts as this party's.
async fn deal(
    session: &Session,
    layout: &Layout,
    seeds: &BTreeMap<usize, Seed>,
    ring: &Ring,
    len: usize,
    dealers: &[Party],
    mut rest: Option<Vector>,
) -> Result<(Shared, Receipts)> {
    let me = session.me();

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
    for &dealer in dealers {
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
    Ok((Shared::new(ring, Pieces::new(len, support, layout.held_by(me), take)), receipts))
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

/// For each piece x_a of this party's `pairs`, the sum Σ_b y_b that it is multiplied with.
fn sums_of_right_pieces(y: &Shared, pairs: &CrossTerms) -> Vec<Vector> {
    let add_up = |rights: &Vec<usize>| {
        let mut sum = held(y, rights[0]).clone();
        rights[1..].iter().for_each(|&right| y.ring().add(&mut sum, held(y, right)));
        sum
    };
    pairs.values().map(add_up).collect()
}

/// The terms of t_d = Σ_a x_a·(Σ_b y_b).
fn terms<'a>(
    x: &'a Shared,
    pairs: &CrossTerms,
    sums: &'a [Vector],
) -> Vec<(&'a Vector, &'a Vector)> {
    pairs.keys().map(|&left| held(x, left)).zip(sums).collect()
}

fn held(shared: &Shared, piece: usize) -> &Vector {
    shared.pieces().get(piece).expect("pairs go to their holders")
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
