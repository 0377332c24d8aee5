//! Telling what a file holds without parsing it, so that a damaged one is known too.

use std::path::Path;

use biprime_session::star::Transcript;
use der::{AnyRef, Decode, Tag, Tagged};

use super::text;

const PREFIX: &str = "biprime ";

pub const ARMOR: &str = "-----BEGIN AGE ENCRYPTED FILE-----";

/// The name of a handover's receipt, beside the new epoch's key record.
pub const RECEIPT: &str = "saved.txt";

/// The name of the file that holds a modulus without a key.
pub const MODULUS: &str = "modulus.txt";

/// What keys in PEM, and those of OpenPGP, python-paillier, age and its plugins, have in them.
const KEY_MARKS: [&str; 5] =
    [" KEY-----", " KEY BLOCK-----", "\"DAJ\"", "AGE-SECRET-KEY-", "AGE-PLUGIN-"];

const KEY_EXTENSIONS: [&str; 4] = ["share", "identity", "p12", "pfx"];

/// The kinds of document that can be made again.
const REPLACEABLE_KINDS: [&str; 9] = [
    "request",
    "partial",
    "client",
    "inbox",
    "inbox client",
    "audit shard",
    "submission",
    "entry",
    "tally result",
];

/// The most bytes in a small file, and so in most documents.
pub const SIZE_LIMIT: u64 = 1 << 20;

/// The most bytes in a file of `kind`. Some kinds carry what is signed, or grow with each use.
pub fn size_limit(kind: &str) -> u64 {
    match kind {
        "entry" => 4 << 20,
        "partial" => 8 << 20,
        "ledger summary" => 16 << 20,
        "tally" => 64 << 20,
        "request" | "journal" | "tally result" => 128 << 20,
        "record of approvals" => 256 << 20,
        _ => SIZE_LIMIT,
    }
}

pub fn format_name(kind: &str) -> String {
    format!("{PREFIX}{kind}")
}

/// The kind of file that `text` says it is, in JSON or TOML. This works on a damaged one too.
pub fn kind_of(text: &str) -> Option<&str> {
    text.split("format").skip(1).find_map(|rest| {
        let rest = rest.trim_start_matches('"').trim_start().strip_prefix([':', '='])?;
        let value = rest.trim_start().strip_prefix(['"', '\''])?.strip_prefix(PREFIX)?;
        let (kind, _) = value.split_once(['"', '\''])?;
        (kind.len() < 32).then_some(kind)
    })
}

pub fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"age-encryption.org/") || text::decode(bytes).trim_start().starts_with(ARMOR)
}

/// Whether `path` is named like a file that must never be replaced.
pub fn has_precious_name(path: &Path) -> bool {
    path.extension().is_some_and(|found| KEY_EXTENSIONS.iter().any(|known| found == *known))
        || [MODULUS, RECEIPT].iter().any(|name| path.ends_with(name))
}

/// Whether a file that starts with `start` holds a share, a key or a record.
pub fn has_precious_contents(start: &[u8]) -> bool {
    let text = text::decode(start);
    kind_of(&text).is_some_and(|kind| !REPLACEABLE_KINDS.contains(&kind))
        || is_audit_log(&text)
        || is_encrypted(start)
        || is_private_key_in_der(start)
        || start.starts_with(Transcript::MAGIC)
        || KEY_MARKS.iter().any(|mark| text.contains(mark))
}

/// Of any version.
fn is_audit_log(text: &str) -> bool {
    text.split("{\"version\":").skip(1).any(|rest| {
        rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(",\"number\":")
    })
}

/// PKCS #1, PKCS #8 and PKCS #12 begin with a version, and encrypted PKCS #8 with its scheme.
fn is_private_key_in_der(bytes: &[u8]) -> bool {
    let fields = Vec::<AnyRef>::from_der(bytes).unwrap_or_default();
    let tags: Vec<Tag> = fields.iter().map(Tagged::tag).collect();
    matches!(tags[..], [Tag::Integer, _, _, ..] | [Tag::Integer | Tag::Sequence, Tag::OctetString])
}
