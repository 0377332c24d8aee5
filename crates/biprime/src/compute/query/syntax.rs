//! The words of a query. `docs/study.md` has the grammar.

use std::collections::BTreeSet;

use biprime_compute::tables::Condition;

use super::{Field, Figure, Kind, Query, Scale, Subject, one_of};
use crate::compute::table::{Number, is_same_name};
use crate::error::{Error, ErrorReason, Result};

const MAX_BINS: u64 = 100;
const MAX_TERMS: usize = 40;
const SIGNS: [&str; 8] = [",", "<=", ">=", "!=", "==", "<", ">", "="];

/// A word, a sign, or what stood in quotes.
struct Token<'a> {
    text: &'a str,
    is_quoted: bool,
}

struct Parser<'a> {
    /// The next is last.
    tokens: Vec<Token<'a>>,
    fields: &'a [Field],
}

impl Query {
    pub fn parse(text: &str, fields: &[Field]) -> Result<Self> {
        let parsed = tokens(text).and_then(|tokens| Parser { tokens, fields }.query(text));
        parsed.map_err(|error| error.about(format!("the query '{text:.200}'")))
    }
}

fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let is_quoted = matches!(first, '"' | '\'');
        let (text, after) = if is_quoted {
            rest[1..].split_once(first).ok_or_else(|| invalid("a quote is not closed"))?
        } else if let Some(sign) = SIGNS.iter().find(|sign| rest.starts_with(**sign)) {
            rest.split_at(sign.len())
        } else {
            let ends = |&(at, c): &(usize, char)| {
                c.is_whitespace() || SIGNS.iter().any(|sign| rest[at..].starts_with(sign))
            };
            rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at))
        };
        tokens.push(Token { text, is_quoted });
        rest = after.trim_start();
    }
    tokens.reverse();
    Ok(tokens)
}

impl<'a> Parser<'a> {
    fn query(mut self, text: &str) -> Result<Query> {
        let subject = self.subject()?;
        let mut query =
            Query { text: text.trim().into(), subject, by: Vec::new(), filters: Vec::new() };
        while let Some(next) = self.tokens.last().map(|token| token.text) {
            if query.by.is_empty() && self.takes("by") {
                query.by = self.list(Self::category)?;
            } else if self.takes(if query.filters.is_empty() { "where" } else { "and" }) {
                query.filters.push(self.filter()?);
            } else {
                return Err(invalid(format!("'by' or 'where' is due, and not '{next:.60}'")));
            }
        }
        let question = query.question(self.fields);
        if [&question.by, &question.sums]
            .iter()
            .any(|all| BTreeSet::from_iter(*all).len() < all.len())
        {
            return Err(invalid("it names a column twice"));
        }
        let headings = query.headings(self.fields);
        match headings.iter().enumerate().find(|(at, name)| headings[..*at].contains(name)) {
            Some((_, name)) => Err(invalid(format!("the category '{name}' has a figure's name"))),
            None => Ok(query),
        }
    }

    fn subject(&mut self) -> Result<Subject> {
        if self.takes("histogram") {
            self.histogram()
        } else if self.takes("correlation") {
            let pair = self.list(|parser| Ok(parser.numbers()?.0))?.try_into();
            pair.map(Subject::Correlation).map_err(|_| invalid("a correlation is of two columns"))
        } else if self.takes("t-test") {
            self.welch()
        } else if self.takes("regression") {
            self.regression()
        } else {
            let figures = Figure::list(&self.list(|parser| parser.word("a figure"))?)?;
            let has_column = !(self.tokens.is_empty() || self.sees("by") || self.sees("where"));
            let column = match figures[..] {
                [Figure::Count] => has_column.then(|| self.column()).transpose()?,
                _ if !has_column => return Err(invalid("it names no column")),
                _ => Some(self.numbers()?.0),
            };
            Ok(Subject::Figures(figures, column))
        }
    }

    fn histogram(&mut self) -> Result<Subject> {
        let (column, scale) = self.numbers()?;
        let wrong = || invalid(format!("it takes 1 to {MAX_BINS} bins, whose edges rise {scale}"));
        let mut edges = if self.takes("edges") {
            self.list(|parser| parser.value(scale))?
        } else {
            let count = match self.takes("bins") {
                true => self.word("a number")?.parse().map_err(|_| wrong())?,
                false => 10,
            };
            if !(1..=MAX_BINS).contains(&count) {
                return Err(wrong());
            }
            let span = scale.code(scale.most) - 1;
            let edge = |at: u64| scale.least + i128::from((span * at).div_ceil(count));
            (0..=count).map(edge).collect()
        };
        let is_inside = edges.iter().all(|edge| (scale.least..=scale.most).contains(edge));
        let rises = edges.is_sorted_by(|lower, higher| lower < higher);
        if !(is_inside && rises && (2..=MAX_BINS as usize + 1).contains(&edges.len())) {
            return Err(wrong());
        }
        // The last bin includes its end, as NumPy's does.
        edges.last_mut().into_iter().for_each(|end| *end += 1);
        Ok(Subject::Histogram(column, edges.into_iter().map(|edge| scale.code(edge)).collect()))
    }

    fn welch(&mut self) -> Result<Subject> {
        let (column, _) = self.numbers()?;
        self.expect("between")?;
        let category = self.category()?;
        let codes = match self.takes("=") {
            true => self.codes(category)?,
            false => (1..=self.fields[category].most() as u64).collect(),
        };
        match codes[..] {
            [one, other] if one != other => Ok(Subject::Welch(column, category, [one, other])),
            _ => Err(invalid("name the two groups, as in 't-test salary between gender = F,M'")),
        }
    }

    fn regression(&mut self) -> Result<Subject> {
        let (column, _) = self.numbers()?;
        self.expect("on")?;
        let (categories, numbers): (Vec<usize>, _) = self
            .list(Self::column)?
            .into_iter()
            .partition(|&at| matches!(self.fields[at].kind, Kind::Category(_)));
        let dummies: usize =
            categories.iter().map(|&at| self.fields[at].categories().len() - 1).sum();
        if numbers.iter().any(|&at| self.fields[at].scale().is_none()) {
            Err(invalid("an id explains nothing"))
        } else if numbers.len() + dummies > MAX_TERMS {
            Err(ErrorReason::OverLimit.error(format!("a regression has at most {MAX_TERMS} terms")))
        } else {
            Ok(Subject::Regression(column, numbers, categories))
        }
    }

    fn filter(&mut self) -> Result<Condition> {
        let column = self.column()?;
        let field = &self.fields[column];
        let sign = self.word("a comparison")?;
        let codes = match (&field.kind, sign) {
            (Kind::Category(_), "=" | "==" | "!=") => self.codes(column)?,
            (&Kind::Number(scale), "=" | "==" | "!=") => {
                let values = self.list(|parser| parser.value(scale))?.into_iter();
                let possible = values.filter(|value| (scale.least..=scale.most).contains(value));
                possible.map(|value| scale.code(value)).collect()
            }
            (&Kind::Number(scale), "<" | "<=" | ">" | ">=") => {
                let value = self.value(scale)?.saturating_add(matches!(sign, "<=" | ">").into());
                let edge = scale.code(value).max(1);
                let edges = if sign.starts_with('<') { vec![1, edge] } else { vec![edge] };
                return Ok(Condition { column, edges });
            }
            _ => {
                return Err(invalid(format!(
                    "'{:.60}' cannot be compared by '{sign:.60}'",
                    field.name
                )));
            }
        };
        let mut condition = one_of(column, codes);
        if sign == "!=" {
            condition.edges.insert(0, 1);
        }
        Ok(condition)
    }

    fn codes(&mut self, category: usize) -> Result<Vec<u64>> {
        self.list(|parser| parser.fields[category].code_of(parser.word("a category")?))
    }

    fn value(&mut self, scale: Scale) -> Result<i128> {
        let word = self.word("a number")?;
        Number::plain(word).and_then(|number| number.exactly(scale.places)).ok_or_else(|| {
            invalid(format!(
                "'{word:.60}' is no number with at most {} decimal places",
                scale.places
            ))
        })
    }

    fn numbers(&mut self) -> Result<(usize, Scale)> {
        let column = self.column()?;
        let Field { name, .. } = &self.fields[column];
        let scale = self.fields[column].scale();
        Ok((column, scale.ok_or_else(|| invalid(format!("'{name:.60}' does not hold numbers")))?))
    }

    fn category(&mut self) -> Result<usize> {
        let column = self.column()?;
        match &self.fields[column] {
            Field { kind: Kind::Category(_), .. } => Ok(column),
            Field { name, .. } => Err(invalid(format!("'{name:.60}' is no list of categories"))),
        }
    }

    fn column(&mut self) -> Result<usize> {
        let name = self.word("a column")?;
        self.fields.iter().position(|field| is_same_name(&field.name, name)).ok_or_else(|| {
            let all = Vec::from_iter(self.fields.iter().map(|field| &*field.name)).join(", ");
            invalid(format!(
                "there is no column '{name:.60}', only: {all:.300}. A name with a blank needs quotes"
            ))
        })
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.takes(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn word(&mut self, what: &str) -> Result<&'a str> {
        let token =
            self.tokens.pop().ok_or_else(|| invalid(format!("it ends where {what} is due")))?;
        Ok(token.text)
    }

    fn sees(&self, keyword: &str) -> bool {
        self.tokens
            .last()
            .is_some_and(|next| !next.is_quoted && next.text.eq_ignore_ascii_case(keyword))
    }

    fn takes(&mut self, keyword: &str) -> bool {
        self.sees(keyword) && self.tokens.pop().is_some()
    }

    fn expect(&mut self, keyword: &str) -> Result<()> {
        self.takes(keyword).then_some(()).ok_or_else(|| invalid(format!("'{keyword}' is due")))
    }
}

fn invalid(message: impl std::fmt::Display) -> Error {
    ErrorReason::InvalidInput.error(message)
}
