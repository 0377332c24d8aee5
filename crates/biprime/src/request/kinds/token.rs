//! JSON Web Tokens: RFC 7515 and RFC 7519.

use serde_json::{Value, json};

use super::{Assembly, Description, Kind, Recognised, RequestKind, Subject, expiry_warning};
use crate::error::{ErrorReason, Result};
use crate::key::{Algorithm, KeyRecord, jwk};
use crate::request::Request;
use crate::request::job::{MAX_CARRIED, Wrapping};
use crate::storage::json;

struct Token<'a> {
    signed: &'a [u8],
    header: Vec<u8>,
    claims: Vec<u8>,
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.bytes()?;
    let dot = signed.iter().position(|&byte| byte == b'.')?;
    let header = decode_leniently(&signed[..dot]).filter(|header| is_like_a_header(header))?;
    let claims = decode_leniently(&signed[dot + 1..])?;
    Some(Box::new(Token { signed, header, claims }))
}

impl Kind for Token<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::Token
    }

    fn describe(&self) -> Description {
        let mut lines = vec![
            ("sign", "a token".into()),
            ("header", String::from_utf8_lossy(&self.header).into()),
            ("claims", String::from_utf8_lossy(&self.claims).into()),
        ];
        let claims: Value = serde_json::from_slice(&self.claims).unwrap_or_default();
        lines.extend(claims["exp"].as_f64().and_then(|end| expiry_warning(end as u64)));
        lines
    }

    fn is_exact(&self) -> bool {
        let header: Value = serde_json::from_slice(&self.header).unwrap_or_default();
        let strict = format!("{}.{}", jwk::encode(&self.header), jwk::encode(&self.claims));
        strict.as_bytes() == self.signed && header.is_object() && header.get("b64").is_none()
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let Wrapping::Token = assembly.wrapping else { return None };
        Some(Ok([self.signed, b".", jwk::encode(assembly.result).as_bytes(), b"\n"].concat()))
    }
}

impl Request {
    /// To sign a token with `claims`, a JSON object. Its `kid` is the key's thumbprint.
    pub fn token(record: &KeyRecord, algorithm: Algorithm, claims: &[u8]) -> Result<Self> {
        Self::token_with_header(record, algorithm, claims, b"{}")
    }

    /// The same, with the members of the JSON object `header` added to the token's header. They
    /// may replace `typ` and `kid`.
    pub fn token_with_header(
        record: &KeyRecord,
        algorithm: Algorithm,
        claims: &[u8],
        header: &[u8],
    ) -> Result<Self> {
        let (claims, _) = json::object(claims).map_err(|error| error.about("the claims"))?;
        let header =
            whole_header(record, algorithm, header).map_err(|error| error.about("the header"))?;
        let input =
            format!("{}.{}", jwk::encode(header.as_bytes()), jwk::encode(claims.as_bytes()));
        Self::wrapped(record, &algorithm.scheme(), input.as_bytes(), Wrapping::Token, MAX_CARRIED)
    }
}

/// Our own members, and then those of `extra` as they were written.
fn whole_header(record: &KeyRecord, algorithm: Algorithm, extra: &[u8]) -> Result<String> {
    let (text, members) = json::object(extra)?;
    if members.get("alg").is_some_and(|named| *named != json!(algorithm)) {
        return Err(ErrorReason::InvalidInput
            .error(format!("its \"alg\" is not {algorithm}, which the token is signed with"))
            .hinting("leave it out, and choose the algorithm[alg]"));
    } else if members.contains_key("b64") {
        return Err(ErrorReason::Unsupported.error("\"b64\" is not allowed in a JSON Web Token"));
    }
    let own = [
        ("alg", algorithm.to_string()),
        ("typ", "JWT".into()),
        ("kid", record.public_key().thumbprint()),
    ];
    let own = own.into_iter().filter(|(name, _)| !members.contains_key(*name));
    let mut parts: Vec<String> =
        own.map(|(name, value)| format!("\"{name}\":\"{value}\"")).collect();
    parts.extend((!members.is_empty()).then(|| text[1..text.len() - 1].to_owned()));
    Ok(format!("{{{}}}", parts.join(",")))
}

/// Parsers of JSON variously take a byte order mark, UTF-16 or UTF-32, comments, and names without
/// quotes.
fn is_like_a_header(bytes: &[u8]) -> bool {
    let visible: String =
        bytes.iter().filter(|c| c.is_ascii_graphic()).map(|&c| char::from(c)).collect();
    visible.starts_with("{\"") && visible.contains("\":")
        || visible.starts_with(['{', '/', '#'])
            && ["alg", "\\u00"].iter().any(|mark| visible.contains(mark))
}

/// As leniently as any verifier: either alphabet, stray characters, spare bits.
fn decode_leniently(part: &[u8]) -> Option<Vec<u8>> {
    let digit = |&c: &u8| match c {
        b'+' | b'-' => Some('-'),
        b'/' | b'_' => Some('_'),
        _ => c.is_ascii_alphanumeric().then_some(char::from(c)),
    };
    let digits: String = part.iter().filter_map(digit).collect();
    let length = digits.len() * 6 / 8;
    let filler = "A".repeat(digits.len().wrapping_neg() % 4);
    Some(jwk::decode(&(digits + &filler))?[..length].to_vec())
}
