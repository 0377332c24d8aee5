//! Bytes as text: UTF-8, or UTF-16 with a byte order mark.
//!
//! The first release also read UTF-16 without a mark, and tables in Windows-1252, so these stay.
//! Nothing else is guessed.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use zeroize::Zeroizing;

/// A whole file, without its byte order mark. What is not valid becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Zeroizing<String> {
    let (text, ..) = unmarked_utf16(bytes).unwrap_or(UTF_8).decode(bytes);
    Zeroizing::new(text.into_owned())
}

/// A long file: UTF-16 becomes UTF-8, a byte order mark is dropped, and other bytes pass as they are.
pub fn stream(file: impl Read) -> impl Read {
    let mut file = BufReader::new(file);
    let unmarked = unmarked_utf16(file.fill_buf().unwrap_or_default());
    DecodeReaderBytesBuilder::new()
        .encoding(unmarked)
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
