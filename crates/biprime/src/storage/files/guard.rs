//! Keeps a command from overwriting a file that it was given or has read.
//!
//! Every file is read through [`super::read`] and every result is written through
//! [`super::Output`]. Both report here, so a command needs no code of its own to be guarded.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use biprime_session::lock;

/// Set by the command line alone. A program that uses the library runs for long, and may rightly
/// replace a file that it read earlier.
static GUARD: OnceLock<Mutex<Guard>> = OnceLock::new();

#[derive(Default)]
struct Guard {
    inputs: HashSet<FileId>,
    outputs: HashSet<FileId>,
}

/// Turns the guard on for this process. `named` holds every path on the command line.
///
/// An output is named there once. So a file that is named twice is an input too, even if the
/// command reads it late or never.
pub fn guard_inputs(named: &[PathBuf]) {
    let mut guard = lock(GUARD.get_or_init(Mutex::default));
    let mut seen = HashSet::new();
    *guard = Guard::default();
    for path in named.iter().filter(|path| !super::is_standard_stream(path)) {
        guard.inputs.extend(FileId::of(path).and_then(|file| seen.replace(file)));
    }
}

/// Notes that `file`, which was opened at `path`, is read. False if it is an output.
pub(super) fn admit_input(path: &Path, file: &File) -> bool {
    let Some(guard) = GUARD.get() else { return true };
    let Some(id) = FileId::of_open(path, file) else { return true };
    let mut guard = lock(guard);
    let is_output = guard.outputs.contains(&id);
    guard.inputs.insert(id);
    !is_output
}

/// As [`admit_input`], for the file that a shell has put in the place of standard input.
pub(super) fn admit_standard_input() -> bool {
    #[cfg(unix)]
    if let Ok(stream) = std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned() {
        return admit_input(Path::new("-"), &stream.into());
    }
    true
}

/// Notes that the file at `path` will be replaced. False if it is an input.
pub(super) fn admit_output(path: &Path) -> bool {
    let Some(guard) = GUARD.get() else { return true };
    let Some(id) = FileId::of(path) else { return true };
    let mut guard = lock(guard);
    let is_input = guard.inputs.contains(&id);
    guard.outputs.insert(id);
    !is_input
}

/// A regular file, by whatever name or link it is reached.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct FileId {
    #[cfg(unix)]
    device_and_inode: (u64, u64),
    #[cfg(not(unix))]
    canonical: PathBuf,
}

impl FileId {
    pub fn of(path: &Path) -> Option<Self> {
        Self::new(path, &path.metadata().ok()?)
    }

    fn of_open(path: &Path, file: &File) -> Option<Self> {
        Self::new(path, &file.metadata().ok()?)
    }

    #[cfg(unix)]
    fn new(_: &Path, metadata: &std::fs::Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        metadata.is_file().then(|| Self { device_and_inode: (metadata.dev(), metadata.ino()) })
    }

    #[cfg(not(unix))]
    fn new(path: &Path, metadata: &std::fs::Metadata) -> Option<Self> {
        let canonical = path.canonicalize().ok()?;
        metadata.is_file().then_some(Self { canonical })
    }
}
