//! The one interface to randomness and multiplication, whatever the back end.
//!
//! It has Mult and Random-sample: Figures 4.1 and 4.2 of Burkhardt, Damgård, Frederiksen, Ghosh and
//! Orlandi, "Improved Distributed RSA Key Generation Using the Miller-Rabin Test". See
//! `docs/protocols/multiplication.md`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};

use biprime_math::{Nat, Residues, Ring, Rng, Seed, Vector, prime_rings_above};
use biprime_ot::Link;
use biprime_session::{Error, Numbers, Party, Result, Session};
use futures_util::future::try_join;

use crate::backend::gilboa::{self, Links};
use crate::backend::{PairSeeds, lattice, replicated, shamir, verified};
use crate::layout::PieceSet;
use crate::{Form, Layout, Pieces, Scheme, Shared};

/// Roughly the most that all parties together send or keep for one batch.
const BATCH_BYTES: usize = 256 << 20;

/// One party's means to compute on shared numbers. Every party makes the same calls.
pub struct Engine {
    pub(crate) scheme: Scheme,
    layout: Layout,
    /// The pieces that this party holds.
    mine: PieceSet,
    /// All randomness of a piece comes from its seed, so all its holders draw alike.
    pub(crate) piece_seeds: BTreeMap<usize, Seed>,
    pair_seeds: PairSeeds,
    links: Links,
    /// Where public coins come from, unless they must be tossed each time.
    public_seed: Option<Seed>,
    coins_drawn: AtomicU64,
    multiplications: AtomicU64,
    /// The form that the caller asked for, if any.
    pub(crate) form: Option<Form>,
}

impl Engine {
    /// Agrees on seeds: in one round, or in two against malicious parties. Links for OT take two
    /// more.
    ///
    /// # Panics
    /// If the session has too few parties for `scheme`.
    pub async fn start(session: &Session, scheme: Scheme) -> Result<Self> {
        let layout = scheme.layout();
        assert!(session.size() >= layout.holding_parties().count(), "there are too few parties");
        let mine = layout.held_by(session.me());
        let (piece_seeds, pair_seeds, public_seed) = if layout.is_replicated() {
            (verified::agree_on_seeds(session, &layout).await?, PairSeeds::default(), None)
        } else {
            let everyone: Vec<Party> = session.parties().collect();
            let (public_seed, pair_seeds) = try_join(
                session.step("public").agree_on_seed(&everyone),
                PairSeeds::agree(&session.step("pairs"), layout.pieces()),
            )
            .await?;
            let own = mine.iter().map(|piece| (piece, session.step(piece).rng().seed()));
            (own.collect(), pair_seeds, Some(public_seed))
        };
        let links = match scheme {
            Scheme::Gilboa { .. } => {
                Links::connect(&session.step("links"), layout.pieces()).await?
            }
            Scheme::Replicated
            | Scheme::Shamir { .. }
            | Scheme::Verified { .. }
            | Scheme::Lattice { .. } => Links::default(),
        };
        Ok(Self {
            scheme,
            layout,
            mine,
            piece_seeds,
            pair_seeds,
            links,
            public_seed,
            coins_drawn: AtomicU64::new(0),
            multiplications: AtomicU64::new(0),
            form: None,
        })
    }

    /// Takes [`Self::coins`] from `seed`, which must be drawn after all secrets are fixed.
    /// Verification still tosses its own.
    pub fn with_coins(self, seed: Seed) -> Self {
        Self { public_seed: Some(seed), ..self }
    }

    /// Runs the consistency check in every OT. One unchecked OT would give a malicious receiver the
    /// keys of them all.
    pub fn with_checked_links(mut self) -> Self {
        self.links.enable_consistency_check();
        self
    }

    /// Uses this form for products of many factors. With `None`, [`Self::form`] picks the faster.
    pub fn with_form(self, form: Option<Form>) -> Self {
        Self { form, ..self }
    }

    /// Who holds which piece.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The size of the largest coalition that learns nothing.
    pub fn threshold(&self) -> usize {
        self.scheme.threshold()
    }

    /// The link for oblivious transfer with `party`.
    ///
    /// # Panics
    /// Unless both multiply by [`Scheme::Gilboa`].
    pub fn link(&self, party: Party) -> &Link {
        self.links.get(party)
    }

    /// A ring with a modulus above `bound`, in which multiplying is cheap.
    pub fn ring_above(&self, bound: &Nat) -> Ring {
        match self.scheme {
            Scheme::Gilboa { .. } => Residues::covering(&(bound + 1)).ring().clone(),
            Scheme::Replicated
            | Scheme::Shamir { .. }
            | Scheme::Verified { .. }
            | Scheme::Lattice { .. } => prime_rings_above(bound)[0].clone(),
        }
    }

    /// An error for `what` happened, which any other party that holds pieces could have caused.
    pub fn blame(&self, session: &Session, what: impl Display) -> Error {
        session.blame(self.layout.holding_parties().filter(|&party| party != session.me()), what)
    }

    /// How many single products have been computed.
    pub fn multiplications(&self) -> u64 {
        self.multiplications.load(Ordering::Relaxed)
    }

    /// How many items to put in one batch at most, if each takes `factors` numbers of `bits` bits
    /// into multiplications at once.
    pub fn batch_limit(&self, factors: usize, bits: usize) -> usize {
        let copies = match self.scheme {
            Scheme::Verified { threshold } => self.layout.pieces() * (threshold + 1),
            // Every bit of a factor takes an OT with each other party.
            Scheme::Gilboa { threshold } => 128 * threshold,
            Scheme::Lattice { .. } => 64 * self.layout.pieces(),
            Scheme::Replicated | Scheme::Shamir { .. } => self.layout.pieces().pow(2),
        };
        (BATCH_BYTES / (factors * copies * 8 * bits.div_ceil(64))).max(1)
    }

    /// Fresh secrets whose pieces are given: `piece` is asked for each that this party holds.
    pub fn input(&self, len: usize, piece: impl FnMut(usize) -> Vector) -> Pieces {
        Pieces::new(len, PieceSet::first(self.layout.fresh_pieces()), self.mine, piece)
    }

    /// Fresh secrets: `draw` makes each piece from that piece's own randomness.
    pub fn sample(
        &self,
        session: &Session,
        len: usize,
        mut draw: impl FnMut(usize, &mut Rng) -> Vector,
    ) -> Pieces {
        self.input(len, |piece| draw(piece, &mut session.shared_rng(&self.piece_seeds[&piece])))
    }

    /// Random-sample, Figure 4.2: r = Σr_k, with each piece r_k uniform in the ring and drawn from
    /// that piece's seed. It takes no message.
    pub fn random(&self, session: &Session, ring: &Ring, len: usize) -> Shared {
        Shared::new(ring, self.sample(session, len, |_, rng| ring.random(rng, len)))
    }

    /// Public randomness that no party chose, and that no secret made so far depends on. It comes
    /// from the public seed if there is one, and from a coin toss otherwise.
    ///
    /// Calls are counted, so two steps must not ask for it concurrently.
    pub async fn coins(&self, session: &Session) -> Result<Rng> {
        match &self.public_seed {
            Some(seed) => {
                let count = self.coins_drawn.fetch_add(1, Ordering::Relaxed);
                Ok(Rng::new(seed.derive(&count.to_le_bytes())))
            }
            None => self.toss(session).await,
        }
    }

    /// Mult, Figure 4.1: fresh random pieces z_k with Σz_k = (Σx_k)(Σy_k), modulo any number. Each
    /// module of `backend` gives its formula for z_k.
    pub async fn multiply(&self, session: &Session, x: &Shared, y: &Shared) -> Result<Shared> {
        assert!(x.ring() == y.ring() && x.len() == y.len(), "the batches differ");
        self.multiplications.fetch_add(x.len() as u64, Ordering::Relaxed);
        let support = match self.scheme {
            Scheme::Gilboa { .. } => x.pieces().support().union(y.pieces().support()),
            Scheme::Replicated
            | Scheme::Shamir { .. }
            | Scheme::Verified { .. }
            | Scheme::Lattice { .. } => PieceSet::first(self.layout.pieces()),
        };
        let holds_no_piece = self.mine.intersection(support).len() == 0;
        let seeds = &self.pair_seeds;
        let mut piece = match self.scheme {
            Scheme::Verified { .. } => {
                return verified::multiply(session, &self.layout, &self.piece_seeds, x, y).await;
            }
            Scheme::Replicated
            | Scheme::Shamir { .. }
            | Scheme::Gilboa { .. }
            | Scheme::Lattice { .. }
                if holds_no_piece =>
            {
                None
            }
            Scheme::Replicated => Some(replicated::multiply(session, seeds, x, y).await?),
            Scheme::Shamir { threshold } => {
                Some(shamir::multiply(session, seeds, threshold, x, y).await?)
            }
            Scheme::Gilboa { .. } => {
                Some(gilboa::multiply(session, &self.links, seeds, x, y).await?)
            }
            Scheme::Lattice { .. } => {
                let holders: Vec<Party> = self.layout.holding_parties().collect();
                let [left, right] = [x, y].map(|all| all.piece_or_zero(session.me().index()));
                Some(lattice::multiply(&session.among(&holders), x.ring(), &left, &right).await?)
            }
        };
        let own = |_| piece.take().expect("a party holds one piece");
        Ok(Shared::new(x.ring(), Pieces::new(x.len(), support, self.mine, own)))
    }

    /// Gives a product exactly the f pieces of a fresh secret, in at most one round.
    ///
    /// The holder of piece k + f sends it to the holder of piece k, who keeps z_k + z_(k+f). A
    /// coalition still misses some piece z_k with k < f, and that is uniform.
    pub async fn compact(&self, session: &Session, product: Shared) -> Result<Shared> {
        let ring = product.ring();
        let len = product.len();
        let fresh = self.layout.fresh_pieces();
        if fresh == self.layout.pieces() {
            return Ok(&product + &Shared::new(ring, self.input(len, |_| ring.zeros(len))));
        }
        let me = session.me().index();
        let mut piece = product.piece_or_zero(me);
        if me < fresh && product.pieces().support().contains(me + fresh) {
            let shape = Numbers { len, below: ring.modulus() };
            ring.add(&mut piece, &session.receive(Party::at(me + fresh), shape).await?);
        } else if me >= fresh && product.pieces().get(me).is_some() {
            session.send(Party::at(me - fresh), &piece);
        }
        Ok(Shared::new(ring, self.input(len, |_| piece.clone())))
    }
}
