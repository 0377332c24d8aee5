//! The options of a signature and of a decryption.

use std::io::Read;

use biprime_math::Nat;
use biprime_threshold::{pkcs1, pss};

use crate::error::{Error, ErrorReason, Result};
use crate::named::named;
use crate::random::random_bytes;

named! {
    /// A hash function.
    Hash {
        /// SHA-1, in which collisions can be found. Only for old systems that accept nothing else.
        Sha1 = "sha1",
        /// SHA-224.
        Sha224 = "sha224",
        /// SHA-256.
        #[default]
        Sha256 = "sha256",
        /// SHA-384.
        Sha384 = "sha384",
        /// SHA-512.
        Sha512 = "sha512",
    }
}

named! {
    /// The padding of a signature.
    Padding {
        /// PKCS #1 v1.5.
        #[default]
        Pkcs1 = "pkcs1",
        /// PSS.
        Pss = "pss",
    }
}

impl Hash {
    /// The bytes in a digest.
    pub fn length(self) -> usize {
        self.function().length()
    }

    /// The hash and the digest in a DigestInfo of PKCS #1 v1.5.
    pub fn in_digest_info(info: &[u8]) -> Option<(Self, &[u8])> {
        Self::NAMES.iter().find_map(|name| {
            let hash: Self = name.parse().ok()?;
            let digest = info.get(info.len().checked_sub(hash.length())?..)?;
            (pkcs1::digest_info(hash.function(), digest) == info).then_some((hash, digest))
        })
    }

    pub(crate) fn function(self) -> biprime_threshold::Hash {
        use biprime_threshold::Hash as Function;
        match self {
            Self::Sha1 => Function::Sha1,
            Self::Sha224 => Function::Sha224,
            Self::Sha256 => Function::Sha256,
            Self::Sha384 => Function::Sha384,
            Self::Sha512 => Function::Sha512,
        }
    }
}

/// A digest that is computed part by part.
pub struct Hasher(Hash, biprime_threshold::Hasher);

impl Hasher {
    /// Of nothing yet.
    pub fn new(hash: Hash) -> Self {
        Self(hash, biprime_threshold::Hasher::new(hash.function()))
    }

    /// Its hash function.
    pub fn hash(&self) -> Hash {
        self.0
    }

    /// Appends `part`.
    pub fn update(&mut self, part: &[u8]) {
        self.1.update(part);
    }

    /// The digest.
    pub fn finish(self) -> Vec<u8> {
        self.1.finish()
    }
}

/// How a signature is made. A bare [`enum@Hash`] stands for PKCS #1 v1.5.
#[derive(Clone, Debug, Default)]
pub struct SignatureScheme {
    pub(crate) hash: Hash,
    pub(crate) padding: Padding,
    pub(crate) salt_length: Option<usize>,
    pub(crate) salt: Option<Vec<u8>>,
}

impl SignatureScheme {
    /// PSS takes the same hash for its mask. Unless told otherwise it signs with a random salt as
    /// long as the hash, and accepts a salt of any length.
    pub fn new(padding: Padding, hash: Hash) -> Self {
        Self { hash, padding, ..Self::default() }
    }

    /// The length of PSS's salt, in bytes.
    pub fn salt_length(self, length: usize) -> Self {
        Self { salt_length: Some(length), ..self }
    }

    /// PSS's salt itself, and so its length.
    pub fn salt(self, salt: &[u8]) -> Self {
        Self { salt: Some(salt.to_vec()), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.padding != Padding::Pss && (self.salt.is_some() || self.salt_length.is_some()) {
            return Err(ErrorReason::InvalidInput
                .error("only the padding pss has a salt")
                .hinting("choose that[padding=pss]"));
        }
        if self
            .salt
            .as_ref()
            .zip(self.salt_length)
            .is_some_and(|(salt, length)| salt.len() != length)
        {
            return Err(ErrorReason::InvalidInput
                .error("the salt is not as long as it is said to be")
                .hinting("give its true length[salt_length]"));
        }
        Ok(())
    }

    /// Its hash function.
    pub fn hash(&self) -> Hash {
        self.hash
    }

    pub(crate) fn draw_salt(&self) -> Result<Vec<u8>> {
        self.check()?;
        match (self.padding, &self.salt) {
            (Padding::Pkcs1, _) => Ok(Vec::new()),
            (_, Some(salt)) => Ok(salt.clone()),
            // No modulus has room for so many, and padding says so.
            (_, None) => {
                random_bytes(self.salt_length.unwrap_or(self.hash.function().length()).min(4096))
            }
        }
    }
}

impl From<Hash> for SignatureScheme {
    fn from(hash: Hash) -> Self {
        Self::new(Padding::Pkcs1, hash)
    }
}

/// The number whose root is the signature.
pub(crate) fn pad(
    padding: Padding,
    hash: Hash,
    digest: &[u8],
    salt: &[u8],
    bits: usize,
) -> Result<Nat> {
    let function = hash.function();
    if digest.len() != function.length() {
        return Err(ErrorReason::InvalidInput.error(format!(
            "a digest of {hash} has {} bytes, not {}",
            function.length(),
            digest.len()
        )));
    }
    let (padded, beside) = match padding {
        Padding::Pkcs1 => (pkcs1::pad(function, digest, bits.div_ceil(8)), ""),
        Padding::Pss => (pss::pad(function, digest, salt, bits), " with a salt of that length"),
    };
    let too_short = || {
        ErrorReason::InvalidInput
            .error(format!("a key of {bits} bits is too short for {hash}{beside}"))
    };
    padded.map(|bytes| Nat::from_be_bytes(&bytes)).ok_or_else(too_short)
}

/// How a message was encrypted with OAEP.
#[derive(Clone, Debug, Default)]
pub struct Oaep {
    pub(crate) hash: Hash,
    pub(crate) mgf_hash: Hash,
    pub(crate) label: Vec<u8>,
}

impl Oaep {
    /// With this hash for the label and the mask, and no label.
    pub fn new(hash: Hash) -> Self {
        Self { hash, mgf_hash: hash, label: Vec::new() }
    }

    /// Another hash for the mask.
    pub fn mgf_hash(self, mgf_hash: Hash) -> Self {
        Self { mgf_hash, ..self }
    }

    /// A label.
    pub fn label(self, label: &[u8]) -> Self {
        Self { label: label.to_vec(), ..self }
    }
}

/// The digest of a stream, and its bytes too if there are at most `keep`.
pub(crate) fn digest(
    hash: Hash,
    mut message: impl Read,
    keep: usize,
) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
    let mut hasher = Hasher::new(hash);
    let mut start = Vec::new();
    message.by_ref().take(keep as u64 + 1).read_to_end(&mut start).map_err(unreadable)?;
    hasher.update(&start);
    if start.len() <= keep {
        return Ok((hasher.finish(), Some(start)));
    }
    std::io::copy(&mut message, &mut hasher.1).map_err(unreadable)?;
    Ok((hasher.finish(), None))
}

pub(crate) fn unreadable(cause: std::io::Error) -> Error {
    ErrorReason::Unreadable.error(format!("cannot read the message: {cause}")).caused_by(cause)
}
