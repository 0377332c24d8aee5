//! Multiplication by oblivious transfer, which needs no honest majority.
//!
//! Each pair of parties shares the products of their pieces modulo small primes. If the ring is the
//! product of those primes, that is all. For any other ring they take so many primes that they
//! share the integer products, and each reduces its own share.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use biprime_math::{Nat, Residues, Ring, Vector, Wiped};
use biprime_ot::{Link, gilboa};
use biprime_session::{Party, Result, Session, lock};
use futures_util::future::try_join_all;

use super::{PairSeeds, pair_step};
use crate::Shared;

/// The primes' product exceeds a pair's integer product by this many bits.
const SLACK_BITS: usize = 128;

/// How many rings' primes are remembered.
const KNOWN_RINGS: usize = 8;

/// This party's links to the others that multiply.
#[derive(Default)]
pub struct Links {
    links: BTreeMap<Party, Link>,
    known: Mutex<Vec<(Ring, Arc<Residues>)>>,
}

impl Links {
    /// Links every pair among the first `count` parties.
    pub async fn connect(session: &Session, count: usize) -> Result<Self> {
        let me = session.me();
        let partners = Party::first(count).filter(|&party| party != me && me.index() < count);
        let links = partners.map(|party| async move {
            Link::connect(&pair_step(session, party), party).await.map(|link| (party, link))
        });
        Ok(Self { links: try_join_all(links).await?.into_iter().collect(), ..Self::default() })
    }

    pub fn check(&mut self) {
        self.links.values_mut().for_each(|link| *link = link.checked());
    }

    pub fn get(&self, party: Party) -> &Link {
        &self.links[&party]
    }

    fn residues(&self, ring: &Ring) -> Arc<Residues> {
        let mut known = lock(&self.known);
        if let Some((_, residues)) = known.iter().find(|(other, _)| other == ring) {
            return residues.clone();
        }
        let mut residues = Residues::covering(ring.modulus());
        if residues.ring() != ring {
            let product_bits = 2 * ring.modulus().bits() + 1;
            residues = Residues::covering(&Nat::power_of_two(product_bits + SLACK_BITS));
        }
        known.truncate(KNOWN_RINGS - 1);
        known.insert(0, (ring.clone(), Arc::new(residues)));
        known[0].1.clone()
    }
}

/// This party's piece of the product, which has only the pieces that either factor has.
pub async fn multiply(
    session: &Session,
    links: &Links,
    seeds: &PairSeeds,
    x: &Shared,
    y: &Shared,
) -> Result<Vector> {
    let ring = x.ring();
    let me = session.me();
    let residues = &links.residues(x.ring());
    let own =
        &[x, y].map(|factor| factor.pieces().get(me.index()).map(|piece| residues.split(piece)));
    let support = x.pieces().support().union(y.pieces().support());
    let partners: Vec<Party> = support.iter().map(Party::at).filter(|&party| party != me).collect();

    let share_with = |&partner: &Party| async move {
        // First the lower party's x times the higher one's y, then the converse.
        let order = if me < partner { [0, 1] } else { [1, 0] };
        let exists = |&side: &usize| [y, x][side].pieces().support().contains(partner.index());
        let factors: Vec<&[u16]> =
            order.into_iter().filter(exists).filter_map(|side| own[side].as_deref()).collect();
        let step = pair_step(session, partner);
        let shares = gilboa::multiply(
            &step,
            links.get(partner),
            residues.primes(),
            &Wiped::concat(&factors),
        )
        .await?;

        let terms = residues.join(&shares);
        let mut sum = residues.ring().zeros(x.len());
        for term in 0..factors.len() {
            residues.ring().add(&mut sum, &terms.slice(term * x.len()..(term + 1) * x.len()));
        }
        // Two uniform shares of a far smaller number add up to it plus the primes' product.
        let mut share = ring.reduce(&sum);
        if me < partner && !factors.is_empty() {
            ring.sub(&mut share, &ring.repeat(residues.ring().modulus(), x.len()));
        }
        Ok::<_, biprime_session::Error>(share)
    };
    let shares = try_join_all(partners.iter().map(share_with).collect::<Vec<_>>()).await?;

    let mut piece = ring.mul(&x.piece_or_zero(me.index()), &y.piece_or_zero(me.index()));
    shares.iter().for_each(|share| ring.add(&mut piece, share));
    seeds.rerandomise_among(&session.step("zero"), partners, ring, &mut piece);
    Ok(piece)
}
