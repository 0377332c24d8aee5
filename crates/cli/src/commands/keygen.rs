use std::path::PathBuf;

use biprime::{KeyFolder, Result, Usage};
use serde_json::json;

use crate::arguments::{LocalParties, Method, one_of};
use crate::console::{Answer, warn};
use crate::progress::Status;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run every party in this process, for trials: this machine sees all shares
    #[arg(long, required = true)]
    local: bool,

    #[command(flatten)]
    parties: LocalParties,

    /// The modulus's length: 2048, 3072 or 4096
    #[arg(long, default_value_t = 3072)]
    bits: usize,

    /// Allow even lengths from 512 bits up to 2048, for trials
    #[arg(long)]
    insecure_size: bool,

    /// The one job of the key
    #[arg(long, default_value_t, value_parser = one_of::<Usage>(Usage::NAMES))]
    usage: Usage,

    #[command(flatten)]
    method: Method,

    /// The folder for public.pem, key.json and the shares
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let options = arguments.method.options().bits(arguments.bits);
    let options = options.insecure_size(arguments.insecure_size).usage(arguments.usage);
    // Before the folder is made.
    options.method(arguments.parties.count())?;
    let folder = KeyFolder::prepare(&arguments.out)?;

    let status = Status::new();
    let key = arguments.parties.local().generate(&options, |progress| status.show(progress))?;
    drop(status);
    let files = folder.save(&key)?;

    warn(
        "every party ran on this machine, which saw all the shares; use such a key for trials only",
    );
    if arguments.bits < 2048 {
        warn(format!("a key of {} bits is too short to be safe", arguments.bits));
    }
    let names: Vec<_> =
        files.iter().filter_map(|file| Some(file.file_name()?.to_string_lossy())).collect();
    let (candidates, tested) = (key.report.candidates, key.report.tested);
    Ok(Answer::default()
        .line(format!("Made a key in {}", arguments.out.display()))
        .record(&key.record)
        .row(
            "search",
            format!("{candidates} candidates, of which {tested} reached an exponentiation"),
        )
        .cost(key.report.cost)
        .row("files", names.join(", "))
        .fields(json!({ "candidates": candidates, "tested": tested, "files": names }))
        .fields(json!({ "peak_memory_bytes": peak_memory() })))
}

/// The most that this process has had resident, where the system tells.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(1024 * kibibytes.trim().parse::<u64>().ok()?)
}
