//! Reaching a quorum of people: requests wait in an inbox until their holders answer.
//!
//! An inbox is a folder, or is [served](InboxServer). It holds no secret and is not trusted: every
//! file in it is checked by its own hash or signature. See `docs/inbox.md`.
//!
//! ```
//! use biprime::inbox::Inbox;
//! use biprime::{Asking, Hash, Journal, Keyring, Request};
//!
//! # let load = |n| biprime::Share::load(format!("../../tests/fixtures/key-v1/party-{n}.share"), &Default::default());
//! # let shares = [load(1)?, load(3)?];
//! # let record = shares[0].record();
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let inbox = Inbox::open(folder, None, &Keyring::default())?;
//! let request = Request::sign(record, Hash::Sha256, "notes.txt", &b"release 1.0"[..])?;
//! let request = request.asked(&Asking::default().note("the first release")?);
//! inbox.post(&request)?;
//!
//! // Each holder, on a machine of their own.
//! for share in &shares {
//!     let mut journal = Journal::default();
//!     for id in inbox.unanswered(share, &journal, |_junk| {})? {
//!         let request = inbox.request(&id)?;
//!         println!("{:#?}", request.describe());
//!         inbox.post_partial(&journal.approve(&request, share)?)?;
//!     }
//! }
//!
//! let signature = inbox.collect(&request, record, &Default::default(), |_notice| {})?;
//! record.public_key().verify(Hash::Sha256, &b"release 1.0"[..], &signature.bytes)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod api;
mod client;
mod collect;
mod folder;
mod name;
mod remote;
mod server;
mod status;
mod store;
mod unanswered;

use std::path::{Path, PathBuf};

pub use self::address::InboxAddress;
pub(crate) use self::address::KIND as ADDRESS_KIND;
pub use self::client::InboxClient;
pub(crate) use self::client::KIND as CLIENT_KIND;
pub use self::collect::{InboxNotice, Waiting};
use self::folder::Folder;
use self::name::{Name, Part};
use self::remote::Remote;
pub use self::server::InboxServer;
pub use self::status::RequestStatus;
use self::store::Store;
use crate::error::{ErrorReason, Result};
use crate::key::KeyRecord;
use crate::party::Identity;
use crate::request::asking::Standing;
use crate::request::{Partial, Refusal, Request};
use crate::storage::Keyring;
use crate::storage::files::{Access, Staged};

/// A place where requests and their answers meet.
pub struct Inbox {
    store: Box<dyn Store>,
    /// What messages call it.
    name: String,
    identity: Option<Identity>,
}

/// One holder's answer, as it is stored.
enum Answer {
    Partial(Partial),
    Refusal(Refusal),
}

impl Inbox {
    /// The inbox at `place`: a folder, which is made if need be, or the file of an [`InboxAddress`].
    ///
    /// A served inbox knows its callers by their `identity`. Without one here, that which the
    /// address names is opened with `keyring`.
    pub fn open(
        place: impl AsRef<Path>,
        identity: Option<Identity>,
        keyring: &Keyring,
    ) -> Result<Self> {
        let place = place.as_ref();
        let name = place.display().to_string();
        let Some(address) = InboxAddress::at(place)? else {
            return Ok(Self { store: Box::new(Folder::open(place)?), name, identity });
        };
        let identity = match (identity, address.identity()) {
            (Some(identity), _) => identity,
            (None, Some(file)) => Identity::load(file, keyring)?,
            (None, None) => {
                return Err(ErrorReason::InvalidInput
                    .error(format!("{name}: a served inbox must know who calls"))
                    .hinting("give an identity that it allows[identity]"));
            }
        };
        let store = Box::new(Remote::new(address.server().clone(), identity.clone()));
        Ok(Self { store, name, identity: Some(identity) })
    }

    /// The identity that it was opened with.
    pub fn identity(&self) -> Option<&Identity> {
        self.identity.as_ref()
    }

    /// Puts `request` before the holders. A decryption needs [`Self::post_decryption`].
    pub fn post(&self, request: &Request) -> Result<()> {
        request.reply_protection()?;
        self.store.write(&Name::new(&request.id(), Part::Request)?, &request.file()?)
    }

    /// Gives `request` a reply key, writes the secret half of that to the new file that `key_file`
    /// names for the request's id, and posts it. Returns the request as it was posted.
    pub fn post_decryption(
        &self,
        request: &Request,
        key_file: impl FnOnce(&str) -> PathBuf,
    ) -> Result<Request> {
        let (request, secret) = request.with_reply_key()?;
        Staged::create_all(vec![Staged::new(
            &key_file(&request.id()),
            secret.as_bytes(),
            Access::Secret,
        )?])?;
        self.post(&request).map(|()| request)
    }

    /// The request with this `id`, which is its hash.
    pub fn request(&self, id: &str) -> Result<Request> {
        let name = Name::new(id, Part::Request)?;
        let read = |bytes: Vec<u8>| match Request::from_bytes(&bytes)? {
            request if request.id() == name.id => Ok(request),
            _ => Err(ErrorReason::FalseRecord
                .error("this was changed: it is not the request of its name")),
        };
        let mut request =
            read(self.store.read(&name)?).map_err(|error| error.about(self.show(&name)))?;
        request.standing = Standing::FromInbox;
        Ok(request)
    }

    /// Gives a holder's approval to the requester.
    pub fn post_partial(&self, partial: &Partial) -> Result<()> {
        let bytes = partial.to_bytes();
        self.store.write(
            &Name::new(partial.request_id(), Part::partial(partial.party(), &bytes))?,
            &bytes,
        )
    }

    /// Gives a holder's refusal to the requester.
    pub fn post_refusal(&self, refusal: &Refusal) -> Result<()> {
        let bytes = refusal.to_bytes();
        self.store.write(
            &Name::new(refusal.request_id(), Part::refusal(refusal.party(), &bytes))?,
            &bytes,
        )
    }

    /// The answer in the `bytes` of the file called `name`, if a holder of `record` has signed it
    /// for that name's request.
    fn answer(&self, name: &Name, bytes: &[u8], record: &KeyRecord) -> Result<Answer> {
        let read = || {
            let (answer, id) = if let Part::Partial { .. } = name.part {
                let mut partial = Partial::from_bytes(bytes)?;
                // Whoever controls the inbox could have spoilt it, so no holder is suspected.
                let is_signed = partial.is_signed(record).map_err(|_| {
                    ErrorReason::FalseRecord.error(
                        "this is forged or was changed: no holder has signed it as it stands",
                    )
                })?;
                if !is_signed || !partial.is_for(record) {
                    return Err(
                        ErrorReason::FalseRecord.error("no holder of this key has signed this")
                    );
                }
                partial.name = self.show(name);
                let id = partial.request_id().to_owned();
                (Answer::Partial(partial), id)
            } else {
                let refusal = Refusal::from_bytes(bytes)?;
                refusal.check(record)?;
                let id = refusal.request_id().to_owned();
                (Answer::Refusal(refusal), id)
            };
            (id == name.id)
                .then_some(answer)
                .ok_or_else(|| ErrorReason::WrongRequest.error("this answers another request"))
        };
        read().map_err(|error| error.about(self.show(name)))
    }

    fn show(&self, name: &Name) -> String {
        format!("{}/{name}", self.name.trim_end_matches('/'))
    }
}

impl std::fmt::Debug for Inbox {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Inbox({})", self.name)
    }
}
