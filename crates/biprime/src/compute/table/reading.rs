//! Telling a file's delimiter, and where its data starts.

use super::number::{is_dressed_number, is_number, is_text, is_unit};
use super::rows::{Row, rows};
use super::{TableOptions, is_same_name};
use crate::error::{Error, ErrorReason, Result};

pub const SAMPLE_ROWS: usize = 1000;

/// A title has at most so many rows.
const MAX_TITLE: usize = 50;

/// Of those that fit equally well, the last is taken.
const DELIMITERS: [u8; 5] = *b" |,;\t";

/// The first rows under one delimiter.
pub struct Reading {
    pub delimiter: u8,
    pub rows: Vec<Row>,
    /// Which columns hold more numbers than text, in the lower rows.
    pub is_numeric: Vec<bool>,
    /// The index of the first row of data.
    pub start: usize,
    /// So many rows are surely a title.
    title: usize,
    /// Whether the header was found by the names that are asked for.
    has_wanted_names: bool,
}

impl Reading {
    /// The reading that fits best, and notices of it. There is none if there are no rows of data.
    pub fn best(sample: &[u8], options: &TableOptions) -> Result<Option<(Self, Vec<String>)>> {
        let delimiters = options.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
        let mut readings = Vec::new();
        let mut fault = None;
        for &delimiter in delimiters {
            match rows(sample, delimiter, options.skip_rows).take(SAMPLE_ROWS).collect() {
                Ok(rows) => readings.push(Self::new(rows, delimiter, options)),
                Err(error) => fault = Some(error),
            }
        }
        let most =
            readings.iter().filter(|reading| reading.delimiter != b',').map(Self::digits).max();
        readings.retain(|reading| {
            reading.delimiter != b','
                || options.decimal != Some(',')
                || Some(reading.digits()) > most
        });
        Self::choose(readings, fault, options)
    }

    /// The same for the first `rows` of a sheet, whose cells are parted as by tabs.
    pub fn of_sheet(rows: Vec<Row>, options: &TableOptions) -> Result<Option<(Self, Vec<String>)>> {
        Self::choose(vec![Self::new(rows, b'\t', options)], None, options)
    }

    fn choose(
        mut readings: Vec<Self>,
        fault: Option<Error>,
        options: &TableOptions,
    ) -> Result<Option<(Self, Vec<String>)>> {
        readings.sort_by_cached_key(|reading| (reading.has_wanted_names, reading.merit()));
        let best = readings.pop();
        let has_data = best.as_ref().is_some_and(|best| best.start < best.rows.len());
        match (best, fault) {
            (Some(best), _) if has_data => {
                best.doubts(options, &readings).map(|notices| Some((best, notices)))
            }
            (_, Some(fault)) => Err(fault),
            (Some(best), _) if !best.has_wanted_names && !best.is_only_a_heading() => {
                Err(ErrorReason::BadTable.error("no column holds numbers"))
            }
            _ => Ok(None),
        }
    }

    fn new(rows: Vec<Row>, delimiter: u8, options: &TableOptions) -> Self {
        let names = rows.iter().take(MAX_TITLE).position(|row| names_all(row, options));
        // Between blanks, any title that mentions the names would pass for them.
        if let Some(names) = names.filter(|_| delimiter != b' ') {
            let is_numeric = numeric_columns(&rows[names + 1..], rows[names].cells.len());
            return Self {
                delimiter,
                rows,
                is_numeric,
                start: names + 1,
                title: names,
                has_wanted_names: true,
            };
        }
        let has_header = options.header;
        let title = if delimiter == b' ' { 0 } else { title_length(&rows) };
        let below = &rows[title..];
        let has_number = |row: &Row| row.cells.iter().any(|cell| is_number(cell));
        let mut widths: Vec<usize> =
            below.iter().filter(|row| has_number(row)).map(|row| row.cells.len()).collect();
        widths.sort();
        let usual =
            widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0]);
        let body = below.iter().position(|row| has_number(row) && row.cells.len() >= usual);
        let body = &below[body.unwrap_or(below.len())..];
        // The last columns may be mostly empty.
        let named =
            below.iter().take_while(|row| !has_number(row)).last().map(|row| row.cells.len());
        let fields = body.iter().map(|row| row.fields).min().unwrap_or(0);
        let widest = widths.last().map_or(0, |&widest| widest.min(named.unwrap_or(0).max(fields)));
        let width = if delimiter == b' ' { usual } else { usual.max(widest) };
        let is_numeric = numeric_columns(body, width);

        // Above the data stand a title, which may mention a number, and names, which are text.
        let is_above = |row: &Row| {
            let cells =
                || row.cells.iter().zip(&is_numeric).filter(|(_, is)| **is).map(|(cell, _)| cell);
            let is_title = row.cells.len() != width
                && is_text(&row.cells[0])
                && (is_numeric.first() == Some(&true) || cells().count() == 0);
            width == 0
                || is_title
                || (cells().any(|cell| is_text(cell)) && !cells().any(|cell| is_number(cell)))
        };
        let start = title + below.iter().take_while(|row| is_above(row)).count();
        let mut reading =
            Self { delimiter, rows, is_numeric, start, title, has_wanted_names: false };
        let has_only_titles = reading.rows[title..start].iter().all(|row| row.cells.len() == 1);
        if has_header == Some(true) && reading.header().is_none() && has_only_titles {
            reading.start = reading.rows.len().min(start + 1);
        }
        reading
    }

    pub fn header(&self) -> Option<&Row> {
        let row = &self.rows[self.start.checked_sub(1)?];
        let width = self.is_numeric.len();
        (row.cells.len() == width || (row.cells.len() > width && self.delimiter != b' '))
            .then_some(row)
    }

    fn is_only_a_heading(&self) -> bool {
        let widest = self.rows.iter().map(|row| row.cells.len()).fold(0, usize::max);
        let full = self.rows.iter().filter(|row| row.cells.len() == widest).count();
        let has_value =
            self.rows.iter().skip(1).flat_map(|row| &row.cells).any(|cell| is_dressed_number(cell));
        self.rows.len() <= 3 && (widest == 1 || full <= 1) && !has_value
    }

    /// How many digits it reads as numbers.
    fn digits(&self) -> usize {
        let cells =
            self.rows[self.start..].iter().flat_map(|row| row.cells.iter().zip(&self.is_numeric));
        cells
            .filter(|(cell, is)| **is && is_number(cell))
            .flat_map(|(cell, _)| cell.bytes())
            .filter(u8::is_ascii_digit)
            .count()
    }

    /// Several columns with names count most, and then digits. A title has blanks too.
    fn merit(&self) -> (bool, usize, bool) {
        let digits = self.digits();
        let lower = &self.rows[self.start.min(self.rows.len().saturating_sub(1))..];
        // Named columns may be empty in all of the first rows.
        let has_names = self.header().is_some_and(|header| header.cells.len() > 1);
        let is_split = lower.iter().any(|row| row.cells.len() > 1 || has_names && row.fields > 1);
        let is_named = self.header().is_some() && is_split;
        (
            is_named && digits > 0 && self.delimiter != b' ',
            digits,
            is_named || (is_split && (digits == 0 || self.delimiter == b',')),
        )
    }

    /// Refuses what could as well be read in another way. Returns notices for lesser doubts.
    fn doubts(&self, options: &TableOptions, others: &[Self]) -> Result<Vec<String>> {
        let first = &self.rows[self.start];
        let width = self.is_numeric.len();
        if let Some(row) = self.doubtful_names(options.header).filter(|_| !self.has_wanted_names) {
            let is_split_number = |row: &Row| {
                is_number(&row.cells[width.min(row.cells.len()).saturating_sub(2)..].join(","))
            };
            if self.delimiter == b','
                && row.fields < width
                && self.rows[self.start..].iter().all(is_split_number)
            {
                return Err(ErrorReason::BadTable
                    .error(format!("row {} has fewer cells than the rows below it", row.line))
                    .hinting(
                        "put quotes around numbers that have commas, or give each column a name",
                    ));
            }
            return Err(ErrorReason::Ambiguous
                .error(format!("row {} may be data, a title or the columns' names", row.line))
                .hinting(match options.header {
                    None => "say whether there is a header[header], or skip a title[skip_rows]",
                    Some(_) => "give each column a name, or skip a title[skip_rows]",
                }));
        }
        let has_header = self.header().is_some() && options.header != Some(false);
        if !has_header
            && others
                .iter()
                .any(|other| other.is_numeric.len() != width && other.digits() == self.digits())
        {
            let doubt = format!("row {}, column 1: it may hold one number or several", first.line);
            let are_whole = self
                .rows
                .iter()
                .flat_map(|row| &row.cells)
                .all(|cell| cell.parse::<i128>().is_ok());
            return match (self.delimiter, width, are_whole) {
                (b',', 2, true) => Ok(vec![format!(
                    "{doubt}; commas are read as parting two, unless the decimal mark is given as a comma"
                )]),
                _ => Err(ErrorReason::Ambiguous
                    .error(doubt)
                    .hinting("give the delimiter[delimiter], which is ';' for one")),
            };
        }
        if options.delimiter.is_none() && self.may_be_one_column() {
            return Err(ErrorReason::Ambiguous
                .error(format!(
                    "row {}: '{:.60}' may be two numbers, or one with a comma in it",
                    first.line,
                    first.cells.join(",")
                ))
                .hinting("give the delimiter[delimiter], which is ',' for two and ';' for one"));
        }
        let skipped = self.start - usize::from(has_header);
        Ok((skipped > 0)
            .then(|| format!("rows up to {} are taken as a title", self.rows[skipped - 1].line))
            .into_iter()
            .collect())
    }

    /// Whether a name such as "Salary, EUR" may stand above numbers such as 52000,50.
    fn may_be_one_column(&self) -> bool {
        let Some(header) = self.header().filter(|row| row.fields == 2 && self.delimiter == b',')
        else {
            return false;
        };
        let data = &self.rows[self.start..];
        let is_one = |row: &Row| row.cell(1).len() <= 3 && is_number(&row.cells.join(","));
        let second = header.cell(1);
        let is_one_name = is_unit(second)
            || (second.contains(')') && !second.contains('('))
            || (header.has_blank_after_comma && !data.iter().any(|row| row.has_blank_after_comma));
        is_one_name && data.iter().all(is_one)
    }

    /// A row near the top that may be taken wrongly. Names go to the other parties, so values must
    /// never be taken for them.
    fn doubtful_names(&self, has_header: Option<bool>) -> Option<&Row> {
        let width = self.is_numeric.len();
        let above = &self.rows[self.title..self.start];
        match (self.header(), has_header) {
            (_, Some(false)) | (Some(_), Some(true)) => None,
            (None, Some(true)) => above.last(),
            (Some(header), None) => {
                let is_second = width > 1
                    && self.delimiter != b' '
                    && above.iter().rev().nth(1).is_some_and(|row| row.cells.len() == width);
                let has_value = header
                    .cells
                    .iter()
                    .zip(&self.is_numeric)
                    .any(|(cell, is)| *is && is_dressed_number(cell));
                (is_second || has_value).then_some(header)
            }
            (None, None) => {
                let is_short = |row: &&Row| {
                    row.cells.len() > 1 && (self.delimiter != b' ' || row.cells.len() + 1 == width)
                };
                above
                    .last()
                    .filter(is_short)
                    .or(self.begins_with_labels().then(|| &self.rows[self.start]))
            }
        }
    }

    /// Whether the first row has years, or counts from 0, where the second does not.
    fn begins_with_labels(&self) -> bool {
        let whole = |row: &Row| {
            row.cells
                .iter()
                .filter(|cell| is_number(cell))
                .map(|cell| cell.parse().ok())
                .collect::<Option<Vec<u32>>>()
        };
        let are_years = |numbers: &Vec<u32>| numbers.iter().all(|year| (1900..2100).contains(year));
        let [first, second, ..] = &self.rows[self.start..] else { return false };
        match (whole(first), whole(second)) {
            (Some(first), second) if are_years(&first) => {
                !second.is_some_and(|second| are_years(&second))
            }
            (Some(first), None) => {
                first.len() > 2 && first.iter().copied().eq(0..first.len() as u32)
            }
            _ => false,
        }
    }
}

/// Which of `width` columns hold more numbers than text, in the rows that are no notes.
fn numeric_columns(rows: &[Row], width: usize) -> Vec<bool> {
    let mut rows = Vec::from_iter(rows.iter().filter(|row| row.cells.iter().any(|x| is_number(x))));
    if rows.first().is_some_and(|first| !first.is_captioned()) {
        rows.retain(|row| !row.is_captioned());
    }
    let count =
        |at: usize, is: fn(&str) -> bool| rows.iter().filter(|row| is(row.cell(at))).count();
    (0..width).map(|at| count(at, is_number) >= count(at, is_text).max(1)).collect()
}

/// Whether `row` has the name of every column that is asked for.
fn names_all(row: &Row, options: &TableOptions) -> bool {
    let mut wanted = options.labels.iter().chain(options.columns.iter().flatten());
    options.header != Some(false)
        && wanted.clone().any(|name| is_text(name))
        && wanted.all(|name| row.cells.iter().any(|cell| is_same_name(cell, name)))
}

/// How many rows such as "Year:, 2024" stand above a row of names.
fn title_length(rows: &[Row]) -> usize {
    let is_header = |at: &usize| {
        let (names, above) = (&rows[*at].cells, &rows[..*at]);
        let is_apart = above.last().is_some_and(|last| last.line + 1 < rows[*at].line);
        let is_title = |row: &Row| {
            let mut cells = row.cells.iter().filter(|cell| !cell.is_empty());
            let is_short = row.cells.len() < names.len() && (is_apart || row.cells.len() <= 2);
            cells.next().is_some_and(|first| is_text(first) && (is_short || first.ends_with(':')))
        };
        let has_data = rows.get(at + 1).is_some_and(|row| row.cells.iter().any(|x| is_number(x)));
        let are_names =
            names.len() > 1 && names.iter().all(|name| name.is_empty() || is_text(name));
        are_names && has_data && above.iter().all(is_title)
    };
    (0..rows.len().min(MAX_TITLE)).rfind(is_header).unwrap_or(0)
}
