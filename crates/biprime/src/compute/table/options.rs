//! What a user can say about a table.

use encoding_rs::Encoding;

use crate::error::{ErrorReason, Result};

/// What to read of a table. Whatever is not given is told from the file.
#[derive(Clone, Default, Debug)]
pub struct TableOptions {
    pub(crate) columns: Option<Vec<String>>,
    /// The columns that are read as text.
    pub(crate) labels: Vec<String>,
    pub(super) delimiter: Option<u8>,
    pub(super) decimal: Option<char>,
    pub(super) header: Option<bool>,
    pub(super) skip_rows: u64,
    pub(super) sheet: Option<String>,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) no_totals: bool,
}

impl TableOptions {
    /// These columns, and not every column of numbers. Without a header they are named 1, 2, 3...
    pub fn columns(self, names: &[impl AsRef<str>]) -> Self {
        Self {
            columns: Some(names.iter().map(|name| name.as_ref().trim().to_owned()).collect()),
            ..self
        }
    }

    /// What stands between cells. A space stands for any run of blanks.
    pub fn delimiter(self, delimiter: u8) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Whether decimals follow a comma, and not a point, in a column whose cells do not show it.
    pub fn decimal_comma(self, is_comma: bool) -> Self {
        Self { decimal: Some(if is_comma { ',' } else { '.' }), ..self }
    }

    /// Whether a row of names stands above the data.
    pub fn header(self, has_header: bool) -> Self {
        Self { header: Some(has_header), ..self }
    }

    /// Passes over so many rows at the top, blank ones included.
    pub fn skip_rows(self, count: u64) -> Self {
        Self { skip_rows: count, ..self }
    }

    /// The sheet of a workbook that has several.
    pub fn sheet(self, name: &str) -> Self {
        Self { sheet: Some(name.to_owned()), ..self }
    }

    /// The text's encoding, by a label of the WHATWG's Encoding Standard, such as `windows-1251`.
    pub fn encoding(self, label: &str) -> Result<Self> {
        let unknown = || {
            ErrorReason::Unsupported.error(format!(
                "'{label:.60}' is no encoding; some are utf-8, windows-1251, shift_jis and gbk"
            ))
        };
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)?;
        Ok(Self { encoding: Some(encoding), ..self })
    }

    /// Whether every row is data, even one that adds up as a total would.
    pub fn no_totals(self, has_none: bool) -> Self {
        Self { no_totals: has_none, ..self }
    }
}
