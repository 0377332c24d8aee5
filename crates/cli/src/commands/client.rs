use std::path::PathBuf;
use std::time::Duration;

use biprime::files::Output;
use biprime::service::ClientConfig;
use biprime::{Group, Identity, KeyRecord, Result};
use biprime_console::{Answer, Console};

use crate::secrets::Unlock;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the file that --service and the PKCS #11 module take
    New(New),
}

#[derive(clap::Args)]
pub struct New {
    /// The servers
    #[arg(long, value_name = "FILE")]
    group: PathBuf,

    /// The key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// The client's secret identity. Only its path is written
    #[arg(long, value_name = "FILE")]
    identity: PathBuf,

    /// The key's certificate, for programs that look for one on the token; in PEM, with its chain
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,

    /// The name of the token and its objects
    #[arg(long, default_value = "biprime")]
    label: String,

    /// Give a server up that has not answered in this many seconds
    #[arg(long, value_name = "S", default_value_t = 10)]
    timeout: u64,

    /// Where the file goes
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(Command::New(new): &Command, console: &Console) -> Result<Answer> {
    console.reserve(&new.out)?;
    Output::public(&new.out)?;
    let config =
        ClientConfig::new(Group::load(&new.group)?, KeyRecord::load(&new.key)?, &new.identity)?;
    let config = config.with_label(&new.label)?.with_timeout(Duration::from_secs(new.timeout))?;
    let config = new.certificate.iter().try_fold(config, ClientConfig::with_certificates)?;
    // An encrypted identity need not be opened for this.
    if !config.is_locked()? {
        Identity::load(config.identity(), &new.unlock.keyring()?)?;
    }
    config.save(&new.out)?;
    Ok(match new.out.as_os_str() == "-" {
        true => Answer::default(),
        false => Answer::default().line(format!("Wrote {}", new.out.display())).client(&config),
    })
}
