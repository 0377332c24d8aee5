//! Asking holders who are people: by files, or through an inbox.

use std::path::{Path, PathBuf};
use std::time::Duration;

use biprime::inbox::{Inbox, InboxClient, InboxNotice, Waiting};
use biprime::{Asking, Identity, KeyRecord, Keyring, Outcome, Request, Result};
use biprime_console::{Answer, tell, usage, warn, warn_of};
use clap::Args;
use serde_json::json;

use crate::results::with_outcome;
use crate::results::{authority_of, deliver, expect_recordable};

#[derive(Args)]
#[command(next_help_heading = "Asking people")]
pub struct People {
    /// Tell the holders why
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// Sign the request with this identity, so that holders know who asks; a served inbox needs one
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,

    /// Wait this many seconds for the holders, who are told so [default: 86400, a day]
    #[arg(long, value_name = "S")]
    timeout: Option<u64>,

    /// Post the request and end; `combine --inbox` collects the result
    #[arg(long, conflicts_with_all = ["request", "approvals"])]
    pub no_wait: bool,

    /// Also write the record of who approved, which `biprime info` checks
    #[arg(long, value_name = "FILE", conflicts_with = "request")]
    approvals: Option<PathBuf>,
}

/// A request's way through an inbox.
pub struct Errand<'a> {
    pub record: KeyRecord,
    inbox: Inbox,
    place: PathBuf,
    asking: Asking,
    timeout: Duration,
    people: &'a People,
    pub out: Option<&'a Path>,
}

impl People {
    /// What the command line leaves open is taken from `client`.
    pub fn errand<'a>(
        &'a self,
        place: &Path,
        record: KeyRecord,
        client: Option<&InboxClient>,
        out: Option<&'a Path>,
        keyring: &Keyring,
    ) -> Result<Errand<'a>> {
        let timeout = self.timeout.map(Duration::from_secs).or(client.map(InboxClient::timeout));
        let timeout = timeout.unwrap_or(Asking::DEFAULT_TIMEOUT);
        let asking = self.asking(timeout)?;
        let identity =
            self.identity.clone().or(client.map(InboxClient::identity).transpose()?.flatten());
        let inbox = open_inbox(place, identity.as_deref(), keyring)?;
        let asking = inbox.identity().cloned().into_iter().fold(asking, Asking::identity);
        Ok(Errand { record, inbox, place: place.into(), asking, timeout, people: self, out })
    }

    /// Nothing unless an option asks for it, so that older programs can read a plain request.
    pub fn asking_by_files(&self, keyring: impl Fn() -> Result<Keyring>) -> Result<Option<Asking>> {
        if self.expect_unused().is_ok() {
            return Ok(None);
        }
        let asking =
            self.asking(self.timeout.map_or(Asking::DEFAULT_TIMEOUT, Duration::from_secs))?;
        let identity =
            self.identity.as_ref().map(|file| Identity::load(file, &keyring()?)).transpose()?;
        Ok(Some(identity.into_iter().fold(asking, Asking::identity)))
    }

    pub fn expect_unused(&self) -> Result<()> {
        let Self { note: None, identity: None, timeout: None, no_wait: false, approvals: None } =
            self
        else {
            return Err(usage(
                "--note, --identity, --timeout, --no-wait and --approvals are for holders who are people: see --inbox",
            ));
        };
        Ok(())
    }

    fn asking(&self, timeout: Duration) -> Result<Asking> {
        Asking::default().timeout(timeout)?.note(self.note.as_deref().unwrap_or_default())
    }
}

impl Errand<'_> {
    pub fn run(&self, request: Request, answer: Answer) -> Result<Answer> {
        let approvals = self.people.approvals.as_deref();
        expect_recordable(&request, approvals, self.out)?;
        let mut request = request.asked(&self.asking);
        let key_file = |id: &str| reply_key_file(id, self.out);
        if request.is_decryption() {
            request = self.inbox.post_decryption(&request, key_file)?;
        } else {
            self.inbox.post(&request)?;
        }
        let id = request.id();
        let reply_key = request.is_decryption().then(|| key_file(&id));
        let answer = answer.fields(json!({ "request": id }));
        let posted =
            format!("in {}, for {} holders to approve", self.place.display(), self.record.quorum());
        let Some(out) = self.out.filter(|_| !self.people.no_wait) else {
            let answer = answer
                .line(format!("Posted {posted}; `biprime combine --inbox` collects the result"))
                .row("request", &id);
            return Ok(reply_key.iter().fold(answer, |answer, file| {
                answer.row(
                    "reply key",
                    format!("{}: keep it secret, it opens the answers", file.display()),
                )
            }));
        };
        tell(
            "posted",
            format!(
                "{id} {posted}; if this is stopped, `biprime combine --inbox` collects the result"
            ),
        );
        let outcome =
            collect(&self.inbox, &request, &self.record, reply_key.as_deref(), self.timeout)?;
        deliver(&request, &outcome, authority_of(&request, None)?, out, approvals)?;
        reply_key.iter().for_each(|file| forget_reply_key(file));
        let answer = with_outcome(answer, &request, &outcome, out);
        Ok(answer.fields(json!({ "approved": outcome.approvals.map(|record| record.parties()) })))
    }
}

pub fn open_inbox(place: &Path, identity: Option<&Path>, keyring: &Keyring) -> Result<Inbox> {
    let is_new = !place.exists();
    let inbox = Inbox::open(
        place,
        identity.map(|file| Identity::load(file, keyring)).transpose()?,
        keyring,
    )?;
    if is_new {
        tell("notice", format!("{} did not exist, and is now an empty inbox", place.display()));
    }
    Ok(inbox)
}

/// Waits for the holders, and tells of each answer.
pub fn collect(
    inbox: &Inbox,
    request: &Request,
    record: &KeyRecord,
    reply_key: Option<&Path>,
    timeout: Duration,
) -> Result<Outcome> {
    let mut waiting = Waiting::default();
    waiting.timeout = timeout;
    waiting.keyring =
        reply_key.into_iter().try_fold(Keyring::default(), Keyring::age_identities)?;
    inbox.collect(request, record, &waiting, |notice| match notice {
        InboxNotice::Trouble(error) => warn_of(&error),
        answer => tell("answer", answer),
    })
}

/// Where the reply key of the request `id` waits: beside its result.
pub fn reply_key_file(id: &str, out: Option<&Path>) -> PathBuf {
    out.unwrap_or(Path::new("-")).with_file_name(format!("reply-{id:.16}.key"))
}

/// The inbox keeps the encrypted answers, so the key to them must not linger.
pub fn forget_reply_key(file: &Path) {
    if let Err(cause) = std::fs::remove_file(file) {
        warn(format!(
            "{} can open the answers again, and cannot be removed: {cause}",
            file.display()
        ));
    }
}
