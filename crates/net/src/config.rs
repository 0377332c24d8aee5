use std::time::Duration;

use biprime_session::{Interrupt, Party, SigningKey, VerifyingKey};

use crate::Terms;

/// One party of a group.
#[derive(Clone, Debug)]
pub struct Member {
    /// What errors call it.
    pub name: String,
    /// Where to dial it: a host and a port.
    pub address: String,
    /// What it must prove that it holds.
    pub key: VerifyingKey,
}

/// All that one party needs to meet the others.
#[derive(Clone, Debug)]
pub struct Config {
    /// Every party in order, with distinct keys.
    pub members: Vec<Member>,
    /// This party.
    pub me: Party,
    /// Its secret key.
    pub key: SigningKey,
    /// Where to listen, if not at this party's own address.
    pub listen: Option<String>,
    /// How long to wait for a party that has not come, or has fallen silent.
    pub timeout: Duration,
    /// What all parties must want alike.
    pub terms: Terms,
    /// Ends the run early.
    pub interrupt: Interrupt,
}

impl Config {
    pub(crate) fn member(&self, party: Party) -> &Member {
        &self.members[party.index()]
    }

    pub(crate) fn others(&self) -> impl Iterator<Item = Party> + use<> {
        let me = self.me;
        Party::first(self.members.len()).filter(move |&party| party != me)
    }
}
