//! Flat vectors of secrets. `python/biprime/compute.py` gives them shapes and operators.
//! Numbers cross as the bytes of 64-bit integers.

use std::sync::Arc;

use biprime::compute::Operation;
use biprime::{Interrupt, Local};
use pyo3::prelude::*;

use crate::ceremony::Member;
use crate::work::{OrRaise, Work, refused};

#[pyclass(frozen, module = "biprime._native")]
pub struct Computation(std::sync::Mutex<Option<Arc<biprime::compute::Computation>>>, Interrupt);

#[pyclass(frozen, module = "biprime._native")]
pub struct Secrets(biprime::compute::Secrets);

fn numbers(bytes: &[u8]) -> Vec<i64> {
    bytes.as_chunks().0.iter().map(|&word| i64::from_ne_bytes(word)).collect()
}

impl Computation {
    fn inner(&self) -> PyResult<Arc<biprime::compute::Computation>> {
        let inner = self.0.lock().ok().and_then(|inner| inner.clone());
        inner.ok_or_else(|| refused("the computation is closed"))
    }

    fn run<T: Send + 'static>(
        &self,
        py: Python,
        call: impl FnOnce(&biprime::compute::Computation) -> biprime::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let inner = self.inner()?;
        Work { interrupt: self.1.clone(), ..Work::new(None) }.run(py, move |_, _| call(&inner))
    }
}

#[pymethods]
impl Computation {
    #[new]
    fn new(py: Python, member: Option<&Member>) -> PyResult<Self> {
        let member = member.map(Member::inner).transpose()?;
        Work::new(None).run(py, |interrupt, _| {
            let inner = match member {
                Some(member) => member.interrupt(interrupt).computation()?,
                None => Local::new(3).interrupt(interrupt).computation()?,
            };
            Ok(Self(Some(inner.into()).into(), interrupt.clone()))
        })
    }

    #[getter]
    fn party(&self) -> PyResult<Option<usize>> {
        Ok(self.inner()?.party())
    }

    fn close(&self, py: Python) {
        py.detach(|| drop(self.0.lock().map(|mut inner| inner.take())));
    }

    fn input(&self, py: Python, owner: usize, values: Option<&[u8]>) -> PyResult<Secrets> {
        let values = values.map(numbers);
        self.run(py, move |inner| inner.input(owner, values.as_deref())).map(Secrets)
    }

    fn constant(&self, py: Python, values: &[u8]) -> PyResult<Secrets> {
        let values = numbers(values);
        self.run(py, move |inner| inner.constant(&values)).map(Secrets)
    }

    fn apply(&self, py: Python, operation: &str, x: &Secrets, y: &Secrets) -> PyResult<Secrets> {
        let operation = operation.parse::<Operation>().or_raise()?;
        let x = x.0.clone();
        let y = y.0.clone();
        self.run(py, move |inner| inner.apply(operation, &x, &y)).map(Secrets)
    }

    fn select(&self, py: Python, vectors: Vec<Py<Secrets>>, places: &[u8]) -> PyResult<Secrets> {
        let vectors: Vec<_> = vectors.iter().map(|one| one.get().0.clone()).collect();
        let places: Vec<usize> = numbers(places).into_iter().map(|place| place as usize).collect();
        self.run(py, move |inner| inner.select(&vectors.iter().collect::<Vec<_>>(), &places))
            .map(Secrets)
    }

    fn sums(&self, py: Python, x: &Secrets, count: usize) -> PyResult<Secrets> {
        let x = x.0.clone();
        self.run(py, move |inner| inner.sums(&x, count)).map(Secrets)
    }

    fn open(&self, py: Python, x: &Secrets) -> PyResult<Vec<u8>> {
        let x = x.0.clone();
        Ok(self
            .run(py, move |inner| inner.open(&x))?
            .into_iter()
            .flat_map(i64::to_ne_bytes)
            .collect())
    }
}
