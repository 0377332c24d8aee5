use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use biprime::service::ClientConfig;
use biprime::{
    Group, Hash, Identity, KeyFolder, KeyOptions, Keyring, Local, Protection, Quorum, Result,
};
use biprime_console::{Answer, warn};
use serde_json::json;

use super::runs::{failed, found_group};
use super::sample::Sample;

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length
    #[arg(long, default_value_t = 2048)]
    bits: usize,

    /// How many lone signatures to time
    #[arg(long, default_value_t = 100, value_parser = super::runs())]
    runs: u32,

    /// How many signatures to make under load
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(10..))]
    count: u64,

    /// How many are under way at once
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..=256))]
    callers: u32,
}

/// A server's process, which ends with the benchmark.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(&Arguments { bits, runs, count, callers }: &Arguments) -> Result<Answer> {
    let folder = tempfile::tempdir().map_err(failed)?;
    let (servers, quorum) = start(folder.path(), bits)?;
    let sign = |number: u64| quorum.sign(Hash::Sha256, &number.to_le_bytes()[..]);
    let mut lone = Sample::default();
    for run in 0..runs {
        // The third server may still be at the last one.
        std::thread::sleep(Duration::from_millis(20));
        lone.time(1, || sign(run.into()))?;
    }

    let load = |count: u64| {
        let next = AtomicU64::new(0);
        let numbers = || {
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&number| number < count)
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..callers)
                .map(|_| scope.spawn(|| numbers().try_for_each(|number| sign(number).map(drop))))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("signing does not panic"))
        })
    };
    let memory = || {
        let server = servers.iter().map(|server| resident(server.0.id())).fold(0.0, f64::max);
        [server, resident(std::process::id())]
    };
    let before = openssl_rate(bits);
    let start = Instant::now();
    let early = load(count / 10).map(|()| memory())?;
    let late = load(count - count / 10).map(|()| memory())?;
    let rate = count as f64 / start.elapsed().as_secs_f64();
    let milliseconds = 1e3 * lone.median();
    drop(servers);

    let answer = Answer::default()
        .line(format!(
            "Signatures of {bits} bits by 2 of 3 servers with audit logs, all on this machine"
        ))
        .row("lone", format!("{milliseconds:.2} ms, the median of {runs}"))
        .row("under load", format!("{rate:.0} a second, over {count} from {callers} callers"))
        .row(
            "a server",
            format!(
                "{:.1} MB after a tenth of them, and {:.1} MB after all",
                early[0] / 1e6,
                late[0] / 1e6
            ),
        )
        .row("the client", format!("{:.1} MB and {:.1} MB", early[1] / 1e6, late[1] / 1e6))
        .fields(json!({
            "bits": bits, "lone_milliseconds": milliseconds, "signatures_a_second": rate,
            "server_memory_bytes": [early[0], late[0]], "client_memory_bytes": [early[1], late[1]],
        }));
    let Some(peer) = before.zip(openssl_rate(bits)).map(|(before, after)| (before + after) / 2.0)
    else {
        warn("`openssl speed` did not run for this size, so there is nothing to compare with");
        return Ok(answer);
    };
    Ok(answer
        .row(
            "OpenSSL",
            format!("{peer:.0} a second on one core; ours is {:.2} of that", rate / peer),
        )
        .fields(json!({ "openssl": { "signatures_a_second": peer }, "ratio": rate / peer })))
}

fn start(folder: &Path, bits: usize) -> Result<(Vec<Process>, Quorum)> {
    let key =
        Local::new(3).generate(&KeyOptions::default().bits(bits).insecure_size(true), |_| {})?;
    KeyFolder::prepare(folder.join("keys"))?.save(&key)?;
    found_group(folder, 3)?;
    Identity::generate("app", None)?.save(folder.join("app"), &Protection::none())?;
    let serve = |index: usize| {
        let mut command = Command::new(biprime_console::program());
        command.args(["serve", "--group=group.toml", "--allow=app.card"]).current_dir(folder);
        command.args([format!("--identity={index}.identity"), format!("--audit-log={index}.log")]);
        command.arg(format!("--share=keys/party-{}.share", index + 1)).stderr(Stdio::piped());
        let mut process = Process(command.spawn()?);
        // Its first word comes once it listens.
        process
            .0
            .stderr
            .as_mut()
            .map(|stderr| std::io::Read::read(stderr, &mut [0]))
            .transpose()?;
        Ok(process)
    };
    let servers = (0..3).map(serve).collect::<std::io::Result<_>>().map_err(failed)?;
    let config = ClientConfig::new(
        Group::load(folder.join("group.toml"))?,
        key.record,
        folder.join("app.identity"),
    )?;
    Ok((servers, Quorum::from_service(&config, &Keyring::default())?))
}

fn resident(process: u32) -> f64 {
    biprime_session::memory::resident(process).unwrap_or(0) as f64
}

fn openssl_rate(bits: usize) -> Option<f64> {
    let output = Command::new("openssl")
        .args(["speed", "-mr", "-seconds", "1", &format!("rsa{bits}")])
        .output()
        .ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    text.lines().find_map(|line| line.strip_prefix("+F2:")?.split(':').nth(2)?.parse().ok())
}
