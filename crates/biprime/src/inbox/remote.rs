//! An inbox that is served.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use biprime_net::https::{self, Fault, Reply};
use biprime_session::lock;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::api::{self, Entry, Failure, Listing};
use super::name::Name;
use super::store::{MAX_FILES, Store};
use crate::error::{Error, ErrorReason, Result};
use crate::party::{Card, Identity};

/// For any call, and then for each MiB that it may move.
const PATIENCE: Duration = Duration::from_secs(20);
const PATIENCE_FOR_MIB: Duration = Duration::from_secs(5);

/// With the process that made it, since a forked child needs its own.
type Connection = (u32, Arc<https::Client>);

pub struct Remote {
    server: Card,
    identity: Identity,
    connection: AssertUnwindSafe<Mutex<Option<Connection>>>,
}

impl Remote {
    pub fn new(server: Card, identity: Identity) -> Self {
        Self { server, identity, connection: AssertUnwindSafe::default() }
    }

    fn call<T: DeserializeOwned>(&self, path: &'static str, entry: &Entry, size: u64) -> Result<T> {
        let patience = PATIENCE + PATIENCE_FOR_MIB * (size >> 20) as u32;
        let body = serde_json::to_vec(entry).expect("the fields are plain data");
        let (sender, replies) = mpsc::channel();
        let client = self.client()?;
        client.post(0, path, body.into(), patience, move |reply| _ = sender.send(reply));
        let reply = replies.recv().unwrap_or_else(|cause| Err(Fault::Absent(cause.to_string())));
        let Reply { status, body } = reply.map_err(|fault| match fault {
            Fault::Absent(cause) => {
                self.fault(ErrorReason::PartyAbsent, format!("is not there: {cause}"))
            }
            Fault::Unwelcome => self.fault(
                ErrorReason::Forbidden,
                format!("does not allow {}", self.identity.card().name()),
            ),
        })?;
        if status == 200 {
            let garbled = |_| self.fault(ErrorReason::PartyAbsent, "gives a garbled reply".into());
            return serde_json::from_slice(&body).map_err(garbled);
        }
        let reason = match status {
            404 => ErrorReason::Unreadable,
            400..500 => ErrorReason::InvalidInput,
            507 => ErrorReason::Unwritable,
            _ => ErrorReason::PartyAbsent,
        };
        let why = serde_json::from_slice(&body)
            .map_or(format!("status {status}"), |Failure { error }| error);
        Err(self.fault(reason, format!("says: {why:.300}")))
    }

    fn client(&self) -> Result<Arc<https::Client>> {
        let mut connection = lock(&self.connection);
        if let Some((_, client)) =
            connection.as_ref().filter(|(owner, _)| *owner == std::process::id())
        {
            return Ok(client.clone());
        }
        let client =
            https::Client::with_limit(&self.identity.key, &[self.server.member()], api::BODY_LIMIT);
        let client = Arc::new(
            client
                .map_err(|cause| ErrorReason::System.of(cause).about("cannot start the client"))?,
        );
        // Dropping a parent's connection would wake the parent's threads.
        std::mem::forget(connection.replace((std::process::id(), client.clone())));
        Ok(client)
    }

    fn fault(&self, reason: ErrorReason, what: String) -> Error {
        reason.error(format!("the inbox at {} {what}", self.server.address().unwrap_or_default()))
    }
}

impl Store for Remote {
    fn list(&self, prefix: &str) -> Result<Vec<Name>> {
        let Listing { names } = self.call(
            api::LIST,
            &Entry { name: prefix.into(), ..Entry::default() },
            if prefix.is_empty() { 20 << 20 } else { 0 },
        )?;
        let wanted = names.iter().take(MAX_FILES).filter(|name| name.starts_with(prefix));
        Ok(wanted.filter_map(|name| Name::parse(name)).collect())
    }

    fn read(&self, name: &Name) -> Result<Vec<u8>> {
        let entry: Entry = self.call(
            api::READ,
            &Entry { name: name.to_string(), ..Entry::default() },
            name.size_limit(),
        )?;
        Ok(entry.text.into_bytes())
    }

    fn write(&self, name: &Name, bytes: &[u8]) -> Result<()> {
        let text = String::from_utf8_lossy(bytes).into();
        self.call::<IgnoredAny>(
            api::WRITE,
            &Entry { name: name.to_string(), text },
            bytes.len() as u64,
        )
        .map(drop)
    }

    fn pause(&self) -> Duration {
        Duration::from_millis(500)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        std::mem::forget(lock(&self.connection).take_if(|(owner, _)| *owner != std::process::id()));
    }
}
