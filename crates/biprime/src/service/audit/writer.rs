//! Extending one chain, whatever happens to the file under it.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::SystemTime;

use biprime_session::SigningKey;
use serde_json::Value;

use super::entry::Head;
use super::file::{Leftover, LogFile};
use super::report::Report;

pub struct Writer {
    path: PathBuf,
    key: SigningKey,
    reports: mpsc::Sender<Report>,
    /// None after a failure, so that the next write finds the true end.
    file: Option<LogFile>,
    /// The last entry that is on disk. None until a file has been opened.
    head: Option<Head>,
    /// What a failed write has left, until it has been removed.
    leftover: Option<Leftover>,
    /// Whether the last inspection found no file, and nothing has been opened since.
    was_missing: bool,
}

impl Writer {
    pub fn new(path: PathBuf, key: SigningKey, reports: mpsc::Sender<Report>) -> Self {
        Self { path, key, reports, file: None, head: None, leftover: None, was_missing: false }
    }

    /// Puts all of `events` on disk, or none.
    pub fn append<'a>(&mut self, events: impl Iterator<Item = &'a Value>) -> io::Result<()> {
        let file = self.take_file()?;
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let mut head = self.head.clone().unwrap_or_default();
        let mut lines = Vec::new();
        for event in events {
            lines.extend(head.extend(event, &time, &self.key));
            lines.push(b'\n');
        }
        match file.append(lines) {
            Ok(file) => {
                self.file = Some(file);
                self.head = Some(head);
                Ok(())
            }
            Err((cause, leftover)) => {
                // At once, before the file can be rotated. If that fails, the next write tries.
                self.leftover = leftover.remove(&self.path).is_err().then_some(leftover);
                Err(cause)
            }
        }
    }

    /// Checks, while there is nothing to write, that there is a file to write to.
    pub fn inspect(&mut self) -> io::Result<()> {
        // Whoever rotates the log gets until the next inspection to make the new file.
        if !self.was_missing && !self.path.exists() {
            self.was_missing = true;
            return Ok(());
        }
        self.file = Some(self.take_file()?);
        Ok(())
    }

    /// Only the first file tells where the chain ends. After that, a new or empty one continues it,
    /// so a log can be rotated; and one that was cut or replaced shows a break to `check_log`.
    fn take_file(&mut self) -> io::Result<LogFile> {
        self.was_missing = false;
        if let Some(file) = self.file.take().filter(|file| file.is_untouched(&self.path)) {
            return Ok(file);
        }
        if let Some(leftover) = &self.leftover {
            leftover.remove(&self.path)?;
            self.leftover = None;
        }
        let (file, found) = LogFile::open(&self.path)?;
        let head = self.head.get_or_insert_with(|| found.clone().unwrap_or_default());
        let next = head.number + 1;
        match found {
            None if head.number > 0 => _ = self.reports.send(Report::NewFile { next }),
            Some(found) if found != *head => _ = self.reports.send(Report::Altered { next }),
            _ => {}
        }
        Ok(file)
    }
}
