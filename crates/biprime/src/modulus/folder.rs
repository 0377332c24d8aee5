//! The folder that a new modulus is saved in.

use std::path::{Path, PathBuf};

use super::NewModulus;
use crate::error::{ErrorReason, Result};
use crate::storage::files::{Access, Staged, make_folder};
use crate::storage::recognise::MODULUS;

/// A folder that can be written to and holds no modulus yet.
#[derive(Debug)]
pub struct ModulusFolder {
    path: PathBuf,
}

impl ModulusFolder {
    /// Makes the folder if need be, and tests it. Do this before the ceremony, not after it.
    pub fn prepare(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        make_folder(path, "a modulus")?;
        if path.join(MODULUS).exists() {
            return Err(ErrorReason::WouldOverwrite.error(format!(
                "{} exists, and no modulus is ever overwritten; choose another folder",
                path.join(MODULUS).display()
            )));
        }
        Staged::rehearse(path, 4096, Access::Public).map(|()| Self { path: path.to_owned() })
    }

    /// Where a transcript belongs: see [`ModulusOptions::transcript`](crate::modulus::ModulusOptions).
    pub fn transcript(&self) -> PathBuf {
        self.path.join("transcript")
    }

    /// Writes `modulus.txt` and a party's receipt, and returns the paths of all that was written.
    pub fn save(self, made: &NewModulus) -> Result<Vec<PathBuf>> {
        let stage =
            |name: &str, bytes: &[u8]| Staged::new(&self.path.join(name), bytes, Access::Public);
        let mut files = vec![stage(MODULUS, format!("{}\n", made.modulus).as_bytes())?];
        if let Some(receipt) = &made.receipt {
            files.push(stage(&format!("party-{}.receipt", receipt.party()), &receipt.to_bytes())?);
        }
        Ok(Staged::create_all(files)?.into_iter().chain(made.transcript.clone()).collect())
    }
}
