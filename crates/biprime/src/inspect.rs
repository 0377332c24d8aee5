//! Telling what a file is.

use std::path::Path;

use crate::ballot::definition::TallyFields;
use crate::ballot::entry::EntryFields;
use crate::ceremony::CeremonyRecord;
use crate::ceremony::record::CeremonyFields;
use crate::compute::study::{Study, StudyFields, Submission};
use crate::error::{ErrorReason, Result};
use crate::inbox::{self, InboxAddress, InboxClient};
use crate::key::record::RecordFields;
use crate::key::share::ShareFields;
use crate::key::{KeyRecord, PublicKey, Share};
use crate::modulus::{AuditShard, ModulusReceipt, ReceiptFields, ShardFields, Transcript};
use crate::party::card::CardFields;
use crate::party::identity::IdentityFields;
use crate::party::{Card, Group, Identity, group};
use crate::request::approvals::ApprovalsFields;
use crate::request::closing::ResultFields;
use crate::request::partial::PartialFields;
use crate::request::refusal::RefusalFields;
use crate::request::{Approvals, Decision, Journal, Partial, Refusal, Request, RequestFields};
use crate::service::{self, ClientConfig};
use crate::storage::document::Document;
use crate::storage::recognise::kind_of;
use crate::storage::{Keyring, text};
use crate::tally::{Entry, Tally, TallyResult};

/// The contents of one of biprime's files.
#[derive(Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "its variants' types are promised")]
pub enum Inspected {
    /// A share that matches its key record.
    Share(Share),
    /// A key record whose check values fit its public key.
    KeyRecord(KeyRecord),
    /// A public key.
    PublicKey(PublicKey),
    /// A ceremony record that all its parties have signed.
    CeremonyRecord(CeremonyRecord),
    /// A party's secret identity, of which only the public part is given.
    Identity(Card),
    /// A party's card.
    Card(Card),
    /// A group.
    Group(Group),
    /// A request to use a key.
    Request(Request),
    /// A holder's answer. Only combining it checks its proof.
    Partial(Partial),
    /// A client of the signing service.
    Client(Box<ClientConfig>),
    /// A transcript whose outline its coordinator has signed. Only an audit checks the rest.
    Transcript(Box<Transcript>),
    /// What a maker of a modulus holds against the transcript.
    ModulusReceipt(ModulusReceipt),
    /// The result of a part of an audit.
    AuditShard(AuditShard),
    /// A holder's refusal. Its signature is checked only against a trusted key record.
    Refusal(Refusal),
    /// Who approved a signature. Its proofs are checked only against a trusted key record.
    Approvals(Box<Approvals>),
    /// What a holder has answered.
    Journal(Journal),
    /// Where an inbox is served.
    InboxAddress(InboxAddress),
    /// A client of an inbox.
    InboxClient(Box<InboxClient>),
    /// A study.
    Study(Box<Study>),
    /// A submission that is whole, and signed by the owner that it names.
    Submission(Box<Submission>),
    /// A tally.
    Tally(Tally),
    /// An entry to a tally. Only a count checks it.
    Entry(Box<Entry>),
    /// The result of a tally. Only its verification checks it.
    TallyResult(Box<TallyResult>),
}

/// What a file must belong to.
#[derive(Clone, Copy, Default, Debug)]
#[non_exhaustive]
pub struct Trusted<'a> {
    /// The key of a share, key record, public key, ceremony record, request, partial or client.
    pub record: Option<&'a KeyRecord>,
    /// The group of a share, key record, ceremony record, identity, card, group, client or transcript.
    pub group: Option<&'a Group>,
}

/// Reads one of biprime's files, and checks it as far as it can be checked offline.
///
/// ```
/// use biprime::{Inspected, Keyring, Trusted, inspect};
///
/// # let path = "../../tests/fixtures/key-v1/party-2.share";
/// match inspect(path, &Keyring::default(), Trusted::default())? {
///     Inspected::Share(share) => assert_eq!(share.party(), 2),
///     _ => panic!("this is no share"),
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn inspect(path: impl AsRef<Path>, keyring: &Keyring, trusted: Trusted) -> Result<Inspected> {
    let check = |found: Inspected| {
        found.check_key(trusted.record)?;
        trusted.group.map(|group| found.check_group(path.as_ref(), group)).transpose()?;
        Ok(found)
    };
    if Transcript::is_at(path.as_ref()) {
        return check(Inspected::Transcript(Transcript::open(path.as_ref())?.into()));
    }
    if Submission::is_at(path.as_ref()) {
        return check(Inspected::Submission(Submission::load(path.as_ref())?.into()));
    }
    keyring.parse(path.as_ref(), |bytes| {
        let found = match kind_of(&text::decode(bytes)) {
            Some(ShareFields::KIND) => {
                Inspected::Share(Share::from_bytes(bytes)?.read_from(path.as_ref()))
            }
            Some(CeremonyFields::KIND) => {
                Inspected::CeremonyRecord(CeremonyRecord::from_bytes(bytes)?)
            }
            Some(IdentityFields::KIND) => {
                Inspected::Identity(Identity::from_bytes(bytes)?.card().clone())
            }
            Some(CardFields::KIND) => Inspected::Card(Card::from_bytes(bytes)?),
            Some(RequestFields::KIND) => Inspected::Request(Request::from_bytes(bytes)?),
            Some(PartialFields::KIND) => Inspected::Partial(Partial::from_bytes(bytes)?),
            Some(service::CLIENT_KIND) => {
                Inspected::Client(ClientConfig::from_bytes(bytes, path.as_ref())?.into())
            }
            Some(ReceiptFields::KIND) => {
                Inspected::ModulusReceipt(ModulusReceipt::from_bytes(bytes)?)
            }
            Some(ShardFields::KIND) => Inspected::AuditShard(AuditShard::from_bytes(bytes)?),
            Some(RefusalFields::KIND) => Inspected::Refusal(Refusal::from_bytes(bytes)?),
            Some(ApprovalsFields::KIND) => {
                Inspected::Approvals(Approvals::from_bytes(bytes)?.into())
            }
            Some(Decision::KIND) => Inspected::Journal(Journal::from_bytes(bytes)?),
            Some(inbox::ADDRESS_KIND) => {
                Inspected::InboxAddress(InboxAddress::from_bytes(bytes, path.as_ref())?)
            }
            Some(inbox::CLIENT_KIND) => {
                Inspected::InboxClient(InboxClient::from_bytes(bytes, path.as_ref())?.into())
            }
            Some(StudyFields::KIND) => Inspected::Study(Study::from_bytes(bytes)?.into()),
            Some(TallyFields::KIND) => Inspected::Tally(Tally::from_bytes(bytes)?),
            Some(EntryFields::KIND) => Inspected::Entry(Entry::from_bytes(bytes)?.into()),
            Some(ResultFields::KIND) => {
                Inspected::TallyResult(TallyResult::from_bytes(bytes)?.into())
            }
            Some(group::KIND) => Inspected::Group(Group::from_bytes(bytes)?),
            Some(
                kind @ ("policy" | "ledger entry" | "ledger summary" | "profile"
                | "count of attempts" | "study run" | "submission"),
            ) => {
                return Err(ErrorReason::Unsupported.error(format!(
                    "this is a {kind}, which only the command that uses it can check"
                )));
            }
            Some(RecordFields::KIND) => Inspected::KeyRecord(KeyRecord::from_bytes(bytes)?),
            Some(kind) => {
                return Err(ErrorReason::NeedsNewerVersion.error(format!(
                    "this program knows no file of the kind '{kind}'; it needs a newer biprime"
                )));
            }
            None => Inspected::PublicKey(
                PublicKey::from_bytes(bytes).map_err(|e| e.about("not one of biprime's files"))?,
            ),
        };
        check(found)
    })
}

impl Inspected {
    fn check_key(&self, trusted: Option<&KeyRecord>) -> Result<()> {
        let foreign =
            || Err(ErrorReason::WrongKey.error("this does not belong to the given key record"));
        let own = match self {
            Self::Share(share) => return share.check(trusted.unwrap_or(share.record())),
            Self::Request(request) => {
                return trusted.map_or(Ok(()), |record| request.inputs(record).map(drop));
            }
            Self::Partial(partial)
                if let Some(record) = trusted.filter(|record| partial.is_for(record)) =>
            {
                return partial.is_signed(record).map(drop);
            }
            Self::Refusal(refusal) => {
                return trusted.map_or(Ok(()), |record| refusal.check(record));
            }
            Self::Approvals(approvals) => {
                return trusted.map_or(Ok(()), |record| approvals.verify(record).map(drop));
            }
            Self::Tally(tally) => {
                trusted.map_or(Ok(()), |record| tally.expect_key(record))?;
                return tally.record().check();
            }
            Self::InboxClient(client) => client.record(),
            Self::KeyRecord(record) => record,
            Self::Client(client) => client.record(),
            Self::CeremonyRecord(ceremony) => ceremony.key(),
            Self::PublicKey(key) if trusted.is_some_and(|record| record.public_key() == *key) => {
                return Ok(());
            }
            _ => return if trusted.is_some() { foreign() } else { Ok(()) },
        };
        if trusted.is_some_and(|record| record != own) { foreign() } else { own.check() }
    }

    fn check_group(&self, path: &Path, trusted: &Group) -> Result<()> {
        let unknown = || {
            ErrorReason::WrongGroup
                .error("this names no group; check the key's ceremony record against the group")
        };
        let belongs = match self {
            Self::Share(share) => share.group()?.ok_or_else(unknown)? == trusted.fingerprint(),
            Self::KeyRecord(record) => {
                record.group_beside(path)?.ok_or_else(unknown)? == trusted.fingerprint()
            }
            Self::CeremonyRecord(ceremony) => ceremony.group_fingerprint() == trusted.fingerprint(),
            Self::Client(client) => client.group().fingerprint() == trusted.fingerprint(),
            Self::Group(group) => group.fingerprint() == trusted.fingerprint(),
            Self::Study(study) => study.servers().fingerprint() == trusted.fingerprint(),
            Self::Transcript(transcript) => transcript.is_of(trusted),
            Self::Identity(card) | Self::Card(card) => trusted
                .cards()
                .iter()
                .any(|member| member.without_address() == card.without_address()),
            _ => return Err(unknown()),
        };
        belongs
            .then_some(())
            .ok_or_else(|| ErrorReason::WrongGroup.error("this does not belong to the given group"))
    }
}
