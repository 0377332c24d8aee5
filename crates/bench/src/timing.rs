//! The test for timing leaks of Reparaz, Balasch and Verbauwhede, "Dude, is my code constant time?".

use std::hint::black_box;

use biprime::Result;
use biprime_console::{Answer, usage};
use biprime_math::{Rng, Seed};
use serde_json::json;

use super::sample::Sample;
use super::subjects::{self, Probe, Secrets, Source};

/// A larger t is a leak. Chance gives one in fewer than one run of a million.
const LIMIT: f64 = 6.0;

/// Slow runs are mostly noise, so the times are also compared when capped at these quantiles.
const CAPS: [f64; 5] = [0.25, 0.5, 0.9, 0.99, 1.0];

/// Inputs are made this many at a time, lest making one disturb the run after it.
const BATCH: usize = 64;

#[derive(clap::Args)]
pub struct Arguments {
    /// The length of the modulus
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u16).range(1024..=8192))]
    bits: u16,

    /// Take a fixed secret that is random, and not zero
    #[arg(long)]
    not_zero: bool,

    /// Time only the subjects with this in their name
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,

    /// How often to time each subject; the slow ones take a part of that
    #[arg(long, default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(500..=10_000_000))]
    runs: u32,
}

struct Trial {
    rng: Rng,
    runs: usize,
    fixed: Secrets,
    only: String,
    /// For each subject, its largest t and its median seconds.
    results: Vec<(String, f64, f64)>,
}

pub fn run(Arguments { bits, not_zero, only, runs }: &Arguments) -> Result<Answer> {
    let mut rng = Rng::new(Seed::from_os().map_err(usage)?);
    let mut trial = Trial {
        rng: Rng::new(rng.seed()),
        runs: *runs as usize,
        fixed: if *not_zero { Secrets::Repeated } else { Secrets::Zero },
        only: only.clone(),
        results: Vec::new(),
    };
    subjects::all(&mut trial, (*bits).into(), &mut rng);
    if trial.results.is_empty() {
        return Err(usage(format!("no subject has '{only}' in its name")));
    }
    let is_sound = trial.results.iter().all(|&(_, t, _)| t < LIMIT);

    // The control tells only zeros from other bytes.
    trial.fixed = Secrets::Zero;
    trial.only.clear();
    subjects::branching_control(&mut trial, "control");
    let is_keen = trial.results.last().is_some_and(|&(_, t, _)| t >= LIMIT);

    let mut answer = Answer::default()
        .line(format!(
            "Fixed against random secrets, {runs} runs each; a t above {LIMIT} is a leak"
        ))
        .fields(json!({ "runs": runs, "limit": LIMIT, "passed": is_sound && is_keen }));
    for (name, t, seconds) in &trial.results {
        answer = answer
            .line(format!("  {name:<34} t = {t:<7.1} {:.2} µs", seconds * 1e6))
            .fields(json!({ name: { "t": t, "microseconds": seconds * 1e6 } }));
    }
    Ok(answer.verdict(is_sound && is_keen).line(match (is_sound, is_keen) {
        (false, _) => "A subject leaks",
        (true, false) => "The control, which leaks on purpose, was missed: take more runs",
        (true, true) => "Only the control leaks, as it must",
    }))
}

impl Probe for Trial {
    fn examine<S, R>(
        &mut self,
        name: &str,
        weight: usize,
        make: impl Fn(&mut Source) -> S,
        subject: impl Fn(&mut S) -> R,
    ) {
        if !name.contains(&self.only) {
            return;
        }
        let [mut all, mut random, mut fixed]: [Sample; 3] = Default::default();
        for _ in 0..self.runs.div_ceil(weight * BATCH) {
            let input = |_| {
                let is_fixed = self.rng.word() & 1 == 1;
                let secrets = [Secrets::Random, self.fixed][usize::from(is_fixed)];
                (is_fixed, make(&mut Source::new(secrets, &mut self.rng)))
            };
            let mut inputs: Vec<(bool, S)> = (0..BATCH).map(input).collect();
            // Nothing that is timed, or runs just before, may branch on the kind.
            let seconds = |(_, secret): &mut (bool, S)| {
                let start = std::time::Instant::now();
                let _result = black_box(subject(black_box(secret)));
                start.elapsed().as_secs_f64()
            };
            let times: Vec<f64> = inputs.iter_mut().map(seconds).collect();
            for ((is_fixed, _), time) in inputs.iter().zip(times) {
                all.push(time);
                if *is_fixed { fixed.push(time) } else { random.push(time) }
            }
        }
        let t = |cap| fixed.capped(cap).distance_to(&random.capped(cap));
        let largest = CAPS.map(|share| t(all.quantile(share))).into_iter().fold(0.0, f64::max);
        self.results.push((name.to_owned(), largest, all.median()));
    }
}
