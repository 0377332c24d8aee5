//! Running a protocol as one party of a group.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use biprime_net::{Carrier, Config, Terms, Waiting};
use biprime_session::{Party, Session};

use super::{Progress, Step};
use crate::error::{Error, ErrorReason, Result};
use crate::interrupt::Interrupt;
use crate::party::address::check_address;
use crate::party::transport::Numbered;
use crate::party::{Card, Group, Identity, Transport};

/// This process as one party of a group. The others are reached over mutual TLS.
///
/// ```
/// use biprime::{Group, Identity, KeyFolder, KeyOptions, Member, Protection};
///
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path();
/// # let free = || std::net::TcpListener::bind("127.0.0.1:0")?.local_addr().map(|at| at.to_string());
/// # let addresses = [free()?, free()?, free()?];
/// let parties = [
///     Identity::generate("alice", Some(&addresses[0]))?,
///     Identity::generate("bob", Some(&addresses[1]))?,
///     Identity::generate("carol", Some(&addresses[2]))?,
/// ];
/// let group = Group::new(parties.iter().map(|party| party.card().clone()).collect())?;
///
/// // Each party runs this on a machine of their own, and learns only their own share.
/// let take_part = |identity: Identity| {
///     let out = KeyFolder::prepare(folder.join(identity.card().name()))?;
///     let options = KeyOptions::default().bits(512).insecure_size(true);
///     Member::new(group.clone(), identity)?.generate(&options, out.protection(Protection::none()), drop)
/// };
/// let [alice, bob, _] = std::thread::scope(|scope| {
///     parties.map(|party| scope.spawn(|| take_part(party))).map(|party| party.join().unwrap())
/// });
/// assert_eq!(alice?.record, bob?.record);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Member {
    group: Group,
    pub(crate) identity: Identity,
    pub(crate) me: Party,
    pub(crate) coordinator: Option<Card>,
    carrier: Option<Arc<dyn Carrier>>,
    listen: Option<String>,
    pub(crate) attempts: Option<PathBuf>,
    pub(crate) timeout: Duration,
    pub(crate) interrupt: Interrupt,
}

impl Member {
    /// How long a party may be late or silent, unless [`Self::timeout`] says otherwise.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

    /// The party of `group` that `identity` belongs to.
    pub fn new(group: Group, identity: Identity) -> Result<Self> {
        let me = Party::at(group.place_of(&identity)?);
        let timeout = Self::DEFAULT_TIMEOUT;
        Ok(Self {
            group,
            identity,
            me,
            coordinator: None,
            carrier: None,
            listen: None,
            attempts: None,
            timeout,
            interrupt: Interrupt::default(),
        })
    }

    /// Listens at `address`, and not at this party's address in the group, as is needed behind NAT.
    pub fn listen(self, address: &str) -> Result<Self> {
        check_address(address)?;
        Ok(Self { listen: Some(address.to_owned()), ..self })
    }

    /// How long a party may be late or silent: at least a second, and at most a week.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: limited(timeout), ..self }
    }

    /// Dials only the [`Coordinator`](crate::modulus::Coordinator) with this `card`, and listens nowhere.
    /// If that card is in the group, it is no party all the same.
    pub fn coordinator(self, card: Card) -> Result<Self> {
        if card.address().is_none() || card.key == self.identity.card().key {
            return Err(ErrorReason::InvalidInput.error(format!(
                "the card of {} is no coordinator's: that has an address, and is not a party's own",
                card.name()
            )));
        }
        let group = self.group.without(&card)?;
        let me = Party::at(group.place_of(&self.identity)?);
        Ok(Self { group, me, coordinator: Some(card), ..self })
    }

    /// Reaches the others over `transport`, and opens no socket. Cards then need no address.
    pub fn transport(self, transport: impl Transport) -> Self {
        Self { carrier: Some(Arc::new(Numbered(transport))), ..self }
    }

    /// Where this party counts each partner's unfinished ceremonies. Active security by the `ot` or
    /// `lattice` protocol needs this folder, and the same one every time.
    pub fn attempts(self, folder: impl Into<PathBuf>) -> Self {
        Self { attempts: Some(folder.into()), ..self }
    }

    /// Ends a run soon after `interrupt` is raised, and tells the others.
    pub fn interrupt(self, interrupt: &Interrupt) -> Self {
        Self { interrupt: interrupt.clone(), ..self }
    }

    /// The parties.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// This party's number, from 1.
    pub fn party(&self) -> usize {
        self.me.number()
    }

    /// The terms that every protocol starts from. Its `version` changes with any of its messages.
    pub(crate) fn terms(&self, command: &str, version: u32) -> Terms {
        Terms::new(version).and("the group", self.group.fingerprint()).and("the command", command)
    }

    pub(crate) fn run<T>(
        &self,
        terms: Terms,
        progress: &impl Fn(Progress),
        protocol: impl AsyncFnOnce(Session, [u8; 32]) -> Step<T>,
    ) -> Result<T> {
        if self.coordinator.is_none() && self.carrier.is_none() {
            self.group.check_addresses().map_err(|error| {
                error.hinting("give it one, or have all parties dial a coordinator[coordinator]")
            })?;
        }
        let config = Config {
            members: self.group.cards().iter().map(Card::member).collect(),
            relay: self.coordinator.as_ref().map(Card::member),
            carrier: self.carrier.clone(),
            me: self.me,
            key: self.identity.key.clone(),
            listen: self.listen.clone(),
            timeout: self.timeout,
            terms,
            interrupt: self.interrupt.0.clone(),
        };
        let on_waiting =
            |Waiting { missing, differences }| progress(Progress::Waiting { missing, differences });
        biprime_net::run(config, on_waiting, protocol).map_err(Error::from_session)
    }
}

/// At least a second, and at most a week.
pub(crate) fn limited(timeout: Duration) -> Duration {
    timeout.clamp(Duration::from_secs(1), Duration::from_secs(7 * 86_400))
}

/// An error of this party's own, as the end of a protocol.
pub(crate) fn unable(error: Error) -> biprime_session::Error {
    error.into_session(biprime_session::ErrorKind::Unable)
}
