//! Making keys locally, and being one party of a group.

use std::path::PathBuf;

use biprime::{Card, Group, Handover, Identity, KeyFolder, KeyOptions, Local};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::keys::{KeyRecord, NewKey, Share};
use crate::modulus::NewModulus;
use crate::options::Keywords;
use crate::work::{OrRaise, Work, briefly, keyword, warn};

/// This process as one party of a group.
#[pyclass(frozen, module = "biprime")]
pub struct Member {
    group: Group,
    pub identity: Identity,
    /// Where it notes the studies that it has run.
    pub studies: PathBuf,
    listen: Option<String>,
    coordinator: Option<Card>,
    attempts: PathBuf,
    timeout: std::time::Duration,
}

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
            let studies = identity.with_extension("studies");
            let (group, identity) = given.party(py, group, identity)?;
            let coordinator =
                given.take::<PathBuf>("coordinator")?.map(Card::load).transpose().or_raise()?;
            let timeout = given.seconds("timeout")?.unwrap_or(biprime::Member::DEFAULT_TIMEOUT);
            Ok(Self {
                group,
                identity,
                studies,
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
        let options = quorum.into_iter().fold(options.bits(bits), KeyOptions::quorum);
        let member = self.inner()?;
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
        let known_group = match &share {
            Some(share) => share.group().or_raise()?,
            None => record.group().map(String::from),
        };
        let (handover, protection) = Keywords::read(options, |given| {
            let new = given
                .take::<PathBuf>("new_group")?
                .map_or(Ok(self.group.clone()), Group::load)
                .or_raise()?;
            let quorum = given.take("quorum")?;
            let absent = given.take::<Vec<String>>("absent")?;
            let handover =
                Handover::new(record, &self.group, &absent.unwrap_or_default(), new, quorum);
            let expected = given.take::<String>("expect")?;
            let handover =
                expected.as_deref().into_iter().try_fold(handover.or_raise()?, Handover::expect);
            Ok((handover.or_raise()?, given.protection(true)?))
        })?;
        let review = handover.review(known_group.as_deref()).or_raise()?;
        review
            .cautions
            .iter()
            .try_for_each(|(caution, hint)| warn(py, &hint.after(caution, keyword)))?;
        let member = self.of(handover.participants().clone())?;
        let (key, carried) = Work::new(progress).run(py, move |interrupt, tell| {
            let folder = KeyFolder::prepare(&out)?.protection(protection);
            let key =
                member.interrupt(interrupt).reshare(&handover, share.as_ref(), folder, tell)?;
            let carried = share.iter().zip(&key.shares).try_for_each(|(old, new)| {
                biprime::Journal::carry_over(old, &out.join(format!("party-{}.share", new.party())))
            });
            Ok((key, carried))
        })?;
        if let Err(error) = carried {
            warn(py, &format!("the journal was not copied to the new share: {error}"))?;
        }
        Ok(NewKey(key.into()))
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
        let options = Keywords::read(options, |given| given.modulus(bits))?;
        let member = self.inner()?;
        NewModulus::make(py, out, options, None, progress, move |options, interrupt, tell| {
            member.interrupt(interrupt).modulus(options, tell)
        })
    }
}
