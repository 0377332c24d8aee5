//! What a job would really sign, and how much of that this process can see.

use super::job::{Content, Job, Seen};
use super::kinds::{self, File, Recognised, RequestKind, Signed, Subject};
use crate::error::{ErrorReason, Result};
use crate::key::KeyRecord;

/// A job, parsed as every kind that it is. There is always one.
pub(crate) struct Reading<'a> {
    pub kinds: Vec<Recognised<'a>>,
    subject: Subject<'a>,
    /// What may be the file behind a digest within the signed bytes.
    carried: Option<&'a [u8]>,
    seen: Option<&'a Seen>,
}

/// How much is known of the file that a signature vouches for.
pub(super) enum Sight<'a> {
    Whole(&'a [u8]),
    /// This process has hashed it.
    Hashed,
    Unseen,
}

impl Job {
    /// `key` is the fingerprint of the key.
    pub(crate) fn reading<'a>(&'a self, key: &'a str, seen: Option<&'a Seen>) -> Reading<'a> {
        let (subject, carried, seen) = match self {
            Self::Sign { content, hash, .. } => {
                let signed = |bytes| Subject::Signed(Signed { bytes, hash: *hash, key });
                match (content, seen) {
                    (Content::Bytes { data, file, .. }, _) => {
                        (signed(&data.0), file.as_ref().map(|file| &file.0[..]), seen)
                    }
                    // The copy is the signed bytes, so any digest in it is of something unseen.
                    (_, Some(Seen::Kept(copy))) => (signed(copy), None, None),
                    _ => (Subject::Digest { is_seen: seen.is_some() }, None, None),
                }
            }
            _ => (Subject::Ciphertext(self), None, None),
        };
        Reading { kinds: kinds::recognise(subject), subject, carried, seen }
    }
}

impl Reading<'_> {
    pub fn names(&self) -> impl Iterator<Item = RequestKind> {
        self.kinds.iter().map(|kind| kind.name())
    }

    /// Whether the signature would vouch for data that this process has not seen.
    pub fn is_bare(&self) -> bool {
        let mut files = self.kinds.iter().filter_map(|kind| kind.file());
        matches!(self.subject, Subject::Digest { is_seen: false })
            || files.any(|file| matches!(self.sight(file), Sight::Unseen))
    }

    /// Refuses a bare digest, if the key was made to.
    pub fn expect_visible(&self, record: &KeyRecord) -> Result<()> {
        if record.refuses_digests() && self.is_bare() {
            return Err(ErrorReason::BareDigest
                .error("this key refuses bare digests")
                .hinting("a holder must see the file itself[in]"));
        }
        Ok(())
    }

    /// All that there is to read: the file that is vouched for, or else the signed bytes.
    pub fn contents(&self) -> Option<&[u8]> {
        let file = if let [only] = &self.kinds[..] { only.file() } else { None };
        match (file.map(|file| self.sight(file)), self.subject) {
            (Some(Sight::Whole(bytes)), _) | (None, Subject::Signed(Signed { bytes, .. })) => {
                Some(bytes)
            }
            _ => None,
        }
    }

    pub(super) fn sight<'a>(&'a self, file: File<'a>) -> Sight<'a> {
        let (hash, digest) = match file {
            File::Whole(bytes) | File::Text(bytes) => return Sight::Whole(bytes),
            File::Digest(None, _) => return Sight::Unseen,
            File::Digest(Some(hash), digest) => (hash, digest),
        };
        match (self.seen, self.carried) {
            (Some(Seen::Kept(copy)), _) => Sight::Whole(copy),
            (Some(Seen::Hashed), _) => Sight::Hashed,
            (None, Some(file)) if hash.function().digest(&[file]) == digest => Sight::Whole(file),
            (None, _) => Sight::Unseen,
        }
    }
}
