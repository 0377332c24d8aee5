//! JSON Web Tokens and Keys: RFC 7515, 7517, 7519 and 7638.

use base64ct::{Base64UrlUnpadded, Encoding};
use biprime_math::Nat;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::files::text;
use crate::request::Wrapping;
use crate::{
    Algorithm, Description, Error, Hash, KeyRecord, Padding, PublicKey, Request, Result,
    SignatureScheme,
};

impl Request {
    /// To sign a token with `claims`, a JSON object. Its `kid` is the key's thumbprint.
    pub fn token(record: &KeyRecord, algorithm: Algorithm, claims: &[u8]) -> Result<Self> {
        let claims = text::decode(claims);
        serde_json::from_str::<serde_json::Map<String, Value>>(&claims)
            .map_err(|cause| Error::input(format!("the claims are not a JSON object: {cause}")))?;
        let header =
            json!({ "alg": algorithm, "typ": "JWT", "kid": record.public_key().thumbprint() });
        let input = format!(
            "{}.{}",
            encode(header.to_string().as_bytes()),
            encode(compact(&claims).as_bytes())
        );
        let scheme = match algorithm {
            Algorithm::Rs256 => Hash::Sha256.into(),
            Algorithm::Rs384 => Hash::Sha384.into(),
            Algorithm::Rs512 => Hash::Sha512.into(),
            Algorithm::Ps256 => SignatureScheme::new(Padding::Pss, Hash::Sha256),
            Algorithm::Ps384 => SignatureScheme::new(Padding::Pss, Hash::Sha384),
            Algorithm::Ps512 => SignatureScheme::new(Padding::Pss, Hash::Sha512),
        };
        Self::wrapped(record, &scheme, input.as_bytes(), Wrapping::Token)
    }
}

impl PublicKey {
    /// The SHA-256 thumbprint of RFC 7638.
    pub fn thumbprint(&self) -> String {
        let members = json!({ "e": encode_number(&self.0.exponent), "kty": "RSA", "n": encode_number(&self.0.modulus) });
        encode(&Sha256::digest(members.to_string()))
    }
}

/// Valid JSON without its white space. Parsing and writing it again could round a long number.
fn compact(json: &str) -> String {
    let mut in_string = false;
    let mut is_escaped = false;
    let keep = |&c: &char| {
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        in_string || !c.is_ascii_whitespace()
    };
    json.chars().filter(keep).collect()
}

/// The header and claims, if `bytes` is what a token's signature covers.
pub(crate) fn describe(bytes: &[u8]) -> Option<Description> {
    let (header, claims) = str::from_utf8(bytes).ok()?.split_once('.')?;
    // As leniently as any verifier: either alphabet, stray characters, spare bits.
    let read = |part: &str| {
        let mut digits = part.replace('+', "-").replace('/', "_");
        digits.retain(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        let length = digits.len() * 6 / 8;
        decode(&(digits.clone() + &"A".repeat(digits.len().wrapping_neg() % 4)))
            .map(|bytes| String::from_utf8_lossy(&bytes[..length]).into_owned())
    };
    let header = read(header)
        .filter(|header| header.trim_start().starts_with('{') && header.contains('"'))?;
    Some(vec![
        ("sign", "a token".into()),
        ("header", header),
        ("claims", read(claims).unwrap_or(claims.into())),
    ])
}

pub(crate) fn encode(bytes: &[u8]) -> String {
    Base64UrlUnpadded::encode_string(bytes)
}

/// Without leading zeros, and so without a sign byte.
pub(crate) fn encode_number(number: &Nat) -> String {
    encode(&number.to_be_bytes_vartime())
}

fn decode(text: &str) -> Option<Zeroizing<Vec<u8>>> {
    Base64UrlUnpadded::decode_vec(text.trim_end_matches('=')).ok().map(Zeroizing::new)
}

/// The number in a JSON key's member `name`.
pub(crate) fn number(key: &Value, name: &str) -> Result<Nat> {
    let bytes = key[name].as_str().and_then(decode).filter(|bytes| bytes.len() <= 4096);
    bytes
        .map(|bytes| Nat::from_be_bytes(&bytes))
        .ok_or_else(|| Error::input(format!("this JSON key has no valid \"{name}\"")))
}
