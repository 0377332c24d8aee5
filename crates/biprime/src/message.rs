//! A message that is signed, taken in part by part.

use std::io::{self, Read, Write};

use biprime_threshold::Hasher;

use crate::document::Hex;
use crate::request::{Content, MAX_CARRIED, Wrapping};
use crate::{Error, Hash, KeyRecord, Request, Result, SignatureScheme, Usage};

/// A message of any length on its way to a [`Request`].
pub struct Message {
    scheme: SignatureScheme,
    hasher: Hasher,
    /// All of it, while a request can carry that.
    bytes: Option<Vec<u8>>,
}

impl Message {
    /// An empty one.
    pub fn new(scheme: impl Into<SignatureScheme>) -> Self {
        let scheme = scheme.into();
        Self { hasher: Hasher::new(scheme.hash.function()), scheme, bytes: Some(Vec::new()) }
    }

    /// Appends `part`.
    pub fn update(&mut self, part: &[u8]) {
        self.hasher.update(part);
        self.bytes.take_if(|bytes| bytes.len() + part.len() > MAX_CARRIED);
        self.bytes.iter_mut().for_each(|bytes| bytes.extend_from_slice(part));
    }

    /// As [`Request::sign`].
    pub fn request(self, record: &KeyRecord, name: &str) -> Result<Request> {
        record.expect_usage(Usage::Sign)?;
        let content = match self.bytes {
            Some(data) => Content::Bytes { name: name.into(), data: Hex(data.into()) },
            None => Content::Digest {
                name: Some(name.into()),
                digest: Hex(self.hasher.finish().into()),
            },
        };
        Ok(Request {
            is_seen: true,
            ..Request::signing(record, &self.scheme, content, Wrapping::None)?
        })
    }
}

impl Write for Message {
    fn write(&mut self, part: &[u8]) -> io::Result<usize> {
        self.update(part);
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The digest of a stream, and its bytes too if there are at most `keep`.
pub(crate) fn digest(
    hash: Hash,
    mut message: impl Read,
    keep: usize,
) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
    let mut hasher = Hasher::new(hash.function());
    let mut start = Vec::new();
    message.by_ref().take(keep as u64 + 1).read_to_end(&mut start).map_err(unreadable)?;
    hasher.update(&start);
    if start.len() <= keep {
        return Ok((hasher.finish(), Some(start)));
    }
    std::io::copy(&mut message, &mut hasher).map_err(unreadable)?;
    Ok((hasher.finish(), None))
}

pub(crate) fn unreadable(cause: std::io::Error) -> Error {
    Error::input(format!("cannot read the message: {cause}"))
}
