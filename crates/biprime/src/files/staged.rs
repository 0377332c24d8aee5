//! Files that appear whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Who may read a file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    /// As the umask says.
    Public,
    /// Its owner alone.
    Secret,
}

/// A file that is on the disk under a temporary name, beside its target. Removed if dropped.
pub struct Staged {
    temporary: NamedTempFile,
    target: PathBuf,
}

impl Staged {
    pub fn new(target: &Path, bytes: &[u8], access: Access) -> Result<Self> {
        let write = || {
            let mut temporary = tempfile::Builder::new()
                .prefix(".biprime-")
                .make_in(folder_of(target), |path| open_options(access).open(path))?;
            temporary.as_file_mut().write_all(bytes)?;
            temporary.as_file().sync_all()?;
            Ok(Self { temporary, target: target.to_owned() })
        };
        write().map_err(|cause| unwritable(target, cause))
    }

    /// Takes the target's place, whatever is there.
    pub fn replace(self) -> Result<()> {
        self.temporary
            .persist(&self.target)
            .map_err(|failure| unwritable(&self.target, failure.error))?;
        sync_folder(&self.target);
        Ok(())
    }

    /// Gives each file its name. If one is taken, none is kept.
    pub fn create_all(files: Vec<Self>) -> Result<Vec<PathBuf>> {
        let mut created: Vec<PathBuf> = Vec::new();
        for Self { temporary, target } in files {
            if let Err(failure) = temporary.persist_noclobber(&target) {
                created.iter().for_each(|path| drop(fs::remove_file(path)));
                return Err(unwritable(&target, failure.error));
            }
            created.push(target);
        }
        created.last().inspect(|path| sync_folder(path));
        Ok(created)
    }
}

pub fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::input(format!("{}: cannot write it: {cause}", path.display()))
}

fn open_options(access: Access) -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if access == Access::Secret {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a new name last through a power cut, where the system can sync a folder.
fn sync_folder(file: &Path) {
    drop(fs::File::open(folder_of(file)).and_then(|folder| folder.sync_all()));
}
