//! `refresh` and `reshare`.

use std::io::{Write, stderr};
use std::path::Path;
use std::path::PathBuf;

use biprime::Journal;
use biprime::{
    Group, Handover, HandoverReview, Interrupt, KeyFolder, KeyRecord, NewKey, Protection, Quorum,
    Result, Share,
};
use biprime_console::{Answer, Status, confirm, flag, rows, usage, warn};

use super::retire::NOTHING_IS_REVOKED;
use crate::parties::{Parties, catch_signals};
use crate::secrets::Lock;

#[derive(clap::Args)]
pub struct Refresh {
    /// An old share: in a group this party's, and locally at least a quorum of them
    #[arg(long = "share", value_name = "FILE")]
    shares: Vec<PathBuf>,

    /// A new folder for the next epoch
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// In a group, go on only if the new holders have this fingerprint, and do not ask about them
    #[arg(long, value_name = "FINGERPRINT", requires = "group", conflicts_with = "local")]
    expect: Option<String>,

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

/// The new epoch, with its files saved, and how its shares are locked.
type Saved = (NewKey, Protection);

/// Without `changes`, the holders and the quorum stay.
pub fn run(arguments: &Refresh, changes: Option<&Changes>) -> Result<Answer> {
    let is_refresh = changes.is_none();
    let no_changes = Changes::default();
    let changes = changes.unwrap_or(&no_changes);
    let keyring = arguments.lock.unlock.keyring()?;
    let shares: Vec<Share> =
        arguments.shares.iter().map(|path| Share::load(path, &keyring)).collect::<Result<_>>()?;
    let record = match (&changes.key, shares.first()) {
        (Some(path), _) => KeyRecord::load(path)?,
        (None, Some(share)) => share.record().clone(),
        (None, None) => {
            return Err(usage("give --share; or in a group, if this party brings none, --key"));
        }
    };
    let count = arguments.parties.asked_count().unwrap_or(record.parties());
    if is_refresh && count != record.parties() {
        return Err(usage("a refresh keeps the holders; to change them, use reshare"));
    }

    let (key, protection) = match arguments.parties.group()? {
        None => arguments.run_locally(shares.clone(), count, changes.quorum)?,
        Some(_) if shares.len() > 1 => {
            return Err(usage("in a group, each party brings only its own share"));
        }
        Some(old_group) => arguments.run_in_group(&old_group, record, shares.first(), changes)?,
    };
    carry_journals(&shares, &key, &arguments.out);
    warn(format!("{NOTHING_IS_REVOKED}; every old holder should run `biprime retire`"));
    Ok(Answer::default()
        .line(format!("Made epoch {} in {}", key.record.epoch(), arguments.out.display()))
        .record(&key.record)
        .cost(key.report.cost)
        .protection("shares", &protection)
        .files(&key.files))
}

/// In a group this holder has one share, old and new. On one machine, the numbers pair them.
fn carry_journals(old: &[Share], key: &NewKey, folder: &Path) {
    for new in &key.shares {
        let is_same = |share: &&Share| share.party() == new.party() || key.shares.len() == 1;
        let path = folder.join(format!("party-{}.share", new.party()));
        if let Some(Err(error)) =
            old.iter().find(is_same).map(|old| Journal::carry_over(old, &path))
        {
            warn(format!("the journal was not copied to the new share: {error}"));
        }
    }
}

impl Refresh {
    fn run_locally(
        &self,
        shares: Vec<Share>,
        count: usize,
        quorum: Option<usize>,
    ) -> Result<Saved> {
        let old = Quorum::from_shares(shares)?;
        ask(&HandoverReview::local(old.record(), count, quorum)?)?;
        let protection = self.lock.protection("the new share", false)?;
        let folder = KeyFolder::prepare(&self.out)?.protection(protection.clone());
        let mut key = self.parties.local(count).reshare(&old, quorum)?;
        catch_signals(Interrupt::default())?;
        warn("every party ran on this machine, which saw a quorum of shares; the record says so");
        key.files = folder.save(&key)?;
        Ok((key, protection))
    }

    fn run_in_group(
        &self,
        old_group: &Group,
        record: KeyRecord,
        share: Option<&Share>,
        changes: &Changes,
    ) -> Result<Saved> {
        let known_group = match (share, &changes.key) {
            (Some(share), _) => share.group()?,
            (None, Some(path)) => record.group_beside(path)?,
            (None, None) => None,
        };
        let new_group = changes.new_group.as_ref().map_or(Ok(old_group.clone()), Group::load)?;
        let handover =
            Handover::new(record, old_group, &changes.absent, new_group, changes.quorum)?;
        let handover = self.expect.as_deref().into_iter().try_fold(handover, Handover::expect)?;
        let review = handover.review(known_group.as_deref())?;
        let interrupt = Interrupt::default();
        let member =
            self.parties.member(handover.participants().clone(), &self.lock.unlock, &interrupt)?;
        ask(&review)?;

        let protection = self.lock.protection("the new share", true)?;
        let folder = KeyFolder::prepare(&self.out)?.protection(protection.clone());
        catch_signals(interrupt)?;
        let status = Status::start();
        let key = member.reshare(&handover, share, folder, |step| status.show(step))?;
        Ok((key, protection))
    }
}

/// Shows the holder what would change, if there is cause for caution, and asks.
fn ask(review: &HandoverReview) -> Result<()> {
    if !review.cautions.is_empty() {
        // A closed standard error must not stop a script.
        _ = stderr().write_all(rows(&review.shown).as_bytes());
    }
    let cautions = review.cautions.iter().map(|(caution, hint)| hint.after(caution, flag));
    confirm(&Vec::from_iter(cautions), "Hand the key over?")
}
