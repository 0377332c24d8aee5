use std::path::PathBuf;

use biprime::files::Output;
use biprime::{KeyFormat, KeyRecord, Result};
use serde_json::json;

use crate::arguments::one_of;
use crate::console::{Answer, Console};

#[derive(clap::Args)]
pub struct Arguments {
    /// The key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// The form
    #[arg(long, default_value_t, value_parser = one_of::<KeyFormat>(KeyFormat::NAMES))]
    format: KeyFormat,

    /// Where it goes
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
}

pub fn run(Arguments { key, format, out }: &Arguments, console: &Console) -> Result<Answer> {
    let record = KeyRecord::load(key)?;
    let bytes = record.export_public(*format)?;
    let answer =
        Answer::default().fields(json!({ "fingerprint": record.public_key().fingerprint() }));
    match str::from_utf8(&bytes) {
        Ok(text) if console.json && out.as_os_str() == "-" => {
            Ok(answer.fields(json!({ "key": text })))
        }
        _ => console
            .reserve(out)
            .and_then(|()| Output::public(out, &[key])?.write(&bytes))
            .map(|()| answer),
    }
}
