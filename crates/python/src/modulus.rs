//! Making a modulus locally, and coordinating a group.

use std::path::PathBuf;

use biprime::modulus::{Dropped, ModulusFolder, ModulusOptions};
use biprime::{Interrupt, Local, Progress};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt};

use crate::options::Keywords;
use crate::work::{OrRaise, Work};
use crate::workers::Workers;

/// The one that all parties dial. It holds no secret.
#[pyclass(frozen, module = "biprime")]
pub struct Coordinator(biprime::modulus::Coordinator);

/// A modulus that has just been made.
#[pyclass(frozen, module = "biprime")]
pub struct NewModulus(biprime::modulus::NewModulus, Vec<PathBuf>);

/// Makes a modulus with every party in this process, and saves it in `out`.
#[pyfunction]
#[pyo3(signature = (out, parties = 3, bits = None, *, progress = None, **options))]
pub fn modulus_local(
    py: Python,
    out: PathBuf,
    parties: usize,
    bits: Option<usize>,
    progress: Option<Py<PyAny>>,
    options: Option<&Bound<PyDict>>,
) -> PyResult<NewModulus> {
    let (options, workers) =
        Keywords::read(options, |given| Ok((given.modulus(bits)?, Workers::read(given)?)))?;
    NewModulus::make(py, out, options, workers, progress, move |options, interrupt, tell| {
        Local::new(parties).interrupt(interrupt).modulus(options, tell)
    })
}

#[pymethods]
impl Coordinator {
    #[new]
    #[pyo3(signature = (group, identity, **options))]
    fn new(
        py: Python,
        group: PathBuf,
        identity: PathBuf,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        use biprime::modulus::Coordinator as Inner;
        Keywords::read(options, |given| {
            let (group, identity) = given.party(py, group, identity)?;
            let timeout = given.seconds("timeout")?.unwrap_or(biprime::Member::DEFAULT_TIMEOUT);
            let inner = (Inner::new(group, identity).or_raise()?.timeout(timeout))
                .deadline(given.seconds("deadline")?.unwrap_or(timeout))
                .least_rate(given.take("least_rate")?.unwrap_or(Inner::DEFAULT_RATE));
            let listen = given.take::<String>("listen")?;
            listen
                .iter()
                .try_fold(inner, |inner, address| inner.listen(address))
                .map(Self)
                .or_raise()
        })
    }

    /// Leads the making of a modulus, and saves it and its transcript in `out`.
    #[pyo3(signature = (out, bits = None, *, progress = None, **options))]
    fn modulus(
        &self,
        py: Python,
        out: PathBuf,
        bits: Option<usize>,
        progress: Option<Py<PyAny>>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<NewModulus> {
        let (options, workers) =
            Keywords::read(options, |given| Ok((given.modulus(bits)?, Workers::read(given)?)))?;
        let inner = self.0.clone();
        NewModulus::make(py, out, options, workers, progress, move |options, interrupt, tell| {
            inner.interrupt(interrupt).modulus(options, tell)
        })
    }

    /// Passes on the encrypted messages of any other ceremony. Returns how many bytes they were.
    #[pyo3(signature = (*, progress = None))]
    fn relay(&self, py: Python, progress: Option<Py<PyAny>>) -> PyResult<u64> {
        let inner = self.0.clone();
        Work::new(progress).run(py, move |interrupt, tell| inner.interrupt(interrupt).relay(tell))
    }
}

type Made = biprime::Result<biprime::modulus::NewModulus>;

impl NewModulus {
    pub fn make(
        py: Python,
        out: PathBuf,
        mut options: ModulusOptions,
        workers: Option<Workers>,
        progress: Option<Py<PyAny>>,
        make: impl FnOnce(&ModulusOptions, &Interrupt, &(dyn Fn(Progress) + Sync)) -> Made
        + Send
        + 'static,
    ) -> PyResult<Self> {
        Work::new(progress).run(py, move |interrupt, tell| {
            let folder = ModulusFolder::prepare(out)?;
            if let Some(workers) = workers {
                options = workers.check_for(options, interrupt.clone());
            }
            let made = make(&options.transcript(folder.transcript()), interrupt, tell)?;
            folder.save(&made).map(|files| Self(made, files))
        })
    }
}

#[pymethods]
impl NewModulus {
    #[getter]
    fn modulus<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        integer(py, &self.0.modulus.to_bytes())
    }

    /// How many stayed to the end.
    #[getter]
    fn parties(&self) -> usize {
        self.0.parties
    }

    #[getter]
    fn dropped<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        dropped(py, &self.0.dropped)
    }

    /// Rely on the modulus only once this has passed an audit. Only a coordinator has it.
    #[getter]
    fn transcript(&self) -> Option<&PathBuf> {
        self.0.transcript.as_ref()
    }

    #[getter]
    fn files(&self) -> &[PathBuf] {
        &self.1
    }
}

pub fn integer<'py>(py: Python<'py>, big_endian: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    py.get_type::<PyInt>().call_method1("from_bytes", (big_endian, "big"))
}

pub fn dropped<'py>(py: Python<'py>, all: &[Dropped]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let class = py.import("biprime._audit")?.getattr("Dropped")?;
    all.iter().map(|one| class.call1((one.party, &one.name, one.cheated, &one.cause))).collect()
}
