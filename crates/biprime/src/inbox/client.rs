//! All that a program needs to reach one key through an inbox, `client.toml`. It holds no secret.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::InboxAddress;
use crate::error::{ErrorReason, Result};
use crate::key::record::RecordFields;
use crate::key::{KeyRecord, label};
use crate::request::Asking;
use crate::storage::document::Expected;
use crate::storage::files::{self, Output};
use crate::storage::recognise::format_name;
use crate::x509::chain::{Certificate, read_chain, write_chain};

pub const KIND: &str = "inbox client";
const EXPECTED: Expected = Expected { kind: KIND, newest: 1 };

const HEADING: &str = "# The label, the paths and the timeout may be edited.\n";

/// A key's inbox, and who asks there.
#[derive(Clone, Debug)]
pub struct InboxClient {
    label: String,
    place: PathBuf,
    identity: Option<PathBuf>,
    timeout: Duration,
    record: KeyRecord,
    certificates: Vec<Certificate>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClientFields {
    format: String,
    version: u32,
    label: String,
    inbox: PathBuf,
    identity: Option<PathBuf>,
    timeout: u64,
    certificates: Option<String>,
    sharing: String,
    key: RecordFields,
}

impl InboxClient {
    /// For the key of `record`, whose holders look into the inbox at `place`. The identity in the
    /// file `identity` signs each request.
    pub fn new(
        place: impl AsRef<Path>,
        record: KeyRecord,
        identity: Option<&Path>,
    ) -> Result<Self> {
        Ok(Self {
            label: label::DEFAULT.into(),
            place: files::absolute(place.as_ref())?,
            identity: identity.map(files::absolute).transpose()?,
            timeout: Asking::DEFAULT_TIMEOUT,
            record,
            certificates: Vec::new(),
        })
    }

    /// What key stores call the key: `biprime` by default.
    pub fn with_label(self, label: &str) -> Result<Self> {
        Ok(Self { label: label::checked(label)?, ..self })
    }

    /// How long to wait for the holders: a day by default.
    pub fn with_timeout(self, timeout: Duration) -> Result<Self> {
        Asking::default().timeout(timeout).map(|_| Self { timeout, ..self })
    }

    /// Adds the key's certificate from a file. In PEM its chain may follow.
    pub fn with_certificates(self, path: impl AsRef<Path>) -> Result<Self> {
        let certificates =
            files::parse(path.as_ref(), |bytes| read_chain(bytes, &self.record.public_key()))?;
        Ok(Self { certificates, ..self })
    }

    /// Writes its file. An inbox or an identity in the same folder or below can be moved with it.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let fields = ClientFields {
            format: format_name(KIND),
            version: 1,
            label: self.label.clone(),
            inbox: files::refer(path, &self.place),
            identity: self.identity.as_ref().map(|identity| files::refer(path, identity)),
            timeout: self.timeout.as_secs(),
            certificates: write_chain(&self.certificates),
            sharing: self.record.sharing(),
            key: self.record.fields(),
        };
        let text = toml::to_string(&fields).map_err(|cause| ErrorReason::InvalidInput.of(cause))?;
        Output::public(path)?.write((HEADING.to_owned() + &text).as_bytes())
    }

    /// What key stores call the key.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The inbox's folder, or the file that describes it.
    pub fn place(&self) -> &Path {
        &self.place
    }

    /// The file of the identity that asks: its own, or else that of a served inbox's file.
    pub fn identity(&self) -> Result<Option<PathBuf>> {
        let address = InboxAddress::at(&self.place)?;
        Ok(self.identity.clone().or_else(|| Some(address?.identity()?.into())))
    }

    /// How long it waits for the holders.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The key.
    pub fn record(&self) -> &KeyRecord {
        &self.record
    }

    /// The key's certificate and then its chain, or none.
    pub fn certificates(&self) -> &[Certificate] {
        &self.certificates
    }

    pub(crate) fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        let fields: ClientFields = EXPECTED.read_toml(bytes)?;
        let record = KeyRecord::from_fields(fields.key)?;
        if record.sharing() != fields.sharing {
            return Err(ErrorReason::Damaged.error("this client is damaged: the key was changed"));
        }
        let chain = fields.certificates.map(|pem| read_chain(pem.as_bytes(), &record.public_key()));
        let certificates = chain.transpose()?.unwrap_or_default();
        let identity = fields.identity.map(|identity| files::resolve(path, &identity));
        let client = Self::new(files::resolve(path, &fields.inbox), record, identity.as_deref())?;
        let client = Self { certificates, ..client }.with_label(&fields.label)?;
        client.with_timeout(Duration::from_secs(fields.timeout))
    }
}
