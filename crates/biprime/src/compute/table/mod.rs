//! Tables as people save them, read as a stream of rows of numbers.

mod layout;
mod number;
mod reading;
mod rows;

use std::io::{Cursor, Read};
use std::path::Path;

use self::layout::Layout;
pub use self::number::Number;
use self::rows::{Row, rows};
use crate::error::{Error, ErrorReason, Result};
use crate::storage::{files, text};

pub const MAX_COLUMNS: usize = 1024;

/// The start of a file, from which its layout is told.
const SAMPLE_BYTES: u64 = 1 << 20;

/// First cells of a row that sums up the others, and would be counted twice.
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"];

/// What to read of a table. Whatever is not given is told from the file.
#[derive(Clone, Default, Debug)]
pub struct TableOptions {
    pub(super) columns: Option<Vec<String>>,
    delimiter: Option<u8>,
    decimal: Option<char>,
    header: Option<bool>,
}

impl TableOptions {
    /// These columns, and not every column of numbers. Without a header they are named 1, 2, 3...
    pub fn columns(self, names: &[impl AsRef<str>]) -> Self {
        Self {
            columns: Some(names.iter().map(|name| name.as_ref().trim().to_owned()).collect()),
            ..self
        }
    }

    /// What stands between cells. A space stands for any run of blanks.
    pub fn delimiter(self, delimiter: u8) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Whether decimals follow a comma, and not a point.
    pub fn decimal_comma(self, is_comma: bool) -> Self {
        Self { decimal: Some(if is_comma { ',' } else { '.' }), ..self }
    }

    /// Whether a row of names stands above the data.
    pub fn header(self, has_header: bool) -> Self {
        Self { header: Some(has_header), ..self }
    }
}

/// What is known of a table once it has been read.
#[derive(Clone, Default, Debug)]
pub struct Shape {
    /// The columns that were read. There are none if there is no row.
    pub columns: Vec<String>,
    pub has_header: bool,
    /// What the user should know of how the file was read.
    pub notices: Vec<String>,
}

/// Hands each row's line number and numbers to `take`, whose error names one of them by its place.
pub fn read(
    path: &Path,
    options: &TableOptions,
    mut take: impl FnMut(u64, &[Number]) -> std::result::Result<(), (usize, Error)>,
) -> Result<Shape> {
    let name = files::name(path);
    let mut text = text::stream(files::open(path)?);
    let mut sample = Vec::new();
    let outcome = text
        .by_ref()
        .take(SAMPLE_BYTES)
        .read_to_end(&mut sample)
        .map_err(|cause| ErrorReason::Unreadable.of(cause))
        .and_then(|length| {
            let Some(mut layout) = Layout::of(&sample, (length as u64) < SAMPLE_BYTES, options)?
            else {
                return Ok(Shape { notices: vec!["there are no rows".into()], ..Shape::default() });
            };
            let mut numbers = Vec::new();
            for row in rows(Cursor::new(&sample).chain(text), layout.delimiter) {
                let row = row?;
                if row.line >= layout.first_line {
                    layout.parse(&row, &mut numbers)?;
                    take(row.line, &numbers)
                        .map_err(|(place, why)| layout.fault(&row, place, why))?;
                }
            }
            Ok(layout.shape)
        });
    let mut shape = outcome.map_err(|error| error.about(&name))?;
    shape.notices.iter_mut().for_each(|notice| *notice = format!("{name}: {notice}"));
    Ok(shape)
}

impl Layout {
    fn parse(&mut self, row: &Row, numbers: &mut Vec<Number>) -> Result<()> {
        // Between blanks an empty cell leaves no trace, and the others move up.
        if row.cells.len() > self.width || (self.delimiter == b' ' && row.cells.len() < self.width)
        {
            let found = row.cells.len();
            let due = self.width;
            return Err(ErrorReason::BadTable.error(format!(
                "row {} has {found} cells, where the others have {due}",
                row.line
            )));
        }
        let (at, first) = row
            .cells
            .iter()
            .enumerate()
            .find(|(_, cell)| !cell.is_empty())
            .expect("no row is blank");
        if TOTALS.contains(&first.to_lowercase().trim_end_matches(|c: char| !c.is_alphabetic())) {
            let place = format!("row {}, column {}", row.line, at + 1);
            return Err(ErrorReason::Ambiguous.error(format!(
                "{place}: '{first:.60}' looks like a total of other rows; remove or rename it"
            )));
        }
        numbers.clear();
        for place in 0..self.chosen.len() {
            let cell = row.cells.get(self.chosen[place]).map_or("", String::as_str);
            numbers.push(
                Number::read(cell, &mut self.decimal).map_err(|why| self.fault(row, place, why))?,
            );
        }
        Ok(())
    }

    fn fault(&self, row: &Row, place: usize, why: Error) -> Error {
        let number = self.chosen[place] + 1;
        let name = &self.shape.columns[place];
        let named = if self.shape.has_header { format!(" ({name:.60})") } else { String::new() };
        why.about(format!("row {}, column {number}{named}", row.line))
    }
}

/// Names are the same in any case.
pub fn is_same_name(one: &str, other: &str) -> bool {
    one == other || one.to_lowercase() == other.to_lowercase()
}
