//! The JSON form of what users store: a format's name, its version, fields, and a checksum.
//! `docs/formats.md` specifies each.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zeroize::{Zeroize, Zeroizing};

use super::hex::sha256_hex;
use super::recognise::{format_name, is_encrypted, kind_of, size_limit};
use super::{json, text};
use crate::error::{ErrorReason, Result};

/// The fields of one format.
pub trait Document: Serialize + DeserializeOwned {
    /// What people call it. With a prefix, it names the format in the file.
    const KIND: &str;
    /// The newest version. Every earlier one is read too.
    const VERSION: u32;

    /// The lowest version that holds these fields, so that older programs read all that they can.
    fn version(&self) -> u32 {
        1
    }

    fn to_json(&self) -> Zeroizing<Vec<u8>> {
        with_line_end(serde_json::to_vec_pretty(&Whole::of(self)))
    }

    /// The same on one line, for a file of many documents.
    fn to_line(&self) -> Zeroizing<Vec<u8>> {
        with_line_end(serde_json::to_vec(&Whole::of(self)))
    }

    fn from_json(bytes: &[u8]) -> Result<Self> {
        let kind = Self::KIND;
        expect_small(kind, bytes)?;
        let text = text::decode(bytes);
        // The parser's own message could quote a secret.
        let fault = |error: serde_json::Error| match error.is_eof() {
            true => format!("this {kind} is damaged: it is cut short"),
            false => format!("this {kind} is damaged at line {} or before it", error.line()),
        };
        let damaged_or_newer = |fault: String| match is_intact(&text) {
            true => ErrorReason::NeedsNewerVersion.error(format!(
                "this {kind} holds something that this program does not know; it needs a newer \
                 biprime"
            )),
            false => ErrorReason::Damaged.error(fault),
        };
        let expected = Expected { kind, newest: Self::VERSION };
        expected.check_kind(&text)?;
        let Versioned { version } = serde_json::from_str(&text)
            .map_err(|error| ErrorReason::Damaged.error(fault(error)))?;
        expected.check_version(version)?;
        let whole: Whole<Self> =
            serde_json::from_str(&text).map_err(|error| damaged_or_newer(fault(error)))?;
        if whole.format != format_name(kind) {
            return Err(ErrorReason::Damaged
                .error(format!("this {kind} is damaged: its format is not named")));
        }
        if whole.checksum != checksum(&whole.fields) {
            let fault = format!("this {kind} is damaged: its checksum does not match");
            return Err(damaged_or_newer(fault));
        }
        expected.check_content(version, whole.fields.version())?;
        Ok(whole.fields)
    }

    /// For a file that other programs read too, and to which we vouch for all of it. They could be
    /// shown a field that we pass over, or the other of two with one name.
    fn from_exact_json(bytes: &[u8]) -> Result<Self> {
        let fields = Self::from_json(bytes)?;
        let members = |bytes: &[u8]| json::object(bytes).ok().map(|(_, members)| members);
        if members(bytes) != members(&fields.to_line()) {
            let fault = format!(
                "this {} was changed: a field is added, respelled or there twice",
                Self::KIND
            );
            return Err(ErrorReason::Damaged.error(fault));
        }
        Ok(fields)
    }
}

/// Whether the checksum in `text` is that of its fields as they stand, known to us or not.
fn is_intact(text: &str) -> bool {
    let Ok(Value::Object(mut fields)) = serde_json::from_str(text) else { return false };
    let stated = fields.shift_remove("checksum");
    fields.retain(|name, _| name != "format" && name != "version");
    let is_intact = stated == Some(checksum(&fields).into());
    if let Some(Value::String(secret)) = fields.get_mut("secret") {
        secret.zeroize();
    }
    is_intact
}

#[derive(Serialize, Deserialize)]
struct Whole<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    fields: T,
    checksum: String,
}

impl<'a, T: Document> Whole<&'a T> {
    fn of(fields: &'a T) -> Self {
        let format = format_name(T::KIND);
        Self { format, version: fields.version(), fields, checksum: checksum(fields) }
    }
}

fn with_line_end(json: serde_json::Result<Vec<u8>>) -> Zeroizing<Vec<u8>> {
    let mut json = Zeroizing::new(json.expect("the fields are plain data"));
    json.push(b'\n');
    json
}

/// The one field that every version of every format has.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// What a reader wants a file to be.
#[derive(Clone, Copy)]
pub struct Expected {
    pub kind: &'static str,
    /// The newest version. Every earlier one is read too.
    pub newest: u32,
}

impl Expected {
    /// Reads a file that people edit.
    pub fn read_toml<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T> {
        expect_small(self.kind, bytes)?;
        let text = text::decode(bytes);
        self.check_kind(&text)?;
        let damaged = |error: toml::de::Error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = before.split(|&c| c == b'\n').count();
            ErrorReason::Damaged.error(format!(
                "this {} is damaged at line {line}: {:.200}",
                self.kind,
                error.message()
            ))
        };
        let Versioned { version } = toml::from_str(&text).map_err(damaged)?;
        self.check_version(version)?;
        toml::from_str(&text).map_err(damaged)
    }

    pub fn check_kind(self, text: &str) -> Result<()> {
        let wanted = with_article(self.kind);
        Err(ErrorReason::WrongKindOfFile.error(match kind_of(text) {
            Some(found) if found == self.kind => return Ok(()),
            Some(found) => format!("this is {}, not {wanted}", with_article(found)),
            None if text.trim().is_empty() => format!("this is empty, not {wanted}"),
            None if is_encrypted(text.as_bytes()) => {
                format!("this is an encrypted secret, not {wanted}")
            }
            None => format!("this is not {wanted}, or it is damaged"),
        }))
    }

    pub fn check_version(self, version: u32) -> Result<()> {
        let Self { kind, newest } = self;
        match version {
            0 => Err(ErrorReason::Damaged
                .error(format!("this {kind} is damaged: there is no format version 0"))),
            _ if version <= newest => Ok(()),
            _ => Err(ErrorReason::NeedsNewerVersion.error(format!(
                "this {kind} has format version {version}, and needs a newer biprime: this one \
                 reads up to version {newest}"
            ))),
        }
    }

    /// The checksum does not cover the version, so it must be the one that the fields call for.
    pub fn check_content(self, stated: u32, called_for: u32) -> Result<()> {
        if stated == called_for {
            return Ok(());
        }
        Err(ErrorReason::Damaged.error(format!(
            "this {} says that it has format version {stated}, but its fields are those of version \
             {called_for}; it was changed, or needs a newer biprime",
            self.kind
        )))
    }
}

pub fn expect_small(kind: &str, bytes: &[u8]) -> Result<()> {
    let limit = size_limit(kind);
    if bytes.len() as u64 <= limit {
        return Ok(());
    }
    Err(ErrorReason::OverLimit.error(format!(
        "{} has at most {} MiB",
        with_article(kind),
        limit >> 20
    )))
}

fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" })
}

/// Over the values, not the bytes, so that a change of line ends or indentation does no harm.
pub fn checksum(fields: &impl Serialize) -> String {
    sha256_hex(&Zeroizing::new(serde_json::to_vec(fields).expect("the fields are plain data")))
}
