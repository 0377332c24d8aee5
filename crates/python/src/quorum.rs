//! Using a key, with shares at hand, online or through an inbox.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use biprime::{Client, Local};
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::keys::{KeyRecord, NewKey, Share};
use crate::options::Keywords;
use crate::paillier::{Ciphertext, number};
use crate::request::Request;
use crate::tally::{Count, TallyResult};
use crate::work::{OrRaise, Work, briefly, exception, keyword, warn};

/// Enough holders of one key to use it. It may be used from many threads.
#[pyclass(frozen, module = "biprime")]
pub struct Quorum(Arc<biprime::Quorum>);

#[derive(FromPyObject)]
enum Given {
    #[pyo3(annotation = "Share")]
    Share(Py<Share>),
    #[pyo3(annotation = "os.PathLike")]
    File(PathBuf),
}

#[pymethods]
impl Quorum {
    /// Shares, or their files. This machine could compute the private key from them.
    #[staticmethod]
    #[pyo3(signature = (shares, **unlock))]
    fn from_shares(
        py: Python,
        shares: Vec<Given>,
        unlock: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        let keyring = Keywords::read(unlock, Keywords::keyring)?;
        briefly(py, move || {
            let load = |given: &Given| match given {
                Given::Share(share) => Ok(share.get().0.clone()),
                Given::File(path) => biprime::Share::load(path, &keyring),
            };
            let shares = shares.iter().map(load).collect::<biprime::Result<_>>()?;
            Ok(Self(biprime::Quorum::from_shares(shares)?.into()))
        })
    }

    /// The servers or the inbox in a client's file. Nobody is called before the first request.
    #[staticmethod]
    #[pyo3(signature = (path, **unlock))]
    fn from_service(py: Python, path: PathBuf, unlock: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let keyring = Keywords::read(unlock, Keywords::keyring)?;
        let open = move || biprime::Quorum::from_client(&Client::load(path)?, &keyring, "");
        briefly(py, open).map(|quorum| Self(quorum.into()))
    }

    /// The people who hold `record`, and look into the inbox at `place`. Each use waits for them.
    #[staticmethod]
    #[pyo3(signature = (place, record, **options))]
    fn from_inbox(
        py: Python,
        place: PathBuf,
        record: &KeyRecord,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        Keywords::read(options, |given| {
            let inbox = given.inbox(py, place)?;
            let asking = given.asking(&inbox)?;
            Ok(Self(biprime::Quorum::from_inbox(inbox, record.0.clone(), asking).into()))
        })
    }

    #[getter]
    fn record(&self) -> KeyRecord {
        KeyRecord(self.0.record().clone())
    }

    /// This quorum as an `RSAPrivateKey` of `cryptography`.
    fn private_key<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("biprime._rsa")?.call_method1("QuorumKey", (this,))
    }

    /// Does what `request` asks, and returns the signature, token or plaintext.
    fn perform<'py>(&self, py: Python<'py>, request: &Request) -> PyResult<Bound<'py, PyBytes>> {
        let quorum = self.0.clone();
        let request = request.0.clone();
        let done =
            Work::brief().run(py, move |interrupt, _| quorum.perform_until(&request, interrupt));
        done.map(|done| PyBytes::new(py, &done.bytes))
    }

    /// A signature of `message`.
    #[pyo3(signature = (message, **options))]
    fn sign<'py>(
        &self,
        py: Python<'py>,
        message: Cow<[u8]>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        self.perform(py, &Request::sign(py, &self.record(), message, "", options)?)
    }

    /// The message in an OAEP `ciphertext`.
    #[pyo3(signature = (ciphertext, **options))]
    fn decrypt<'py>(
        &self,
        py: Python<'py>,
        ciphertext: Cow<[u8]>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        self.perform(py, &Request::decrypt(&self.record(), ciphertext, options)?)
    }

    /// The number in a Paillier `ciphertext`: an `int` if it is whole, and else a `Decimal`.
    fn decrypt_number<'py>(
        &self,
        py: Python<'py>,
        ciphertext: &Ciphertext,
    ) -> PyResult<Bound<'py, PyAny>> {
        number(&self.perform(py, &Request::paillier(&self.record(), ciphertext)?)?)
    }

    /// Closes a tally with the entries of `count`. It closes only once.
    fn close_tally(&self, py: Python, count: &Count) -> PyResult<TallyResult> {
        if self.0.is_forgetful() {
            warn(
                py,
                "a share has no journal on disk, so only this Quorum will refuse a second closing; load shares from their files",
            )?;
        }
        let bytes = self.perform(py, &Request::close(&self.record(), count)?)?;
        biprime::tally::TallyResult::from_bytes(bytes.as_bytes()).map(TallyResult).or_raise()
    }

    /// Shares the key anew among so many `parties`, all in this process.
    #[pyo3(signature = (parties, quorum = None))]
    fn reshare_local(&self, py: Python, parties: usize, quorum: Option<usize>) -> PyResult<NewKey> {
        let old = self.0.clone();
        let review = biprime::HandoverReview::local(old.record(), parties, quorum).or_raise()?;
        review
            .cautions
            .iter()
            .try_for_each(|(caution, hint)| warn(py, &hint.after(caution, keyword)))?;
        Work::new(None).run(py, move |interrupt, _| {
            Ok(NewKey(Local::new(parties).interrupt(interrupt).reshare(&old, quorum)?.into()))
        })
    }

    /// An exception for each server that was found down, slow or lying since the last call.
    fn troubles(&self, py: Python) -> Vec<Py<PyBaseException>> {
        self.0.troubles().iter().map(|error| exception(error).into_value(py)).collect()
    }
}
