use std::path::PathBuf;

use biprime::modulus::{ModulusFolder, ModulusOptions, NewModulus};
use biprime::{Interrupt, Protocol, Result, Security, Test};
use biprime_console::{Answer, Status, one_of, warn};
use serde_json::json;

use crate::parties::{Parties, Way, catch_signals};
use crate::secrets::Unlock;

/// What modulus to make.
#[derive(clap::Args)]
#[command(next_help_heading = "Modulus")]
pub struct Wanted {
    /// Its length: 2048, 3072 or 4096 [default: 3072; a party takes its coordinator's]
    #[arg(long)]
    bits: Option<usize>,

    /// Allow lengths from 512 bits up to 2048, for trials
    #[arg(long)]
    insecure_size: bool,

    /// How the parties multiply secret numbers; auto is lattice, which needs only one honest party
    #[arg(long, default_value_t, value_parser = one_of::<Protocol>(Protocol::NAMES))]
    protocol: Protocol,

    /// Whether a corrupt party may send anything (active), or follows the protocol (passive)
    #[arg(long, default_value_t, value_parser = one_of::<Security>(&Security::NAMES[..2]))]
    security: Security,

    /// Do not begin or go on with fewer parties than this [default: half of those who registered, and at least 2]
    #[arg(long, value_name = "N")]
    least_parties: Option<usize>,
}

impl Wanted {
    pub fn options(&self) -> ModulusOptions {
        let options = ModulusOptions::default().protocol(self.protocol).security(self.security);
        let options = self.bits.into_iter().fold(options, ModulusOptions::bits);
        let options = self.least_parties.into_iter().fold(options, ModulusOptions::least_parties);
        options.insecure_size(self.insecure_size)
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for modulus.txt, and the transcript or receipt
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    wanted: Wanted,

    /// How many parties together could factor it [default: the most that the protocol allows]
    #[arg(long, value_name = "T")]
    quorum: Option<usize>,

    /// How the parties tell a product of two primes
    #[arg(long, default_value_t, value_parser = one_of::<Test>(Test::NAMES))]
    test: Test,

    /// In a local run, print p and q too
    #[arg(long, conflicts_with = "group")]
    reveal_factors: bool,

    #[command(flatten)]
    parties: Parties,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let options = arguments.wanted.options().test(arguments.test);
    let options = arguments.quorum.into_iter().fold(options, ModulusOptions::quorum);
    let options = options.reveal_factors(arguments.reveal_factors);
    let interrupt = Interrupt::default();
    let (way, parties) = arguments.parties.open(&arguments.unlock, &interrupt)?;
    options.method(parties)?;
    let folder = ModulusFolder::prepare(&arguments.out)?;
    let options = options.transcript(folder.transcript());
    catch_signals(interrupt)?;

    let status = Status::start();
    let made = match &way {
        Way::Local(local) => local.modulus(&options, |progress| status.show(progress))?,
        Way::Group(member) => member.modulus(&options, |progress| status.show(progress))?,
    };
    drop(status);
    if matches!(way, Way::Local(_)) {
        warn(
            "every party ran on this machine, which saw all the shares; use such a modulus for trials only",
        );
    }
    save(&made, folder, &arguments.out)
}

/// Writes the modulus, and tells of it.
pub fn save(made: &NewModulus, folder: ModulusFolder, path: &std::path::Path) -> Result<Answer> {
    let files = folder.save(made)?;
    let NewModulus { parties, quorum, attempts, report, .. } = *made;
    if made.modulus.bits() < 2048 {
        warn(format!("a modulus of {} bits is too short to be safe", made.modulus.bits()));
    }
    let candidates = report.candidates;
    let tested = report.tested;
    let answer = Answer::default()
        .line(format!("Made a modulus in {}", path.display()))
        .modulus(&made.modulus)
        .row("parties", format!("{parties}; it would have taken {quorum} together to factor it"))
        .dropped(&made.dropped, false)
        .method(made.method)
        .row("search", format!("{candidates} candidates, in attempt {attempts}"))
        .cost(report.cost)
        .files(&files)
        .fields(json!({ "parties": parties, "quorum": quorum, "attempts": attempts }))
        .fields(json!({ "candidates": candidates, "tested": tested }))
        .fields(json!({ "peak_memory_bytes": biprime_session::memory::peak() }));
    let seconds = made.steps.iter().map(|(step, time)| (step.clone(), json!(time.as_secs_f64())));
    let answer = answer.fields(json!({ "step_seconds": serde_json::Map::from_iter(seconds) }));
    let answer = match (&made.receipt, &made.transcript) {
        (Some(receipt), _) => {
            let receipt = path.join(format!("party-{}.receipt", receipt.party()));
            unaudited(answer, format!("TRANSCRIPT --receipt {}", receipt.display()))
        }
        (_, Some(transcript)) => unaudited(answer, transcript.display()),
        _ => answer,
    };
    Ok(match &made.factors {
        Some([p, q]) => answer.row("p", &**p).row("q", &**q).fields(json!({ "p": **p, "q": **q })),
        None => answer,
    })
}

fn unaudited(answer: Answer, arguments: impl std::fmt::Display) -> Answer {
    answer
        .row("audit", format!("unaudited; rely on it once this passes: biprime audit {arguments}"))
        .fields(json!({ "audited": false }))
}
