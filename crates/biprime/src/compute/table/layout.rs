//! Which columns of a table are read, and how.

use super::number::{Format, is_missing, is_money, is_number, is_text};
use super::reading::Reading;
use super::rows::Row;
use super::{MAX_COLUMNS, TableOptions, is_same_name};
use crate::error::{ErrorReason, Result};

/// The last word in the name of a column whose numbers are no amounts.
const CODE_NAMES: [&str; 8] = ["id", "no", "nr", "number", "code", "zip", "postcode", "key"];

pub struct Layout {
    pub delimiter: u8,
    pub width: usize,
    pub header: Option<Row>,
    /// The first row of data.
    pub first_line: u64,
    pub columns: Vec<Chosen>,
    /// Where the columns stand that are read as text.
    pub labels: Vec<usize>,
    /// The columns that are not read, as a notice names them.
    pub left_out: Vec<String>,
    pub notices: Vec<String>,
}

/// A column that is read as numbers.
pub struct Chosen {
    pub at: usize,
    pub name: String,
    pub format: Format,
    /// It was empty in the first rows, and its first value will decide.
    pub is_tentative: bool,
}

impl Layout {
    pub fn of(reading: &Reading, mut notices: Vec<String>, options: &TableOptions) -> Result<Self> {
        let header = reading.header().filter(|_| options.header != Some(false));
        let data = &reading.rows[reading.start..];
        let width = header.map_or(0, |header| header.cells.len()).max(reading.is_numeric.len());
        let name = |at: usize| header.map_or((at + 1).to_string(), |row| row.cell(at).to_owned());
        let names: Vec<String> = (0..width).map(name).collect();
        let cells = |at: usize| data.iter().map(move |row| row.cell(at));
        let find_all = |wanted: &[String]| {
            wanted.iter().map(|wanted| find(&names, wanted)).collect::<Result<Vec<usize>>>()
        };

        let labels = find_all(&options.labels)?;
        let (chosen, left): (Vec<usize>, Vec<usize>) = match &options.columns {
            Some(wanted) => (find_all(wanted)?, Vec::new()),
            None => (0..width).filter(|at| !labels.contains(at)).partition(|&at| {
                let is_numeric = reading.is_numeric.get(at) == Some(&true);
                !names[at].is_empty() && holds_amounts(&names[at], is_numeric, cells(at))
            }),
        };
        if chosen.len() > MAX_COLUMNS || chosen.len() + labels.len() == 0 {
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

        let shown = Vec::from_iter((0..width).map(|at| shown_mark(cells(at))));
        // Where commas part the cells they are seldom the mark. Another column can only raise doubt.
        let usual = (reading.delimiter == b',' && !shown.contains(&Some(','))).then_some('.');
        let mut columns = Vec::new();
        for at in chosen {
            // Money seldom has three decimals.
            let usual =
                usual.filter(|_| !cells(at).any(|cell| cell.contains('.') && is_money(cell)));
            let mut format = Format::default();
            format.mark = shown[at].or(options.decimal).or(usual);
            if shown[at].or(options.decimal).is_none()
                && usual.is_some()
                && let Some(cell) = cells(at).find(|cell| cell.contains(',') && is_number(cell))
            {
                notices.push(format!("the comma in '{cell:.60}' is read as parting thousands"));
            }
            let is_tentative = options.columns.is_none() && cells(at).all(is_missing);
            columns.push(Chosen { at, name: names[at].clone(), format, is_tentative });
        }
        let described = |at: usize| match names[at].is_empty() {
            true => format!("number {}", at + 1),
            false => format!("'{:.60}'", names[at]),
        };
        Ok(Self {
            delimiter: reading.delimiter,
            width,
            header: header.cloned(),
            first_line: data[0].line,
            columns,
            labels,
            left_out: left.into_iter().map(described).collect(),
            notices,
        })
    }
}

/// The decimal mark of the first of `cells` that can have only one.
fn shown_mark<'a>(mut cells: impl Iterator<Item = &'a str>) -> Option<char> {
    cells.find_map(|cell| {
        let mut format = Format::default();
        format.read(cell).ok().and(format.mark)
    })
}

/// Whether a column is read, or refused for its text, rather than left out.
fn holds_amounts<'a>(
    name: &str,
    is_numeric: bool,
    cells: impl Iterator<Item = &'a str> + Clone,
) -> bool {
    let mut texts = cells.clone().filter(|cell| is_text(cell));
    let mut numbers = cells.filter(|cell| is_number(cell));
    let Some(first) = texts.clone().next() else { return true };
    let is_code = |cell: &str| {
        cell.starts_with(char::is_alphabetic)
            && cell.contains(|c: char| c.is_ascii_digit())
            && cell.chars().all(|c| c.is_alphanumeric() || "-_/".contains(c))
    };
    let last_word = name.rsplit(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    let is_named_a_code =
        last_word.is_some_and(|word| CODE_NAMES.iter().any(|code| code.eq_ignore_ascii_case(word)));
    let are_whole = numbers.clone().all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
    if are_whole && (is_named_a_code || texts.clone().all(is_code)) {
        return false;
    }
    // One word over and over among numbers stands for a missing value.
    is_numeric || (numbers.next().is_some() && texts.all(|text| text == first))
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
