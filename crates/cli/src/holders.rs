//! Reaching a quorum. Every command that uses a private key goes through here.

use std::path::{Path, PathBuf};

use biprime::Outcome;
use biprime::ca::Authority;
use biprime::files::Output;
use biprime::{
    Asking, Client, ErrorReason, Journal, KeyRecord, Quorum, Request, RequestKind, Result, Share,
};
use biprime_console::{Answer, Console, usage, warn, warn_of};
use clap::Args;
use serde_json::json;

use crate::people::{Errand, People};
use crate::results::{deliver, with_certificate, with_outcome};
use crate::secrets::Unlock;

/// Shares at hand.
#[derive(Args)]
pub struct Shares {
    /// A share's file; repeat for as many as the quorum
    #[arg(long = "share", value_name = "FILE")]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub unlock: Unlock,
}

impl Shares {
    pub fn load(&self) -> Result<Vec<Share>> {
        let keyring = self.unlock.keyring()?;
        self.files.iter().map(|path| Share::load(path, &keyring)).collect()
    }

    pub fn quorum(&self) -> Result<Quorum> {
        Quorum::from_shares(self.load_some()?)
    }

    fn load_some(&self) -> Result<Vec<Share>> {
        if self.files.is_empty() {
            return Err(usage("give a quorum's shares, each with --share"));
        }
        self.load()
    }
}

/// How to reach a quorum, and where the result goes.
#[derive(Args)]
#[command(next_help_heading = "Quorum")]
pub struct Holders {
    /// Where the result goes
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Write a request for the holders to approve, in place of the result
    #[arg(long, value_name = "FILE", requires = "key", conflicts_with_all = ["out", "files"])]
    request: Option<PathBuf>,

    /// Post a request in this inbox, and wait for the holders: a folder, or a file from `inbox new`
    #[arg(long, value_name = "PLACE", requires = "key", conflicts_with_all = ["request", "files"])]
    inbox: Option<PathBuf>,

    /// The key record, for --request and --inbox
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// Ask the servers or the inbox in this file, from `biprime client new`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["request", "files", "inbox"])]
    service: Option<PathBuf>,

    #[command(flatten)]
    people: People,

    #[command(flatten)]
    shares: Shares,
}

/// A quorum, or the way to one.
pub enum Reach<'a> {
    /// With the shares, if they are at hand.
    Now(Quorum, &'a Path, Vec<Share>),
    ByFiles(KeyRecord, &'a Path, Option<Box<Asking>>),
    Inbox(Box<Errand<'a>>),
}

impl Holders {
    /// Also checks that the result can be written, and would overwrite no input and no key.
    pub fn reach(&self, console: &Console) -> Result<Reach<'_>> {
        self.reach_for(self.request.as_ref().or(self.out.as_ref()).map(PathBuf::as_path), console)
    }

    /// For a command that another program runs, and that must print its result.
    pub fn reach_for_standard_output(&self, console: &Console) -> Result<Reach<'_>> {
        if self.out.is_some() || self.request.is_some() || self.people.no_wait {
            return Err(usage(
                "this waits for its result and prints it, so it takes no --out, --request or --no-wait",
            ));
        }
        self.reach_for(Some(Path::new("-")), console)
    }

    fn reach_for<'a>(&'a self, out: Option<&'a Path>, console: &Console) -> Result<Reach<'a>> {
        let needed = || out.ok_or_else(|| usage("give --out, or else --request"));
        if !self.people.no_wait {
            console.reserve(needed()?)?;
            Output::public(needed()?)?.expect_writable()?;
        }
        let keyring = || self.shares.unlock.keyring();
        let record = self.key.as_ref().map(KeyRecord::load).transpose()?;
        let client = self.service.as_ref().map(Client::load).transpose()?;
        let reach = match (record.clone(), &self.inbox, client) {
            (Some(record), Some(place), _) => {
                self.people.errand(place, record, None, out, &keyring()?)?.into()
            }
            (_, _, Some(Client::Inbox(client))) => {
                let record = client.record().clone();
                self.people.errand(client.place(), record, Some(&client), out, &keyring()?)?.into()
            }
            (Some(record), ..) if self.request.is_some() => Reach::ByFiles(
                record,
                needed()?,
                self.people.asking_by_files(keyring)?.map(Box::new),
            ),
            (_, _, client) => {
                self.people.expect_unused()?;
                let shares = if client.is_some() { Vec::new() } else { self.shares.load_some()? };
                let quorum = match client {
                    Some(client) => Quorum::from_client(&client, &keyring()?, "")?,
                    None => Quorum::from_shares(shares.clone())?,
                };
                Reach::Now(quorum, needed()?, shares)
            }
        };
        if record.is_some_and(|record| record != *reach.record()) {
            return Err(ErrorReason::WrongKey
                .error("the shares do not belong to the record that --key gives"));
        }
        Ok(reach)
    }
}

impl<'a> From<Errand<'a>> for Reach<'a> {
    fn from(errand: Errand<'a>) -> Self {
        Self::Inbox(errand.into())
    }
}

impl Reach<'_> {
    pub fn record(&self) -> &KeyRecord {
        match self {
            Self::Now(quorum, ..) => quorum.record(),
            Self::ByFiles(record, ..) => record,
            Self::Inbox(errand) => &errand.record,
        }
    }

    fn out(&self) -> Option<&Path> {
        match self {
            Self::Now(_, path, _) | Self::ByFiles(_, path, _) => Some(path),
            Self::Inbox(errand) => errand.out,
        }
    }

    /// Has `request` done now, or hands it to the holders.
    pub fn submit(&self, request: Request, mut authority: Option<Authority>) -> Result<Answer> {
        authority.iter_mut().flat_map(Authority::take_notices).for_each(warn);
        if let Some((authority, out)) = authority.as_ref().zip(self.out()) {
            match self {
                Self::ByFiles(..) => authority.expect_no_authority_at(out)?,
                _ => authority.expect_replaceable(&request, out)?,
            }
        }
        let answer = Answer::default()
            .fields(json!({ "fingerprint": self.record().public_key().fingerprint() }));
        match self {
            Self::Now(quorum, path, shares) => {
                let outcome = perform(quorum, shares, &request)?;
                deliver(&request, &outcome, authority, path, None)?;
                let answer = with_outcome(answer, &request, &outcome, path);
                let troubles = quorum.last_troubles();
                troubles.iter().for_each(warn_of);
                let avoided: Vec<&usize> =
                    troubles.iter().flat_map(biprime::Error::suspects).collect();
                Ok(answer.fields(json!({ "avoided": avoided })))
            }
            Self::ByFiles(record, path, asking) => {
                let request = asking.as_deref().into_iter().fold(request, Request::asked);
                write_request(request, record, path, answer)
            }
            Self::Inbox(errand) => {
                // Other commands must not wait for its lock while the holders think.
                drop(authority);
                errand.run(request, answer)
            }
        }
    }
}

/// A CRL is held against the journals that lie beside `shares`, and written into them.
fn perform(quorum: &Quorum, shares: &[Share], request: &Request) -> Result<Outcome> {
    if request.tally().is_some() && quorum.is_forgetful() {
        warn("no journal can be kept beside a share, so it will not refuse a second closing");
    }
    let mut journals = Vec::new();
    if !shares.is_empty() && request.kinds().contains(&RequestKind::Crl) {
        for share in shares {
            let Some(journal) = Journal::beside(share)? else { continue };
            journal
                .check(request)
                .map_err(|error| error.about(format!("the journal of party {}", share.party())))?;
            journals.push((journal, share));
        }
    }
    let outcome = quorum.perform(request)?;
    journals.iter_mut().try_for_each(|(journal, share)| journal.note(request, share, &outcome))?;
    Ok(outcome)
}

fn write_request(
    mut request: Request,
    record: &KeyRecord,
    path: &Path,
    answer: Answer,
) -> Result<Answer> {
    request.save(path)?;
    let mut answer = answer.fields(json!({ "request": request.id() }));
    if path.as_os_str() != "-" {
        let line = format!("Wrote {} for {} holders to approve", path.display(), record.quorum());
        answer = with_certificate(answer.line(line).row("request", request.id()), &request, path);
    }
    if request.is_decryption() {
        let key = Request::reply_key_path(path);
        answer = answer
            .row("reply key", format!("{}: keep it secret, it opens the answers", key.display()));
    }
    Ok(answer)
}
