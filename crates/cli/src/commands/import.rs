use std::path::PathBuf;

use biprime::{KeyFolder, KeyOptions, Result};
use biprime_console::{Answer, warn};

use crate::arguments::Purpose;
use crate::secrets::Lock;

#[derive(clap::Args)]
pub struct Arguments {
    /// The private key: PKCS #1, PKCS #8, PKCS #12, OpenSSH's format, OpenPGP's, a JWK, or python-paillier's JSON
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// How many shares
    #[arg(long, value_name = "N", default_value_t = 3)]
    parties: usize,

    /// How many it takes to use the key [default: half, rounded up, and at least 2]
    #[arg(long, value_name = "T")]
    quorum: Option<usize>,

    /// The folder for public.pem, key.json and the shares
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    purpose: Purpose,

    #[command(flatten)]
    lock: Lock,
}

pub fn run(arguments: &Arguments) -> Result<Answer> {
    let options = arguments
        .purpose
        .apply(arguments.quorum.into_iter().fold(KeyOptions::default(), KeyOptions::quorum));
    let key = biprime::import(
        &arguments.key,
        &arguments.lock.unlock.keyring()?,
        arguments.parties,
        &options,
    )?;
    let protection = arguments.lock.protection("the shares", false)?;
    let files = KeyFolder::prepare(&arguments.out)?.protection(protection.clone()).save(&key)?;
    warn("this key was whole, and any copy of it still works without a quorum");
    if let Some(fingerprint) = key.record.openpgp_fingerprint() {
        warn(format!(
            "only the OpenPGP key {fingerprint} was split. If that is a subkey, keep the secret of its primary key, \
             which alone can extend or revoke it"
        ));
    }
    let heading = format!("Split the key into {}", arguments.out.display());
    Ok(Answer::default()
        .line(heading)
        .record(&key.record)
        .protection("shares", &protection)
        .files(&files))
}
