use std::path::{Path, PathBuf};
use std::time::Duration;

use biprime::files::Output;
use biprime::{ErrorReason, KeyRecord, Keyring, Outcome, Partial, Request, Result};
use biprime_console::{Answer, Console, warn_of};
use serde_json::json;

use crate::people::{collect, forget_reply_key, open_inbox, reply_key_file};
use crate::results::with_outcome;
use crate::results::{authority_of, deliver, expect_recordable};
use crate::secrets::Unlock;

#[derive(clap::Args)]
pub struct Arguments {
    /// The request's file; with --inbox, its id
    request: PathBuf,

    /// The holders' partials
    #[arg(required_unless_present = "inbox", conflicts_with = "inbox", value_name = "PARTIAL")]
    partials: Vec<PathBuf>,

    /// The key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// Where the result goes
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Also write the record of who approved, which `biprime info` checks
    #[arg(long, value_name = "FILE")]
    approvals: Option<PathBuf>,

    /// The authority's folder, if it has moved since the request was made
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,

    /// For a decryption, the reply key [default: the request's name with .key added; with --inbox, reply-ID.key beside the result]
    #[arg(long, value_name = "FILE")]
    reply_key: Option<PathBuf>,

    /// Take the request and the partials from this inbox
    #[arg(long, value_name = "PLACE")]
    inbox: Option<PathBuf>,

    /// Wait this many seconds for the holders
    #[arg(long, value_name = "S", requires = "inbox", default_value_t = 0)]
    timeout: u64,

    /// Who calls a served inbox
    #[arg(long, value_name = "FILE", requires = "inbox")]
    identity: Option<PathBuf>,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    console.reserve(&arguments.out)?;
    Output::public(&arguments.out)?.expect_writable()?;
    match &arguments.inbox {
        Some(place) => arguments.run_with_inbox(place),
        None => arguments.run_with_files(),
    }
}

impl Arguments {
    fn run_with_files(&self) -> Result<Answer> {
        let request = Request::load(&self.request)?;
        expect_recordable(&request, self.approvals.as_deref(), Some(&self.out))?;
        let record = KeyRecord::load(&self.key)?;
        let mut keyring = Keyring::default();
        if request.is_decryption() {
            let file = self.reply_key.clone().unwrap_or(Request::reply_key_path(&self.request));
            keyring = keyring.age_identities(file)?;
        }

        // One bad file must not stop a quorum of good ones.
        let load = |path| Partial::load(path).map_err(|error| warn_of(&error)).ok();
        let partials: Vec<Partial> = self.partials.iter().filter_map(load).collect();
        let mut wrong = Vec::new();
        let outcome = request.combine(&record, &partials, &keyring, |error| {
            wrong.extend_from_slice(error.suspects());
            warn_of(error);
        })?;
        Ok(self.deliver(&request, &outcome)?.fields(json!({ "suspects": wrong })))
    }

    fn run_with_inbox(&self, place: &Path) -> Result<Answer> {
        let record = KeyRecord::load(&self.key)?;
        let inbox = open_inbox(place, self.identity.as_deref(), &self.unlock.keyring()?)?;
        let request = inbox.request(&self.request.to_string_lossy())?;
        expect_recordable(&request, self.approvals.as_deref(), Some(&self.out))?;
        let beside = reply_key_file(&request.id(), Some(&self.out));
        let reply_key =
            request.is_decryption().then(|| self.reply_key.as_deref().unwrap_or(&beside));
        let outcome =
            collect(&inbox, &request, &record, reply_key, Duration::from_secs(self.timeout))?;
        let answer = self.deliver(&request, &outcome)?;
        reply_key.filter(|_| self.reply_key.is_none()).into_iter().for_each(forget_reply_key);
        Ok(answer)
    }

    fn deliver(&self, request: &Request, outcome: &Outcome) -> Result<Answer> {
        if self.out.is_file()
            && request.file_name().is_some_and(|name| self.out.file_name() == Some(name.as_ref()))
        {
            let fault = "has the name of the file that is signed, and is not overwritten; choose another name";
            return Err(
                ErrorReason::WouldOverwrite.error(format!("{} {fault}", self.out.display()))
            );
        }
        let authority = authority_of(request, self.dir.as_deref())?;
        deliver(request, outcome, authority, &self.out, self.approvals.as_deref())?;
        let approved = outcome.approvals.as_ref().map(|record| record.parties());
        let answer = with_outcome(Answer::default(), request, outcome, &self.out);
        Ok(answer.fields(json!({ "request": request.id(), "approved": approved })))
    }
}
