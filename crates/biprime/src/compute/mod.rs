//! Joint results from three parties' tables, a [`Study`] of many owners' tables, and any
//! [`Computation`] on integers.
//! It tolerates one semi-honest party. See `docs/compute.md`.
//!
//! ```
//! use biprime::Local;
//! use biprime::compute::{Summary, TableOptions};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let mut tables = Vec::new();
//! for (name, table) in [("a", "pay\n10\n25\n"), ("b", "pay\n40\n"), ("c", "pay\n45\n")] {
//!     std::fs::write(folder.join(name), table)?;
//!     tables.push(Summary::read(folder.join(name), &TableOptions::default())?);
//! }
//! let statistics = Local::new(3).statistics(&tables)?;
//! assert_eq!(statistics.columns[0].sum.to_string(), "120");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod clustering;
mod columns;
mod computation;
mod decimal;
mod grouped;
mod operation;
mod plot;
mod query;
mod residues;
mod statistics;
pub(crate) mod study;
mod table;
mod unary;

pub use clustering::{Assigned, Clustering, KMeans, Points, Start};
pub use computation::{Computation, Secrets};
pub use decimal::Decimal;
pub use grouped::{Breakdown, Grouped, Rows};
pub use operation::Operation;
pub use query::{QueryResult, ResultCell};
pub use residues::Residues;
pub use statistics::{ColumnStatistics, Statistics, Summary};
pub use study::{Design, Findings, Ignored, LeftOut, Received, Study, Submission};
pub use table::{Table, TableOptions};

use crate::error::{ErrorReason, Result};

fn expect_three(parties: usize, inputs: usize) -> Result<()> {
    match (parties, inputs) {
        (3, 0..=3) => Ok(()),
        (3, _) => Err(ErrorReason::InvalidInput
            .error(format!("three parties have at most three inputs, not {inputs}"))),
        _ => Err(ErrorReason::InvalidInput
            .error(format!("a computation takes exactly 3 parties, not {parties}"))),
    }
}
