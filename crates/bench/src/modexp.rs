use biprime::{Error, ErrorKind, Result};
use biprime_console::{Answer, usage, warn};
use biprime_math::yardstick::OpenSsl;
use biprime_math::{Kernel, Nat, Power, PowerOfTwo, Rng, Seed};
use serde_json::json;

use super::sample::Sample;

#[derive(clap::Args)]
pub struct Arguments {
    /// The length of the moduli and of the exponents
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u16).range(512..=8192))]
    bits: u16,

    /// How many batches of eight to time
    #[arg(long, default_value_t = 30, value_parser = super::runs())]
    runs: u32,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let bits = usize::from(arguments.bits);
    let kernel = Kernel::chosen();
    let openssl = OpenSsl::load();
    let mut rng = Rng::new(Seed::from_os().map_err(usage)?);
    let [mut general, mut base_two, mut portable, mut peer]: [Sample; 4] = Default::default();
    for _ in 0..arguments.runs {
        let numbers: Vec<[Nat; 3]> =
            (0..Kernel::LANES).map(|_| fresh_power(&mut rng, bits)).collect();
        let powers: Vec<_> = numbers
            .iter()
            .map(|[base, exponent, modulus]| Power { base, exponent, modulus })
            .collect();
        let of_two: Vec<_> =
            numbers.iter().map(|[_, exponent, modulus]| PowerOfTwo { exponent, modulus }).collect();

        let ours = general.time(powers.len(), || kernel.powers(&powers, bits));
        base_two.time(powers.len(), || kernel.powers_of_two(&of_two, bits));
        portable.time(1, || Kernel::PORTABLE.powers(&powers[..1], bits));
        if let Some(openssl) = &openssl {
            let theirs: Option<Vec<Nat>> =
                peer.time(powers.len(), || powers.iter().map(|p| openssl.power(p)).collect());
            if theirs != Some(ours) {
                return Err(Error::new(ErrorKind::Rejected, "our powers differ from OpenSSL's"));
            }
        }
    }

    let peer = openssl.as_ref().map(|_| peer.median());
    let mut answer = Answer::default()
        .line(format!("One exponentiation of {bits} bits on one core, with the {kernel} kernel; medians of {} runs", arguments.runs))
        .fields(json!({ "bits": bits, "runs": arguments.runs, "kernel": kernel.to_string() }));
    for (label, field, sample) in [
        ("any base", "any_base", general),
        ("base 2", "base_2", base_two),
        ("portable", "portable", portable),
    ] {
        let milliseconds = 1e3 * sample.median();
        let speedup = peer.map(|peer| peer / sample.median());
        let comparison = speedup.map(|speedup| format!(", {speedup:.2} times OpenSSL's speed"));
        answer = answer
            .row(label, format!("{milliseconds:.3} ms{}", comparison.unwrap_or_default()))
            .fields(json!({ field: { "milliseconds": milliseconds, "speedup": speedup } }));
    }
    let Some((openssl, seconds)) = openssl.zip(peer) else {
        warn("OpenSSL's libcrypto was not found, so there is nothing to compare with");
        return Ok(answer);
    };
    Ok(answer.row("OpenSSL", format!("{:.3} ms, {}", 1e3 * seconds, openssl.version())).fields(
        json!({ "openssl": { "milliseconds": 1e3 * seconds, "version": openssl.version() } }),
    ))
}

/// A base, an exponent and an odd modulus, all of full length.
pub fn fresh_power(rng: &mut Rng, bits: usize) -> [Nat; 3] {
    let quarter = Nat::power_of_two(bits - 2);
    let mut odd = || (&(&(&quarter + &rng.below(&quarter)) * 2) + 1).trimmed_vartime();
    let exponent = odd();
    let modulus = odd();
    [rng.below(&modulus), exponent, modulus]
}
