//! A message that is signed, taken in part by part.

use std::io::{self, Read, Write};

use biprime_threshold::Hasher;

use super::Request;
use super::job::{Content, Job, MAX_CARRIED, Seen, Wrapping};
use crate::error::Result;
use crate::key::scheme::unreadable;
use crate::key::{Hash, KeyRecord, SignatureScheme, Usage};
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
        self.request_with(record, name, &[], Wrapping::None)
    }

    pub(super) fn read(scheme: SignatureScheme, mut stream: impl Read) -> Result<Self> {
        let mut whole = Self::new(scheme);
        io::copy(&mut stream, &mut whole).map_err(unreadable)?;
        Ok(whole)
    }

    /// To sign this message with a format's `suffix` after it.
    pub(super) fn request_with(
        mut self,
        record: &KeyRecord,
        name: &str,
        suffix: &[u8],
        wrapping: Wrapping,
    ) -> Result<Request> {
        record.expect_usage(Usage::Sign)?;
        self.update(suffix);
        let seen = self.bytes.is_none().then_some(Seen::Hashed);
        let content = match self.bytes {
            Some(data) => Content::bytes(name, &data),
            None => Content::Digest {
                name: Some(name.into()),
                digest: Hex(self.hasher.finish().into()),
                suffix: (!suffix.is_empty()).then(|| Hex::bytes(suffix)),
            },
        };
        Ok(Request {
            seen,
            ..Request::new(record, Job::signing(&self.scheme, content, wrapping)?)?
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
        message: impl Read,
    ) -> Result<Self> {
        record.expect_usage(Usage::Sign)?;
        Message::read(scheme.into(), message)?.request(record, name)
    }

    /// To sign the bytes that `around` makes of the digest of `message`.
    pub(super) fn sign_indirectly(
        record: &KeyRecord,
        hash: Hash,
        name: &str,
        message: impl Read,
        wrapping: Wrapping,
        around: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        record.expect_usage(Usage::Sign)?;
        let Message { hasher, bytes, .. } = Message::read(hash.into(), message)?;
        let data = Hex::bytes(&around(&hasher.finish())?);
        let seen = bytes.is_none().then_some(Seen::Hashed);
        let content =
            Content::Bytes { name: name.into(), data, file: bytes.map(|file| Hex(file.into())) };
        Ok(Self { seen, ..Self::new(record, Job::signing(&hash.into(), content, wrapping)?)? })
    }
}
