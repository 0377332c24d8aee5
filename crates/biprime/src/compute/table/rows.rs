//! From bytes to rows of cells.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use crate::error::{ErrorReason, Result};
use crate::storage::text;

const MAX_ROW_BYTES: usize = 1 << 20;

/// A row that is not blank.
#[derive(Clone)]
pub struct Row {
    /// Its number as a spreadsheet shows it, from 1.
    pub line: u64,
    /// Trimmed, and without the empty ones at the end.
    pub cells: Vec<String>,
    /// How many cells it has with those.
    pub fields: usize,
    /// Whether its encoding was guessed.
    pub is_guessed: bool,
    /// Whether its second cell begins with a blank, as words do after a comma.
    pub has_blank_after_comma: bool,
}

impl Row {
    pub fn new(line: u64, mut cells: Vec<String>) -> Self {
        let fields = cells.len();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Self { line, cells, fields, is_guessed: false, has_blank_after_comma: false }
    }

    /// As in "Year:" or "Source: HR".
    pub fn is_captioned(&self) -> bool {
        let is_word = |text: &str| text.chars().all(char::is_alphabetic);
        self.cell(0).ends_with(':')
            || self.cell(0).split_once(": ").is_some_and(|(word, _)| is_word(word))
    }

    pub fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", String::as_str)
    }
}

/// Those after the first `skipped` lines.
pub fn rows(text: impl Read, delimiter: u8, skipped: u64) -> impl Iterator<Item = Result<Row>> {
    let is_spaced = delimiter == b' ';
    let taken = Rc::new(Cell::new(0));
    let lines =
        Lines { text, skipped, is_spaced, was_return: false, is_blank: true, taken: taken.clone() };
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(lines);
    let row = move |(record, line): (csv::Result<csv::ByteRecord>, u64)| {
        let record = record.map_err(|cause| {
            ErrorReason::BadTable.error(format!("row {line}: {cause}")).caused_by(cause)
        })?;
        taken.set(0);
        // A stray quote would swallow the rows after it, and its cell then looks like them.
        let is_row =
            |line: &[u8]| line.split(|&byte| byte == delimiter).count() >= record.len().max(2);
        let is_runaway = |cell: &[u8]| {
            let is_spread =
                delimiter != b' ' && cell.split(|&byte| byte == b'\n').skip(1).any(is_row);
            is_spread || cell.ends_with(b"\n") || (delimiter == b' ' && cell.contains(&b'\n'))
        };
        if let Some(at) = record.iter().position(is_runaway) {
            return Err(ErrorReason::BadTable
                .error(format!("row {line}, column {}: a quote is not closed", at + 1)));
        }
        let mut cells: Vec<String> = record.iter().map(trimmed).collect();
        cells.retain(|cell| delimiter != b' ' || !cell.is_empty());
        let is_guessed = record.iter().any(|cell| str::from_utf8(cell).is_err());
        let has_blank_after_comma = record.get(1).is_some_and(|cell| cell.starts_with(b" "));
        Ok(Row { is_guessed, has_blank_after_comma, ..Row::new(line, cells) })
    };
    reader
        .into_byte_records()
        .zip(skipped.saturating_add(1)..=u64::MAX)
        .map(row)
        .filter(|row| !row.as_ref().is_ok_and(|row| row.cells.is_empty()))
}

fn trimmed(cell: &[u8]) -> String {
    let is_padding = |c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{1a}';
    text::decode_cell(cell).trim_matches(is_padding).to_owned()
}

/// Puts a blank into empty lines, so that the parser counts them too, and refuses endless rows.
struct Lines<R> {
    text: R,
    /// How many lines are still to be dropped.
    skipped: u64,
    is_spaced: bool,
    was_return: bool,
    is_blank: bool,
    /// The bytes since the last row ended. A quoted cell may span any number of lines.
    taken: Rc<Cell<usize>>,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut source = vec![0; buffer.len() / 2];
        let mut written = 0;
        while written == 0 {
            let count = self.text.read(&mut source)?;
            if count == 0 {
                return Ok(0);
            }
            if self.taken.replace(self.taken.get() + count) > MAX_ROW_BYTES {
                return Err(io::Error::other(
                    "a row is longer than 1 MiB, or a quote is not closed",
                ));
            }
            for &byte in &source[..count] {
                let bytes: &[u8] = match byte {
                    b'\n' if self.was_return => b"",
                    _ if self.skipped > 0 => {
                        self.skipped -= u64::from(matches!(byte, b'\n' | b'\r'));
                        b""
                    }
                    b'\n' | b'\r' if self.is_blank => b" \n",
                    b'\n' | b'\r' => b"\n",
                    b'\t' if self.is_spaced => b" ",
                    0 => {
                        return Err(io::Error::other(
                            "this is not text; save the table as CSV or xlsx",
                        ));
                    }
                    _ => &[byte],
                };
                buffer[written..][..bytes.len()].copy_from_slice(bytes);
                written += bytes.len();
                self.was_return = byte == b'\r';
                self.is_blank = matches!(byte, b'\n' | b'\r');
            }
        }
        Ok(written)
    }
}
