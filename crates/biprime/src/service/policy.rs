//! Which client may do what with which key, and how often.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Deserialize;

use crate::error::{ErrorReason, Result};
use crate::key::{Hash, Usage};
use crate::party::Card;
use crate::request::RequestKind;
use crate::request::job::Job;
use crate::request::reading::Reading;
use crate::storage::document::Expected;
use crate::storage::files;

const EXPECTED: Expected = Expected { kind: "policy", newest: 2 };

/// Requests a second, far above what a server can answer.
const MAX_RATE: f64 = 1e6;

/// Rules, of which the first that names a client and fits a key decides. The default allows nothing.
#[derive(Clone, Default, Debug)]
pub struct Policy {
    pub(super) rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub client: Card,
    terms: Terms,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PolicyFields {
    #[serde(rename = "format")]
    _format: String,
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    allow: Vec<Terms>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Terms {
    client: PathBuf,
    key: Option<String>,
    operations: Vec<Usage>,
    /// Every kind, by default.
    kinds: Option<Vec<RequestKind>>,
    #[serde(default)]
    digests: bool,
    #[serde(default)]
    sha1: bool,
    rate: Option<f64>,
    burst: Option<u32>,
}

/// What a client has left of its rate for one key.
pub(super) struct Bucket {
    spent: f64,
    since: Instant,
}

impl Policy {
    /// Reads a policy's file, and the cards that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        files::parse(path, |bytes| {
            let rule = |(terms, number): (Terms, usize)| {
                let client = terms
                    .check()
                    .and_then(|()| Card::load(path.with_file_name("").join(&terms.client)));
                client
                    .map(|client| Rule { client, terms })
                    .map_err(|error| error.about(format!("rule {number}")))
            };
            let fields: PolicyFields = EXPECTED.read_toml(bytes)?;
            Ok(Self { rules: fields.allow.into_iter().zip(1..).map(rule).collect::<Result<_>>()? })
        })
    }

    /// Adds a last rule: `client` may use every key at any rate, with bare digests but not SHA-1.
    pub fn allow(mut self, client: Card) -> Self {
        let operations = vec![Usage::Sign, Usage::Decrypt, Usage::Paillier];
        let (key, rate, burst) = Default::default();
        let terms = Terms {
            client: PathBuf::new(),
            key,
            operations,
            kinds: None,
            digests: true,
            sha1: false,
            rate,
            burst,
        };
        self.rules.push(Rule { client, terms });
        self
    }
}

impl Terms {
    fn check(&self) -> Result<()> {
        let is_fingerprint =
            |key: &String| key.len() == 64 && key.bytes().all(|c| c.is_ascii_hexdigit());
        Err(ErrorReason::InvalidInput.error(if !self.key.iter().all(is_fingerprint) {
            "its key must be a fingerprint of 64 digits, as `biprime info` shows it".into()
        } else if self.rate.is_some_and(|rate| !(rate > 0.0 && rate <= MAX_RATE)) {
            format!("its rate must be above 0 and at most {MAX_RATE}")
        } else if self.burst.is_some_and(|burst| burst == 0 || self.rate.is_none()) {
            "a burst must be at least 1, and needs a rate".into()
        } else {
            return Ok(());
        }))
    }
}

impl Rule {
    pub fn covers(&self, fingerprint: &str) -> bool {
        self.terms.key.as_ref().is_none_or(|key| key.eq_ignore_ascii_case(fingerprint))
    }

    pub fn check(&self, job: &Job, reading: &Reading) -> Result<()> {
        let Terms { operations, kinds, digests, sha1, .. } = &self.terms;
        let other_kind =
            kinds.as_ref().and_then(|kinds| reading.names().find(|kind| !kinds.contains(kind)));
        let forbidden = match job {
            _ if !operations.contains(&job.usage()) => format!("the operation '{}'", job.usage()),
            _ if !digests && reading.is_bare() => "bare digests".into(),
            _ if let Some(kind) = other_kind => format!("the kind '{kind}'"),
            Job::Sign { hash: Hash::Sha1, .. } if !sha1 => "SHA-1".into(),
            _ => return Ok(()),
        };
        Err(ErrorReason::Forbidden.error(format!(
            "the policy does not allow {} {forbidden} with this key",
            self.client.name()
        )))
    }

    /// Counts one request in `bucket`, unless that would exceed the rate.
    pub fn admit(&self, bucket: &mut Bucket, now: Instant) -> Result<()> {
        let Some(rate) = self.terms.rate else { return Ok(()) };
        let burst = self.terms.burst.map_or(rate.max(1.0), f64::from);
        let spent = (bucket.spent.min(burst) - rate * (now - bucket.since).as_secs_f64()).max(0.0);
        if spent + 1.0 > burst {
            return Err(ErrorReason::RateLimited
                .error(format!("{} is over its rate of {rate} a second", self.client.name())));
        }
        *bucket = Bucket { spent: spent + 1.0, since: now };
        Ok(())
    }
}

impl Bucket {
    pub fn full(now: Instant) -> Self {
        Self { spent: 0.0, since: now }
    }
}
