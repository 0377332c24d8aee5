//! The JSON form of what users store: a format's name, its version, fields, and a checksum.
//! `docs/formats.md` specifies each.

use biprime_math::Nat;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};
use zeroize::{Zeroize, Zeroizing};

use crate::encryption::is_encrypted;
use crate::files::text;
use crate::{Error, Result};

/// The most bytes in a document.
pub const SIZE_LIMIT: u64 = 1 << 20;

const PREFIX: &str = "biprime ";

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
        let format = format_name(Self::KIND);
        let whole =
            Whole { format, version: self.version(), fields: self, checksum: checksum(self) };
        let mut json =
            Zeroizing::new(serde_json::to_vec_pretty(&whole).expect("the fields are plain data"));
        json.push(b'\n');
        json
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
            true => Error::input(format!(
                "this {kind} holds something that this program does not know; it needs a newer \
                 biprime"
            )),
            false => Error::input(fault),
        };
        let expected = Expected { kind, newest: Self::VERSION };
        expected.check_kind(&text)?;
        let Versioned { version } =
            serde_json::from_str(&text).map_err(|error| Error::input(fault(error)))?;
        expected.check_version(version)?;
        let whole: Whole<Self> =
            serde_json::from_str(&text).map_err(|error| damaged_or_newer(fault(error)))?;
        if whole.format != format_name(kind) {
            return Err(Error::input(format!("this {kind} is damaged: its format is not named")));
        }
        if whole.checksum != checksum(&whole.fields) {
            let fault = format!("this {kind} is damaged: its checksum does not match");
            return Err(damaged_or_newer(fault));
        }
        expected.check_content(version, whole.fields.version())?;
        Ok(whole.fields)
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
            Error::input(format!(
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
        Err(Error::input(match kind_of(text) {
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
        Err(Error::input(match version {
            0 => format!("this {kind} is damaged: there is no format version 0"),
            _ if version <= newest => return Ok(()),
            _ => format!(
                "this {kind} has format version {version}, and needs a newer biprime: this one \
                 reads up to version {newest}"
            ),
        }))
    }

    /// The checksum does not cover the version, so it must be the one that the fields call for.
    pub fn check_content(self, stated: u32, called_for: u32) -> Result<()> {
        if stated == called_for {
            return Ok(());
        }
        Err(Error::input(format!(
            "this {} says that it has format version {stated}, but its fields are those of version \
             {called_for}; it was changed, or needs a newer biprime",
            self.kind
        )))
    }
}

pub fn expect_small(kind: &str, bytes: &[u8]) -> Result<()> {
    match bytes.len() as u64 <= SIZE_LIMIT {
        true => Ok(()),
        false => Err(Error::input(format!("{} has at most 1 MiB", with_article(kind)))),
    }
}

fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" })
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

/// Over the values, not the bytes, so that a change of line ends or indentation does no harm.
pub fn checksum(fields: &impl Serialize) -> String {
    sha256_hex(&Zeroizing::new(serde_json::to_vec(fields).expect("the fields are plain data")))
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}

/// Bytes in hexadecimal, converted in constant time.
#[derive(Clone)]
pub struct Hex(pub Zeroizing<Vec<u8>>);

impl Hex {
    /// A public number, without leading zeros.
    pub fn public(number: &Nat) -> Self {
        Self(number.to_be_bytes_vartime())
    }

    pub fn bytes(bytes: &[u8]) -> Self {
        Self(bytes.to_vec().into())
    }

    pub fn number(&self) -> Nat {
        Nat::from_be_bytes(&self.0)
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(&Zeroizing::new(base16ct::lower::encode_string(&self.0)))
    }
}

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let digits = Zeroizing::<String>::deserialize(deserializer)?;
        let bytes = base16ct::mixed::decode_vec(&*digits).map_err(D::Error::custom)?;
        Ok(Self(Zeroizing::new(bytes)))
    }
}
