//! Making the entries of a vote with four choices and a roll, and counting them.

use std::path::PathBuf;

use biprime::tally::{Entries, Tally, TallyOptions};
use biprime::{Identity, KeyFolder, KeyOptions, Local, Result, Security, Usage};
use biprime_console::{Answer, usage};
use rayon::prelude::*;
use serde_json::json;

use super::sample::Sample;

const CHOICES: [&str; 4] = ["a", "b", "c", "d"];

/// How many entries are timed one by one.
const TIMED: usize = 9;

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length
    #[arg(long, default_value_t = 2048)]
    bits: usize,

    /// How many voters enter
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(2..=100_000))]
    count: u32,

    /// An entry is up to so many choices [default: exactly one]
    #[arg(long)]
    choose: Option<usize>,

    /// Keep the key, the tally and the entries in this new folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(Arguments { bits, count, choose, out }: &Arguments) -> Result<Answer> {
    let scratch = tempfile::tempdir().map_err(usage)?;
    let folder = out.as_deref().unwrap_or(scratch.path());
    let options = KeyOptions::default().bits(*bits).insecure_size(true).usage(Usage::Tally);
    let key = Local::new(3).generate(&options.security(Security::Passive), drop)?;
    KeyFolder::prepare(folder)?.save(&key)?;

    let voters = (0..*count).map(|number| Identity::generate(&number.to_string(), None));
    let voters = voters.collect::<Result<Vec<_>>>()?;
    let options = choose
        .map_or(TallyOptions::one_of(&CHOICES), |choose| TallyOptions::up_to(choose, &CHOICES));
    let roll = voters.iter().map(|voter| voter.card().clone()).collect();
    let tally = Tally::new(&key.record, &options.voters(roll))?;
    tally.save(folder.join("vote.tally"))?;

    let mut entering = Sample::default();
    for _ in 0..TIMED {
        entering.time(1, || tally.enter(CHOICES[0], Some(&voters[0])))?;
    }
    let entries = folder.join("entries");
    std::fs::create_dir(&entries).map_err(usage)?;
    voters.par_iter().enumerate().try_for_each(|(number, voter)| {
        let entry = tally.enter(CHOICES[number % CHOICES.len()], Some(voter))?;
        std::fs::write(entries.join(format!("{number}.entry")), entry.to_bytes()).map_err(usage)
    })?;

    let mut counting = Sample::default();
    let counted = counting.time(1, || tally.count(&Entries::default().path(&entries)?, drop))?;
    if counted.entries() != voters.len() {
        return Err(usage("an entry was left out"));
    }
    let [entry, all] = [entering.median(), counting.median()];
    Ok(Answer::default()
        .line(format!(
            "A vote of {count} voters at {bits} bits, where an entry is {}",
            tally.question()
        ))
        .row("an entry", format!("{entry:.3} s"))
        .row("counting all", format!("{all:.2} s"))
        .fields(
            json!({ "bits": bits, "count": count, "entry_seconds": entry, "count_seconds": all }),
        ))
}
