//! JSON Web Tokens: RFC 7515 and RFC 7519.

use serde_json::{Value, json};

use super::{Description, Kind, RawKey, Recognised, Subject};
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord, Padding, SignatureScheme, jwk};
use crate::named::named;
use crate::request::Request;
use crate::request::job::Wrapping;
use crate::storage::text;

named! {
    /// The algorithm of a token.
    Algorithm {
        /// PKCS #1 v1.5 with SHA-256.
        #[default]
        Rs256 = "RS256",
        /// PKCS #1 v1.5 with SHA-384.
        Rs384 = "RS384",
        /// PKCS #1 v1.5 with SHA-512.
        Rs512 = "RS512",
        /// PSS with SHA-256.
        Ps256 = "PS256",
        /// PSS with SHA-384.
        Ps384 = "PS384",
        /// PSS with SHA-512.
        Ps512 = "PS512",
    }
}

struct Token<'a> {
    signed: &'a [u8],
    header: String,
    claims: String,
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.bytes()?;
    let (header, claims) = str::from_utf8(signed).ok()?.split_once('.')?;
    let header = decode_leniently(header)
        .filter(|header| header.trim_start().starts_with('{') && header.contains('"'))?;
    let claims = decode_leniently(claims).unwrap_or(claims.into());
    Some(Box::new(Token { signed, header, claims }))
}

impl Kind for Token<'_> {
    fn describe(&self) -> Description {
        vec![
            ("sign", "a token".into()),
            ("header", self.header.clone()),
            ("claims", self.claims.clone()),
        ]
    }

    fn assemble(&self, result: &[u8], _: &RawKey) -> Result<Vec<u8>> {
        Ok([self.signed, b".", jwk::encode(result).as_bytes(), b"\n"].concat())
    }
}

impl Request {
    /// To sign a token with `claims`, a JSON object. Its `kid` is the key's thumbprint.
    pub fn token(record: &KeyRecord, algorithm: Algorithm, claims: &[u8]) -> Result<Self> {
        let claims = text::decode(claims);
        serde_json::from_str::<serde_json::Map<String, Value>>(&claims).map_err(|cause| {
            ErrorReason::InvalidInput
                .error(format!("the claims are not a JSON object: {cause}"))
                .caused_by(cause)
        })?;
        let header =
            json!({ "alg": algorithm, "typ": "JWT", "kid": record.public_key().thumbprint() });
        let input = format!(
            "{}.{}",
            jwk::encode(header.to_string().as_bytes()),
            jwk::encode(compact(&claims).as_bytes())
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

/// As leniently as any verifier: either alphabet, stray characters, spare bits.
fn decode_leniently(part: &str) -> Option<String> {
    let mut digits = part.replace('+', "-").replace('/', "_");
    digits.retain(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    let length = digits.len() * 6 / 8;
    let filler = "A".repeat(digits.len().wrapping_neg() % 4);
    let bytes = jwk::decode(&(digits + &filler))?;
    Some(String::from_utf8_lossy(&bytes[..length]).into_owned())
}
