//! The fuzzer's way into a star: one real end of a connection, and any bytes from the other.

use std::sync::Arc;
use std::time::Duration;

use biprime_session::{Party, SigningKey, lock};
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex, split};
use tokio::net::TcpListener;

use super::hub::{Event, Hub, Relay};
use super::link::{GREETING, MESSAGE};
use super::{HubConfig, SpokeConfig, admission, join_relay, spoke};
use crate::tasks::race;
use crate::tls::{self, Acceptor, Stream, Wrapping};
use crate::{Config, Member};

const NEVER: Duration = Duration::from_secs(600);

/// What a coordinator asks of each message.
const MESSAGE_LENGTH: usize = 4;

/// Who gets the bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// One that leads a protocol.
    Coordinator,
    /// One that passes on a mesh's connections.
    Relay,
    /// A party of such a protocol.
    Party,
    /// A party of such a mesh.
    RelayedParty,
}

/// Whether `presented` holds a key, raw or in a certificate. This is read before TLS knows who calls.
pub fn has_key(presented: &[u8]) -> bool {
    [Wrapping::Raw, Wrapping::Certificate].map(|way| way.key(&presented.into()).is_some())
        != [false; 2]
}

/// Whether the party gets to join, if `role` is sent `bytes`. The last key is the coordinator's.
pub fn joins(role: Role, keys: [SigningKey; 3], bytes: &[u8]) -> bool {
    let members = keys.each_ref().map(|key| Member {
        name: "member".into(),
        address: String::new(),
        key: key.verifying_key(),
    });
    let run = async {
        match role {
            Role::Coordinator | Role::Relay => feed_hub(role, keys, members, bytes).await,
            Role::Party | Role::RelayedParty => feed_spoke(role, keys, members, bytes).await,
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.is_ok_and(|runtime| runtime.block_on(run) == Some(true))
}

async fn feed_hub(
    role: Role,
    [own, _, key]: [SigningKey; 3],
    [first, second, coordinator]: [Member; 3],
    bytes: &[u8],
) -> Option<bool> {
    let config = HubConfig {
        members: vec![first, second],
        key,
        listen: String::new(),
        greeting: Vec::new(),
        registration: NEVER,
        least: 1,
        least_rate: 0,
        timeout: NEVER,
        interrupt: Default::default(),
    };
    let (hub, mut events) = Hub::new(config, (role == Role::Relay).then(Relay::default));
    let hub = Arc::new(hub);
    let (ours, theirs) = duplex(1 << 20);
    tokio::spawn(admission::answer(Box::new(theirs), hub.clone()));
    let stream = tls::connect(Box::new(ours), &own, coordinator.key, tls::STAR).await.ok()?;
    tokio::spawn(say(stream, bytes.to_vec()));
    loop {
        match events.recv().await? {
            Event::Refused(..) => return Some(false),
            Event::Gone(..) => return Some(true),
            Event::Joined | Event::Message(..) => {
                let seats = lock(&hub.seats);
                _ = seats.connections[0].as_ref().map(|line| line.requests.send(MESSAGE_LENGTH));
            }
        }
    }
}

async fn feed_spoke(
    role: Role,
    [key, _, hub_key]: [SigningKey; 3],
    [first, second, coordinator]: [Member; 3],
    bytes: &[u8],
) -> Option<bool> {
    let listener = TcpListener::bind("127.0.0.1:0").await.ok()?;
    let coordinator = Member { address: listener.local_addr().ok()?.to_string(), ..coordinator };
    let members = vec![first, second];
    let acceptor = Acceptor::new(&hub_key, &members, Party::first(1), tls::STAR);
    let speaking = async {
        let (socket, _) = listener.accept().await.ok()?;
        // So that no port is left waiting.
        socket.set_zero_linger().ok()?;
        socket.set_nodelay(true).ok()?;
        say(acceptor.identify(Box::new(socket)).await?.1, bytes.to_vec()).await
    };

    let mut has_joined = false;
    let listening = async {
        let (timeout, interrupt) = (NEVER, Default::default());
        if role == Role::Party {
            let config = SpokeConfig { coordinator, key, timeout, interrupt };
            let (mut link, ()) = spoke::join(&config, GREETING, drop, |_| Ok(())).await.ok()?;
            has_joined = true;
            while link.read(&[MESSAGE], 1 << 20).await.is_ok() {}
            return None;
        }
        let (me, terms) = (Party::at(0), Default::default());
        let (listen, relay, carrier) = (None, None, None);
        let config = Config { members, me, key, listen, relay, carrier, timeout, terms, interrupt };
        let _open = join_relay(coordinator, config, drop).await.ok()?;
        has_joined = true;
        std::future::pending().await
    };
    race(listening, speaking).await;
    Some(has_joined)
}

/// Sends `bytes`, and waits until the other end hangs up.
async fn say(stream: Stream, bytes: Vec<u8>) -> Option<()> {
    let (mut reader, mut writer) = split(stream);
    writer.write_all(&bytes).await.ok()?;
    writer.shutdown().await.ok()?;
    reader.read_to_end(&mut Vec::new()).await.ok().map(drop)
}
