//! The test for timing leaks of Reparaz, Balasch and Verbauwhede, "Dude, is my code constant time?".

use std::hint::black_box;

use biprime::Result;
use biprime_console::{Answer, usage};
use biprime_math::{Field, Kernel, Nat, Ntt, Power, PowerOfTwo, Residues, Ring, Rng, Seed, Vector};
use biprime_threshold::{Hash, oaep};
use serde_json::json;

use super::modexp::fresh_power;
use super::sample::Sample;

/// A larger t is a leak. Chance gives one in fewer than one run of a million.
const LIMIT: f64 = 6.0;

/// Slow runs are mostly noise, so the times are also compared when capped at these quantiles.
const CAPS: [f64; 5] = [0.25, 0.5, 0.9, 0.99, 1.0];

/// Inputs are made this many at a time, lest making one disturb the run after it.
const BATCH: usize = 64;

/// A longer exponent only repeats the same steps.
const EXPONENT_BITS: usize = 64;

#[derive(clap::Args)]
pub struct Arguments {
    /// The length of the modulus
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u16).range(1024..=8192))]
    bits: u16,

    /// How often to time each subject
    #[arg(long, default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(500..=10_000_000))]
    runs: u32,
}

struct Trial {
    rng: Rng,
    runs: usize,
    /// For each subject, its largest t and its median seconds.
    results: Vec<(String, f64, f64)>,
}

/// Makes secrets: random ones, or zeros by the same steps.
struct Source<'a> {
    rng: &'a mut Rng,
    is_fixed: bool,
}

pub fn run(&Arguments { bits, runs }: &Arguments) -> Result<Answer> {
    let mut rng = Rng::new(Seed::from_os().map_err(usage)?);
    let [.., modulus] = fresh_power(&mut rng, bits.into());
    let ring = Ring::new(&modulus);
    let length = usize::from(bits) / 8;
    let mut trial = Trial { rng, runs: runs as usize, results: Vec::new() };
    trial.powers(&modulus);
    trial.shares(&ring);
    trial.unpadding(length);
    let is_sound = trial.results.iter().all(|&(_, t, _)| t < LIMIT);

    let zeros = vec![0; length];
    trial.time(
        "control",
        |source| source.bytes(length),
        |secret| secret.iter().zip(&zeros).position(|(one, other)| black_box(one) != other),
    );
    let is_keen = trial.results.last().is_some_and(|&(_, t, _)| t >= LIMIT);

    let mut answer = Answer::default()
        .line(format!(
            "Fixed against random secrets, {runs} runs each; a t above {LIMIT} is a leak"
        ))
        .fields(json!({ "runs": runs, "limit": LIMIT, "passed": is_sound && is_keen }));
    for (name, t, seconds) in &trial.results {
        answer = answer
            .line(format!("  {name:<22} t = {t:<7.1} {:.2} µs", seconds * 1e6))
            .fields(json!({ name: { "t": t, "microseconds": seconds * 1e6 } }));
    }
    Ok(answer.verdict(is_sound && is_keen).line(match (is_sound, is_keen) {
        (false, _) => "A subject leaks",
        (true, false) => "The control, which leaks on purpose, was missed: take more runs",
        (true, true) => "Only the control leaks, as it must",
    }))
}

impl Trial {
    fn powers(&mut self, modulus: &Nat) {
        let bound = modulus;
        let exponents = &Nat::power_of_two(EXPONENT_BITS);
        let secrets = |source: &mut Source| -> Vec<(Nat, Nat)> {
            let bases = source.numbers(bound, Kernel::LANES);
            bases.iter().zip(source.numbers(exponents, Kernel::LANES).iter()).collect()
        };
        for kernel in Kernel::available() {
            self.time(&format!("{kernel}, any base"), secrets, |secrets| {
                let powers =
                    secrets.iter().map(|(base, exponent)| Power { base, exponent, modulus });
                kernel.powers(&powers.collect::<Vec<_>>(), EXPONENT_BITS)
            });
            self.time(&format!("{kernel}, base 2"), secrets, |secrets| {
                let powers = secrets.iter().map(|(_, exponent)| PowerOfTwo { exponent, modulus });
                kernel.powers_of_two(&powers.collect::<Vec<_>>(), EXPONENT_BITS)
            });
        }
    }

    fn shares(&mut self, ring: &Ring) {
        let bound = ring.modulus();
        let square = ring.modulus() * ring.modulus();
        let pair = |source: &mut Source| [(); 2].map(|()| source.numbers(bound, 4));
        self.time("add", pair, |[left, right]| ring.add(left, right));
        self.time("subtract", pair, |[left, right]| ring.sub(left, right));
        self.time("multiply", pair, |[left, right]| ring.mul(left, right));
        self.time("reduce", |source| source.numbers(&square, 4), |wide| ring.reduce(wide));
        let positive = |source: &mut Source| &source.numbers(bound, 1).get(0) + 1;
        self.time("invert", positive, |number| number.invert(bound).is_some());
        let residues = Residues::covering(bound);
        self.time("residues", pair, |[numbers, _]| residues.join(&residues.split(numbers)));

        let field = Field::largest(1)[0];
        let ntt = Ntt::new(field, 256);
        let prime = Nat::from(field.prime());
        let values = |source: &mut Source| -> Vec<u64> {
            source.numbers(&prime, ntt.len()).rows().map(|row| row[0]).collect()
        };
        self.time("transform", values, |values| ntt.forward(values));
    }

    /// Both kinds are refused, since the verdict is no secret: the fixed one only by the last check.
    fn unpadding(&mut self, length: usize) {
        let hash = Hash::Sha256;
        let padded = |source: &mut Source| {
            let mut padded = source.bytes(length);
            let (seed, block) = padded[1..].split_at_mut(hash.length());
            block.iter_mut().zip(hash.digest(&[])).for_each(|(byte, label)| *byte ^= label);
            hash.mask(seed, block);
            hash.mask(block, seed);
            padded
        };
        self.time("OAEP", padded, |padded| oaep::unpad(hash, hash, b"", padded));
    }

    fn time<S, R>(
        &mut self,
        name: &str,
        make: impl Fn(&mut Source) -> S,
        subject: impl Fn(&mut S) -> R,
    ) {
        let [mut all, mut random, mut fixed]: [Sample; 3] = Default::default();
        for _ in 0..self.runs.div_ceil(BATCH) {
            let input = |_| {
                let is_fixed = self.rng.word() & 1 == 1;
                (is_fixed, make(&mut Source { rng: &mut self.rng, is_fixed }))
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

impl Source<'_> {
    fn numbers(&mut self, bound: &Nat, len: usize) -> Vector {
        let mut numbers = self.rng.vector_below(bound, len);
        let kept = self.kept();
        numbers.rows_mut().flatten().for_each(|word| *word &= kept);
        numbers
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| (self.rng.word() & self.kept()) as u8).collect()
    }

    fn kept(&self) -> u64 {
        biprime_math::mask(!self.is_fixed)
    }
}
