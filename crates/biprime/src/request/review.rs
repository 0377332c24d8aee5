//! What a holder is shown before approving. It comes from the very bytes that are then hashed,
//! never from what the request says about them.

use std::io::Read;

use super::job::{Content, Job, Seen};
use super::kinds::{self, File, RequestKind, Signed, Subject, WARNING};
use super::reading::{Reading, Sight};
use super::{Description, Request};
use crate::error::{ErrorReason, Result};
use crate::key::Hash;
use crate::key::scheme::digest;
use crate::printable::printable;
use crate::storage::Protection;
use crate::storage::text::{as_plain, canonical_cleartext};

/// The most of a holder's own copy of a file that is kept, to be parsed and shown.
const MAX_KEPT: usize = 16 << 20;

/// How much of a file is shown unasked.
const FIRST_LINES: usize = 40;
const LINE_WIDTH: usize = 300;
const FIRST_BYTES: usize = 64;

/// How much is shown when all is asked for. Beyond that, a file must be extracted.
const MOST_LINES: usize = 250_000;

const BYTES_IN_A_ROW: usize = 16;

impl Request {
    /// The label of the line which says that [`Self::describe`] has only a part of a file.
    pub const NOT_ALL_SHOWN: &str = "NOT ALL SHOWN";

    /// What approving this request would allow. Of a long file it has the start, and says so.
    pub fn describe(&self) -> Description {
        self.description(false)
    }

    /// The same, with all of the file, up to 250,000 lines.
    pub fn describe_fully(&self) -> Description {
        self.description(true)
    }

    /// One line that says what it is, and what the requester calls it.
    pub fn summary(&self) -> String {
        let each = self.readings().flat_map(|reading| {
            Vec::from_iter(
                reading.kinds.iter().filter_map(|kind| kind.describe().into_iter().next()),
            )
        });
        let mut parts: Vec<String> =
            each.map(|(verb, what)| format!("{verb} {what:.300}")).collect();
        parts.dedup();
        let name = self.file_name().map(|name| format!(", said to be {name:.200}"));
        printable(&(parts.join("; ") + &name.unwrap_or_default()))
    }

    /// Every kind of thing that it signs or decrypts.
    pub fn kinds(&self) -> Vec<RequestKind> {
        self.readings().flat_map(|reading| Vec::from_iter(reading.names())).collect()
    }

    /// Whether it vouches for data that this process has not seen.
    pub fn is_bare(&self) -> bool {
        self.readings().any(|reading| reading.is_bare())
    }

    /// The file that it vouches for, or else the bytes that it signs.
    pub fn contents(&self) -> Result<Vec<u8>> {
        let each = self.readings().map(|reading| reading.contents().map(<[u8]>::to_vec));
        each.collect::<Option<Vec<_>>>().map(|all| all.concat()).ok_or_else(|| {
            ErrorReason::BareDigest
                .error("this request carries no file, only a digest or a ciphertext")
        })
    }

    /// Checks that `file` is the one that this request would sign, and describes it.
    pub fn compare(&mut self, file: impl Read) -> Result<Description> {
        let (Job::Sign { hash, content, .. }, []) = (&self.fields.job, &self.fields.more[..])
        else {
            return Err(ErrorReason::WrongRequest.error("this request signs no file"));
        };
        let seen =
            |copy: Option<Vec<u8>>| Some(copy.map_or(Seen::Hashed, |copy| Seen::Kept(copy.into())));
        let other =
            || ErrorReason::WrongRequest.error("this is not the file that the request would sign");
        self.seen = match content {
            Content::Digest { digest: wanted, suffix, .. } => {
                let suffix = suffix.as_ref().map_or(&[][..], |suffix| &suffix.0);
                let (found, copy) = digest(*hash, file.chain(suffix), MAX_KEPT)?;
                let is_same = found == *wanted.0 && describe_suffix(suffix, *hash).is_some();
                is_same.then(|| seen(copy)).ok_or_else(other)?
            }
            Content::Bytes { data, .. } => {
                let reading = self.fields.job.reading(&self.fields.key, None);
                let inner = reading.kinds.iter().find_map(|kind| kind.file());
                let inner_hash = if let Some(File::Digest(hash, _)) = inner { hash } else { None };
                let (found, copy) = digest(inner_hash.unwrap_or(*hash), file, MAX_KEPT)?;
                match (inner, copy.as_deref()) {
                    (Some(File::Digest(Some(_), wanted)), _) if found == wanted => seen(copy),
                    (Some(File::Whole(file) | File::Text(file)), Some(copy)) if copy == file => {
                        None
                    }
                    (Some(File::Text(text)), Some(copy)) if canonical_cleartext(copy) == text => {
                        None
                    }
                    (_, Some(copy)) if copy == *data.0 => None,
                    _ => return Err(other()),
                }
            }
        };
        self.is_compared = true;
        Ok(self.describe())
    }

    fn description(&self, is_full: bool) -> Description {
        let mut lines = Vec::new();
        for (job, reading) in self.fields.jobs().zip(self.readings()) {
            lines.extend(describe_kinds(&reading, is_full, self.is_compared));
            if let Job::Sign { content: Content::Digest { suffix: Some(suffix), .. }, hash, .. } =
                job
                && !matches!(self.seen, Some(Seen::Kept(_)))
            {
                lines.extend(describe_suffix(&suffix.0, *hash).unwrap_or_default());
            }
            lines.extend(describe_job(job));
        }
        lines.extend(self.describe_revocations(is_full));
        lines.extend(self.tally().map(|_| match self.is_added_up {
            true => ("your entries", "are the same, and have this sum".into()),
            false => {
                (WARNING, "you have not added up the entries, so this could be a single one".into())
            }
        }));
        lines.extend(self.is_compared.then(|| ("your copy", "is the same".into())));
        lines.extend(self.fields.reply_to.as_ref().map(|key| match Protection::for_reply(key) {
            Ok(_) => ("readable by", key.trim().to_lowercase()),
            Err(_) => (WARNING, "its reply key is no key".into()),
        }));
        lines.extend(self.describe_asking());
        lines.push(("key", format!("{:.64}, epoch {}", self.fields.key, self.fields.epoch)));
        lines.push(("request", self.id()));
        // Last, where long names cannot push it off the screen.
        let gist = lines.iter().filter(|(label, _)| {
            ["sign", "close", "is a CA", "since then", WARNING].contains(label)
        });
        let gist: Vec<String> = gist.map(|(label, text)| format!("{label}: {text:.300}")).collect();
        let is_long = gist.len() > 1 || lines.len() > FIRST_LINES / 2;
        lines.extend((is_long && !gist.is_empty()).then(|| ("in short", gist.join("; "))));
        lines.into_iter().map(|(label, text)| (label, printable(&text))).collect()
    }

    /// What the requester calls the file. Nothing vouches for that.
    pub fn file_name(&self) -> Option<&str> {
        let Job::Sign { content, .. } = &self.fields.job else { return None };
        Some(content.name()).filter(|name| !name.is_empty())
    }
}

/// A suffix is the requester's word. It may add OpenPGP's plain fields to a holder's copy, but no
/// content. Those are described here, for when the copy is too long to be parsed with them.
fn describe_suffix(suffix: &[u8], hash: Hash) -> Option<Description> {
    let kinds = kinds::recognise(Subject::Signed(Signed { bytes: suffix, hash, key: "" }));
    let [kind] = &kinds[..] else { return None };
    let mut lines = matches!(kind.file(), Some(File::Whole([]))).then(|| kind.describe())?;
    lines[0] = ("format", if suffix.is_empty() { "raw" } else { "OpenPGP" }.into());
    Some(lines)
}

fn describe_kinds(reading: &Reading, is_full: bool, is_compared: bool) -> Description {
    let mut lines = Vec::new();
    for kind in &reading.kinds {
        lines.extend(kind.describe());
        let Some(file) = kind.file() else { continue };
        if let File::Digest(hash, digest) = file {
            let hash = hash.map_or("unknown hash".into(), |hash| hash.to_string());
            lines.push((
                "file's digest",
                format!("{hash} {}", base16ct::lower::encode_string(digest)),
            ));
        }
        match reading.sight(file) {
            Sight::Whole(bytes) => {
                if kind.name() != RequestKind::File && !is_compared && as_plain(bytes).is_none() {
                    lines.push((WARNING, "the file is binary, so it cannot be read here".into()));
                }
                lines.extend(listing(bytes, is_full));
            }
            Sight::Hashed => lines.push(("the file", "is large, and you have a copy".into())),
            Sight::Unseen => {
                lines.push((WARNING, "this is a BARE DIGEST: it could stand for any file".into()))
            }
        }
    }
    if reading.kinds.len() > 1 {
        lines.push((
            WARNING,
            "these bytes are several things at once, and one signature is good for all".into(),
        ));
    }
    lines
}

fn describe_job(job: &Job) -> Description {
    let Job::Sign { padding, hash, content, .. } = job else { return Vec::new() };
    let name = Some(content.name()).filter(|name| !name.is_empty());
    let mut lines = Vec::from_iter(name.map(|name| ("said to be", format!("{name:.200}"))));
    let digest = base16ct::lower::encode_string(&content.digest(*hash));
    lines.push(("digest", format!("{hash} {digest:.128}")));
    lines.push(("padding", padding.to_string()));
    lines
}

/// A file's lines, each after a bar so that it cannot pass for one of ours.
fn listing(bytes: &[u8], is_full: bool) -> Description {
    let limit = |usual, most| if is_full { most } else { usual };
    let (rows, is_cut): (Vec<String>, _) = match as_plain(bytes) {
        Some(text) => {
            let cut =
                |line: &str| String::from_iter(line.chars().take(limit(LINE_WIDTH, usize::MAX)));
            let rows: Vec<String> =
                text.lines().take(limit(FIRST_LINES, MOST_LINES)).map(cut).collect();
            let is_cut = !text.lines().eq(&rows);
            (rows, is_cut)
        }
        None => {
            let start = &bytes[..bytes.len().min(limit(FIRST_BYTES, MOST_LINES * BYTES_IN_A_ROW))];
            (start.chunks(BYTES_IN_A_ROW).map(hexadecimal_row).collect(), start.len() < bytes.len())
        }
    };
    let labels = ["it reads"].into_iter().chain(std::iter::repeat(""));
    let mut lines: Description =
        labels.zip(rows).map(|(label, row)| (label, format!("| {row}"))).collect();
    lines.extend(is_cut.then(|| {
        (Request::NOT_ALL_SHOWN, format!("that is only a part of its {} bytes", bytes.len()))
    }));
    lines
}

fn hexadecimal_row(bytes: &[u8]) -> String {
    let letter = |&byte: &u8| if byte.is_ascii_graphic() { char::from(byte) } else { '.' };
    let digits = base16ct::lower::encode_string(bytes);
    format!("{digits:<32}  {}", String::from_iter(bytes.iter().map(letter)))
}
