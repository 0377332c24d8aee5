//! `ca issue`.

use std::path::{Path, PathBuf};

use biprime::Result;
use biprime::ca::{Authority, Encoding, Issuance, Profile};
use biprime_console::{Answer, Console, one_of, usage};

use super::{Addresses, Signing};

const USUAL_DAYS: u32 = 90;

#[derive(clap::Args)]
pub struct Arguments {
    /// The certificate request, in PEM or DER
    #[arg(long, value_name = "FILE", required_unless_present = "cert")]
    csr: Option<PathBuf>,
    /// Cross-sign this certificate, keeping its key identifier and its limits
    #[arg(long, value_name = "FILE", conflicts_with = "csr")]
    cert: Option<PathBuf>,
    /// What it is for: server, client, intermediate, code, ocsp, email, timestamp, or a profile's file
    #[arg(long, required_unless_present_any = ["cert", "eku"])]
    profile: Option<String>,
    /// How long it is valid, unless the authority ends sooner [default: 90]
    #[arg(long)]
    days: Option<u32>,
    /// When it starts, in UTC, like 2030-01-31 or 2030-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    not_before: Option<String>,
    /// Its last second, likewise
    #[arg(long, value_name = "TIME", conflicts_with = "days")]
    not_after: Option<String>,
    /// All its purposes, like server,client: of server, client, code, ocsp, email, timestamp, or OIDs
    #[arg(long, value_name = "PURPOSES", value_delimiter = ',')]
    eku: Vec<String>,
    /// Add a name, like DNS:example.org, IP:192.0.2.1, email:a@example.org or URI:..; may be repeated
    #[arg(long, value_name = "NAME")]
    san: Vec<String>,
    /// Add a policy; may be repeated
    #[arg(long, value_name = "OID")]
    policy: Vec<String>,
    /// Limit an intermediate to such names as DNS:example.org, IP:192.0.2.0/24, email:example.org,
    /// URI:.example.org or dirName:O=Example; may be repeated
    #[arg(long, value_name = "NAME")]
    permit: Vec<String>,
    /// Keep an intermediate from such names; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// How many authorities may stand below an intermediate [default: none]
    #[arg(long, value_name = "N")]
    path_length: Option<u8>,
    /// How it is written
    #[arg(long, default_value_t, value_parser = one_of::<Encoding>(Encoding::NAMES))]
    format: Encoding,
    #[command(flatten)]
    addresses: Addresses,
    #[command(flatten)]
    signing: Signing,
}

pub fn run(arguments: Arguments, dir: &Path, console: &Console) -> Result<Answer> {
    let issuance = arguments.issuance()?;
    let reach = arguments.signing.holders.reach(console)?;
    let mut authority = Authority::open(dir)?;
    let request = match (&arguments.csr, &arguments.cert) {
        (Some(csr), _) => authority.issue(reach.record(), csr, &issuance)?,
        (_, Some(cert)) => authority.cross_sign(reach.record(), cert, &issuance)?,
        _ => return Err(usage("give --csr or --cert")),
    };
    reach.submit(request, Some(authority))
}

impl Arguments {
    /// The profile, with the flags on top.
    fn issuance(&self) -> Result<Issuance> {
        let mut issuance = Issuance::default();
        issuance.days = USUAL_DAYS;
        match self.profile.as_deref().map(|text| (text, text.parse::<Profile>())) {
            Some((_, Ok(profile))) => issuance.profile = profile,
            Some((file, Err(unknown))) if !Path::new(file).exists() => {
                return Err(usage(format!("--profile: {unknown}, nor is it a file")));
            }
            Some((file, _)) => issuance = Issuance::load(file)?,
            None if self.cert.is_some() => issuance.profile = Profile::Intermediate,
            None => issuance.profile = Profile::Other,
        }
        issuance.days = self.days.unwrap_or(issuance.days);
        issuance.not_before = self.not_before.clone();
        issuance.not_after = self.not_after.clone();
        issuance.names = self.san.clone();
        issuance.policies.extend_from_slice(&self.policy);
        issuance.permitted.extend_from_slice(&self.permit);
        issuance.excluded.extend_from_slice(&self.exclude);
        issuance.path_length = self.path_length.or(issuance.path_length);
        issuance.hash = self.signing.hash.unwrap_or(issuance.hash);
        issuance.encoding = self.format;
        if !self.eku.is_empty() {
            issuance.purposes = self.eku.clone();
        }
        self.addresses.replace(
            &mut issuance.more_crl_urls,
            &mut issuance.issuer_url,
            &mut issuance.ocsp_url,
        );
        Ok(issuance)
    }
}
