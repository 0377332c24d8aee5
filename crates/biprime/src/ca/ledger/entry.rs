//! What a ledger's entries say, and the part of that which every command needs.

use serde::{Deserialize, Serialize};

use crate::ca::settings::Settings;
use crate::storage::document::Document;
use crate::storage::hex::Hex;
use crate::x509::serial::Serial;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The authority's key and settings. Until it has a certificate it may be founded again.
    Founded {
        public_key: Hex,
        crl_url: Option<String>,
        issuer_url: Option<String>,
    },
    OwnCertificate(Hex),
    Issued(Hex),
    Revoked {
        serial: Hex,
        time: u64,
        reason: u8,
    },
    /// A number is used up when a CRL is asked for, whether or not it is ever signed.
    CrlNumber(u64),
    Crl {
        number: u64,
        next_update: u64,
        revoked: usize,
        der: Hex,
    },

    // From format version 2 on.
    Asked(Pending),
    /// The digest of the pending request for a certificate that was signed.
    Settled(String),
    Settings(Settings),
    /// The certificates above the authority's own, nearest first.
    Parents(Vec<Hex>),
    /// What follows was done elsewhere. An index names every certificate that was issued there.
    Import {
        has_index: bool,
    },
    Imported(Vec<Imported>),
    /// Each replaces any earlier one of its certificate.
    Revocations(Vec<Revocation>),
    /// A CRL that is kept in a file of its own.
    LargeCrl {
        number: u64,
        next_update: u64,
        sha256: String,
    },
    /// In the place of an entry that could not be restored.
    Lost,
}

/// A request for the authority's own certificate. Of those that wait, only one may be signed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pending {
    /// The SHA-256 of the bytes to be signed.
    pub digest: String,
    pub time: u64,
    /// Of a founding.
    pub settings: Option<Settings>,
    /// Whether the key has only ever been in shares.
    pub is_born_shared: bool,
}

/// A certificate that was not issued from this folder.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Imported {
    Whole(Hex),
    /// With the subject as the index wrote it.
    Indexed {
        serial: Serial,
        not_after: u64,
        subject: String,
    },
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revocation {
    pub serial: Serial,
    pub time: u64,
    /// RFC 5280, section 5.3.1.
    pub reason: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invalid_since: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EntryFields {
    pub number: usize,
    pub entry: Entry,
    /// The holders whose shares signed it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved_by: Vec<usize>,
}

impl Document for EntryFields {
    const KIND: &str = "ledger entry";
    const VERSION: u32 = 2;

    fn version(&self) -> u32 {
        use Entry::{Crl, CrlNumber, Founded, Issued, OwnCertificate, Revoked};
        match self.entry {
            Founded { .. }
            | OwnCertificate(_)
            | Issued(_)
            | Revoked { .. }
            | CrlNumber(_)
            | Crl { .. }
                if self.approved_by.is_empty() =>
            {
                1
            }
            _ => 2,
        }
    }
}

/// All that issuing needs. It does not grow with what is issued.
#[derive(Default, Serialize, Deserialize)]
pub struct Standing {
    pub key: Option<Hex>,
    pub settings: Settings,
    /// Its own certificates, of which the last counts.
    pub own: Vec<Hex>,
    pub parents: Vec<Hex>,
    pub pending: Vec<Pending>,
    pub settled: Option<String>,
    /// The first founding. A ledger of format version 1 has none.
    pub founding: Option<Pending>,
}

impl Standing {
    pub fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Founded { public_key, crl_url, issuer_url } => {
                self.key = Some(public_key.clone());
                self.settings = Settings::of_version_1(crl_url, issuer_url);
            }
            Entry::Asked(pending) => {
                self.pending.push(pending.clone());
                if let Some(settings) = &pending.settings {
                    self.settings = settings.clone();
                    self.founding.get_or_insert_with(|| pending.clone());
                }
            }
            Entry::Settled(digest) => {
                let signed = self.pending.drain(..).find(|pending| pending.digest == *digest);
                if let Some(settings) = signed.and_then(|signed| signed.settings) {
                    self.settings = settings;
                }
                self.settled = Some(digest.clone());
            }
            Entry::OwnCertificate(der) => {
                self.own.push(der.clone());
                self.pending.clear();
            }
            Entry::Settings(settings) => self.settings = settings.clone(),
            Entry::Parents(parents) => self.parents = parents.clone(),
            _ => {}
        }
    }
}
