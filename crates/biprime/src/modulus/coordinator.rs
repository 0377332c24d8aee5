//! The hub of a star. It holds no secret but its own identity.

use std::time::{Duration, Instant};

use biprime_net::star::{HubConfig, Status, coordinate, relay};
use biprime_session::Party;
use biprime_session::star::Host;

use super::options::Way;
use super::recording::Recording;
use super::{Dropped, ModulusOptions, NewModulus};
use crate::error::{Error, ErrorReason, Result};
use crate::interrupt::Interrupt;
use crate::party::address::check_address;
use crate::party::{Card, Group, Identity};
use crate::run::member::limited;
use crate::run::{Cost, Member, Progress};

/// This process as the one that all parties of a group dial.
#[derive(Clone, Debug)]
pub struct Coordinator {
    group: Group,
    identity: Identity,
    listen: Option<String>,
    registration: Duration,
    timeout: Duration,
    least_rate: u64,
    interrupt: Interrupt,
}

impl Coordinator {
    /// The slowest link that is admitted, unless [`Self::least_rate`] says otherwise: 1 Mbit/s.
    pub const DEFAULT_RATE: u64 = 125_000;

    /// The coordinator of `group`. If its own card is in there, it is no party all the same.
    pub fn new(group: Group, identity: Identity) -> Result<Self> {
        Ok(Self {
            group: group.without(identity.card())?,
            listen: identity.card().address().map(str::to_owned),
            identity,
            registration: Member::DEFAULT_TIMEOUT,
            timeout: Member::DEFAULT_TIMEOUT,
            least_rate: Self::DEFAULT_RATE,
            interrupt: Interrupt::default(),
        })
    }

    /// Listens at `address`, and not at the one on its card, as is needed behind NAT.
    pub fn listen(self, address: &str) -> Result<Self> {
        check_address(address).map(|()| Self { listen: Some(address.to_owned()), ..self })
    }

    /// How long parties may take to join. The run begins sooner if all have.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { registration: limited(deadline), ..self }
    }

    /// How long a party may be late or silent before it is dropped.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: limited(timeout), ..self }
    }

    /// Turns a party away whose link carries fewer bytes a second than this. 0 admits any.
    pub fn least_rate(self, least_rate: u64) -> Self {
        Self { least_rate, ..self }
    }

    /// Ends a run soon after `interrupt` is raised, and tells the parties.
    pub fn interrupt(self, interrupt: &Interrupt) -> Self {
        Self { interrupt: interrupt.clone(), ..self }
    }

    /// The parties.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// Leads the lattice protocol.
    pub fn modulus(
        &self,
        options: &ModulusOptions,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewModulus> {
        options.refuse_revealing()?;
        let Way::Star(terms) = options.way(self.group.cards().len())? else {
            return Err(ErrorReason::NoProtocol
                .error("a coordinator leads the lattice protocol only")
                .hinting("for the others, start it as a relay[relay]"));
        };
        let recording = Recording::new(terms, options)?;
        let terms = terms.fresh()?;
        let config = self.config(terms.greeting(&self.group), terms.least)?;
        let charter = terms.charter_of(self.identity.card(), &self.group);
        let on_status = |status| progress(self.describe(status));
        let made = coordinate(config, on_status, async |lines| {
            let start = Instant::now();
            let on_dropped =
                |roster: &_, one: &_| progress(Progress::Dropped(Dropped::new(roster, one)));
            let recorder = recording.recorder(&charter, &self.interrupt);
            let least = options.least_of(lines.registered());
            let host = Host::new(lines, charter, self.identity.key.clone()).at_least(least);
            let mut host = host.watch(&on_dropped).record(recorder);
            let made = recording.coordinate(terms, &mut host, &progress).await?;
            let cost = Cost::new(start.elapsed(), host.traffic());
            Ok(NewModulus::of_star(&made, terms.method(), host.roster(), cost).timed(host.times()))
        });
        recording.finish(made.map_err(Error::from_session))
    }

    /// Passes on the messages of any other ceremony, which are encrypted from party to party,
    /// until all who came have left. Returns how many bytes that were.
    pub fn relay(&self, progress: impl Fn(Progress) + Sync) -> Result<u64> {
        let config = self.config(Vec::new(), 2)?;
        relay(config, |status| progress(self.describe(status))).map_err(Error::from_session)
    }

    fn config(&self, greeting: Vec<u8>, least: usize) -> Result<HubConfig> {
        let unreachable = || {
            ErrorReason::InvalidInput
                .error("the coordinator's card has no address")
                .hinting("say where it listens[listen]")
        };
        Ok(HubConfig {
            members: self.group.cards().iter().map(Card::member).collect(),
            key: self.identity.key.clone(),
            listen: self.listen.clone().ok_or_else(unreachable)?,
            greeting,
            registration: self.registration,
            least,
            least_rate: self.least_rate,
            timeout: self.timeout,
            interrupt: self.interrupt.0.clone(),
        })
    }

    fn describe(&self, status: Status) -> Progress {
        let name = |party: Party| self.group.cards()[party.index()].name().to_owned();
        let names = |parties: Vec<Party>| parties.into_iter().map(name).collect();
        match status {
            Status::Registering { joined, left } => {
                Progress::Registering { joined: names(joined), left }
            }
            Status::Refused { party, cause } => Progress::Refused { name: name(party), cause },
            Status::Gathering { step, awaited } => Progress::Step { step, awaited: names(awaited) },
            Status::Relaying { connected } => Progress::Relaying { connected: names(connected) },
        }
    }
}
