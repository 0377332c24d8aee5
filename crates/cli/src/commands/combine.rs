use std::path::PathBuf;

use biprime::ca::Authority;
use biprime::files::Output;
use biprime::{KeyRecord, Keyring, Partial, Request, Result};
use biprime_console::{Answer, Console, warn_of};
use serde_json::json;

use crate::holders::deliver;

#[derive(clap::Args)]
pub struct Arguments {
    /// The request
    request: PathBuf,

    /// The holders' partials
    #[arg(required = true, value_name = "PARTIAL")]
    partials: Vec<PathBuf>,

    /// The key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// Where the result goes
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// The authority's folder, if it has moved since the request was made
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,

    /// For a decryption, the reply key [default: the request's name with .key added]
    #[arg(long, value_name = "FILE")]
    reply_key: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    console.reserve(&arguments.out)?;
    Output::public(&arguments.out)?;
    let request = Request::load(&arguments.request)?;
    let record = KeyRecord::load(&arguments.key)?;
    let mut keyring = Keyring::default();
    if request.is_decryption() {
        keyring = keyring.age_identities(
            arguments.reply_key.clone().unwrap_or(Request::reply_key_path(&arguments.request)),
        )?;
    }

    // One bad file must not stop a quorum of good ones.
    let mut wrong = Vec::new();
    let partials: Vec<Partial> = arguments
        .partials
        .iter()
        .filter_map(|path| Partial::load(path).map_err(|error| warn_of(&error)).ok())
        .collect();
    let outcome = request.combine(&record, &partials, &keyring, |error| {
        wrong.extend_from_slice(error.suspects());
        warn_of(error);
    })?;
    let folder =
        request.authority_folder().map(|folder| arguments.dir.as_deref().unwrap_or(folder));
    deliver(&outcome, folder.map(Authority::open).transpose()?, &arguments.out)?;
    Ok(Answer::default().fields(json!({ "request": request.id(), "suspects": wrong })))
}
