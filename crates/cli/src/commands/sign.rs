use std::path::PathBuf;

use biprime::{Request, Result, files};
use biprime_console::{Answer, Console};

use crate::arguments::{Bytes, Scheme, hex};
use crate::holders::Holders;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to sign, of any size
    #[arg(long = "in", value_name = "FILE", required_unless_present = "digest")]
    input: Option<PathBuf>,

    /// Sign this bare digest in place of a file
    #[arg(long, value_name = "HEX", value_parser = hex, conflicts_with = "input")]
    digest: Option<Bytes>,

    #[command(flatten)]
    scheme: Scheme,

    #[command(flatten)]
    holders: Holders,
}

pub fn run(
    Arguments { input, digest, scheme, holders }: &Arguments,
    console: &Console,
) -> Result<Answer> {
    let scheme = scheme.scheme()?;
    let reach = holders.reach(console)?;
    let request = match input {
        Some(path) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Request::sign(reach.record(), scheme, &name, files::open(path)?)?
        }
        None => {
            Request::sign_digest(reach.record(), scheme, digest.as_deref().unwrap_or_default())?
        }
    };
    reach.submit(request, None)
}
