//! An inbox that is a folder. Others write there too, so anything may lie in it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::name::{Name, Part};
use super::store::{MAX_FILES, Store};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::files::{self, Access, Staged};

pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        files::make_folder(path, "an inbox").map(|()| Self(path.into()))
    }

    /// Refuses a new request before the inbox is too full for its answers.
    fn expect_room(&self, room: usize) -> Result<()> {
        let entries = fs::read_dir(&self.0).map_err(|cause| unreadable(&self.0, cause))?;
        if entries.take(MAX_FILES).count() + room > MAX_FILES { Err(self.full()) } else { Ok(()) }
    }

    fn full(&self) -> Error {
        ErrorReason::OverLimit.error(format!(
            "{}: an inbox has at most {MAX_FILES} files; move old ones away",
            self.0.display()
        ))
    }
}

impl Store for Folder {
    fn list(&self, prefix: &str) -> Result<Vec<Name>> {
        let entries = fs::read_dir(&self.0).map_err(|cause| unreadable(&self.0, cause))?;
        let mut names = Vec::new();
        for (count, entry) in entries.flatten().enumerate() {
            if count == MAX_FILES {
                return Err(self.full());
            }
            let name = entry.file_name();
            names.extend(
                name.to_str().filter(|name| name.starts_with(prefix)).and_then(Name::parse),
            );
        }
        Ok(names)
    }

    fn read(&self, name: &Name) -> Result<Vec<u8>> {
        let path = self.0.join(name.to_string());
        read_regular(&path, name.size_limit()).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => {
                ErrorReason::Unreadable.error(format!("{} holds no {name}", self.0.display()))
            }
            _ => unreadable(&path, cause),
        })
    }

    fn write(&self, name: &Name, bytes: &[u8]) -> Result<()> {
        let path = self.0.join(name.to_string());
        if self.read(name).is_ok_and(|known| known == bytes) {
            return Ok(());
        }
        self.expect_room(if name.part == Part::Request { MAX_FILES / 100 } else { 1 })?;
        Staged::new(&path, bytes, Access::Public)?.create()
    }

    fn pause(&self) -> Duration {
        Duration::from_millis(150)
    }
}

/// A link could lead to a secret, and a pipe would never end.
fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let irregular = || io::Error::other("it is no regular file");
    path.symlink_metadata()?.is_file().then_some(()).ok_or_else(irregular)?;
    let mut options = File::options();
    // In case it is swapped for one just now.
    #[cfg(target_os = "linux")]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        (rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK).bits().cast_signed(),
    );
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    metadata.is_file().then_some(()).ok_or_else(irregular)?;
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    ErrorReason::Unreadable.of(cause).about(format!("{}: cannot read it", path.display()))
}
