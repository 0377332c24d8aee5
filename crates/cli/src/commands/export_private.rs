use std::path::PathBuf;

use biprime::Result;
use biprime::files::Output;
use biprime_console::{Answer, Console, warn};

use crate::holders::Shares;

#[derive(clap::Args)]
pub struct Arguments {
    /// A new file for the private key: PKCS #8 in PEM, or python-paillier's JSON; not encrypted
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    shares: Shares,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    console.reserve(&arguments.out)?;
    let output = Output::secret(&arguments.out)?;
    let quorum = arguments.shares.quorum()?;
    output.write(quorum.export_private()?.as_bytes())?;
    warn("the private key is now whole and not encrypted; whoever reads it needs no quorum");
    let fingerprint = quorum.record().public_key().fingerprint();
    Ok(Answer::default().fields(serde_json::json!({ "fingerprint": fingerprint })))
}
