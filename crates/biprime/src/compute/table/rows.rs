//! From bytes to rows of cells.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use crate::error::{ErrorReason, Result};
use crate::storage::text;

const MAX_ROW_BYTES: usize = 1 << 20;

/// A row that is not blank.
pub struct Row {
    /// Its number as a spreadsheet shows it, from 1.
    pub line: u64,
    /// Trimmed, and without the empty ones at the end.
    pub cells: Vec<String>,
}

pub fn rows(text: impl Read, delimiter: u8) -> impl Iterator<Item = Result<Row>> {
    let is_spaced = delimiter == b' ';
    let taken = Rc::new(Cell::new(0));
    let lines = Lines { text, is_spaced, was_return: false, is_blank: true, taken: taken.clone() };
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
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Ok(Row { line, cells })
    };
    reader
        .into_byte_records()
        .zip(1..)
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
                    b'\n' | b'\r' if self.is_blank => b" \n",
                    b'\n' | b'\r' => b"\n",
                    b'\t' if self.is_spaced => b" ",
                    0 => return Err(io::Error::other("this is not text; save the table as CSV")),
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
