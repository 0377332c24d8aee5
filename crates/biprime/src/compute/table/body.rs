//! The rows below the header: data, and what else people put there.

use super::layout::Layout;
use super::number::{is_missing, is_number, is_text};
use super::rows::Row;
use super::totals::Totals;
use super::{Column, Number, Record, Shape, Take};
use crate::error::{Error, ErrorReason, Result};

/// Notes below a table have at most so many rows.
const MAX_NOTES: usize = 100;

pub struct Body<T> {
    layout: Layout,
    take: T,
    totals: Option<Totals>,
    numbers: Vec<Option<Number>>,
    /// For each column, how many values are missing. There is no count once it has proved text.
    missing: Vec<Option<u64>>,
    rows: u64,
    last_line: u64,
    /// Rows that are notes if no data follows them.
    held: Vec<Row>,
    is_after_gap: bool,
    /// Whether any row of data begins as a note does.
    has_captions: bool,
    /// The lines of rows that lack their last cells: the first, and how many there are.
    short: Option<(u64, u64)>,
    first_guessed: Option<u64>,
    repeated_header: Option<u64>,
}

impl<T: Take> Body<T> {
    pub fn new(layout: Layout, finds_totals: bool, take: T) -> Self {
        let count = layout.columns.len();
        Self {
            take,
            totals: finds_totals.then(|| Totals::new(count)),
            numbers: vec![None; count],
            missing: vec![Some(0); count],
            rows: 0,
            last_line: layout.first_line,
            held: Vec::new(),
            is_after_gap: false,
            has_captions: false,
            short: None,
            first_guessed: None,
            repeated_header: None,
            layout,
        }
    }

    /// Takes the next row of the file, from its first.
    pub fn push(&mut self, row: Row) -> Result<()> {
        if row.is_guessed {
            self.first_guessed.get_or_insert(row.line);
        }
        if row.line < self.layout.first_line {
            return Ok(());
        } else if self.layout.header.as_ref().is_some_and(|header| header.cells == row.cells)
            && row.cells.iter().any(|cell| is_text(cell))
        {
            self.repeated_header.get_or_insert(row.line);
            return Ok(());
        }
        let previous = self.held.last().map_or(self.last_line, |held| held.line);
        self.is_after_gap |= row.line > previous + 1;
        if self.held.len() < MAX_NOTES && self.may_be_a_note(&row) {
            self.held.push(row);
            return Ok(());
        }
        self.is_after_gap = false;
        std::mem::take(&mut self.held).iter().try_for_each(|held| self.data(held))?;
        self.data(&row)
    }

    pub fn finish(self) -> Result<Shape> {
        let Layout { header, columns, mut left_out, mut notices, .. } = self.layout;
        match self.short {
            Some((line, 1)) if line == self.last_line && self.rows > 1 => {
                return Err(ErrorReason::BadTable
                    .error(format!("row {line}, the last, lacks cells: the file may be cut short"))
                    .hinting("get the whole file, or complete or remove that row"));
            }
            Some((line, count)) => notices.push(format!(
                "{count} of the rows lack their last cells, which count as missing; the first is row {line}"
            )),
            None => {}
        }
        notices.extend(self.totals.map(Totals::finish).transpose()?.into_iter().flatten());
        notices.extend(self.held.first().map(|row| {
            format!("the rows from {} on are taken as notes, and not as data", row.line)
        }));
        notices.extend(self.repeated_header.map(|line| format!("row {line} repeats the header")));
        notices.extend(self.first_guessed.map(|line| {
            format!("row {line} is not UTF-8, and is read as Windows-1252; if its letters come out wrong, name the encoding")
        }));
        let mut found = Vec::new();
        for (chosen, missing) in columns.into_iter().zip(self.missing) {
            let name = chosen.name;
            match missing {
                Some(0) => {}
                Some(count) => {
                    notices.push(format!("'{name:.60}' lacks {count} of its {} values", self.rows))
                }
                None => left_out.push(format!("'{name:.60}'")),
            }
            let values = missing.map(|missing| self.rows - missing);
            found.push(Column { name, unit: chosen.format.unit.map(Into::into), values });
        }
        notices.extend((!left_out.is_empty()).then(|| {
            let names = left_out.join(", ");
            format!("columns that are not numbers, or have no name, are left out: {names}")
        }));
        Ok(Shape { columns: found, has_header: header.is_some(), notices, is_unreadable: false })
    }

    fn may_be_a_note(&self, row: &Row) -> bool {
        let has_number = || row.cells.iter().any(|cell| is_number(cell));
        if row.is_captioned() && self.rows > 0 && !self.has_captions {
            return true;
        } else if self.is_after_gap {
            let has_text = row.cells.iter().any(|cell| is_text(cell));
            let is_spoken = self.layout.delimiter == b' ' && row.cells.len() != self.layout.width;
            let is_label = self.layout.columns.is_empty() && row.cells.len() > 1;
            return has_text && !is_label && (!has_number() || is_spoken);
        }
        let is_label = self.layout.labels.contains(&0) && row.fields >= self.layout.width;
        self.layout.width > 1 && row.cells.len() == 1 && is_text(&row.cells[0]) && !is_label
    }

    fn data(&mut self, row: &Row) -> Result<()> {
        let (found, due) = (row.cells.len(), self.layout.width);
        // Between blanks an empty cell leaves no trace, and the others move up.
        if found > due || (self.layout.delimiter == b' ' && found < due) {
            return Err(ErrorReason::BadTable.error(format!(
                "row {} has {found} cells, where the others have {due}",
                row.line
            )));
        } else if row.fields < due {
            self.short.get_or_insert((row.line, 0)).1 += 1;
        }
        for place in 0..self.numbers.len() {
            let Some(missing) = &mut self.missing[place] else { continue };
            let column = &mut self.layout.columns[place];
            let cell = row.cell(column.at);
            if column.is_tentative && is_text(cell) {
                self.missing[place] = None;
                continue;
            }
            column.is_tentative &= is_missing(cell);
            *missing += u64::from(is_missing(cell));
            self.numbers[place] =
                column.format.read(cell).map_err(|why| self.fault(row, place, why))?;
        }
        if let Some(totals) = &mut self.totals {
            totals.watch(row.line, &row.cells, &self.numbers)?;
        }
        self.has_captions |= row.is_captioned();
        (self.rows, self.last_line) = (self.rows + 1, row.line);
        let labels = Vec::from_iter(self.layout.labels.iter().map(|&at| row.cell(at)));
        (self.take)(Record { line: row.line, numbers: &self.numbers, labels: &labels })
            .map_err(|(place, why)| self.fault(row, place, why))
    }

    fn fault(&self, row: &Row, place: usize, why: Error) -> Error {
        let Layout { columns, labels, header, .. } = &self.layout;
        let mut places = columns.iter().map(|column| column.at).chain(labels.iter().copied());
        let at = places.nth(place).unwrap_or_default();
        let named = header.as_ref().map(|header| format!(" ({:.60})", header.cell(at)));
        why.about(format!("row {}, column {}{}", row.line, at + 1, named.unwrap_or_default()))
    }
}
