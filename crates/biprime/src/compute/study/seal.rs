//! Encrypting to a party's identity, by age.
//!
//! The Ed25519 key is mapped to X25519, as age does with SSH keys. Thormarker, "On using the same key
//! pair for Ed25519 and an X25519 based KEM", shows that both uses stay secure.

#![expect(deprecated, reason = "an identity's key is not post-quantum")]

use age::x25519;
use bech32::{Bech32, Hrp};
use curve25519_dalek::edwards::CompressedEdwardsY;
use sha2::{Digest, Sha512};
use zeroize::Zeroizing;

use crate::party::{Card, Identity};

pub fn seal(card: &Card, message: &[u8]) -> Vec<u8> {
    let point =
        CompressedEdwardsY(*card.key.as_bytes()).decompress().expect("a card's key is valid");
    let recipient: x25519::Recipient =
        spelled("age", point.to_montgomery().as_bytes()).parse().expect("any point is a recipient");
    age::encrypt(&recipient, message).expect("a card's key has no small order")
}

pub fn open(identity: &Identity, sealed: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let hash = Zeroizing::new(<[u8; 64]>::from(Sha512::digest(identity.key.as_bytes())));
    let secret = Zeroizing::new(spelled("age-secret-key-", &hash[..32]).to_uppercase());
    age::decrypt(&secret.parse::<x25519::Identity>().ok()?, sealed).ok().map(Zeroizing::new)
}

fn spelled(prefix: &str, key: &[u8]) -> Zeroizing<String> {
    let text = bech32::encode::<Bech32>(Hrp::parse_unchecked(prefix), key);
    Zeroizing::new(text.expect("a key is short enough"))
}
