//! Which columns of a table are read, and how.

use super::reading::Reading;
use super::{MAX_COLUMNS, Number, Shape, TableOptions, is_same_name};
use crate::error::{ErrorReason, Result};

pub struct Layout {
    pub delimiter: u8,
    pub decimal: Option<char>,
    pub width: usize,
    /// The first row of data.
    pub first_line: u64,
    /// Where the columns of `shape` stand.
    pub chosen: Vec<usize>,
    pub shape: Shape,
}

impl Layout {
    /// There is none if the table has no rows of data.
    pub fn of(sample: &[u8], is_whole: bool, options: &TableOptions) -> Result<Option<Self>> {
        let end =
            if is_whole { None } else { sample.iter().rposition(|byte| b"\r\n".contains(byte)) };
        let sample = &sample[..end.unwrap_or(sample.len())];
        let Some((reading, mut notices)) = Reading::best(sample, options)? else { return Ok(None) };
        let Reading { delimiter, rows, is_numeric, start } = &reading;
        let header = reading.header().filter(|_| options.header != Some(false));
        let data = &rows[*start..];

        let width =
            header.map_or(is_numeric.len(), |header| header.cells.len().max(is_numeric.len()));
        let name = |at: usize| {
            header.map_or((at + 1).to_string(), |header| {
                header.cells.get(at).cloned().unwrap_or_default()
            })
        };
        let names: Vec<String> = (0..width).map(name).collect();
        let chosen: Vec<usize> = match &options.columns {
            Some(wanted) => {
                wanted.iter().map(|wanted| find(&names, wanted)).collect::<Result<_>>()?
            }
            None => {
                let is_taken =
                    |&at: &usize| is_numeric.get(at) == Some(&true) && !names[at].is_empty();
                let (taken, left): (Vec<usize>, Vec<usize>) = (0..width).partition(is_taken);
                let described = |&at: &usize| {
                    if names[at].is_empty() {
                        format!("number {}", at + 1)
                    } else {
                        format!("'{:.60}'", names[at])
                    }
                };
                let left: Vec<String> = left.iter().map(described).collect();
                notices.extend((!left.is_empty()).then(|| {
                    format!(
                        "columns that are not numbers, or have no name, are left out: {}",
                        left.join(", ")
                    )
                }));
                taken
            }
        };
        if !(1..=MAX_COLUMNS).contains(&chosen.len()) {
            return Err(ErrorReason::BadTable.error(format!(
                "1 to {MAX_COLUMNS} columns of numbers can be read, not {}",
                chosen.len()
            )));
        }

        for (place, &at) in chosen.iter().enumerate() {
            find(&names, &names[at])?;
            if chosen[..place].contains(&at) {
                return Err(ErrorReason::Duplicate
                    .error(format!("the choice of columns names '{:.60}' twice", names[at]))
                    .hinting("name each once[columns]"));
            }
        }

        // Where commas part the cells, a point is the mark unless a cell shows otherwise.
        let mut decimal = options.decimal;
        let cells =
            || data.iter().flat_map(|row| chosen.iter().filter_map(|&at| row.cells.get(at)));
        cells().for_each(|cell| _ = Number::read(cell, &mut decimal));
        let decimal = decimal
            .or((*delimiter == b',' && cells().all(|cell| !cell.contains(','))).then_some('.'));
        let columns = chosen.iter().map(|&at| names[at].clone()).collect();
        let shape = Shape { columns, has_header: header.is_some(), notices };
        Ok(Some(Self {
            delimiter: *delimiter,
            decimal,
            width,
            first_line: data[0].line,
            chosen,
            shape,
        }))
    }
}

fn find(names: &[String], wanted: &str) -> Result<usize> {
    let places: Vec<usize> =
        (0..names.len()).filter(|&at| is_same_name(&names[at], wanted)).collect();
    match places[..] {
        [at] => Ok(at),
        [] => Err(ErrorReason::BadTable
            .error(format!("there is no column '{wanted:.60}', only: {:.300}", names.join(", ")))),
        [first, second, ..] => Err(ErrorReason::Ambiguous.error(format!(
            "columns {} and {} are both called '{wanted:.60}'",
            first + 1,
            second + 1
        ))),
    }
}
