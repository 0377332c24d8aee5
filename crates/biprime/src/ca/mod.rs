//! A certificate authority in a folder. It only ever makes requests, and enters their outcomes, so
//! it works with every way to reach a quorum.
//!
//! ```
//! use biprime::Quorum;
//! use biprime::ca::{Authority, Founding};
//!
//! # let load = |n| biprime::Share::load(format!("../../tests/fixtures/key-v1/party-{n}.share"), &Default::default());
//! # let shares = vec![load(1)?, load(2)?, load(3)?];
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let quorum = Quorum::from_shares(shares)?;
//! let mut founding = Founding::default();
//! founding.subject = "CN=Example Root".into();
//! founding.days = Some(3650);
//!
//! let (mut authority, request) = Authority::found(folder.join("ca"), quorum.record(), &founding)?;
//! let root = quorum.perform(&request)?;
//! authority.enter(&root)?;
//! assert!(root.bytes.starts_with(b"-----BEGIN CERTIFICATE-----"));
//!
//! let crl = quorum.perform(&authority.crl(quorum.record(), 30)?)?;
//! authority.enter(&crl)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod crl;
mod enter;
mod founding;
mod import;
mod index;
mod issue;
mod ledger;
mod lint;
mod listing;
mod names;
mod profile;
mod revoke;
mod settings;
mod status;

use std::path::{Path, PathBuf};

use der::Decode;

pub use self::crl::CrlOptions;
pub use self::founding::{Founding, Renewal};
pub use self::import::Takeover;
use self::ledger::{Ledger, Standing};
pub use self::listing::{CertificateSummary, RevocationSummary};
pub use self::profile::{Issuance, Profile};
pub use self::revoke::{Reason, Revoking};
pub use self::settings::Settings;
pub use self::status::AuthorityStatus;
use crate::clock::{CLOCK_SKEW, date, now};
use crate::error::{Error, ErrorReason, Result};
use crate::key::{Hash, KeyRecord, Usage};
use crate::named::named;
use crate::request::Request;
use crate::request::job::{MAX_CARRIED, Wrapping};
use crate::x509::raw::encode;
use crate::x509::structures::{Body, Certificate, CrlBody};
use crate::x509::subject_key::SubjectKey;

/// Room for a CRL's most entries, each with a reason and two dates.
const MAX_CRL_BYTES: usize = 24_000_000;

named! {
    /// How a certificate or a CRL is written.
    Encoding {
        /// As text.
        #[default]
        Pem = "pem",
        /// In binary, as a distribution point must serve it.
        Der = "der",
    }
}

/// A certificate authority's folder, locked against other commands until this is dropped.
pub struct Authority {
    folder: PathBuf,
    ledger: Ledger,
    notices: Vec<String>,
}

impl Authority {
    /// Opens an authority's folder, and waits up to two minutes for other commands to leave it.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::with_ledger(folder.as_ref(), Ledger::open)
    }

    /// Opens a folder whose ledger has lost entries or has damaged ones, and marks those as lost. The
    /// [notices](Self::take_notices) name them. What they held must be [imported](Self::import).
    pub fn repair(folder: impl AsRef<Path>) -> Result<Self> {
        Self::with_ledger(folder.as_ref(), Ledger::repair)
    }

    /// What the operator should know about the steps since this was last called.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    fn with_ledger(
        folder: &Path,
        open: fn(&Path, &mut Vec<String>) -> Result<Ledger>,
    ) -> Result<Self> {
        let mut notices = Vec::new();
        let ledger = open(folder, &mut notices)?;
        Ok(Self { folder: std::path::absolute(folder).unwrap_or(folder.into()), ledger, notices })
    }

    fn standing(&self) -> &Standing {
        self.ledger.standing()
    }

    fn key(&self) -> Result<SubjectKey> {
        let key = self.standing().key.as_ref().and_then(|der| SubjectKey::from_der(&der.0).ok());
        key.ok_or_else(|| {
            ErrorReason::NoAuthority
                .error(format!("{} holds no certificate authority", self.folder.display()))
                .hinting("see `ca init` and `ca import`")
        })
    }

    fn own_certificate(&self) -> Result<Certificate> {
        let own = self.standing().own.last().ok_or_else(|| {
            ErrorReason::NoAuthority.error(format!(
                "{} has no certificate yet; combine its request, or see `ca adopt`",
                self.folder.display()
            ))
        })?;
        Certificate::from_der(&own.0)
    }

    /// Its own certificate, and then those above it that it knows.
    fn chain(&self) -> Result<Vec<Certificate>> {
        let parents = self.standing().parents.iter().map(|der| Certificate::from_der(&der.0));
        [self.own_certificate()].into_iter().chain(parents).collect()
    }

    fn expect_key(&self, record: &KeyRecord) -> Result<()> {
        if SubjectKey::of(&record.public_key())?.is_same(&self.key()?) {
            Ok(())
        } else {
            Err(self.of_another_key())
        }
    }

    fn of_another_key(&self) -> Error {
        ErrorReason::WrongKey
            .error(format!("{} is the authority of another key", self.folder.display()))
    }

    fn request<T: Body>(
        &self,
        record: &KeyRecord,
        body: &T,
        hash: Hash,
        encoding: Encoding,
    ) -> Result<Request> {
        self.expect_key(record)?;
        expect_strong(record, hash)?;
        let folder = self.folder.to_string_lossy().into();
        let wrapping = Wrapping::X509 { folder, der: encoding == Encoding::Der };
        let limit = if T::LABEL == CrlBody::LABEL { MAX_CRL_BYTES } else { MAX_CARRIED };
        Request::wrapped(record, &hash.into(), &encode(body)?, wrapping, limit)
    }
}

fn expect_strong(record: &KeyRecord, hash: Hash) -> Result<()> {
    record.expect_usage(Usage::Sign)?;
    if record.public_key().bits() < 2048 {
        Err(ErrorReason::InsecureSize.error("an authority needs a key of at least 2048 bits"))
    } else if hash.length() < Hash::Sha256.length() {
        Err(ErrorReason::InsecureSize.error("an authority signs with sha256, sha384 or sha512"))
    } else {
        Ok(())
    }
}

/// When something that is signed now under `issuer` starts. A clock outside the issuer's life is
/// wrong, or the issuer is of no use.
fn start_under(issuer: &Certificate) -> Result<u64> {
    if now() >= issuer.end() {
        return Err(ErrorReason::Expired
            .error(format!(
                "this authority's certificate ended at {}, and the clock says {}",
                date(issuer.end()),
                date(now())
            ))
            .hinting("set the clock, or see `ca renew`"));
    }
    expect_started(issuer).map(|()| issuer.start().max(now() - CLOCK_SKEW))
}

fn expect_started(issuer: &Certificate) -> Result<()> {
    if now() >= issuer.start() {
        return Ok(());
    }
    Err(ErrorReason::Expired.error(format!(
        "this authority's certificate starts at {}, and the clock says {}",
        date(issuer.start()),
        date(now())
    )).hinting("set the clock; or if it was renewed under a wrong one, `ca adopt` the certificate before it"))
}
