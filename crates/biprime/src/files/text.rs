//! Text as editors and shells save it.

use zeroize::Zeroizing;

use crate::{Error, Result};

/// UTF-8 or UTF-16, with or without a byte order mark. What is neither becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Zeroizing<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    Zeroizing::new(match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=127, 0, 1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    })
}

/// The first PEM block whose label ends with `label`, or the bytes themselves if they are no PEM.
pub fn der(bytes: &[u8], label: &str) -> Result<Vec<u8>> {
    let text = decode(bytes);
    if !text.contains("-----BEGIN") {
        return Ok(bytes.to_vec());
    }
    let blocks = pem::parse_many(&*text).unwrap_or_default();
    match (blocks.iter().find(|block| block.tag().ends_with(label)), blocks.first()) {
        (Some(block), _) => Ok(block.contents().to_vec()),
        (None, Some(other)) => {
            Err(Error::input(format!("this holds a {:.40}, not a {label}", other.tag())))
        }
        (None, None) => Err(Error::input("this PEM file is damaged")),
    }
}
