//! A study runs once. Two runs on different submissions would show their difference.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Study;
use crate::error::{ErrorReason, Result};
use crate::storage::document::Document;
use crate::storage::files::{self, Access, Staged};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counted {
    pub owner: String,
    /// The checksum of what it signed.
    pub submission: String,
}

#[derive(Serialize, Deserialize)]
struct RunFields {
    study: String,
    counted: Vec<Counted>,
}

impl Document for RunFields {
    const KIND: &str = "study run";
    const VERSION: u32 = 1;
}

pub fn prepare(folder: &Path) -> Result<()> {
    files::make_folder(folder, "the studies that were run")
        .map_err(|error| error.hinting("choose another folder[runs]"))
}

/// Refuses unless the study has not run, or has on just these submissions.
pub fn check(folder: &Path, study: &Study, counted: &[Counted]) -> Result<()> {
    let file = file_in(folder, study);
    if !file.try_exists().map_err(|cause| files::unusable(folder, cause))? {
        return Ok(());
    }
    let before = files::parse(&file, RunFields::from_json)?.counted;
    let is_changed = |one: &&Counted| !(before.contains(one) && counted.contains(one));
    match before.iter().chain(counted).find(is_changed) {
        None => Ok(()),
        Some(Counted { owner, .. }) => Err(ErrorReason::Forbidden
            .error(format!(
                "this study has run on other submissions, and a second run would show the difference: \
                 that of {owner} is new, changed or gone"
            ))
            .hinting("run it on the same ones, or make a new study")),
    }
}

/// Writes the run down, for good. Of two runs at once, only one can.
pub fn record(folder: &Path, study: &Study, counted: &[Counted]) -> Result<()> {
    let fields = RunFields { study: study.fingerprint(), counted: counted.to_vec() };
    let staged = Staged::new(&file_in(folder, study), &fields.to_json(), Access::Public)?;
    Staged::create_all(vec![staged]).map(drop)
}

fn file_in(folder: &Path, study: &Study) -> PathBuf {
    folder.join(study.fingerprint()).with_extension("json")
}
