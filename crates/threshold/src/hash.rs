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

impl Hash {
    /// The bytes in a digest.
    pub fn length(self) -> usize {
        Hasher::new(self).0.output_size()
    }

    /// The digest of `parts`, one after another.
    pub fn digest(self, parts: &[&[u8]]) -> Vec<u8> {
        let mut hasher = Hasher::new(self);
        parts.iter().for_each(|part| hasher.update(part));
        hasher.finish()
    }

    /// Adds the mask MGF1 of `seed` to `target`: RFC 8017, appendix B.2.1.
    pub fn mask(self, seed: &[u8], target: &mut [u8]) {
        for (chunk, counter) in target.chunks_mut(self.length()).zip(0u32..) {
            let mask = zeroize::Zeroizing::new(self.digest(&[seed, &counter.to_be_bytes()]));
            chunk.iter_mut().zip(mask.iter()).for_each(|(byte, mask)| *byte ^= mask);
        }
    }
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
