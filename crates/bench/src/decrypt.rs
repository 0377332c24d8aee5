//! Verified Paillier decryptions, one by one and with one proof for many.

use biprime::Result;
use biprime_console::{Answer, usage};
use biprime_math::{Nat, Rng, Seed};
use biprime_threshold::{Blinder, Committee, KeyShare, Operands, Partial, SharedKey, partials};
use serde_json::json;

use super::sample::Sample;
use super::throwaway::throwaway_key;

#[derive(clap::Args)]
pub struct Arguments {
    /// The modulus's length
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u16).range(512..=4096))]
    bits: u16,

    /// The numbers of holders, of whom a majority decrypts
    #[arg(long, value_delimiter = ',', default_value = "3,64", value_parser = clap::value_parser!(u8).range(2..=64))]
    holders: Vec<u8>,

    /// How many numbers share a proof
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(2..))]
    batch: u16,

    /// How many times to decrypt
    #[arg(long, default_value_t = 3, value_parser = super::runs())]
    runs: u32,
}

pub fn run(Arguments { bits, holders, batch, runs }: &Arguments) -> Result<Answer> {
    let mut rng = Rng::new(Seed::from_os().map_err(usage)?);
    let mut answer = Answer::default().line(format!(
        "Milliseconds for each Paillier number of {bits} bits, on one core; medians of {runs} runs"
    ));
    let mut results = Vec::new();
    for parties in holders.iter().map(|&count| usize::from(count)) {
        let committee = Committee { parties, quorum: parties / 2 + 1 };
        let (key, shares) = throwaway_key(usize::from(*bits), committee, &mut rng);
        let quorum = Vec::from_iter(
            shares.iter().take(committee.quorum).map(|share| (share, Blinder::default())),
        );
        for count in [1, usize::from(*batch)] {
            let mut times = Default::default();
            for _ in 0..*runs {
                decrypt(&key, &quorum, count, &mut times, &mut rng)?;
            }
            let [holder, combiner] = times.map(|time| 1e3 * time.median());
            answer = answer.row(
                &format!("{} of {parties}", committee.quorum),
                format!("{count:>3} at once: {holder:.1} for a holder, {combiner:.1} to verify and combine"),
            );
            results.push(json!({
                "holders": parties, "batch": count, "holder_milliseconds": holder, "combiner_milliseconds": combiner,
            }));
        }
    }
    Ok(answer.fields(json!({ "bits": bits, "runs": runs, "results": results })))
}

fn decrypt(
    key: &SharedKey,
    quorum: &[(&KeyShare, Blinder)],
    count: usize,
    [holder, combiner]: &mut [Sample; 2],
    rng: &mut Rng,
) -> Result<()> {
    let plaintexts = Vec::from_iter((0..count as u64).map(Nat::from));
    let inputs =
        Vec::from_iter(plaintexts.iter().map(|number| key.public.paillier_encrypt(number, rng)));
    let mut answers: Vec<(Vec<Partial>, Vec<u8>)> = Vec::new();
    for &(share, ref blinder) in quorum {
        // As on a server, where one draw of blinds serves hundreds of partials.
        let operands =
            inputs.iter().map(|x| Ok(Operands { key, share, x, blind: blinder.next(key, share)? }));
        let operands = operands.collect::<std::io::Result<_>>().map_err(usage)?;
        answers.push(holder.time(count, || {
            let powers = partials(operands);
            let proof = key.prove_short(share, &inputs, &powers, b"", rng);
            (powers, proof)
        }));
    }
    let is_right = combiner.time(count, || {
        let combine = |at: usize| {
            let powers = Vec::from_iter(answers.iter().map(|(powers, _)| powers[at].clone()));
            key.combine(&inputs[at], &powers).is_some_and(|found| found == plaintexts[at])
        };
        answers.iter().all(|(powers, proof)| key.check_short_proof(&inputs, powers, b"", proof))
            && (0..count).all(combine)
    });
    is_right.then_some(()).ok_or_else(|| usage("a decryption was wrong"))
}
