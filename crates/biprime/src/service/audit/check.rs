//! Checking an audit log: its chain, its signatures, and the order of its parts.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::entry::{self, Entry, Head, MAX_LINE, Unreadable};
use crate::error::{Error, ErrorReason, Result};
use crate::party::Card;
use crate::storage::{files, text};

/// What a check of a log has found.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct LogSummary {
    /// The number of the first entry. It is 1 unless earlier files are missing.
    pub first: u64,
    /// The files at which a server began a new chain, as it does when it starts without a log.
    pub restarts: Vec<PathBuf>,
    /// How many entries there are.
    pub entries: u64,
    /// The SHA-256 of the last line, which stands for its whole chain. Only a copy of it that is
    /// kept elsewhere shows that the end has not been cut off.
    pub head: String,
    /// The Ed25519 keys that have signed entries, in hexadecimal. Unless [`LogCheck::server`] was
    /// given, they may be anybody's.
    pub signers: BTreeSet<String>,
    /// How many entries are of version 1, which has no signatures.
    pub unsigned: u64,
    /// The files that hold no entry, as one does just after a rotation.
    pub empty: Vec<PathBuf>,
}

/// What is known of a log from elsewhere, and so can be demanded of it.
#[derive(Clone, Default, Debug)]
pub struct LogCheck {
    servers: Vec<String>,
    heads: BTreeSet<String>,
}

/// Checks the parts of a log, oldest first, without knowing its server. See [`LogCheck`].
pub fn check_log(paths: &[impl AsRef<Path>]) -> Result<LogSummary> {
    LogCheck::default().run(paths)
}

impl LogCheck {
    /// Demands that the server of `card` has signed every entry. Repeat it for a server that has
    /// changed its identity.
    pub fn server(mut self, card: &Card) -> Self {
        self.servers.push(card.public_key());
        self
    }

    /// Demands that the log still holds the line that was the [head](LogSummary::head) in an
    /// earlier check. The head also vouches for the unsigned entries up to it.
    pub fn head(mut self, head: &str) -> Result<Self> {
        if head.len() != 64 || !head.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(ErrorReason::InvalidInput
                .error(format!("a head has 64 hexadecimal digits, unlike '{head:.80}'")));
        }
        self.heads.insert(head.to_ascii_lowercase());
        Ok(self)
    }

    /// Checks that the lines of `paths`, oldest first, are signed and chained. A file may begin a
    /// new chain, if that is later than all that its server wrote before.
    pub fn run(&self, paths: &[impl AsRef<Path>]) -> Result<LogSummary> {
        let mut walk =
            Walk { servers: &self.servers, unseen_heads: self.heads.clone(), ..Walk::default() };
        paths.iter().try_for_each(|path| walk.file(path.as_ref()))?;
        if walk.summary.entries == 0 {
            let names: Vec<_> = paths.iter().map(|path| files::name(path.as_ref())).collect();
            let error = ErrorReason::Damaged
                .error("the log is empty, and a server writes an entry when it starts");
            return Err(if names.is_empty() { error } else { error.about(names.join(", ")) });
        }
        walk.finish()
    }
}

/// A check that is under way.
#[derive(Default)]
struct Walk<'a> {
    servers: &'a [String],
    unseen_heads: BTreeSet<String>,
    summary: LogSummary,
    head: Head,
    is_head_signed: bool,
    /// The place of this chain's first unsigned entry that no known head has vouched for yet.
    unvouched: Option<String>,
    /// The time of the last entry of each signer, or of no signer.
    last_times: HashMap<Option<String>, String>,
}

impl Walk<'_> {
    fn file(&mut self, path: &Path) -> Result<()> {
        let name = files::name(path);
        let mut reader = BufReader::new(text::stream(files::open(path)?, None));
        for number in 1u64.. {
            let mut line = Vec::new();
            let reading = reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line);
            if reading.map_err(|cause| ErrorReason::Unreadable.of(cause).about(&name))? == 0 {
                self.summary.empty.extend((number == 1).then(|| path.to_owned()));
                break;
            }
            let place = format!("{name}, line {number}");
            let line = line.trim_ascii_end();
            let entry = Entry::parse(line).map_err(|unreadable| match unreadable {
                Unreadable::Newer(version) => {
                    ErrorReason::NeedsNewerVersion.error(entry::too_new(version)).about(&place)
                }
                _ if number == 1 => {
                    ErrorReason::WrongKindOfFile.error("this is not an audit log").about(&name)
                }
                _ => broken(&place, "it is damaged, or was cut short by a crash"),
            })?;
            self.entry(&entry, line, &place, (number == 1).then_some(path))?;
        }
        Ok(())
    }

    /// `begun` is the file that this entry is the first of.
    fn entry(
        &mut self,
        entry: &Entry,
        line: &[u8],
        place: &str,
        begun: Option<&Path>,
    ) -> Result<()> {
        let signer = self.signer(entry, line, place)?;
        if self.summary.entries == 0 {
            self.summary.first = entry.number;
        } else if let Some(path) = begun.filter(|_| entry.number == 1) {
            self.expect_vouched()?;
            self.expect_later(entry, &signer, place)?;
            self.summary.restarts.push(path.to_owned());
        } else if entry.previous != self.head.hash || entry.number != self.head.number + 1 {
            let cause = match begun {
                Some(_) => "a part is missing or out of order, or the log was changed",
                None => "the log was changed",
            };
            return Err(broken(
                place,
                format!("it does not follow the line before it, so {cause}"),
            ));
        } else if self.is_head_signed && signer.is_none() {
            return Err(broken(
                place,
                "it is unsigned after a signed entry, so the log was changed",
            ));
        }

        self.head = Head::at(entry, line);
        self.is_head_signed = signer.is_some();
        if signer.is_none() {
            self.summary.unsigned += 1;
            self.unvouched.get_or_insert_with(|| place.to_owned());
        }
        if self.unseen_heads.remove(&self.head.hash) {
            self.unvouched = None;
        }
        self.summary.entries += 1;
        self.summary.signers.extend(signer.clone());
        self.last_times.insert(signer, entry.time.clone());
        Ok(())
    }

    fn signer(&self, entry: &Entry, line: &[u8], place: &str) -> Result<Option<String>> {
        if entry.version == 1 {
            return Ok(None);
        }
        let signer = entry.verified_signer(line).map(str::to_owned).ok_or_else(|| {
            broken(place, "its signature is missing or wrong, so the log was changed")
        })?;
        if !self.servers.is_empty() && !self.servers.contains(&signer) {
            return Err(broken(
                place,
                format!("it is signed by {signer}, and not by the server's card"),
            ));
        }
        Ok(Some(signer))
    }

    /// Nothing but their times links two chains. Those of different servers have no order.
    fn expect_later(&self, entry: &Entry, signer: &Option<String>, place: &str) -> Result<()> {
        let may_be_own = |other: &Option<String>| {
            !self.servers.is_empty() || signer.is_none() || other.is_none() || other == signer
        };
        let own_times = self.last_times.iter().filter(|(other, _)| may_be_own(other));
        match own_times.map(|(_, time)| time).max() {
            Some(last) if entry.time <= *last => Err(broken(
                place,
                format!(
                    "it begins a chain at {:.40}, but the parts before it go on until {last:.40}. \
                     Give one server's parts once each and oldest first; if its clock was set \
                     back, check each chain alone",
                    entry.time
                ),
            )),
            _ => Ok(()),
        }
    }

    /// A server continues whatever log it finds, so its signatures do not vouch for earlier lines.
    fn expect_vouched(&mut self) -> Result<()> {
        match self.unvouched.take() {
            Some(place) if !self.servers.is_empty() => Err(broken(
                &place,
                "it is of version 1, which has no signature, so anyone could have written it. If \
                 the server did write that version, also give the head that you kept of that part",
            )),
            _ => Ok(()),
        }
    }

    fn finish(mut self) -> Result<LogSummary> {
        if let Some(head) = self.unseen_heads.first() {
            let cause = "so the log was cut short or changed, or a part is missing";
            return Err(
                ErrorReason::FalseRecord.error(format!("no line has the head {head}, {cause}"))
            );
        }
        self.expect_vouched()?;
        if !self.servers.is_empty() && self.summary.signers.is_empty() {
            return Err(ErrorReason::FalseRecord.error("no entry is signed by the server's card"));
        }
        Ok(LogSummary { head: self.head.hash, ..self.summary })
    }
}

fn broken(place: &str, why: impl std::fmt::Display) -> Error {
    ErrorReason::FalseRecord.error(why).about(place)
}
