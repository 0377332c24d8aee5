//! Using a key.

use std::io::Read;
use std::sync::Mutex;

use biprime_math::Nat;
use biprime_session::lock;
use biprime_threshold::{Blinder, KeyShare, Operands, partials};
use zeroize::Zeroizing;

use crate::ceremony::NewKey;
use crate::client::Client;
use crate::error::{Error, ErrorReason, Result};
use crate::inbox::{Inbox, InboxNotice};
use crate::interrupt::Interrupt;
use crate::key::{KeyRecord, Oaep, Share, SignatureScheme, paillier, private};
use crate::party::Identity;
use crate::request::{Asking, Journal, Outcome, Request};
use crate::run::Local;
use crate::service::{self, ClientConfig};
use crate::storage::Keyring;

/// Enough holders of one key to use it.
#[derive(Debug)]
pub struct Quorum(Holders);

#[derive(Debug)]
enum Holders {
    /// With a blinder for each share, and a journal for those that have none on disk.
    AtHand(Vec<Share>, Vec<Blinder>, Mutex<Journal>),
    Online(Box<service::Client>),
    People(Box<People>),
}

#[derive(Debug)]
struct People {
    inbox: Inbox,
    record: KeyRecord,
    asking: Asking,
    troubles: Mutex<Vec<Error>>,
}

impl Quorum {
    /// A quorum of shares at hand. This machine could compute the private key from them.
    pub fn from_shares(shares: Vec<Share>) -> Result<Self> {
        let first =
            shares.first().ok_or_else(|| ErrorReason::NoQuorum.error("no share is given"))?;
        for (index, share) in shares.iter().enumerate() {
            let both = |other: &Share| format!("{} and {}", other.name(), share.name());
            if share.record().public_key() != first.record().public_key() {
                let conflict = format!("{} are shares of different keys", both(first));
                return Err(ErrorReason::WrongKey.error(conflict));
            }
            if share.record() != first.record() {
                return Err(ErrorReason::WrongSharing.error(format!(
                    "{} belong to different sharings of one key, of epochs {} and {}",
                    both(first),
                    first.record().epoch(),
                    share.record().epoch()
                )));
            }
            if let Some(twin) = shares[..index].iter().find(|other| other.party() == share.party())
            {
                let conflict =
                    format!("{} are both the share of party {}", both(twin), share.party());
                return Err(ErrorReason::Duplicate.error(conflict));
            }
        }
        let needed = first.record().quorum();
        let given = shares.len();
        if given < needed {
            let names: Vec<&str> = shares.iter().map(Share::name).collect();
            let names = names.join(", ");
            return Err(ErrorReason::NoQuorum
                .error(format!("this key needs {needed} shares, and got only {given}: {names}")));
        }
        let blinders = shares.iter().map(|_| Blinder::default()).collect();
        Ok(Self(Holders::AtHand(shares, blinders, Mutex::default())))
    }

    /// The servers of `config`. `keyring` opens the client's identity. Nobody is called before the
    /// first request. A quorum may be used from many threads, and in a forked child.
    pub fn from_service(config: &ClientConfig, keyring: &Keyring) -> Result<Self> {
        service::Client::new(config, keyring).map(|client| Self(Holders::Online(client.into())))
    }

    /// The people who hold `record`, and look into `inbox`. Each request is posted there as `asking`
    /// says, and waited for.
    pub fn from_inbox(inbox: Inbox, record: KeyRecord, asking: Asking) -> Self {
        Self(Holders::People(Box::new(People {
            inbox,
            record,
            asking,
            troubles: Mutex::default(),
        })))
    }

    /// The holders in a client's file. `keyring` opens its identity. People are told `note`, which
    /// may be empty.
    pub fn from_client(client: &Client, keyring: &Keyring, note: &str) -> Result<Self> {
        let config = match client {
            Client::Service(config) => return Self::from_service(config, keyring),
            Client::Inbox(config) => config,
        };
        let identity = config.identity()?.map(|file| Identity::load(file, keyring)).transpose()?;
        let asking = Asking::default().timeout(config.timeout())?.note(note)?;
        let asking = identity.clone().into_iter().fold(asking, Asking::identity);
        Ok(Self::from_inbox(
            Inbox::open(config.place(), identity, keyring)?,
            config.record().clone(),
            asking,
        ))
    }

    /// The record of the key.
    pub fn record(&self) -> &KeyRecord {
        match &self.0 {
            Holders::AtHand(shares, ..) => shares[0].record(),
            Holders::Online(client) => client.record(),
            Holders::People(people) => &people.record,
        }
    }

    /// Does what `request` asks. The closing of a tally at hand is held against the [`Journal`] beside
    /// each share, and written into it.
    pub fn perform(&self, request: &Request) -> Result<Outcome> {
        self.perform_until(request, &Interrupt::default())
    }

    /// The same, but `interrupt` ends a wait for people.
    pub fn perform_until(&self, request: &Request, interrupt: &Interrupt) -> Result<Outcome> {
        let record = self.record();
        let inputs = request.inputs(record)?;
        request.expect_visible(record)?;
        let results: Result<Vec<Nat>> = match &self.0 {
            Holders::AtHand(shares, _, spare) if request.tally().is_some() => {
                return close_at_hand(request, shares, &mut lock(spare));
            }
            Holders::AtHand(_, blinders, _) => {
                inputs.iter().map(|x| self.raise(blinders, x)).collect()
            }
            Holders::Online(client) => {
                request.fields.jobs().zip(&inputs).map(|(job, x)| client.raise(job, x)).collect()
            }
            Holders::People(people) => return people.perform(request, interrupt),
        };
        let at_hand = self.shares().unwrap_or_default().iter().take(record.quorum());
        let parties = at_hand.map(Share::party).collect();
        Ok(Outcome { parties, ..request.finish(record, &results?)? })
    }

    /// Whether a share at hand has no journal on disk, and so will forget that it has closed a tally.
    pub fn is_forgetful(&self) -> bool {
        let shares = self.shares().unwrap_or_default();
        shares.iter().any(|share| Journal::beside(share).is_ok_and(|journal| journal.is_none()))
    }

    /// Servers that have been found down, slow, refusing or lying since the last call. Each is told
    /// once, until it has answered well again. For an inbox, the answers that could not be used.
    pub fn troubles(&self) -> Vec<Error> {
        self.take_troubles(false)
    }

    /// [`Self::troubles`] for a program that is about to end: it waits up to half a second for the
    /// servers that were not needed.
    pub fn last_troubles(&self) -> Vec<Error> {
        self.take_troubles(true)
    }

    /// A signature of `message`, as long as the modulus. It is checked first.
    pub fn sign(&self, scheme: impl Into<SignatureScheme>, message: impl Read) -> Result<Vec<u8>> {
        self.perform(&Request::sign(self.record(), scheme, "", message)?)
            .map(|outcome| outcome.bytes.to_vec())
    }

    /// The message in an OAEP `ciphertext`. Every fault in that gives the same error.
    pub fn decrypt(&self, oaep: &Oaep, ciphertext: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
        self.perform(&Request::decrypt(self.record(), oaep, ciphertext)?).map(|done| done.bytes)
    }

    /// The whole private key, with p and q, as unencrypted PKCS #8 in PEM or python-paillier's JSON.
    /// This is the way out: afterwards the key is an ordinary one, with a single point of failure.
    pub fn export_private(&self) -> Result<Zeroizing<String>> {
        let key = self.record().key();
        let private = key.recover(&self.secrets()?).ok_or_else(|| self.fault())?;
        Ok(match self.record().usage() {
            usage if usage.is_paillier() => {
                paillier::private_json(&self.record().public_key(), &private)
            }
            _ => private::to_pem(&key.public, &private),
        })
    }

    pub(crate) fn shares(&self) -> Result<&[Share]> {
        match &self.0 {
            Holders::AtHand(shares, ..) => Ok(shares),
            Holders::Online(_) | Holders::People(_) => Err(ErrorReason::Unsupported
                .error("this takes the shares themselves, which no holder gives out")),
        }
    }

    /// The private operation on `x`, with shares at hand.
    fn raise(&self, blinders: &[Blinder], x: &Nat) -> Result<Nat> {
        let key = self.record().key();
        // A root checks itself, but a wrong share would only shift a Paillier number.
        let secrets = self.secrets()?;
        if self.record().usage().is_paillier() && !secrets.iter().all(|share| key.matches(share)) {
            return Err(self.fault());
        }
        let operands = secrets.into_iter().zip(blinders).map(|(share, blinder)| {
            let blind = blinder.next(key, share).map_err(Error::no_randomness)?;
            Ok(Operands { key, share, x, blind })
        });
        key.combine(x, &partials(operands.collect::<Result<_>>()?)).ok_or_else(|| self.fault())
    }

    fn secrets(&self) -> Result<Vec<&KeyShare>> {
        Ok(self.shares()?.iter().take(self.record().quorum()).map(Share::secret).collect())
    }

    fn take_troubles(&self, is_final: bool) -> Vec<Error> {
        match &self.0 {
            Holders::AtHand(..) => Vec::new(),
            Holders::Online(client) => client.take_troubles(is_final),
            Holders::People(people) => std::mem::take(&mut lock(&people.troubles)),
        }
    }

    /// Why the shares did not work together.
    fn fault(&self) -> Error {
        let fault = |share: &Share| Some(share.check(self.record()).err()?.about(share.name()));
        let damaged = self.shares().unwrap_or_default().iter().find_map(fault);
        damaged.unwrap_or_else(|| {
            ErrorReason::Unsupported
                .error("the shares do not belong to a key of exactly two primes")
        })
    }
}

/// The result carries proofs, so each share answers as its holder would. None does if one refuses.
fn close_at_hand(request: &Request, shares: &[Share], spare: &mut Journal) -> Result<Outcome> {
    let mut journals = shares.iter().map(Journal::beside).collect::<Result<Vec<_>>>()?;
    for (share, journal) in shares.iter().zip(&journals) {
        journal.as_ref().unwrap_or(spare).check(request)?;
        share.check(share.record()).map_err(|error| error.about(share.name()))?;
    }
    let approve = |(share, journal): (&Share, &mut Option<Journal>)| {
        journal.as_mut().unwrap_or(spare).approve(request, share)
    };
    let partials = shares.iter().zip(&mut journals).map(approve).collect::<Result<Vec<_>>>()?;
    request.combine(shares[0].record(), &partials, &Keyring::default(), |_| {})
}

impl People {
    fn perform(&self, request: &Request, interrupt: &Interrupt) -> Result<Outcome> {
        const MAX_TROUBLES: usize = 100;
        let on_notice = |notice| {
            let mut troubles = lock(&self.troubles);
            if let (InboxNotice::Trouble(error), 0..MAX_TROUBLES) = (notice, troubles.len()) {
                troubles.push(error);
            }
        };
        // The global pool has no threads in a forked child.
        let pool = rayon::ThreadPoolBuilder::new()
            .build()
            .map_err(|cause| ErrorReason::System.of(cause))?;
        pool.install(|| {
            self.inbox.perform(request, &self.record, &self.asking, interrupt, on_notice)
        })
    }
}

impl Local {
    /// Shares the key of `old` anew among these parties. The default quorum is that of
    /// [`Handover::new`](crate::Handover::new), which may be lower than the old one: see
    /// [`HandoverReview::local`](crate::HandoverReview::local).
    pub fn reshare(&self, old: &Quorum, quorum: Option<usize>) -> Result<NewKey> {
        self.hand_over(old.record(), old.shares()?, quorum)
    }
}
