//! Every way in which pieces leave their holders.
//!
//! Opening is OpenAll in Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved Distributed
//! RSA Key Generation Using the Miller-Rabin Test". See "Opening" in
//! `docs/protocols/multiplication.md`, and `docs/protocols/active.md` for pieces with several
//! holders.

use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Numbers, Party, Result, Session};

use crate::history::History;
use crate::{Engine, Pieces, Shared, Verified};

impl Engine {
    /// Verifies the multiplications behind `x`, and opens x = Σx_k to everyone.
    ///
    /// Every piece x_k is shown too. So `x` must be a product that is used for nothing else, or
    /// hold one as a term: its pieces are then uniform but for their sum.
    pub async fn open(&self, session: &Session, x: &Shared) -> Result<Vector> {
        let verified = self.verify(&session.step("verify"), x).await?;
        self.reveal(session, verified).await
    }

    async fn reveal(&self, session: &Session, x: Verified) -> Result<Vector> {
        self.reveal_unverified(session, &x.into_secrets()).await
    }

    /// For verification itself, and for candidates that are discarded unless they are verified.
    pub(crate) async fn reveal_unverified(&self, session: &Session, x: &Shared) -> Result<Vector> {
        let pieces = self.publish_unverified(session, x.pieces(), x.ring().modulus()).await?;
        Ok(sum(x.ring(), x.len(), &pieces))
    }

    /// Shows every piece, of numbers below `bound`, to everyone. Returns them in order.
    ///
    /// # Panics
    /// If a multiplication behind `x` has not been verified.
    pub async fn publish(&self, session: &Session, x: &Pieces, bound: &Nat) -> Result<Vec<Vector>> {
        assert!(x.history().claims().is_empty(), "these pieces are not verified");
        self.publish_unverified(session, x, bound).await
    }

    /// [`Self::publish`], for candidates that are discarded unless they are verified later.
    pub async fn publish_unverified(
        &self,
        session: &Session,
        x: &Pieces,
        bound: &Nat,
    ) -> Result<Vec<Vector>> {
        let shape = Numbers { len: x.len(), below: bound };
        if self.layout().is_replicated() {
            let unverified = x.clone().with_history(History::default());
            return self.distribute(session, &unverified, shape, |piece, _| piece.clone()).await;
        }
        x.held().for_each(|(_, piece)| session.broadcast(piece));
        let mut all = Vec::with_capacity(x.count());
        for piece in x.support().iter() {
            all.push(match x.get(piece) {
                Some(own) => own.clone(),
                None => session.receive_broadcast(self.layout().sender_of(piece), shape).await?,
            });
        }
        Ok(all)
    }

    /// Shows each party privately what `part` makes of every piece for it. Returns what this
    /// party was shown, which has the given `shape`, in the pieces' order.
    ///
    /// One holder of each piece sends the part, and every other vouches for it with its hash.
    ///
    /// # Panics
    /// If a multiplication behind `x` has not been verified.
    pub async fn distribute(
        &self,
        session: &Session,
        x: &Pieces,
        shape: Numbers<'_>,
        part: impl Fn(&Vector, Party) -> Vector + Send + Sync,
    ) -> Result<Vec<Vector>> {
        assert!(x.history().claims().is_empty(), "these pieces are not verified");
        let layout = self.layout();
        let me = session.me();
        for (piece, own) in x.held() {
            let step = session.step(format!("piece {piece}"));
            for party in session.parties().filter(|party| !layout.holders(piece).contains(party)) {
                match (part(own, party), layout.sender_of(piece) == me) {
                    (part, true) => step.send(party, &part),
                    (part, false) => step.send(party, step.digest(&part).as_bytes()),
                }
            }
        }
        let mut all = Vec::with_capacity(x.count());
        for piece in x.support().iter() {
            all.push(match x.get(piece) {
                Some(own) => part(own, me),
                None => {
                    let step = session.step(format!("piece {piece}"));
                    self.receive_piece(&step, piece, shape).await?
                }
            });
        }
        Ok(all)
    }

    /// Receives a value from one holder of `piece`, and checks it against the hash from each other
    /// holder. One holder is honest, so a value that passes is right.
    async fn receive_piece(
        &self,
        session: &Session,
        piece: usize,
        shape: Numbers<'_>,
    ) -> Result<Vector> {
        let sender = self.layout().sender_of(piece);
        let value: Vector = session.receive(sender, shape).await?;
        let mut digest = None;
        for &witness in self.layout().holders(piece).iter().filter(|&&holder| holder != sender) {
            let vouched: [u8; 32] = session.receive(witness, ()).await?;
            if *digest.get_or_insert_with(|| session.digest(&value)) != vouched {
                return Err(session.blame([sender, witness], "two holders of a piece disagree"));
            }
        }
        Ok(value)
    }
}

pub(crate) fn sum(ring: &Ring, len: usize, pieces: &[Vector]) -> Vector {
    let mut sum = ring.zeros(len);
    pieces.iter().for_each(|piece| ring.add(&mut sum, piece));
    sum
}
