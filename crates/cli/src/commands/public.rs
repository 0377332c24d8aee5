use std::path::PathBuf;

use biprime::files::Output;
use biprime::{KeyFormat, KeyRecord, Result};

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
    console.reserve(out)?;
    let record = KeyRecord::load(key)?;
    Output::public(out, &[key])?.write(&record.export_public(*format)?)?;
    Ok(Answer::default()
        .fields(serde_json::json!({ "fingerprint": record.public_key().fingerprint() })))
}
