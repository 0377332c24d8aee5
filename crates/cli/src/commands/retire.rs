use std::path::PathBuf;

use biprime::{Identity, Result, Retirement};
use biprime_console::{Answer, confirm, warn};
use serde_json::json;

use crate::secrets::Unlock;

pub const NOTHING_IS_REVOKED: &str =
    "nothing is revoked while a quorum of old shares survives anywhere, backups included";

#[derive(clap::Args)]
pub struct Arguments {
    /// The old share
    share: PathBuf,

    /// The key record of the sharing that stays in use
    #[arg(long, value_name = "FILE")]
    replaced_by: PathBuf,

    /// This holder's identity, if it took part in the handover without this share
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,

    /// Every holder has checked their share of that sharing, although no receipt shows it
    #[arg(long)]
    confirmed: bool,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let Arguments { share, replaced_by, identity, confirmed, unlock } = arguments;
    let keyring = unlock.keyring()?;
    let identity = identity.as_ref().map(|path| Identity::load(path, &keyring)).transpose()?;
    let retirement =
        Retirement::check(share, replaced_by, &keyring, identity.as_ref(), *confirmed)?;
    confirm(retirement.caution().as_slice(), &format!("Erase {}?", share.display()))?;
    retirement.erase()?;
    warn(format!("{NOTHING_IS_REVOKED}; flash memory and snapshots may keep an overwritten file"));
    Ok(Answer::default()
        .line(format!("Erased {}", share.display()))
        .fields(json!({ "erased": true })))
}
