use std::path::PathBuf;

use biprime::Result;
use biprime::files::{self, Output};
use serde_json::json;

use crate::arguments::{Holders, Scheme};
use crate::console::{Answer, Console};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to sign, of any size
    #[arg(long = "in", value_name = "FILE")]
    input: PathBuf,

    /// Where the signature goes, as raw bytes
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    holders: Holders,

    #[command(flatten)]
    scheme: Scheme,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    let hash = arguments.scheme.hash()?;
    console.reserve(&arguments.out)?;
    let output = Output::public(&arguments.out, &[&arguments.input])?;
    let quorum = arguments.holders.quorum()?;
    let signature = quorum.sign(hash, files::open(&arguments.input)?)?;
    output.write(&signature)?;
    Ok(Answer::default().fields(json!({
        "fingerprint": quorum.record().public_key().fingerprint(),
        "padding": arguments.scheme.padding,
        "hash": hash,
        "bytes": signature.len(),
    })))
}
