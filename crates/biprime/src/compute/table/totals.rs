//! Finding rows that sum up other rows, and would be counted twice.
//!
//! Data adds up by chance too. So each row that adds up is weighed: by how many bits of chance that
//! would take, and by what else sets the row apart. A row of little weight gives only a notice.

use super::Number;
use crate::error::{Error, ErrorReason, Result};

/// Values are compared in millionths.
const PLACES: i32 = 6;
const ONE: i128 = 1_000_000;

/// The weight of a total at the end of a table, and elsewhere, where chance has more tries.
const AT_THE_END: f64 = 6.0;
const ANYWHERE: f64 = 12.0;

/// What an empty cell adds where the rows above have none, and what a word such as "total" adds.
const BLANK_CELL: f64 = 4.0;
const TELLING_WORD: f64 = 12.0;

/// What a column that does not add up takes away.
const MISFIT: f64 = 2.0;

/// Only the first so many rows with such a word are weighed for it.
const MAX_WORDED: u64 = 4;

/// Subtotals may be nested so deep.
const MAX_RUNS: usize = 6;

/// These only add weight to arithmetic: a company may be called Total, and a person Max.
const WORDS: [&str; 13] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "average",
    "mean",
    "mittelwert",
    "count",
    "headcount",
    "min",
    "max",
];

/// Figures that a stream of rows cannot check. In the last row, their name is enough.
const UNCHECKED: [&str; 5] = ["median", "std", "stdev", "deviation", "variance"];

/// One column over a run of rows.
#[derive(Clone, Default)]
struct Terms {
    sum: i128,
    /// The greatest common divisor. Round numbers add up by chance more often.
    grain: u128,
    largest: u128,
    /// The least and the greatest.
    ends: Option<(i128, i128)>,
    count: i128,
    nonzero: u64,
}

/// The rows since the top, or since a row that may be a subtotal.
#[derive(Clone)]
struct Run {
    columns: Vec<Terms>,
    /// The line and the weight of that subtotal.
    after: Option<(u64, f64)>,
}

/// What sets a row apart, other than its numbers.
#[derive(Clone, Copy, Default)]
struct Looks {
    has_blank: bool,
    has_word: bool,
}

pub struct Totals {
    /// The first has every row. The others leave out those that may be subtotals.
    runs: Vec<Run>,
    /// The first row may be the total of those below it.
    head: Option<(u64, Vec<Option<i128>>, Looks, Run)>,
    /// Which cells all rows so far have filled, apart from the first.
    always_filled: Option<Vec<bool>>,
    first_filled: Vec<bool>,
    /// The row that would be named if the table ended here, and its weight.
    last: Option<(u64, f64)>,
    /// The first row that is called a total without being one.
    misnamed: Option<u64>,
    /// In many rows, such a name is a category.
    unchecked_rows: u64,
    worded_rows: u64,
}

impl Terms {
    fn add(&mut self, value: i128) {
        self.sum = self.sum.saturating_add(value);
        self.largest = self.largest.max(value.unsigned_abs());
        self.ends =
            Some(self.ends.map_or((value, value), |(low, high)| (low.min(value), high.max(value))));
        self.count += 1;
        self.nonzero += u64::from(value != 0);
        self.grain = num_integer::gcd(self.grain, value.unsigned_abs() % self.grain.max(1));
        if self.grain == 0 {
            self.grain = value.unsigned_abs();
        }
    }

    /// The bits of chance that it would take for `value` to sum these up, if it does.
    fn surprise(&self, value: i128, looks: Looks) -> Option<f64> {
        let size = value.unsigned_abs() as f64;
        let is_marked = looks.has_blank || looks.has_word;
        if value == 0 || self.nonzero < if looks.has_word { 1 } else { 2 } {
            return None;
        }
        // A total of rounded values is off by a few of their last places.
        let unit = num_integer::gcd(self.grain, ONE as u128);
        let slack = match is_marked && (unit < ONE as u128 || size > 1e3 * ONE as f64) {
            true => unit * (self.count as u128).isqrt(),
            false => 0,
        };
        if value.abs_diff(self.sum) <= slack {
            let choices = size / (self.grain + 2 * slack) as f64;
            return Some(choices.log2() + 2.0 * (size / self.largest as f64).log2().max(0.0));
        }
        let zeros = (1..30).take_while(|&zeros| value % 10i128.pow(zeros) == 0).count() as u32;
        let is_near = |exact: i128, zeros: u32| value.abs_diff(exact) <= 10u128.pow(zeros) / 2;
        let digits = |zeros: u32| size / 10f64.powi(zeros as i32);
        if self.count > 2
            && digits(zeros) >= if is_marked { 10.0 } else { 100.0 }
            && is_near(self.sum, zeros)
        {
            return Some(digits(zeros).log2());
        }
        let zeros = zeros.min(PLACES as u32);
        let is_finer = !value.unsigned_abs().is_multiple_of(self.grain);
        let may_be_mean = looks.has_word || (is_finer && self.count > 2 && digits(zeros) > 1e4);
        let is_end = self.ends.is_some_and(|(low, high)| value == low || value == high);
        if may_be_mean && is_near(self.sum / self.count, zeros) {
            Some(digits(zeros).log2() / 2.0)
        } else {
            // The least, the greatest or the count, which data repeats often.
            let is_figure =
                looks.has_word && self.count > 2 && (is_end || value == self.count * ONE);
            is_figure.then_some(AT_THE_END - TELLING_WORD)
        }
    }
}

impl Run {
    fn new(columns: usize, after: Option<(u64, f64)>) -> Self {
        Self { columns: vec![Terms::default(); columns], after }
    }

    fn add(&mut self, values: &[Option<i128>]) {
        for (terms, value) in self.columns.iter_mut().zip(values) {
            value.iter().for_each(|&value| terms.add(value));
        }
    }

    /// Of the evidence that a row with these `values` sums this run up, if there is any.
    fn weight(&self, values: &[Option<i128>], looks: Looks) -> Option<f64> {
        let (mut weight, mut misfits) = (None, 0.0);
        for (terms, value) in self.columns.iter().zip(values) {
            match value.map(|value| terms.surprise(value, looks)) {
                Some(Some(bits)) => *weight.get_or_insert(0.0) += bits,
                Some(None) => misfits += MISFIT,
                None => {}
            }
        }
        let by_looks = match looks {
            Looks { has_word: true, .. } => TELLING_WORD + misfits,
            Looks { has_blank: true, .. } => BLANK_CELL,
            _ => 0.0,
        };
        Some(weight? - misfits + by_looks)
    }
}

impl Totals {
    pub fn new(columns: usize) -> Self {
        Self {
            runs: vec![Run::new(columns, None)],
            head: None,
            always_filled: None,
            first_filled: Vec::new(),
            last: None,
            misnamed: None,
            unchecked_rows: 0,
            worded_rows: 0,
        }
    }

    /// Takes the next row, and refuses it if it is surely a total.
    pub fn watch(&mut self, line: u64, cells: &[String], numbers: &[Option<Number>]) -> Result<()> {
        let values = Vec::from_iter(numbers.iter().map(|number| (*number)?.rounded(PLACES)));
        let looks = self.looks(cells);
        let weights = self.runs.iter().filter_map(|run| {
            let own = run.weight(&values, looks)?;
            // One subtotal may be chance, and a second is not.
            Some(run.after.map_or((line, own), |(first, weight)| (first, own + weight)))
        });
        self.last = weights.max_by(|one, other| one.1.total_cmp(&other.1));
        let is_unchecked = has_any(cells, &UNCHECKED);
        self.unchecked_rows += u64::from(is_unchecked);
        if self.last.is_none()
            && ((is_unchecked && self.unchecked_rows <= 2) || (looks.has_word && looks.has_blank))
        {
            self.last = Some((line, AT_THE_END));
        } else if looks.has_word && self.last.is_none() {
            self.misnamed.get_or_insert(line);
        }
        match self.last {
            Some((line, weight)) if weight >= ANYWHERE => return Err(refusal(line)),
            Some((line, weight)) if weight >= AT_THE_END => {
                if self.runs.len() == 1 {
                    self.runs.push(self.runs[0].clone());
                } else if self.runs.len() == MAX_RUNS {
                    self.runs.remove(2);
                }
                self.runs[0].add(&values);
                self.runs.push(Run::new(values.len(), Some((line, weight))));
            }
            _ => self.runs.iter_mut().for_each(|run| run.add(&values)),
        }
        self.watch_head(line, values, looks)
    }

    /// Refuses a total at either end. Returns notices of rows that were read as data in doubt.
    pub fn finish(self) -> Result<Vec<String>> {
        let adds_up = match self.last {
            Some((line, weight)) if weight >= AT_THE_END => return Err(refusal(line)),
            last => last.map(|(line, _)| {
                format!("row {line} equals the sum of other rows, and is read as data all the same")
            }),
        };
        let misnamed = self.misnamed.map(|line| {
            format!("row {line} is named like a total, but does not add up, and is read as data")
        });
        Ok(adds_up.into_iter().chain(misnamed).collect())
    }

    fn watch_head(&mut self, line: u64, values: Vec<Option<i128>>, looks: Looks) -> Result<()> {
        let Some((first, own, first_looks, below)) = &mut self.head else {
            let below = Run::new(values.len(), None);
            self.head = Some((line, values, looks, below));
            return Ok(());
        };
        below.add(&values);
        let filled = self.always_filled.as_deref().unwrap_or_default();
        let has_blank =
            (0..filled.len()).any(|at| filled[at] && self.first_filled.get(at) != Some(&true));
        // A company that is called Total may earn what the next one does.
        let has_word = first_looks.has_word && below.columns.iter().any(|terms| terms.count > 1);
        match below.weight(own, Looks { has_blank, has_word }) {
            Some(weight) if weight >= ANYWHERE => return Err(refusal(*first)),
            Some(weight) if self.last.is_none() => self.last = Some((*first, weight)),
            _ => {}
        }
        Ok(())
    }

    fn looks(&mut self, cells: &[String]) -> Looks {
        let is_filled = |at: usize| cells.get(at).is_some_and(|cell| !cell.is_empty());
        // A word that many rows have, as a rating of "average", tells nothing.
        let has_word = has_any(cells, &WORDS);
        self.worded_rows += u64::from(has_word);
        let has_word = has_word && self.worded_rows <= MAX_WORDED;
        let own = || Vec::from_iter((0..cells.len()).map(is_filled));
        if self.head.is_none() {
            self.first_filled = own();
            return Looks { has_blank: false, has_word };
        }
        let mut has_blank = false;
        for (at, always) in self.always_filled.get_or_insert_with(own).iter_mut().enumerate() {
            has_blank |= *always && !is_filled(at);
            *always &= is_filled(at);
        }
        Looks { has_blank, has_word }
    }
}

fn has_any(cells: &[String], words: &[&str]) -> bool {
    let mut all = cells.iter().flat_map(|cell| cell.split([' ', ':', '-', '.']));
    all.any(|word| words.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

fn refusal(line: u64) -> Error {
    ErrorReason::Ambiguous
        .error(format!("row {line} sums up other rows: it may be their total, or data"))
        .hinting("remove the totals, or say that there are none[no_totals]")
}
