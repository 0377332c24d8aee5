//! The file in which a coordinator keeps its transcript while it runs.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use biprime_keygen::{Judge, Modulus};
use biprime_session::lock;
use biprime_session::star::{Charter, Host, Recorder, Switchboard, Transcript};

use super::checker::Checker;
use super::terms::Terms;
use super::{ModulusOptions, NewModulus};
use crate::error::{Error, ErrorKind, ErrorReason, Result};
use crate::interrupt::Interrupt;
use crate::run::Progress;
use crate::run::member::unable;
use crate::storage::files::{Staged, unwritable};

/// It is empty in a passive run.
#[derive(Default)]
pub struct Recording {
    file: Option<Arc<Mutex<File>>>,
    target: Option<(Staged, PathBuf)>,
    /// With the name under which its workers read the file.
    checker: Option<(Checker, PathBuf)>,
}

impl Recording {
    pub fn new(terms: Terms, options: &ModulusOptions) -> Result<Self> {
        if !terms.ceremony().is_active {
            return Ok(Self::default());
        }
        let Some(path) = &options.transcript else {
            if options.checker.is_some() {
                return Err(
                    ErrorReason::InvalidInput.error("workers need a transcript's file to read")
                );
            }
            let file =
                tempfile::tempfile().map_err(|cause| unwritable(&std::env::temp_dir(), cause))?;
            return Ok(Self { file: Some(Arc::new(file.into())), ..Self::default() });
        };
        if path.exists() {
            return Err(unwritable(path, std::io::ErrorKind::AlreadyExists.into()));
        }
        let (staged, file, checker) = match options.checker.clone() {
            Some(checker) => {
                let (staged, file, name) = Staged::open_named(path)?;
                (staged, file, Some((checker, name)))
            }
            None => Staged::open(path).map(|(staged, file)| (staged, file, None))?,
        };
        Ok(Self {
            file: Some(Arc::new(file.into())),
            target: Some((staged, path.clone())),
            checker,
        })
    }

    /// Runs the coordinator's part, with the checks where the options put them.
    pub async fn coordinate(
        &self,
        terms: Terms,
        host: &mut Host<'_, impl Switchboard>,
        progress: &(impl Fn(Progress) + Sync),
    ) -> biprime_session::Result<Modulus> {
        let judge = self.checker.as_ref().zip(self.file.as_ref()).map(|((checker, path), file)| {
            move |transcript: &Transcript| {
                // A network's file system shows other machines only what is synced.
                let synced = lock(file).sync_all().map_err(|cause| unwritable(path, cause));
                synced.and_then(|()| checker.cheaters(path, transcript)).map_err(unable)
            }
        });
        let judge = judge.as_ref().map(|judge| judge as Judge);
        terms.ceremony().coordinate(host, judge, |step| progress(Progress::new(step))).await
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
