//! A party that signs its messages, and follows the coordinator's signed history.

use std::sync::Arc;

use biprime_math::Seed;

use super::chain::{Hash, Head, History, JOIN, SIGNATURE_BYTES, Step, digest};
use super::{Charter, Dismissal, Receipt, Reply, Roster, Spoke, Star, Uplink};
use crate::{Error, Party, Result, Signature, SigningKey, Traffic};

/// One party of a star.
pub struct Guest<U> {
    uplink: U,
    me: Party,
    key: SigningKey,
    nonce: Hash,
    roster: Roster,
    history: History,
    /// The coordinator's signature of the history.
    signature: Signature,
    traffic: Traffic,
    starts_again: bool,
}

impl<U: Uplink> Guest<U> {
    /// The party `me` of `charter`, whose secret key is `key`.
    pub fn new(uplink: U, charter: Arc<Charter>, me: Party, key: SigningKey) -> Self {
        let history = History::new(&charter);
        let roster = Roster::new(charter);
        Self {
            uplink,
            me,
            key,
            nonce: Hash::default(),
            roster,
            history,
            signature: [0; SIGNATURE_BYTES],
            traffic: Traffic::default(),
            starts_again: false,
        }
    }

    /// The first round. The `nonce` is fresh, and becomes public.
    pub async fn join(&mut self, nonce: Hash) -> Result<()> {
        let outcome = self.round(JOIN, nonce.to_vec()).await;
        self.nonce = nonce;
        self.unless_restarted(outcome).map(drop)
    }

    /// Nothing in place of the error with which a round ended, if the rest start again.
    pub fn unless_restarted<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        if std::mem::take(&mut self.starts_again) { Ok(None) } else { outcome.map(Some) }
    }

    /// Who takes part.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// What this party has sent.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// The coordinator's word for all that this party has seen.
    pub fn receipt(&self) -> Receipt {
        let History { run, rounds, hash } = self.history;
        Receipt { party: self.me, run, rounds, history: hash, signature: self.signature }
    }

    fn restart(&mut self, dropped: &[Dismissal]) -> Error {
        self.roster.dismiss(dropped);
        if let Some(own) = dropped.iter().find(|one| one.party == self.me) {
            return self.roster.blame(std::slice::from_ref(own));
        }
        let enough = self.roster.check();
        self.starts_again = enough.is_ok();
        enough.err().unwrap_or_else(|| self.roster.blame(dropped))
    }
}

impl<U: Uplink> Star for Guest<U> {
    fn size(&self) -> usize {
        self.roster.present().len()
    }

    fn coins(&self) -> Seed {
        self.history.coins()
    }
}

impl<U: Uplink> Spoke for Guest<U> {
    fn me(&self) -> Party {
        self.me
    }

    async fn round(&mut self, step: &str, mut message: Vec<u8>) -> Result<Reply> {
        let step = Step::new(step, message.len());
        let statement = self.history.party_statement(self.me, &self.nonce, step, &digest(&message));
        message.reserve_exact(SIGNATURE_BYTES);
        message.extend(self.key.sign(&statement));
        self.traffic.rounds += 1;
        self.traffic.bytes_sent += message.len() as u64;
        let mut reply = self.uplink.exchange(message).await?;

        let mut body = &reply[..];
        let coordinator = &self.roster.charter().coordinator.key;
        let signed = Head::take(&mut body)
            .filter(|head| head.step == step && head.has_reply(body))
            .and_then(|head| Some((self.history.after(&head, coordinator)?, head.signature)));
        (self.history, self.signature) =
            signed.ok_or_else(|| self.malformed("it does not continue our history"))?;
        let dropped = Dismissal::all_in(body, &self.roster);
        match &dropped.ok_or_else(|| self.malformed("its list of dropped parties is wrong"))?[..] {
            [] => reply.skip(Head::BYTES + 1),
            dropped => return Err(self.restart(dropped)),
        }
        Ok(reply)
    }

    fn malformed(&self, fault: &str) -> Error {
        let round = self.traffic.rounds;
        self.roster.blame_coordinator(format!("its reply in round {round} is malformed: {fault}"))
    }
}
