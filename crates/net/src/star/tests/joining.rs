use biprime_session::{Error, ErrorKind};

use super::*;
use crate::star::link::{ACCEPTED, MAX_GREETING, PROBE};

fn has_joined(count: usize) -> impl Fn(&Status) -> bool {
    move |status| matches!(status, Status::Registering { joined, .. } if joined.len() == count)
}

#[test]
fn the_run_begins_at_the_deadline_and_a_latecomer_is_told() {
    let (hub, [alice, bob]) = star();
    let hub = HubConfig { registration: Duration::from_secs(1), least: 1, ..hub };
    let (hub, _) = start_hub(hub, async |lines| {
        let error = finish(start_spoke(bob, count)).unwrap_err();
        assert!(error.message.ends_with("its registration has ended"), "{error}");
        add(lines).await
    });
    assert_eq!(finish(start_spoke(alice, count)).unwrap(), 1);
    assert_eq!(finish(hub).unwrap(), [(Party::at(1), "it did not register".into())]);
}

#[test]
fn too_few_are_told_who_is_missing() {
    let (hub, [alice, ..]) = star::<14>();
    let (hub, _) = start_hub(HubConfig { registration: Duration::from_secs(1), ..hub }, add);
    for error in [finish(start_spoke(alice, count)).unwrap_err(), finish(hub).unwrap_err()] {
        assert_eq!((error.kind, error.suspects.len()), (ErrorKind::Absent, 13));
        assert!(error.message.ends_with("p9, p10 and 3 more"), "{error}");
    }
}

#[test]
fn a_party_may_refuse_the_greeting_or_leave_and_still_join_later() {
    let (hub, [alice, bob]) = star();
    let (hub, statuses) = start_hub(hub, add);
    let refuse = |greeting: &[u8]| -> Result<()> {
        Err(Error::new(ErrorKind::Disagreed, [], format!("no {}", greeting.escape_ascii())))
    };
    let error = attend(alice.clone(), drop, refuse, async |_, ()| Ok(())).unwrap_err();
    assert_eq!((error.kind, &*error.message), (ErrorKind::Disagreed, "no hello"));
    let cause = "it stopped and reports: no hello".into();
    let refused = Status::Refused { party: Party::at(0), cause };
    await_status(&statuses, |status| *status == refused);

    let leaving = SpokeConfig { interrupt: Default::default(), ..alice.clone() };
    let interrupt = leaving.interrupt.clone();
    let leaving = start_spoke(leaving, count);
    await_status(&statuses, has_joined(1));
    interrupt.raise();
    assert_eq!(finish(leaving).unwrap_err().kind, ErrorKind::Interrupted);
    lock(&statuses).clear();
    await_status(&statuses, has_joined(0));

    let parties = [alice, bob].map(|config| start_spoke(config, count));
    assert_eq!(parties.map(|party| finish(party).unwrap()), [2, 2]);
    assert_eq!(finish(hub).unwrap(), []);
}

#[test]
fn a_party_that_fails_the_throughput_test_is_refused() {
    let (hub, [alice]) = star();
    let interrupt = hub.interrupt.clone();
    let (hub, statuses) = start_hub(HubConfig { least_rate: 1 << 30, ..hub }, add);
    let loss = block_on(async {
        let Ok(mut link) = spoke::dial(&alice).await else { panic!() };
        link.outbox.send(ACCEPTED, []);
        loop {
            if let Err(loss) = link.read(&[GREETING, PROBE], MAX_GREETING).await {
                return loss;
            }
        }
    });
    assert!(loss.to_string().contains("alice is dropped: its connection is slower"), "{loss}");
    await_status(&statuses, |status| matches!(status, Status::Refused { .. }));
    interrupt.raise();
    assert_eq!(finish(hub).unwrap_err().kind, ErrorKind::Interrupted);
}

#[test]
fn a_stranger_is_told_and_disturbs_nobody() {
    let (hub, [alice]) = star();
    let (hub, _) = start_hub(hub, add);
    let stranger = SpokeConfig { key: key(9), ..alice.clone() };
    let error = finish(start_spoke(stranger, count)).unwrap_err();
    assert!(error.message.ends_with("our card is not in its group"), "{error}");
    assert_eq!(finish(start_spoke(alice, count)).unwrap(), 1);
    assert_eq!(finish(hub).unwrap(), []);
}

#[test]
fn a_party_waits_for_the_coordinator_until_its_timeout() {
    let (hub, [alice]) = star();
    let hasty = SpokeConfig { timeout: Duration::ZERO, ..alice.clone() };
    let error = finish(start_spoke(hasty, count)).unwrap_err();
    assert!(error.message.contains("still waiting for the coordinator hub"), "{error}");

    let (waits, waiting) = std::sync::mpsc::channel();
    let on_waiting = move |why| drop(waits.send(why));
    let alice =
        thread::spawn(|| attend(alice, on_waiting, |_| Ok(()), async |line, ()| count(line).await));
    assert!(waiting.recv().unwrap().ends_with("(nothing listens there)"));
    assert_eq!(coordinate(hub, drop, add).unwrap(), []);
    assert_eq!(finish(alice).unwrap(), 1);
}
