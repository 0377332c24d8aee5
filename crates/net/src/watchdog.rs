//! Puts a bound on every wait of a running session.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use biprime_session::{Error, ErrorKind};

use crate::peers::Peers;
use crate::tasks::TICK;

/// Runs for as long as the runtime lives.
pub async fn watch(peers: Arc<Peers>) {
    let config = &peers.config;
    let mut waits = BTreeMap::new();
    loop {
        tokio::time::sleep(TICK).await;
        let awaited = peers.inbox.awaited();
        waits.retain(|party, (step, _)| awaited.get(party) == Some(step));
        for (party, step) in awaited {
            waits.entry(party).or_insert((step, Instant::now()));
        }

        for party in config.others() {
            let silence = peers.with(party, |peer| peer.last_heard.elapsed());
            let is_waiting = peers.with(party, |peer| peer.waiting);
            // A party that waits itself is given longer, so that the blame reaches the first cause.
            let patience = config.timeout * if is_waiting { 3 } else { 2 };
            let overdue = waits.get(&party).filter(|(_, since)| since.elapsed() > patience);
            if let Err(error) = config.interrupt.check() {
                peers.inbox.close(party, error);
            } else if silence > config.timeout {
                let did = format!("has been silent for {:?}", config.timeout);
                peers.blame(party, ErrorKind::Absent, &did);
            } else if let Some((step, _)) = overdue {
                let did =
                    format!("is connected, but sent nothing for step '{step}' in {patience:?}");
                if is_waiting {
                    let name = &config.member(party).name;
                    let message =
                        format!("{name} {did}; it waits itself, so any party may be the cause");
                    peers.end(party, Error::new(ErrorKind::Absent, config.others(), message));
                } else {
                    peers.blame(party, ErrorKind::Absent, &did);
                }
            }
        }
    }
}
