//! The shared key as an OpenPGP key.

use std::ffi::OsString;
use std::io::{Write, stderr};
use std::path::{Path, PathBuf};

use biprime::{Hash, PgpCertificate, PgpKeyOptions, PgpRevocation, Request, Result, files};
use biprime_console::{Answer, Console, one_of, usage};

use crate::holders::Holders;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make the armored public key
    Key {
        /// A user id, like "Release <release@example.org>"; may be repeated
        #[arg(long = "uid", value_name = "TEXT", required = true)]
        user_ids: Vec<String>,
        /// How long it is valid [default: for ever]
        #[arg(long, value_name = "N")]
        days: Option<u32>,
        #[command(flatten)]
        holders: Holders,
    },
    /// Give the public key a new end, or further user ids
    Extend {
        /// The public key
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,
        /// How long it is valid from now on
        #[arg(long, value_name = "N", default_value_t = 730)]
        days: u32,
        /// Let it never expire
        #[arg(long, conflicts_with = "days")]
        no_expiry: bool,
        /// A further user id; may be repeated
        #[arg(long = "uid", value_name = "TEXT")]
        user_ids: Vec<String>,
        #[command(flatten)]
        holders: Holders,
    },
    /// Write the public key with its revocation
    Revoke {
        /// The public key
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,
        /// Why
        #[arg(long, default_value_t, value_parser = one_of::<PgpRevocation>(PgpRevocation::NAMES))]
        reason: PgpRevocation,
        #[command(flatten)]
        holders: Holders,
    },
    /// Stand in for gpg as git's gpg.program: sign with a quorum, and leave the rest to gpg
    Git {
        /// The public key
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,
        /// What git gives to gpg
        #[arg(last = true, required = true, value_name = "ARGUMENT")]
        gpg_arguments: Vec<OsString>,
        #[command(flatten)]
        holders: Holders,
    },
}

pub fn run(command: Command, console: &Console) -> Result<Answer> {
    let options = |user_ids, days| {
        let mut options = PgpKeyOptions::default();
        options.user_ids = user_ids;
        options.days = days;
        options
    };
    match command {
        Command::Key { user_ids, days, holders } => {
            let reach = holders.reach(console)?;
            reach.submit(Request::pgp_key(reach.record(), &options(user_ids, days))?, None)
        }
        Command::Extend { cert, days, no_expiry, user_ids, holders } => {
            let reach = holders.reach(console)?;
            let options = options(user_ids, (!no_expiry).then_some(days));
            reach.submit(
                Request::pgp_extend(reach.record(), &PgpCertificate::load(cert)?, &options)?,
                None,
            )
        }
        Command::Revoke { cert, reason, holders } => {
            let reach = holders.reach(console)?;
            reach.submit(
                Request::pgp_revoke(reach.record(), &PgpCertificate::load(cert)?, reason)?,
                None,
            )
        }
        Command::Git { cert, gpg_arguments, holders }
            if gpg_arguments.iter().any(|word| word == "-bsau") =>
        {
            sign_for_git(&cert, &holders, console)
        }
        Command::Git { gpg_arguments, .. } => {
            let status = std::process::Command::new("gpg").args(gpg_arguments).status();
            let status = status
                .map_err(|cause| usage(format!("cannot run gpg, which verifies: {cause}")))?;
            Ok(Answer::default().verdict(status.success()))
        }
    }
}

/// git gives the object on standard input, and looks for gpg's line of success on standard error.
fn sign_for_git(cert: &Path, holders: &Holders, console: &Console) -> Result<Answer> {
    let certificate = PgpCertificate::load(cert)?;
    let reach = holders.reach_for_standard_output(console)?;
    let object = files::open(Path::new("-"))?;
    reach.submit(
        Request::pgp(reach.record(), Hash::Sha256, &certificate, "a tag or commit of git", object)?,
        None,
    )?;
    _ = writeln!(stderr(), "\n[GNUPG:] SIG_CREATED D 1 8 00 0 {}", certificate.fingerprint());
    Ok(Answer::default())
}
