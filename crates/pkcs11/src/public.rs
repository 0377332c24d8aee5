//! What a session does without the holders: hashing, and checking signatures.

use biprime::{Hash, Hasher, PublicKey};
use cryptoki_sys::*;

use crate::Result;
use crate::foreign::{Buffer, PendingOutput};
use crate::mechanism::SigningInput;

/// A digest under way.
#[derive(Default)]
pub struct Digesting(Option<Hasher>);

/// A check under way, with the parts of its input so far.
#[derive(Default)]
pub struct Verifying(Option<(SigningInput, Option<Hasher>)>);

impl Digesting {
    pub fn begin(&mut self, hash: Hash) -> Result<()> {
        self.0.is_none().then(|| self.0 = Some(Hasher::new(hash))).ok_or(CKR_OPERATION_ACTIVE)
    }

    pub fn update(&mut self, part: &[u8]) -> Result<()> {
        self.0.as_mut().map(|hasher| hasher.update(part)).ok_or(CKR_OPERATION_NOT_INITIALIZED)
    }

    /// `last` is hashed only if there is room for the result.
    pub fn end(&mut self, last: &[u8], buffer: Buffer) -> Result<PendingOutput> {
        let length = self.0.as_ref().ok_or(CKR_OPERATION_NOT_INITIALIZED)?.hash().length();
        let Some(buffer) = buffer.reserve(length)? else { return Ok(None) };
        self.update(last)?;
        Ok(self.0.take().map(|hasher| (buffer, hasher.finish().into())))
    }
}

impl Verifying {
    pub fn is_active(&self) -> bool {
        self.0.is_some()
    }

    pub fn begin(&mut self, input: SigningInput) {
        let hasher = if let SigningInput::Message(scheme) = &input {
            Some(Hasher::new(scheme.hash()))
        } else {
            None
        };
        self.0 = Some((input, hasher));
    }

    pub fn update(&mut self, part: &[u8]) -> Result<()> {
        let (_, hasher) = self.0.as_mut().ok_or(CKR_OPERATION_NOT_INITIALIZED)?;
        hasher.as_mut().map(|hasher| hasher.update(part)).ok_or(CKR_FUNCTION_NOT_SUPPORTED)
    }

    /// `last` is the rest of a message, or all of a digest.
    pub fn end(&mut self, key: &PublicKey, last: &[u8], signature: &[u8]) -> Result<()> {
        let (input, hasher) = self.0.take().ok_or(CKR_OPERATION_NOT_INITIALIZED)?;
        if signature.len() != key.bits().div_ceil(8) {
            return Err(CKR_SIGNATURE_LEN_RANGE);
        }
        let verdict = match (input, hasher) {
            (SigningInput::Message(scheme), Some(mut hasher)) => {
                hasher.update(last);
                key.verify_digest(scheme, &hasher.finish(), signature)
            }
            (SigningInput::Digest(scheme, length), _) if last.len() == length => {
                key.verify_digest(scheme, last, signature)
            }
            (SigningInput::DigestInfo, _) => {
                let (hash, digest) = Hash::in_digest_info(last).ok_or(CKR_DATA_INVALID)?;
                key.verify_digest(hash, digest, signature)
            }
            _ => return Err(CKR_DATA_LEN_RANGE),
        };
        verdict.map_err(|_| CKR_SIGNATURE_INVALID)
    }
}
