//! Serial numbers of certificates.

use std::fmt;

use num_bigint::{BigInt, Sign};
use serde::{Deserialize, Serialize};

use super::raw::kept_as_it_came;
use crate::error::{ErrorReason, Result};
use crate::random::random_bytes;
use crate::storage::hex::Hex;

/// RFC 5280 allows 20, and some authorities have not kept to that.
const MAX_BYTES: usize = 64;

/// The contents of an INTEGER, in their shortest form, so that equal numbers have equal bytes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
#[serde(try_from = "Hex", into = "Hex")]
pub struct Serial(Vec<u8>);

kept_as_it_came!(Serial, der::Tag::Integer, 0, Serial::from_contents);

impl Serial {
    /// Positive, of 16 bytes, with 126 random bits.
    pub fn random() -> Result<Self> {
        let mut bytes = random_bytes(16)?;
        bytes[0] = bytes[0] >> 2 | 0x40;
        Ok(Self(bytes))
    }

    /// From hexadecimal, as OpenSSL and browsers print it.
    pub fn parse(text: &str) -> Result<Self> {
        let bare = text.trim().trim_start_matches("serial=").trim_start_matches("0x");
        let digits = bare.replace([':', ' '], "");
        let number = BigInt::parse_bytes(digits.as_bytes(), 16).filter(|_| text.len() <= 200);
        number.and_then(|number| Self::from_contents(&number.to_signed_bytes_be())).ok_or_else(
            || {
                ErrorReason::InvalidInput
                    .error(format!("'{text:.100}' is no serial number in hexadecimal"))
            },
        )
    }

    /// From the contents of an INTEGER that may be padded.
    pub fn from_number(contents: &[u8]) -> Option<Self> {
        Self::from_contents(&BigInt::from_signed_bytes_be(contents).to_signed_bytes_be())
    }

    fn from_contents(contents: &[u8]) -> Option<Self> {
        let is_padded = matches!(contents, [0, 0..0x80, ..] | [0xff, 0x80..=0xff, ..]);
        (!is_padded && (1..=MAX_BYTES).contains(&contents.len())).then(|| Self(contents.to_vec()))
    }
}

/// In hexadecimal, in whole bytes.
impl fmt::Display for Serial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, bytes) = BigInt::from_signed_bytes_be(&self.0).to_bytes_be();
        let sign = if sign == Sign::Minus { "-" } else { "" };
        write!(formatter, "{sign}{}", base16ct::lower::encode_string(&bytes))
    }
}

impl TryFrom<Hex> for Serial {
    type Error = &'static str;

    fn try_from(contents: Hex) -> std::result::Result<Self, Self::Error> {
        Self::from_contents(&contents.0).ok_or("this is no serial number")
    }
}

impl From<Serial> for Hex {
    fn from(serial: Serial) -> Self {
        Self(serial.0.into())
    }
}
