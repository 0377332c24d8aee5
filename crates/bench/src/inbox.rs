//! One signature through a folder, with every step as a process of its own.

use std::path::Path;
use std::process::Command;

use biprime::inbox::Inbox;
use biprime::{
    Asking, Hash, Journal, KeyFolder, KeyOptions, Keyring, Local, NewKey, Protection, Request,
    Result, Security,
};
use biprime_console::{Answer, program};
use serde_json::{Value, json};

use super::runs::failed;
use super::sample::Sample;

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length
    #[arg(long, default_value_t = 2048)]
    bits: usize,

    /// How many old requests lie in the full inbox
    #[arg(long, default_value_t = 1000)]
    count: usize,

    /// How many signatures to time
    #[arg(long, default_value_t = 5, value_parser = super::runs())]
    runs: u32,
}

pub fn run(&Arguments { bits, count, runs }: &Arguments) -> Result<Answer> {
    let scratch = tempfile::tempdir().map_err(failed)?;
    let options = KeyOptions::default().bits(bits).insecure_size(true).security(Security::Passive);
    let key = Local::new(3).generate(&options, drop)?;
    let folders = ["empty", "full"].map(|name| scratch.path().join(name));
    for folder in &folders {
        KeyFolder::prepare(folder)?.protection(Protection::none()).save(&key)?;
    }
    fill(&folders[1], &key, count)?;

    let mut times: [Sample; 2] = Default::default();
    for _ in 0..runs {
        for (folder, time) in folders.iter().zip(&mut times) {
            time.time(1, || sign(folder))?;
        }
    }
    let [empty, full] = times.map(|time| time.median());
    Ok(Answer::default()
        .line(format!(
            "Posting, two approvals and combining, at {bits} bits; medians of {runs} runs"
        ))
        .row("empty inbox", format!("{empty:.3} s"))
        .row(
            "full inbox",
            format!("{full:.3} s with {count} old requests, {:.2} times as long", full / empty),
        )
        .fields(json!({ "bits": bits, "runs": runs, "count": count }))
        .fields(json!({ "empty_seconds": empty, "seconds": full, "ratio": full / empty })))
}

/// Requests that two holders have approved, as their journals say, and whose result was collected.
fn fill(folder: &Path, key: &NewKey, count: usize) -> Result<()> {
    let inbox = Inbox::open(folder.join("inbox"), None, &Keyring::default())?;
    let journal = |party: usize| Journal::open(folder.join(format!("party-{party}.journal")));
    let mut journals = [journal(1)?, journal(2)?];
    for number in 0..count {
        let request = Request::sign(&key.record, Hash::Sha256, "old", &number.to_be_bytes()[..])?;
        let request = request.asked(&Asking::default());
        inbox.post(&request)?;
        for (journal, share) in journals.iter_mut().zip(&key.shares) {
            inbox.post_partial(&journal.approve(&request, share)?)?;
        }
        inbox.collect(&request, &key.record, &Default::default(), drop)?;
    }
    Ok(())
}

fn sign(folder: &Path) -> Result<()> {
    let step = |arguments: &str| -> Result<Value> {
        let mut command = Command::new(program());
        let output = command
            .args(arguments.split(' '))
            .args(["--inbox", "inbox", "--json"])
            .current_dir(folder)
            .output();
        let output = output.map_err(failed)?;
        if !output.status.success() {
            return Err(failed(std::io::Error::other(String::from_utf8_lossy(&output.stderr))));
        }
        serde_json::from_slice(&output.stdout).map_err(|cause| failed(std::io::Error::other(cause)))
    };
    let posted = step("sign --key key.json --in public.pem --no-wait")?;
    step("approve --share party-1.share --yes")?;
    step("approve --share party-2.share --yes")?;
    let id = posted["request"].as_str().unwrap_or_default();
    step(&format!("combine {id} --key key.json --out signature")).map(drop)
}
