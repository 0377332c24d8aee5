//! Meshes on loopback. Some tests play a member by hand, to send what no real one would.

use std::net::TcpListener;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use biprime_math::{Nat, Seed, Vector};
use biprime_session::{
    Advice, Error, ErrorKind, Frame, Numbers, Party, Payload, Result, Session, SigningKey,
};
use tokio::io::AsyncWriteExt;

use crate::listening::cannot_listen;
use crate::medium::Medium;
use crate::peers::Peers;
use crate::tls::Stream;
use crate::wire::{self, Record};
use crate::{Config, Member, Terms, inbound, outbound, run};

pub fn name(index: usize) -> String {
    ["alice", "bob", "carol"].get(index).map_or(format!("p{index}"), |&name| name.into())
}

pub fn key(number: u64) -> SigningKey {
    SigningKey::new(&Seed::for_tests(number))
}

pub fn configs<const PARTIES: usize>() -> [Config; PARTIES] {
    let sockets = [(); PARTIES].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let member = |(index, socket): (usize, &TcpListener)| Member {
        name: name(index),
        address: socket.local_addr().unwrap().to_string(),
        key: key(index as u64).verifying_key(),
    };
    std::array::from_fn(|index| Config {
        members: sockets.iter().enumerate().map(member).collect(),
        me: Party::at(index),
        key: key(index as u64),
        listen: None,
        relay: None,
        carrier: None,
        timeout: Duration::from_secs(30),
        terms: Terms::default(),
        interrupt: Default::default(),
    })
}

pub fn start<T: Send + 'static>(
    config: Config,
    protocol: impl AsyncFnOnce(Session, [u8; 32]) -> Result<T> + Send + 'static,
) -> JoinHandle<Result<T>> {
    thread::spawn(|| run(config, |_| {}, protocol))
}

pub async fn meet(session: Session, id: [u8; 32]) -> Result<[u8; 32]> {
    session.barrier().await.map(|()| id)
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// The settings that the advice of `error` names.
pub fn settings(error: &Error) -> &[String] {
    let advice = std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<Advice>());
    advice.map_or(&[], |advice| &advice.settings)
}

/// Dials the first member as `caller`, once that is listening.
async fn call(caller: &Config) -> std::io::Result<Stream> {
    let peers = Peers::new(caller.clone());
    loop {
        match outbound::dial(Party::at(0), &Medium::Sockets, &peers).await {
            Err(error) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            answer => return answer,
        }
    }
}

#[test]
fn all_get_one_id_and_no_id_comes_twice() {
    let ids = [(); 2].map(|()| {
        configs::<3>().map(|config| start(config, meet)).map(|party| party.join().unwrap().unwrap())
    });
    assert!(ids.iter().all(|ids| ids[0] == ids[1] && ids[1] == ids[2]));
    assert_ne!(ids[0], ids[1]);
}

#[test]
#[ignore = "opens 8,000 files, and keeps two cores busy"]
fn sixty_four_parties_meet() {
    for party in configs::<64>().map(|config| start(config, meet)) {
        party.join().unwrap().unwrap();
    }
}

#[test]
fn large_messages_cross_without_deadlock() {
    let swap = async |session: Session, _| {
        let len = 6 << 20;
        let bound = Nat::from(9);
        let mine = Vector::repeat(&Nat::from(session.me().index() as u64), len);
        let all = session.exchange(mine, Numbers { len, below: &bound }).await?;
        Ok(all.iter().map(|vector| vector.row(len - 1)[0]).collect::<Vec<_>>())
    };
    for party in configs::<3>().map(|config| start(config, swap)) {
        assert_eq!(party.join().unwrap().unwrap(), [0, 1, 2]);
    }
}

#[test]
fn another_protocol_version_is_named() {
    let [alice, mut bob] = configs();
    bob.terms =
        serde_json::from_str(r#"[["protocol version", "99"], ["colour", "blue"]]"#).unwrap();
    let [error, _] = [alice, bob]
        .map(|config| start(config, meet))
        .map(|party| party.join().unwrap().unwrap_err());
    assert_eq!(error.kind, ErrorKind::Disagreed);
    assert!(error.message.starts_with("bob has protocol version 99, we have 1: "), "{error}");
    assert!(error.message.ends_with("needs a newer biprime"), "{error}");
    assert!(error.cause.is_none());
}

#[test]
fn an_option_travels_with_the_dashes_of_released_programs() {
    let terms = Terms::default().option("bits", 2048);
    assert_eq!(terms.encode(), br#"[["protocol version","1"],["--bits","2048"]]"#);
}

#[test]
fn the_advice_names_each_differing_option_once() {
    let terms = |bits, quorum, group| {
        let common = Terms::default().option("usage", "sign");
        common.option("bits", bits).option("quorum", quorum).and("the group", group)
    };
    let [mut alice, mut bob, mut carol] = configs();
    alice.terms = terms(2048, 2, "a");
    bob.terms = terms(1024, 2, "a");
    carol.terms = terms(1024, 3, "c");
    let [error, ..] = [alice, bob, carol]
        .map(|config| start(config, meet))
        .map(|party| party.join().unwrap().unwrap_err());
    assert!(error.message.starts_with("bob has bits 1024, we have 2048; carol has "), "{error}");
    assert_eq!(settings(&error), ["bits", "quorum"]);
    assert!(error.reported_by(Party::at(0), "alice").cause.is_none());
}

#[test]
fn only_an_address_that_is_not_ours_gets_the_advice_on_nat() {
    let error = |kind: std::io::ErrorKind| cannot_listen("host:7000", kind.into());
    assert_eq!(settings(&error(std::io::ErrorKind::AddrNotAvailable)), ["listen"]);
    assert!(error(std::io::ErrorKind::AddrInUse).cause.is_none());
}

#[test]
fn only_the_keys_on_the_cards_are_accepted_on_either_side() {
    let [alice, bob] = configs();
    let alice = start(alice, meet);
    let stranger = Config { key: key(9), ..bob.clone() };
    let mut misled = bob.clone();
    misled.members[0].key = key(9).verifying_key();
    for (caller, cause) in [(stranger, "AccessDenied"), (misled, "ApplicationVerificationFailure")]
    {
        let error = block_on(call(&caller)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(start(bob, meet).join().unwrap().unwrap(), alice.join().unwrap().unwrap());
}

#[test]
fn a_second_process_of_one_party_is_turned_away() {
    let [alice, bob] = configs();
    let (has_met, met) = std::sync::mpsc::channel();
    let (go_on, told) = std::sync::mpsc::channel();
    let alice = start(alice, meet);
    let first = start(bob.clone(), async move |session, id| {
        has_met.send(()).unwrap();
        told.recv().unwrap();
        meet(session, id).await
    });
    met.recv().unwrap();
    assert_eq!(block_on(call(&bob)).unwrap_err().kind(), std::io::ErrorKind::AlreadyExists);
    go_on.send(()).unwrap();
    assert_eq!(first.join().unwrap().unwrap(), alice.join().unwrap().unwrap());
}

#[test]
fn oversized_and_senseless_records_are_passed_over() {
    let oversized = wire::MAX_PAYLOAD as u32 + 100;
    let mut bytes =
        [&[wire::FRAME][..], &oversized.to_be_bytes(), &vec![7; oversized as usize]].concat();
    bytes.extend([wire::FRAME, 0, 0, 0, 1, 0]);
    bytes.extend([200, 0, 0, 0, 2, 1, 2]);
    bytes.extend([4, 0, 0, 0, 1, b'{']);
    block_on(async {
        let frame = Frame { tag: [5; 16], round: 6, payload: Payload(vec![7]).into() };
        wire::write(&mut bytes, &Record::Frame(frame)).await.unwrap();
        let mut stream = &bytes[..];
        for _ in 0..4 {
            assert!(wire::read(&mut stream, 3, || {}).await.unwrap().is_none());
        }
        let Some(Record::Frame(frame)) = wire::read(&mut stream, 3, || {}).await.unwrap() else {
            panic!()
        };
        assert_eq!((frame.tag, frame.round, &frame.payload[..]), ([5; 16], 6, &[7][..]));
        assert!(wire::read_hello(&mut &[wire::HELLO, 255, 255, 255, 255][..]).await.is_none());
    });
}

#[test]
fn a_member_that_floods_is_named_before_memory_runs_out() {
    let [alice, bob] = configs();
    let alice = start(alice, meet);
    let sent = block_on(async {
        let listener = inbound::listen(&bob).await.unwrap().remove(0);
        tokio::spawn(inbound::accept(listener, Arc::new(Peers::new(bob.clone()))));
        let mut stream = call(&bob).await.unwrap();
        for count in 0..100 {
            let frame =
                Frame { tag: [count; 16], round: 1, payload: Payload(vec![0; 8 << 20]).into() };
            if wire::write(&mut stream, &Record::Frame(frame)).await.is_err()
                || stream.flush().await.is_err()
            {
                return usize::from(count) * (8 << 20);
            }
        }
        usize::MAX
    });
    assert!(sent < 2 * inbound::MAX_BACKLOG);
    let error = alice.join().unwrap().unwrap_err();
    assert_eq!((error.kind, error.suspects), (ErrorKind::Cheated, vec![Party::at(1)]));
}

#[test]
fn blame_for_a_stall_reaches_its_first_cause() {
    // Alice waits for Bob, who waits for Carol, who is connected but stuck.
    let (release, stuck) = std::sync::mpsc::channel::<()>();
    let [alice, bob, carol] =
        configs().map(|config| Config { timeout: Duration::from_secs(2), ..config });
    let carol = start(carol, async move |_, _| Ok(stuck.recv().is_ok()));
    let wait_for_next = async |session: Session, _| {
        session.receive::<[u8; 1]>(Party::at(session.me().number()), ()).await
    };
    for party in [alice, bob].map(|config| start(config, wait_for_next)) {
        let error = party.join().unwrap().unwrap_err();
        assert_eq!(
            (error.kind, error.suspects.last()),
            (ErrorKind::Absent, Some(&Party::at(2))),
            "{error}"
        );
    }
    drop(release);
    carol.join().unwrap().unwrap();
}

#[test]
fn a_members_oversized_frame_does_not_disturb_the_run() {
    let protocol = async |session: Session, id| {
        if session.me() == Party::at(1) {
            session
                .step("oversized")
                .send(Party::at(0), &Vector::zeros(1, wire::MAX_PAYLOAD / 8 + 1));
        }
        meet(session, id).await
    };
    let [alice, bob] =
        configs().map(|config| start(config, protocol)).map(|party| party.join().unwrap());
    assert_eq!(alice.unwrap(), bob.unwrap());
}
