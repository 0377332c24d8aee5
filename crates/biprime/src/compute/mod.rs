//! Joint results from three parties' tables, and any [`Computation`] on their integers.
//! One party may be curious. See `docs/compute.md`.

mod clustering;
mod columns;
mod computation;
mod decimal;
mod operation;
mod parties;
mod plot;
mod statistics;
mod table;

pub use clustering::{Assigned, Clustering, KMeans, Points, Start};
pub use computation::{Computation, Secrets};
pub use decimal::Decimal;
pub use statistics::{ColumnStatistics, Statistics, Summary};
pub use table::TableOptions;

pub use crate::names::Operation;
use crate::{Error, Result};

fn expect_three(parties: usize, inputs: usize) -> Result<()> {
    match (parties, inputs) {
        (3, 0..=3) => Ok(()),
        (3, _) => {
            Err(Error::input(format!("three parties have at most three inputs, not {inputs}")))
        }
        _ => Err(Error::input(format!("a computation takes exactly 3 parties, not {parties}"))),
    }
}
