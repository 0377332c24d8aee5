//! A coordinator that checks the parties' signatures, signs the history, and drops who fails.

use std::mem::replace;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use biprime_math::Seed;

use super::chain::{Hash, Head, History, JOIN, SIGNATURE_BYTES, Step, digest, entry};
use super::roster::GO_ON;
use super::{
    Adder, Charter, Dismissal, Fault, Hub, Recorder, Roster, Star, Switchboard, Transcript,
};
use crate::{Error, Party, Result, SigningKey, Traffic, lock};

/// The coordinator of a star.
pub struct Host<'a, S> {
    lines: &'a mut S,
    key: SigningKey,
    roster: Roster,
    /// For every party of the charter.
    nonces: Vec<Hash>,
    history: History,
    /// The round that has been collected and not yet answered, with its entries.
    open: Option<(Step, Vec<Hash>)>,
    recorder: Option<Recorder>,
    traffic: Traffic,
    starts_again: bool,
    /// It stops with fewer, even where the charter would go on.
    least: usize,
    /// Each round's name, and the time from the reply before it to its own.
    times: Vec<(String, Duration)>,
    last_reply: Instant,
    on_dropped: &'a Watcher<'a>,
}

/// Is told of each party that is dropped.
type Watcher<'a> = dyn Fn(&Roster, &Dismissal) + Sync + 'a;

impl<'a, S: Switchboard> Host<'a, S> {
    /// The coordinator of `charter`, whose secret key is `key`.
    pub fn new(lines: &'a mut S, charter: Arc<Charter>, key: SigningKey) -> Self {
        let history = History::new(&charter);
        let nonces = vec![[0; 32]; charter.parties.len()];
        let roster = Roster::new(charter);
        Self {
            lines,
            key,
            roster,
            nonces,
            history,
            open: None,
            recorder: None,
            traffic: Traffic::default(),
            starts_again: false,
            least: 0,
            times: Vec::new(),
            last_reply: Instant::now(),
            on_dropped: &|_, _| {},
        }
    }

    /// Tells `on_dropped` of each party that is dropped.
    pub fn watch(self, on_dropped: &'a Watcher<'a>) -> Self {
        Self { on_dropped, ..self }
    }

    /// Does not go on with fewer than `least` parties, whatever the charter allows.
    pub fn at_least(self, least: usize) -> Self {
        Self { least, ..self }
    }

    /// Keeps a transcript, if there is a `recorder`.
    pub fn record(self, recorder: Option<Recorder>) -> Self {
        Self { recorder, ..self }
    }

    /// The rounds that have been answered, if they are recorded.
    pub fn transcript(&self) -> Option<&Transcript> {
        self.recorder.as_ref().map(Recorder::transcript)
    }

    /// The first round. Who has not come by then is dropped.
    pub async fn admit(&mut self) -> Result<()> {
        let nonces = Mutex::new(self.nonces.clone());
        let note = |party: Party, nonce: &[u8]| {
            lock(&nonces)[party.index()].copy_from_slice(nonce);
            Ok(())
        };
        let outcome = self.collect(JOIN, size_of::<Hash>(), &note).await;
        let outcome = outcome.and_then(|()| self.announce(Vec::new()));
        self.nonces = lock(&nonces).clone();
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

    /// What each party that is still present has sent.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// The name of each round so far, and how long it took.
    pub fn times(&self) -> &[(String, Duration)] {
        &self.times
    }

    /// Answers the round that was collected by dropping `all`.
    fn dismiss(&mut self, mut all: Vec<Dismissal>) -> Error {
        all.sort_by_key(|one| one.party);
        if let Err(error) = self.answer(&Dismissal::notice(&all)) {
            return error;
        }
        self.roster.dismiss(&all);
        all.iter().for_each(|one| (self.on_dropped)(&self.roster, one));
        let enough = self.roster.check_at_least(self.least);
        self.starts_again = enough.is_ok();
        enough.err().unwrap_or_else(|| self.roster.blame(&all))
    }

    fn answer(&mut self, reply: &[u8]) -> Result<()> {
        let (step, entries) = self.open.take().expect("a round is collected before its reply");
        let mut head = Head {
            step,
            entries: digest(entries.as_flattened()),
            reply_length: reply.len(),
            reply: digest(reply),
            signature: [0; SIGNATURE_BYTES],
        };
        self.times.push((step.name(), replace(&mut self.last_reply, Instant::now()).elapsed()));
        self.traffic.rounds += 1;
        self.traffic.bytes_sent += (step.length + SIGNATURE_BYTES) as u64;
        self.history.seal(&mut head, &self.key);
        self.recorder.as_mut().map(|one| one.close(&head, &entries, reply)).transpose()?;
        self.lines.reply(self.roster.present(), [&head.to_bytes(), reply].concat().into());
        Ok(())
    }
}

impl<S: Switchboard> Star for Host<'_, S> {
    fn size(&self) -> usize {
        self.roster.present().len()
    }

    fn coins(&self) -> Seed {
        self.history.coins()
    }
}

impl<S: Switchboard> Hub for Host<'_, S> {
    async fn collect(&mut self, name: &str, length: usize, add: &Adder<'_>) -> Result<()> {
        let Self { lines, roster, history, nonces, recorder, .. } = self;
        let step = Step::new(name, length);
        let entries = Mutex::new(vec![Hash::default(); roster.present().len()]);
        let dropped = Mutex::new(Vec::new());
        let dismiss = |party, fault, cause: &str| {
            lock(&dropped).push(Dismissal::new(party, fault, &format!("at step '{name}' {cause}")));
        };
        let take = |party: Party, signed: &[u8]| {
            let (message, signature) = signed.split_at(length);
            let digest = digest(message);
            let statement = history.party_statement(party, &nonces[party.index()], step, &digest);
            if !roster.charter().parties[party.index()].key.verifies(&statement, signature) {
                return dismiss(party, Fault::Silent, "its signature was not of our history");
            }
            let place = roster.place(party).expect("only those present are asked");
            lock(&entries)[place] = entry(&digest, signature);
            recorder.iter().for_each(|recorder| recorder.add(place, signed));
            add(party, message).unwrap_or_else(|cause| dismiss(party, Fault::Cheated, cause));
        };
        let absent = lines.gather(name, roster.present(), length + SIGNATURE_BYTES, &take);
        absent.await?.iter().for_each(|(party, cause)| dismiss(*party, Fault::Silent, cause));

        self.open = Some((step, std::mem::take(&mut lock(&entries))));
        let dropped = std::mem::take(&mut *lock(&dropped));
        if dropped.is_empty() { Ok(()) } else { Err(self.dismiss(dropped)) }
    }

    fn announce(&mut self, mut reply: Vec<u8>) -> Result<()> {
        reply.insert(0, GO_ON);
        self.answer(&reply)
    }
}
