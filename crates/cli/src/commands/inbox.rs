//! `inbox status`, `inbox serve` and `inbox new`.

use std::path::PathBuf;

use biprime::inbox::{InboxAddress, InboxServer, RequestStatus};
use biprime::{Card, ErrorReason, Group, Identity, KeyRecord, Result};
use biprime_console::{Answer, Console, tell, usage, warn, warn_of};
use serde_json::{Value, json};

use crate::people::open_inbox;
use crate::secrets::Unlock;
use crate::signals::reloads;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Tell who has answered each request, and who is awaited
    Status(Status),
    /// Serve a folder as an inbox, over mutual TLS
    Serve(Serve),
    /// Write the file that describes a served inbox
    New {
        /// The server's card, with its address
        #[arg(long, value_name = "CARD")]
        server: PathBuf,
        /// The caller's secret identity, so that commands need no --identity. Only its path is written
        #[arg(long, value_name = "FILE")]
        identity: Option<PathBuf>,
        /// Where the file goes
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Status {
    /// The inbox: a folder, or a file from `inbox new`
    place: PathBuf,

    /// The key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// The key's holders, so that they are shown by name
    #[arg(long, value_name = "FILE")]
    group: Option<PathBuf>,

    /// Who calls a served inbox
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,

    #[command(flatten)]
    unlock: Unlock,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("callers").required(true).multiple(true))]
pub struct Serve {
    /// Where the inbox's files are kept
    folder: PathBuf,

    /// The server's secret identity
    #[arg(long, value_name = "FILE")]
    identity: PathBuf,

    /// Let in the caller with this card; may be repeated
    #[arg(long = "allow", value_name = "CARD", group = "callers")]
    allowed: Vec<PathBuf>,

    /// Let in every party of this group
    #[arg(long, value_name = "FILE", group = "callers")]
    group: Option<PathBuf>,

    /// Listen here, and not at the address on the server's card
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(command: &Command, console: &Console) -> Result<Answer> {
    match command {
        Command::Status(status) => status.run(),
        Command::Serve(serve) => serve.run(),
        Command::New { server, identity, out } => {
            console.reserve(out)?;
            let address = InboxAddress::new(Card::load(server)?, identity.as_deref())?;
            address.save(out)?;
            Ok(match out.as_os_str() == "-" {
                true => Answer::default(),
                false => Answer::default()
                    .line(format!("Wrote {}", out.display()))
                    .card(address.server()),
            })
        }
    }
}

impl Status {
    fn run(&self) -> Result<Answer> {
        let record = KeyRecord::load(&self.key)?;
        let names = self.names(&record)?;
        let inbox = open_inbox(&self.place, self.identity.as_deref(), &self.unlock.keyring()?)?;
        let all = inbox.status(&record, warn_of)?;
        let answer = Answer::default()
            .fields(json!({ "requests": Value::from_iter(all.iter().map(fields)) }));
        if all.is_empty() {
            return Ok(answer.line("This inbox has no request for this key"));
        }
        Ok(all.iter().fold(answer, |answer, status| describe(answer, status, &record, &names)))
    }

    fn names(&self, record: &KeyRecord) -> Result<Vec<String>> {
        let Some(path) = &self.group else {
            return Ok((1..=record.parties()).map(|party| format!("party {party}")).collect());
        };
        let group = Group::load(path)?;
        if group.cards().len() != record.parties()
            || record.group().is_some_and(|own| own != group.fingerprint())
        {
            return Err(ErrorReason::WrongGroup
                .error("this group does not hold the key")
                .about(path.display()));
        }
        if record.group().is_none() {
            warn(
                "this key's record names no group, so the names are right only if the first card has share 1, and so on",
            );
        }
        Ok(group.cards().iter().map(|card| card.name().into()).collect())
    }
}

fn describe(
    answer: Answer,
    status: &RequestStatus,
    record: &KeyRecord,
    names: &[String],
) -> Answer {
    let is_hopeless = record.parties() - status.declined.len() < record.quorum();
    let state = match (status.is_done, &status.until) {
        (true, _) if status.is_collected => "done".into(),
        (true, _) => "done, and not collected yet".into(),
        _ if is_hopeless => "declined".into(),
        (_, Some(until)) if status.is_expired => format!("expired at {until}"),
        (_, Some(until)) => format!("waiting until {until}"),
        (_, None) => "waiting".to_owned(),
    };
    let mut answer = answer.line(&status.id).row("asks to", &status.summary).row("state", state);
    let awaited: &[usize] = if status.is_done { &[] } else { &status.awaited };
    for (label, parties) in
        [("approved", &status.approved[..]), ("declined", &status.declined), ("awaited", awaited)]
    {
        if !parties.is_empty() {
            answer = answer.row(
                label,
                Vec::from_iter(parties.iter().map(|party| &*names[party - 1])).join(", "),
            );
        }
    }
    answer
}

fn fields(status: &RequestStatus) -> Value {
    let RequestStatus { id, summary, approved, declined, awaited, asked, until, .. } = status;
    json!({
        "id": id, "summary": summary, "approved": approved, "declined": declined, "awaited": awaited,
        "done": status.is_done, "collected": status.is_collected, "asked": asked, "until": until,
    })
}

impl Serve {
    fn run(&self) -> Result<Answer> {
        let identity = Identity::load(&self.identity, &self.unlock.keyring()?)?;
        let reloads = reloads().map_err(|cause| usage(format!("cannot catch signals: {cause}")))?;
        let server =
            InboxServer::start(&self.folder, &identity, self.callers()?, self.listen.as_deref())?;
        tell("serving", format!("the inbox {} at {}", self.folder.display(), server.address()));
        for () in reloads {
            match self.callers().map(|cards| server.reload(cards)) {
                Ok(()) => tell("reloaded", "the allowed cards"),
                Err(error) => warn_of(&error.about("the old cards stay in use")),
            }
        }
        Ok(Answer::default().line("Stopped"))
    }

    fn callers(&self) -> Result<Vec<Card>> {
        let group = self.group.as_ref().map(Group::load).transpose()?;
        let holders = group.iter().flat_map(Group::cards).cloned().map(Ok);
        holders.chain(self.allowed.iter().map(Card::load)).collect()
    }
}
