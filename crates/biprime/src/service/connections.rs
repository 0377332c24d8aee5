//! A client's connections to its servers.

use std::sync::{Arc, Mutex};

use biprime_net::https;

use super::ClientConfig;
use super::health::Health;
use super::offers::Offers;
use crate::error::{ErrorReason, Result};
use crate::party::{Card, Identity};

/// All that has threads or locks, and so is of no use in a forked child.
pub struct Connections {
    pub process: u32,
    pub https: https::Client,
    pub health: Arc<Health>,
    pub offers: Offers,
    /// Proofs are dear, so requests that fail together let one of them find the liar.
    pub liar_search: Mutex<()>,
}

impl Connections {
    pub fn open(config: &ClientConfig, identity: &Identity) -> Result<Arc<Self>> {
        let cards = config.group().cards();
        let https =
            https::Client::new(&identity.key, &cards.iter().map(Card::member).collect::<Vec<_>>());
        let https = https.map_err(|cause| {
            ErrorReason::System.error(format!("cannot start the client: {cause}")).caused_by(cause)
        })?;
        Ok(Arc::new(Self {
            process: std::process::id(),
            https,
            health: Health::new(cards).into(),
            offers: Offers::new(cards.len()),
            liar_search: Mutex::default(),
        }))
    }
}
