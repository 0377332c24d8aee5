use std::path::PathBuf;

use biprime::{Algorithm, Request, Result, files};
use biprime_console::{Answer, Console, one_of};

use crate::holders::Holders;

#[derive(clap::Args)]
pub struct Arguments {
    /// The claims: a JSON object
    #[arg(long, value_name = "FILE")]
    claims: PathBuf,

    /// The algorithm
    #[arg(long, default_value_t, value_parser = one_of::<Algorithm>(Algorithm::NAMES))]
    alg: Algorithm,

    #[command(flatten)]
    holders: Holders,
}

pub fn run(Arguments { claims, alg, holders }: &Arguments, console: &Console) -> Result<Answer> {
    let reach = holders.reach(console)?;
    let request = Request::token(reach.record(), *alg, &files::read(claims)?);
    reach.submit(request.map_err(|error| error.about(claims.display()))?, None)
}
