//! A key's next epoch: fresh shares for the same holders or for others, under the same public key.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use biprime_keygen::Reshare;
use biprime_session::{Party, Session};
use biprime_threshold::Committee;

use crate::files::{self, sync_folder};
use crate::import::expect_suitable;
use crate::{Card, Error, Group, KeyOptions, KeyRecord, Keyring, Result, Share};

/// The file that says, beside a new epoch's key record, that every holder has saved its share.
pub(crate) const RECEIPT: &str = "saved.txt";

/// Who hands a key to whom, between machines.
#[derive(Clone, Debug)]
pub struct Handover {
    pub(crate) plan: HandoverPlan,
    pub(crate) new_group: Group,
    participants: Group,
}

#[derive(Clone, Debug)]
pub(crate) struct HandoverPlan {
    pub old: KeyRecord,
    /// Each as a party of the session, and of the old sharing.
    pub dealers: Vec<(Party, Party)>,
    pub committee: Committee,
}

impl Handover {
    /// From the holders in `old_group`, less those named in `absent`, to `new_group`. Unless it is
    /// given, the quorum stays if the number of holders does, and else is half of them, rounded up.
    pub fn new(
        record: KeyRecord,
        old_group: &Group,
        absent: &[String],
        new_group: Group,
        quorum: Option<usize>,
    ) -> Result<Self> {
        let old = old_group.cards();
        if old.len() != record.parties() {
            return Err(Error::input(format!(
                "the key has {} holders, but the group {}",
                record.parties(),
                old.len()
            )));
        }
        if let Some(name) = absent.iter().find(|name| old.iter().all(|card| card.name() != *name)) {
            return Err(Error::input(format!(
                "{name} is said to be absent, but is not in the old group"
            )));
        }
        let (mut cards, mut dealers): (Vec<Card>, Vec<_>) =
            (new_group.cards().to_vec(), Vec::new());
        for (holder, card) in Party::first(old.len())
            .zip(old)
            .filter(|(_, card)| !absent.iter().any(|name| name == card.name()))
        {
            let place = cards.iter().position(|known| known.key == card.key).unwrap_or(cards.len());
            cards.extend((place == cards.len()).then(|| card.clone()));
            dealers.push((Party::at(place), holder));
        }
        let plan = HandoverPlan::new(record, dealers, new_group.cards().len(), quorum)?;
        Ok(Self { plan, new_group, participants: Group::new(cards)? })
    }

    /// All who must take part: the new holders, then the old ones who leave.
    pub fn participants(&self) -> &Group {
        &self.participants
    }
}

impl HandoverPlan {
    pub fn new(
        old: KeyRecord,
        dealers: Vec<(Party, Party)>,
        parties: usize,
        quorum: Option<usize>,
    ) -> Result<Self> {
        let committee = quorum
            .or((parties == old.parties()).then_some(old.quorum()))
            .into_iter()
            .fold(KeyOptions::default(), KeyOptions::quorum)
            .committee(parties)?;
        expect_suitable(committee, &old.public_key())?;
        if dealers.len() < old.quorum() {
            return Err(Error::input(format!(
                "it takes {} old holders, and only {} are present",
                old.quorum(),
                dealers.len()
            )));
        }
        Ok(Self { old, dealers, committee })
    }

    /// One party's part. Returns the new record, and this party's new share if it gets one.
    pub async fn run(
        &self,
        session: &Session,
        share: Option<&Share>,
    ) -> biprime_session::Result<(KeyRecord, Option<Share>)> {
        let reshare =
            Reshare { old: self.old.key(), dealers: &self.dealers, committee: self.committee };
        let (key, share) = reshare.run(&session.step("reshare"), share.map(Share::secret)).await?;
        let record = self.old.next_epoch(key);
        Ok((record.clone(), share.map(|share| Share::new(record, share))))
    }
}

/// Overwrites and removes the share at `path`, whose key has a later epoch with the record at
/// `replaced_by`.
///
/// That epoch must be known to be saved: by the receipt that a successful handover leaves beside
/// the record, or because the caller has `confirmed` it with every new holder.
pub fn retire(
    path: impl AsRef<Path>,
    replaced_by: impl AsRef<Path>,
    keyring: &Keyring,
    confirmed: bool,
) -> Result<()> {
    let (path, replaced_by) = (path.as_ref(), replaced_by.as_ref());
    let (share, new) = (Share::load(path, keyring)?, KeyRecord::load(replaced_by)?);
    let refuse = |why: String| Err(Error::input(format!("{} is kept: {why}", path.display())));
    if share.record().public_key() != new.public_key() {
        return refuse(format!("{} is the record of another key", replaced_by.display()));
    } else if new.epoch() <= share.record().epoch() {
        return refuse(format!(
            "it is of epoch {}, and {} is not of a later one",
            share.record().epoch(),
            replaced_by.display()
        ));
    }
    new.check().map_err(|error| error.about(replaced_by.display()))?;
    let receipt = replaced_by.with_file_name(RECEIPT);
    // Anyone can write a record and a receipt, but neither this share's mark nor a share that fits.
    let text = files::read(&receipt).map(|bytes| files::text::decode(&bytes)).unwrap_or_default();
    let new_share_fits = |number| {
        let path = replaced_by.with_file_name(format!("party-{number}.share"));
        new.key().check_base != share.record().key().check_base
            && Share::load(path, keyring).is_ok_and(|share| share.check(&new).is_ok())
    };
    let is_saved = || {
        text.contains(&new.sharing())
            && (text.contains(&share.release(&new)) || (1..=new.parties()).any(new_share_fits))
    };
    if !confirmed && !is_saved() {
        return refuse(format!(
            "no {} of this holder's own shows that the new shares are saved. Once every new holder has checked theirs with \
             `biprime info`, add --confirmed",
            receipt.display()
        ));
    }
    let erase = || {
        let target = fs::canonicalize(path)?;
        let mut file = File::options().write(true).open(&target)?;
        file.write_all(&vec![0; file.metadata()?.len() as usize])?;
        file.sync_all()?;
        fs::remove_file(&target).and_then(|()| sync_folder(&target))
    };
    erase().map_err(|cause| Error::input(format!("{}: cannot erase it: {cause}", path.display())))
}
