//! Paillier keys and numbers, as python-paillier writes them.

pub mod number;

use biprime_math::Nat;
use biprime_threshold::{Kind, PrivateKey};
use serde_json::{Value, json};
use zeroize::Zeroizing;

use super::{PublicKey, jwk};
use crate::error::{ErrorReason, Result};
use crate::random::secret_rng;
use crate::storage::hex::sha256_hex;

/// The SHA-256 of a ciphertext's decimal digits.
pub(crate) fn fingerprint(value: &Nat) -> String {
    // A request may hold a number of any length, and decimal conversion is slow.
    sha256_hex(value.resized(value.width().min(512)).to_decimal_vartime().as_bytes())
}

pub(crate) fn public_json(key: &PublicKey) -> Value {
    let n = jwk::encode_number(&key.0.modulus);
    json!({ "kty": "DAJ", "alg": "PAI-GN1", "key_ops": ["encrypt"], "n": n, "kid": key.fingerprint() })
}

pub(crate) fn private_json(public: &PublicKey, key: &PrivateKey) -> Zeroizing<String> {
    let p = jwk::encode_number(&key.p);
    let q = jwk::encode_number(&key.q);
    let json = json!({ "kty": "DAJ", "key_ops": ["decrypt"], "p": p, "q": q, "pub": public_json(public), "kid": public.fingerprint() });
    format!("{json:#}\n").into()
}

/// The public key, θ, and the secret exponent βφ for a random β.
pub(crate) fn read_private(key: &Value) -> Result<(PublicKey, Kind, Nat)> {
    let p = jwk::number(key, "p")?;
    let q = jwk::number(key, "q")?;
    let public = with_modulus(&(&p * &q))?;
    let n = &public.0.modulus;
    let totient = (n + 1).checked_sub(&(&p + &q)).unwrap_or(Nat::from(0));
    let secret = &secret_rng()?.below(n) * &totient;
    let theta = secret.div_rem_vartime(n).1;
    if theta.jacobi_vartime(n) == 0 {
        return Err(ErrorReason::Damaged.error("these are not the primes of a Paillier key"));
    }
    Ok((public, Kind::Paillier { theta }, secret))
}

/// Paillier has no exponent. The usual one gives the modulus a fingerprint.
pub(crate) fn with_modulus(modulus: &Nat) -> Result<PublicKey> {
    if modulus.bits() > 8192 {
        return Err(ErrorReason::OverLimit.error("the limit for a Paillier modulus is 8192 bits"));
    }
    PublicKey::new(modulus, &Nat::from(biprime_keygen::PUBLIC_EXPONENT))
}
