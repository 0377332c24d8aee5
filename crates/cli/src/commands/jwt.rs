use std::path::PathBuf;

use biprime::{Algorithm, Request, Result, files};
use biprime_console::{Answer, Console, one_of};

use crate::holders::Holders;

#[derive(clap::Args)]
pub struct Arguments {
    /// The claims: a JSON object
    #[arg(long, value_name = "FILE")]
    claims: PathBuf,

    /// Further members of the header, such as x5t: a JSON object
    #[arg(long, value_name = "FILE")]
    header: Option<PathBuf>,

    /// The algorithm
    #[arg(long, default_value_t, value_parser = one_of::<Algorithm>(Algorithm::NAMES))]
    alg: Algorithm,

    #[command(flatten)]
    holders: Holders,
}

pub fn run(
    Arguments { claims, header, alg, holders }: &Arguments,
    console: &Console,
) -> Result<Answer> {
    let reach = holders.reach(console)?;
    let extra = header.as_deref().map_or(Ok(b"{}".to_vec().into()), files::read)?;
    // Tried alone first, so that an error names its own file.
    if let Some(path) = header {
        Request::token_with_header(reach.record(), *alg, b"{}", &extra)
            .map_err(|error| error.about(path.display()))?;
    }
    let request = Request::token_with_header(reach.record(), *alg, &files::read(claims)?, &extra);
    reach.submit(request.map_err(|error| error.about(claims.display()))?, None)
}
