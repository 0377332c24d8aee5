use std::io::{Write, stderr, stdout};
use std::path::PathBuf;

use biprime::files::{self, Output};
use biprime::{ErrorReason, Hash, Request, Result, Share};
use biprime_console::{Answer, Console, agrees, has_terminal, rows, usage};
use serde_json::json;

use crate::secrets::Unlock;

#[derive(clap::Args)]
pub struct Arguments {
    /// The request
    request: PathBuf,

    /// This holder's share
    #[arg(long, value_name = "FILE")]
    share: PathBuf,

    /// This holder's own copy of the file to be signed, which must match the request
    #[arg(long = "in", value_name = "FILE")]
    input: Option<PathBuf>,

    /// Where the partial goes
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Show what is approved, but do not ask
    #[arg(long)]
    yes: bool,

    /// Allow SHA-1, although what is shown could then stand for another message
    #[arg(long)]
    allow_sha1: bool,

    #[command(flatten)]
    unlock: Unlock,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    console.reserve(&arguments.out)?;
    let output = Output::public(&arguments.out)?;
    let mut request = Request::load(&arguments.request)?;
    if request.signature_hash() == Some(Hash::Sha1) && !arguments.allow_sha1 {
        return Err(usage(
            "this request signs over SHA-1, which can be forged; if you must, add --allow-sha1",
        ));
    }
    let shown = match &arguments.input {
        Some(path) => {
            request.compare(files::open(path)?).map_err(|error| error.about(path.display()))?
        }
        None => request.describe(),
    };
    let share = Share::load(&arguments.share, &arguments.unlock.keyring()?)?;
    request.check(&share).map_err(|error| error.about(arguments.request.display()))?;

    let text = rows(&shown);
    let is_stdout_free = arguments.yes && !console.json && arguments.out.as_os_str() != "-";
    let showing = if is_stdout_free {
        stdout().write_all(text.as_bytes())
    } else {
        stderr().write_all(text.as_bytes())
    };
    showing.map_err(|cause| usage(format!("cannot show the request: {cause}")))?;
    if !arguments.yes && !has_terminal() {
        return Err(usage("there is no terminal to ask on; to approve unasked, add --yes"));
    }
    if !arguments.yes && !agrees("Approve?") {
        return Err(ErrorReason::Declined.error("not approved"));
    }
    output.write(&request.approve(&share)?.to_bytes())?;
    Ok(Answer::default()
        .fields(json!({ "request": request.id(), "party": share.party(), "shown": shown })))
}
