//! Numbers that are added while they are encrypted.

use std::borrow::Cow;
use std::path::PathBuf;

use pyo3::exceptions::{PyTypeError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString};

use crate::keys::KeyRecord;
use crate::modulus::integer;
use crate::work::{OrRaise, briefly, refused};

/// A public key of Paillier's scheme.
#[pyclass(frozen, module = "biprime")]
pub struct PaillierKey(biprime::paillier::PaillierKey);

/// An encrypted number. It can be added to another, and multiplied or divided by a plain one.
#[pyclass(frozen, module = "biprime")]
pub struct Ciphertext {
    key: biprime::paillier::PaillierKey,
    pub inner: biprime::paillier::Ciphertext,
}

/// The digits of an `int`, `float` or `Decimal`, without an exponent.
pub fn digits(number: &Bound<PyAny>) -> PyResult<String> {
    let py = number.py();
    let exact = match number.hasattr("__index__")? {
        true => py.get_type::<PyInt>().call1((number,))?,
        false if number.is_instance_of::<PyFloat>() => number.str()?.into_any(),
        false => number.clone(),
    };
    let decimal = py.import("decimal")?.call_method1("Decimal", (exact,))?;
    // The digits of 1e999999 would fill a megabyte.
    if decimal.call_method0("adjusted")?.extract::<i64>()?.abs() > 2000 {
        return Err(refused("the number is too large or too small for a key"));
    }
    decimal.call_method1("__format__", ("f",))?.extract()
}

/// A plain operand.
enum Plain {
    Float(f64),
    Decimal(String),
}

impl Plain {
    fn of(number: &Bound<PyAny>) -> PyResult<Self> {
        if number.is_instance_of::<Ciphertext>() {
            return Err(PyTypeError::new_err(
                "under Paillier, a factor or a divisor must be a plain number",
            ));
        }
        match number.cast::<PyFloat>() {
            Ok(float) => Ok(Self::Float(float.value())),
            Err(_) => digits(number).map(Self::Decimal),
        }
    }
}

pub fn number<'py>(digits: &Bound<'py, PyBytes>) -> PyResult<Bound<'py, PyAny>> {
    let py = digits.py();
    let text = PyString::from_encoded_object(digits, None, None)?;
    match digits.as_bytes().contains(&b'.') {
        true => py.import("decimal")?.call_method1("Decimal", (text,)),
        false => py.get_type::<PyInt>().call1((text,)),
    }
}

#[pymethods]
impl PaillierKey {
    #[new]
    fn new(record: &KeyRecord) -> PyResult<Self> {
        biprime::paillier::PaillierKey::of(&record.0).map(Self).or_raise()
    }

    /// Reads a key record, or a public key of python-paillier.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        biprime::paillier::PaillierKey::load(path).map(Self).or_raise()
    }

    /// The modulus.
    #[getter]
    fn n<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        integer(py, &self.0.modulus())
    }

    /// Reads the contents of such a file.
    #[staticmethod]
    fn from_bytes(data: Cow<[u8]>) -> PyResult<Self> {
        biprime::paillier::PaillierKey::from_bytes(&data).map(Self).or_raise()
    }

    /// Encrypts an `int`, a finite `float`, or a `Decimal` with up to 20 places after the point.
    fn encrypt(&self, number: &Bound<PyAny>) -> PyResult<Ciphertext> {
        let key = self.0.clone();
        let plain = Plain::of(number)?;
        briefly(number.py(), move || {
            let inner = match plain {
                Plain::Float(number) => key.encrypt_float(number),
                Plain::Decimal(digits) => key.encrypt(&digits),
            };
            inner.map(|inner| Ciphertext { inner, key })
        })
    }

    /// A ciphertext from its two numbers, as python-paillier has them.
    #[pyo3(signature = (value, exponent = 0))]
    fn ciphertext(&self, value: &Bound<PyInt>, exponent: i64) -> PyResult<Ciphertext> {
        let json = format!(r#"{{"v": "{}", "e": {exponent}}}"#, value.str()?);
        self.read_ciphertext(json.as_bytes().into())
    }

    /// Reads the contents of a ciphertext's file.
    fn read_ciphertext(&self, data: Cow<[u8]>) -> PyResult<Ciphertext> {
        Ok(Ciphertext { inner: self.0.read_ciphertext(&data).or_raise()?, key: self.0.clone() })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.0.to_bytes(),)))
    }

    /// Reads a ciphertext's file.
    fn load_ciphertext(&self, path: PathBuf) -> PyResult<Ciphertext> {
        Ok(Ciphertext { inner: self.0.load_ciphertext(path).or_raise()?, key: self.0.clone() })
    }
}

#[pymethods]
impl Ciphertext {
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        integer(py, &self.inner.value())
    }

    /// The number is what `value` holds, times 16 to this.
    #[getter]
    fn exponent(&self) -> i32 {
        self.inner.exponent()
    }

    /// The contents of its file.
    fn to_bytes(&self) -> Vec<u8> {
        self.inner.to_bytes()
    }

    fn __add__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        let key = self.key.clone();
        let left = self.inner.clone();
        let right = match other.cast::<Self>().map(Bound::get) {
            Ok(other) if other.key.modulus() != key.modulus() => {
                return Err(refused("the two are under different keys"));
            }
            Ok(other) => other.inner.clone(),
            // `sum` begins with 0, and anyone must be able to repeat a sum.
            Err(_) if other.eq(0)? => return Ok(Self { key, inner: left }),
            Err(_) => PaillierKey(key.clone()).encrypt(other)?.inner,
        };
        other.py().detach(|| key.add(&left, &right)).or_raise().map(|inner| Self { key, inner })
    }

    fn __radd__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.__add__(other)
    }

    fn __mul__(&self, factor: &Bound<PyAny>) -> PyResult<Self> {
        let key = self.key.clone();
        let left = self.inner.clone();
        let plain = Plain::of(factor)?;
        briefly(factor.py(), move || {
            let inner = match plain {
                Plain::Float(factor) => key.scale_float(&left, factor),
                Plain::Decimal(digits) => key.scale(&left, &digits),
            };
            inner.map(|inner| Self { inner, key })
        })
    }

    fn __truediv__(&self, divisor: &Bound<PyAny>) -> PyResult<Self> {
        if divisor.eq(0)? {
            return Err(PyZeroDivisionError::new_err("division by zero"));
        }
        let key = self.key.clone();
        let left = self.inner.clone();
        let plain = Plain::of(divisor)?;
        briefly(divisor.py(), move || {
            let inner = match plain {
                Plain::Float(divisor) => key.divide_float(&left, divisor),
                Plain::Decimal(digits) => key.divide(&left, &digits),
            };
            inner.map(|inner| Self { inner, key })
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        let key = Bound::new(py, PaillierKey(self.key.clone()))?;
        Ok((key.getattr("read_ciphertext")?, (self.inner.to_bytes(),)))
    }

    fn __rmul__(&self, factor: &Bound<PyAny>) -> PyResult<Self> {
        self.__mul__(factor)
    }

    fn __neg__(&self, py: Python) -> PyResult<Self> {
        self.__mul__(&PyInt::new(py, -1))
    }

    fn __sub__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.__add__(&other.neg()?)
    }

    fn __rsub__(&self, other: &Bound<PyAny>) -> PyResult<Self> {
        self.__neg__(other.py())?.__add__(other)
    }
}
