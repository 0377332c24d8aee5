use std::path::PathBuf;

use biprime::files::Output;
use biprime::modulus::{AuditShard, ModulusReceipt, Transcript};
use biprime::{Card, Result};
use biprime_console::{Answer, Console, Status, warn};
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// The coordinator's transcript
    transcript: PathBuf,

    /// Also check that this is the run that a party saw; may be repeated
    #[arg(long, value_name = "FILE")]
    receipt: Vec<PathBuf>,

    /// Also check that the holder of this card stayed to the end; may be repeated
    #[arg(long, value_name = "FILE")]
    card: Vec<PathBuf>,

    /// Do only part I of K, counted from 1
    #[arg(long, value_name = "I/K", value_parser = fraction, requires = "out")]
    shard: Option<(usize, usize)>,

    /// The file for that part's result
    #[arg(long, value_name = "FILE", requires = "shard")]
    out: Option<PathBuf>,

    /// Give the verdict from the results of all parts
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "shard")]
    merge: Vec<PathBuf>,
}

fn fraction(text: &str) -> std::result::Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(i, k)| i.parse().ok().zip(k.parse().ok()));
    numbers.ok_or("it must be two numbers, such as 1/4")
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    let transcript = Transcript::open(&arguments.transcript)?;
    for path in &arguments.receipt {
        transcript.check_receipt(&ModulusReceipt::load(path)?)?;
    }
    for path in &arguments.card {
        transcript.check_party(&Card::load(path)?)?;
    }
    let status = Status::start();
    status.say("auditing");
    let progress = |progress| status.show(progress);

    if let Some(((shard, shards), out)) = arguments.shard.zip(arguments.out.as_ref()) {
        console.reserve(out)?;
        let output = Output::public(out)?;
        let shard = transcript.audit_shard(shard, shards, progress)?;
        output.write(&shard.to_bytes())?;
        let heading = Answer::default().line(format!("Wrote {}", out.display()));
        return match shard.failure() {
            Some(failure) => Err(failure),
            None if out.as_os_str() == "-" => Ok(Answer::default()),
            None => Ok(describe(heading, &shard)),
        };
    }
    let shards = arguments.merge.iter().map(AuditShard::load).collect::<Result<Vec<_>>>()?;
    let modulus =
        if shards.is_empty() { transcript.audit(progress) } else { transcript.merge(&shards) }?;
    drop(status);
    if modulus.bits() < 2048 {
        warn(format!("a modulus of {} bits is too short to be safe", modulus.bits()));
    }
    let parties = transcript.parties().len();
    Ok(Answer::default()
        .line(format!("{}: the audit has passed", arguments.transcript.display()))
        .modulus(&modulus)
        .row("in decimal", &modulus)
        .transcript(&transcript, true)
        .row(
            "verdict",
            format!("nobody can factor it, if one of these {parties} parties was honest"),
        )
        .fields(json!({ "audited": true, "valid": true })))
}

pub fn describe(answer: Answer, shard: &AuditShard) -> Answer {
    let failure = shard.failure().map(|failure| failure.to_string());
    answer
        .row("shard", format!("{}/{}", shard.shard(), shard.shards()))
        .row("transcript", shard.transcript())
        .row("found", failure.as_deref().unwrap_or("nothing false; only a merge gives a verdict"))
        .fields(json!({ "shard": shard.shard(), "shards": shard.shards() }))
        .fields(json!({ "transcript": shard.transcript(), "failure": failure }))
}
