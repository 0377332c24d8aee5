use std::path::PathBuf;

use biprime::files::Output;
use biprime::{Algorithm, KeyFormat, KeyRecord, Result};
use biprime_console::{Answer, Console, one_of};
use serde_json::json;

use crate::secrets::Unlock;

#[derive(clap::Args)]
pub struct Arguments {
    /// The key record, or a share, which holds a copy of it
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// The form
    #[arg(long, default_value_t, value_parser = one_of::<KeyFormat>(KeyFormat::NAMES))]
    format: KeyFormat,

    /// In a JWK, the algorithm of its tokens; some verifiers take only RS256 without it
    #[arg(long, value_parser = one_of::<Algorithm>(Algorithm::NAMES))]
    alg: Option<Algorithm>,

    /// Where it goes
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    let Arguments { key, format, alg, out, unlock } = arguments;
    let record = KeyRecord::load_or_recover(key, &unlock.keyring()?)?;
    let bytes = match alg {
        Some(algorithm) => record.export_jwk(*format, *algorithm)?,
        None => record.export_public(*format)?,
    };
    let answer =
        Answer::default().fields(json!({ "fingerprint": record.public_key().fingerprint() }));
    match str::from_utf8(&bytes) {
        Ok(text) if console.json && out.as_os_str() == "-" => {
            Ok(answer.fields(json!({ "key": text })))
        }
        _ => {
            console.reserve(out).and_then(|()| Output::public(out)?.write(&bytes)).map(|()| answer)
        }
    }
}
