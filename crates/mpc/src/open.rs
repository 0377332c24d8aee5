//! Every way in which pieces leave their holders.

use std::ops::Range;

use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Numbers, Party, Result, Session};

use crate::engine::Verified;
use crate::{Engine, Pieces, Shared};

/// The opened values that passed a public test.
pub struct Screened {
    /// Where they stand in the batch.
    pub indices: Vec<usize>,
    /// The values.
    pub values: Vector,
}

impl Engine {
    /// OpenAll. The pieces are shown too, so `x` must be a product that is used for nothing else,
    /// or hold one as a term.
    pub async fn open(&self, session: &Session, x: &Shared) -> Result<Vector> {
        let verified = self.verify(&session.step("verify"), x).await?;
        self.reveal(session, verified).await
    }

    async fn reveal(&self, session: &Session, verified: Verified<'_>) -> Result<Vector> {
        let x = verified.secrets();
        let pieces = self.publish(session, x.pieces(), x.ring().modulus()).await?;
        Ok(sum(x.ring(), x.len(), &pieces))
    }

    /// Shows every piece, of numbers below `bound`, to everyone. Returns them in order.
    pub async fn publish(&self, session: &Session, x: &Pieces, bound: &Nat) -> Result<Vec<Vector>> {
        x.held().for_each(|(_, piece)| session.broadcast(piece));
        let shape = Numbers { len: x.len(), below: bound };
        let mut all = Vec::with_capacity(x.count());
        for piece in x.support().iter() {
            all.push(match x.get(piece) {
                Some(own) => own.clone(),
                None => session.receive_broadcast(self.layout().holders(piece)[0], shape).await?,
            });
        }
        Ok(all)
    }

    /// Shows each party privately what `part` makes of every piece for it. Returns what this
    /// party was shown, which has the given `shape`, in the pieces' order.
    pub async fn distribute(
        &self,
        session: &Session,
        x: &Pieces,
        shape: Numbers<'_>,
        part: impl Fn(&Vector, Party) -> Vector + Send + Sync,
    ) -> Result<Vec<Vector>> {
        for (_, piece) in x.held() {
            session.others().for_each(|party| session.send(party, &part(piece, party)));
        }
        let mut all = Vec::with_capacity(x.count());
        for piece in x.support().iter() {
            all.push(match x.get(piece) {
                Some(own) => part(own, session.me()),
                None => session.receive(self.layout().holders(piece)[0], shape).await?,
            });
        }
        Ok(all)
    }

    /// Opens products, without verifying them, and keeps those that pass a public `test`.
    ///
    /// Each party opens and tests only its own part of the batch, and announces what passed.
    pub async fn screen(
        &self,
        session: &Session,
        x: &Shared,
        test: impl Fn(&Vector) -> Vec<bool> + Send,
    ) -> Result<Screened> {
        let (ring, parties) = (x.ring(), session.size());
        let part = |party: Party| -> Range<usize> {
            x.len() * party.index() / parties..x.len() * party.number() / parties
        };
        let shape = |len| Numbers { len, below: ring.modulus() };
        let len = part(session.me()).len();
        let slice = |piece: &Vector, party| piece.slice(part(party));
        let pieces = self.distribute(&session.step("open"), x.pieces(), shape(len), slice).await?;
        let opened = sum(ring, len, &pieces);

        let (verdicts_step, values_step) = (session.step("verdicts"), session.step("values"));
        let own_verdicts = test(&opened);
        let own_values = opened.select(&passed(&own_verdicts));
        verdicts_step.broadcast(&own_verdicts);
        values_step.broadcast(&own_values);

        let (mut verdicts, mut values) = (Vec::new(), Vec::new());
        for party in session.parties() {
            if party == session.me() {
                verdicts.extend(&own_verdicts);
                values.push(own_values.clone());
            } else {
                let theirs: Vec<bool> =
                    verdicts_step.receive_broadcast(party, part(party).len()).await?;
                values.push(
                    values_step.receive_broadcast(party, shape(passed(&theirs).len())).await?,
                );
                verdicts.extend(theirs);
            }
        }
        let values = Vector::concat(&values.iter().collect::<Vec<_>>());
        Ok(Screened { indices: passed(&verdicts), values })
    }
}

fn passed(verdicts: &[bool]) -> Vec<usize> {
    (0..verdicts.len()).filter(|&index| verdicts[index]).collect()
}

fn sum(ring: &Ring, len: usize, pieces: &[Vector]) -> Vector {
    let mut sum = ring.zeros(len);
    pieces.iter().for_each(|piece| ring.add(&mut sum, piece));
    sum
}
