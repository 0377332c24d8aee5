//! From an owner's table to the codes of its values.

use std::collections::HashMap;

use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::Study;
use crate::compute::query::{Field, Kind, Scale};
use crate::compute::table::{self, Number, Record, Table, TableOptions, is_missing};
use crate::error::{ErrorReason, Result};

pub struct Encoded {
    /// In the order of the study's table.
    pub columns: Vec<Zeroizing<Vec<u128>>>,
    pub notices: Vec<String>,
}

impl Study {
    /// Refuses the first value that the study does not allow.
    pub(super) fn encode(
        &self,
        number: usize,
        table: Table,
        options: &TableOptions,
    ) -> Result<Encoded> {
        let fields = Vec::from_iter(self.tables[number].iter().map(|&at| &self.fields[at]));
        let (numbers, labels): (Vec<usize>, Vec<usize>) =
            (0..fields.len()).partition(|&at| fields[at].scale().is_some());
        let names =
            |places: &[usize]| Vec::from_iter(places.iter().map(|&at| fields[at].name.clone()));
        let mut options = options.clone().columns(&names(&numbers));
        options.labels = names(&labels);

        let mut columns = vec![Zeroizing::new(Vec::new()); fields.len()];
        let mut rounded = vec![0u64; fields.len()];
        let most_rows = self.most_rows();
        let mut lines_of_ids = HashMap::new();
        let shape = table::read(table, &options, |row: Record| {
            if columns[0].len() == most_rows {
                let limit = format!("this study takes at most {most_rows} rows of an owner");
                return Err((0, ErrorReason::OverLimit.error(limit)));
            }
            for (place, &at) in numbers.iter().chain(&labels).enumerate() {
                let code = match &fields[at].kind {
                    Kind::Number(scale) => row.numbers[place]
                        .map_or(Ok(0), |number| code_of_number(number, scale, &mut rounded[at])),
                    Kind::Category(_) => {
                        code_of_category(fields[at], row.labels[place - numbers.len()])
                    }
                    Kind::Id => {
                        let code = self.code_of_id(fields[at], row.labels[place - numbers.len()]);
                        match lines_of_ids.insert(code, row.line).filter(|_| code != 0) {
                            Some(line) => {
                                Err(ErrorReason::Duplicate
                                    .error(format!("row {line} has the same id")))
                            }
                            None => Ok(code),
                        }
                    }
                };
                columns[at].push(code.map_err(|why| (place, why))?);
            }
            Ok(())
        })?;

        let mut notices = shape.notices;
        for column in shape.columns {
            let name = column.name;
            notices.extend(
                column.unit.map(|unit| format!("'{name:.60}' is read without its unit, {unit}")),
            );
        }
        for (at, Field { name, kind }) in fields.iter().enumerate() {
            let missing = columns[at].iter().filter(|&&code| code == 0).count();
            match kind {
                Kind::Number(Scale { places, .. }) if rounded[at] > 0 => notices.push(format!(
                    "{} values of '{name:.60}' are rounded to {places} decimal places",
                    rounded[at]
                )),
                Kind::Category(_) | Kind::Id if missing > 0 => notices.push(format!(
                    "'{name:.60}' lacks {missing} of its {} values",
                    columns[at].len()
                )),
                _ => {}
            }
        }
        Ok(Encoded { columns, notices })
    }

    fn code_of_id(&self, field: &Field, id: &str) -> u128 {
        let hash: [u8; 32] = Sha256::new_with_prefix(self.id).chain_update(id).finalize().into();
        let code = u128::from_le_bytes(hash.as_chunks().0[0]) & field.most();
        if is_missing(id) { 0 } else { code.max(1) }
    }
}

fn code_of_number(number: Number, scale: &Scale, rounded: &mut u64) -> Result<u128> {
    let value = number.rounded(scale.places).filter(|x| (scale.least..=scale.most).contains(x));
    let is_exact = number.exactly(scale.places).is_some();
    *rounded += u64::from(!is_exact);
    let shown = || number.approximately();
    match value {
        None => Err(ErrorReason::BadTable.error(format!("{} is not {scale}", shown()))),
        Some(_) if !is_exact && scale.places == 0 => {
            Err(ErrorReason::BadTable.error(format!("{} is not a whole number", shown())))
        }
        Some(value) => Ok(scale.code(value).into()),
    }
}

/// A category may be called NA or None.
fn code_of_category(field: &Field, cell: &str) -> Result<u128> {
    field
        .code_of(cell)
        .map(u128::from)
        .or_else(|why| if is_missing(cell) { Ok(0) } else { Err(why) })
}
