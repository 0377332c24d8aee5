use biprime::biprimality::{BiprimeTest, Form};
use biprime::{Error, ErrorKind, KeyOptions, Result, Test};
use biprime_console::{Answer, LocalParties, Method, one_of, usage};
use biprime_math::{Kernel, Nat, Rng, Seed, TRIAL_DIVISION_LIMIT, Vector};
use serde_json::json;

use super::sample::Sample;

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length
    #[arg(long, default_value_t = 2048)]
    bits: usize,

    /// How many tests to time
    #[arg(long, default_value_t = 30, value_parser = super::runs())]
    runs: u32,

    /// How many iterations [default: as many as when making a key]
    #[arg(long, value_name = "K")]
    iterations: Option<usize>,

    /// The form of the Miller-Rabin test
    #[arg(long, default_value_t, value_parser = one_of::<Form>(&Form::NAMES[..3]))]
    form: Form,

    #[command(flatten)]
    parties: LocalParties,

    #[command(flatten)]
    method: Method,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let &Arguments { bits, runs, .. } = arguments;
    let options = arguments.method.options().bits(bits).insecure_size(true);
    // This refuses an impossible length before primes of that length are sought.
    KeyOptions::default().bits(bits).insecure_size(true).method(3)?;
    let test = match arguments.method.test {
        Test::BonehFranklin => biprime_keygen::Test::BonehFranklin,
        _ => biprime_keygen::Test::MillerRabin,
    };
    let iterations = arguments.iterations.unwrap_or(test.average_case_iterations(bits / 2));
    let mut rng = Rng::new(Seed::from_os().map_err(usage)?);
    let [p, q] = [(); 2].map(|()| probable_prime(&mut rng, bits / 2).to_decimal_vartime());

    let request = BiprimeTest::new(&p, &q, options)?.iterations(iterations).form(arguments.form);
    let test_once = || arguments.parties.local().test_biprime(&request);
    // This one also builds the table of primes, as the search does before any test.
    let report = test_once()?;
    if !report.biprime {
        return Err(Error::new(ErrorKind::Rejected, "the test rejected two primes"));
    }
    let mut busiest = Sample::default();
    for _ in 0..runs {
        busiest.push(1e3 * test_once()?.busiest.unwrap_or_default().as_secs_f64());
    }
    let milliseconds = busiest.median();
    let rounds = report.cost.rounds;
    let bytes = report.cost.bytes_sent;
    Ok(Answer::default()
        .line(format!("One test of {bits} bits on one core, with the {} kernel; median of {runs} runs", Kernel::chosen()))
        .method(report.method)
        .row("work", format!("{iterations} iterations, {} multiplications", report.multiplications))
        .row("traffic", format!("{rounds} rounds with the set-up, {bytes} bytes sent by the busiest party"))
        .row("processor", format!("{milliseconds:.2} ms at the busiest party"))
        .fields(json!({
            "bits": bits, "parties": arguments.parties.count(), "runs": runs, "iterations": iterations,
            "multiplications": report.multiplications, "rounds": rounds, "bytes_sent": bytes,
            "party_milliseconds": milliseconds,
        })))
}

/// A public number of `bits` bits, 3 modulo 4, that passes Fermat's test.
fn probable_prime(rng: &mut Rng, bits: usize) -> Nat {
    let kernel = Kernel::chosen();
    let eighth = Nat::power_of_two(bits - 3);
    let two = Nat::from(2);
    loop {
        let number = (&(&(&eighth + &rng.below(&eighth)) * 4) + 3).trimmed_vartime();
        let factor =
            kernel.small_factors_vartime(&Vector::repeat(&number, 1), TRIAL_DIVISION_LIMIT)[0];
        if factor.is_none() && kernel.power(&two, &number, &number) == two {
            return number;
        }
    }
}
