//! Which servers offer the short proof. Those of version 0.1 refuse a question that asks for it.

use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use biprime_net::https::{self, Reply};
use biprime_session::lock;
use serde_json::Value;

use super::{ClientConfig, api};

/// How long a first question waits to learn the offers. Until then a server is asked for the long proof.
const PATIENCE: Duration = Duration::from_millis(300);

/// After this a server is asked again, since it may have been upgraded.
const MEMORY: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Default)]
struct Offer {
    is_short: bool,
    asked: Option<Instant>,
}

pub struct Offers(Arc<Mutex<Vec<Offer>>>);

impl Offers {
    pub fn new(servers: usize) -> Self {
        Self(Arc::new(vec![Offer::default(); servers].into()))
    }

    /// For each server, whether it offers the short proof.
    pub fn learn(&self, https: &https::Client, config: &ClientConfig) -> Vec<bool> {
        let start = Instant::now();
        let mut stale = Vec::new();
        for (server, offer) in lock(&self.0).iter_mut().enumerate() {
            if offer.asked.is_none_or(|asked| start - asked > MEMORY) {
                offer.asked = Some(start);
                stale.push(server);
            }
        }
        let (sender, answers) = mpsc::channel();
        for server in stale {
            let (offers, sender) = (self.0.clone(), sender.clone());
            https.get(server, api::KEYS, config.timeout, move |reply| {
                lock(&offers)[server].is_short = reply.is_ok_and(offers_short_proof);
                _ = sender.send(());
            });
        }
        drop(sender);
        while answers.recv_timeout(PATIENCE.saturating_sub(start.elapsed())).is_ok() {}
        lock(&self.0).iter().map(|offer| offer.is_short).collect()
    }

    pub fn forget(&self) {
        lock(&self.0).fill(Offer::default());
    }
}

fn offers_short_proof(reply: Reply) -> bool {
    serde_json::from_slice::<Value>(&reply.body).is_ok_and(|keys| keys["short_proof"] == true)
}
