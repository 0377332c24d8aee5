use std::sync::Arc;
use std::time::Duration;

use biprime_session::{Interrupt, Party, SigningKey, VerifyingKey};

use crate::{Carrier, Terms};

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
    /// The coordinator that relays all connections, if the parties do not dial each other.
    pub relay: Option<Member>,
    /// What carries all connections, if neither sockets nor a relay do.
    pub carrier: Option<Arc<dyn Carrier>>,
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

    /// The name of `party`, with its address if that is used.
    pub(crate) fn describe(&self, party: Party) -> String {
        let Member { name, address, .. } = self.member(party);
        if self.relay.is_some() || self.carrier.is_some() {
            name.clone()
        } else {
            format!("{name} at {address}")
        }
    }

    pub(crate) fn others(&self) -> impl Iterator<Item = Party> + use<> {
        let me = self.me;
        Party::first(self.members.len()).filter(move |&party| party != me)
    }
}
