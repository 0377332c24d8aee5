use std::process::Command;

use biprime::{Result, Security};
use biprime_console::{Answer, LocalParties, Method, Status, warn};
use biprime_math::Kernel;
use serde_json::json;

use super::paper::Paper;
use super::runs::{Series, Way};
use super::sample::Sample;

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length
    #[arg(long, default_value_t = 2048)]
    bits: usize,

    /// How many keys to make. The time of one is geometric, so small samples mislead
    #[arg(long, default_value_t = 100, value_parser = super::runs())]
    runs: u32,

    /// Run a process for each party, over TLS on this machine, and compare with the local run
    #[arg(long, conflicts_with = "latency")]
    loopback: bool,

    /// Also run the passive protocol of the two-party paper, which takes about a minute a key
    #[arg(long)]
    paper: bool,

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
    let parties = arguments.parties.count();
    let local = Way::Local { latency: arguments.parties.latency.unwrap_or(0) };
    let series = |way, security| Series::new(way, parties, options(arguments, security));
    let mut ours = series(if arguments.loopback { Way::Loopback } else { local }, method.security);
    let mut baseline = match (arguments.loopback, method.security) {
        (true, security) => Some(("local", series(local, security))),
        (false, Security::Active) => Some(("passive", series(local, Security::Passive))),
        (false, _) => None,
    };
    let mut peer = Sample::default();
    let mut has_peer = true;
    let mut paper = arguments.paper.then(Paper::default);

    let status = Status::start();
    for run in 1..=runs {
        status.say(&format!("key {run} of {runs}"));
        ours.run()?;
        baseline.iter_mut().try_for_each(|(_, series)| series.run())?;
        paper.iter_mut().try_for_each(|paper| paper.run(bits))?;
        let genrsa = || Command::new("openssl").args(["genrsa", &bits.to_string()]).output();
        // Its time varies as much as ours, and it is quick.
        for _ in 0..100u32.div_ceil(runs).min(5) {
            has_peer = has_peer && peer.time(1, genrsa).is_ok_and(|output| output.status.success());
        }
    }
    drop(status);

    let [candidates, tested, rounds, bytes] =
        ["candidates", "tested", "rounds", "bytes_sent"].map(|field| ours.figures[field].mean());
    let memory = ours.figures["peak_memory_bytes"].max();
    let threads = rayon::current_num_threads();
    let mut answer = Answer::default()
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
        .row("biprime", format!("{:.3} ± {:.3} s", ours.seconds.mean(), ours.seconds.error()))
        .fields(json!({
            "bits": bits, "parties": parties, "runs": runs, "threads": threads,
            "seconds": ours.seconds.mean(), "standard_error": ours.seconds.error(), "candidates": candidates,
            "tested": tested, "rounds": rounds, "bytes_sent": bytes, "peak_memory_bytes": memory,
        }));
    let [mean_key, mean_rounds, mean_bytes] =
        [&ours.seconds, &ours.figures["rounds"], &ours.figures["bytes_sent"]]
            .map(|sample| ours.at_position(sample, 1.0));
    let fixed = ours.at_position(&ours.seconds, 0.0);
    let expected = ours.figures["expected_position"].mean();
    let each = (mean_key - fixed) / expected;
    answer = answer
        .row("mean key", format!(
            "{mean_key:.3} s = {fixed:.3} s + {expected:.0} × {:.3} ms; {mean_rounds:.0} rounds, {:.1} MB",
            each * 1e3, mean_bytes / 1e6
        ))
        .fields(json!({ "mean_key": {
            "seconds": mean_key, "fixed_seconds": fixed, "candidates": expected,
            "rounds": mean_rounds, "bytes_sent": mean_bytes,
        } }));
    answer = paper.iter().fold(answer, |answer, paper| paper.report(answer));
    if let Some((name, series)) = baseline {
        let seconds = series.seconds.mean();
        let error = series.seconds.error();
        let ratio = ours.ratio_to(&series);
        answer = answer
            .row(
                name,
                format!(
                    "{seconds:.3} ± {error:.3} s; an equal search takes us {ratio:.2} times as long"
                ),
            )
            .fields(
                json!({ name: { "seconds": seconds, "standard_error": error, "ratio": ratio } }),
            );
    }
    if !has_peer {
        warn("`openssl genrsa` did not run, so there is nothing to compare with");
        return Ok(answer);
    }
    let ratio = ours.seconds.mean() / peer.mean();
    Ok(answer
        .row("OpenSSL", format!("{:.3} ± {:.3} s", peer.mean(), peer.error()))
        .row("ratio", format!("{ratio:.2} times OpenSSL's time; {:.2} for the mean key", mean_key / peer.mean()))
        .fields(json!({ "openssl": { "seconds": peer.mean(), "standard_error": peer.error() }, "ratio": ratio })))
}

fn options(Arguments { bits, method, .. }: &Arguments, security: Security) -> Vec<String> {
    let mut options = vec![
        format!("--bits={bits}"),
        format!("--protocol={}", method.protocol),
        format!("--security={security}"),
        format!("--test={}", method.test),
        format!("--threads={}", rayon::current_num_threads()),
    ];
    options.extend(method.quorum.map(|quorum| format!("--quorum={quorum}")));
    options
}
