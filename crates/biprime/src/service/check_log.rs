//! Checking that an audit log is one chain.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::audit::{MAX_LINE, parse};
use crate::document::sha256_hex;
use crate::{Error, Result, files};

/// What [`check_log`] has found.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct LogSummary {
    /// The number of the first entry. It is 1 unless earlier files are missing.
    pub first: u64,
    /// The files at which a server began a new chain, as it does when it starts without a log.
    pub restarts: Vec<PathBuf>,
    /// How many entries there are.
    pub entries: u64,
    /// The SHA-256 of the last line, which stands for them all. Only a copy of it that is kept
    /// elsewhere shows that the end has not been cut off, or the whole log written anew.
    pub head: String,
}

/// Checks that the lines of `paths`, oldest first, form one chain.
pub fn check_log(paths: &[impl AsRef<Path>]) -> Result<LogSummary> {
    let (mut summary, mut last) = (LogSummary::default(), 0);
    for path in paths.iter().map(AsRef::as_ref) {
        let (mut reader, name) = (BufReader::new(files::open(path)?), files::name(path));
        for place in 1u64.. {
            let mut line = Vec::new();
            let reading = reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line);
            if reading.map_err(|cause| Error::input(cause).about(&name))? == 0 {
                break;
            }
            let broken = |why| Error::cheated(Vec::new(), format!("{name}, line {place}: {why}"));
            let line = line.trim_ascii_end();
            let entry = match parse(line) {
                Some(entry) => entry,
                None if place == 1 => {
                    return Err(Error::input("this is not an audit log of version 1").about(&name));
                }
                None => return Err(broken("it is damaged, or was cut short by a crash")),
            };
            if summary.entries == 0 {
                summary.first = entry.number;
            } else if place == 1 && entry.number == 1 {
                summary.restarts.push(path.to_owned());
            } else if entry.previous != summary.head || entry.number != last + 1 {
                return Err(broken(
                    "it does not follow the line before it, so the log was changed",
                ));
            }
            (summary.entries, summary.head, last) =
                (summary.entries + 1, sha256_hex(line), entry.number);
        }
    }
    Ok(summary)
}
