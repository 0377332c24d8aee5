//! A holder online: it checks each request against its policy, logs it, and answers with a partial.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use biprime_math::Nat;
use biprime_net::https::{self, Application, Call, Reply};
use biprime_session::{VerifyingKey, lock};
use biprime_threshold::Partial;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::Policy;
use super::api::{self, Answer, Question};
use super::audit::{AuditLog, Fault, Hook, LogNotice};
use super::holdings::{Held, Holdings};
use super::lanes::Lanes;
use super::metrics::{self, Metrics};
use super::policy::{Bucket, Rule};
use crate::error::{Error, ErrorReason, Result};
use crate::key::{Share, Usage};
use crate::party::address::check_address;
use crate::party::{Group, Identity};
use crate::random::secret_rng;
use crate::request::Proof;
use crate::request::job::Job;
use crate::storage::hex::{Hex, sha256_hex};

/// Who a server is, and where it listens and writes.
#[derive(Clone, Debug)]
pub struct ServerOptions {
    identity: Identity,
    address: String,
    metrics: Option<String>,
    audit_log: Option<PathBuf>,
    on_log_notice: Hook,
}

impl ServerOptions {
    /// The party of `group` that `identity` belongs to, at its address there.
    pub fn new(group: &Group, identity: Identity) -> Result<Self> {
        group.check_addresses()?;
        let address =
            group.cards()[group.place_of(&identity)?].address().unwrap_or_default().to_owned();
        Ok(Self {
            identity,
            address,
            metrics: None,
            audit_log: None,
            on_log_notice: Hook::new(|_| {}),
        })
    }

    /// Listens at `address` instead.
    pub fn listen(self, address: &str) -> Result<Self> {
        check_address(address).map(|()| Self { address: address.into(), ..self })
    }

    /// Also serves health and metrics, and nothing else, to anyone at `address`, without TLS.
    pub fn metrics(self, address: &str) -> Result<Self> {
        check_address(address).map(|()| Self { metrics: Some(address.into()), ..self })
    }

    /// Writes what the policy grants and refuses to this file, before the answer. The server's
    /// identity signs each entry.
    pub fn audit_log(self, path: impl Into<PathBuf>) -> Self {
        Self { audit_log: Some(path.into()), ..self }
    }

    /// Tells `hook` of each change in the state of the audit log, once, on a thread of the server.
    pub fn on_log_notice(self, hook: impl FnMut(&LogNotice) + Send + 'static) -> Self {
        Self { on_log_notice: Hook::new(hook), ..self }
    }
}

/// Gives partials on threads of its own, until it is dropped.
pub struct Server {
    listener: https::Server,
    responder: Arc<Responder>,
}

struct Responder {
    holdings: Mutex<Arc<Holdings>>,
    /// By client and key. They outlast a reload, which would else refill them.
    buckets: Mutex<HashMap<([u8; 32], String), Bucket>>,
    log: Option<AuditLog>,
    lanes: Lanes,
    /// A long proof takes as long as 80 partials, so those are made one at a time.
    prover: Arc<Semaphore>,
    /// A client waits for the prover with one request, so that none can crowd out another.
    turns: Mutex<HashMap<[u8; 32], Arc<Semaphore>>>,
    metrics: Arc<Metrics>,
}

impl Server {
    /// Checks `shares`, and starts to serve them. They may be of different keys and epochs.
    pub fn start(options: &ServerOptions, shares: Vec<Share>, policy: Policy) -> Result<Self> {
        let holdings = Holdings::new(shares, policy)?;
        let metrics = Arc::new(Metrics::default());
        let open = |path| {
            let hook = options.on_log_notice.clone();
            AuditLog::open(path, &options.identity.key, loaded("start", &holdings), hook)
        };
        let log = options.audit_log.as_deref().map(open).transpose()?;
        let counter = metrics.clone();
        let lanes = Lanes::start(move || counter.add(metrics::BATCHES, &[], 1.0))
            .map_err(|cause| ErrorReason::System.of(cause))?;
        let holdings = Mutex::new(holdings.into());
        let prover = Semaphore::new(1).into();
        let responder = Arc::new(Responder {
            holdings,
            buckets: Mutex::default(),
            turns: Mutex::default(),
            log,
            lanes,
            prover,
            metrics,
        });
        let listener = https::Server::start(
            &options.identity.key,
            &options.address,
            options.metrics.as_deref(),
            responder.clone(),
        );
        Ok(Self { listener: listener.map_err(Error::from_session)?, responder })
    }

    /// Replaces shares and policy for every later request. After an error the old ones stay.
    ///
    /// A log that is out of order does not hold it up, since it may strike a client out. Its entry
    /// is then written as soon as can be, and no partial is given before that.
    pub fn reload(&self, shares: Vec<Share>, policy: Policy) -> Result<()> {
        let holdings = Holdings::new(shares, policy)?;
        if let Some(log) = &self.responder.log {
            log.record_eventually(loaded("reload", &holdings));
        }
        *lock(&self.responder.holdings) = holdings.into();
        self.responder.metrics.add(metrics::RELOADS, &[], 1.0);
        Ok(())
    }

    /// Where it listens for clients.
    pub fn address(&self) -> SocketAddr {
        self.listener.addresses()[0]
    }
}

impl Application for Responder {
    fn admits(&self, key: &VerifyingKey) -> bool {
        self.holdings().rules(key).next().is_some()
    }

    async fn answer(&self, call: Call) -> Reply {
        let holdings = self.holdings();
        let fault = || self.log.as_ref().and_then(AuditLog::fault);
        let json = |value: Value| Reply { status: 200, body: value.to_string().into() };
        match (&*call.method, &*call.path, &call.caller) {
            (.., Some(caller)) if !self.admits(caller) => {
                Reply::error(403, "this client is no longer allowed")
            }
            ("GET", "/v1/health", _) => {
                fault().map_or_else(|| json(json!({ "status": "ok" })), unlogged)
            }
            ("GET", "/metrics", None) => {
                let gauges = [
                    (metrics::SHARES, holdings.shares.len() as f64),
                    (metrics::HEALTHY, u8::from(fault().is_none()).into()),
                ];
                Reply { status: 200, body: self.metrics.render(&gauges).into() }
            }
            ("GET", api::KEYS, Some(caller)) => {
                let is_open = |held: &&Arc<Held>| {
                    holdings.rules(caller).any(|rule| rule.covers(&held.fingerprint))
                };
                json(
                    json!({ "short_proof": true, "keys": holdings.shares.iter().filter(is_open).map(|held| describe(held)).collect::<Vec<_>>() }),
                )
            }
            ("POST", api::PARTIAL, Some(caller)) => {
                self.partial(&holdings, caller, &call.body).await.unwrap_or_else(|refusal| refusal)
            }
            (_, "/v1/health" | api::KEYS | api::PARTIAL, Some(_)) => {
                Reply::error(405, "this path takes another method")
            }
            _ => Reply::error(404, "there is no such path in version 1 of the API"),
        }
    }

    fn note(&self, caller: Option<&VerifyingKey>, status: Option<u16>) {
        let Some(status) = status else { return self.metrics.add(metrics::TURNED_AWAY, &[], 1.0) };
        let holdings = self.holdings();
        let client = caller
            .and_then(|caller| holdings.rules(caller).next())
            .map_or("", |rule| rule.client.name());
        self.metrics.add(
            metrics::RESPONSES,
            &[("client", client), ("status", &status.to_string())],
            1.0,
        );
    }
}

impl Responder {
    fn holdings(&self) -> Arc<Holdings> {
        lock(&self.holdings).clone()
    }

    async fn partial(
        &self,
        holdings: &Holdings,
        caller: &VerifyingKey,
        body: &[u8],
    ) -> std::result::Result<Reply, Reply> {
        let start = Instant::now();
        let question: Question = serde_json::from_slice(body)
            .map_err(|cause| Reply::error(400, format!("{:.200}", cause.to_string())))?;
        let rule = holdings.rules(caller).find(|rule| rule.covers(&question.key));
        let rule = rule
            .ok_or_else(|| Reply::error(403, "the policy does not allow this client this key"))?;
        let held = holdings
            .find(&question.key, &question.sharing)
            .map_err(|error| Reply::error(404, error))?;
        let job = question.operation.into_job().map_err(|error| Reply::error(400, error))?;
        {
            let mut buckets = lock(&self.buckets);
            let bucket =
                buckets.entry((*caller.as_bytes(), question.key)).or_insert(Bucket::full(start));
            rule.admit(bucket, Instant::now()).map_err(|error| Reply::error(429, error))?;
        }

        // The entry goes to disk while the power is computed, and the answer waits for both.
        let record = held.share.record();
        let (verdict, is_bare) = {
            let reading = job.reading(&held.fingerprint, None);
            let allowed = rule.check(&job, &reading).and_then(|()| reading.expect_visible(record));
            (allowed.map_err(|error| (403, error)), reading.is_bare())
        };
        let verdict = verdict.and_then(|()| job.input(record).map_err(|error| (400, error)));
        let refusal = verdict.as_ref().err().map(|(_, error)| error);
        let logging =
            self.log.as_ref().map(|log| log.record(event(rule, held, &job, is_bare, refusal)));
        let answer = match verdict {
            Ok(x) => {
                let kind = if question.short_proof { Proof::Short } else { Proof::Long };
                let is_wanted =
                    question.proof || question.short_proof || record.usage() == Usage::Paillier;
                self.raise(caller, held, x, is_wanted.then_some(kind)).await
            }
            Err((status, error)) => Err(Reply::error(status, error)),
        };
        if let Some(logging) = logging {
            logging.await.map_err(unlogged)?;
        }
        let body = serde_json::to_vec(&answer?).expect("the fields are plain data");
        self.metrics.add(metrics::PARTIALS, &[("key", &held.fingerprint)], 1.0);
        self.metrics.add(metrics::SECONDS, &[], start.elapsed().as_secs_f64());
        Ok(Reply { status: 200, body })
    }

    async fn raise(
        &self,
        caller: &VerifyingKey,
        held: &Arc<Held>,
        x: Nat,
        proof: Option<Proof>,
    ) -> std::result::Result<Answer, Reply> {
        let failed = || Reply::error(500, "the partial could not be computed");
        let partial = self.lanes.raise(held.clone(), x.clone()).await.ok_or_else(failed)?;
        let value = Hex(partial.value.to_be_bytes(8 * partial.value.width()));
        let proof = match proof {
            Some(kind) => {
                Some(self.prove(caller, kind, held.clone(), x, partial).await.ok_or_else(failed)?)
            }
            None => None,
        };
        Ok(Answer { party: held.share.party(), value, proof })
    }

    async fn prove(
        &self,
        caller: &VerifyingKey,
        kind: Proof,
        held: Arc<Held>,
        x: Nat,
        partial: Partial,
    ) -> Option<Hex> {
        let own = lock(&self.turns)
            .entry(*caller.as_bytes())
            .or_insert_with(|| Semaphore::new(1).into())
            .clone();
        let _own = own.acquire().await.ok()?;
        let turn = match kind {
            Proof::Short => None,
            Proof::Long => Some(self.prover.clone().acquire_owned().await.ok()?),
        };
        let mut rng = secret_rng().ok()?;
        let prove = move || {
            let _turn = turn;
            Hex(kind.make(&held.share, &x, &partial, api::PROOF_CONTEXT, &mut rng).into())
        };
        tokio::task::spawn_blocking(prove).await.ok()
    }
}

fn unlogged(fault: Fault) -> Reply {
    Reply::error(503, format!("the audit log cannot be written: {fault}"))
}

fn describe(held: &Held) -> Value {
    let record = held.share.record();
    json!({
        "key": held.fingerprint, "sharing": held.sharing, "epoch": record.epoch(), "usage": record.usage(),
        "party": held.share.party(), "quorum": record.quorum(),
    })
}

fn loaded(event: &str, holdings: &Holdings) -> Value {
    json!({ "event": event, "shares": holdings.shares.iter().map(|held| describe(held)).collect::<Vec<_>>() })
}

/// No message is logged, only its digest.
fn event(rule: &Rule, held: &Held, job: &Job, is_bare: bool, refusal: Option<&Error>) -> Value {
    let mut event = json!({
        "event": if refusal.is_some() { "refused" } else { "granted" },
        "client": rule.client.name(), "client_key": rule.client.public_key(),
        "key": held.fingerprint, "epoch": held.share.record().epoch(), "operation": job.usage(),
    });
    match job {
        Job::Sign { padding, hash, content, .. } => {
            let digest = content.digest(*hash);
            event["digest"] =
                base16ct::lower::encode_string(&digest[..digest.len().min(64)]).into();
            event["hash"] = json!(hash);
            event["padding"] = json!(padding);
            event["bare"] = is_bare.into();
        }
        Job::Decrypt { ciphertext, .. } | Job::Paillier { ciphertext, .. } => {
            event["ciphertext"] = sha256_hex(&ciphertext.0).into()
        }
        // No call to a server holds one.
        Job::Tally(_) => {}
    }
    if let Some(refusal) = refusal {
        event["reason"] = refusal.to_string().into();
    }
    event
}
