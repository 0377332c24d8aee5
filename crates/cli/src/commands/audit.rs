use std::collections::BTreeSet;
use std::path::PathBuf;

use biprime::files::Output;
use biprime::modulus::{AuditShard, ModulusReceipt, RsaModulus, Transcript};
use biprime::{Card, ErrorReason, Result};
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

    /// Also check that the modulus is the number in this file, in decimal or in hexadecimal after 0x
    #[arg(long, value_name = "FILE", conflicts_with = "shard")]
    modulus: Option<PathBuf>,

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
    let deployed = arguments.modulus.as_ref().map(RsaModulus::load).transpose()?;
    let mut trusted = BTreeSet::new();
    for path in &arguments.receipt {
        let receipt = ModulusReceipt::load(path)?;
        transcript.check_receipt(&receipt)?;
        trusted.insert(receipt.party());
    }
    for path in &arguments.card {
        let card = Card::load(path)?;
        transcript.check_party(&card)?;
        let is_its = |(_, one): &(usize, &Card)| one.public_key() == card.public_key();
        trusted.extend(transcript.parties().find(is_its).map(|(party, _)| party));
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
    if let Some(path) = arguments.modulus.as_ref().filter(|_| deployed.as_ref() != Some(&modulus)) {
        return Err(ErrorReason::FalseRecord.error(format!(
            "{}: this is not the modulus of {}, whose fingerprint is {}",
            path.display(),
            arguments.transcript.display(),
            modulus.fingerprint()
        )));
    }
    let is_toy = modulus.bits() < 2048;
    if is_toy {
        warn(format!("a modulus of {} bits is too short to be safe", modulus.bits()));
    }
    if trusted.is_empty() {
        warn(
            "no trusted party was named, so one person could have played them all; give --card or --receipt",
        );
    }
    let verdict = verdict(&transcript, &trusted, is_toy);
    let answer = Answer::default()
        .line(format!("{}: the audit has passed", arguments.transcript.display()))
        .modulus(&modulus)
        .row("in decimal", &modulus)
        .transcript(&transcript, true);
    let answer = arguments.modulus.iter().fold(answer, |answer, path| {
        answer.row("deployed", format!("{} holds this modulus", path.display()))
    });
    Ok(answer.row("verdict", &verdict).fields(json!({
        "audited": true, "valid": true, "verdict": verdict, "trusted": trusted,
        "trusted_party_named": !trusted.is_empty(), "insecure_size": is_toy,
    })))
}

/// What follows for the factors, given the numbers of the `trusted` parties.
fn verdict(transcript: &Transcript, trusted: &BTreeSet<usize>, is_toy: bool) -> String {
    let named = transcript.parties().filter(|(party, _)| trusted.contains(party));
    let names = Vec::from_iter(named.map(|(_, card)| card.name()));
    match (is_toy, names.is_empty()) {
        (true, _) => "none on factoring: a modulus of this size is for trials only".to_owned(),
        (false, true) => format!(
            "no trusted party was named. It is safe only if you know one of these {} parties by its key, \
             and that one was honest",
            transcript.parties().len()
        ),
        (false, false) => format!("nobody can factor it, if {} was honest", names.join(" or ")),
    }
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
