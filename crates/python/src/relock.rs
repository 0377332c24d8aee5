//! Changing how a share or an identity is encrypted.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::options::Keywords;
use crate::work::briefly;

/// Stores a share or an identity under `new_passphrase`, under `recipients`, or with `no_encrypt`.
/// The file is replaced only once the new one has opened. Copies of the old one still open as before.
#[pyfunction]
#[pyo3(signature = (path, **options))]
pub fn relock(py: Python, path: PathBuf, options: Option<&Bound<PyDict>>) -> PyResult<()> {
    let (protection, keyring) = Keywords::read(options, |given| {
        Ok((given.protection_by("new_passphrase", true)?, given.keyring()?))
    })?;
    briefly(py, move || biprime::relock(path, &keyring, &protection))
}
