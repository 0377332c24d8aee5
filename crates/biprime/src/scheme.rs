//! The options of a signature and of a decryption.

use biprime_math::Nat;
use biprime_threshold::{pkcs1, pss};

use crate::{Error, Hash, Padding, Result};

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
            return Err(Error::input("only --padding pss has a salt"));
        }
        if self
            .salt
            .as_ref()
            .zip(self.salt_length)
            .is_some_and(|(salt, length)| salt.len() != length)
        {
            return Err(Error::input("the salt is not as long as --salt-length says"));
        }
        Ok(())
    }

    pub(crate) fn draw_salt(&self) -> Result<Vec<u8>> {
        self.check()?;
        match (self.padding, &self.salt) {
            (Padding::Pkcs1, _) => Ok(Vec::new()),
            (_, Some(salt)) => Ok(salt.clone()),
            // No modulus has room for so many, and padding says so.
            (_, None) => crate::random_bytes(
                self.salt_length.unwrap_or(self.hash.function().length()).min(4096),
            ),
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
        return Err(Error::input(format!(
            "a digest of {hash} has {} bytes, not {}",
            function.length(),
            digest.len()
        )));
    }
    let (padded, beside) = match padding {
        Padding::Pkcs1 => (pkcs1::pad(function, digest, bits.div_ceil(8)), ""),
        Padding::Pss => (pss::pad(function, digest, salt, bits), " with a salt of that length"),
    };
    let too_short =
        || Error::input(format!("a key of {bits} bits is too short for {hash}{beside}"));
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
