//! Statistics, clusters and studies. Results cross as JSON, and `python/biprime` makes DataFrames of them.

use std::path::PathBuf;

use biprime::compute::{
    self, Breakdown, Design, KMeans, Points, Start, Summary, Table, TableOptions,
};
use biprime::{Card, Group, Identity, Local};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use serde_json::{Value, json};

use crate::ceremony::Member;
use crate::options::Keywords;
use crate::work::{OrRaise, Work, briefly, refused};

/// A file, or a DataFrame as CSV.
#[derive(FromPyObject)]
pub enum Source {
    Frame(PyBackedBytes),
    File(PathBuf),
}

#[pyclass(frozen, module = "biprime._native")]
pub struct Study(compute::Study);

#[pyclass(frozen, module = "biprime._native")]
pub struct Findings(compute::Findings, Vec<String>);

impl Source {
    fn read<T>(&self, options: &TableOptions, read: impl FnOnce(Table, &TableOptions) -> T) -> T {
        match self {
            Self::File(path) => read(Table::File(path), options),
            Self::Frame(text) => {
                let exact = options.clone().delimiter(b',').decimal_comma(false).header(true);
                read(Table::Bytes(text, "the DataFrame"), &exact.no_totals(true))
            }
        }
    }
}

fn table_options(given: &Keywords) -> PyResult<TableOptions> {
    let mut options = TableOptions::default()
        .skip_rows(given.take("skip_rows")?.unwrap_or(0))
        .no_totals(given.flag("no_totals")?);
    options =
        given.take::<Vec<String>>("columns")?.iter().fold(options, |all, names| all.columns(names));
    options = given.take::<String>("sheet")?.iter().fold(options, |all, name| all.sheet(name));
    options = given.take("header")?.into_iter().fold(options, TableOptions::header);
    options = match given.take::<char>("decimal")? {
        Some(mark @ ('.' | ',')) => options.decimal_comma(mark == ','),
        Some(_) => return Err(refused("decimal is '.' or ','")),
        None => options,
    };
    options = match given.take::<char>("delimiter")? {
        Some(sign @ (',' | ';' | '|' | '\t' | ' ')) => options.delimiter(sign as u8),
        Some(_) => return Err(refused("delimiter is a comma, semicolon, bar, tab or space")),
        None => options,
    };
    given
        .take::<String>("encoding")?
        .iter()
        .try_fold(options, |all, label| all.encoding(label))
        .or_raise()
}

/// Reads the `tables` and runs an analysis, here or as a `member`, who tells the others of a bad table.
fn analyse<T, R>(
    tables: &[Source],
    options: &TableOptions,
    member: Option<&biprime::Member>,
    (read, unreadable): (impl Fn(Table, &TableOptions) -> biprime::Result<T>, fn() -> T),
    run: impl Fn(&[T]) -> biprime::Result<R>,
) -> biprime::Result<(Vec<T>, R)> {
    let own =
        tables.iter().map(|table| table.read(options, &read)).collect::<biprime::Result<Vec<T>>>();
    let own = own.inspect_err(|_| _ = member.map(|_| run(&[unreadable()])))?;
    run(&own).map(|found| (own, found))
}

fn member_of(member: Option<&Member>, tables: &[Source]) -> PyResult<Option<biprime::Member>> {
    if member.is_some() && tables.len() > 1 {
        return Err(refused("a member gives at most one table"));
    }
    member.map(Member::inner).transpose()
}

#[pyfunction]
#[pyo3(signature = (tables, member, by, figures, least_rows, **options))]
pub fn statistics(
    py: Python,
    tables: Vec<Source>,
    member: Option<&Member>,
    by: Vec<String>,
    figures: Option<Vec<String>>,
    least_rows: Option<usize>,
    options: Option<&Bound<PyDict>>,
) -> PyResult<String> {
    let options = Keywords::read(options, table_options)?;
    let member = member_of(member, &tables)?;
    let breakdown = Breakdown::given(&by, figures.as_deref(), least_rows).or_raise()?;
    Work::new(None).run(py, move |interrupt, tell| {
        let (local, member) =
            (Local::new(3).interrupt(interrupt), member.map(|one| one.interrupt(interrupt)));
        let member = member.as_ref();
        let (found, notices) = if let Some(asked) = &breakdown {
            let reading = (
                |table: Table, options: &TableOptions| asked.read(table, options),
                compute::Rows::unreadable as fn() -> _,
            );
            let (own, found) = analyse(&tables, &options, member, reading, |own| match member {
                Some(member) => member.breakdown(own.first(), asked, tell),
                None => local.breakdown(own, asked),
            })?;
            (
                found.to_json(),
                [own.iter().flat_map(|own| own.notices()).cloned().collect(), found.notices()]
                    .concat(),
            )
        } else {
            let reading = (Summary::of, Summary::unreadable as fn() -> _);
            let (own, found) = analyse(&tables, &options, member, reading, |own| match member {
                Some(member) => member.statistics(own.first(), tell),
                None => local.statistics(own),
            })?;
            (found.to_json(), own.iter().flat_map(|own| own.notices()).cloned().collect())
        };
        Ok(json!({ "found": found, "notices": notices }).to_string())
    })
}

#[pyfunction]
#[pyo3(signature = (tables, member, k, init, **options))]
pub fn kmeans(
    py: Python,
    tables: Vec<Source>,
    member: Option<&Member>,
    k: usize,
    init: Source,
    options: Option<&Bound<PyDict>>,
) -> PyResult<String> {
    let (asked, options) = Keywords::read(options, |given| {
        let asked = KMeans::new(k).hide_assignments(given.flag("hide_assignments")?);
        Ok((
            given.take("iterations")?.into_iter().fold(asked, KMeans::iterations),
            table_options(given)?,
        ))
    })?;
    let member = member_of(member, &tables)?;
    Work::new(None).run(py, move |interrupt, tell| {
        let asked = asked.start(match &init {
            Source::File(name) if name.as_os_str() == "kmeans++" => Start::Spread,
            Source::File(name) if name.as_os_str() == "round-robin" => Start::RoundRobin,
            centres => Start::Centres(centres.read(&TableOptions::default(), Points::of)?),
        });
        let member = member.map(|one| one.interrupt(interrupt));
        let reading = (Points::of, Points::unreadable as fn() -> _);
        let (own, found) = analyse(&tables, &options, member.as_ref(), reading, |own| match &member {
            Some(member) => member.kmeans(own.first(), &asked, tell),
            None => Local::new(3).interrupt(interrupt).kmeans(own, &asked),
        })?;
        let labels = |rows: &Vec<compute::Assigned>| Value::from_iter(rows.iter().map(|row| json!([row.line, row.cluster])));
        let found = json!({
            "columns": found.columns, "centroids": found.centroids, "sizes": found.sizes,
            "iterations": found.iterations, "converged": found.is_stable, "resolution": found.resolution,
            "labels": Value::from_iter(found.rows.iter().map(labels)),
        });
        let notices = Vec::from_iter(own.iter().flat_map(|own| own.notices()));
        Ok(json!({ "found": found, "notices": notices }).to_string())
    })
}

#[pymethods]
impl Study {
    #[new]
    fn load(path: PathBuf) -> PyResult<Self> {
        compute::Study::load(path).map(Self).or_raise()
    }

    #[staticmethod]
    fn design(
        group: PathBuf,
        tables: Vec<(Vec<PathBuf>, Vec<String>)>,
        queries: Vec<String>,
        limits: (usize, usize, usize, Option<usize>),
        out: PathBuf,
    ) -> PyResult<()> {
        let mut design = Design::new(&Group::load(group).or_raise()?);
        for (owners, columns) in tables {
            let cards = owners.iter().map(Card::load).collect::<biprime::Result<Vec<_>>>();
            design = design.table(&cards.or_raise()?, &columns);
        }
        let design = design.least_rows(limits.0).least_owners(limits.1).pad_rows(limits.2);
        let design = limits.3.into_iter().fold(design, Design::most_rows);
        let study = queries.iter().fold(design, |design, query| design.query(query)).finish();
        study.and_then(|study| study.save(out)).or_raise()
    }

    #[getter]
    fn fingerprint(&self) -> String {
        self.0.fingerprint()
    }

    #[getter]
    fn notice(&self) -> Vec<String> {
        self.0.notice().iter().map(|line| biprime::printable(line)).collect()
    }

    /// Returns the number of rows, and notices.
    #[pyo3(signature = (table, identity, out, **options))]
    fn submit(
        &self,
        py: Python,
        table: Source,
        identity: PathBuf,
        out: PathBuf,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<(usize, Vec<String>)> {
        let (keyring, options) =
            Keywords::read(options, |given| Ok((given.keyring()?, table_options(given)?)))?;
        let study = self.0.clone();
        briefly(py, move || {
            let owner = Identity::load(identity, &keyring)?;
            let submission =
                table.read(&options, |table, options| study.submit(table, options, &owner))?;
            submission.save(out).map(|()| (submission.rows(), submission.notices().to_vec()))
        })
    }

    /// As a `member`, or with all three `identities`.
    #[pyo3(signature = (submissions, member, identities, **options))]
    fn run(
        &self,
        py: Python,
        submissions: Vec<PathBuf>,
        member: Option<&Member>,
        identities: Vec<PathBuf>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Findings> {
        let (keyring, only_checks, runs, progress) = Keywords::read(options, |given| {
            Ok((
                given.keyring()?,
                given.flag("check")?,
                given.take::<PathBuf>("runs")?,
                given.take("progress")?,
            ))
        })?;
        let own = member.map(|member| {
            (member.identity.clone(), runs.unwrap_or_else(|| member.studies.clone()))
        });
        let (study, member) = (self.0.clone(), member.map(Member::inner).transpose()?);
        Work::new(progress).run(py, move |interrupt, tell| {
            let loaded = identities
                .iter()
                .map(|file| Ok((Identity::load(file, &keyring)?, file.with_extension("studies"))));
            let receive = |server: biprime::Result<(Identity, PathBuf)>| {
                server.and_then(|(identity, runs)| {
                    Ok(study.receive(&identity, &submissions, runs)?.only_check(only_checks))
                })
            };
            let received = own
                .map(Ok)
                .into_iter()
                .chain(loaded)
                .map(receive)
                .collect::<biprime::Result<Vec<_>>>()?;
            let found = match member {
                Some(member) => member.interrupt(interrupt).study(&received[0], tell)?,
                None => Local::new(3).interrupt(interrupt).study(&received)?,
            };
            Ok(Findings(
                found,
                received[0].ignored().iter().map(|file| file.reason.clone()).collect(),
            ))
        })
    }
}

#[pymethods]
impl Findings {
    fn to_json(&self) -> String {
        json!({ "found": self.0.to_json(), "notices": self.1 }).to_string()
    }

    fn save(&self, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        self.0.save(&folder).or_raise()
    }
}
