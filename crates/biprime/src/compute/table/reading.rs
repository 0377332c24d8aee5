//! Telling a file's delimiter, and where its data starts.

use super::TableOptions;
use super::number::{is_dressed_number, is_number, is_text};
use super::rows::{Row, rows};
use crate::error::{ErrorReason, Result};

const SAMPLE_ROWS: usize = 1000;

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
}

impl Reading {
    /// The reading that fits best, and notices of it. There is none if there are no rows of data.
    pub fn best(sample: &[u8], options: &TableOptions) -> Result<Option<(Self, Vec<String>)>> {
        let delimiters = options.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
        let mut readings = Vec::new();
        let mut fault = None;
        for &delimiter in delimiters {
            match Self::new(sample, delimiter, options.header) {
                Ok(reading) => readings.push(reading),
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
        readings.sort_by_cached_key(Self::merit);
        let best = readings.pop();
        let has_data = best.as_ref().is_some_and(|best| best.start < best.rows.len());
        match (best, fault) {
            (Some(best), _) if has_data => {
                best.doubts(options, &readings).map(|notices| Some((best, notices)))
            }
            (_, Some(fault)) => Err(fault),
            (Some(best), _) if !best.is_only_a_heading() => {
                Err(ErrorReason::BadTable.error("no column holds numbers"))
            }
            _ => Ok(None),
        }
    }

    fn new(sample: &[u8], delimiter: u8, has_header: Option<bool>) -> Result<Self> {
        let rows: Vec<Row> = rows(sample, delimiter).take(SAMPLE_ROWS).collect::<Result<_>>()?;
        let has_number = |row: &Row| row.cells.iter().any(|cell| is_number(cell));
        let mut widths: Vec<usize> =
            rows.iter().filter(|row| has_number(row)).map(|row| row.cells.len()).collect();
        widths.sort();
        let width =
            widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0]);
        let body: Vec<&Row> =
            rows.iter().skip_while(|row| !has_number(row) || row.cells.len() != width).collect();
        let count = |at: usize, is: fn(&str) -> bool| {
            body.iter().filter_map(|row| row.cells.get(at)).filter(|cell| is(cell)).count()
        };
        let is_numeric: Vec<bool> =
            (0..width).map(|at| count(at, is_number) >= count(at, is_text).max(1)).collect();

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
        let start = rows.iter().take_while(|row| is_above(row)).count();
        let mut reading = Self { delimiter, rows, is_numeric, start };
        let has_only_titles = reading.rows[..start].iter().all(|row| row.cells.len() == 1);
        if has_header == Some(true) && reading.header().is_none() && has_only_titles {
            reading.start = reading.rows.len().min(start + 1);
        }
        Ok(reading)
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
        let is_split = self.rows.last().is_some_and(|row| row.cells.len() > 1);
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
        if let Some(row) = self.doubtful_names(options.header) {
            return Err(ErrorReason::Ambiguous
                .error(format!("row {} may be data, a title or the columns' names", row.line))
                .hinting("mend it, or say whether there is a header[header]"));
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
        let skipped = self.start - usize::from(has_header);
        Ok((skipped > 0)
            .then(|| format!("rows up to {} are taken as a title", self.rows[skipped - 1].line))
            .into_iter()
            .collect())
    }

    /// A row near the top that may be taken wrongly. Names go to the other parties, so values must
    /// never be taken for them.
    fn doubtful_names(&self, has_header: Option<bool>) -> Option<&Row> {
        let width = self.is_numeric.len();
        let above = &self.rows[..self.start];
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
