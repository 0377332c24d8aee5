//! `refresh`, `reshare` and `retire`.

use std::path::PathBuf;

use biprime::{Group, Handover, Interrupt, KeyFolder, KeyRecord, Quorum, Result, Share};

use crate::console::{Answer, usage, warn};
use crate::parties::{Parties, catch_signals};
use crate::progress::Status;
use crate::secrets::{Lock, Unlock};

#[derive(clap::Args)]
pub struct Refresh {
    /// An old share: in a group this party's, and locally at least a quorum of them
    #[arg(long = "share", value_name = "FILE")]
    shares: Vec<PathBuf>,

    /// A new folder for the next epoch
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    parties: Parties,

    #[command(flatten)]
    lock: Lock,
}

#[derive(clap::Args, Default)]
pub struct Changes {
    /// How many it will take to use the key [default: as before; half, rounded up, if the number of parties changes]
    #[arg(long, value_name = "T")]
    quorum: Option<usize>,

    /// In a group, the new holders [default: the old ones]
    #[arg(long, value_name = "FILE", requires = "group")]
    new_group: Option<PathBuf>,

    /// In a group, an old holder who brings no share; may be repeated
    #[arg(long, value_name = "NAME", requires = "group")]
    absent: Vec<String>,

    /// The old key record, for a party that brings no share
    #[arg(long, value_name = "FILE", requires = "group")]
    key: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Reshare {
    #[command(flatten)]
    pub changes: Changes,

    #[command(flatten)]
    pub refresh: Refresh,
}

#[derive(clap::Args)]
pub struct Retire {
    /// The old share
    share: PathBuf,

    /// The key record of a later epoch
    #[arg(long, value_name = "FILE")]
    replaced_by: PathBuf,

    /// Every new holder has checked their share, although no receipt is beside the record
    #[arg(long)]
    confirmed: bool,

    #[command(flatten)]
    unlock: Unlock,
}

const NOTHING_IS_REVOKED: &str =
    "nothing is revoked while a quorum of old shares survives anywhere, backups included";

/// Without `changes`, the holders and the quorum stay.
pub fn run(arguments: &Refresh, changes: Option<&Changes>) -> Result<Answer> {
    let (Refresh { parties, lock, out, .. }, none, interrupt) =
        (arguments, Changes::default(), Interrupt::default());
    let keyring = lock.unlock.keyring()?;
    let shares: Vec<Share> =
        arguments.shares.iter().map(|path| Share::load(path, &keyring)).collect::<Result<_>>()?;
    let (is_refresh, changes) = (changes.is_none(), changes.unwrap_or(&none));
    let record = changes
        .key
        .as_ref()
        .map(KeyRecord::load)
        .transpose()?
        .or(shares.first().map(|share| share.record().clone()));
    let record = record
        .ok_or_else(|| usage("give --share; or in a group, if this party brings none, --key"))?;
    let count = parties.asked_count().unwrap_or(record.parties());
    if is_refresh && count != record.parties() {
        return Err(usage("a refresh keeps the holders; to change them, use reshare"));
    }

    let old_group = parties.group()?;
    let protection = lock.protection("the new share", old_group.is_some())?;
    let folder = || KeyFolder::prepare(out).map(|folder| folder.protection(protection.clone()));
    let (key, files) = match old_group {
        None => {
            let (old, folder) = (Quorum::from_shares(shares)?, folder()?);
            let key = parties.local(count).reshare(&old, changes.quorum)?;
            catch_signals(interrupt)?;
            warn("every party ran on this machine, which saw a quorum of shares");
            folder.save(&key).map(|files| (key, files))?
        }
        Some(_) if shares.len() > 1 => {
            return Err(usage("in a group, each party brings only its own share"));
        }
        Some(old_group) => {
            let new_group =
                changes.new_group.as_ref().map_or(Ok(old_group.clone()), Group::load)?;
            let handover = Handover::new(
                record.clone(),
                &old_group,
                &changes.absent,
                new_group,
                changes.quorum,
            )?;
            let (member, folder) = (
                parties.member(handover.participants().clone(), &lock.unlock, &interrupt)?,
                folder()?,
            );
            catch_signals(interrupt)?;
            let status = Status::new();
            let key =
                member.reshare(&handover, shares.first(), folder, |step| status.show(step))?;
            let files = key.files.clone();
            (key, files)
        }
    };
    warn(format!("{NOTHING_IS_REVOKED}; every old holder should run `biprime retire`"));
    let heading = format!("Made epoch {} in {}", key.record.epoch(), out.display());
    Ok(Answer::default()
        .line(heading)
        .record(&key.record)
        .cost(key.report.cost)
        .protection("shares", &protection)
        .files(&files))
}

pub fn retire(arguments: &Retire) -> Result<Answer> {
    biprime::retire(
        &arguments.share,
        &arguments.replaced_by,
        &arguments.unlock.keyring()?,
        arguments.confirmed,
    )?;
    warn(format!("{NOTHING_IS_REVOKED}; flash memory and snapshots may keep an overwritten file"));
    Ok(Answer::default()
        .line(format!("Erased {}", arguments.share.display()))
        .fields(serde_json::json!({ "erased": true })))
}
