//! `tally`: votes and sums that anyone can verify.

use std::path::{Path, PathBuf};

use biprime::files::{self, Output};
use biprime::tally::{Tally, TallyOptions, TallyResult};
use biprime::{Card, Identity, KeyRecord, Result};
use biprime_console::{Answer, Console, usage, warn, warn_of};
use serde_json::json;

use crate::holders::Holders;
use crate::secrets::Unlock;
use crate::tallies::{count, describe, with_count, with_result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the file of a new tally
    New(New),
    /// Make an encrypted entry, with its proof
    Enter(Enter),
    /// Say which entries would count, and open nothing
    Check {
        /// The tally's file
        tally: PathBuf,
        /// Files, or folders of them
        #[arg(required = true)]
        entries: Vec<PathBuf>,
    },
    /// Add up the entries, and have a quorum open their sum; a tally closes only once
    Close {
        /// The tally's file
        tally: PathBuf,
        /// Files, or folders of them
        #[arg(required = true)]
        entries: Vec<PathBuf>,
        #[command(flatten)]
        holders: Box<Holders>,
    },
    /// Check that a result is the true outcome of the entries
    Verify(Verify),
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("question").required(true).args(["choices", "range"])))]
pub struct New {
    /// The key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// An entry is one of these
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    choices: Vec<String>,

    /// An entry is up to so many of the choices, or none
    #[arg(long, value_name = "N", conflicts_with = "range")]
    choose: Option<usize>,

    /// An entry is an amount in this range, ends included, with as many places as the ends have
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true)]
    range: Option<String>,

    /// A voter's card, or a folder of cards; may be repeated [default: no roll]
    #[arg(long = "voter", value_name = "CARD")]
    voters: Vec<PathBuf>,

    /// What the tally is about
    #[arg(long, value_name = "TEXT", default_value = "")]
    title: String,

    /// Holders open no sum of fewer entries
    #[arg(long, value_name = "N", default_value_t = 2)]
    least: usize,

    /// The most entries that can count [default: the size of the roll, or 1000000]
    #[arg(long, value_name = "N")]
    most: Option<usize>,

    /// Where the tally's file goes
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(clap::Args)]
pub struct Enter {
    /// The tally's file
    tally: PathBuf,

    /// A choice, several with commas between them, or an amount. `-` reads it from standard input
    #[arg(allow_negative_numbers = true)]
    value: String,

    /// The voter's identity, if the tally has a roll
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,

    /// Where the entry goes
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    unlock: Unlock,
}

#[derive(clap::Args)]
pub struct Verify {
    /// The tally's file
    tally: PathBuf,

    /// The result's file
    result: PathBuf,

    /// Files, or folders of them
    #[arg(required = true)]
    entries: Vec<PathBuf>,

    /// Also check that the entry with this code counts, and exit with 1 if not
    #[arg(long, value_name = "CODE")]
    code: Option<String>,
}

pub fn run(command: &Command, console: &Console) -> Result<Answer> {
    match command {
        Command::New(arguments) => arguments.run(console),
        Command::Enter(arguments) => arguments.run(console),
        Command::Check { tally, entries } => {
            let count = count(&Tally::load(tally)?, entries)?;
            if let Err(fault) = count.tally().expect_closable(count.entries()) {
                warn_of(&fault);
            }
            let line = format!(
                "Entries that count: {}. Left out: {}",
                count.entries(),
                count.rejected().len()
            );
            Ok(with_count(describe(Answer::default().line(line), count.tally()), &count))
        }
        Command::Close { tally, entries, holders } => {
            let tally = Tally::load(tally)?;
            let reach = holders.reach(console)?;
            let count = count(&tally, entries)?;
            let request = count.request(reach.record())?;
            tally.cautions_under(reach.record()).iter().for_each(warn);
            if count.entries() == 2 {
                warn("with only two entries, each maker can work out the other's");
            }
            Ok(with_count(reach.submit(request, None)?, &count))
        }
        Command::Verify(arguments) => arguments.run(),
    }
}

impl New {
    fn run(&self, console: &Console) -> Result<Answer> {
        console.reserve(&self.out)?;
        let output = Output::public(&self.out)?;
        let options = match (&self.range, self.choose) {
            (Some(range), _) => TallyOptions::range(range)?,
            (None, Some(choose)) => TallyOptions::up_to(choose, &self.choices),
            (None, None) => TallyOptions::one_of(&self.choices),
        };
        let mut voters = Vec::new();
        self.voters
            .iter()
            .try_for_each(|path| Card::load_all(path).map(|cards| voters.extend(cards)))?;
        let options = options.title(&self.title).voters(voters).least(self.least);
        let options = self.most.into_iter().fold(options, TallyOptions::most);
        let tally = Tally::new(&KeyRecord::load(&self.key)?, &options)?;
        output.write(&tally.to_bytes())?;
        tally.cautions().iter().for_each(warn);
        Ok(wrote(&self.out, |answer| describe(answer, &tally)))
    }
}

impl Enter {
    fn run(&self, console: &Console) -> Result<Answer> {
        console.reserve(&self.out)?;
        Output::public(&self.out)?;
        let tally = Tally::load(&self.tally)?;
        let identity = self
            .identity
            .as_ref()
            .map(|file| Identity::load(file, &self.unlock.keyring()?))
            .transpose()?;
        let piped = (self.value == "-").then(|| files::read_text(Path::new("-"))).transpose()?;
        if piped.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(usage(
                "standard input is empty; for no choice at all, give '' as the value",
            ));
        }
        let entry = tally.enter(piped.as_deref().unwrap_or(&self.value), identity.as_ref())?;
        entry.save(&self.out)?;
        tally.cautions().iter().for_each(warn);
        if identity.is_some() && tally.voters() == 0 {
            warn("without a roll an entry is not signed, so the identity is not used");
        }
        Ok(wrote(&self.out, |answer| {
            let answer = describe(answer, &tally);
            let answer = if self.value.trim().is_empty() {
                answer.row("your entry", "is BLANK")
            } else {
                answer
            };
            answer.row("your code", entry.code()).fields(json!({ "code": entry.code() }))
        }))
    }
}

impl Verify {
    fn run(&self) -> Result<Answer> {
        let code = self.code.as_ref().map(|code| code.trim().to_lowercase());
        if code
            .as_ref()
            .is_some_and(|code| code.len() != 64 || !code.bytes().all(|c| c.is_ascii_hexdigit()))
        {
            return Err(usage(
                "--code takes all 64 digits of a code; `biprime info` shows that of an entry",
            ));
        }
        let tally = Tally::load(&self.tally)?;
        let result = TallyResult::load(&self.result)?;
        let count = count(&tally, &self.entries)?;
        tally.verify(&result, &count).map_err(|error| error.about(self.result.display()))?;
        let answer = describe(
            Answer::default().line("The result is the true outcome of these entries"),
            &tally,
        );
        let answer = with_count(with_result(answer, &result), &count);
        let Some(code) = code else { return Ok(answer) };
        let counts = result.codes().contains(&code);
        let verdict = if counts { "counts" } else { "DOES NOT COUNT" };
        Ok(answer.row("your entry", verdict).fields(json!({ "found": counts })).verdict(counts))
    }
}

/// Nothing is said if the file went to standard output.
fn wrote(out: &Path, details: impl FnOnce(Answer) -> Answer) -> Answer {
    if out.as_os_str() == "-" {
        return Answer::default();
    }
    details(Answer::default().line(format!("Wrote {}", out.display())))
}
