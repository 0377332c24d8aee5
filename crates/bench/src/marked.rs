//! The subjects of the timing test, with their secrets marked for Valgrind. A branch or an address that
//! depends on one is then found in a single run, and the same way every time.

use std::hint::black_box;

use biprime::Result;
use biprime_console::{Answer, usage};
use biprime_math::{Rng, Seed, valgrind};
use serde_json::json;

use super::subjects::{self, Probe, Secrets, Source};

#[derive(clap::Args)]
pub struct Arguments {
    /// The length of the modulus
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u16).range(1024..=8192))]
    bits: u16,
}

struct Trial {
    rng: Rng,
    /// For each subject, how many faults Valgrind has seen.
    faults: Vec<(String, u64)>,
}

pub fn run(&Arguments { bits }: &Arguments) -> Result<Answer> {
    if !valgrind::is_running() {
        return Err(usage("run this as `valgrind biprime bench marked`, on x86-64"));
    }
    let mut rng = Rng::new(Seed::from_os().map_err(usage)?);
    let mut trial = Trial { rng: Rng::new(rng.seed()), faults: Vec::new() };
    subjects::all(&mut trial, bits.into(), &mut rng);
    let count = trial.faults.len();
    subjects::branching_control(&mut trial, "control by a branch");
    subjects::indexing_control(&mut trial, "control by an index");

    let (subjects, controls) = trial.faults.split_at(count);
    let is_sound = subjects.iter().all(|&(_, faults)| faults == 0);
    let is_keen = controls.iter().all(|&(_, faults)| faults > 0);
    let mut answer = Answer::default()
        .line("Branches and addresses that depend on a secret")
        .fields(json!({ "passed": is_sound && is_keen }));
    for (name, faults) in &trial.faults {
        answer = answer.line(format!("  {name:<34} {faults}")).fields(json!({ name: faults }));
    }
    Ok(answer.verdict(is_sound && is_keen).line(match (is_sound, is_keen) {
        (false, _) => "A subject leaks",
        (true, false) => {
            "A control, which leaks on purpose, was missed: use Valgrind's tool memcheck"
        }
        (true, true) => "Only the controls leak, as they must",
    }))
}

impl Probe for Trial {
    fn examine<S, R>(
        &mut self,
        name: &str,
        _: usize,
        make: impl Fn(&mut Source) -> S,
        subject: impl Fn(&mut S) -> R,
    ) {
        let mut secrets = make(&mut Source::new(Secrets::Random, &mut self.rng));
        let before = valgrind::errors();
        black_box(subject(black_box(&mut secrets)));
        self.faults.push((name.to_owned(), valgrind::errors() - before));
    }
}
