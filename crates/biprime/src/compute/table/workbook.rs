//! From a spreadsheet's file to rows of cells.

use std::io::Cursor;

use calamine::{Data, Range, Reader, SheetVisible, Sheets, open_workbook_auto_from_rs};

use super::is_same_name;
use super::rows::Row;
use crate::error::{Error, ErrorReason, Result};

pub const MAX_BYTES: u64 = 256 << 20;

/// xlsx and ods are ZIP archives, and xls is a compound file.
pub fn is_workbook(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0")
}

/// The sheet that is `wanted`, or else the only visible one that is not empty.
pub fn sheet(bytes: &[u8], wanted: Option<&str>) -> Result<Range<Data>> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(ErrorReason::OverLimit
            .error(format!("a workbook has at most {} MiB", MAX_BYTES >> 20))
            .hinting("save the table as CSV"));
    }
    let mut workbook = open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let all = workbook.sheets_metadata().to_vec();
    let names = Vec::from_iter(all.iter().map(|sheet| &*sheet.name)).join(", ");
    if let Some(wanted) = wanted {
        let found =
            all.iter().find(|sheet| is_same_name(&sheet.name, wanted)).ok_or_else(|| {
                ErrorReason::BadTable
                    .error(format!("there is no sheet '{wanted:.60}', only: {names:.300}"))
            })?;
        return cells_of(&mut workbook, &found.name);
    }
    let mut only = Range::empty();
    for sheet in all.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let cells = cells_of(&mut workbook, &sheet.name)?;
        if cells.used_cells().next().is_none() {
            continue;
        } else if !only.is_empty() {
            return Err(ErrorReason::Ambiguous
                .error(format!("the table may be on any of these sheets: {names:.300}"))
                .hinting("choose one[sheet]"));
        }
        only = cells;
    }
    Ok(only)
}

/// A program may save a formula without its value, which would pass for a missing one.
fn cells_of(workbook: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Range<Data>> {
    let cells = workbook.worksheet_range(name).map_err(unreadable)?;
    let formulas = workbook.worksheet_formula(name).unwrap_or_default();
    let (top, left) = formulas.start().unwrap_or_default();
    let mut places = formulas.used_cells().map(|(row, at, _)| (top + row as u32, left + at as u32));
    match places.find(|&place| cells.get_value(place).is_none_or(|value| *value == Data::Empty)) {
        Some((row, column)) => Err(ErrorReason::BadTable
            .error(format!("row {}, column {}: a formula has no value", row + 1, column + 1))
            .hinting("open the workbook in a spreadsheet program, and save it")),
        None => Ok(cells),
    }
}

pub fn rows(sheet: &Range<Data>) -> impl Iterator<Item = Row> {
    let first = u64::from(sheet.start().map_or(0, |(row, _)| row)) + 1;
    let row = |(cells, line): (&[Data], u64)| Row::new(line, cells.iter().map(spelled).collect());
    sheet.rows().zip(first..).map(row).filter(|row| !row.cells.is_empty())
}

/// As text that can be read in one way only.
fn spelled(cell: &Data) -> String {
    match cell {
        Data::Float(number) => {
            // A spreadsheet shows 15 digits. Those beyond them are errors of rounding.
            let shown = format!("{number:.14e}").parse::<f64>().unwrap_or(*number).to_string();
            let may_be_thousands = shown.split_once('.').is_some_and(|(_, rest)| rest.len() == 3);
            if may_be_thousands { shown + "0" } else { shown }
        }
        // It is stored as a number of days, which must not pass for an amount.
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            match (hour, minute, second) {
                (0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
                _ => format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
            }
        }
        other => other.to_string().trim().to_owned(),
    }
}

fn unreadable(cause: calamine::Error) -> Error {
    ErrorReason::BadTable
        .error(format!("this is no workbook that can be read: {:.200}", cause.to_string()))
        .hinting("save the table as CSV, or as xlsx without a password")
}
