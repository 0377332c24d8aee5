use std::path::PathBuf;
use std::time::Duration;

use biprime::files::Output;
use biprime::inbox::InboxClient;
use biprime::service::ClientConfig;
use biprime::{Client, Group, KeyRecord, Quorum, Result};
use biprime_console::{Answer, Console, usage};

use crate::secrets::Unlock;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the file that --service and the PKCS #11 module take
    New(New),
}

#[derive(clap::Args)]
pub struct New {
    /// The servers
    #[arg(long, value_name = "FILE", required_unless_present = "inbox", requires = "identity")]
    group: Option<PathBuf>,

    /// In place of servers, the inbox of holders who are people: a folder, or a file from `inbox new`
    #[arg(long, value_name = "PLACE", conflicts_with = "group")]
    inbox: Option<PathBuf>,

    /// The key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// The client's secret identity. Only its path is written
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,

    /// The key's certificate, for programs that look for one on the token; in PEM, with its chain
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,

    /// The name of the token and its objects
    #[arg(long, default_value = "biprime")]
    label: String,

    /// Give up after this many seconds [default: 10 for servers, and a day for an inbox]
    #[arg(long, value_name = "S")]
    timeout: Option<u64>,

    /// Where the file goes
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(Command::New(new): &Command, console: &Console) -> Result<Answer> {
    console.reserve(&new.out)?;
    Output::public(&new.out)?;
    let record = KeyRecord::load(&new.key)?;
    let timeout = new.timeout.map(Duration::from_secs);
    let client = match (&new.inbox, &new.group, &new.identity) {
        (Some(place), _, identity) => {
            let config =
                InboxClient::new(place, record, identity.as_deref())?.with_label(&new.label)?;
            let config = timeout.into_iter().try_fold(config, InboxClient::with_timeout)?;
            Client::Inbox(new.certificate.iter().try_fold(config, InboxClient::with_certificates)?)
        }
        (None, Some(group), Some(identity)) => {
            let config =
                ClientConfig::new(Group::load(group)?, record, identity)?.with_label(&new.label)?;
            let config = timeout.into_iter().try_fold(config, ClientConfig::with_timeout)?;
            Client::Service(
                new.certificate.iter().try_fold(config, ClientConfig::with_certificates)?,
            )
        }
        _ => return Err(usage("give --inbox, or --group and --identity")),
    };
    // This calls nobody. An encrypted identity need not be opened for it.
    if !client.is_locked()? {
        Quorum::from_client(&client, &new.unlock.keyring()?, "")?;
    }
    client.save(&new.out)?;
    let answer = Answer::default().line(format!("Wrote {}", new.out.display()));
    Ok(match client {
        Client::Service(config) if new.out.as_os_str() != "-" => answer.client(&config),
        Client::Inbox(config) if new.out.as_os_str() != "-" => answer.inbox_client(&config),
        _ => Answer::default(),
    })
}
