//! Multiplication by oblivious transfer, against semi-honest parties and with no honest majority.
//!
//! Each pair of parties shares the products of their pieces modulo small primes, by the method of
//! Gilboa, "Two Party RSA Key Generation". If the ring's modulus is the product Q of those primes,
//! that is all. For any other ring they take so many primes that they share the integer products,
//! and each reduces its own share. That step is this project's own: see "Oblivious transfer" in
//! `docs/protocols/multiplication.md`.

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
const CACHED_RINGS: usize = 8;

/// This party's links to the others that multiply.
#[derive(Default)]
pub struct Links {
    links: BTreeMap<Party, Link>,
    cached_primes: Mutex<Vec<(Ring, Arc<Residues>)>>,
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

    /// Makes every later OT withstand a malicious receiver.
    pub fn enable_consistency_check(&mut self) {
        self.links.values_mut().for_each(|link| *link = link.checked());
    }

    pub fn get(&self, party: Party) -> &Link {
        &self.links[&party]
    }

    /// The primes to multiply modulo: those of `ring` if its modulus A is the product of the first
    /// odd primes, and otherwise enough for Q > 2^128·2A².
    fn residues(&self, ring: &Ring) -> Arc<Residues> {
        let mut cached_primes = lock(&self.cached_primes);
        if let Some((_, residues)) = cached_primes.iter().find(|(other, _)| other == ring) {
            return residues.clone();
        }
        let mut residues = Residues::covering(ring.modulus());
        if residues.ring() != ring {
            let product_bits = 2 * ring.modulus().bits() + 1;
            residues = Residues::covering(&Nat::power_of_two(product_bits + SLACK_BITS));
        }
        cached_primes.truncate(CACHED_RINGS - 1);
        cached_primes.insert(0, (ring.clone(), Arc::new(residues)));
        cached_primes[0].1.clone()
    }
}

/// This party's piece of the product, which has only the pieces that either factor has.
///
/// Each pair i, j gets shares with s_ij + s_ji = x_i·y_j + x_j·y_i in the ring. Party i's piece is
/// z_i = x_i·y_i + Σ_j s_ij + α_i, where Σα_i = 0.
///
/// The shares are first uniform modulo Q. Unless Q is the ring's modulus, it is 2^128 times the
/// cross terms, so the shares add up to those plus Q over the integers, but for a chance of 2^−128.
pub async fn multiply(
    session: &Session,
    links: &Links,
    seeds: &PairSeeds,
    x: &Shared,
    y: &Shared,
) -> Result<Vector> {
    let ring = x.ring();
    let me = session.me();
    let residues = &links.residues(ring);
    let split =
        |factor: &Shared| factor.pieces().get(me.index()).map(|piece| residues.split(piece));
    let own = &[x, y].map(split);
    let support = x.pieces().support().union(y.pieces().support());
    let partners: Vec<Party> = support.iter().map(Party::at).filter(|&party| party != me).collect();

    let share_with = |&partner: &Party| async move {
        // First the lower party's x times the higher one's y, then the converse.
        let order = if me < partner { [0, 1] } else { [1, 0] };
        let partner_has_cofactor =
            |&side: &usize| [y, x][side].pieces().support().contains(partner.index());
        let factors: Vec<&[u16]> = order
            .into_iter()
            .filter(partner_has_cofactor)
            .filter_map(|side| own[side].as_deref())
            .collect();
        let step = pair_step(session, partner);
        let link = links.get(partner);
        let shares =
            gilboa::multiply(&step, link, residues.primes(), &Wiped::concat(&factors)).await?;

        let terms = residues.join(&shares);
        let mut sum = residues.ring().zeros(x.len());
        for term in 0..factors.len() {
            residues.ring().add(&mut sum, &terms.slice(term * x.len()..(term + 1) * x.len()));
        }
        // The pair's shares add up to their cross terms plus Q, so one of them subtracts Q.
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
