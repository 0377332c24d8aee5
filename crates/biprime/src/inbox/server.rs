//! Serving a folder as an inbox, over mutual TLS. The server holds no share, and checks no signature.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex};

use biprime_net::https::{self, Application, Call, Reply};
use biprime_session::{VerifyingKey, lock};
use serde_json::{Value, json};

use super::api::{self, Entry, Listing};
use super::folder::Folder;
use super::name::Name;
use super::store::Store;
use crate::error::{Error, ErrorReason, Result};
use crate::party::address::check_address;
use crate::party::{Card, Identity};

/// Serves an inbox on threads of its own, until it is dropped.
pub struct InboxServer {
    listener: https::Server,
    responder: Arc<Responder>,
}

struct Responder {
    folder: Arc<Folder>,
    allowed: Mutex<Vec<Card>>,
}

impl InboxServer {
    /// Serves `folder` as `identity` to those with the `allowed` cards. It listens at `listen`, or
    /// else at the address on its own card.
    pub fn start(
        folder: impl AsRef<Path>,
        identity: &Identity,
        allowed: Vec<Card>,
        listen: Option<&str>,
    ) -> Result<Self> {
        let address = listen.or(identity.card().address()).ok_or_else(|| {
            ErrorReason::InvalidInput
                .error("this identity has no address")
                .hinting("say where it listens[listen]")
        })?;
        check_address(address)?;
        let folder = Folder::open(folder.as_ref())?.into();
        let responder = Arc::new(Responder { folder, allowed: allowed.into() });
        let listener = https::Server::start(&identity.key, address, None, responder.clone());
        Ok(Self { listener: listener.map_err(Error::from_session)?, responder })
    }

    /// Replaces the allowed cards, for every later call.
    pub fn reload(&self, allowed: Vec<Card>) {
        *lock(&self.responder.allowed) = allowed;
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.addresses()[0]
    }
}

impl Application for Responder {
    const BODY_LIMIT: usize = api::BODY_LIMIT;

    fn admits(&self, key: &VerifyingKey) -> bool {
        lock(&self.allowed).iter().any(|card| card.key == *key)
    }

    async fn answer(&self, call: Call) -> Reply {
        if !call.caller.is_some_and(|caller| self.admits(&caller)) {
            return Reply::error(403, "this caller is no longer allowed");
        }
        let folder = self.folder.clone();
        match tokio::task::spawn_blocking(move || perform(&folder, &call)).await {
            Ok(Ok(body)) => Reply { status: 200, body: body.to_string().into() },
            Ok(Err(refusal)) => refusal,
            Err(_) => Reply::error(500, "the call could not be served"),
        }
    }

    fn note(&self, _: Option<&VerifyingKey>, _: Option<u16>) {}
}

fn perform(folder: &Folder, call: &Call) -> std::result::Result<Value, Reply> {
    if call.method != "POST" || ![api::LIST, api::READ, api::WRITE].contains(&&*call.path) {
        return Err(Reply::error(404, "an inbox has no such call"));
    }
    let Entry { name, text } = serde_json::from_slice(&call.body)
        .map_err(|cause| Reply::error(400, format!("{:.200}", cause.to_string())))?;
    if call.path == api::LIST {
        let names = folder.list(&name).map_err(|error| Reply::error(507, error))?;
        return Ok(json!(Listing { names: names.iter().map(Name::to_string).collect() }));
    }
    let file = Name::parse(&name)
        .ok_or_else(|| Reply::error(400, "that is no name of an inbox's file"))?;
    if call.path == api::READ {
        let bytes = folder.read(&file).map_err(|error| Reply::error(404, error))?;
        return Ok(json!(Entry { name, text: String::from_utf8_lossy(&bytes).into() }));
    }
    if text.len() as u64 > file.size_limit() {
        return Err(Reply::error(413, "that file is too long"));
    }
    folder.write(&file, text.as_bytes()).map(|()| json!({})).map_err(|error| {
        Reply::error(if error.reason() == ErrorReason::WouldOverwrite { 409 } else { 507 }, error)
    })
}
