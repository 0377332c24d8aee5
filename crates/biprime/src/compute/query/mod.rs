//! Queries on columns of declared types: from their words to the engine's questions, and from what
//! that opens to a table of figures.

mod chart;
mod field;
mod figure;
mod moments;
mod regression;
mod results;
mod syntax;
mod tabulate;

use std::collections::BTreeSet;

use biprime_compute::length_of;
use biprime_compute::tables::{Condition, MAX_CELL_BITS, MAX_GROUPS, Question};

pub use self::field::{Field, Kind, Scale};
pub use self::figure::Figure;
pub use self::results::{QueryResult, ResultCell};
use crate::error::{ErrorReason, Result};

/// With columns by their places among the study's.
#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    pub subject: Subject,
    pub by: Vec<usize>,
    pub filters: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub enum Subject {
    /// Of a column, or a count of rows.
    Figures(Vec<Figure>, Option<usize>),
    /// A column, and the codes at which its bins begin, and then the code after the last bin.
    Histogram(usize, Vec<u64>),
    Correlation([usize; 2]),
    /// A column, a category, and the codes of the two groups.
    Welch(usize, usize, [u64; 2]),
    /// A column, on numbers and on categories.
    Regression(usize, Vec<usize>, Vec<usize>),
}

impl Query {
    pub fn question(&self, fields: &[Field]) -> Question {
        let mut question = Question { by: self.by.clone(), ..Question::default() };
        let mut conditions = BTreeSet::from_iter(self.filters.iter().cloned());
        let mut needed = Vec::new();
        match &self.subject {
            Subject::Figures(figures, column) => {
                let parts = Vec::from_iter(figures.iter().filter_map(|figure| figure.quantile()));
                let has_sum = figures.iter().any(|figure| figure.needs_sum());
                needed.extend(column);
                question.sums.extend(column.filter(|_| has_sum));
                question.has_products = figures.iter().any(|figure| figure.needs_squares());
                question.quantiles = column.filter(|_| !parts.is_empty()).zip(Some(parts));
            }
            Subject::Histogram(column, edges) => {
                needed.push(*column);
                question.bins = Some(Condition { column: *column, edges: edges.clone() });
            }
            Subject::Correlation(pair) => {
                (question.sums, question.has_products) = (pair.into(), true)
            }
            &Subject::Welch(column, category, codes) => {
                conditions.insert(one_of(category, codes));
                question.by.push(category);
                (question.sums, question.has_products) = (vec![column], true);
            }
            Subject::Regression(column, numbers, categories) => {
                question.by.extend(categories);
                question.sums = numbers.iter().chain([column]).copied().collect();
                (question.has_products, question.pools_products) = (true, true);
            }
        }
        question.span = group_count(fields, &question.by[self.by.len()..]);
        for &column in needed.iter().chain(&question.sums).chain(&question.by) {
            conditions.insert(Condition { column, edges: vec![1] });
        }
        Question { conditions: conditions.into_iter().collect(), ..question }
    }

    /// What is opened of each group that is large enough, beside its number of rows.
    pub fn opens(&self, fields: &[Field]) -> String {
        let question = self.question(fields);
        let names = |columns: &[usize]| {
            Vec::from_iter(columns.iter().map(|&at| &*fields[at].name)).join(", ")
        };
        let mut opened = vec![match question.bins {
            Some(_) => "the count in each bin".to_owned(),
            None => "the count".to_owned(),
        }];
        match (question.sums.len(), question.has_products) {
            (0, _) => {}
            (_, false) => opened.push(format!("the sum of {}", names(&question.sums))),
            (1, _) => {
                opened.push(format!("the sum of {} and of its squares", names(&question.sums)))
            }
            _ => opened
                .push(format!("the sums of {} and of all their products", names(&question.sums))),
        }
        if let Subject::Figures(figures, Some(column)) = &self.subject {
            let quantiles = figures.iter().filter(|figure| figure.quantile().is_some());
            opened.extend(quantiles.map(|figure| format!("the {figure} of {}", names(&[*column]))));
        }
        match question.by.is_empty() {
            true => opened.join("; "),
            false => format!("for each {}: {}", names(&question.by), opened.join("; ")),
        }
    }
}

/// The engine's questions, unless they are beyond its limits. Cells are cut only if `has_least_size`.
pub fn plan(queries: &[Query], fields: &[Field], has_least_size: bool) -> Result<Vec<Question>> {
    let questions = Vec::from_iter(queries.iter().map(|query| query.question(fields)));
    for (query, question) in queries.iter().zip(&questions) {
        let bins = question.bins.as_ref().map_or(1, |bins| bins.edges.len() - 1);
        if group_count(fields, &question.by).saturating_mul(bins) > MAX_GROUPS {
            return Err(ErrorReason::OverLimit
                .error(format!("'{:.200}' has more than {MAX_GROUPS} groups", query.text)));
        }
    }
    let selections = BTreeSet::from_iter(questions.iter().map(|question| &question.conditions));
    let categories = BTreeSet::from_iter(questions.iter().flat_map(|question| &question.by));
    let category_bits: usize = categories.iter().map(|&&at| length_of(fields[at].most())).sum();
    // Two more tell which tables a row is from.
    if has_least_size && selections.len() + category_bits + 2 > MAX_CELL_BITS {
        return Err(ErrorReason::OverLimit
            .error("the queries cut the rows in too many ways to check the size of each cell")
            .hinting("use fewer columns, categories or filters"));
    }
    Ok(questions)
}

fn group_count(fields: &[Field], categories: &[usize]) -> usize {
    categories.iter().fold(1, |count, &at| count.saturating_mul(fields[at].most() as usize))
}

/// The condition that a column has one of the `codes`.
fn one_of(column: usize, codes: impl IntoIterator<Item = u64>) -> Condition {
    let mut edges = BTreeSet::new();
    for edge in BTreeSet::from_iter(codes).into_iter().flat_map(|code| [code, code + 1]) {
        if !edges.remove(&edge) {
            edges.insert(edge);
        }
    }
    Condition { column, edges: edges.into_iter().collect() }
}
