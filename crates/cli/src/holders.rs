//! Reaching a quorum. Every command that uses a private key goes through here.

use std::path::{Path, PathBuf};

use biprime::ca::Authority;
use biprime::files::Output;
use biprime::service::ClientConfig;
use biprime::{ErrorReason, KeyRecord, Outcome, Quorum, Request, Result, Share};
use biprime_console::{Answer, Console, usage, warn, warn_of};
use clap::Args;
use serde_json::json;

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
        if self.files.is_empty() {
            return Err(usage("give a quorum's shares, each with --share"));
        }
        Quorum::from_shares(self.load()?)
    }
}

/// How to reach a quorum, and where the result goes.
#[derive(Args)]
#[command(next_help_heading = "Quorum")]
pub struct Holders {
    /// Where the result goes
    #[arg(long, value_name = "FILE", required_unless_present = "request")]
    out: Option<PathBuf>,

    /// Write a request for the holders to approve, in place of the result
    #[arg(long, value_name = "FILE", requires = "key", conflicts_with_all = ["out", "files"])]
    request: Option<PathBuf>,

    /// The key record, for --request
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// Ask the servers in this file, from `biprime client new`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["request", "files"])]
    service: Option<PathBuf>,

    #[command(flatten)]
    shares: Shares,
}

/// A quorum, or the way to one.
pub enum Reach<'a> {
    Now(Quorum, &'a Path),
    ByFiles(KeyRecord, &'a Path),
}

impl Holders {
    /// Also checks that the result would overwrite no input and no key.
    pub fn reach(&self, console: &Console) -> Result<Reach<'_>> {
        let path =
            self.request.as_ref().or(self.out.as_ref()).ok_or_else(|| usage("give --out"))?;
        console.reserve(path)?;
        Output::public(path)?;
        match (self.key.as_ref().map(KeyRecord::load).transpose()?, &self.request) {
            (Some(record), Some(_)) => Ok(Reach::ByFiles(record, path)),
            (record, _) => {
                let quorum = match &self.service {
                    Some(file) => Quorum::from_service(
                        &ClientConfig::load(file)?,
                        &self.shares.unlock.keyring()?,
                    )?,
                    None => self.shares.quorum()?,
                };
                if record.is_some_and(|record| record != *quorum.record()) {
                    return Err(ErrorReason::WrongKey
                        .error("the shares do not belong to the record that --key gives"));
                }
                Ok(Reach::Now(quorum, path))
            }
        }
    }
}

impl Reach<'_> {
    pub fn record(&self) -> &KeyRecord {
        match self {
            Self::Now(quorum, _) => quorum.record(),
            Self::ByFiles(record, _) => record,
        }
    }

    /// Has `request` done now, or writes it for the holders.
    pub fn submit(&self, mut request: Request, mut authority: Option<Authority>) -> Result<Answer> {
        authority.iter_mut().flat_map(Authority::take_notices).for_each(warn);
        let answer = Answer::default()
            .fields(json!({ "fingerprint": self.record().public_key().fingerprint() }));
        match self {
            Self::Now(quorum, path) => {
                deliver(&quorum.perform(&request)?, authority, path)?;
                let troubles = quorum.last_troubles();
                troubles.iter().for_each(warn_of);
                let avoided: Vec<&usize> =
                    troubles.iter().flat_map(biprime::Error::suspects).collect();
                Ok(answer.fields(json!({ "avoided": avoided })))
            }
            Self::ByFiles(record, path) => {
                request.save(path)?;
                let mut answer = answer.fields(json!({ "request": request.id() }));
                if path.as_os_str() != "-" {
                    let line = format!(
                        "Wrote {} for {} holders to approve",
                        path.display(),
                        record.quorum()
                    );
                    answer = answer.line(line).row("request", request.id());
                }
                if request.is_decryption() {
                    let key = Request::reply_key_path(path);
                    answer = answer.row(
                        "reply key",
                        format!("{}: keep it secret, it opens the answers", key.display()),
                    );
                }
                Ok(answer)
            }
        }
    }
}

/// Writes an outcome. An authority's ledger comes first, so nothing is out that it does not know.
pub fn deliver(outcome: &Outcome, authority: Option<Authority>, path: &Path) -> Result<()> {
    let output = Output::public(path)?.secret_if(outcome.is_secret);
    if let Some(mut authority) = authority {
        authority.enter(outcome)?;
        authority.take_notices().into_iter().for_each(warn);
    }
    output.write(&outcome.bytes)
}
