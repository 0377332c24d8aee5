//! Making keys and moduli: locally, as one party of a group, or as its coordinator.

use std::path::PathBuf;

use biprime::modulus::{Dropped, ModulusFolder, ModulusOptions};
use biprime::{Card, Group, Handover, Identity, Interrupt, KeyFolder, KeyOptions, Local, Progress};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt};

use crate::keys::{KeyRecord, NewKey, Share};
use crate::options::Keywords;
use crate::work::{OrRaise, Work, briefly};

/// This process as one party of a group.
#[pyclass(frozen, module = "biprime")]
pub struct Member {
    group: Group,
    identity: Identity,
    listen: Option<String>,
    coordinator: Option<Card>,
    attempts: PathBuf,
    timeout: std::time::Duration,
}

/// The one that all parties dial. It holds no secret.
#[pyclass(frozen, module = "biprime")]
pub struct Coordinator(biprime::modulus::Coordinator);

/// A modulus that has just been made.
#[pyclass(frozen, module = "biprime")]
pub struct NewModulus(biprime::modulus::NewModulus, Vec<PathBuf>);

/// Makes a key with every party in this process, which sees all shares.
#[pyfunction]
#[pyo3(signature = (parties = 3, quorum = None, bits = 3072, *, progress = None, **options))]
pub fn generate_local(
    py: Python,
    parties: usize,
    quorum: Option<usize>,
    bits: usize,
    progress: Option<Py<PyAny>>,
    options: Option<&Bound<PyDict>>,
) -> PyResult<NewKey> {
    let options =
        quorum.into_iter().fold(Keywords::read(options, Keywords::key)?, KeyOptions::quorum);
    let key = Work::new(progress).run(py, move |interrupt, tell| {
        Local::new(parties).interrupt(interrupt).generate(&options.bits(bits), tell)
    });
    key.map(|key| NewKey(key.into()))
}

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
    let options = Keywords::read(options, |given| given.modulus(bits))?;
    NewModulus::make(py, out, options, progress, move |options, interrupt, tell| {
        Local::new(parties).interrupt(interrupt).modulus(options, tell)
    })
}

/// Writes `OUT.identity` and `OUT.card`, and returns their paths.
#[pyfunction]
#[pyo3(signature = (name, out, address = None, **protection))]
pub fn new_identity(
    py: Python,
    name: &str,
    out: PathBuf,
    address: Option<&str>,
    protection: Option<&Bound<PyDict>>,
) -> PyResult<Vec<PathBuf>> {
    let protection = Keywords::read(protection, |given| given.protection(false))?;
    let identity = Identity::generate(name, address).or_raise()?;
    briefly(py, move || identity.save(out, &protection))
}

/// Writes the group of these cards, and returns its fingerprint.
#[pyfunction]
pub fn new_group(cards: Vec<PathBuf>, out: PathBuf) -> PyResult<String> {
    let cards = cards.iter().map(Card::load).collect::<biprime::Result<_>>();
    let group = cards.and_then(Group::new).or_raise()?;
    group.save(out).map(|()| group.fingerprint()).or_raise()
}

fn load(
    py: Python,
    group: PathBuf,
    identity: PathBuf,
    given: &Keywords,
) -> PyResult<(Group, Identity)> {
    let keyring = given.keyring()?;
    briefly(py, move || Ok((Group::load(group)?, Identity::load(identity, &keyring)?)))
}

impl Member {
    fn of(&self, group: Group) -> PyResult<biprime::Member> {
        let member = biprime::Member::new(group, self.identity.clone()).or_raise()?;
        let member = member.timeout(self.timeout).attempts(&self.attempts);
        let member =
            self.coordinator.iter().cloned().try_fold(member, biprime::Member::coordinator);
        self.listen
            .iter()
            .try_fold(member.or_raise()?, |one, address| one.listen(address))
            .or_raise()
    }

    pub fn inner(&self) -> PyResult<biprime::Member> {
        self.of(self.group.clone())
    }
}

#[pymethods]
impl Member {
    #[new]
    #[pyo3(signature = (group, identity, **options))]
    fn new(
        py: Python,
        group: PathBuf,
        identity: PathBuf,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        Keywords::read(options, |given| {
            let attempts = given.take("attempts")?.unwrap_or(identity.with_extension("attempts"));
            let (group, identity) = load(py, group, identity, given)?;
            let coordinator =
                given.take::<PathBuf>("coordinator")?.map(Card::load).transpose().or_raise()?;
            let timeout = given.seconds("timeout")?.unwrap_or(biprime::Member::DEFAULT_TIMEOUT);
            Ok(Self {
                group,
                identity,
                listen: given.take("listen")?,
                coordinator,
                attempts,
                timeout,
            })
        })
    }

    /// Makes a key with the others, and saves this party's share in `out`.
    #[pyo3(signature = (out, quorum = None, bits = 3072, *, progress = None, **options))]
    fn generate(
        &self,
        py: Python,
        out: PathBuf,
        quorum: Option<usize>,
        bits: usize,
        progress: Option<Py<PyAny>>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<NewKey> {
        let (options, protection) =
            Keywords::read(options, |given| Ok((given.key()?, given.protection(true)?)))?;
        let (options, member) =
            (quorum.into_iter().fold(options.bits(bits), KeyOptions::quorum), self.inner()?);
        let key = Work::new(progress).run(py, move |interrupt, tell| {
            let folder = KeyFolder::prepare(out)?.protection(protection);
            member.interrupt(interrupt).generate(&options, folder, tell)
        });
        key.map(|key| NewKey(key.into()))
    }

    /// Hands a key on to its next epoch. An old holder brings its share, and a new one the record.
    #[pyo3(signature = (out, old, *, progress = None, **options))]
    fn reshare(
        &self,
        py: Python,
        out: PathBuf,
        old: &Bound<PyAny>,
        progress: Option<Py<PyAny>>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<NewKey> {
        let share = old.cast::<Share>().ok().map(|share| share.get().0.clone());
        let record = match &share {
            Some(share) => share.record().clone(),
            None => old.cast::<KeyRecord>()?.get().0.clone(),
        };
        let (handover, protection) = Keywords::read(options, |given| {
            let new = given
                .take::<PathBuf>("new_group")?
                .map_or(Ok(self.group.clone()), Group::load)
                .or_raise()?;
            let same = (new.cards().len() == record.parties()).then_some(record.quorum());
            let (quorum, absent) =
                (given.take("quorum")?.or(same), given.take::<Vec<String>>("absent")?);
            let handover =
                Handover::new(record, &self.group, &absent.unwrap_or_default(), new, quorum);
            Ok((handover.or_raise()?, given.protection(true)?))
        })?;
        let member = self.of(handover.participants().clone())?;
        let key = Work::new(progress).run(py, move |interrupt, tell| {
            let folder = KeyFolder::prepare(out)?.protection(protection);
            member.interrupt(interrupt).reshare(&handover, share.as_ref(), folder, tell)
        });
        key.map(|key| NewKey(key.into()))
    }

    /// Makes a modulus with the others, and saves it in `out`.
    #[pyo3(signature = (out, bits = None, *, progress = None, **options))]
    fn modulus(
        &self,
        py: Python,
        out: PathBuf,
        bits: Option<usize>,
        progress: Option<Py<PyAny>>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<NewModulus> {
        let (options, member) =
            (Keywords::read(options, |given| given.modulus(bits))?, self.inner()?);
        NewModulus::make(py, out, options, progress, move |options, interrupt, tell| {
            member.interrupt(interrupt).modulus(options, tell)
        })
    }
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
            let (group, identity) = load(py, group, identity, given)?;
            let timeout = given.seconds("timeout")?.unwrap_or(biprime::Member::DEFAULT_TIMEOUT);
            let inner = (Inner::new(group, identity).or_raise()?.timeout(timeout))
                .registration(given.seconds("deadline")?.unwrap_or(timeout))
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
        let (options, inner) =
            (Keywords::read(options, |given| given.modulus(bits))?, self.0.clone());
        NewModulus::make(py, out, options, progress, move |options, interrupt, tell| {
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
    fn make(
        py: Python,
        out: PathBuf,
        options: ModulusOptions,
        progress: Option<Py<PyAny>>,
        make: impl FnOnce(&ModulusOptions, &Interrupt, &(dyn Fn(Progress) + Sync)) -> Made
        + Send
        + 'static,
    ) -> PyResult<Self> {
        Work::new(progress).run(py, |interrupt, tell| {
            let folder = ModulusFolder::prepare(out)?;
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
