//! The JSON form of what users store: a format's name, its version, fields, and a checksum.
//! `docs/formats.md` specifies each.

use biprime_math::Nat;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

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
    const VERSION: u32;

    fn to_json(&self) -> Zeroizing<Vec<u8>> {
        let format = format_name(Self::KIND);
        let whole =
            Whole { format, version: Self::VERSION, fields: self, checksum: checksum(self) };
        let mut json =
            Zeroizing::new(serde_json::to_vec_pretty(&whole).expect("the fields are plain data"));
        json.push(b'\n');
        json
    }

    fn from_json(bytes: &[u8]) -> Result<Self> {
        expect_small(Self::KIND, bytes)?;
        let (kind, text) = (Self::KIND, text::decode(bytes));
        // The parser's own message could quote a secret.
        let damaged = |error: serde_json::Error| {
            Error::input(match error.is_eof() {
                true => format!("this {kind} is damaged: it is cut short"),
                false => format!("this {kind} is damaged at line {} or before it", error.line()),
            })
        };
        let expected = Expected { kind, version: Self::VERSION };
        expected.check_kind(&text)?;
        expected.check_version(serde_json::from_str(&text).map_err(damaged)?)?;
        let whole: Whole<Self> = serde_json::from_str(&text).map_err(damaged)?;
        if whole.checksum != checksum(&whole.fields) || whole.format != format_name(kind) {
            return Err(Error::input(format!(
                "this {kind} is damaged: its checksum does not match"
            )));
        }
        Ok(whole.fields)
    }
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
pub struct Versioned {
    version: u32,
}

/// What a reader wants a file to be.
#[derive(Clone, Copy)]
pub struct Expected {
    pub kind: &'static str,
    pub version: u32,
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
        self.check_version(toml::from_str(&text).map_err(damaged)?)?;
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

    pub fn check_version(self, Versioned { version }: Versioned) -> Result<()> {
        if version == self.version {
            return Ok(());
        }
        Err(Error::input(format!(
            "this {} has format version {version}, and this program reads version {}; \
             it is damaged, or needs a newer biprime",
            self.kind, self.version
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
