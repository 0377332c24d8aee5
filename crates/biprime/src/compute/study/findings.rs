//! What a study has found, and its files.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::compute::QueryResult;
use crate::error::Result;
use crate::run::Cost;
use crate::storage::files::{self, Access, Output, Staged};

/// The same at all three servers, but for the cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Findings {
    /// The study's fingerprint.
    pub study: String,
    /// The names of those whose rows count.
    pub owners: Vec<String>,
    /// The other owners.
    pub left_out: Vec<LeftOut>,
    /// One for each query. A check has none.
    pub results: Vec<QueryResult>,
    /// Whether two owners of one table have an id in common. Such an id is joined with nothing.
    pub has_shared_ids: bool,
    /// Time and traffic.
    pub cost: Cost,
}

/// An owner whose rows do not count.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its name.
    pub owner: String,
    /// Why.
    pub reason: String,
}

impl Findings {
    /// Makes `folder` and tries it, so that a run is not lost for want of it.
    pub fn prepare(folder: &Path) -> Result<()> {
        files::make_folder(folder, "a study's results")?;
        Staged::rehearse(folder, 1 << 16, Access::Public)
    }

    /// All but the cost.
    pub fn to_json(&self) -> Value {
        json!({
            "study": self.study,
            "owners": self.owners,
            "left_out": self.left_out,
            "shared_ids": self.has_shared_ids,
            "results": Vec::from_iter(self.results.iter().map(QueryResult::to_json)),
        })
    }

    /// Writes `results.json`, a CSV file for each query, and a chart for each histogram.
    pub fn save(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut all =
            vec![("results.json".to_owned(), format!("{:#}\n", self.to_json()).into_bytes())];
        for (result, number) in self.results.iter().zip(1..) {
            all.push((format!("query-{number}.csv"), result.to_csv()));
            all.extend(
                result.to_svg().map(|svg| (format!("query-{number}.svg"), svg.into_bytes())),
            );
        }
        Self::prepare(folder)?;
        let write = |(name, bytes): (String, Vec<u8>)| {
            let file = folder.join(name);
            Output::public(&file)?.write(&bytes).map(|()| file)
        };
        all.into_iter().map(write).collect()
    }
}
