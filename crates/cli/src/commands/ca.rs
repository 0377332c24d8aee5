use std::path::PathBuf;

use biprime::Result;
use biprime::ca::{Authority, Founding, Issuance, Profile, Reason};
use biprime_console::{Answer, Console, one_of, warn};
use serde_json::json;

use crate::holders::Holders;

#[derive(clap::Args)]
pub struct Arguments {
    /// The authority's folder
    #[arg(long, global = true, value_name = "DIR", default_value = "ca")]
    dir: PathBuf,

    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Found an authority: a root, or one that asks another root for its certificate
    Init {
        /// Its name, like "CN=Example Root,O=Example"
        #[arg(long)]
        subject: String,
        /// How long the root is valid
        #[arg(long, default_value_t = 3650)]
        days: u32,
        /// Write a certificate request for another root to sign, and no root certificate
        #[arg(long, conflicts_with = "days")]
        csr: bool,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        holders: Holders,
    },
    /// Take the certificate that another root has issued for this authority
    Adopt {
        /// The certificate
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,
    },
    /// Issue a certificate
    Issue {
        /// The certificate request, in PEM or DER
        #[arg(long, value_name = "FILE")]
        csr: PathBuf,
        /// What it is for
        #[arg(long, value_parser = one_of::<Profile>(Profile::NAMES))]
        profile: Profile,
        /// How long it is valid, unless the authority ends sooner
        #[arg(long, default_value_t = 90)]
        days: u32,
        /// Limit an intermediate to such names as DNS:example.org or IP:192.0.2.0/24; may be repeated
        #[arg(long, value_name = "NAME")]
        permit: Vec<String>,
        /// Keep an intermediate from such names; may be repeated
        #[arg(long, value_name = "NAME")]
        exclude: Vec<String>,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        holders: Holders,
    },
    /// Revoke a certificate, from the next CRL on
    Revoke {
        /// The certificate
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,
        /// Why
        #[arg(long, default_value_t, value_parser = one_of::<Reason>(Reason::NAMES))]
        reason: Reason,
    },
    /// Sign the next list of revoked certificates
    Crl {
        /// How long it is valid
        #[arg(long, default_value_t = 30)]
        days: u32,
        #[command(flatten)]
        holders: Holders,
    },
    /// Tell where the authority stands, and what expires soon
    Status,
}

#[derive(clap::Args)]
struct Details {
    /// How many authorities may stand below [default: any below a root, none below an intermediate]
    #[arg(long, value_name = "N")]
    path_length: Option<u8>,
    /// Where this authority's CRL is; it goes into what it issues
    #[arg(long, value_name = "URL")]
    crl_url: Option<String>,
    /// The same for its certificate
    #[arg(long, value_name = "URL")]
    issuer_url: Option<String>,
}

pub fn run(Arguments { dir, command }: Arguments, console: &Console) -> Result<Answer> {
    match command {
        Command::Init { subject, days, csr, details, holders } => {
            let mut founding = Founding::default();
            founding.subject = subject;
            founding.days = (!csr).then_some(days);
            founding.path_length = details.path_length;
            founding.crl_url = details.crl_url;
            founding.issuer_url = details.issuer_url;
            let reach = holders.reach(console)?;
            let (authority, request) = Authority::found(dir, reach.record(), &founding)?;
            reach.submit(request, Some(authority))
        }
        Command::Issue { csr, profile, days, permit, exclude, details, holders } => {
            let mut issuance = Issuance::default();
            issuance.profile = profile;
            issuance.days = days;
            issuance.permitted = permit;
            issuance.excluded = exclude;
            issuance.path_length = details.path_length;
            issuance.crl_url = details.crl_url;
            issuance.issuer_url = details.issuer_url;
            let reach = holders.reach(console)?;
            let mut authority = Authority::open(dir)?;
            reach.submit(authority.issue(reach.record(), &csr, &issuance)?, Some(authority))
        }
        Command::Crl { days, holders } => {
            let reach = holders.reach(console)?;
            let mut authority = Authority::open(dir)?;
            reach.submit(authority.crl(reach.record(), days)?, Some(authority))
        }
        Command::Adopt { cert } => status(dir, |authority| authority.adopt(cert)),
        Command::Revoke { cert, reason } => status(dir, |authority| authority.revoke(cert, reason)),
        Command::Status => status(dir, |_| Ok(())),
    }
}

/// Where the authority stands after `step`.
fn status(dir: PathBuf, step: impl FnOnce(&mut Authority) -> Result<()>) -> Result<Answer> {
    let mut authority = Authority::open(dir)?;
    step(&mut authority)?;
    let status = authority.status()?;
    authority.take_notices().iter().chain(&status.warnings).for_each(warn);
    let crl = status.crl_number.zip(status.crl_expires.as_ref());
    Ok(Answer::default()
        .line(&status.subject)
        .row("expires", &status.expires)
        .row("certificates", format!("{} issued, {} revoked", status.issued, status.revoked))
        .row("CRL", crl.map_or("none".into(), |(number, end)| format!("number {number}, until {end}")))
        .fields(json!({
            "subject": status.subject, "expires": status.expires, "issued": status.issued, "revoked": status.revoked,
            "crl_number": status.crl_number, "crl_expires": status.crl_expires,
            "warnings": status.warnings, "certificate": status.certificate,
        })))
}
