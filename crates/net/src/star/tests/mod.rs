//! Stars on loopback. Some tests play a party by hand, to do what no real one would.

mod joining;
mod relaying;
mod rounds;

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use biprime_session::star::{Switchboard, Uplink};
use biprime_session::{Party, Result, lock};

use super::link::{GREETING, Link};
use super::{HubConfig, SpokeConfig, Status, TlsSwitchboard, TlsUplink, attend, coordinate, spoke};
use crate::tests::{block_on, configs, key, name};
use crate::{Config, Member};

/// Sees each parcel that a relay passes on, and may alter it.
pub type Tap = Box<dyn Fn(&mut [u8]) + Send + Sync>;

type Statuses = Arc<Mutex<Vec<Status>>>;

/// Longer than any test takes.
const NEVER: Duration = Duration::from_secs(60);

fn star<const PARTIES: usize>() -> (HubConfig, [SpokeConfig; PARTIES]) {
    let [Config { mut members, .. }] = configs();
    let coordinator =
        Member { name: "hub".into(), key: key(9999).verifying_key(), ..members.remove(0) };
    let member = |index| Member {
        name: name(index),
        address: String::new(),
        key: key(index as u64).verifying_key(),
    };
    let hub = HubConfig {
        members: (0..PARTIES).map(member).collect(),
        key: key(9999),
        listen: coordinator.address.clone(),
        greeting: b"hello".into(),
        registration: NEVER,
        least: PARTIES,
        least_rate: 1 << 16,
        timeout: NEVER,
        interrupt: Default::default(),
    };
    let spoke = |index| SpokeConfig {
        coordinator: coordinator.clone(),
        key: key(index as u64),
        timeout: NEVER,
        interrupt: Default::default(),
    };
    (hub, std::array::from_fn(spoke))
}

fn start_hub<T: Send + 'static>(
    config: HubConfig,
    protocol: impl AsyncFnOnce(&mut TlsSwitchboard) -> Result<T> + Send + 'static,
) -> (JoinHandle<Result<T>>, Statuses) {
    let statuses = Statuses::default();
    let noted = statuses.clone();
    let hub = thread::spawn(move || coordinate(config, |new| lock(&noted).push(new), protocol));
    await_status(&statuses, |_| true);
    (hub, statuses)
}

fn await_status(statuses: &Statuses, is_wanted: impl Fn(&Status) -> bool) {
    let start = std::time::Instant::now();
    while !lock(statuses).iter().any(&is_wanted) {
        assert!(start.elapsed() < NEVER, "{:?}", lock(statuses).last());
        thread::sleep(Duration::from_millis(10));
    }
}

fn start_spoke<T: Send + 'static>(
    config: SpokeConfig,
    protocol: impl AsyncFnOnce(TlsUplink) -> Result<T> + Send + 'static,
) -> JoinHandle<Result<T>> {
    thread::spawn(|| attend(config, drop, |_| Ok(()), async |line, ()| protocol(line).await))
}

/// Joins properly, and then leaves the link to `play`.
fn by_hand<T: Send + 'static>(
    config: SpokeConfig,
    play: impl AsyncFnOnce(Link) -> T + Send + 'static,
) -> JoinHandle<T> {
    thread::spawn(move || {
        block_on(async {
            play(spoke::join(&config, GREETING, drop, |_| Ok(())).await.unwrap().0).await
        })
    })
}

fn finish<T>(thread: JoinHandle<T>) -> T {
    thread.join().unwrap()
}

/// Gathers one byte from each member, and replies with their sum. Returns the absent.
async fn add(lines: &mut TlsSwitchboard<'_>) -> Result<Vec<(Party, String)>> {
    let parties: Vec<Party> = Party::first(lines.hub.config.members.len()).collect();
    let sum = Mutex::new(0u8);
    let take = |_, message: &[u8]| *lock(&sum) += message[0];
    let absent = lines.gather("sum", &parties, 1, &take).await?;
    lines.reply(&parties, vec![*lock(&sum)].into());
    Ok(absent)
}

/// Takes part in [`add`].
async fn count(mut line: TlsUplink) -> Result<u8> {
    Ok(line.exchange(vec![1]).await?[0])
}
