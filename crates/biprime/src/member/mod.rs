//! Running a protocol as one party of a group.

mod keys;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use biprime_math::{Nat, Seed, Vector};
use biprime_net::{Carrier, Config, Terms, Waiting};
use biprime_session::{Numbers, Party, Session, Traffic};

use crate::biprimality::{BiprimeTest, TestReport};
use crate::identity::check_address;
use crate::options::Plan;
use crate::transport::{Numbered, Transport};
use crate::{Card, Cost, Error, Group, Identity, Interrupt, Progress, Result, Security};

type Step<T> = biprime_session::Result<T>;

/// The version of the protocols whose messages are as they were first released.
pub(crate) const FIRST_VERSION: u32 = 1;

/// The first second of the year 10000, which RFC 3339 cannot write.
const END_OF_TIME: u64 = 253_402_300_800;

/// This process as one party of a group. The others are reached over mutual TLS.
#[derive(Clone, Debug)]
pub struct Member {
    group: Group,
    pub(crate) identity: Identity,
    pub(crate) me: Party,
    pub(crate) coordinator: Option<Card>,
    carrier: Option<Arc<dyn Carrier>>,
    listen: Option<String>,
    attempts: Option<PathBuf>,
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
            return Err(Error::input(format!(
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

    /// Where this party counts each partner's unfinished ceremonies of two. Active security between
    /// two parties needs this folder, and the same one every time.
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

    /// Runs `test` with the others. Every party must be given the same factors.
    pub fn test_biprime(
        &self,
        test: &BiprimeTest,
        progress: impl Fn(Progress),
    ) -> Result<TestReport> {
        // All know the factors, and must split them alike.
        let plan = test.plan(self.group.cards().len(), Seed::from_bytes(test.digest()))?;
        if plan.plan.method.security == Security::Robust {
            return Err(Error::input(
                "--security robust is for local runs: in a group, any party can stop the opening",
            ));
        }
        let terms = self
            .terms("test-biprime", FIRST_VERSION, &plan.plan)
            .and("--iterations", plan.iterations)
            .and("--form", plan.form);
        let terms =
            terms.and("factors with the hash", base16ct::lower::encode_string(&test.digest()));
        self.run(terms, &progress, async |session, _| {
            let start = Instant::now();
            progress(Progress::Testing);
            let verdict = plan.run(session.clone()).await?;
            let (cost, _) = take_stock(&session.step("stock"), start).await?;
            session.step("confirm").confirm_broadcasts().await?;
            Ok(plan.report(verdict, cost))
        })
    }

    pub(crate) fn command(&self, command: &str, version: u32) -> Terms {
        Terms::new(version).and("the group", self.group.fingerprint()).and("the command", command)
    }

    pub(crate) fn terms(&self, command: &str, version: u32, plan: &Plan) -> Terms {
        self.command(command, version)
            .and("--quorum", plan.ceremony.scheme.threshold() + 1)
            .and("--protocol", plan.method.protocol)
            .and("--security", plan.method.security)
            .and("--test", plan.method.test)
    }

    pub(crate) fn run<T>(
        &self,
        terms: Terms,
        progress: &impl Fn(Progress),
        protocol: impl AsyncFnOnce(Session, [u8; 32]) -> Step<T>,
    ) -> Result<T> {
        if self.coordinator.is_none() && self.carrier.is_none() {
            self.group
                .check_addresses()
                .map_err(|error| error.and("Only parties that have a --coordinator need none"))?;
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

/// What the protocol cost the busiest party, and each party's time of day.
pub(crate) async fn take_stock(session: &Session, start: Instant) -> Step<(Cost, Vec<String>)> {
    let time = start.elapsed();
    let traffic = session.traffic();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs());
    let own = [now, traffic.rounds.into(), traffic.bytes_sent]
        .map(|figure| Nat::from(figure.min(END_OF_TIME - 1)));
    let shape = Numbers { len: own.len(), below: &Nat::from(END_OF_TIME) };
    let all = session.exchange(Vector::from_nats(1, &own), shape).await?;

    let column = |index: usize| all.iter().map(move |figures| figures.row(index)[0]);
    let most = |index: usize| column(index).fold(0, u64::max);
    let traffic = Traffic { rounds: most(1).try_into().unwrap_or(u32::MAX), bytes_sent: most(2) };
    let date = |seconds| {
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string()
    };
    Ok((Cost::new(time, traffic), column(0).map(date).collect()))
}
