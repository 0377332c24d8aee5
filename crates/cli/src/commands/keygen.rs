use std::path::PathBuf;

use biprime::{Interrupt, KeyFolder, Progress, Result};
use biprime_console::{Answer, Method, Status, warn};
use serde_json::json;

use crate::arguments::Purpose;
use crate::parties::{Parties, Way, catch_signals};
use crate::secrets::Lock;

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length: 2048, 3072 or 4096
    #[arg(long, default_value_t = 3072)]
    bits: usize,

    /// The folder for public.pem, key.json and the shares
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    purpose: Purpose,

    #[command(flatten)]
    parties: Parties,

    #[command(flatten)]
    method: Method,

    #[command(flatten)]
    lock: Lock,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let options = arguments.method.options().bits(arguments.bits);
    let options = arguments.purpose.apply(options);
    let interrupt = Interrupt::default();

    // All that can be refused is refused before the other parties are troubled.
    let (way, parties) = arguments.parties.open(&arguments.lock.unlock, &interrupt)?;
    options.method(parties)?;
    let folder = KeyFolder::prepare(&arguments.out)?;
    let protection = arguments.lock.protection("the share", matches!(way, Way::Group(_)))?;
    let folder = folder.protection(protection.clone());
    catch_signals(interrupt)?;

    let status = Status::start();
    let mut answer = Answer::default().line(format!("Made a key in {}", arguments.out.display()));
    let (key, files) = match way {
        Way::Local(local) => {
            let key = local.generate(&options, |progress| status.show(progress))?;
            status.show(Progress::Saving);
            let files = folder.save(&key)?;
            (key, files)
        }
        Way::Group(member) => {
            let key = member.generate(&options, folder, |progress| status.show(progress))?;
            let files = key.files.clone();
            (key, files)
        }
    };
    drop(status);

    match &key.ceremony {
        Some(_) => {
            let party = key.shares[0].party();
            answer = answer
                .row(
                    "saved",
                    format!(
                        "we are party {party}, and every party has said that its share is on disk"
                    ),
                )
                .fields(json!({ "party": party }));
        }
        None => warn(
            "every party ran on this machine, which saw all the shares; use such a key for trials only",
        ),
    }
    if arguments.bits < 2048 {
        warn(format!("a key of {} bits is too short to be safe", arguments.bits));
    }
    let candidates = key.report.candidates;
    let tested = key.report.tested;
    Ok(answer
        .record(&key.record)
        .row(
            "search",
            format!("{candidates} candidates, of which {tested} reached an exponentiation"),
        )
        .cost(key.report.cost)
        .protection("shares", &protection)
        .files(&files)
        .fields(json!({ "candidates": candidates, "tested": tested }))
        .fields(json!({ "position": key.report.position, "expected_position": key.report.expected_position }))
        .fields(json!({ "peak_memory_bytes": biprime_session::memory::peak() })))
}
