//! Tells of secrets on a file system that cannot keep other users out, such as exFAT or NTFS.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use biprime_session::lock;

struct Listener {
    warn: fn(&str),
    folders_told_of: Vec<PathBuf>,
}

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

/// Has `warn` called, once for each folder, when a secret file gets a wider mode than was asked for.
pub fn on_exposed_secret(warn: fn(&str)) {
    *lock(&LISTENER) = Some(Listener { warn, folders_told_of: Vec::new() });
}

/// Looks at the mode that `file`, a new secret in `folder`, really has.
pub(super) fn check(file: &File, folder: &Path) {
    let Some(mode) = mode_of(file).filter(|mode| mode & 0o077 != 0) else { return };
    let warn = match &mut *lock(&LISTENER) {
        Some(listener) if listener.folders_told_of.iter().all(|known| known != folder) => {
            listener.folders_told_of.push(folder.to_owned());
            listener.warn
        }
        _ => return,
    };
    warn(&format!(
        "the file system of {} keeps no permissions: secret files there get mode {mode:04o}, so \
         other users of this machine can read them. Keep them encrypted",
        folder.display()
    ));
}

#[cfg(unix)]
fn mode_of(file: &File) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(&file.metadata().ok()?) & 0o777)
}

#[cfg(not(unix))]
fn mode_of(_: &File) -> Option<u32> {
    None
}
