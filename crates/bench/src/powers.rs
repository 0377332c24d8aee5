use std::time::{Duration, Instant};

use biprime::Result;
use biprime_compute::power::{Base, square_and_multiply};
use biprime_compute::{Modular, Trio};
use biprime_console::{Answer, usage};
use biprime_math::{Kernel, Nat, Rng, Seed};
use biprime_session::Simulator;
use serde_json::json;

use super::runs::failed;

/// Scheme 3's exponents have so many bits.
const ORDER_BITS: usize = 256;

#[derive(clap::Args)]
pub struct Arguments {
    /// The length of the modulus
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u32).range(512..=4096))]
    bits: u32,

    /// What each message takes, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 5, value_parser = clap::value_parser!(u64).range(0..=1000))]
    latency: u64,
}

pub fn run(&Arguments { bits, latency }: &Arguments) -> Result<Answer> {
    let (prime, order, generator) = group(bits as usize)?;
    let three = Nat::from(3);
    let of_prime = Base::modulo_prime(&three, &prime).map_err(usage)?;
    let of_two = Base::modulo_power_of_two(&three, bits as usize).map_err(usage)?;
    let of_subgroup = Base::in_subgroup(&generator, &prime, &order).map_err(usage)?;
    let mut answer = Answer::default()
        .line(format!("One power modulo {bits} bits, with {latency} ms of latency"));
    for (name, base) in [
        ("scheme_1", Some(&of_prime)),
        ("scheme_2", Some(&of_two)),
        ("scheme_3", Some(&of_subgroup)),
        ("square_and_multiply", None),
    ] {
        let (ring, three) = (base.unwrap_or(&of_prime).exponents(), &three);
        let simulator = Simulator::new(3).map_err(failed)?.latency(Duration::from_millis(latency));
        let run = simulator.run(|session| async move {
            let trio = Trio::start(&session).await?;
            let exponent = Modular::random(&trio, ring, 1);
            let (start, before) = (Instant::now(), session.traffic().rounds);
            match base {
                Some(base) => base.raise(&exponent).await?,
                None => square_and_multiply(three, &exponent).await?,
            };
            Ok((start.elapsed(), session.traffic().rounds - before))
        });
        let parties = run.outputs().map_err(usage)?;
        let time = parties.iter().map(|party| party.0).max().unwrap_or_default();
        let rounds = parties.iter().map(|party| party.1).fold(0, u32::max);
        let milliseconds = 1e3 * time.as_secs_f64();
        answer = answer
            .line(format!("  {name:<20} {milliseconds:>10.1} ms {rounds:>5} rounds"))
            .fields(json!({ name: { "milliseconds": milliseconds, "rounds": rounds } }));
    }
    Ok(answer)
}

/// A prime of `bits` bits, a prime order that divides it less one, and an element of that order.
fn group(bits: usize) -> Result<(Nat, Nat, Nat)> {
    let mut random = Rng::new(Seed::from_os().map_err(failed)?);
    let mut draw = |bits: usize| random.below(&Nat::power_of_two(bits));
    let order = loop {
        let order = draw(ORDER_BITS);
        if order.bits() == ORDER_BITS && order.is_prime_vartime() {
            break order;
        }
    };
    loop {
        let cofactor = draw(bits - ORDER_BITS);
        let prime = (&(&cofactor * &order) + &Nat::from(1)).trimmed_vartime();
        if prime.bits() == bits && prime.is_prime_vartime() {
            let generator = Kernel::chosen().power(&Nat::from(2), &cofactor, &prime);
            return Ok((prime, order, generator));
        }
    }
}
