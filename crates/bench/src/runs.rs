//! Timed runs of this program's own `keygen`, from its start to its exit.

use std::collections::BTreeMap;
use std::io;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use biprime::{Group, Identity, Protection, Result};
use biprime_console::usage;
use serde_json::Value;

use super::sample::Sample;

/// The fields of `keygen --json` that are gathered.
const FIELDS: [&str; 7] = [
    "candidates",
    "tested",
    "position",
    "expected_position",
    "rounds",
    "bytes_sent",
    "peak_memory_bytes",
];

/// How the parties run.
#[derive(Clone, Copy)]
pub enum Way {
    Local {
        latency: u64,
    },
    /// A process for each, over TLS.
    Loopback,
}

/// Many runs with the same options.
pub struct Series {
    way: Way,
    parties: usize,
    options: Vec<String>,
    pub seconds: Sample,
    pub figures: BTreeMap<&'static str, Sample>,
}

impl Series {
    pub fn new(way: Way, parties: usize, options: Vec<String>) -> Self {
        Self { way, parties, options, seconds: Sample::default(), figures: BTreeMap::new() }
    }

    /// Makes one more key.
    pub fn run(&mut self) -> Result<()> {
        let folder = tempfile::tempdir().map_err(failed)?;
        let processes = match self.way {
            Way::Local { latency } => {
                vec![vec![
                    "--local".into(),
                    format!("--parties={}", self.parties),
                    format!("--latency={latency}"),
                ]]
            }
            Way::Loopback => found_group(folder.path(), self.parties)?,
        };
        let start = |(index, way): (usize, &Vec<String>)| {
            Command::new(biprime_console::program())
                .args([
                    "keygen",
                    "--json",
                    "--no-encrypt",
                    "--insecure-size",
                    &format!("--out=keys-{index}"),
                ])
                .args(way.iter().chain(&self.options))
                .current_dir(folder.path())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
        };
        let outputs = self.seconds.time(1, || {
            let children: Vec<Child> =
                processes.iter().enumerate().map(start).collect::<io::Result<_>>()?;
            children.into_iter().map(Child::wait_with_output).collect::<io::Result<Vec<_>>>()
        });

        let mut reports = Vec::new();
        for output in outputs.map_err(failed)? {
            let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
            if !output.status.success() {
                return Err(usage(format!("keygen failed: {}", report["error"])));
            }
            reports.push(report);
        }
        for field in FIELDS {
            let most =
                reports.iter().filter_map(|report| report[field].as_f64()).fold(0.0, f64::max);
            self.figures.entry(field).or_default().push(most);
        }
        Ok(())
    }

    /// What the line through `sample` gives for a winner at this multiple of its expected position.
    pub fn at_position(&self, sample: &Sample, multiple: f64) -> f64 {
        sample.at(&self.figures["position"], multiple * self.figures["expected_position"].mean())
    }

    /// Our time over that of `other`, for searches of equal length. Comparing the means would
    /// mostly compare their luck.
    pub fn ratio_to(&self, other: &Self) -> f64 {
        let length = (self.figures["tested"].mean() + other.figures["tested"].mean()) / 2.0;
        let time = |series: &Self| series.seconds.at(&series.figures["tested"], length);
        time(self) / time(other)
    }
}

/// Writes identities and their group into `folder`. Returns each party's options.
pub fn found_group(folder: &Path, parties: usize) -> Result<Vec<Vec<String>>> {
    let sockets =
        (0..parties).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<io::Result<Vec<_>>>();
    let mut cards = Vec::new();
    for (index, socket) in sockets.map_err(failed)?.iter().enumerate() {
        let name = index.to_string();
        let address = socket.local_addr().map_err(failed)?.to_string();
        let identity = Identity::generate(&name, Some(&address))?;
        identity.save(folder.join(name), &Protection::none())?;
        cards.push(identity.card().clone());
    }
    std::fs::write(folder.join("group.toml"), Group::new(cards)?.to_bytes()).map_err(failed)?;
    let options = |index| {
        vec![
            "--group=group.toml".into(),
            format!("--identity={index}.identity"),
            "--timeout=30".into(),
        ]
    };
    Ok((0..parties).map(options).collect())
}

pub fn failed(cause: io::Error) -> biprime::Error {
    usage(format!("cannot run the benchmark: {cause}"))
}
