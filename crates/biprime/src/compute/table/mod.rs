//! Tables as people save them, read as a stream of rows of numbers.

mod body;
mod layout;
mod number;
mod options;
mod reading;
mod rows;
mod totals;
mod workbook;

use std::io::{Cursor, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::body::Body;
use self::layout::Layout;
pub use self::number::{Number, is_missing, is_proportion, is_same_unit};
pub use self::options::TableOptions;
use self::reading::{Reading, SAMPLE_ROWS};
use self::rows::Row;
use crate::error::{Error, ErrorReason, Result};
use crate::storage::{files, text};

pub const MAX_COLUMNS: usize = 1024;

/// The start of a file, from which its layout is told.
const SAMPLE_BYTES: u64 = 1 << 20;

/// Where a table comes from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Table<'a> {
    /// A file of text, or a workbook.
    File(&'a Path),
    /// The contents of such a file, and what messages call it.
    Bytes(&'a [u8], &'a str),
}

/// What is known of a table once it has been read.
#[derive(Clone, Default, Debug)]
pub struct Shape {
    /// The columns of each [`Record`]'s numbers. There are none if there is no row.
    pub columns: Vec<Column>,
    pub has_header: bool,
    /// What the user should know of how the file was read.
    pub notices: Vec<String>,
    pub is_unreadable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub unit: Option<String>,
    /// How many are not missing. There is no count if the column began empty and proved to be text.
    pub values: Option<u64>,
}

/// One row of data.
pub struct Record<'a> {
    pub line: u64,
    pub numbers: &'a [Option<Number>],
    /// The cells that were asked for as text.
    pub labels: &'a [&'a str],
}

/// What is given each row. Its error names a cell by its place among the numbers and then the labels.
pub trait Take: FnMut(Record) -> std::result::Result<(), (usize, Error)> {}

impl<T: FnMut(Record) -> std::result::Result<(), (usize, Error)>> Take for T {}

impl Shape {
    pub fn unreadable() -> Self {
        Self { is_unreadable: true, ..Self::default() }
    }
}

impl Column {
    pub fn has_values(&self) -> bool {
        self.values > Some(0)
    }
}

pub fn read(table: Table, options: &TableOptions, take: impl Take) -> Result<Shape> {
    let (name, outcome) = match table {
        Table::File(path) => (files::name(path), read_any(files::open(path)?, options, take)),
        Table::Bytes(bytes, name) => (name.to_owned(), read_any(bytes, options, take)),
    };
    let mut shape = outcome.map_err(|error| error.about(&name))?;
    shape.notices.iter_mut().for_each(|notice| *notice = format!("{name}: {notice}"));
    Ok(shape)
}

fn read_any(mut file: impl Read, options: &TableOptions, take: impl Take) -> Result<Shape> {
    let start = read_up_to(&mut file, 4)?;
    let mut file = start.chain(file);
    if workbook::is_workbook(&start) {
        let bytes = read_up_to(&mut file, workbook::MAX_BYTES + 1)?;
        let sheet = workbook::sheet(&bytes, options.sheet.as_deref())?;
        let rows = || workbook::rows(&sheet).filter(|row| row.line > options.skip_rows);
        let found = Reading::of_sheet(rows().take(SAMPLE_ROWS).collect(), options)?;
        return read_rows(found, |_| rows().map(Ok), options, take);
    }
    let mut text = text::stream(file, options.encoding);
    let sample = read_up_to(&mut text, SAMPLE_BYTES)?;
    let is_cut = sample.len() as u64 == SAMPLE_BYTES;
    let end = sample.iter().rposition(|byte| b"\r\n".contains(byte)).filter(|_| is_cut);
    let found = Reading::best(&sample[..end.unwrap_or(sample.len())], options)?;
    let rows =
        |delimiter| rows::rows(Cursor::new(&sample).chain(text), delimiter, options.skip_rows);
    read_rows(found, rows, options, take)
}

fn read_rows<I: Iterator<Item = Result<Row>>>(
    found: Option<(Reading, Vec<String>)>,
    rows: impl FnOnce(u8) -> I,
    options: &TableOptions,
    take: impl Take,
) -> Result<Shape> {
    let Some((reading, notices)) = found else {
        return Ok(Shape { notices: vec!["there are no rows".into()], ..Shape::default() });
    };
    let mut body = Body::new(Layout::of(&reading, notices, options)?, !options.no_totals, take);
    rows(reading.delimiter).try_for_each(|row| body.push(row?))?;
    body.finish()
}

fn read_up_to(source: &mut impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(limit)
        .read_to_end(&mut bytes)
        .map_err(|cause| ErrorReason::Unreadable.of(cause))?;
    Ok(bytes)
}

/// Names are the same in any case.
pub fn is_same_name(one: &str, other: &str) -> bool {
    one == other || one.to_lowercase() == other.to_lowercase()
}
