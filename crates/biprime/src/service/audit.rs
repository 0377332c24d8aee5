//! The audit log: a line of JSON for each event, which holds the hash of the line before it.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::document::sha256_hex;
use crate::files::sync_folder;
use crate::{Error, Result};

const VERSION: u32 = 1;

/// No entry comes near this length.
pub const MAX_LINE: u64 = 1 << 20;

/// Events that may wait for a stalled disk. Any more count as not written.
const MAX_WAITING: usize = 8192;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    pub number: u64,
    pub previous: String,
    time: String,
    #[serde(flatten)]
    event: Value,
}

/// The number and the hash of the last line.
#[derive(Clone, Default)]
struct Head(u64, String);

/// The way to a thread that writes what has gathered, and syncs once for all of it.
pub struct AuditLog {
    events: mpsc::SyncSender<(Value, oneshot::Sender<bool>)>,
    is_sound: Arc<AtomicBool>,
}

impl AuditLog {
    /// Goes on where the log at `path` ends, and writes `first` before it returns.
    pub fn open(path: &Path, first: Value) -> Result<Self> {
        let mut writer = Writer { path: path.to_owned(), file: None, head: Head::default() };
        writer.append(&[first]).map_err(|cause| {
            Error::input(format!("cannot write the audit log {}: {cause}", path.display()))
        })?;
        let ((events, receiver), is_sound) =
            (mpsc::sync_channel(MAX_WAITING), Arc::new(AtomicBool::new(true)));
        let log = Self { events, is_sound: is_sound.clone() };
        let work = move || {
            while let Ok(first) = receiver.recv() {
                let (events, waiting): (Vec<_>, Vec<oneshot::Sender<bool>>) =
                    [first].into_iter().chain(receiver.try_iter()).unzip();
                let is_written = writer.append(&events).is_ok();
                is_sound.store(is_written, Ordering::Relaxed);
                waiting.into_iter().for_each(|done| _ = done.send(is_written));
            }
        };
        std::thread::Builder::new().spawn(work).map_err(Error::input)?;
        Ok(log)
    }

    /// Queues `event` at once. The future tells whether it is on disk.
    pub fn record(&self, event: Value) -> impl Future<Output = bool> + use<> {
        let (done, is_written) = oneshot::channel();
        _ = self.events.try_send((event, done));
        async { is_written.await.unwrap_or(false) }
    }

    /// Whether the last write worked.
    pub fn is_sound(&self) -> bool {
        self.is_sound.load(Ordering::Relaxed)
    }
}

struct Writer {
    path: PathBuf,
    /// None after a failure, so that the next write finds the true end.
    file: Option<File>,
    head: Head,
}

impl Writer {
    fn append(&mut self, events: &[Value]) -> io::Result<()> {
        let mut file = match self.file.take().filter(|file| is_at(file, &self.path)) {
            Some(file) => file,
            None => self.reopen()?,
        };
        let (mut head, mut lines) = (self.head.clone(), Vec::new());
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        for event in events {
            let Head(number, previous) = head;
            let entry = Entry {
                version: VERSION,
                number: number + 1,
                previous,
                time: time.clone(),
                event: event.clone(),
            };
            let line = serde_json::to_vec(&entry)?;
            head = Head(entry.number, sha256_hex(&line));
            lines.extend(line.into_iter().chain([b'\n']));
        }
        let length = file.metadata()?.len();
        file.write_all(&lines)
            .and_then(|()| file.sync_data())
            .inspect_err(|_| _ = file.set_len(length))?;
        (self.file, self.head) = (Some(file), head);
        Ok(())
    }

    /// A new or empty file continues the chain that this process has, so a log can be rotated.
    fn reopen(&mut self) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).append(true).create(true).open(&self.path)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another server writes to it"),
            TryLockError::Error(cause) => cause,
        })?;
        let (start, mut tail) = (file.metadata()?.len().saturating_sub(2 * MAX_LINE), Vec::new());
        file.seek(SeekFrom::Start(start))?;
        (&file).take(2 * MAX_LINE).read_to_end(&mut tail)?;
        let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let foreign =
            || io::Error::other("it is another kind of file, or its last line is damaged");
        if let Some(line) = tail[..whole]
            .strip_suffix(b"\n")
            .and_then(|lines| lines.rsplit(|&byte| byte == b'\n').next())
        {
            self.head = Head(parse(line).ok_or_else(foreign)?.number, sha256_hex(line));
        }
        // A line that was cut short was never synced, so nothing was answered for it.
        if whole < tail.len() {
            let is_entry = tail[whole..]
                .iter()
                .zip(b"{\"version\":")
                .all(|(found, due)| found == due || *found == 0);
            is_entry.then_some(()).ok_or_else(foreign)?;
            file.set_len(start + whole as u64)?;
        }
        sync_folder(&std::path::absolute(&self.path)?.with_file_name(""))?;
        Ok(file)
    }
}

/// Whether `file` has not been moved or deleted.
#[cfg_attr(not(unix), expect(unused_variables))]
fn is_at(file: &File, path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let identity =
            |metadata: io::Result<std::fs::Metadata>| metadata.ok().map(|m| (m.dev(), m.ino()));
        identity(file.metadata()) == identity(path.metadata())
    }
    #[cfg(not(unix))]
    path.exists()
}

pub fn parse(line: &[u8]) -> Option<Entry> {
    serde_json::from_slice(line)
        .ok()
        .filter(|entry: &Entry| entry.version == VERSION && entry.number < 1 << 63)
}
