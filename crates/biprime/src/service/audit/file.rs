//! The log's file: locking it, finding its end, and cutting off what was never synced.
//!
//! No error here names the path, since anyone may read them in the answer about health.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::entry::{self, Entry, Head, MAX_LINE, Unreadable};
use crate::storage::files::sync_folder;

/// A locked handle that only appends, to a file that ends with a whole line or is empty.
pub struct LogFile {
    file: File,
    length: u64,
}

/// Bytes at the end of a log for which nothing was answered.
pub struct Leftover {
    start: u64,
    bytes: Vec<u8>,
}

/// How a file ends.
struct End {
    /// Its last entry.
    head: Option<Head>,
    lacks_line_feed: bool,
    torn: Option<Leftover>,
}

impl LogFile {
    /// Opens or makes the file, and mends its end. Also returns its last entry.
    pub fn open(path: &Path) -> io::Result<(Self, Option<Head>)> {
        let mut options = File::options();
        options.read(true).append(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = open_locked(path, &options)?;
        let mut end = End::of(&file)?;
        if let Some(torn) = end.torn {
            drop(file);
            torn.remove(path)?;
            file = open_locked(path, &options)?;
            end = End::of(&file)?;
        }
        if end.torn.is_some() {
            return Err(io::Error::other("another program writes to it"));
        }
        if end.lacks_line_feed {
            file.write_all(b"\n")?;
        }
        sync_folder(&std::path::absolute(path)?)?;
        Ok((Self { length: file.metadata()?.len(), file }, end.head))
    }

    /// Whether nobody has moved, deleted, cut or extended the file at `path`.
    pub fn is_untouched(&self, path: &Path) -> bool {
        let (Ok(own), Ok(named)) = (self.file.metadata(), path.metadata()) else { return false };
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            if own.dev() != named.dev() || own.ino() != named.ino() {
                return false;
            }
        }
        own.len() == self.length && named.len() == self.length
    }

    /// Writes and syncs `bytes`. A failure closes the file, and tells what it may have left there.
    pub fn append(mut self, bytes: Vec<u8>) -> Result<Self, (io::Error, Leftover)> {
        match self.file.write_all(&bytes).and_then(|()| self.file.sync_data()) {
            Ok(()) => Ok(Self { length: self.length + bytes.len() as u64, ..self }),
            Err(cause) => Err((cause, Leftover { start: self.length, bytes })),
        }
    }
}

impl Leftover {
    /// Cuts it off, if the file at `path` still ends with it or with a first part of it.
    ///
    /// Windows lets no handle that appends change a file's length, so this opens another. The
    /// first must be closed, since there its lock also bars this process.
    pub fn remove(&self, path: &Path) -> io::Result<()> {
        match path.metadata() {
            Ok(metadata) if metadata.len() > self.start => {}
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
            _ => return Ok(()),
        }
        let file = open_locked(path, File::options().read(true).write(true))?;
        if self.bytes.starts_with(&read_at(&file, self.start, self.bytes.len() as u64 + 1)?) {
            file.set_len(self.start)?;
        }
        Ok(())
    }
}

impl End {
    fn of(file: &File) -> io::Result<Self> {
        let start = file.metadata()?.len().saturating_sub(2 * MAX_LINE);
        let tail = read_at(file, start, 2 * MAX_LINE)?;
        let (lines, rest) = split_at_last_line(&tail);
        let head_at = |line: &[u8]| {
            let line = line.trim_ascii_end();
            Entry::parse(line).map(|entry| Head::at(&entry, line))
        };
        match head_at(rest) {
            Ok(head) => return Ok(Self { head: Some(head), lacks_line_feed: true, torn: None }),
            Err(Unreadable::Damaged) if entry::is_torn(rest) && rest.len() as u64 <= MAX_LINE => {}
            Err(unreadable) => return Err(refusal(unreadable)),
        }
        let last = lines.strip_suffix(b"\n").map(|lines| split_at_last_line(lines).1);
        let torn = Leftover { start: start + lines.len() as u64, bytes: rest.to_vec() };
        Ok(Self {
            head: last.map(head_at).transpose().map_err(refusal)?,
            lacks_line_feed: false,
            torn: (!rest.is_empty()).then_some(torn),
        })
    }
}

/// The bytes up to and with the last line feed, and those after it.
fn split_at_last_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1))
}

fn refusal(unreadable: Unreadable) -> io::Error {
    io::Error::other(match unreadable {
        Unreadable::Damaged => "it is another kind of file, or its last line is damaged".into(),
        Unreadable::Newer(version) => entry::too_new(version),
    })
}

fn open_locked(path: &Path, options: &OpenOptions) -> io::Result<File> {
    let file = options.open(path)?;
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => io::Error::other("another server writes to it"),
        TryLockError::Error(cause) => cause,
    })?;
    Ok(file)
}

fn read_at(mut file: &File, start: u64, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
