//! A transcript that is read through a Python file object.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use biprime::modulus::{AuditShard, ModulusReceipt};
use biprime::{Card, Interrupt};
use pyo3::prelude::*;

use crate::modulus::{dropped, integer};
use crate::work::{OrRaise, Work, briefly};

#[pyclass(frozen, module = "biprime._native")]
pub struct Transcript(Arc<biprime::modulus::Transcript>, Interrupt);

struct File(Py<PyAny>);

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| {
            let bytes = self.0.call_method1(py, "read", (buffer.len(),))?;
            bytes.extract::<&[u8]>(py).map_err(PyErr::from)?.read(buffer)
        })
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let place: (i128, u8) = match to {
            SeekFrom::Start(offset) => (offset.into(), 0),
            SeekFrom::Current(offset) => (offset.into(), 1),
            SeekFrom::End(offset) => (offset.into(), 2),
        };
        Python::attach(|py| Ok(self.0.call_method1(py, "seek", place)?.extract(py)?))
    }
}

#[pymethods]
impl Transcript {
    #[new]
    fn new(py: Python, file: Py<PyAny>, name: String) -> PyResult<Self> {
        let opened =
            briefly(py, move || biprime::modulus::Transcript::from_reader(File(file), &name))?;
        let interrupt = Interrupt::default();
        Ok(Self(opened.interrupt(&interrupt).into(), interrupt))
    }

    #[getter]
    fn fingerprint(&self) -> String {
        self.0.fingerprint()
    }

    #[getter]
    fn coordinator(&self) -> (&str, String) {
        (self.0.coordinator().name(), self.0.coordinator().public_key())
    }

    #[getter]
    fn parties(&self) -> Vec<(usize, &str, String)> {
        self.0.parties().map(|(number, card)| (number, card.name(), card.public_key())).collect()
    }

    #[getter]
    fn dropped<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        dropped(py, &self.0.dropped())
    }

    fn check_card(&self, path: PathBuf) -> PyResult<()> {
        Card::load(path).and_then(|card| self.0.check_party(&card)).or_raise()
    }

    fn check_receipt(&self, path: PathBuf) -> PyResult<()> {
        ModulusReceipt::load(path).and_then(|receipt| self.0.check_receipt(&receipt)).or_raise()
    }

    /// Raises what the shard finds to be false.
    fn shard(
        &self,
        py: Python,
        shard: usize,
        shards: usize,
        threads: Option<usize>,
    ) -> PyResult<Vec<u8>> {
        let transcript = self.0.clone();
        Work { interrupt: self.1.clone(), threads, ..Work::new(None) }.run(py, move |_, _| {
            let shard = transcript.audit_shard(shard, shards, drop)?;
            shard.failure().map_or(Ok(shard.to_bytes()), Err)
        })
    }

    /// A part of the checks that a coordinator waits for.
    fn check_last_batch(
        &self,
        py: Python,
        shard: usize,
        shards: usize,
        threads: Option<usize>,
    ) -> PyResult<Vec<u8>> {
        let transcript = self.0.clone();
        Work { interrupt: self.1.clone(), threads, ..Work::new(None) }
            .run(py, move |_, _| Ok(transcript.check_last_batch(shard, shards)?.to_bytes()))
    }

    fn merge<'py>(&self, py: Python<'py>, shards: Vec<Vec<u8>>) -> PyResult<Bound<'py, PyAny>> {
        let shards = shards.iter().map(|bytes| AuditShard::from_bytes(bytes));
        let shards = shards.collect::<biprime::Result<Vec<_>>>().or_raise()?;
        integer(py, &self.0.merge(&shards).or_raise()?.to_bytes())
    }
}
