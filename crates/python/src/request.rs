//! Using a key by files.

use std::borrow::Cow;
use std::path::PathBuf;

use biprime::{Hash, Journal, Keyring, PgpCertificate, Proof};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::keys::{KeyRecord, Share};
use crate::options::Keywords;
use crate::paillier::Ciphertext;
use crate::tally::{Count, Tally};
use crate::work::{OrRaise, briefly, refused, warn};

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

    /// To sign a JSON Web Token with these `claims`, which are JSON, as any further `header` is.
    #[staticmethod]
    #[pyo3(signature = (record, claims, algorithm = "RS256", *, header = "{}"))]
    fn token(record: &KeyRecord, claims: &str, algorithm: &str, header: &str) -> PyResult<Self> {
        let algorithm = algorithm.parse().or_raise()?;
        let request = biprime::Request::token_with_header(
            &record.0,
            algorithm,
            claims.as_bytes(),
            header.as_bytes(),
        );
        request.map(Self::from).or_raise()
    }

    /// To sign `message` for OpenPGP, as the key in the file `cert`.
    #[staticmethod]
    #[pyo3(signature = (record, message, cert, name = "", *, form = "armored", hash = "sha256"))]
    fn pgp(
        record: &KeyRecord,
        message: Cow<[u8]>,
        cert: PathBuf,
        name: &str,
        form: &str,
        hash: &str,
    ) -> PyResult<Self> {
        let build = match form {
            "armored" => biprime::Request::pgp,
            "binary" => biprime::Request::pgp_binary,
            "cleartext" => biprime::Request::pgp_cleartext,
            _ => return Err(refused("form must be armored, binary or cleartext")),
        };
        let certificate = PgpCertificate::load(cert).or_raise()?;
        build(&record.0, hash.parse().or_raise()?, &certificate, name, &message[..])
            .map(Self::from)
            .or_raise()
    }

    /// To sign `message` as `ssh-keygen -Y sign` does.
    #[staticmethod]
    #[pyo3(signature = (record, message, namespace = "file", name = "", *, hash = "sha256"))]
    fn ssh(
        record: &KeyRecord,
        message: Cow<[u8]>,
        namespace: &str,
        name: &str,
        hash: &str,
    ) -> PyResult<Self> {
        let hash = hash.parse().or_raise()?;
        biprime::Request::ssh(&record.0, hash, namespace, name, &*message)
            .map(Self::from)
            .or_raise()
    }

    /// To sign `message` as detached CMS, with the certificate and chain in the file `cert`.
    #[staticmethod]
    #[pyo3(signature = (record, message, cert, name = "", *, hash = "sha256"))]
    fn cms(
        record: &KeyRecord,
        message: Cow<[u8]>,
        cert: PathBuf,
        name: &str,
        hash: &str,
    ) -> PyResult<Self> {
        let chain = biprime::files::read(&cert).or_raise()?;
        let hash = hash.parse().or_raise()?;
        biprime::Request::cms(&record.0, hash, &chain, name, &*message).map(Self::from).or_raise()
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

    /// To close a tally with the entries of `count`. The result is the file of a `TallyResult`.
    #[staticmethod]
    pub fn close(record: &KeyRecord, count: &Count) -> PyResult<Self> {
        count.0.request(&record.0).map(Self::from).or_raise()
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

    /// What a holder should see before approving it, as labels and values. Unless `full`, that has
    /// only the start of a long file.
    #[pyo3(signature = (*, full = false))]
    fn describe(&self, full: bool) -> Vec<(&'static str, String)> {
        if full { self.0.describe_fully() } else { self.0.describe() }
    }

    /// Every kind of thing that it signs or decrypts.
    #[getter]
    fn kinds(&self) -> Vec<String> {
        self.0.kinds().iter().map(ToString::to_string).collect()
    }

    /// The file that it vouches for, or else the bytes that it signs.
    fn contents(&self) -> PyResult<Vec<u8>> {
        self.0.contents().or_raise()
    }

    /// Checks that the holder's own copy, at `path`, is the file that it would sign.
    fn compare(&mut self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.compare(biprime::files::open(&path)?).map(drop)).or_raise()
    }

    /// The tally that it would close, if any.
    #[getter]
    fn tally(&self) -> Option<Tally> {
        self.0.tally().cloned().map(Tally)
    }

    /// Checks that it closes its tally with the very entries of the holder's own `count`.
    fn add_up(&mut self, count: &Count) -> PyResult<()> {
        self.0.add_up(&count.0).or_raise()
    }

    /// This holder's answer, which is also written in the holder's journal.
    #[pyo3(signature = (share, *, allow_sha1 = false, journal = None, long_proof = false))]
    fn approve(
        &self,
        py: Python,
        share: &Share,
        allow_sha1: bool,
        journal: Option<PathBuf>,
        long_proof: bool,
    ) -> PyResult<Partial> {
        expect_safe_hash(&self.0, allow_sha1)?;
        let request = self.0.clone();
        let share = share.0.clone();
        let mut journal = journal_of(py, &share, journal)?.proving(proof(long_proof));
        warn_of_closing(py, &request, &share, &journal)?;
        briefly(py, move || journal.approve(&request, &share)).map(Partial)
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

/// What is shown of a request over SHA-1 could stand for another message.
pub fn expect_safe_hash(request: &biprime::Request, allow_sha1: bool) -> PyResult<()> {
    if request.signature_hash() == Some(Hash::Sha1) && !allow_sha1 {
        return Err(refused(
            "this request signs over SHA-1, which can be forged; if you must, allow_sha1",
        ));
    }
    Ok(())
}

/// Tells a holder who closes a tally of what could show an entry.
pub fn warn_of_closing(
    py: Python,
    request: &biprime::Request,
    share: &biprime::Share,
    journal: &Journal,
) -> PyResult<()> {
    let Some(tally) = request.tally() else { return Ok(()) };
    let forgetful =
        "this share has no journal on disk, so it will not refuse a second closing; give one";
    let mut cautions = tally.cautions_under(share.record());
    cautions.extend(journal.path().is_none().then(|| forgetful.into()));
    cautions.iter().try_for_each(|caution| warn(py, caution))
}

pub fn proof(is_long: bool) -> Proof {
    if is_long { Proof::Long } else { Proof::Short }
}

/// The journal at `path`, or else the one beside the share's file, if it can be kept there.
pub fn journal_of(py: Python, share: &biprime::Share, path: Option<PathBuf>) -> PyResult<Journal> {
    py.detach(|| {
        path.map_or_else(|| Journal::beside(share).map(Option::unwrap_or_default), Journal::open)
    })
    .or_raise()
}
