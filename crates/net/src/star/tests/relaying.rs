use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use biprime_math::{Nat, Vector};
use biprime_session::{ErrorKind, Numbers, Session};

use super::*;
use crate::star::forwarding::MAX_PARCEL;
use crate::star::hub::Relay;
use crate::tests::{meet, start};

/// A running relay, and the mesh that goes through it.
fn relayed<const PARTIES: usize>(tap: Option<Tap>) -> (JoinHandle<Result<u64>>, [Config; PARTIES]) {
    let (hub, spokes) = star::<PARTIES>();
    let configs = configs().map(|config| Config {
        members: hub.members.clone(),
        relay: Some(spokes[0].coordinator.clone()),
        timeout: NEVER,
        ..config
    });
    let relay = Relay { tap, ..Relay::default() };
    let statuses = Statuses::default();
    let noted = statuses.clone();
    let relay = thread::spawn(move || relay.run(hub, |new| lock(&noted).push(new)));
    await_status(&statuses, |_| true);
    (relay, configs)
}

/// Alice and every other party send each other 4 MiB at once.
async fn fan(session: Session, _: [u8; 32]) -> Result<()> {
    let len = 1 << 19;
    let bound = Nat::from(9);
    let parties = Party::first(session.size());
    let is_alice = session.me() == Party::at(0);
    let partners: Vec<Party> = parties.filter(|party| (party.index() == 0) != is_alice).collect();
    partners.iter().for_each(|&party| session.send(party, &Vector::repeat(&Nat::from(7), len)));
    for party in partners {
        let vector: Vector = session.receive(party, Numbers { len, below: &bound }).await?;
        assert_eq!(vector.row(len - 1)[0], 7);
    }
    Ok(())
}

fn fan_out<const PARTIES: usize>() {
    let (relay, configs) = relayed::<PARTIES>(None);
    for party in configs.map(|config| start(config, fan)) {
        finish(party).unwrap();
    }
    assert!(finish(relay).unwrap() > (PARTIES as u64 - 1) << 23);
}

#[test]
fn large_frames_cross_a_relay() {
    fan_out::<5>();
}

#[test]
#[ignore = "keeps two cores busy"]
fn large_frames_cross_a_relay_of_sixty_four() {
    fan_out::<64>();
}

#[test]
fn a_relay_never_sees_a_secret() {
    const SECRET: [u8; 16] = *b"attack at dawn!!";
    let seen = Arc::new(Mutex::new(Vec::new()));
    let noted = seen.clone();
    let (relay, configs) =
        relayed::<3>(Some(Box::new(move |parcel| lock(&noted).extend_from_slice(parcel))));
    let swap = async |session: Session, _| session.exchange(SECRET, ()).await;
    for party in configs.map(|config| start(config, swap)) {
        assert_eq!(finish(party).unwrap(), [SECRET; 3]);
    }
    assert!(finish(relay).unwrap() > 0);
    for secret in [&SECRET[..], b"protocol version"] {
        assert!(!lock(&seen).windows(secret.len()).any(|window| window == secret));
    }
}

#[test]
fn bytes_that_a_relay_alters_are_noticed() {
    let has_altered = AtomicBool::new(false);
    let alter = move |parcel: &mut [u8]| {
        if parcel.len() == MAX_PARCEL && !has_altered.swap(true, Relaxed) {
            parcel[MAX_PARCEL / 2] ^= 1;
        }
    };
    let (relay, configs) = relayed::<2>(Some(Box::new(alter)));
    let results = configs.map(|config| start(config, fan)).map(finish);
    assert!(
        results.iter().any(|result| result.as_ref().is_err_and(|e| e.kind == ErrorKind::Absent))
    );
    finish(relay).unwrap();
}

#[test]
fn a_party_that_dies_behind_a_relay_is_named() {
    let (relay, [alice, bob]) = relayed(None);
    let bob = start::<()>(bob, async |_, _| panic!("bob dies"));
    let alice = start(alice, meet);
    assert_eq!(finish(alice).unwrap_err().message, "bob is gone: the connection was lost");
    bob.join().unwrap_err();
    finish(relay).unwrap();
}

#[test]
fn a_relay_that_stops_is_named() {
    let (hub, [spoke, _]) = star();
    let interrupt = hub.interrupt.clone();
    let relay = thread::spawn(|| crate::star::relay(hub, drop));
    let [alice, _] = configs().map(|c| Config { relay: Some(spoke.coordinator.clone()), ..c });
    let on_waiting = |waiting: crate::Waiting| {
        if waiting.missing == ["bob (it is not at the relay)"] {
            interrupt.raise();
        }
    };
    let error = crate::run(alice, on_waiting, meet).unwrap_err();
    assert!(error.message.starts_with("the coordinator hub"), "{error}");
    assert_eq!(finish(relay).unwrap_err().kind, ErrorKind::Interrupted);
}

#[test]
fn the_wrong_sort_of_coordinator_is_named() {
    let (hub, [spoke]) = star();
    let hub = HubConfig { registration: Duration::from_millis(1500), ..hub };
    let relay = thread::spawn(|| crate::star::relay(hub, drop));
    let error = finish(start_spoke(spoke, count)).unwrap_err();
    assert!(error.message.contains("only relays"), "{error}");
    assert_eq!(crate::tests::settings(&error), ["relay"]);

    let (hub, [spoke, _]) = star();
    let interrupt = hub.interrupt.clone();
    let (hub, _) = start_hub(hub, add);
    let [alice, _] = configs();
    let error =
        finish(start(Config { relay: Some(spoke.coordinator), ..alice }, meet)).unwrap_err();
    assert!(error.message.ends_with("does not relay"), "{error}");
    assert_eq!(crate::tests::settings(&error), ["relay"]);
    interrupt.raise();
    finish(hub).unwrap_err();
    assert_eq!(finish(relay).unwrap_err().kind, ErrorKind::Absent);
}
