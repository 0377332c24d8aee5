//! A message that is signed, taken in part by part.

use std::io::{self, Read, Write};

use biprime_threshold::Hasher;

use super::Request;
use super::job::{Content, MAX_CARRIED, Wrapping};
use crate::error::Result;
use crate::key::scheme::unreadable;
use crate::key::{KeyRecord, SignatureScheme, Usage};
use crate::storage::hex::Hex;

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

impl Request {
    /// To sign `message`, which holders will know as `name`. It is read as a stream. A request
    /// carries a message of up to 500 kB, and only the digest of a longer one.
    pub fn sign(
        record: &KeyRecord,
        scheme: impl Into<SignatureScheme>,
        name: &str,
        mut message: impl Read,
    ) -> Result<Self> {
        record.expect_usage(Usage::Sign)?;
        let mut whole = Message::new(scheme);
        std::io::copy(&mut message, &mut whole).map_err(unreadable)?;
        whole.request(record, name)
    }
}
