//! `ca`: a certificate authority in a folder.

mod issue;
mod reports;

use std::path::{Path, PathBuf};

use biprime::ca::{Authority, CrlOptions, Encoding, Founding, Reason, Renewal, Revoking, Takeover};
use biprime::{Hash, KeyRecord, Result};
use biprime_console::{Answer, Console, one_of, warn};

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
    Init(Init),
    /// Take the certificate that another root has issued for this authority
    Adopt {
        /// The certificate, perhaps with those above it: PEM, DER or .p7b
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,
    },
    /// Take over the certificates and revocations of an authority, from OpenSSL, easy-rsa or a CRL
    Import(Import),
    /// Issue a certificate, or cross-sign one
    Issue(Box<issue::Arguments>),
    /// List the certificates
    List {
        /// Only those that are still good and end within so many days
        #[arg(long, value_name = "DAYS")]
        expiring: Option<u32>,
    },
    /// Show one certificate, and who approved it
    Show {
        /// Its serial number
        #[arg(long, value_name = "HEX")]
        serial: String,
        /// Also write it, in PEM
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Revoke a certificate, from the next CRL on; or change the date or reason of a revocation
    Revoke(Revoke),
    /// Sign the next list of revoked certificates
    Crl(Crl),
    /// Write the index from which `openssl ocsp` answers
    Index {
        /// Where it goes; FILE.attr goes beside it
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Renew this authority's own certificate, under the same key
    Renew(Renew),
    /// Change the addresses that go into what it issues; an empty one is removed
    Configure(Addresses),
    /// Tell where the authority stands, and what expires soon
    Status {
        /// Exit with 1 if there is a warning
        #[arg(long)]
        strict: bool,
    },
    /// Mark the ledger's missing and damaged entries as lost, so that it opens again
    Repair,
}

#[derive(clap::Args)]
struct Init {
    /// Its name, like "CN=Example Root,O=Example"
    #[arg(long)]
    subject: String,
    /// How long the root is valid
    #[arg(long, default_value_t = 3650)]
    days: u32,
    /// Write a certificate request for another root to sign, and no root certificate
    #[arg(long, conflicts_with = "days")]
    csr: bool,
    /// How many authorities may stand below [default: any]
    #[arg(long, value_name = "N")]
    path_length: Option<u8>,
    #[command(flatten)]
    addresses: Addresses,
    #[command(flatten)]
    signing: Signing,
}

#[derive(clap::Args)]
struct Import {
    /// The key record
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The authority's certificate, perhaps with those above it
    #[arg(long, value_name = "FILE")]
    cert: PathBuf,
    /// The index.txt of OpenSSL or easy-rsa
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
    /// The latest CRL, in PEM or DER
    #[arg(long, value_name = "FILE")]
    crl: Option<PathBuf>,
    /// A certificate that it has issued, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH")]
    issued: Vec<PathBuf>,
    #[command(flatten)]
    addresses: Addresses,
}

#[derive(clap::Args)]
struct Revoke {
    /// The certificate
    #[arg(long, value_name = "FILE", required_unless_present = "serial")]
    cert: Option<PathBuf>,
    /// Its serial number, in place of the certificate
    #[arg(long, value_name = "HEX", conflicts_with = "cert")]
    serial: Option<String>,
    /// Why
    #[arg(long, default_value_t, value_parser = one_of::<Reason>(Reason::NAMES))]
    reason: Reason,
    /// Since when, in UTC, like 2030-01-31 or 2030-01-31T12:00:00Z [default: five minutes ago]
    #[arg(long, value_name = "TIME")]
    date: Option<String>,
    /// Take a serial that the ledger does not know
    #[arg(long, requires = "serial")]
    unknown: bool,
}

#[derive(clap::Args)]
struct Crl {
    /// How long it is valid
    #[arg(long, default_value_t = 30)]
    days: u32,
    /// Its number, in decimal, if that is to be higher than the next
    #[arg(long, value_name = "N")]
    number: Option<u64>,
    /// How it is written; a distribution point must serve DER
    #[arg(long, default_value_t, value_parser = one_of::<Encoding>(Encoding::NAMES))]
    format: Encoding,
    #[command(flatten)]
    signing: Signing,
}

#[derive(clap::Args)]
struct Renew {
    /// How long a root's new certificate is valid
    #[arg(long, required_unless_present = "csr")]
    days: Option<u32>,
    /// Write a certificate request for this authority's issuer
    #[arg(long, conflicts_with = "days")]
    csr: bool,
    #[command(flatten)]
    signing: Signing,
}

#[derive(clap::Args)]
struct Addresses {
    /// Where this authority's CRL is; it goes into what it issues; may be repeated
    #[arg(long, value_name = "URL")]
    crl_url: Vec<String>,
    /// The same for its certificate
    #[arg(long, value_name = "URL")]
    issuer_url: Option<String>,
    /// The same for its OCSP responder
    #[arg(long, value_name = "URL")]
    ocsp_url: Option<String>,
}

#[derive(clap::Args)]
struct Signing {
    /// What it is signed with [default: sha256]
    #[arg(long, value_parser = one_of::<Hash>(&["sha256", "sha384", "sha512"]))]
    hash: Option<Hash>,
    #[command(flatten)]
    holders: Holders,
}

pub fn run(Arguments { dir, command }: Arguments, console: &Console) -> Result<Answer> {
    let open = || {
        let mut authority = Authority::open(&dir)?;
        authority.take_notices().iter().for_each(warn);
        Result::Ok(authority)
    };
    let step = |step: &dyn Fn(&mut Authority) -> Result<()>| {
        let mut authority = open()?;
        step(&mut authority).and_then(|()| reports::status(authority, false))
    };
    match command {
        Command::Init(init) => init.run(&dir, console),
        Command::Adopt { cert } => step(&|authority| authority.adopt(&cert)),
        Command::Import(import) => import.run(&dir),
        Command::Issue(arguments) => issue::run(*arguments, &dir, console),
        Command::List { expiring } => reports::list(&open()?, expiring, console),
        Command::Show { serial, out } => reports::show(&open()?, &serial, out.as_deref(), console),
        Command::Revoke(revoke) => step(&|authority| revoke.enter(authority)),
        Command::Crl(crl) => crl.run(&dir, console),
        Command::Index { out } => reports::index(&open()?, &out, console),
        Command::Renew(renew) => renew.run(&dir, console),
        Command::Configure(addresses) => step(&|authority| addresses.configure(authority)),
        Command::Status { strict } => reports::status(open()?, strict),
        Command::Repair => reports::status(Authority::repair(&dir)?, false),
    }
}

impl Init {
    fn run(self, dir: &Path, console: &Console) -> Result<Answer> {
        let mut founding = Founding::default();
        founding.subject = self.subject;
        founding.days = (!self.csr).then_some(self.days);
        founding.path_length = self.path_length;
        founding.hash = self.signing.hash.unwrap_or_default();
        self.addresses.replace(
            &mut founding.more_crl_urls,
            &mut founding.issuer_url,
            &mut founding.ocsp_url,
        );
        let reach = self.signing.holders.reach(console)?;
        let (authority, request) = Authority::found(dir, reach.record(), &founding)?;
        reach.submit(request, Some(authority))
    }
}

impl Import {
    fn run(self, dir: &Path) -> Result<Answer> {
        let mut takeover = Takeover::default();
        takeover.certificate = self.cert;
        takeover.index = self.index;
        takeover.crl = self.crl;
        takeover.issued = self.issued;
        let mut authority = Authority::import(dir, &KeyRecord::load(&self.key)?, &takeover)?;
        self.addresses.configure(&mut authority)?;
        reports::status(authority, false)
    }
}

impl Revoke {
    fn enter(&self, authority: &mut Authority) -> Result<()> {
        let mut revoking = Revoking::default();
        revoking.reason = self.reason;
        revoking.date = self.date.clone();
        revoking.allows_unknown = self.unknown;
        match &self.cert {
            Some(cert) => authority.revoke_file(cert, &revoking),
            None => authority.revoke_serial(self.serial.as_deref().unwrap_or_default(), &revoking),
        }
    }
}

impl Crl {
    fn run(self, dir: &Path, console: &Console) -> Result<Answer> {
        let mut options = CrlOptions::default();
        options.days = self.days;
        options.number = self.number;
        options.hash = self.signing.hash.unwrap_or_default();
        options.encoding = self.format;
        let reach = self.signing.holders.reach(console)?;
        let mut authority = Authority::open(dir)?;
        reach.submit(authority.crl_with(reach.record(), &options)?, Some(authority))
    }
}

impl Renew {
    fn run(self, dir: &Path, console: &Console) -> Result<Answer> {
        let mut renewal = Renewal::default();
        renewal.days = self.days;
        renewal.hash = self.signing.hash.unwrap_or_default();
        let reach = self.signing.holders.reach(console)?;
        let mut authority = Authority::open(dir)?;
        reach.submit(authority.renew(reach.record(), &renewal)?, Some(authority))
    }
}

impl Addresses {
    /// Puts those that are given in the place of the others. An empty one leaves none.
    fn replace(
        &self,
        crl: &mut Vec<String>,
        issuer: &mut Option<String>,
        ocsp: &mut Option<String>,
    ) {
        if !self.crl_url.is_empty() {
            *crl = self.crl_url.iter().filter(|url| !url.is_empty()).cloned().collect();
        }
        for (given, old) in [(&self.issuer_url, issuer), (&self.ocsp_url, ocsp)] {
            *old = given.clone().or(old.take()).filter(|url| !url.is_empty());
        }
    }

    fn configure(&self, authority: &mut Authority) -> Result<()> {
        let mut settings = authority.settings();
        self.replace(&mut settings.crl_urls, &mut settings.issuer_url, &mut settings.ocsp_url);
        if settings == authority.settings() { Ok(()) } else { authority.configure(&settings) }
    }
}
