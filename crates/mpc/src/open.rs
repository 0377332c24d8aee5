//! Every way in which pieces leave their holders.
//!
//! Opening is OpenAll in Burkhardt, Damgård, Frederiksen, Ghosh and Orlandi, "Improved Distributed
//! RSA Key Generation Using the Miller-Rabin Test". See "Opening" in
//! `docs/protocols/multiplication.md`, and `docs/protocols/active.md` for pieces with several
//! holders.

use biprime_math::{Nat, Vector};
use biprime_session::{Numbers, Party, Result, Session};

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
        let ring = x.ring();
        let mut sum = ring.zeros(x.len());
        self.show(session, x.pieces(), ring.modulus(), |piece| ring.add(&mut sum, piece)).await?;
        session.note_opened(|| sum.clone());
        Ok(sum)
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
        let mut all = Vec::with_capacity(x.count());
        self.show(session, x, bound, |piece| all.push(piece.clone())).await?;
        note_pieces(session, &all);
        Ok(all)
    }

    /// Shows every piece to everyone, and hands each to `take`, in order.
    async fn show(
        &self,
        session: &Session,
        x: &Pieces,
        bound: &Nat,
        mut take: impl FnMut(&Vector),
    ) -> Result<()> {
        let layout = self.layout();
        let shape = Numbers { len: x.len(), below: bound };
        for (piece, own) in x.held() {
            match layout.is_replicated() {
                true => self.send_piece(session, piece, own, self.strangers(session, piece)),
                false => session.broadcast(own),
            }
        }
        for piece in x.support().iter() {
            match x.get(piece) {
                Some(own) => take(own),
                None if layout.is_replicated() => {
                    take(&self.receive_piece(session, piece, shape).await?);
                }
                None => take(&session.receive_broadcast(layout.sender_of(piece), shape).await?),
            }
        }
        Ok(())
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
        for (piece, own) in x.held() {
            for party in self.strangers(session, piece) {
                self.send_piece(session, piece, &part(own, party), [party]);
            }
        }
        let mut all = Vec::with_capacity(x.count());
        for piece in x.support().iter() {
            all.push(match x.get(piece) {
                Some(own) => part(own, session.me()),
                None => self.receive_piece(session, piece, shape).await?,
            });
        }
        note_pieces(session, &all);
        Ok(all)
    }

    /// The parties that do not hold `piece`.
    fn strangers(&self, session: &Session, piece: usize) -> impl Iterator<Item = Party> {
        session.parties().filter(move |party| !self.layout().holders(piece).contains(party))
    }

    /// One holder of `piece` sends the `value`, and the others its hash.
    fn send_piece(
        &self,
        session: &Session,
        piece: usize,
        value: &Vector,
        recipients: impl IntoIterator<Item = Party>,
    ) {
        let step = session.step(format!("piece {piece}"));
        let digest = (self.layout().sender_of(piece) != session.me()).then(|| step.digest(value));
        for party in recipients {
            match &digest {
                Some(digest) => step.send(party, digest.as_bytes()),
                None => step.send(party, value),
            }
        }
    }

    /// Receives a value from one holder of `piece`, and checks it against the hash from each other
    /// holder. One holder is honest, so a value that passes is right.
    async fn receive_piece(
        &self,
        session: &Session,
        piece: usize,
        shape: Numbers<'_>,
    ) -> Result<Vector> {
        let session = session.step(format!("piece {piece}"));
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

/// Whoever is shown all `pieces` also knows their sum.
fn note_pieces(session: &Session, pieces: &[Vector]) {
    pieces.iter().for_each(|piece| session.note_opened(|| piece.clone()));
    let Some(first) = pieces.first() else { return };
    session.note_opened(|| {
        let mut sum = Vector::zeros(first.width() + 1, first.len());
        pieces.iter().for_each(|piece| sum.add_scaled(piece, &Nat::from(1)));
        sum
    });
}
