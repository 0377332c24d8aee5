//! Overwriting and removing a secret file.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::Path;

use super::staged::{folder_of, sync_folder};

/// Overwrites the file at `path` with zeros and removes it, and the link too if `path` is one.
/// The file and its folder may be read-only, if they are this user's.
pub fn erase(path: &Path) -> io::Result<()> {
    let target = fs::canonicalize(path)?;
    // Both are tried before the contents are lost.
    let _folder = Writable::new(folder_of(&target))?;
    let _file = Writable::new(&target)?;
    let mut file = File::options().write(true).open(&target)?;
    file.write_all(&vec![0; file.metadata()?.len() as usize])?;
    file.sync_all()?;
    drop(file);
    fs::remove_file(&target)?;
    if path.is_symlink() {
        // The secret is gone, so a link that must stay does no harm.
        _ = fs::remove_file(path);
    }
    sync_folder(&target)
}

/// Lets its owner write to a read-only file or folder, until this is dropped.
struct Writable<'a> {
    path: &'a Path,
    earlier: Option<Permissions>,
}

impl<'a> Writable<'a> {
    fn new(path: &'a Path) -> io::Result<Self> {
        let earlier = Some(path.metadata()?.permissions()).filter(Permissions::readonly);
        if let Some(earlier) = &earlier {
            fs::set_permissions(path, for_owner(earlier.clone()))?;
        }
        Ok(Self { path, earlier })
    }
}

impl Drop for Writable<'_> {
    fn drop(&mut self) {
        // It fails for a file that is erased by now.
        _ = self.earlier.take().map(|earlier| fs::set_permissions(self.path, earlier));
    }
}

#[cfg(unix)]
fn for_owner(permissions: Permissions) -> Permissions {
    use std::os::unix::fs::PermissionsExt;
    Permissions::from_mode(permissions.mode() | 0o200)
}

#[cfg(not(unix))]
#[expect(clippy::permissions_set_readonly_false, reason = "this is not Unix")]
fn for_owner(mut permissions: Permissions) -> Permissions {
    permissions.set_readonly(false);
    permissions
}
