//! Erasing a share that another sharing has replaced.

use std::path::{Path, PathBuf};

use crate::ceremony::receipt::{Evidence, Receipt};
use crate::error::{ErrorReason, Result};
use crate::key::{KeyRecord, Share};
use crate::party::Identity;
use crate::storage::Keyring;
use crate::storage::files::{self, FileId};
use crate::storage::recognise::RECEIPT;

/// A share that has been checked, and may be erased.
#[derive(Debug)]
pub struct Retirement {
    path: PathBuf,
    caution: Option<String>,
}

/// Overwrites and removes the share at `path`, if [`Retirement::check`] allows it.
pub fn retire(
    path: impl AsRef<Path>,
    replaced_by: impl AsRef<Path>,
    keyring: &Keyring,
    confirmed: bool,
) -> Result<()> {
    Retirement::check(path, replaced_by, keyring, None, confirmed)?.erase()
}

impl Retirement {
    /// Checks that the share at `path` is replaced by the sharing whose record is at `replaced_by`.
    ///
    /// Every share of that sharing must be known to be saved: by a receipt beside the record from a
    /// run that this share or `identity` took part in, or because the caller has `confirmed` it
    /// with every holder. Only the latter lets a share go that is not of an earlier epoch, as one
    /// from a handover that failed. No share beside the record may be damaged.
    pub fn check(
        path: impl AsRef<Path>,
        replaced_by: impl AsRef<Path>,
        keyring: &Keyring,
        identity: Option<&Identity>,
        confirmed: bool,
    ) -> Result<Self> {
        let path = path.as_ref();
        let record_path = replaced_by.as_ref();
        let share = Share::load(path, keyring)?;
        let successor = Successor { record: KeyRecord::load(record_path)?, path: record_path };
        let caution = successor
            .replaces(&share, path, keyring, identity, confirmed)
            .map_err(|error| error.about(format!("{} is kept", files::name(path))))?;
        Ok(Self { path: path.to_owned(), caution })
    }

    /// What could not be checked, and the holder should agree to first.
    pub fn caution(&self) -> Option<&str> {
        self.caution.as_deref()
    }

    /// Overwrites the share's file and removes it. It may be read-only, and so may its folder.
    pub fn erase(self) -> Result<()> {
        files::erase(&self.path).map_err(|cause| {
            ErrorReason::Unwritable
                .error(format!("{}: cannot erase it: {cause}", self.path.display()))
                .caused_by(cause)
        })
    }
}

/// The sharing that is to stay in use.
struct Successor<'a> {
    record: KeyRecord,
    path: &'a Path,
}

impl Successor<'_> {
    /// An error unless `share` may go. Returns a caution for what could not be checked.
    fn replaces(
        &self,
        share: &Share,
        share_path: &Path,
        keyring: &Keyring,
        identity: Option<&Identity>,
        confirmed: bool,
    ) -> Result<Option<String>> {
        if share_path == Path::new("-") || !share_path.is_file() {
            return Err(ErrorReason::InvalidInput.error("only a regular file can be erased"));
        }
        self.check_order(share, share_path, confirmed)?;
        self.record.check().map_err(|error| error.about(self.path.display()))?;

        let mut receipt = match Receipt::beside(self.path, &self.record) {
            Err(_) if confirmed => Receipt::default(),
            found => found?.unwrap_or_default(),
        };
        let evidence = receipt.judge(share, identity);
        if !confirmed && evidence.is_none() {
            return Err(ErrorReason::NotReplaced
                .error(format!(
                    "no {} of this holder's own shows that the new shares are saved",
                    self.path.with_file_name(RECEIPT).display()
                ))
                .hinting(
                    "A holder who took part without this share gives their identity[identity]. \
                 Otherwise have every new holder check theirs with `biprime info`, and then \
                 confirm that[confirmed]",
                ));
        }

        let name = self.path.display();
        let has_good_share = self.count_good_shares(share_path, &receipt, keyring)? > 0;
        if !confirmed && !has_good_share && receipt.names_an_heir() {
            return Err(ErrorReason::NotReplaced.error(format!(
                "this holder's new share is no longer beside {name}"
            )).hinting("Put it back, or check it with `biprime info` where it is now, and then confirm \
                 that[confirmed]"));
        }
        Ok(if !confirmed && evidence == Some(Evidence::EarlierMark) {
            Some(format!(
                "a receipt of version 1 shows that this share was replaced, but not that {name} \
                 follows from it. Compare its sharing with the other holders"
            ))
        } else if !has_good_share && !self.is_later_than(share) {
            Some(format!(
                "no share lies beside {name}, so none was checked. If this holder has one of that \
                 sharing, check it with `biprime info`"
            ))
        } else {
            None
        })
    }

    fn is_later_than(&self, share: &Share) -> bool {
        self.record.epoch() > share.record().epoch()
    }

    fn check_order(&self, share: &Share, share_path: &Path, confirmed: bool) -> Result<()> {
        let name = self.path.display();
        let own = share.record();
        let epoch = own.epoch();
        if own.public_key() != self.record.public_key() {
            return Err(ErrorReason::WrongKey.error(format!("{name} is the record of another key")));
        }
        if own.key() == self.record.key() {
            return Err(ErrorReason::NotReplaced.error(format!(
                "it is a share of the very sharing in {name}, which is not of a later epoch"
            )));
        }
        if self.is_later_than(share) {
            return Ok(());
        }
        let not_later = ErrorReason::NotReplaced
            .error(format!("it is of epoch {epoch}, and {name} is not of a later one"));
        if has_receipt(share_path) && (self.record.epoch() < epoch || !has_receipt(self.path)) {
            return Err(not_later.and(format!(
                "The {RECEIPT} beside the share says that its handover succeeded, so other holders \
                 may have erased their earlier shares. To be rid of this epoch, refresh it"
            )));
        }
        if !confirmed {
            return Err(not_later.hinting(
                "If the share is left from a handover that failed, have every holder check their \
                 share of the other sharing with `biprime info`, and then confirm that[confirmed]",
            ));
        }
        Ok(())
    }

    /// How many shares lie beside the record, other than the one at `retired`. All must be good.
    fn count_good_shares(
        &self,
        retired: &Path,
        receipt: &Receipt,
        keyring: &Keyring,
    ) -> Result<usize> {
        let mut count = 0;
        for number in 1..=self.record.parties() {
            let name = format!("party-{number}.share");
            let path = self.path.with_file_name(&name);
            if path.symlink_metadata().is_err() || FileId::of(&path) == FileId::of(retired) {
                continue;
            }
            let check = || {
                if receipt.has_saved(&name, &files::read(&path)?) {
                    return Ok(());
                }
                let share = Share::load(&path, keyring)?;
                if share.party() != number {
                    let mix_up = format!("this is the share of party {}", share.party());
                    return Err(ErrorReason::Damaged.error(mix_up).about(path.display()));
                }
                share.check(&self.record).map_err(|error| error.about(path.display()))
            };
            check().map_err(|error| error.about("its successor is unfit"))?;
            count += 1;
        }
        Ok(count)
    }
}

/// Whether a receipt, even a damaged one, lies beside `file` or beside what that links to.
fn has_receipt(file: &Path) -> bool {
    let places = [Some(file.to_owned()), file.canonicalize().ok()];
    places.iter().flatten().any(|place| place.with_file_name(RECEIPT).exists())
}
