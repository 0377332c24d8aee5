//! Running a protocol as one party of a group.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use biprime_math::{Nat, Seed, Vector};
use biprime_net::{Config, Terms, Waiting};
use biprime_session::{ErrorKind, Numbers, Party, Session, Signature, Traffic};

use crate::ceremony_record::Statement;
use crate::files::Staged;
use crate::identity::check_address;
use crate::options::Plan;
use crate::{
    BiprimeTest, CeremonyRecord, Cost, Error, Group, Identity, Interrupt, KeyFolder, KeyOptions,
    KeyRecord, NewKey, Progress, Report, Result, Security, Share, TestReport,
};

type Step<T> = biprime_session::Result<T>;

/// The first second of the year 10000, which RFC 3339 cannot write.
const END_OF_TIME: u64 = 253_402_300_800;

/// This process as one party of a group. The others are reached over mutual TLS.
#[derive(Clone, Debug)]
pub struct Member {
    group: Group,
    identity: Identity,
    me: Party,
    listen: Option<String>,
    timeout: Duration,
    interrupt: Interrupt,
}

impl Member {
    /// How long a party may be late or silent, unless [`Self::timeout`] says otherwise.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

    /// The party of `group` that `identity` belongs to.
    pub fn new(group: Group, identity: Identity) -> Result<Self> {
        let card = identity.card();
        let index =
            group.cards().iter().position(|member| member.key == card.key).ok_or_else(|| {
                Error::input(format!(
                    "the card of this identity ({}) is not in the group",
                    card.name()
                ))
            })?;
        let (me, timeout) = (Party::at(index), Self::DEFAULT_TIMEOUT);
        Ok(Self { group, identity, me, listen: None, timeout, interrupt: Interrupt::default() })
    }

    /// Listens at `address`, and not at this party's address in the group, as is needed behind NAT.
    pub fn listen(self, address: &str) -> Result<Self> {
        check_address(address)?;
        Ok(Self { listen: Some(address.to_owned()), ..self })
    }

    /// How long a party may be late or silent: at least a second, and at most a week.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: timeout.clamp(Duration::from_secs(1), Duration::from_secs(7 * 86_400)),
            ..self
        }
    }

    /// Ends a run soon after `interrupt` is raised, and tells the others.
    pub fn interrupt(self, interrupt: &Interrupt) -> Self {
        Self { interrupt: interrupt.clone(), ..self }
    }

    /// The parties.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// Makes a key with the others, saves it in `folder`, and returns it with its files' paths.
    ///
    /// This succeeds only once every party has said that its share is on disk. If that last word
    /// is lost the files stay, and the error says what to check. After any other error none does.
    pub fn generate(
        &self,
        options: &KeyOptions,
        folder: KeyFolder,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<(NewKey, Vec<PathBuf>)> {
        let plan = options.plan(self.group.cards().len())?;
        let terms = self
            .terms("keygen", &plan)
            .and("--bits", plan.ceremony.bits)
            .and("--usage", plan.usage);
        let folder = folder.ready_for(1)?;
        let mut unconfirmed = None;
        let outcome = self.run(terms, &progress, async |session, id| {
            let start = Instant::now();
            let outcome =
                plan.ceremony.run(&session, &|step| progress(Progress::new(step))).await?;
            let (cost, times) = take_stock(&session.step("stock"), start).await?;
            let record = KeyRecord::new(outcome.key, &plan);
            let statement = Statement::new(&id, &self.group, times, record.clone());
            let key = NewKey {
                ceremony: Some(self.sign_together(&session.step("record"), statement).await?),
                shares: vec![Share::new(record.clone(), outcome.share)],
                report: Report::new(outcome.effort, cost),
                record,
            };

            // Nearly all that can fail does so before any party has given a file its name.
            progress(Progress::Saving);
            let staged = folder.stage(&key).map_err(unable)?;
            session.step("written").barrier().await?;
            let files = Staged::create_all(staged).map_err(unable)?;
            unconfirmed = Some((files[0].clone(), key.record.public_key().fingerprint()));
            progress(Progress::Confirming);
            session.step("saved").barrier().await?;
            Ok((key, files))
        });
        outcome.map_err(|error| match unconfirmed {
            None => error,
            Some((share, fingerprint)) => error.and(format!(
                "Our share is saved as {} and is kept, but not every party has said the same of its own. \
                 Before the key is used, have each operator run `biprime info` on their share: all must \
                 show the fingerprint {fingerprint}. If one cannot, delete every share and start again",
                share.display()
            )),
        })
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
            .terms("test-biprime", &plan.plan)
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

    fn terms(&self, command: &str, plan: &Plan) -> Terms {
        Terms::default()
            .and("the group", self.group.fingerprint())
            .and("the command", command)
            .and("--quorum", plan.ceremony.scheme.threshold() + 1)
            .and("--protocol", plan.method.protocol)
            .and("--security", plan.method.security)
            .and("--test", plan.method.test)
    }

    fn run<T>(
        &self,
        terms: Terms,
        progress: &impl Fn(Progress),
        protocol: impl AsyncFnOnce(Session, [u8; 32]) -> Step<T>,
    ) -> Result<T> {
        let member = |card: &crate::Card| biprime_net::Member {
            name: card.name().to_owned(),
            address: card.address().unwrap_or_default().to_owned(),
            key: card.key,
        };
        let config = Config {
            members: self.group.cards().iter().map(member).collect(),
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

    async fn sign_together(&self, session: &Session, statement: Statement) -> Step<CeremonyRecord> {
        let own: Signature = self.identity.key.sign(&statement.signed_bytes());
        let signatures = session.step("signatures").exchange(own, ()).await?;
        // A party has many valid signatures, and all must store the same one.
        session.step("confirm").confirm_broadcasts().await?;
        let signatures = signatures.iter().map(|signature| signature.to_vec()).collect();
        statement.with_signatures(signatures).map_err(|index| {
            session.blame([Party::at(index)], "it did not sign the ceremony record")
        })
    }
}

/// What the protocol cost the busiest party, and each party's time of day.
async fn take_stock(session: &Session, start: Instant) -> Step<(Cost, Vec<String>)> {
    let (time, traffic) = (start.elapsed(), session.traffic());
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

fn unable(error: Error) -> biprime_session::Error {
    biprime_session::Error::new(ErrorKind::Unable, [], error.to_string())
}
