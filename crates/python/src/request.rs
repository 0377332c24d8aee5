//! Using a key by files.

use std::borrow::Cow;
use std::path::PathBuf;

use biprime::{Error, ErrorKind, Hash, Keyring};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::keys::{KeyRecord, Share};
use crate::options::Keywords;
use crate::paillier::Ciphertext;
use crate::work::{OrRaise, briefly};

/// What a quorum is asked to do.
#[pyclass(module = "biprime")]
pub struct Request(pub biprime::Request, Option<PathBuf>);

/// One holder's answer to one request.
#[pyclass(frozen, module = "biprime")]
pub struct Partial(biprime::Partial);

#[derive(FromPyObject)]
enum Given {
    #[pyo3(annotation = "Partial")]
    Partial(Py<Partial>),
    #[pyo3(annotation = "os.PathLike")]
    File(PathBuf),
}

impl From<biprime::Request> for Request {
    fn from(request: biprime::Request) -> Self {
        Self(request, None)
    }
}

#[pymethods]
impl Request {
    /// To sign `message`, which holders will know as `name`.
    #[staticmethod]
    #[pyo3(signature = (record, message, name = "", **options))]
    pub fn sign(
        py: Python,
        record: &KeyRecord,
        message: Cow<[u8]>,
        name: &str,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        let scheme = Keywords::read(options, Keywords::scheme)?;
        py.detach(|| biprime::Request::sign(&record.0, scheme, name, &*message))
            .map(Self::from)
            .or_raise()
    }

    /// To sign a bare digest. Holders cannot tell what it stands for, and a key may refuse it.
    #[staticmethod]
    #[pyo3(signature = (record, digest, **options))]
    fn sign_digest(
        record: &KeyRecord,
        digest: Cow<[u8]>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        let scheme = Keywords::read(options, Keywords::scheme)?;
        biprime::Request::sign_digest(&record.0, scheme, &digest).map(Self::from).or_raise()
    }

    /// To sign a JSON Web Token with these `claims`, which are JSON.
    #[staticmethod]
    #[pyo3(signature = (record, claims, algorithm = "RS256"))]
    fn token(record: &KeyRecord, claims: &str, algorithm: &str) -> PyResult<Self> {
        let algorithm = algorithm.parse().or_raise()?;
        biprime::Request::token(&record.0, algorithm, claims.as_bytes()).map(Self::from).or_raise()
    }

    /// To decrypt an OAEP `ciphertext`.
    #[staticmethod]
    #[pyo3(signature = (record, ciphertext, **options))]
    pub fn decrypt(
        record: &KeyRecord,
        ciphertext: Cow<[u8]>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        let oaep = Keywords::read(options, Keywords::oaep)?;
        biprime::Request::decrypt(&record.0, &oaep, &ciphertext).map(Self::from).or_raise()
    }

    /// To decrypt a Paillier number.
    #[staticmethod]
    pub fn paillier(record: &KeyRecord, ciphertext: &Ciphertext) -> PyResult<Self> {
        biprime::Request::paillier(&record.0, &ciphertext.inner).map(Self::from).or_raise()
    }

    /// Reads a request's file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Ok(Self(biprime::Request::load(&path).or_raise()?, Some(path)))
    }

    /// Writes it for the holders. A decryption's secret reply key goes beside it.
    fn save(&mut self, path: PathBuf) -> PyResult<()> {
        self.0.save(&path).or_raise().map(|()| self.1 = Some(path))
    }

    #[getter]
    fn id(&self) -> String {
        self.0.id()
    }

    /// What a holder should see before approving it, as labels and values.
    fn describe(&self) -> Vec<(&'static str, String)> {
        self.0.describe()
    }

    /// This holder's answer. What is shown of a request over SHA-1 could stand for another message.
    #[pyo3(signature = (share, *, allow_sha1 = false))]
    fn approve(&self, py: Python, share: &Share, allow_sha1: bool) -> PyResult<Partial> {
        if self.0.signature_hash() == Some(Hash::Sha1) && !allow_sha1 {
            let why = "this request signs over SHA-1, which can be forged; if you must, allow_sha1";
            return Err(Error::new(ErrorKind::Input, why)).or_raise();
        }
        let request = self.0.clone();
        let share = share.0.clone();
        briefly(py, move || request.approve(&share)).map(Partial)
    }

    /// Checks the partials, warns of each that is bad, and makes the result of the others.
    fn combine<'py>(
        &self,
        py: Python<'py>,
        record: &KeyRecord,
        partials: Vec<Given>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let request = self.0.clone();
        let record = record.0.clone();
        let reply_key = self.1.as_deref().filter(|_| request.is_decryption());
        let reply_key = reply_key.map(biprime::Request::reply_key_path);
        let (outcome, rejected) = briefly(py, move || {
            let keyring =
                reply_key.into_iter().try_fold(Keyring::default(), Keyring::age_identities)?;
            let load = |given: &Given| match given {
                Given::Partial(partial) => Ok(partial.get().0.clone()),
                Given::File(path) => biprime::Partial::load(path),
            };
            let partials = partials.iter().map(load).collect::<biprime::Result<Vec<_>>>()?;
            let mut rejected = Vec::new();
            let outcome = request
                .combine(&record, &partials, &keyring, |error| rejected.push(error.to_string()));
            Ok((outcome, rejected))
        })?;
        for message in rejected {
            py.import("warnings")?.call_method1("warn", (message,))?;
        }
        outcome.or_raise().map(|done| PyBytes::new(py, &done.bytes))
    }
}

#[pymethods]
impl Partial {
    /// Writes its file.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).or_raise()
    }

    #[getter]
    fn party(&self) -> usize {
        self.0.party()
    }
}
