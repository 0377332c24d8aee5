//! A star in this process, in which a party or the coordinator can lie.

use std::io::Cursor;
use std::sync::{Arc, Mutex};

use biprime_lattice::Lattice;
use biprime_math::{Nat, Rng, Seed};
use biprime_session::star::{
    Adder, Charter, Dismissal, Guest, Host, Hub, LocalLine, LocalStar, Receipt, Recorder, Reply,
    Seat, Spoke, Star, Switchboard, Transcript, Uplink,
};
use biprime_session::{Error, Interrupt, Party, Result, SigningKey};
use futures_util::FutureExt;
use openssl::bn::{BigNum, BigNumContext};

use crate::diogenes::plan::Plan;
use crate::diogenes::{batch, ceremony};
use crate::{Diogenes, Judge, Modulus, Shard};

/// Sees a party's signed message in a round, counted from 0, and may change it or stop the party.
pub type Tap<'a> = dyn Fn(Party, usize, &mut Vec<u8>) -> Result<()> + Sync + 'a;

/// Changes a step's message or reply before it is signed.
pub type Change<'a> = dyn Fn(&str, &mut Vec<u8>) + Sync + 'a;

/// The coordinator's answer for a party in a step, in place of adding its message.
pub type Ruling<'a> =
    dyn Fn(&str, Party) -> Option<std::result::Result<(), &'static str>> + Sync + 'a;

/// A party or a coordinator that lies does so in the first batch, and then stops.
#[derive(Clone, Copy, Default)]
pub struct Lies<'a> {
    pub tap: Option<&'a Tap<'a>>,
    pub party: Option<(Party, &'a Change<'a>)>,
    pub reply: Option<&'a Change<'a>>,
    pub ruling: Option<&'a Ruling<'a>>,
}

pub struct World {
    pub ceremony: Diogenes,
    pub charter: Arc<Charter>,
    pub seed: Seed,
    /// In so many shards the coordinator has the parties checked, if not by itself.
    pub shards: Option<usize>,
}

pub struct Ended {
    pub coordinator: Result<Modulus>,
    pub parties: Vec<Result<Modulus>>,
    pub receipts: Vec<Receipt>,
    pub dropped: Vec<Dismissal>,
    pub transcript: Vec<u8>,
}

/// The coordinator has number 0.
fn key(number: usize) -> SigningKey {
    SigningKey::new(&Seed::for_tests(1000 + number as u64))
}

pub fn open(bytes: &[u8]) -> Result<Transcript> {
    Transcript::open(Arc::new(Mutex::new(Cursor::new(bytes.to_vec()))))
}

fn stopped<T>(outcome: Result<T>) -> Error {
    let done =
        Error::new(biprime_session::ErrorKind::Unable, [], "the liar has finished its batch");
    outcome.err().unwrap_or(done)
}

impl World {
    /// Moduli of 512 bits, in a ring that is too small to hide anything.
    pub fn small(parties: usize, seed: u64) -> Self {
        let seat = |number| Seat { name: format!("p{number}"), key: key(number).verifying_key() };
        let parties = (1..=parties).map(seat).collect();
        Self {
            ceremony: Diogenes { bits: 512, lattice: Lattice::for_modulus(512), is_active: false },
            charter: Arc::new(Charter { coordinator: seat(0), parties, least: 2, terms: vec![] }),
            seed: Seed::for_tests(seed),
            shards: None,
        }
    }

    /// An active world in which the honest search takes so many `batches`.
    pub fn active(parties: usize, batches: u64) -> Self {
        let takes = |world: &Self| world.with(Lies::default()).expect_biprime(512).tally.batches;
        let world = (0..).map(|seed| Self::small(parties, seed)).find(|one| takes(one) == batches);
        let world = world.unwrap();
        Self { ceremony: Diogenes { is_active: true, ..world.ceremony }, ..world }
    }

    pub fn plan(&self) -> Plan {
        Plan::new(self.ceremony.lattice, self.ceremony.bits, self.charter.parties.len())
    }

    /// A party's nonce, and the seed of its first batch.
    pub fn seeds(&self, party: Party) -> [Seed; 2] {
        let mut rng = Rng::new(self.seed_of(party));
        [rng.seed(), rng.seed()]
    }

    fn seed_of(&self, party: Party) -> Seed {
        self.seed.derive(&(party.index() as u64).to_le_bytes())
    }

    pub fn run(&self, tap: &Tap) -> Ended {
        self.with(Lies { tap: Some(tap), ..Lies::default() })
    }

    pub fn with(&self, lies: Lies) -> Ended {
        let receipts = &Mutex::new(Vec::new());
        let mut parties = LocalStar::new(self.charter.parties.len(), |me, line| async move {
            let line = Tapped { line, me, round: 0, tap: lies.tap };
            let mut guest = Guest::new(line, self.charter.clone(), me, key(me.number()));
            let outcome = match lies.party.filter(|(liar, _)| *liar == me) {
                Some((_, change)) => Err(stopped(self.lie(&mut guest, change).await)),
                None => self.ceremony.take_part(&mut guest, self.seed_of(me), drop).await,
            };
            receipts.lock().unwrap().push(guest.receipt());
            outcome
        });
        let store = Arc::new(Mutex::new(Cursor::new(Vec::new())));
        let recorder = || Recorder::new(store.clone(), self.charter.clone(), Interrupt::default());
        let host = Host::new(&mut parties, self.charter.clone(), key(0));
        let mut host = host.record(self.ceremony.is_active.then(recorder));
        let judge = self.shards.map(|count| {
            move |transcript: &Transcript| {
                let check =
                    |index| self.ceremony.check_last_batch(transcript, Shard { index, count });
                Ok((0..count).map(check).collect::<Result<Vec<_>>>()?.concat())
            }
        });
        let judge = judge.as_ref().map(|judge| judge as Judge);
        let coordinator = match lies.reply.is_some() || lies.ruling.is_some() {
            true => Err(stopped(self.mislead(&mut host, lies).now_or_never().unwrap())),
            false => self.ceremony.coordinate(&mut host, judge, drop).now_or_never().unwrap(),
        };
        let dropped = host.roster().dropped().to_vec();
        let parties = parties.finish();
        let mut receipts = receipts.lock().unwrap().clone();
        receipts.sort_by_key(|receipt| receipt.party);
        let transcript = store.lock().unwrap().get_ref().clone();
        Ended { coordinator, dropped, parties, receipts, transcript }
    }

    pub fn audit(&self, transcript: &[u8]) -> Result<Nat> {
        self.audit_in(1, transcript)
    }

    pub fn audit_in(&self, count: usize, transcript: &[u8]) -> Result<Nat> {
        let transcript = open(transcript)?;
        let shard = |index| self.ceremony.audit(&transcript, Shard { index, count }, drop);
        let moduli = (0..count).map(shard).collect::<Result<Vec<_>>>()?;
        Diogenes::conclude(&transcript, moduli.into_iter().flatten().next())
    }

    async fn lie(&self, guest: &mut Guest<impl Uplink>, change: &Change<'_>) -> Result<()> {
        let [nonce, seed] = self.seeds(guest.me());
        guest.join(*nonce.as_bytes()).await?;
        batch::certified(&mut Lying(guest, change), &self.plan(), &seed, &drop).await.map(drop)
    }

    async fn mislead(&self, host: &mut Host<'_, impl Switchboard>, lies: Lies<'_>) -> Result<()> {
        host.admit().await?;
        let plan = self.plan();
        let mut hub = Misleading { hub: host, lies, step: String::new() };
        batch::coordinate_certified(&mut hub, &plan).await?;
        let faults = ceremony::faults(hub.hub, &plan, &drop)?;
        batch::give_verdict(&mut hub, &faults).await
    }
}

impl Ended {
    /// Checks that all who stayed agree on a biprime of `bits` bits.
    pub fn expect_biprime(&self, bits: usize) -> &Modulus {
        let made = self.coordinator.as_ref().unwrap();
        let stayed: Vec<&Modulus> = self.parties.iter().flatten().collect();
        assert_eq!(stayed.len() + self.dropped.len(), self.parties.len());
        assert!(stayed.iter().all(|one| one.value == made.value && one.tally == made.tally));
        let [p, q] = [0, 1].map(|side| {
            let add = |sum: Nat, one: &&Modulus| (&sum + &one.terms[side]).trimmed_vartime();
            stayed.iter().fold(made.terms[side].clone(), add)
        });
        let is_prime = |number: &Nat| {
            let number = BigNum::from_slice(&number.to_be_bytes_vartime()).unwrap();
            number.is_prime(20, &mut BigNumContext::new().unwrap()).unwrap()
        };
        assert!(is_prime(&p) && is_prime(&q) && p != q && &p * &q == made.value);
        assert_eq!([p.bits(), q.bits(), made.value.bits()], [bits / 2, bits / 2, bits]);
        made
    }
}

struct Tapped<'a> {
    line: LocalLine,
    me: Party,
    round: usize,
    tap: Option<&'a Tap<'a>>,
}

impl Uplink for Tapped<'_> {
    async fn exchange(&mut self, mut message: Vec<u8>) -> Result<Reply> {
        self.tap.map(|tap| tap(self.me, self.round, &mut message)).transpose()?;
        self.round += 1;
        self.line.exchange(message).await
    }
}

pub struct Lying<'a, S>(pub &'a mut S, pub &'a Change<'a>);

impl<S: Spoke> Star for Lying<'_, S> {
    fn size(&self) -> usize {
        self.0.size()
    }

    fn coins(&self) -> Seed {
        self.0.coins()
    }
}

impl<S: Spoke> Spoke for Lying<'_, S> {
    fn me(&self) -> Party {
        self.0.me()
    }

    async fn round(&mut self, step: &str, mut message: Vec<u8>) -> Result<Reply> {
        self.1(step, &mut message);
        self.0.round(step, message).await
    }

    fn malformed(&self, fault: &str) -> Error {
        self.0.malformed(fault)
    }
}

struct Misleading<'a, H> {
    hub: &'a mut H,
    lies: Lies<'a>,
    step: String,
}

impl<H: Hub> Star for Misleading<'_, H> {
    fn size(&self) -> usize {
        self.hub.size()
    }

    fn coins(&self) -> Seed {
        self.hub.coins()
    }
}

impl<H: Hub> Hub for Misleading<'_, H> {
    async fn collect(&mut self, step: &str, length: usize, add: &Adder<'_>) -> Result<()> {
        let ruling = self.lies.ruling;
        let add = |party, message: &[u8]| {
            ruling.and_then(|ruling| ruling(step, party)).unwrap_or_else(|| add(party, message))
        };
        self.step = step.to_owned();
        self.hub.collect(step, length, &add).await
    }

    fn announce(&mut self, mut reply: Vec<u8>) -> Result<()> {
        self.lies.reply.inspect(|change| change(&self.step, &mut reply));
        self.hub.announce(reply)
    }
}
