//! Servers that die, hang or lie.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use biprime::{ErrorKind, Hash};
use biprime_net::https::{self, Application, Call, Reply};
use biprime_session::VerifyingKey;
use openssl::hash::MessageDigest;
use openssl::pkey::PKey;
use openssl::sign::Verifier;

use crate::cheater::last_party;
use crate::harness::quick_or_full;
use crate::servers::Servers;

const SIGN: &str = "biprime sign --service keys.toml --in message --out message.sig";

fn servers() -> Servers {
    Servers::new(&[("keys", "--bits 512")], "", "--allow app.card")
}

/// Stands in Carol's place, with her key, and gives every request one answer.
struct Liar(String);

impl Application for Liar {
    fn admits(&self, _: &VerifyingKey) -> bool {
        true
    }

    async fn answer(&self, _: Call) -> Reply {
        Reply { status: 200, body: self.0.clone().into() }
    }

    fn note(&self, _: Option<&VerifyingKey>, _: Option<u16>) {}
}

fn lie(servers: &Servers, answer: &str) -> https::Server {
    servers.kill(2);
    let key = last_party(&servers.meeting, "", "").key;
    https::Server::start(&key, &servers.meeting.addresses[2], None, Arc::new(Liar(answer.into())))
        .unwrap()
}

/// Makes many signatures on 16 threads, with `fault` in the middle. Returns what the client tells.
fn sign_through<T>(servers: &Servers, fault: impl FnOnce() -> T) -> Vec<biprime::Error> {
    let quorum = servers.quorum("keys");
    let next = AtomicU64::new(0);
    let done = AtomicU64::new(0);
    let key = PKey::public_key_from_pem(&servers.scratch().read("keys/public.pem")).unwrap();
    let count = quick_or_full(1000, 10_000);
    let sign = |number: u64| {
        let signature = quorum.sign(Hash::Sha256, &number.to_le_bytes()[..]).unwrap();
        let mut verifier = Verifier::new(MessageDigest::sha256(), &key).unwrap();
        assert!(verifier.verify_oneshot(&signature, &number.to_le_bytes()).unwrap());
        done.fetch_add(1, Ordering::Relaxed);
    };
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&number| number < count)
            .for_each(sign)
    };
    let _kept = std::thread::scope(|scope| {
        (0..16).for_each(|_| _ = scope.spawn(work));
        crate::harness::wait_until("a third of them", || next.load(Ordering::Relaxed) > count / 3);
        fault()
    });
    assert_eq!(done.into_inner(), count);
    quorum
        .last_troubles()
        .into_iter()
        .filter(|trouble| trouble.to_string().starts_with("carol"))
        .collect()
}

#[test]
fn a_server_that_is_killed_or_hangs_loses_no_signature() {
    for signal in ["KILL", "STOP"] {
        let servers = servers();
        let troubles = sign_through(&servers, || servers.running[2].signal(signal));
        assert!(
            matches!(&troubles[..], [one] if one.kind() == ErrorKind::Absent && one.suspects() == [3]),
            "{troubles:?}"
        );
        let report = servers
            .scratch()
            .run(&format!("{SIGN} --json"))
            .expect(0, &["warning: carol at"])
            .json();
        assert!(report["avoided"].as_array().unwrap().contains(&3.into()));
    }
}

#[test]
fn a_server_that_lies_yields_no_bad_signature() {
    let servers = servers();
    let troubles = sign_through(&servers, || lie(&servers, r#"{"party":3,"value":"1234"}"#));
    assert!(matches!(&troubles[..], [one] if one.kind() == ErrorKind::Cheated), "{troubles:?}");
}

#[test]
fn every_kind_of_lie_names_the_liar_alone() {
    let mut servers = Servers::new(
        &[("keys", "--bits 512"), ("tally", "--bits 512 --usage paillier")],
        "",
        "--allow app.card",
    );
    let decrypt = "biprime paillier encrypt --key tally/key.json 42 --out number; biprime paillier decrypt --service tally.toml --in number --out -";
    for answer in [
        r#"{"party":1,"value":"05"}"#,
        r#"{"party":3,"value":"00","proof":"00"}"#,
        r#"{"party":0,"value":""}"#,
        "\u{1b}[2J",
    ] {
        let liar = lie(&servers, answer);
        let quorum = servers.quorum("keys");
        (0..30u8).for_each(|number| _ = quorum.sign(Hash::Sha256, &[number][..]).unwrap());
        let liars = quorum
            .last_troubles()
            .into_iter()
            .filter(|trouble| trouble.kind() == ErrorKind::Cheated);
        assert_eq!(
            liars.flat_map(|liar| liar.suspects().to_vec()).collect::<Vec<_>>(),
            [3],
            "{answer}"
        );
        assert!(servers.scratch().ok(decrypt).ends_with("\n42\n"));

        // A liar that has been left out is asked again when it is needed, and must then prove itself.
        servers.kill(0);
        servers.scratch().run(SIGN).expect(4, &["alice at", "carol at", "gave a wrong partial"]);
        assert_eq!(quorum.sign(Hash::Sha256, &b""[..]).unwrap_err().kind(), ErrorKind::Cheated);
        drop(liar);
        crate::harness::wait_until("the port", || {
            std::net::TcpListener::bind(&servers.meeting.addresses[2]).is_ok()
        });
        servers.running[2] = servers.start(2);
        quorum.sign(Hash::Sha256, &b""[..]).unwrap();
        servers.running[0] = servers.start(0);
    }
}

#[test]
fn two_servers_down_is_exit_3_with_their_names() {
    let servers = servers();
    servers.kill(0);
    servers.running[2].signal("STOP");
    servers.scratch().ok("sed -i 's/^timeout = 10/timeout = 1/' keys.toml");
    let report = servers
        .scratch()
        .run(&format!("{SIGN} --json"))
        .expect(3, &["alice at", "carol at"])
        .json();
    assert_eq!(report["suspects"], serde_json::json!([1, 3]));
    assert!(!servers.scratch().path("message.sig").exists());
}

#[test]
fn a_server_with_another_key_is_not_believed() {
    let servers = servers();
    let addresses = &servers.meeting.addresses;
    let text = servers
        .scratch()
        .text("keys.toml")
        .replace(&addresses[0], "@")
        .replace(&addresses[1], &addresses[0]);
    servers.scratch().write("keys.toml", text.replace('@', &addresses[1]));
    servers.scratch().run(SIGN).expect(3, &["does not have the key on its card"]);
}

/// The honest servers refuse a second question, so the liar cannot be proved one.
#[test]
fn a_liar_costs_a_client_at_its_rate_nothing() {
    let policy = "printf 'format = \"biprime policy\"\\nversion = 1\\n[[allow]]\\nclient = \"app.card\"\\n\
                  operations = [\"sign\"]\\nrate = 0.001\\n' > policy.toml";
    let servers = Servers::new(&[("keys", "--bits 2048")], policy, "--policy policy.toml");
    let _liar = lie(&servers, r#"{"party":3,"value":"1234"}"#);
    servers.scratch().sign_and_verify("--service keys.toml", "keys/public.pem");
}

/// Refuses every question, and notes whether it asked for the short proof.
struct Refuser {
    offers_short_proof: bool,
    asked_for_it: Mutex<Vec<bool>>,
}

impl Application for Refuser {
    fn admits(&self, _: &VerifyingKey) -> bool {
        true
    }

    async fn answer(&self, call: Call) -> Reply {
        if call.method == "GET" {
            let keys = serde_json::json!({ "short_proof": self.offers_short_proof });
            return Reply { status: 200, body: keys.to_string().into() };
        }
        let question: serde_json::Value = serde_json::from_slice(&call.body).unwrap();
        self.asked_for_it.lock().unwrap().push(question.get("short_proof").is_some());
        Reply { status: 400, body: r#"{"error":"unknown field"}"#.into() }
    }

    fn note(&self, _: Option<&VerifyingKey>, _: Option<u16>) {}
}

/// A server of version 0.1 refuses a question that so much as names the short proof.
#[test]
fn the_short_proof_is_asked_for_only_where_it_is_offered_and_then_given_up() {
    for (offers_short_proof, expected) in [(false, &[false][..]), (true, &[true, false])] {
        let servers =
            Servers::new(&[("tally", "--bits 512 --usage paillier")], "", "--allow app.card");
        servers.kill(0);
        servers.kill(2);
        let key = last_party(&servers.meeting, "", "").key;
        let carol = Arc::new(Refuser { offers_short_proof, asked_for_it: Mutex::default() });
        let _carol = https::Server::start(&key, &servers.meeting.addresses[2], None, carol.clone());
        servers.scratch().ok("biprime paillier encrypt --key tally/key.json 42 --out number");
        let decrypt = "biprime paillier decrypt --service tally.toml --in number --out -";
        servers.scratch().run(decrypt).expect(3, &["unknown field"]);
        assert_eq!(*carol.asked_for_it.lock().unwrap(), expected);
    }
}
