use std::path::{Path, PathBuf};

use biprime::{ErrorReason, KeyRecord, PgpCertificate, Request, Result, files};
use biprime_console::{Answer, Console, usage};

use crate::arguments::{Bytes, Scheme, hex};
use crate::holders::Holders;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to sign, of any size
    #[arg(long = "in", value_name = "FILE", required_unless_present = "digest")]
    input: Option<PathBuf>,

    /// Sign this bare digest in place of a file
    #[arg(long, value_name = "HEX", value_parser = hex, conflicts_with_all = ["input", "format"])]
    digest: Option<Bytes>,

    /// What is written
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// For OpenPGP, the public key; for CMS, the key's certificate, in PEM with its chain
    #[arg(long, value_name = "FILE")]
    cert: Option<PathBuf>,

    /// For SSH, what the signature is for [default: file]
    #[arg(long)]
    namespace: Option<String>,

    #[command(flatten)]
    scheme: Scheme,

    #[command(flatten)]
    holders: Holders,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// The bare signature, as from `openssl dgst -sign`
    #[default]
    Raw,
    /// A detached OpenPGP signature, armored
    Pgp,
    /// The same without armor
    PgpBinary,
    /// The text within an OpenPGP signature
    PgpClear,
    /// As from `ssh-keygen -Y sign`
    Ssh,
    /// Detached CMS, in DER
    Cms,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Answer> {
    let Arguments { input, digest, format, cert, namespace, scheme, holders } = arguments;
    if namespace.is_some() && *format != Format::Ssh {
        return Err(usage("--namespace is for --format ssh"));
    } else if cert.is_some() == matches!(format, Format::Raw | Format::Ssh) {
        return Err(usage("--cert goes with the formats of OpenPGP and CMS, and they need it"));
    }
    let whole_scheme = scheme.scheme()?;
    let reach = holders.reach(console)?;
    let request = match input {
        Some(path) => arguments.request(reach.record(), path)?,
        None => Request::sign_digest(
            reach.record(),
            whole_scheme,
            digest.as_deref().unwrap_or_default(),
        )?,
    };
    reach.submit(request, None)
}

impl Arguments {
    fn request(&self, record: &KeyRecord, path: &Path) -> Result<Request> {
        let name = &path.file_name().unwrap_or_default().to_string_lossy();
        let file = files::open(path)?;
        let cert = self.cert.as_deref().unwrap_or(Path::new(""));
        let hash = || self.scheme.hash_alone();
        match self.format {
            Format::Raw => Request::sign(record, self.scheme.scheme()?, name, file),
            Format::Pgp => Request::pgp(record, hash()?, &PgpCertificate::load(cert)?, name, file),
            Format::PgpBinary => {
                Request::pgp_binary(record, hash()?, &PgpCertificate::load(cert)?, name, file)
            }
            Format::PgpClear => {
                Request::pgp_cleartext(record, hash()?, &PgpCertificate::load(cert)?, name, file)
            }
            Format::Ssh => Request::ssh(
                record,
                hash()?,
                self.namespace.as_deref().unwrap_or("file"),
                name,
                file,
            ),
            Format::Cms => {
                Request::cms(record, hash()?, &files::read(cert)?, name, file).map_err(|error| {
                    let is_elsewhere =
                        matches!(error.reason(), ErrorReason::Unreadable | ErrorReason::WrongUsage);
                    if is_elsewhere { error } else { error.about(cert.display()) }
                })
            }
        }
    }
}
