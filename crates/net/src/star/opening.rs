//! How a coordinator begins to listen, whether it leads a protocol or relays.

use std::sync::Arc;

use biprime_session::{Error, ErrorKind, Result};
use tokio::sync::mpsc::UnboundedReceiver;

use super::hub::{Event, Hub, Relay};
use super::link::MAX_GREETING;
use super::{HubConfig, MAX_PARTIES, MAX_RELAYED, admission};
use crate::listening::{self, MAX_HANDSHAKES};

/// Open files that are no callers.
const SPARE_FILES: usize = 64;

/// Begins to take calls.
pub async fn open_hub(
    config: HubConfig,
    relay: Option<Relay>,
) -> Result<(Arc<Hub>, UnboundedReceiver<Event>)> {
    let count = config.members.len();
    let most = if relay.is_some() { MAX_RELAYED } else { MAX_PARTIES };
    if count > most || config.greeting.len() > MAX_GREETING {
        let message = format!("the limits are {most} parties and a greeting of 1 MiB");
        return Err(Error::new(ErrorKind::Unable, [], message));
    }
    let listeners = listening::listen_at(&config.listen, false).await?;
    // All members may call at once, and must not push each other out.
    let handshakes = count + MAX_HANDSHAKES;
    allow_open_files(count + listeners.len() * handshakes + SPARE_FILES)?;

    let (hub, events) = Hub::new(config, relay);
    let hub = Arc::new(hub);
    for listener in listeners {
        let hub = hub.clone();
        let answer = move |pipe| admission::answer(pipe, hub.clone());
        tokio::spawn(listening::take_calls(listener, handshakes, answer));
    }
    Ok((hub, events))
}

#[cfg(unix)]
fn allow_open_files(count: usize) -> Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let limit = getrlimit(Resource::Nofile);
    let count = count as u64;
    if limit.current.is_none_or(|current| current >= count) {
        return Ok(());
    }
    setrlimit(Resource::Nofile, Rlimit { current: Some(count), ..limit }).map_err(|cause| {
        let what = format!("cannot allow {count} open files; raise the hard limit (ulimit -Hn)");
        crate::tasks::unable(&what, cause.into())
    })
}

#[cfg(not(unix))]
fn allow_open_files(_: usize) -> Result<()> {
    Ok(())
}
