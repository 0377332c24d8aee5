//! An inbox, step by step: posting, answering and collecting.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use biprime::Card;
use biprime::inbox::{InboxNotice, RequestStatus, Waiting};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::keys::{KeyRecord, Share};
use crate::options::Keywords;
use crate::request::{Request, expect_safe_hash, journal_of, proof, warn_of_closing};
use crate::work::{OrRaise, Work, briefly, refused, warn};

/// A place where requests wait for their holders: a folder, or the file of a served inbox.
#[pyclass(frozen, module = "biprime")]
pub struct Inbox(Arc<biprime::inbox::Inbox>);

#[pymethods]
impl Inbox {
    #[new]
    #[pyo3(signature = (place, **options))]
    fn new(py: Python, place: PathBuf, options: Option<&Bound<PyDict>>) -> PyResult<Self> {
        Keywords::read(options, |given| given.inbox(py, place)).map(|inbox| Self(inbox.into()))
    }

    /// Posts a request to sign, and returns its id.
    #[pyo3(signature = (request, **options))]
    fn post(
        &self,
        py: Python,
        request: &Request,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<String> {
        if request.0.is_decryption() {
            return Err(refused("a decryption needs a reply key; use Quorum.from_inbox"));
        }
        let request =
            request.0.clone().asked(&Keywords::read(options, |given| given.asking(&self.0))?);
        let inbox = self.0.clone();
        briefly(py, move || inbox.post(&request).map(|()| request.id()))
    }

    /// The result of the request `id`. It waits for the holders for `timeout` seconds.
    #[pyo3(signature = (id, record, timeout = 0.0))]
    fn collect<'py>(
        &self,
        py: Python<'py>,
        id: String,
        record: &KeyRecord,
        timeout: f64,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let mut waiting = Waiting::default();
        waiting.timeout = Duration::try_from_secs_f64(timeout)
            .map_err(|_| refused("timeout must be a number of seconds"))?;
        let inbox = self.0.clone();
        let record = record.0.clone();
        let (outcome, troubles) = Work::brief().run(py, move |interrupt, _| {
            waiting.interrupt = interrupt.clone();
            let mut troubles = Vec::new();
            let outcome = inbox.collect(&inbox.request(&id)?, &record, &waiting, |notice| {
                troubles
                    .extend(matches!(notice, InboxNotice::Trouble(_)).then(|| notice.to_string()));
            });
            Ok((outcome, troubles))
        })?;
        warn_of_all(py, &troubles)?;
        outcome.or_raise().map(|done| PyBytes::new(py, &done.bytes))
    }

    /// The requests that the holder of `share` has not answered. With `allow`, only those that one
    /// of these cards has signed.
    #[pyo3(signature = (share, *, allow = None, journal = None))]
    fn unanswered(
        &self,
        py: Python,
        share: &Share,
        allow: Option<Vec<PathBuf>>,
        journal: Option<PathBuf>,
    ) -> PyResult<Vec<Request>> {
        let inbox = self.0.clone();
        let share = share.0.clone();
        let journal = journal_of(py, &share, journal)?;
        let (requests, troubles) = briefly(py, move || {
            let allowed = allow
                .map(|files| files.iter().map(Card::load).collect::<biprime::Result<Vec<_>>>())
                .transpose()?;
            let mut troubles = Vec::new();
            let mut requests = Vec::new();
            for id in
                inbox.unanswered(&share, &journal, |error| troubles.push(error.to_string()))?
            {
                let mut request = inbox.request(&id)?;
                match allowed.iter().try_for_each(|cards| request.expect_from(cards)) {
                    Ok(()) => requests.push(request.into()),
                    Err(error) => {
                        troubles.push(error.about(format!("the request {id}")).to_string())
                    }
                }
            }
            Ok((requests, troubles))
        })?;
        warn_of_all(py, &troubles).map(|()| requests)
    }

    /// Approves `request` as the holder of `share`, and writes that in the holder's journal.
    #[pyo3(signature = (request, share, *, allow_sha1 = false, journal = None, long_proof = false))]
    fn approve(
        &self,
        py: Python,
        request: &Request,
        share: &Share,
        allow_sha1: bool,
        journal: Option<PathBuf>,
        long_proof: bool,
    ) -> PyResult<()> {
        expect_safe_hash(&request.0, allow_sha1)?;
        let inbox = self.0.clone();
        let request = request.0.clone();
        let share = share.0.clone();
        let mut journal = journal_of(py, &share, journal)?.proving(proof(long_proof));
        warn_of_closing(py, &request, &share, &journal)?;
        briefly(py, move || inbox.post_partial(&journal.approve(&request, &share)?))
    }

    /// Declines it, likewise.
    #[pyo3(signature = (request, share, note = String::new(), *, journal = None))]
    fn decline(
        &self,
        py: Python,
        request: &Request,
        share: &Share,
        note: String,
        journal: Option<PathBuf>,
    ) -> PyResult<()> {
        let inbox = self.0.clone();
        let request = request.0.clone();
        let share = share.0.clone();
        let mut journal = journal_of(py, &share, journal)?;
        briefly(py, move || inbox.post_refusal(&journal.decline(&request, &share, &note)?))
    }

    /// Who has answered each request for `record`, and who is awaited.
    fn status<'py>(&self, py: Python<'py>, record: &KeyRecord) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let inbox = self.0.clone();
        let record = record.0.clone();
        let (all, troubles) = briefly(py, move || {
            let mut troubles = Vec::new();
            Ok((inbox.status(&record, |error| troubles.push(error.to_string()))?, troubles))
        })?;
        warn_of_all(py, &troubles)?;
        let class = py.import("biprime._inbox")?.getattr("RequestStatus")?;
        let build =
            |RequestStatus { id, summary, approved, declined, awaited, is_done, .. }| {
                class.call1((id, summary, approved, declined, awaited, is_done))
            };
        all.into_iter().map(build).collect()
    }
}

fn warn_of_all(py: Python, troubles: &[String]) -> PyResult<()> {
    troubles.iter().try_for_each(|trouble| warn(py, trouble))
}
