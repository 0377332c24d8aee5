//! The file in which a coordinator keeps its transcript while it runs.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use biprime_session::lock;
use biprime_session::star::{Charter, Recorder};

use super::terms::Terms;
use super::{ModulusOptions, NewModulus};
use crate::error::{Error, ErrorKind, Result};
use crate::interrupt::Interrupt;
use crate::storage::files::{Staged, unwritable};

/// It is empty in a passive run.
#[derive(Default)]
pub struct Recording {
    file: Option<Arc<Mutex<File>>>,
    target: Option<(Staged, PathBuf)>,
}

impl Recording {
    pub fn new(terms: Terms, options: &ModulusOptions) -> Result<Self> {
        let (file, target) = match &options.transcript {
            _ if !terms.ceremony().is_active => return Ok(Self::default()),
            Some(path) if path.exists() => {
                return Err(unwritable(path, std::io::ErrorKind::AlreadyExists.into()));
            }
            Some(path) => {
                Staged::open(path).map(|(staged, file)| (file, Some((staged, path.clone()))))?
            }
            None => (
                tempfile::tempfile().map_err(|cause| unwritable(&std::env::temp_dir(), cause))?,
                None,
            ),
        };
        Ok(Self { file: Some(Arc::new(Mutex::new(file))), target })
    }

    pub fn recorder(&self, charter: &Arc<Charter>, interrupt: &Interrupt) -> Option<Recorder> {
        let file = self.file.clone()?;
        Some(Recorder::new(file, charter.clone(), interrupt.0.clone()))
    }

    /// Keeps the file if the run gave a modulus, or evidence.
    pub fn finish(self, outcome: Result<NewModulus>) -> Result<NewModulus> {
        let (Some(file), Some((staged, path))) = (self.file, self.target) else { return outcome };
        let save = || {
            lock(&file).sync_all().map_err(|cause| unwritable(&path, cause))?;
            Staged::create_all(vec![staged])
        };
        match outcome {
            Ok(made) => save().map(|_| NewModulus { transcript: Some(path.clone()), ..made }),
            Err(error) if error.kind() == ErrorKind::Cheated => Err(match save() {
                Ok(_) => error.and(format!("The evidence is in {}", path.display())),
                Err(failure) => Error::and(error, failure),
            }),
            Err(error) => Err(error),
        }
    }
}
