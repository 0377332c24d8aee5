//! The requester's side: waiting for a quorum, and combining its partials.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::time::{Duration, Instant};

use super::name::{Name, Part};
use super::{Answer, Inbox};
use crate::error::{Error, ErrorReason, Result};
use crate::interrupt::Interrupt;
use crate::key::KeyRecord;
use crate::request::combine::Combiner;
use crate::request::{Asking, Outcome, Request};
use crate::storage::Keyring;
use crate::storage::hex::sha256_hex;

/// The most answers to one request that are looked at, junk included.
const MAX_ANSWERS: usize = 10_000;

/// How long past its timeout a requester may go on reading the answers that are there.
const READING_TIME: Duration = Duration::from_secs(10);

const LONGEST_RETRY: Duration = Duration::from_secs(30);

/// How to wait for the holders. By default not at all.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Waiting {
    /// How long.
    pub timeout: Duration,
    /// For a decryption, with its reply key.
    pub keyring: Keyring,
    /// Ends the wait.
    pub interrupt: Interrupt,
}

/// What a requester learns while waiting.
#[derive(Debug)]
#[non_exhaustive]
pub enum InboxNotice {
    /// This party has approved.
    Approved(usize),
    /// This party has declined, with a note that may be empty.
    Declined(usize, String),
    /// A file cannot be used, or the inbox cannot be reached. The wait goes on.
    Trouble(Error),
}

/// The answers to one request so far.
struct Collection<'a> {
    inbox: &'a Inbox,
    id: String,
    record: &'a KeyRecord,
    combiner: Combiner<'a>,
    /// With each holder's note.
    refusals: BTreeMap<usize, String>,
    files: HashMap<Name, Fate>,
    /// The last failure to list the inbox.
    outage: Option<Error>,
}

enum Fate {
    Taken,
    /// It may be only half synced, so it is read again, ever less often.
    Rejected {
        digest: Option<String>,
        since: Instant,
        retry: Instant,
    },
}

impl Inbox {
    /// The result of `request`, once a quorum has approved it. It fails as soon as too many have
    /// declined. The partials stay in the inbox, as the record of who approved.
    pub fn collect(
        &self,
        request: &Request,
        record: &KeyRecord,
        waiting: &Waiting,
        mut on_notice: impl FnMut(InboxNotice),
    ) -> Result<Outcome> {
        let start = Instant::now();
        let mut collection = Collection {
            inbox: self,
            id: request.id(),
            record,
            combiner: Combiner::new(request, record, &waiting.keyring)?,
            refusals: BTreeMap::new(),
            files: HashMap::new(),
            outage: None,
        };
        loop {
            let is_over = || {
                start.elapsed() > waiting.timeout.saturating_add(READING_TIME)
                    || waiting.interrupt.0.check().is_err()
            };
            collection.look(is_over, &mut on_notice)?;
            if collection.combiner.parties().len() >= record.quorum() {
                let done = Name::new(&collection.id, Part::Done)?;
                let outcome = collection.combiner.finish()?;
                // It only spares the other holders a question, and the inbox may be read-only.
                _ = self.store.write(&done, b"The requester has the result.\n");
                return Ok(outcome);
            }
            collection.expect_hope()?;
            let left = waiting.timeout.saturating_sub(start.elapsed());
            if left.is_zero() {
                return Err(collection.lateness());
            }
            waiting.interrupt.0.check().map_err(Error::from_session)?;
            std::thread::sleep(self.store.pause().min(left));
        }
    }

    /// Posts `request` and waits for its result. A reply key is kept in memory only.
    pub(crate) fn perform(
        &self,
        request: &Request,
        record: &KeyRecord,
        asking: &Asking,
        interrupt: &Interrupt,
        on_notice: impl FnMut(InboxNotice),
    ) -> Result<Outcome> {
        let mut waiting =
            Waiting { timeout: asking.timeout, interrupt: interrupt.clone(), ..Waiting::default() };
        let mut request = request.clone().asked(asking);
        if request.is_decryption() {
            request.fields.reply_to = None;
            let (with_key, secret) = request.with_reply_key()?;
            waiting.keyring = Keyring::of_reply_key(&secret)?;
            request = with_key;
        }
        self.post(&request)?;
        self.collect(&request, record, &waiting, on_notice)
    }
}

impl Collection<'_> {
    fn look(
        &mut self,
        is_over: impl Fn() -> bool,
        on_notice: &mut impl FnMut(InboxNotice),
    ) -> Result<()> {
        let names = match self.inbox.store.list(&self.id) {
            Ok(names) => names,
            Err(error) if error.reason() == ErrorReason::Forbidden => return Err(error),
            Err(error) => {
                if self.outage.replace(error.clone()).is_none() {
                    on_notice(InboxNotice::Trouble(error));
                }
                return Ok(());
            }
        };
        self.outage = None;
        for name in names.into_iter().filter(|name| name.part.party().is_some()) {
            let now = Instant::now();
            let (known, since) = match self.files.get(&name) {
                Some(Fate::Rejected { digest, since, retry }) if *retry <= now => {
                    (Some(digest.clone()), *since)
                }
                None if self.files.len() < MAX_ANSWERS => (None, now),
                _ => continue,
            };
            if is_over() {
                break;
            }
            let bytes = self.inbox.store.read(&name);
            let digest = bytes.as_deref().ok().map(sha256_hex);
            let is_new = known.as_ref() != Some(&digest);
            let retry = Instant::now() + (since.elapsed() / 4).min(LONGEST_RETRY);
            let mut fate = Fate::Rejected { digest, since, retry };
            match is_new.then(|| bytes.and_then(|bytes| self.take(&name, &bytes))) {
                Some(Ok(notice)) => {
                    fate = Fate::Taken;
                    notice.into_iter().for_each(&mut *on_notice);
                }
                Some(Err(error)) => on_notice(InboxNotice::Trouble(error)),
                None => {}
            }
            self.files.insert(name, fate);
        }
        Ok(())
    }

    fn take(&mut self, name: &Name, bytes: &[u8]) -> Result<Option<InboxNotice>> {
        Ok(match self.inbox.answer(name, bytes, self.record)? {
            Answer::Partial(partial) => {
                let is_new = !self.combiner.parties().contains(&partial.party());
                match self.combiner.add(&partial) {
                    Err(error) if is_new => return Err(error),
                    _ => is_new.then(|| InboxNotice::Approved(partial.party())),
                }
            }
            Answer::Refusal(refusal) => {
                let is_new = self.refusals.insert(refusal.party(), refusal.note()).is_none();
                is_new.then(|| InboxNotice::Declined(refusal.party(), refusal.note()))
            }
        })
    }

    /// An approval cannot be taken back, so it outweighs the same holder's refusal.
    fn expect_hope(&mut self) -> Result<()> {
        let approved = self.combiner.parties();
        self.refusals.retain(|party, _| !approved.contains(party));
        if self.record.parties() - self.refusals.len() >= self.record.quorum() {
            return Ok(());
        }
        let each = self
            .refusals
            .iter()
            .map(|(party, note)| InboxNotice::Declined(*party, note.clone()).to_string());
        Err(ErrorReason::Declined
            .error(format!("too many holders have declined: {}", Vec::from_iter(each).join("; "))))
    }

    fn lateness(self) -> Error {
        let approved = self.combiner.parties();
        let is_awaited =
            |party: &usize| !approved.contains(party) && !self.refusals.contains_key(party);
        let awaited: Vec<usize> = (1..=self.record.parties()).filter(is_awaited).collect();
        let names: Vec<String> = awaited.iter().map(|party| format!("party {party}")).collect();
        let outage = self.outage.map(|error| format!(", and {error}")).unwrap_or_default();
        ErrorReason::PartyAbsent.error(format!(
            "the time is up, and the request {} has {} of the {} approvals that it needs; there is no answer from {}{outage}",
            self.id,
            approved.len(),
            self.record.quorum(),
            names.join(" and ")
        )).hinting("its result can be collected later")
    }
}

impl fmt::Display for InboxNotice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Approved(party) => write!(formatter, "party {party} has approved"),
            Self::Declined(party, note) if note.is_empty() => {
                write!(formatter, "party {party} has declined")
            }
            Self::Declined(party, note) => {
                write!(formatter, "party {party} has declined, saying \"{note}\"")
            }
            Self::Trouble(error) => error.fmt(formatter),
        }
    }
}
