//! Tallies, their entries and their results.

use std::borrow::Cow;
use std::path::PathBuf;

use biprime::files::Output;
use biprime::tally::{self, Entries, TallyOptions, Totals};
use biprime::{Card, Identity};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyString};

use crate::keys::KeyRecord;
use crate::options::Keywords;
use crate::paillier::{digits, number};
use crate::work::{OrRaise, Work, briefly, refused, warn};

/// A vote or a sum: its key, its question and its roll.
#[pyclass(frozen, module = "biprime")]
pub struct Tally(pub tally::Tally);

/// One encrypted answer, with its proof.
#[pyclass(frozen, module = "biprime")]
pub struct Entry(tally::Entry);

/// Entries that have been checked and added up.
#[pyclass(frozen, module = "biprime")]
pub struct Count(pub tally::Count);

/// The outcome of a tally, with the holders' proofs.
#[pyclass(frozen, module = "biprime")]
pub struct TallyResult(pub tally::TallyResult);

#[derive(FromPyObject)]
enum Given {
    #[pyo3(annotation = "Entry")]
    Entry(Py<Entry>),
    #[pyo3(annotation = "os.PathLike")]
    File(PathBuf),
}

#[derive(FromPyObject)]
enum Paths {
    #[pyo3(annotation = "os.PathLike")]
    One(PathBuf),
    #[pyo3(annotation = "Sequence")]
    Many(Vec<PathBuf>),
}

#[pymethods]
impl Tally {
    #[new]
    #[pyo3(signature = (record, **options))]
    fn new(py: Python, record: &KeyRecord, options: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let options = Keywords::read(options, tally_options)?;
        let record = record.0.clone();
        let tally = briefly(py, move || tally::Tally::new(&record, &options))?;
        tally.cautions().iter().try_for_each(|caution| warn(py, caution)).map(|()| Self(tally))
    }

    /// Reads a tally's file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        tally::Tally::load(path).map(Self).or_raise()
    }

    /// Reads the contents of a tally's file.
    #[staticmethod]
    fn from_bytes(data: Cow<[u8]>) -> PyResult<Self> {
        tally::Tally::from_bytes(&data).map(Self).or_raise()
    }

    /// Writes its file.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).or_raise()
    }

    /// The contents of its file.
    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    #[getter]
    fn fingerprint(&self) -> &str {
        self.0.fingerprint()
    }

    /// The ways in which its key or its rules could show an entry.
    #[getter]
    fn cautions(&self) -> Vec<String> {
        self.0.cautions()
    }

    /// What a voter should see, as labels and values.
    fn describe(&self) -> Vec<(&'static str, String)> {
        self.0.describe()
    }

    /// Encrypts a choice, a list of choices or an amount. With a roll it takes a voter's `identity`.
    #[pyo3(signature = (value, identity = None, **unlock))]
    fn enter(
        &self,
        value: &Bound<PyAny>,
        identity: Option<PathBuf>,
        unlock: Option<&Bound<PyDict>>,
    ) -> PyResult<Entry> {
        let keyring = Keywords::read(unlock, Keywords::keyring)?;
        let text = match value.try_iter() {
            _ if value.is_instance_of::<PyString>() => value.extract()?,
            Ok(choices) => {
                choices.map(|one| one?.extract()).collect::<PyResult<Vec<String>>>()?.join(",")
            }
            Err(_) => amount(value)?,
        };
        self.0.cautions().iter().try_for_each(|caution| warn(value.py(), caution))?;
        let tally = self.0.clone();
        briefly(value.py(), move || {
            let identity = identity.map(|file| Identity::load(file, &keyring)).transpose()?;
            tally.enter(&text, identity.as_ref()).map(Entry)
        })
    }

    /// Checks and adds up entries, their files or folders of them. It warns if any is left out.
    #[pyo3(signature = (entries, *, progress = None))]
    fn count(&self, entries: &Bound<PyAny>, progress: Option<Py<PyAny>>) -> PyResult<Count> {
        let py = entries.py();
        let given: Vec<Given> = match entries.extract() {
            Ok(one) => vec![one],
            Err(_) => entries.try_iter()?.map(|one| one?.extract()).collect::<PyResult<_>>()?,
        };
        let tally = self.0.clone();
        let count = Work::new(progress).run(py, move |interrupt, progress| {
            let add = |entries: Entries, (index, one): (usize, &Given)| match one {
                Given::Entry(entry) => {
                    Ok(entries.entry(&format!("entries[{index}]"), entry.get().0.clone()))
                }
                Given::File(path) => entries.path(path),
            };
            let entries = given.iter().enumerate().try_fold(Entries::default(), add)?;
            tally.count(&entries.interrupt(interrupt), progress)
        })?;
        if let [first, rest @ ..] = count.rejected() {
            let others = if rest.is_empty() {
                String::new()
            } else {
                format!("; `rejected` names {} more", rest.len())
            };
            warn(py, &format!("{} is left out: {}{others}", first.file, first.reason))?;
        }
        Ok(Count(count))
    }

    /// Raises `PartyCheated` unless `result` is the true outcome of the entries in `count`.
    fn verify(&self, py: Python, result: &TallyResult, count: Py<Count>) -> PyResult<()> {
        let tally = self.0.clone();
        let result = result.0.clone();
        briefly(py, move || tally.verify(&result, &count.get().0))
    }
}

fn tally_options(given: &Keywords) -> PyResult<TallyOptions> {
    let choices = given.take::<Vec<String>>("choices")?;
    let range = given.take::<(Bound<PyAny>, Bound<PyAny>)>("range")?;
    let options = match (choices, given.take("choose")?, range) {
        (Some(choices), None, None) => TallyOptions::one_of(&choices),
        (Some(choices), Some(choose), None) => TallyOptions::up_to(choose, &choices),
        (None, None, Some((low, high))) => {
            TallyOptions::range(&format!("{}..{}", amount(&low)?, amount(&high)?)).or_raise()?
        }
        _ => return Err(refused("give either choices, with or without choose, or a range")),
    };
    let paths = match given.take("voters")? {
        None => Vec::new(),
        Some(Paths::One(path)) => vec![path],
        Some(Paths::Many(paths)) if paths.is_empty() => {
            return Err(refused("the roll is empty; for none, leave voters out"));
        }
        Some(Paths::Many(paths)) => paths,
    };
    let cards = paths.iter().map(Card::load_all).collect::<biprime::Result<Vec<_>>>().or_raise()?;
    let options =
        options.voters(cards.concat()).title(&given.take::<String>("title")?.unwrap_or_default());
    let options = given.take("least")?.into_iter().fold(options, TallyOptions::least);
    Ok(given.take("most")?.into_iter().fold(options, TallyOptions::most))
}

/// A whole `float` has no places, though Python writes it with one.
fn amount(number: &Bound<PyAny>) -> PyResult<String> {
    let text = digits(number)?;
    let whole = text.strip_suffix(".0").filter(|_| number.is_instance_of::<PyFloat>());
    Ok(whole.unwrap_or(&text).into())
}

#[pymethods]
impl Entry {
    /// Reads an entry's file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        tally::Entry::load(path).map(Self).or_raise()
    }

    /// Reads the contents of an entry's file.
    #[staticmethod]
    fn from_bytes(data: Cow<[u8]>) -> PyResult<Self> {
        tally::Entry::from_bytes(&data).map(Self).or_raise()
    }

    /// Writes its file.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).or_raise()
    }

    /// The contents of its file.
    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    /// By which its maker finds it in the result.
    #[getter]
    fn code(&self) -> String {
        self.0.code()
    }
}

#[pymethods]
impl Count {
    /// How many count.
    #[getter]
    fn entries(&self) -> usize {
        self.0.entries()
    }

    #[getter]
    fn codes(&self) -> Vec<String> {
        self.0.codes()
    }

    /// The file of each entry that is left out, and the reason.
    #[getter]
    fn rejected(&self) -> Vec<(&str, &str)> {
        self.0.rejected().iter().map(|one| (&*one.file, &*one.reason)).collect()
    }
}

#[pymethods]
impl TallyResult {
    /// Reads a result's file. Only `Tally.verify` checks it.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        tally::TallyResult::load(path).map(Self).or_raise()
    }

    /// Reads the contents of a result's file.
    #[staticmethod]
    fn from_bytes(data: Cow<[u8]>) -> PyResult<Self> {
        tally::TallyResult::from_bytes(&data).map(Self).or_raise()
    }

    /// Writes its file.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        Output::public(&path).and_then(|output| output.write(&self.0.to_bytes())).or_raise()
    }

    /// The contents of its file.
    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    /// How many entries count.
    #[getter]
    fn entries(&self) -> usize {
        self.0.codes().len()
    }

    #[getter]
    fn codes(&self) -> Vec<String> {
        self.0.codes().to_vec()
    }

    /// How many entries have each choice. `None` for a sum.
    #[getter]
    fn counts(&self) -> Option<std::collections::BTreeMap<String, u64>> {
        if let Totals::Counts(counts) = self.0.totals() { Some(counts.clone()) } else { None }
    }

    /// An `int`, or a `Decimal` if the range has places. `None` for choices.
    #[getter]
    fn sum<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Totals::Sum(sum) = self.0.totals() else { return Ok(None) };
        number(&PyBytes::new(py, sum.to_string().as_bytes())).map(Some)
    }
}
