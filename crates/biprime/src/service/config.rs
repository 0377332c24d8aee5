//! All that a client needs to reach one key, `client.toml`. It holds no secret.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{ErrorReason, Result};
use crate::key::KeyRecord;
use crate::key::label;
use crate::key::record::RecordFields;
use crate::party::card::CardFields;
use crate::party::{Card, Group};
use crate::storage::document::Document;
use crate::storage::document::Expected;
use crate::storage::files::{self, Output};
use crate::storage::recognise::format_name;
use crate::storage::recognise::is_encrypted;
use crate::x509::chain::{Certificate, read_chain, write_chain};

pub const KIND: &str = "client";
const EXPECTED: Expected = Expected { kind: KIND, newest: RecordFields::VERSION };

const HEADING: &str =
    "# The label, the identity's path, the timeout and the servers' addresses may be edited.\n";

const MAX_SERVERS: usize = 64;

/// A key's servers, and who asks them.
#[derive(Clone, Debug)]
pub struct ClientConfig {
    label: String,
    identity: PathBuf,
    pub(super) timeout: Duration,
    group: Group,
    record: KeyRecord,
    certificates: Vec<Certificate>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClientFields {
    format: String,
    version: u32,
    label: String,
    identity: PathBuf,
    timeout: u64,
    certificates: Option<String>,
    group: String,
    sharing: String,
    server: Vec<CardFields>,
    key: RecordFields,
}

impl ClientConfig {
    /// For the key of `record`, whose shares the parties of `group` serve, to the client whose
    /// secret identity is in the file `identity`.
    pub fn new(group: Group, record: KeyRecord, identity: impl AsRef<Path>) -> Result<Self> {
        let servers = group.cards().len();
        let quorum = record.quorum();
        if !(quorum..=MAX_SERVERS).contains(&servers) {
            return Err(ErrorReason::InvalidInput.error(format!(
                "this key takes {quorum} to {MAX_SERVERS} servers, and the group has {servers}"
            )));
        }
        group.check_addresses()?;
        let identity = files::absolute(identity.as_ref())?;
        let label = label::DEFAULT.into();
        let timeout = Duration::from_secs(10);
        Ok(Self { label, identity, timeout, group, record, certificates: Vec::new() })
    }

    /// What key stores call the key: `biprime` by default.
    pub fn with_label(self, label: &str) -> Result<Self> {
        Ok(Self { label: label::checked(label)?, ..self })
    }

    /// How long to wait for the servers: 10 seconds by default, and from 1 to 600.
    pub fn with_timeout(self, timeout: Duration) -> Result<Self> {
        let is_in_range = (1..=600).contains(&timeout.as_secs());
        is_in_range.then_some(Self { timeout, ..self }).ok_or_else(|| {
            ErrorReason::InvalidInput.error("the timeout must be from 1 to 600 seconds")
        })
    }

    /// Adds the key's certificate from a file. In PEM its chain may follow.
    pub fn with_certificates(self, path: impl AsRef<Path>) -> Result<Self> {
        let certificates =
            files::parse(path.as_ref(), |bytes| read_chain(bytes, &self.record.public_key()))?;
        Ok(Self { certificates, ..self })
    }

    /// Reads a client's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), |bytes| Self::from_bytes(bytes, path.as_ref()))
    }

    pub(crate) fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        let fields: ClientFields = EXPECTED.read_toml(bytes)?;
        EXPECTED.check_content(fields.version, fields.key.version())?;
        let group =
            Group::new(fields.server.into_iter().map(Card::from_fields).collect::<Result<_>>()?)?;
        let record = KeyRecord::from_fields(fields.key)?;
        if group.fingerprint() != fields.group || record.sharing() != fields.sharing {
            return Err(ErrorReason::Damaged
                .error("this client is damaged: a server or the key was changed"));
        }
        let certificates = fields
            .certificates
            .map(|pem| read_chain(pem.as_bytes(), &record.public_key()))
            .transpose()?;
        let config = Self::new(group, record, files::resolve(path, &fields.identity))?;
        let config = Self { certificates: certificates.unwrap_or_default(), ..config };
        config.with_label(&fields.label)?.with_timeout(Duration::from_secs(fields.timeout))
    }

    /// Writes this client's file. An identity in the same folder or below can be moved with it.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let key = self.record.fields();
        let fields = ClientFields {
            format: format_name(KIND),
            version: key.version(),
            label: self.label.clone(),
            identity: files::refer(path, &self.identity),
            timeout: self.timeout.as_secs(),
            certificates: write_chain(&self.certificates),
            group: self.group.fingerprint(),
            sharing: self.record.sharing(),
            server: self.group.cards().iter().map(Card::fields).collect(),
            key,
        };
        let text = toml::to_string(&fields)
            .map_err(|cause| ErrorReason::InvalidInput.of(cause).about(self.identity.display()))?;
        Output::public(path)?.write((HEADING.to_owned() + &text).as_bytes())
    }

    /// What key stores call the key.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The file of the client's secret identity.
    pub fn identity(&self) -> &Path {
        &self.identity
    }

    /// Whether that file is encrypted.
    pub fn is_locked(&self) -> Result<bool> {
        files::parse(&self.identity, |bytes| Ok(is_encrypted(bytes)))
    }

    /// The servers.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The key.
    pub fn record(&self) -> &KeyRecord {
        &self.record
    }

    /// The key's certificate and then its chain, or none.
    pub fn certificates(&self) -> &[Certificate] {
        &self.certificates
    }
}
