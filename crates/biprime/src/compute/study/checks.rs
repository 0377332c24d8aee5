//! What makes a study's fields a study.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::{Owner, Study, StudyFields, TableFields};
use crate::compute::expect_three;
use crate::compute::query::{self, Field, Kind, Query};
use crate::compute::table::is_same_name;
use crate::error::{ErrorReason, Result};
use crate::party::card::CardFields;
use crate::party::{Card, Group};
use crate::storage::document::{self, Document};

const MAX_OWNERS: usize = 2000;
const MAX_COLUMNS: usize = 64;
const MAX_QUERIES: usize = 64;
const MAX_LEAST_ROWS: usize = 1_000_000;

impl Study {
    pub(super) fn from_fields(mut stored: StudyFields) -> Result<Self> {
        let cards = |all: &[CardFields]| -> Result<Vec<Card>> {
            all.iter().cloned().map(Card::from_fields).collect()
        };
        let servers = Group::new(cards(&stored.servers)?)?;
        expect_three(servers.cards().len(), 0)?;
        let (fields, tables) = columns_of(&stored.tables)?;
        let mut owners = Vec::new();
        for (table, given) in stored.tables.iter().enumerate() {
            expect_within("a table's owners", given.owners.len(), MAX_OWNERS)?;
            owners.extend(cards(&given.owners)?.into_iter().map(|card| Owner { card, table }));
        }
        expect_distinct(&owners)?;

        let limits = stored.limits;
        let most_owners = stored.tables.iter().map(|table| table.owners.len()).fold(0, usize::max);
        expect_within("the least number of rows", limits.least_rows, MAX_LEAST_ROWS)?;
        expect_within("the least number of owners", limits.least_owners, most_owners)?;
        expect_within("the queries", stored.queries.len(), MAX_QUERIES)?;
        let queries = stored.queries.iter().map(|text| Query::parse(text, &fields));
        let queries = queries.collect::<Result<Vec<_>>>()?;
        let questions =
            query::plan(&queries, &fields, limits.least_rows * limits.least_owners > 1)?;

        let bytes = stored.to_json().to_vec();
        document::expect_small(StudyFields::KIND, &bytes)?;
        stored.servers.iter_mut().for_each(|server| server.address = None);
        let id = Sha256::new_with_prefix("biprime study, version 1\n");
        let id = id.chain_update(document::checksum(&stored)).finalize().into();
        let study =
            Self { stored: bytes, id, servers, owners, fields, tables, queries, questions, limits };
        expect_within(
            "the multiple to which rows are padded",
            limits.pad_rows,
            study.max_rows() / study.owners.len(),
        )?;
        expect_within(
            "the most rows of an owner",
            limits.most_rows.unwrap_or(1),
            study.max_rows(),
        )?;
        Ok(study)
    }
}

/// All columns, with the id once, and the places of each table's.
fn columns_of(given: &[TableFields]) -> Result<(Vec<Field>, Vec<Vec<usize>>)> {
    expect_within("the tables", given.len(), 2)?;
    let (mut fields, mut tables) = (Vec::<Field>::new(), Vec::new());
    let is_id = |field: &Field| matches!(field.kind, Kind::Id);
    for table in given {
        expect_within("a table's columns", table.columns.len(), MAX_COLUMNS)?;
        let id = fields.iter().position(is_id);
        let mut places = Vec::from_iter(id);
        for column in &table.columns {
            let field = Field::parse(column)?;
            match fields.iter().position(|other| is_same_name(&other.name, &field.name)) {
                Some(known) if Some(known) == id && is_id(&field) => {}
                Some(_) => {
                    return Err(ErrorReason::Duplicate
                        .error(format!("two columns are called '{:.60}'", field.name)));
                }
                None => {
                    places.push(fields.len());
                    fields.push(field);
                }
            }
        }
        tables.push(places);
    }
    let ids = fields.iter().filter(|field| is_id(field)).count();
    if ids + 1 != tables.len() || (ids == 1 && !tables[0].iter().any(|&at| is_id(&fields[at]))) {
        return Err(ErrorReason::InvalidInput.error(
            "a study has one table and no id, or two tables and one column such as 'person:id' in the first",
        ));
    }
    Ok((fields, tables))
}

fn expect_distinct(owners: &[Owner]) -> Result<()> {
    let (mut keys, mut names) = (BTreeSet::new(), BTreeSet::new());
    for Owner { card, .. } in owners {
        if !(keys.insert(card.public_key()) && names.insert(card.name().to_lowercase())) {
            return Err(ErrorReason::Duplicate
                .error(format!("{} has the key or the name of another owner", card.name())));
        }
    }
    Ok(())
}

fn expect_within(what: &str, number: usize, most: usize) -> Result<()> {
    let beyond =
        || ErrorReason::OverLimit.error(format!("{what} must be 1 to {most}, not {number}"));
    (1..=most).contains(&number).then_some(()).ok_or_else(beyond)
}
