//! Changing how a share or an identity is encrypted.

use std::fs::{self, Metadata};
use std::path::Path;

use crate::error::{Error, ErrorReason, Result};
use crate::key::Share;
use crate::party::Identity;
use crate::party::identity::IdentityFields;
use crate::storage::document::Document;
use crate::storage::files::{self, Access, Staged};
use crate::storage::recognise::kind_of;
use crate::storage::{Keyring, Protection, text};

/// Stores the share or identity at `path` under another `protection`, with the same contents.
///
/// The new file takes the old one's place only once it has been read back and opened. So `keyring`
/// must open the old file, and for recipients it must also hold the secret key of one of them. A
/// symbolic link is followed. Copies of the old file still open as before.
pub fn relock(path: impl AsRef<Path>, keyring: &Keyring, protection: &Protection) -> Result<()> {
    relock_with(path, keyring, || Ok(protection.clone())).map(drop)
}

/// The same, but it asks for the protection only once the old file has opened, and returns it.
pub fn relock_with(
    path: impl AsRef<Path>,
    keyring: &Keyring,
    protection: impl FnOnce() -> Result<Protection>,
) -> Result<Protection> {
    let path = path.as_ref();
    let name = files::name(path);
    let of_file = |error: Error| error.about(&name);
    if path == Path::new("-") || fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(of_file(
            ErrorReason::InvalidInput.error("only a regular file can be relocked"),
        ));
    }
    let old = files::read(path)?;
    let lost = |cause| {
        of_file(ErrorReason::Unreadable.error(format!("cannot read it: {cause}")).caused_by(cause))
    };
    let target = fs::canonicalize(path).map_err(lost)?;
    let metadata = fs::metadata(&target).map_err(lost)?;
    let plain = keyring.plain(&old, &name).map_err(of_file)?;
    check_contents(&plain).map_err(of_file)?;

    let protection = protection()?;
    let new = protection.sealer()?.seal(plain.clone());
    Staged::replace_if(&target, &new, Access::Secret, |written| {
        let unchanged = |error: Error| error.about(format!("{name} is left as it was"));
        let opened = protection.opener(keyring).plain(written, &name);
        let opened =
            opened.map_err(|error| unchanged(error.about("the new file must open first")))?;
        if opened != plain {
            return Err(unchanged(
                ErrorReason::Unwritable.error("the new file did not read back as it was written"),
            ));
        }
        // Prompts take time, in which the share may have been retired or replaced.
        if files::read(&target)? != old {
            return Err(unchanged(
                ErrorReason::InUse.error("another program has changed it meanwhile"),
            ));
        }
        Ok(())
    })?;
    keep_owner_and_mode(&target, &metadata);
    Ok(protection)
}

fn check_contents(plain: &[u8]) -> Result<()> {
    if kind_of(&text::decode(plain)) == Some(IdentityFields::KIND) {
        return Identity::from_bytes(plain).map(drop);
    }
    let share = Share::from_bytes(plain)?;
    share.check(share.record())
}

/// So that a server can still read a share that root has relocked. The new file is its writer's
/// alone already, so nothing is lost where a file system has no owners or modes.
#[cfg(unix)]
fn keep_owner_and_mode(file: &Path, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
    let mode = 0o400 | (old.mode() & 0o200);
    drop(fs::set_permissions(file, fs::Permissions::from_mode(mode)));
    drop(lchown(file, Some(old.uid()), Some(old.gid())));
}

#[cfg(not(unix))]
fn keep_owner_and_mode(_: &Path, _: &Metadata) {}
