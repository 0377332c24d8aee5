use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use super::staged::{folder_of, unwritable};
use super::{Access, SIZE_LIMIT, Staged, guard, is_standard_stream};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::recognise::{has_precious_contents, has_precious_name};

/// Where a command's result goes.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    access: Access,
    may_replace: bool,
}

impl Output {
    /// A file for a public result. It may replace an old file, unless that is a share or a key,
    /// or an [input of the command](super::guard_inputs).
    pub fn public(path: &Path) -> Result<Self> {
        let output = Self { path: path.to_owned(), access: Access::Public, may_replace: true };
        if let Some(existing) = output.existing_file() {
            if !guard::admit_output(&existing) {
                return Err(output.refusal("is also an input"));
            }
            if holds_a_key(&existing).map_err(|cause| unwritable(path, cause))? {
                return Err(output.refusal("holds a share, a key or a record"));
            }
        }
        Ok(output)
    }

    /// A new file for a secret result, which only its owner can read.
    pub fn secret(path: &Path) -> Result<Self> {
        let output = Self { path: path.to_owned(), access: Access::Secret, may_replace: false };
        // Even a pipe or a device: it may be somebody else's.
        if !is_standard_stream(path) && path.symlink_metadata().is_ok() {
            Err(output.refusal("exists"))
        } else {
            Ok(output)
        }
    }

    /// Finds out now, before anything is signed, whether the result could be written.
    pub fn expect_writable(self) -> Result<Self> {
        let target = self.existing_file().unwrap_or(self.path.clone());
        let attempt = match target.metadata() {
            _ if is_standard_stream(&self.path) => Ok(()),
            Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => Ok(()),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ if target.to_string_lossy().ends_with(std::path::is_separator) => {
                Err(io::ErrorKind::IsADirectory.into())
            }
            _ => tempfile::tempfile_in(folder_of(&target)).map(drop),
        };
        attempt.map_err(|cause| unwritable(&self.path, cause)).map(|()| self)
    }

    /// Lets only its owner read the file, if `is_secret`.
    pub fn secret_if(self, is_secret: bool) -> Self {
        Self { access: if is_secret { Access::Secret } else { self.access }, ..self }
    }

    /// Writes the whole result.
    pub fn write(self, bytes: &[u8]) -> Result<()> {
        if is_standard_stream(&self.path) {
            let mut stdout = io::stdout().lock();
            let writing = stdout.write_all(bytes).and_then(|()| stdout.flush());
            return writing.map_err(|cause| unwritable(Path::new("standard output"), cause));
        }
        match (self.existing_file(), self.may_replace) {
            // A device or a pipe must be written to, not replaced.
            (None, true) if self.path.exists() => {
                let opening = File::options().write(true).open(&self.path);
                opening
                    .and_then(|mut file| file.write_all(bytes))
                    .map_err(|cause| unwritable(&self.path, cause))
            }
            (existing, true) => Staged::replace(&existing.unwrap_or(self.path), bytes, self.access),
            (_, false) => {
                Staged::create_all(vec![Staged::new(&self.path, bytes, self.access)?]).map(drop)
            }
        }
    }

    /// The regular file at the path, past any links.
    fn existing_file(&self) -> Option<PathBuf> {
        fs::canonicalize(&self.path)
            .ok()
            .filter(|file| file.is_file() && !is_standard_stream(&self.path))
    }

    fn refusal(&self, reason: &str) -> Error {
        ErrorReason::WouldOverwrite.error(format!(
            "{} {reason}, and is not overwritten; choose another name",
            self.path.display()
        ))
    }
}

/// By its name or its contents, so that a renamed share is as safe as a damaged one.
fn holds_a_key(path: &Path) -> io::Result<bool> {
    if has_precious_name(path) {
        return Ok(true);
    }
    let mut start = Zeroizing::new(Vec::new());
    File::open(path)?.take(SIZE_LIMIT).read_to_end(&mut start)?;
    Ok(has_precious_contents(&start))
}
