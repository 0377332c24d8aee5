use std::collections::BTreeMap;
use std::process::Command;

use biprime::Result;
use biprime_math::Kernel;
use serde_json::{Value, json};

use super::sample::Sample;
use crate::arguments::{LocalParties, Method};
use crate::console::{Answer, usage, warn};
use crate::progress::Status;

/// The fields of `keygen --json` that are gathered.
const FIELDS: [&str; 5] = ["candidates", "tested", "rounds", "bytes_sent", "peak_memory_bytes"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length
    #[arg(long, default_value_t = 2048)]
    bits: usize,

    /// How many keys to make. The time of one is geometric, so small samples mislead
    #[arg(long, default_value_t = 100, value_parser = super::runs())]
    runs: u32,

    #[command(flatten)]
    parties: LocalParties,

    #[command(flatten)]
    method: Method,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let &Arguments { bits, runs, .. } = arguments;
    let method = arguments
        .method
        .options()
        .bits(bits)
        .insecure_size(true)
        .method(arguments.parties.count())?;
    let (mut ours, mut peer, mut has_peer) = (Sample::default(), Sample::default(), true);
    let mut figures: BTreeMap<&str, Sample> = BTreeMap::new();
    let status = Status::new();
    for run in 1..=runs {
        status.say(&format!("key {run} of {runs}"));
        let report = make_key(arguments, &mut ours)?;
        for field in FIELDS {
            figures.entry(field).or_default().push(report[field].as_f64().unwrap_or(0.0));
        }
        let genrsa = || Command::new("openssl").args(["genrsa", &bits.to_string()]).output();
        has_peer = has_peer && peer.time(1, genrsa).is_ok_and(|output| output.status.success());
    }
    drop(status);

    let [candidates, tested, rounds, bytes, _] = FIELDS.map(|field| figures[field].mean());
    let (memory, threads) = (figures["peak_memory_bytes"].max(), rayon::current_num_threads());
    let answer = Answer::default()
        .line(format!(
            "Means of {runs} keys of {bits} bits, on {threads} threads with the {} kernel",
            Kernel::chosen()
        ))
        .method(method)
        .row(
            "search",
            format!("{candidates:.0} candidates, of which {tested:.0} reached an exponentiation"),
        )
        .row(
            "traffic",
            format!("{rounds:.1} rounds, {:.2} MB sent by the busiest party", bytes / 1e6),
        )
        .row("memory", format!("{:.1} MB at most", memory / 1e6))
        .row("biprime", format!("{:.3} ± {:.3} s", ours.mean(), ours.error()))
        .fields(json!({
            "bits": bits, "parties": arguments.parties.count(), "runs": runs, "threads": threads,
            "seconds": ours.mean(), "standard_error": ours.error(), "candidates": candidates,
            "tested": tested, "rounds": rounds, "bytes_sent": bytes, "peak_memory_bytes": memory,
        }));
    if !has_peer {
        warn("`openssl genrsa` did not run, so there is nothing to compare with");
        return Ok(answer);
    }
    let ratio = ours.mean() / peer.mean();
    Ok(answer
        .row("OpenSSL", format!("{:.3} ± {:.3} s", peer.mean(), peer.error()))
        .row("ratio", format!("{ratio:.2} times OpenSSL's time"))
        .fields(json!({ "openssl": { "seconds": peer.mean(), "standard_error": peer.error() }, "ratio": ratio })))
}

/// Times this program from its start to its exit, as OpenSSL is timed. Returns its report.
fn make_key(arguments: &Arguments, times: &mut Sample) -> Result<Value> {
    let failed = |cause: std::io::Error| usage(format!("cannot run the benchmark: {cause}"));
    let Arguments { bits, parties, method, .. } = arguments;
    let folder = tempfile::tempdir().map_err(failed)?;
    let mut command = Command::new(std::env::current_exe().map_err(failed)?);
    command.args(["keygen", "--local", "--json", "--insecure-size", "--out"]).arg(folder.path());
    command.args([
        format!("--bits={bits}"),
        format!("--parties={}", parties.count()),
        format!("--latency={}", parties.latency.unwrap_or(0)),
        format!("--protocol={}", method.protocol),
        format!("--security={}", method.security),
        format!("--test={}", method.test),
        format!("--threads={}", rayon::current_num_threads()),
    ]);
    command.args(method.quorum.map(|quorum| format!("--quorum={quorum}")));
    let output = times.time(1, || command.output()).map_err(failed)?;
    let report = serde_json::from_slice(&output.stdout).ok().filter(|_| output.status.success());
    report.ok_or_else(|| {
        usage(format!("keygen failed: {}", String::from_utf8_lossy(&output.stderr).trim()))
    })
}
