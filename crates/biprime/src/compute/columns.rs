//! Agreeing on the columns. Each party tells the others the names and units of its own, if it has any row.

use biprime_session::{Error, ErrorKind, Result, Session};

use super::analysis::exchange_json;
use super::table::{Column, MAX_COLUMNS, Shape, is_proportion, is_same_name, is_same_unit};
use crate::error::ErrorReason;

pub struct Columns {
    /// In the order of the first party that has values in each.
    pub names: Vec<String>,
    /// Where each stands in this party's table, if that has rows.
    pub own_places: Vec<usize>,
    /// How many parties have rows.
    pub contributors: usize,
}

pub async fn agree(session: &Session, own: &Shape) -> Result<Columns> {
    // Only whether a column has values is told, and not how many.
    let told =
        |column: &Column| Some(Column { values: Some(column.values?.min(1)), ..column.clone() });
    let message = (!own.is_unreadable).then(|| Vec::from_iter(own.columns.iter().filter_map(told)));
    let is_short =
        |list: &Option<Vec<Column>>| list.as_ref().is_none_or(|list| list.len() <= MAX_COLUMNS);
    let mut tables = Vec::new();
    for (party, list) in session.parties().zip(exchange_json(session, message, is_short).await?) {
        let name = session.name(party);
        let list = list.ok_or_else(|| {
            refusal(format!("{name} cannot read its own table, and must mend it first"))
        })?;
        tables.extend((!list.is_empty()).then_some((name, list)));
    }
    let mut names: Vec<String> = Vec::new();
    for (one, columns) in &tables {
        for column in columns.iter().filter(|column| column.has_values()) {
            for (other, others) in &tables {
                let found = others.iter().find(|other| is_same_name(&other.name, &column.name));
                let found = found.ok_or_else(|| {
                    disagreement(format!(
                        "{one} has numbers in a column '{:.60}', and {other} has not. {one} has: {}. {other} has: {}",
                        column.name,
                        listed(columns),
                        listed(others)
                    ))
                })?;
                expect_one_unit([(one, column), (other, found)])?;
            }
            if !names.iter().any(|name| is_same_name(name, &column.name)) {
                names.push(column.name.clone());
            }
        }
    }
    if names.is_empty() {
        return Err(refusal("no party has any row with a number"));
    }
    let place =
        |name: &String| own.columns.iter().position(|column| is_same_name(&column.name, name));
    Ok(Columns {
        own_places: names.iter().filter_map(place).collect(),
        names,
        contributors: tables.len(),
    })
}

/// What all parties can see to be impossible.
pub fn refusal(message: impl Into<String>) -> Error {
    ErrorReason::InvalidInput.error(message.into()).into_session(ErrorKind::Disagreed)
}

fn disagreement(difference: String) -> Error {
    ErrorReason::Disagreement
        .error(difference)
        .hinting("write the columns alike, or choose some[columns]")
        .into_session(ErrorKind::Disagreed)
}

fn listed(columns: &[Column]) -> String {
    let names = columns.iter().filter(|column| column.has_values()).map(|column| &*column.name);
    format!("{:.2000}", Vec::from_iter(names).join(", "))
}

/// Amounts without a currency go with any. Numbers without a percent sign could be fractions.
fn expect_one_unit([(one, column), (other, found)]: [(&str, &Column); 2]) -> Result<()> {
    let Some(unit) = column.unit.as_deref() else { return Ok(()) };
    match found.unit.as_deref() {
        Some(others) if is_same_unit(unit, others) => Ok(()),
        None if !is_proportion(unit) || !found.has_values() => Ok(()),
        others => Err(disagreement(format!(
            "{one} has '{:.60}' in {unit:.10}, and {other} in {:.20}",
            column.name,
            others.unwrap_or("plain numbers")
        ))),
    }
}
