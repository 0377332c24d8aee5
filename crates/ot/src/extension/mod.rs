//! OT extension: any number of OTs from 128, at four bytes each.
//!
//! This is Roy, "SoftSpokenOT: Quieter OT Extension from Small-Field Silent VOLE in the Minicrypt
//! Model", with the repetition code and k = 4. See "Extension" in `docs/protocols/ot.md`.
//!
//! The sender has a secret Δ of 128 bits, in 32 digits. For OT i with the choice c_i, the receiver
//! gets a row v_i and the sender w_i = v_i ⊕ c_i·Δ. [`trees`] sets up the keys, [`tile`] computes
//! the rows, and [`check`] catches a malicious receiver.

mod check;
mod tile;
mod trees;

use std::sync::Arc;

use biprime_math::{Seed, Wiped};
use biprime_session::{Party, Payload, Result, Session};
use futures_util::future::try_join;
use rayon::prelude::*;
use zeroize::Zeroizing;

use self::check::{Challenge, Response};
use self::tile::{COLUMNS, Column, RUN, TILE, TILE_BYTES, Tile, digest, pack};
use crate::cipher::{Bytes, Cipher};
use crate::{Block, nonce};

/// Tiles that one thread takes at least, so that its workspace pays.
const TASK_TILES: usize = 8;

/// The keys for OTs with one other party, in both directions. Cheap to clone.
///
/// After any error it must not be used again: a failed check tells the peer something of Δ.
#[derive(Clone)]
pub struct Link {
    peer: Party,
    keys: Arc<Keys>,
    is_checked: bool,
}

struct Keys {
    receiving: Vec<Cipher>,
    sending: Vec<Cipher>,
    delta: Zeroizing<Block>,
}

impl Link {
    /// No call takes more OTs, so that its message stays within 32 MiB.
    pub const MAX_OTS: usize = 1 << 23;

    /// Sets up both directions, in two rounds. OTs on this link need a semi-honest receiver.
    pub async fn connect(session: &Session, peer: Party) -> Result<Self> {
        let delta = Zeroizing::new(session.rng().block());
        let (receiving, sending) = try_join(
            trees::grow_as_receiver(&direction_step(session, session.me(), peer), peer),
            trees::puncture_as_sender(&direction_step(session, peer, session.me()), peer, &delta),
        )
        .await?;
        Ok(Self { peer, keys: Arc::new(Keys { receiving, sending, delta }), is_checked: false })
    }

    /// This link with OTs that withstand a malicious receiver, for two more rounds each time.
    pub fn checked(&self) -> Self {
        Self { is_checked: true, ..self.clone() }
    }

    pub(crate) fn expect_checked(&self) {
        assert!(self.is_checked, "this link trusts the receiver");
    }

    /// The other party.
    pub fn peer(&self) -> Party {
        self.peer
    }

    /// Two steps within `session`: one in which this party receives, and one in which it sends.
    pub fn directions(&self, session: &Session) -> [Session; 2] {
        [
            direction_step(session, session.me(), self.peer),
            direction_step(session, self.peer, session.me()),
        ]
    }

    /// Random OTs with these `choices`, each 0 or 1. For some OTs at a time, `keep` gets the index
    /// of the first and the chosen pads, and writes what is kept of each.
    ///
    /// The pad of OT i is H(i, v_i), for the correlation-robust hash H.
    pub async fn receive<T: Copy + Default + Send>(
        &self,
        session: &Session,
        choices: &[u8],
        keep: impl Fn(usize, &[Block], &mut [T]) + Sync,
    ) -> Result<Wiped<T>> {
        let batch = self.batch(session, choices.len());
        let keys = &self.keys.receiving;
        let mut padding_choices = [[0; 16]; TILE / 128];
        let mut rng = session.step("hide").rng();
        padding_choices.fill_with(|| rng.block().to_le_bytes());
        let padding_choices: Zeroizing<Column> = padding_choices.into();
        let column = |index: usize| {
            Zeroizing::new(choices.chunks(TILE).nth(index).map_or(*padding_choices, pack))
        };

        let mut kept = Wiped::zeros(choices.len());
        let mut matrix = Payload(vec![0; batch.tiles * TILE_BYTES]);
        let tiles = matrix.par_chunks_mut(TILE_BYTES).zip(tile_outputs(&mut kept)).enumerate();
        tiles.with_min_len(TASK_TILES).for_each_init(
            Tile::new,
            |tile, (index, (message, kept))| {
                tile.fill_as_receiver(keys, batch.counter(index), &column(index), message);
                batch.hash_runs(tile, index, [&0], kept, |start, [pads], kept| {
                    keep(start, pads, kept)
                });
            },
        );
        session.step("matrix").send_payload(self.peer, matrix);

        if self.is_checked {
            // Computing the columns again is faster than storing them.
            let challenge = Challenge::new(session.step("challenge").receive(self.peer, ()).await?);
            let digests = |tile: &mut Box<Tile>, index| {
                let choices = column(index);
                tile.fill_as_receiver(keys, batch.counter(index), &choices, &mut []);
                (digest(&challenge.inner, &*choices), tile.digests(&challenge.inner))
            };
            let tiles = (0..batch.tiles).into_par_iter().with_min_len(TASK_TILES);
            let (choices, tiles): (Vec<_>, Vec<_>) = tiles.map_init(Tile::new, digests).unzip();
            let response = challenge.respond(&Zeroizing::new(choices), &Zeroizing::new(tiles));
            session.step("response").send(self.peer, &response);
        }
        Ok(kept)
    }

    /// The other side of [`Self::receive`], where `keep` gets both pads of each OT. What it has
    /// written comes back only once the receiver has passed the check.
    ///
    /// The pads of OT i are H(i, w_i) and H(i, w_i ⊕ Δ).
    pub async fn send<T: Copy + Default + Send>(
        &self,
        session: &Session,
        count: usize,
        keep: impl Fn(usize, [&[Block]; 2], &mut [T]) + Sync,
    ) -> Result<Wiped<T>> {
        let batch = self.batch(session, count);
        let Keys { sending: keys, delta, .. } = &*self.keys;
        let matrix =
            session.step("matrix").receive_bytes(self.peer, batch.tiles * TILE_BYTES).await?;
        let challenge = self.is_checked.then(|| {
            let step = session.step("challenge");
            let seed: Seed = step.rng().seed();
            step.send(self.peer, &seed);
            Challenge::new(seed)
        });

        let mut kept = Wiped::zeros(count);
        let work = |tile: &mut Box<Tile>, (index, (message, kept))| {
            tile.fill_as_sender(keys, batch.counter(index), delta, message);
            batch.hash_runs(tile, index, [&0, delta], kept, &keep);
            challenge.as_ref().map(|challenge| Box::new(tile.digests(&challenge.inner)))
        };
        let tiles = matrix.par_chunks(TILE_BYTES).zip(tile_outputs(&mut kept)).enumerate();
        let digests: Vec<_> = tiles.with_min_len(TASK_TILES).map_init(Tile::new, work).collect();
        drop(matrix);

        if let Some(challenge) = challenge {
            let digests: Zeroizing<Vec<[Bytes; COLUMNS]>> =
                digests.into_iter().flatten().map(|digests| *digests).collect::<Vec<_>>().into();
            let response: Response = session.step("response").receive(self.peer, ()).await?;
            if !challenge.accepts(&response, &digests, delta) {
                return Err(session.blame([self.peer], "its choices in the OTs are inconsistent"));
            }
        }
        Ok(kept)
    }

    /// [`Self::receive`], keeping the pads themselves.
    pub async fn receive_pads(&self, session: &Session, choices: &[u8]) -> Result<Wiped<Block>> {
        self.receive(session, choices, |_, pads, kept| kept.copy_from_slice(pads)).await
    }

    /// [`Self::send`], keeping the pads themselves.
    pub async fn send_pairs(&self, session: &Session, count: usize) -> Result<Wiped<[Block; 2]>> {
        let keep = |_, [zero, one]: [&[Block]; 2], kept: &mut [[Block; 2]]| {
            for (pair, (&zero, &one)) in kept.iter_mut().zip(zero.iter().zip(one)) {
                *pair = [zero, one];
            }
        };
        self.send(session, count, keep).await
    }

    fn batch(&self, session: &Session, count: usize) -> Batch {
        assert!(count <= Self::MAX_OTS, "there are too many OTs for one message");
        Batch { nonce: nonce(session), tiles: count.div_ceil(TILE) + usize::from(self.is_checked) }
    }
}

/// The OTs of one step. Its nonce keeps their streams and hashes apart from all others.
struct Batch {
    nonce: Block,
    tiles: usize,
}

impl Batch {
    fn counter(&self, tile: usize) -> Block {
        self.nonce.wrapping_add((tile * TILE) as Block)
    }

    /// Hashes the rows of the tile at `index` into pads, run by run.
    fn hash_runs<T, const SIDES: usize>(
        &self,
        tile: &mut Tile,
        index: usize,
        offsets: [&Block; SIDES],
        kept: &mut [T],
        keep: impl Fn(usize, [&[Block]; SIDES], &mut [T]),
    ) {
        for (run, kept) in kept.chunks_mut(RUN).enumerate() {
            let pads =
                tile.pads(run, self.counter(index).wrapping_add((run * RUN) as Block), offsets);
            keep(index * TILE + run * RUN, pads.map(|pads| &pads[..kept.len()]), kept);
        }
    }
}

/// Each tile's part of `kept`, and an empty part for the tile that pads the consistency check.
fn tile_outputs<T: Send>(kept: &mut [T]) -> Vec<&mut [T]> {
    kept.chunks_mut(TILE).chain([&mut [][..]]).collect()
}

fn direction_step(session: &Session, receiver: Party, sender: Party) -> Session {
    session.step(format!("{} from {}", receiver.number(), sender.number()))
}
