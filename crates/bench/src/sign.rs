use biprime::{Hash, KeyOptions, Local, Request, Result, Security};
use biprime_console::{Answer, usage};
use biprime_math::yardstick::OpenSsl;
use biprime_math::{Nat, Power, Rng, Seed};
use biprime_session::Party;
use biprime_threshold::{
    Blinder, Committee, KeyShare, Kind, Operands, PublicKey, SharedKey, partials,
};
use serde_json::json;

use super::modexp::fresh_power;
use super::sample::Sample;

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length
    #[arg(long, default_value_t = 2048)]
    bits: usize,

    /// How many partials to time
    #[arg(long, default_value_t = 20, value_parser = super::runs())]
    runs: u32,
}

pub fn run(&Arguments { bits, runs }: &Arguments) -> Result<Answer> {
    let options = KeyOptions::default().bits(bits).insecure_size(true).security(Security::Passive);
    let key = Local::new(3).generate(&options, |_| {})?;
    let share = &key.shares[0];
    let openssl = OpenSsl::load();
    let request = Request::sign(&key.record, Hash::Sha256, "", &b""[..])?;
    let mut rng = Rng::new(Seed::from_os().map_err(usage)?);
    let committee = Committee { parties: 3, quorum: 2 };
    let [mut bare, mut proven, mut approved, mut peer]: [Sample; 4] = Default::default();
    for _ in 0..runs {
        // A partial's time depends on lengths alone, so random numbers stand in for a key.
        let [base, exponent, modulus] = &fresh_power(&mut rng, bits);
        let public = PublicKey { modulus: modulus.clone(), exponent: Nat::from(65537) };
        let key = SharedKey {
            public,
            kind: Kind::Rsa,
            committee,
            check_base: base.clone(),
            check_values: vec![base.clone()],
        };
        let secret = KeyShare {
            party: Party::at(0),
            value: rng.below(&Nat::power_of_two(key.share_bits())),
        };
        // As on a server, where one draw of blinds serves hundreds of partials.
        let blinder = Blinder::default();
        blinder.next(&key, &secret).map_err(usage)?;
        let raise = || {
            let blind = blinder.next(&key, &secret).map_err(usage)?;
            Result::Ok(partials(vec![Operands { key: &key, share: &secret, x: base, blind }]))
        };
        bare.time(1, raise)?;
        proven.time(1, || {
            raise().map(|powers| {
                key.prove_short(&secret, std::slice::from_ref(base), &powers, b"", &mut rng)
            })
        })?;
        approved.time(1, || request.approve(share))?;
        peer.time(1, || {
            openssl.as_ref().map(|openssl| openssl.power(&Power { base, exponent, modulus }))
        });
    }
    let bare = 1e3 * bare.median();
    let proven = 1e3 * proven.median();
    let approved = 1e3 * approved.median();
    let ratio = openssl.map(|_| bare / (1e3 * peer.median()));
    let comparison = ratio
        .map(|ratio| format!(", {ratio:.2} times one exponentiation of OpenSSL"))
        .unwrap_or_default();
    Ok(Answer::default()
        .line(format!("One partial signature of {bits} bits, 2 of 3, on one core; medians of {runs} runs"))
        .row("alone", format!("{bare:.2} ms{comparison}"))
        .row("with proof", format!("{proven:.1} ms, {:.1} times as long", proven / bare))
        .row("as a file", format!("{approved:.1} ms, with a fresh blind, a check of the share and a signature"))
        .fields(json!({ "file_milliseconds": approved }))
        .fields(json!({ "bits": bits, "runs": runs, "milliseconds": bare, "ratio": ratio, "with_proof_milliseconds": proven })))
}
