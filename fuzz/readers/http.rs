//! Calls to the servers, and their replies to clients. All are on loopback, and last as long as
//! the process.

use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::time::Duration;

use biprime::inbox::{Inbox, InboxAddress, InboxServer};
use biprime::service::{ClientConfig, Policy, Server, ServerOptions};
use biprime::{Card, Group, Hash, Identity, Keyring, Protection, Quorum};
use biprime_math::Seed;
use biprime_net::Member;
use biprime_net::https::{self, Application, Call, Reply};
use biprime_session::{SigningKey, VerifyingKey};
use serde_json::json;
use tempfile::TempDir;

use super::{SHARE, resealed};

const PATHS: [&str; 4] = ["/v1/partial", "/v1/inbox/list", "/v1/inbox/read", "/v1/inbox/write"];

const ANY_PORT: &str = "127.0.0.1:0";

struct Servers {
    client: https::Client,
    _running: (Server, InboxServer, TempDir),
}

static SERVERS: LazyLock<Servers> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let caller = card(9, "127.0.0.1:9");
    let [own, other] = ["127.0.0.1:1", "127.0.0.1:2"].map(|address| {
        Identity::generate(&format!("at{}", &address[10..]), Some(address)).unwrap()
    });
    let group = Group::new(vec![own.card().clone(), other.card().clone()]).unwrap();
    let options = ServerOptions::new(&group, own.clone()).unwrap().listen(&free_address()).unwrap();
    let policy = Policy::default().allow(caller.clone());
    let signer = Server::start(&options, vec![SHARE.clone()], policy).unwrap();
    let inbox =
        InboxServer::start(folder.path(), &own, vec![caller], Some(&free_address())).unwrap();

    let members = [signer.address(), inbox.address()].map(|address| Member {
        name: "server".into(),
        address: address.to_string(),
        key: VerifyingKey::from_bytes(
            &base16ct::lower::decode_vec(own.card().public_key()).unwrap(),
        )
        .unwrap(),
    });
    let client = https::Client::new(&key(9), &members).unwrap();
    Servers { client, _running: (signer, inbox, folder) }
});

/// The first byte chooses the path, and the rest is the body.
pub fn call(bytes: &[u8]) -> bool {
    let Some((path, body)) = bytes.split_first() else { return false };
    let path = usize::from(*path) % PATHS.len();
    let (sender, replies) = mpsc::channel();
    let patience = Duration::from_secs(100);
    let done = move |reply| sender.send(reply).unwrap();
    SERVERS.client.post(path.min(1), PATHS[path], body.into(), patience, done);
    let Reply { status, body } = replies.recv().unwrap().expect("the server lives on");
    assert!(status != 500, "{}", String::from_utf8_lossy(&body));
    status == 200
}

/// A server that gives every call the reply that it was last told.
#[derive(Default)]
struct Parrot(Mutex<(u16, Vec<u8>)>);

impl Application for Parrot {
    fn admits(&self, _: &VerifyingKey) -> bool {
        true
    }

    async fn answer(&self, _: Call) -> Reply {
        let (status, body) = self.0.lock().unwrap().clone();
        Reply { status, body }
    }

    fn note(&self, _: Option<&VerifyingKey>, _: Option<u16>) {}
}

struct Clients {
    parrot: Arc<Parrot>,
    quorum: Quorum,
    inbox: Inbox,
    _running: [https::Server; 2],
}

static CLIENTS: LazyLock<Mutex<Clients>> = LazyLock::new(|| {
    let parrot = Arc::<Parrot>::default();
    let start = |seed| https::Server::start(&key(seed), ANY_PORT, None, parrot.clone()).unwrap();
    let servers = [start(0), start(1)];
    let cards =
        [0, 1].map(|seed| card(seed, &servers[usize::from(seed)].addresses()[0].to_string()));

    let folder = tempfile::tempdir().unwrap();
    let [stem, identity, address] =
        ["client", "client.identity", "inbox.toml"].map(|name| folder.path().join(name));
    Identity::generate("client", None).unwrap().save(stem, &Protection::none()).unwrap();
    InboxAddress::new(cards[0].clone(), Some(&identity)).unwrap().save(&address).unwrap();
    let inbox = Inbox::open(address, None, &Keyring::default()).unwrap();
    let group = Group::new(cards.into()).unwrap();
    let config = ClientConfig::new(group, SHARE.record().clone(), identity).unwrap();
    let quorum = Quorum::from_service(&config, &Keyring::default()).unwrap();
    Clients { parrot, quorum, inbox, _running: servers }.into()
});

/// The first byte chooses the status, and the rest is the body.
pub fn reply(bytes: &[u8]) -> bool {
    let Some((status, body)) = bytes.split_first() else { return false };
    let status = [200, 400, 403, 404, 429, 500, 503, 507][usize::from(status % 8)];
    let Clients { parrot, quorum, inbox, .. } = &*CLIENTS.lock().unwrap();
    *parrot.0.lock().unwrap() = (status, body.into());

    let refusal = quorum.sign(Hash::Sha256, &b""[..]).expect_err("one answer is no quorum");
    assert!(!refusal.to_string().contains('\x1b'), "a terminal would obey {refusal:?}");
    quorum.troubles();
    _ = inbox.request(&"0".repeat(64));
    inbox.status(SHARE.record(), |_| {}).is_ok() || status != 200
}

fn key(seed: u8) -> SigningKey {
    SigningKey::new(&Seed::from_bytes([seed; 32]))
}

fn card(seed: u8, address: &str) -> Card {
    let public_key = base16ct::lower::encode_string(key(seed).verifying_key().as_bytes());
    let card = json!({
        "format": "biprime card", "version": 1,
        "name": format!("party{seed}"), "address": address, "public_key": public_key, "checksum": "",
    });
    Card::from_bytes(&resealed(card.to_string().as_bytes())).unwrap()
}

fn free_address() -> String {
    std::net::TcpListener::bind(ANY_PORT).unwrap().local_addr().unwrap().to_string()
}
