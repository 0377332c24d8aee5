//! The back ends. Each takes this party's pieces of two factors to its pieces of their product.
//!
//! Each realises the functionality Mult: Figure 4.1 of Burkhardt, Damgård, Frederiksen, Ghosh and
//! Orlandi, "Improved Distributed RSA Key Generation Using the Miller-Rabin Test". See
//! `docs/protocols/multiplication.md`.

pub mod gilboa;
pub mod lattice;
pub mod replicated;
pub mod shamir;
pub mod verified;

use std::collections::BTreeMap;

use biprime_math::{Ring, Rng, Seed, Vector};
use biprime_session::{Party, Result, Session};
use futures_util::future::try_join_all;

/// The seeds that this party shares with each other party that multiplies.
#[derive(Default)]
pub struct PairSeeds(BTreeMap<Party, Seed>);

impl PairSeeds {
    /// Agrees on a seed for every pair among the first `count` parties.
    pub async fn agree(session: &Session, count: usize) -> Result<Self> {
        let me = session.me();
        let partners = Party::first(count).filter(|&party| party != me && me.index() < count);
        let seeds = partners.map(|party| async move {
            let pair = [me.min(party), me.max(party)];
            Ok((party, pair_step(session, party).agree_on_seed(&pair).await?))
        });
        try_join_all(seeds).await.map(|seeds| Self(seeds.into_iter().collect()))
    }

    /// This step's pseudorandom stream, which only this party and `party` can draw.
    pub fn rng(&self, session: &Session, party: Party) -> Rng {
        session.shared_rng(&self.0[&party])
    }

    /// Adds this party's piece of a fresh sharing of zero, so that `piece` tells nothing of how it
    /// was computed.
    ///
    /// This is pseudorandom secret sharing. With r_ij from the stream of parties i and j, party i
    /// adds α_i = Σ_(j < i) r_ij − Σ_(j > i) r_ij, so that Σα_i = 0.
    pub fn rerandomise(&self, session: &Session, ring: &Ring, piece: &mut Vector) {
        self.rerandomise_among(session, self.0.keys().copied(), ring, piece);
    }

    /// [`Self::rerandomise`], where only this party and its `partners` hold a piece.
    pub fn rerandomise_among(
        &self,
        session: &Session,
        partners: impl IntoIterator<Item = Party>,
        ring: &Ring,
        piece: &mut Vector,
    ) {
        for party in partners {
            let mask = ring.random(&mut self.rng(session, party), piece.len());
            if party < session.me() { ring.add(piece, &mask) } else { ring.sub(piece, &mask) }
        }
    }
}

/// The step of this party and `other`.
fn pair_step(session: &Session, other: Party) -> Session {
    let me = session.me();
    session.step(format!("{}-{}", me.min(other).number(), me.max(other).number()))
}
