//! One line of the audit log. `docs/formats.md` specifies it.

use biprime_session::{SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::storage::hex::sha256_hex;

/// The version that is written. Version 1 has no signatures.
pub const VERSION: u32 = 2;

/// No entry comes near this length.
pub const MAX_LINE: u64 = 1 << 20;

/// The identity also signs handshakes and ceremonies, none of which starts with this label.
const LABEL: &[u8] = b"biprime audit log, version 2\n";

/// The signature is the last field, and covers the bytes of the line before this.
const SIGNATURE_FIELD: &[u8] = b",\"signature\":\"";
const LINE_END: &[u8] = b"\"}";
const SIGNATURE_DIGITS: usize = 128;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub version: u32,
    pub number: u64,
    pub previous: String,
    /// In UTC and of a fixed width, so later times sort later.
    pub time: String,
    #[serde(flatten)]
    event: Value,
    #[serde(default)]
    signer: String,
}

/// The number and the hash of a chain's last line.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Head {
    pub number: u64,
    pub hash: String,
}

/// Why a line is no entry.
pub enum Unreadable {
    Damaged,
    Newer(u32),
}

impl Entry {
    /// Reads a line without its end.
    pub fn parse(line: &[u8]) -> Result<Self, Unreadable> {
        if let Some(version) = stated_version(line).filter(|&version| version > VERSION) {
            return Err(Unreadable::Newer(version));
        }
        let is_in_range = |entry: &Self| {
            (1..=VERSION).contains(&entry.version) && (1..1 << 63).contains(&entry.number)
        };
        serde_json::from_slice(line).ok().filter(is_in_range).ok_or(Unreadable::Damaged)
    }

    /// The key that this entry names, if it has signed `line`, from which the entry was read.
    pub fn verified_signer(&self, line: &[u8]) -> Option<&str> {
        let key = VerifyingKey::from_bytes(&base16ct::lower::decode_vec(&self.signer).ok()?)?;
        let (front, digits) =
            line.strip_suffix(LINE_END)?.split_last_chunk::<SIGNATURE_DIGITS>()?;
        let message = [LABEL, front.strip_suffix(SIGNATURE_FIELD)?].concat();
        key.verifies(&message, &base16ct::lower::decode_vec(digits).ok()?).then_some(&self.signer)
    }
}

impl Head {
    /// The head of a chain that ends with `entry`, which was read from `line`.
    pub fn at(entry: &Entry, line: &[u8]) -> Self {
        Self { number: entry.number, hash: sha256_hex(line) }
    }

    /// The signed line for `event`, without its end. It becomes the head.
    pub fn extend(&mut self, event: &Value, time: &str, key: &SigningKey) -> Vec<u8> {
        let entry = Entry {
            version: VERSION,
            number: self.number + 1,
            previous: self.hash.clone(),
            time: time.to_owned(),
            event: event.clone(),
            signer: base16ct::lower::encode_string(key.verifying_key().as_bytes()),
        };
        let mut front = serde_json::to_vec(&entry).expect("the fields are plain data");
        // The signature goes in before the closing brace.
        front.pop();
        let digits = base16ct::lower::encode_string(&key.sign(&[LABEL, &front].concat()));
        let line = [&front, SIGNATURE_FIELD, digits.as_bytes(), LINE_END].concat();
        *self = Self::at(&entry, &line);
        line
    }
}

/// Whether a crash may have left `bytes` of an entry. Some file systems then leave zeros too.
pub fn is_torn(bytes: &[u8]) -> bool {
    (1..=VERSION).any(|version| {
        let start = format!("{{\"version\":{version},\"number\":");
        bytes.iter().zip(start.bytes()).all(|(&found, due)| found == due || found == 0)
    })
}

/// What to say of a log of a later `version`.
pub fn too_new(version: u32) -> String {
    format!(
        "this audit log has format version {version}, and this program reads up to version \
         {VERSION}; it needs a newer biprime"
    )
}

/// Every version's lines start with `{"version":N,"number":`.
fn stated_version(line: &[u8]) -> Option<u32> {
    let text = line.utf8_chunks().next()?.valid();
    text.strip_prefix("{\"version\":")?.split_once(",\"number\":")?.0.parse().ok()
}
