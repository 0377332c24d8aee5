//! What parties do together: echo broadcast, coin tossing, barriers and common seeds.
//!
//! Echo broadcast is the broadcast with abort of Goldwasser and Lindell, "Secure Multi-Party
//! Computation without Agreement". Here one echo, of hashes, covers all broadcasts since the last.
//! Coin tossing is by commitment and opening, as in Blum, "Coin Flipping by Telephone".
//!
//! H is the hash of the step in question, [`Session::hasher`].

use std::mem::take;

use biprime_math::Seed;
use zeroize::Zeroizing;

use crate::{Message, Party, Result, Session, SharedPayload};

/// One message from each party, which is fixed but still hidden.
pub struct Committed<M> {
    session: Session,
    mine: M,
    salt: Seed,
    commitments: Vec<[u8; 32]>,
}

impl<M: Message> Committed<M> {
    /// Every party's message, each of the `shape` for that party.
    pub async fn open<'a>(self, shape: impl Fn(Party) -> M::Shape<'a>) -> Result<Vec<M>> {
        let Self { session, mine, salt, commitments } = self;
        let open = session.step("open");
        open.broadcast(&mine);
        let salts = session.step("salt").exchange(salt, ()).await?;
        let mut messages = Vec::with_capacity(session.size());
        for party in session.others() {
            let message: M = open.receive_broadcast(party, shape(party)).await?;
            if session.commitment(party, &salts[party.index()], &message)
                != commitments[party.index()]
            {
                return Err(session.blame([party], "it opened something else than it committed to"));
            }
            messages.push(message);
        }
        messages.insert(session.me().index(), mine);
        Ok(messages)
    }
}

impl Session {
    /// Sends `message` to all others. [`Self::confirm_broadcasts`] checks that all got the same.
    pub fn broadcast(&self, message: &impl Message) {
        self.broadcast_payload(&message.encode().into());
    }

    pub(crate) fn broadcast_payload(&self, payload: &SharedPayload) {
        self.note_broadcast(self.me(), payload);
        self.others().for_each(|party| self.send_payload(party, payload.clone()));
    }

    /// Waits for this step's broadcast from `from`. Every other party must take it.
    pub async fn receive_broadcast<M: Message>(
        &self,
        from: Party,
        shape: M::Shape<'_>,
    ) -> Result<M> {
        self.decode(from, &self.receive_broadcast_payload(from).await?, shape)
    }

    pub(crate) async fn receive_broadcast_payload(&self, from: Party) -> Result<SharedPayload> {
        let payload = self.receive_shared(from).await?;
        self.note_broadcast(from, &payload);
        Ok(payload)
    }

    /// Everybody broadcasts one message of the same shape. Returns them all, in the parties' order.
    pub async fn exchange<M: Message + Clone>(
        &self,
        mine: M,
        shape: M::Shape<'_>,
    ) -> Result<Vec<M>> {
        self.broadcast(&mine);
        let mut all = Vec::with_capacity(self.size());
        for party in self.others() {
            all.push(self.receive_broadcast(party, shape).await?);
        }
        all.insert(self.me().index(), mine);
        Ok(all)
    }

    /// [`Self::exchange`] in two rounds, in which no party can let its message depend on another's:
    /// all commit, and then all open. Party i commits to m with Hᵢ(salt ‖ m), for a fresh salt and
    /// the hash Hᵢ of the step named i.
    pub async fn exchange_committed<M: Message + Clone>(
        &self,
        mine: M,
        shape: M::Shape<'_>,
    ) -> Result<Vec<M>> {
        self.commit(mine).await?.open(|_| shape).await
    }

    /// The first round of that. A party may have given others different commitments, unless
    /// [`Self::confirm_broadcasts`] comes before the opening.
    pub async fn commit<M: Message>(&self, mine: M) -> Result<Committed<M>> {
        let salt = self.step("salt").rng().seed();
        let commitments =
            self.step("commit").exchange(self.commitment(self.me(), &salt, &mine), ()).await?;
        Ok(Committed { session: self.clone(), mine, salt, commitments })
    }

    /// With the party's number in it, a commitment cannot be copied.
    fn commitment(&self, party: Party, salt: &Seed, message: &impl Message) -> [u8; 32] {
        let mut hasher = self.step(party.number()).hasher();
        hasher.update(salt.as_bytes()).update(&message.encode()).finalize().into()
    }

    /// Coin tossing, in two rounds: a public seed that is uniform if any party is honest. It is
    /// H(r₁ ‖ … ‖ rₙ), where party i has committed to a random rᵢ. A malicious party can see the
    /// seed first, and then abort.
    pub async fn toss(&self) -> Result<Seed> {
        let mut hasher = self.hasher();
        for part in self.exchange_committed(self.rng().seed(), ()).await? {
            hasher.update(part.as_bytes());
        }
        Ok(Seed::from_bytes(hasher.finalize().into()))
    }

    /// The echo round: checks that every broadcast so far was the same for everyone.
    ///
    /// For each sender, every party sends all others H(tag₁ ‖ BLAKE3(m₁) ‖ tag₂ ‖ BLAKE3(m₂) ‖ …),
    /// over that sender's broadcasts since the last echo, in the order of their tags. Broadcasts
    /// are not signed, so a difference blames both the sender and the party that echoed.
    ///
    /// No other step may be running beside this one.
    pub async fn confirm_broadcasts(&self) -> Result<()> {
        let mut hashers = vec![self.hasher(); self.size()];
        for ((sender, tag), hash) in take(&mut self.ledger().broadcasts) {
            hashers[sender.index()].update(&tag).update(hash.as_bytes());
        }
        let mine: Vec<[u8; 32]> = hashers.iter().map(|hasher| hasher.finalize().into()).collect();
        self.others().for_each(|party| self.send(party, &mine));
        for witness in self.others() {
            let theirs: Vec<[u8; 32]> = self.receive(witness, self.size()).await?;
            if let Some(sender) = self.parties().find(|s| mine[s.index()] != theirs[s.index()]) {
                let suspects = [sender, witness].into_iter().filter(|&party| party != self.me());
                return Err(self.blame(suspects, "a broadcast was not the same for everyone"));
            }
        }
        Ok(())
    }

    /// Returns once every party has reached this step.
    pub async fn barrier(&self) -> Result<()> {
        self.others().for_each(|party| self.send(party, &[0u8; 0]));
        for party in self.others() {
            self.receive::<[u8; 0]>(party, ()).await?;
        }
        Ok(())
    }

    /// A seed known to `members` alone, this party among them. It is H(r₁ ‖ … ‖ rₖ), where each
    /// member sends its random rᵢ to the others. Nobody commits, so the last can bias it.
    pub async fn agree_on_seed(&self, members: &[Party]) -> Result<Seed> {
        let mine = self.rng().seed();
        for &party in members.iter().filter(|&&party| party != self.me()) {
            self.send(party, &mine);
        }
        let mut hasher = Zeroizing::new(self.hasher());
        for &party in members {
            let part =
                if party == self.me() { mine.clone() } else { self.receive(party, ()).await? };
            hasher.update(part.as_bytes());
        }
        Ok(Seed::from_bytes(hasher.finalize().into()))
    }

    fn note_broadcast(&self, sender: Party, bytes: &[u8]) {
        assert!(self.is_whole(), "a broadcast goes to every party");
        let hash = blake3::hash(bytes);
        self.ledger().broadcasts.insert((sender, self.tag()), hash);
    }
}
