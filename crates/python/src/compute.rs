//! Flat vectors of secrets. `python/biprime/_arrays.py` gives them shapes and operators.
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

#[pyclass(frozen, module = "biprime._native")]
pub struct Residues(biprime::compute::Residues);

fn bytes(numbers: Vec<i64>) -> Vec<u8> {
    numbers.into_iter().flat_map(i64::to_ne_bytes).collect()
}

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
        self.run(py, move |inner| inner.open(&x)).map(bytes)
    }

    fn open_to(&self, py: Python, x: &Secrets, party: usize) -> PyResult<Option<Vec<u8>>> {
        let x = x.0.clone();
        self.run(py, move |inner| inner.open_to(&x, party)).map(|opened| opened.map(bytes))
    }

    fn divide_by(&self, py: Python, x: &Secrets, divisors: &[u8]) -> PyResult<Secrets> {
        let (x, divisors) = (x.0.clone(), numbers(divisors));
        self.run(py, move |inner| inner.divide_by(&x, &divisors)).map(Secrets)
    }

    fn shift_right(&self, py: Python, x: &Secrets, places: u32) -> PyResult<Secrets> {
        let x = x.0.clone();
        self.run(py, move |inner| inner.shift_right(&x, places)).map(Secrets)
    }

    fn power(&self, py: Python, base: i64, x: &Secrets) -> PyResult<Secrets> {
        let x = x.0.clone();
        self.run(py, move |inner| inner.power(base, &x)).map(Secrets)
    }

    fn sort(&self, py: Python, x: &Secrets, count: usize, bounds: (i64, i64)) -> PyResult<Secrets> {
        let x = x.0.clone();
        self.run(py, move |inner| inner.sort(&x, count, bounds)).map(Secrets)
    }

    fn input_modulo(
        &self,
        py: Python,
        owner: usize,
        modulus: Vec<u8>,
        values: Option<Vec<Vec<u8>>>,
    ) -> PyResult<Residues> {
        self.run(py, move |inner| inner.input_modulo(owner, &modulus, values.as_deref()))
            .map(Residues)
    }

    fn power_modulo(
        &self,
        py: Python,
        base: Vec<u8>,
        x: &Residues,
        modulus: Vec<u8>,
    ) -> PyResult<Residues> {
        let x = x.0.clone();
        self.run(py, move |inner| inner.power_modulo(&base, &x, Some(&modulus))).map(Residues)
    }

    fn apply_modulo(
        &self,
        py: Python,
        operation: &str,
        x: &Residues,
        y: &Residues,
    ) -> PyResult<Residues> {
        let (operation, x, y) = (operation.parse().or_raise()?, x.0.clone(), y.0.clone());
        self.run(py, move |inner| inner.apply_modulo(operation, &x, &y)).map(Residues)
    }

    fn open_modulo(&self, py: Python, x: &Residues) -> PyResult<Vec<Vec<u8>>> {
        let x = x.0.clone();
        self.run(py, move |inner| inner.open_modulo(&x))
    }
}
