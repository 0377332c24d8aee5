//! Running a protocol as one party of a group.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use biprime_keygen::{Allowance, Effort};
use biprime_math::{Nat, Seed, Vector};
use biprime_net::{Carrier, Config, Terms, Waiting};
use biprime_session::{ErrorKind, Numbers, Party, Session, Signature, Traffic};

use crate::attempts::Attempts;
use crate::biprimality::{BiprimeTest, TestReport};
use crate::ceremony_record::Statement;
use crate::files::Staged;
use crate::folder::receipt;
use crate::identity::check_address;
use crate::options::Plan;
use crate::transport::{Numbered, Transport};
use crate::{
    Card, CeremonyRecord, Cost, Error, Group, Handover, Identity, Interrupt, KeyFolder, KeyOptions,
    KeyRecord, NewKey, Progress, Report, Result, Security, Share,
};

type Step<T> = biprime_session::Result<T>;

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
        let (me, timeout) = (Party::at(group.place_of(&identity)?), Self::DEFAULT_TIMEOUT);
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

    /// Makes a key with the others, and saves it in `folder`.
    ///
    /// This succeeds only once every party has said that its share is on disk. If that last word
    /// is lost the files stay, and the error says what to check. After any other error none does.
    pub fn generate(
        &self,
        options: &KeyOptions,
        folder: KeyFolder,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewKey> {
        let plan = options.plan(self.group.cards().len())?;
        let terms = self
            .terms("keygen", &plan)
            .and("--bits", plan.ceremony.bits)
            .and("--usage", plan.usage)
            .and("--refuse-digests", plan.refuse_digests);
        self.counting_attempts(&plan, |allowance| {
            self.make_and_save(terms, &self.group, None, folder, &progress, async |session| {
                let outcome =
                    plan.run(session, allowance, &|step| progress(Progress::new(step))).await?;
                let record = plan.record(outcome.key);
                Ok((record.clone(), Some(Share::new(record, outcome.share)), outcome.effort))
            })
        })
    }

    /// Does `work`, which counts as an attempt of the partner's if `plan` is for two parties.
    pub(crate) fn counting_attempts<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(Allowance) -> Result<T>,
    ) -> Result<T> {
        let attempts = plan.is_two_party().then(|| self.open_attempts()).transpose()?;
        let outcome = work(&|stake| {
            attempts.iter().try_for_each(|attempts| attempts.spend(stake)).map_err(unable)
        });
        attempts.into_iter().fold(outcome, |outcome, attempts| attempts.settle(outcome))
    }

    fn open_attempts(&self) -> Result<Attempts> {
        let folder = self.attempts.as_ref().ok_or_else(|| {
            Error::input(
                "a ceremony of two needs a folder in which to count attempts; give --attempts",
            )
        })?;
        Attempts::open(folder, &self.group.cards()[1 - self.me.index()])
    }

    /// Takes part in `handover`, whose participants are this member's group, and saves the new epoch
    /// as [`Self::generate`] does. An old holder who is not absent brings its `share`, which is left as it is.
    pub fn reshare(
        &self,
        handover: &Handover,
        share: Option<&Share>,
        folder: KeyFolder,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<NewKey> {
        let plan = &handover.plan;
        let expected =
            plan.dealers.iter().find(|(dealer, _)| *dealer == self.me).map(|(_, old)| old.number());
        if self.group != *handover.participants() || share.map(Share::party) != expected {
            let due =
                expected.map_or("no share".into(), |number| format!("the share of party {number}"));
            return Err(Error::input(format!(
                "by the old group, {} must bring {due}",
                self.identity.card().name()
            )));
        }
        share
            .map(|share| share.check(&plan.old).map_err(|error| error.about(share.name())))
            .transpose()?;
        let dealers: Vec<String> = plan
            .dealers
            .iter()
            .map(|(now, old)| format!("{}={}", old.number(), now.number()))
            .collect();
        let terms = self
            .command("reshare")
            .and("the new group", handover.new_group.fingerprint())
            .and("the old epoch", plan.old.epoch())
            .and("the key record", plan.old.sharing())
            .and("the old holders present", dealers.join(" "))
            .and("--quorum", plan.committee.quorum);
        self.make_and_save(terms, &handover.new_group, share, folder, &progress, async |session| {
            progress(Progress::Sharing);
            plan.run(session, share).await.map(|(record, share)| (record, share, Effort::default()))
        })
    }

    /// Runs `make`, and saves what it gives in agreement with the others. The key's `holders` are
    /// the first parties of this member's group.
    fn make_and_save(
        &self,
        terms: Terms,
        holders: &Group,
        old_share: Option<&Share>,
        folder: KeyFolder,
        progress: &impl Fn(Progress),
        make: impl AsyncFnOnce(&Session) -> Step<(KeyRecord, Option<Share>, Effort)>,
    ) -> Result<NewKey> {
        let folder = folder.ready_for(usize::from(self.me.index() < holders.cards().len()))?;
        let mut unconfirmed = None;
        let outcome = self.run(terms, progress, async |session, id| {
            let start = Instant::now();
            let (record, share, effort) = make(&session).await?;
            let (cost, times) = take_stock(&session.step("stock"), start).await?;
            let statement = Statement::new(&id, holders, times, record.clone());
            let key = NewKey {
                ceremony: Some(self.sign_together(&session.step("record"), statement).await?),
                shares: share.into_iter().collect(),
                releases: old_share.map(|old| old.release(&record)).into_iter().collect(),
                report: Report::new(effort, cost),
                files: Vec::new(),
                record,
            };

            // Nearly all that can fail does so before any party has given a file its name.
            progress(Progress::Saving);
            let staged = folder.stage(&key).map_err(unable)?;
            session.step("written").barrier().await?;
            let files = Staged::create_all(staged).map_err(unable)?;
            unconfirmed = Some(advice(&key, &files[0]));
            progress(Progress::Confirming);
            session.step("saved").barrier().await?;
            Ok((key, files))
        });
        let outcome = outcome.and_then(|(key, mut files)| {
            files.extend(receipt(&files[0], &key)?);
            Ok(NewKey { files, ..key })
        });
        outcome.map_err(|error| unconfirmed.into_iter().fold(error, Error::and))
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

    pub(crate) fn command(&self, command: &str) -> Terms {
        Terms::default().and("the group", self.group.fingerprint()).and("the command", command)
    }

    pub(crate) fn terms(&self, command: &str, plan: &Plan) -> Terms {
        self.command(command)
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

/// At least a second, and at most a week.
pub(crate) fn limited(timeout: Duration) -> Duration {
    timeout.clamp(Duration::from_secs(1), Duration::from_secs(7 * 86_400))
}

/// What the protocol cost the busiest party, and each party's time of day.
pub(crate) async fn take_stock(session: &Session, start: Instant) -> Step<(Cost, Vec<String>)> {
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

/// What to do when our files are saved, but not everyone is known to have saved theirs.
fn advice(key: &NewKey, first_file: &Path) -> String {
    let (file, record) = (first_file.display(), &key.record);
    if record.epoch() == 1 {
        return format!(
            "Our share is saved as {file} and is kept, but not every party has said the same of its own. \
             Before the key is used, have each operator run `biprime info` on their share: all must \
             show the fingerprint {}. If one cannot, delete every share and start again",
            record.public_key().fingerprint()
        );
    }
    // Another party may have heard from all, and retired its old share already.
    format!(
        "Our new files, from {file} on, are kept, but not every party has said that it saved its own. \
         Delete neither old nor new shares. Have each new holder run `biprime info` on their new share: \
         if all show the sharing {}, the handover is complete. If not, reshare again from an epoch \
         that still has a quorum",
        record.sharing()
    )
}

fn unable(error: Error) -> biprime_session::Error {
    biprime_session::Error::new(ErrorKind::Unable, [], error.to_string())
}
