//! Bytes as text: UTF-8, or UTF-16 with a byte order mark.
//!
//! The first release also read UTF-16 without a mark, and tables in Windows-1252, so these stay.
//! Nothing else is guessed.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use zeroize::Zeroizing;

use crate::error::{ErrorReason, Result};

/// A whole file, without its byte order mark. What is not valid becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Zeroizing<String> {
    let (text, ..) = unmarked_utf16(bytes).unwrap_or(UTF_8).decode(bytes);
    Zeroizing::new(text.into_owned())
}

/// As [`decode`], for a file whose every character counts.
pub fn decode_exactly(bytes: &[u8]) -> Result<String> {
    match unmarked_utf16(bytes).unwrap_or(UTF_8).decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(ErrorReason::InvalidInput.error("this is not text in UTF-8; save it as that")),
    }
}

/// `bytes` as they are, if they are UTF-8 with no control character but tabs and ends of lines.
pub fn as_plain(bytes: &[u8]) -> Option<&str> {
    let is_binary = |c: char| c.is_control() && !c.is_ascii_whitespace();
    str::from_utf8(bytes).ok().filter(|text| !text.contains(is_binary))
}

/// A cleartext as OpenPGP hashes it (RFC 9580, section 7.2): lines lose their last blanks, and all
/// but the last end in CR LF.
pub fn canonical_cleartext(bytes: &[u8]) -> Vec<u8> {
    let lines = bytes.strip_suffix(b"\n").unwrap_or(bytes).split(|&byte| byte == b'\n');
    let trimmed = lines.map(|line| {
        &line[..line.iter().rposition(|byte| !b" \t\r".contains(byte)).map_or(0, |last| last + 1)]
    });
    Vec::from_iter(trimmed).join(&b"\r\n"[..])
}

/// A long file: UTF-16 or a `named` encoding becomes UTF-8, a byte order mark is dropped, and other
/// bytes pass as they are.
pub fn stream(file: impl Read, named: Option<&'static Encoding>) -> impl Read {
    let mut file = BufReader::new(file);
    let unmarked = unmarked_utf16(file.fill_buf().unwrap_or_default());
    DecodeReaderBytesBuilder::new()
        .encoding(named.or(unmarked))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file)
}

/// A table's cell from such a [`stream`].
pub fn decode_cell(cell: &[u8]) -> Cow<'_, str> {
    let encoding = if str::from_utf8(cell).is_ok() { UTF_8 } else { WINDOWS_1252 };
    encoding.decode_without_bom_handling(cell).0
}

fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    match start {
        [1..=127, 0, 1..=127, 0, ..] => Some(UTF_16LE),
        [0, 1..=127, 0, 1..=127, ..] => Some(UTF_16BE),
        _ => None,
    }
}
