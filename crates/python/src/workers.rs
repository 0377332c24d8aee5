//! An executor to which a coordinator hands its checks of the parties.

use std::path::Path;

use biprime::modulus::{BatchShard, ModulusOptions};
use biprime::{Error, ErrorKind, Interrupt};
use pyo3::prelude::*;

use crate::options::Keywords;
use crate::work::refused;

/// The arguments `executor`, `shards` and `threads`.
pub struct Workers {
    executor: Py<PyAny>,
    shards: Option<usize>,
    threads: Option<usize>,
}

impl Workers {
    pub fn read(given: &Keywords) -> PyResult<Option<Self>> {
        let executor: Option<Py<PyAny>> = given.take("executor")?;
        let shards = given.take("shards")?;
        let threads = given.take("threads")?;
        if executor.is_none() && shards.or(threads).is_some() {
            return Err(refused("shards and threads are for the workers of an executor"));
        }
        if shards == Some(0) {
            return Err(refused("the checks take at least one shard"));
        }
        Ok(executor.map(|executor| Self { executor, shards, threads }))
    }

    pub fn check_for(self, options: ModulusOptions, interrupt: Interrupt) -> ModulusOptions {
        options.checked_by(move |path, parties| {
            let results = Python::attach(|py| self.check(py, path, parties, &interrupt));
            let results = results.map_err(|cause| {
                Error::new(
                    ErrorKind::Input,
                    format!("the executor has not checked the parties: {cause}"),
                )
            })?;
            results.iter().map(|bytes| BatchShard::from_bytes(bytes)).collect()
        })
    }

    /// After an interrupt, only the results that have come.
    fn check(
        &self,
        py: Python,
        path: &Path,
        parties: usize,
        interrupt: &Interrupt,
    ) -> PyResult<Vec<Vec<u8>>> {
        let arguments = (&self.executor, path, parties, self.shards, self.threads);
        let waiting = py.import("biprime._audit")?.call_method1("check_last_batch", arguments)?;
        let mut results = Vec::new();
        for finished in waiting.try_iter()?.take_while(|_| !interrupt.is_raised()) {
            results.extend(finished?.extract::<Vec<Vec<u8>>>()?);
        }
        Ok(results)
    }
}
