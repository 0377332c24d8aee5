//! Private keys in JSON, and what RFC 7517 lets them say of their use.

use biprime_threshold::Kind;
use serde_json::Value;

use super::{WholeKey, not_rsa, only_public};
use crate::error::{Error, ErrorReason, Result};
use crate::key::jwk::number;
use crate::key::{PublicKey, Usage, paillier};

/// One key, or a set of one.
pub fn read(json: &Value) -> Result<WholeKey> {
    let key = match json["keys"].as_array().map(Vec::as_slice) {
        Some([only]) => only,
        Some(keys) if json["kty"].is_null() => {
            return Err(ErrorReason::Ambiguous.error(format!(
                "this set holds {} keys; give a file with just the one that is meant",
                keys.len()
            )));
        }
        _ => json,
    };
    match key["kty"].as_str() {
        Some("RSA") if key["d"].is_null() => Err(only_public()),
        Some("DAJ") if key["p"].is_null() => Err(only_public()),
        Some("RSA") => Ok(WholeKey {
            public: PublicKey::new(&number(key, "n")?, &number(key, "e")?)?,
            kind: Kind::Rsa,
            secret: number(key, "d")?,
            purpose: Purpose::of(key),
            openpgp_created: None,
        }),
        Some("DAJ") => {
            let (public, kind, secret) = paillier::read_private(key)?;
            Ok(WholeKey {
                public,
                kind,
                secret,
                purpose: Purpose::default(),
                openpgp_created: None,
            })
        }
        Some(other) => Err(not_rsa(other.escape_debug().to_string())),
        None => Err(ErrorReason::WrongKindOfFile.error("this JSON is not one RSA or Paillier key")),
    }
}

/// The parser's own message could quote a secret.
pub fn damaged(cause: serde_json::Error) -> Error {
    ErrorReason::Damaged.error(match cause.is_eof() {
        true => "this JSON is cut short".into(),
        false => format!("this JSON is damaged at line {}", cause.line()),
    })
}

/// What a key's file says of its use. The default says nothing.
#[derive(Default)]
pub struct Purpose {
    /// Each member that allows only one usage, as it is written.
    limits: Vec<(String, Usage)>,
    /// The standard allows other values of `use` than its own two.
    has_unknown_use: bool,
}

impl Purpose {
    fn of(key: &Value) -> Self {
        let by_use = match key["use"].as_str() {
            Some("sig") => Some(Usage::Sign),
            Some("enc") => Some(Usage::Decrypt),
            _ => None,
        };
        let operations = key["key_ops"].as_array().map_or(&[][..], Vec::as_slice);
        let lists =
            |names: &[&str]| names.iter().any(|name| operations.iter().any(|op| op == name));
        let signs = lists(&["sign", "verify"]);
        let decrypts = lists(&["decrypt", "encrypt", "unwrapKey", "wrapKey"]);
        let by_operations =
            (signs != decrypts).then_some(if signs { Usage::Sign } else { Usage::Decrypt });
        let by_algorithm = match key["alg"].as_str() {
            Some("RS1" | "RS256" | "RS384" | "RS512" | "PS256" | "PS384" | "PS512") => {
                Some(Usage::Sign)
            }
            Some("RSA1_5" | "RSA-OAEP" | "RSA-OAEP-256" | "RSA-OAEP-384" | "RSA-OAEP-512") => {
                Some(Usage::Decrypt)
            }
            _ => None,
        };
        let members = [("use", by_use), ("key_ops", by_operations), ("alg", by_algorithm)];
        let limit = |(name, usage): (&str, Option<Usage>)| {
            Some((format!("\"{name}\": {:.80}", key[name].to_string()), usage?))
        };
        Self {
            limits: members.into_iter().filter_map(limit).collect(),
            has_unknown_use: by_use.is_none() && !key["use"].is_null(),
        }
    }

    /// The usage of the imported key, given the one that the user has `chosen`, if any.
    pub fn decide(&self, chosen: Option<Usage>) -> Result<Usage> {
        let Some((member, allowed)) = self.limits.first() else {
            return chosen.or((!self.has_unknown_use).then(Usage::default)).ok_or_else(|| {
                ErrorReason::Ambiguous
                    .error("this JWK's \"use\" is neither sig nor enc")
                    .hinting("choose a usage[usage]")
            });
        };
        if let Some((other, _)) = self.limits.iter().find(|(_, usage)| usage != allowed) {
            return Err(ErrorReason::Ambiguous.error(format!(
                "this JWK contradicts itself, with {member} and {other}; remove the wrong one"
            )));
        }
        match chosen {
            Some(chosen) if chosen != *allowed => Err(ErrorReason::WrongUsage.error(format!(
                "this JWK has {member}, so it is a key to {allowed} with, and the usage {chosen} contradicts that"
            )).hinting("correct the file, or do not choose a usage[usage]")),
            _ => Ok(*allowed),
        }
    }
}
