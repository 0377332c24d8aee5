//! The long-lived Ed25519 keys by which parties know each other.

use std::fmt;

use biprime_math::Seed;
use ed25519_dalek::Signer;

/// An Ed25519 signature.
pub type Signature = [u8; 64];

/// A party's secret key. Wiped on drop.
///
/// It signs TLS handshakes too, so every other message must start with a label of its own.
#[derive(Clone)]
pub struct SigningKey(ed25519_dalek::SigningKey);

/// A party's public key: a valid point, and not one of small order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct VerifyingKey(ed25519_dalek::VerifyingKey);

impl SigningKey {
    /// The key whose secret bytes are `seed`.
    pub fn new(seed: &Seed) -> Self {
        Self(ed25519_dalek::SigningKey::from_bytes(seed.as_bytes()))
    }

    /// The secret bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// The public key.
    pub fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey(self.0.verifying_key())
    }

    /// Signs `message`.
    pub fn sign(&self, message: &[u8]) -> Signature {
        self.0.sign(message).to_bytes()
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}

impl VerifyingKey {
    /// The key with these bytes, if there is one.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        ed25519_dalek::VerifyingKey::try_from(bytes).ok().filter(|key| !key.is_weak()).map(Self)
    }

    /// The 32 bytes of RFC 8032.
    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// Whether this key made `signature` of `message`.
    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        ed25519_dalek::Signature::from_slice(signature)
            .is_ok_and(|signature| self.0.verify_strict(message, &signature).is_ok())
    }
}
