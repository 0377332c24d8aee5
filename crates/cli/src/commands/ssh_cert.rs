use std::path::PathBuf;

use biprime::{ErrorReason, Request, Result, SshCertificateOptions, files};
use biprime_console::{Answer, Console};

use crate::holders::Holders;

#[derive(clap::Args)]
pub struct Arguments {
    /// The public key to certify
    #[arg(long = "in", value_name = "FILE")]
    input: PathBuf,

    /// What servers' logs call the certificate
    #[arg(long)]
    id: String,

    /// A user or host that it is good for; may be repeated
    #[arg(long = "principal", value_name = "NAME", required = true)]
    principals: Vec<String>,

    /// How long it is valid
    #[arg(long, value_name = "N", default_value_t = 1)]
    days: u32,

    /// Certify a host, and not a user
    #[arg(long)]
    host: bool,

    /// Let the user run only this command, with no terminal and no forwarding
    #[arg(long, value_name = "COMMAND", conflicts_with = "host")]
    force_command: Option<String>,

    #[command(flatten)]
    holders: Holders,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Answer> {
    let mut options = SshCertificateOptions::default();
    options.id = arguments.id;
    options.principals = arguments.principals;
    options.days = arguments.days;
    options.is_host = arguments.host;
    options.force_command = arguments.force_command;
    let reach = arguments.holders.reach(console)?;
    let request =
        Request::ssh_certificate(reach.record(), &files::read(&arguments.input)?, &options);
    let request = request.map_err(|error| match error.reason() {
        ErrorReason::InvalidInput | ErrorReason::WrongUsage => error,
        _ => error.about(arguments.input.display()),
    });
    reach.submit(request?, None)
}
