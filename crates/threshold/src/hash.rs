//! The hash functions of signatures.

use sha2::digest::{Digest, DynDigest};

/// A hash function.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Hash {
    /// SHA-1, in which collisions can be found. Only for old systems that accept nothing else.
    Sha1,
    /// SHA-224.
    Sha224,
    /// SHA-256.
    Sha256,
    /// SHA-384.
    Sha384,
    /// SHA-512.
    Sha512,
}

/// A hash in progress.
pub struct Hasher(Box<dyn DynDigest + Send>);

impl Hasher {
    /// Starts hashing.
    pub fn new(hash: Hash) -> Self {
        Self(match hash {
            Hash::Sha1 => Box::new(sha1::Sha1::new()),
            Hash::Sha224 => Box::new(sha2::Sha224::new()),
            Hash::Sha256 => Box::new(sha2::Sha256::new()),
            Hash::Sha384 => Box::new(sha2::Sha384::new()),
            Hash::Sha512 => Box::new(sha2::Sha512::new()),
        })
    }

    /// Hashes `bytes` too.
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// The digest.
    pub fn finish(self) -> Vec<u8> {
        self.0.finalize().into()
    }
}

impl std::io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
