//! A key's record and its shares.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use biprime::KeyFolder;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::options::Keywords;
use crate::work::{OrRaise, briefly};

/// All that is public about a key: the contents of `key.json`.
#[pyclass(frozen, eq, module = "biprime")]
#[derive(PartialEq)]
pub struct KeyRecord(pub biprime::KeyRecord);

/// One holder's secret.
#[pyclass(frozen, module = "biprime")]
pub struct Share(pub biprime::Share);

/// A key that has just been made, with the shares of the parties in this process.
#[pyclass(frozen, module = "biprime")]
pub struct NewKey(pub Arc<biprime::NewKey>);

#[pymethods]
impl KeyRecord {
    /// Reads a `key.json`.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        biprime::KeyRecord::load(path).map(Self).or_raise()
    }

    #[getter]
    fn bits(&self) -> usize {
        self.0.public_key().bits()
    }

    #[getter]
    fn parties(&self) -> usize {
        self.0.parties()
    }

    #[getter]
    fn quorum(&self) -> usize {
        self.0.quorum()
    }

    #[getter]
    fn usage(&self) -> String {
        self.0.usage().to_string()
    }

    #[getter]
    fn epoch(&self) -> u32 {
        self.0.epoch()
    }

    #[getter]
    fn fingerprint(&self) -> String {
        self.0.public_key().fingerprint()
    }

    /// The fingerprint of the group that holds this sharing, if the record names one.
    #[getter]
    fn group(&self) -> Option<&str> {
        self.0.group()
    }

    /// Whether the key was ever on one machine. `None` if an older record does not say.
    #[getter]
    fn was_whole(&self) -> Option<bool> {
        self.0.was_whole()
    }

    /// The public key as `pem`, `der`, `jwk`, `jwks`, `ssh` or `paillier`, or this `record` itself.
    #[pyo3(signature = (format = "pem", *, algorithm = None))]
    fn export_public(&self, format: &str, algorithm: Option<&str>) -> PyResult<Vec<u8>> {
        let format = format.parse().or_raise()?;
        match algorithm {
            Some(name) => name.parse().and_then(|algorithm| self.0.export_jwk(format, algorithm)),
            None => self.0.export_public(format),
        }
        .or_raise()
    }

    /// The public key as an `RSAPublicKey` of `cryptography`.
    fn public_key<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let serialization = py.import("cryptography.hazmat.primitives.serialization")?;
        serialization.call_method1("load_der_public_key", (self.0.public_key().to_der(),))
    }

    /// Raises `Rejected` unless `signature` is one of `message`.
    #[pyo3(signature = (message, signature, **options))]
    fn verify(
        &self,
        py: Python,
        message: Cow<[u8]>,
        signature: Cow<[u8]>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<()> {
        let scheme = Keywords::read(options, Keywords::scheme)?;
        let key = self.0.public_key();
        let message = message.into_owned();
        let signature = signature.into_owned();
        briefly(py, move || key.verify(scheme, &message[..], &signature))
    }

    fn __repr__(&self) -> String {
        format!("<KeyRecord {}, {} of {}>", self.fingerprint(), self.quorum(), self.parties())
    }
}

#[pymethods]
impl Share {
    /// Reads a share's file.
    #[staticmethod]
    #[pyo3(signature = (path, **unlock))]
    fn load(py: Python, path: PathBuf, unlock: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let keyring = Keywords::read(unlock, Keywords::keyring)?;
        briefly(py, move || biprime::Share::load(path, &keyring)).map(Self)
    }

    #[getter]
    fn party(&self) -> usize {
        self.0.party()
    }

    #[getter]
    fn record(&self) -> KeyRecord {
        KeyRecord(self.0.record().clone())
    }

    fn __repr__(&self) -> String {
        format!("<secret Share of party {}>", self.party())
    }
}

#[pymethods]
impl NewKey {
    #[getter]
    fn record(&self) -> KeyRecord {
        KeyRecord(self.0.record.clone())
    }

    #[getter]
    fn shares(&self) -> Vec<Share> {
        self.0.shares.iter().cloned().map(Share).collect()
    }

    /// What a party of a group has saved.
    #[getter]
    fn files(&self) -> &[PathBuf] {
        &self.0.files
    }

    /// The public key as an `RSAPublicKey` of `cryptography`.
    fn public_key<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.record().public_key(py)
    }

    /// Writes the shares, `public.pem` and `key.json`, and returns their paths.
    #[pyo3(signature = (folder, **protection))]
    fn save(
        &self,
        py: Python,
        folder: PathBuf,
        protection: Option<&Bound<PyDict>>,
    ) -> PyResult<Vec<PathBuf>> {
        let is_real = self.0.ceremony.is_some();
        let protection = Keywords::read(protection, |given| given.protection(is_real))?;
        let key = self.0.clone();
        briefly(py, move || KeyFolder::prepare(folder)?.protection(protection).save(&key))
    }
}
