use std::sync::mpsc::channel;

use biprime_session::{Error, ErrorKind};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::*;
use crate::star::hub::{BUDGET, Event};
use crate::star::link::{ACCEPTED, MESSAGE};
use crate::{dialling, tls, wire};

const SHORT: Duration = Duration::from_secs(1);

#[test]
fn large_messages_and_replies_arrive_round_after_round() {
    const LENGTH: usize = 8 << 20;
    let (hub, spokes) = star::<4>();
    let (hub, _) = start_hub(hub, async |lines| {
        let parties: Vec<Party> = Party::first(4).collect();
        for _ in 0..3 {
            let sum = Mutex::new(0);
            let take = |_, message: &[u8]| *lock(&sum) += message[LENGTH - 1];
            assert_eq!(lines.gather("sum", &parties, LENGTH, &take).await?, []);
            lines.reply(&parties, vec![*lock(&sum); LENGTH].into());
        }
        Ok(())
    });
    let play = async |mut line: TlsUplink| {
        let mut value = 1;
        for _ in 0..3 {
            value = line.exchange(vec![value; LENGTH]).await?[LENGTH - 1];
        }
        Ok(value)
    };
    assert_eq!(spokes.map(|config| start_spoke(config, play)).map(|p| finish(p).unwrap()), [64; 4]);
    finish(hub).unwrap();
}

#[test]
fn each_absent_party_is_named_while_the_others_go_on() {
    let (hub, [honest, killed, late, wrong, stopping]) = star();
    let (hub, _) = start_hub(HubConfig { timeout: SHORT, ..hub }, add);
    let (release, stuck) = channel::<()>();
    let honest = start_spoke(honest, count);
    by_hand(killed, async |link| drop(link));
    let late = start_spoke(late, async move |line| {
        _ = stuck.recv();
        count(line).await
    });
    let wrong = start_spoke(wrong, async |mut line| line.exchange(vec![1, 2]).await);
    start_spoke(stopping, async |_| Err::<(), _>(Error::new(ErrorKind::Unable, [], "disk full")));

    let causes = [
        "its connection was lost",
        "it is connected, but sent no message in 1s",
        "it sent 2 bytes instead of 1",
        "it stopped and reports: disk full",
    ];
    let absent = finish(hub).unwrap();
    assert_eq!(absent.len(), 4);
    for ((party, cause), (index, wanted)) in absent.iter().zip((1..).zip(causes)) {
        assert!(party.index() == index && cause.starts_with(wanted), "{absent:?}");
    }
    assert_eq!(finish(honest).unwrap(), 1);
    drop(release);
    for (error, index) in [(finish(late).unwrap_err(), 2), (finish(wrong).unwrap_err(), 3)] {
        assert_eq!((error.kind, &error.suspects), (ErrorKind::Absent, &vec![Party::at(index)]));
        assert!(error.message.ends_with(causes[index - 1]), "{error}");
    }
}

#[test]
fn a_coordinator_may_compute_for_long_and_its_failure_reaches_all() {
    let (hub, [alice]) = star();
    let (hub, _) = start_hub(hub, async |_| {
        thread::sleep(SHORT * 3 / 2);
        Err::<(), _>(Error::new(ErrorKind::Cheated, Party::first(200), "bad proofs"))
    });
    let error = finish(start_spoke(SpokeConfig { timeout: SHORT, ..alice }, count)).unwrap_err();
    assert_eq!((error.kind, error.suspects.len()), (ErrorKind::Cheated, 200), "{error}");
    assert!(error.message.ends_with("reports: bad proofs"), "{error}");
    finish(hub).unwrap_err();
}

#[test]
fn a_coordinator_that_is_gone_is_named() {
    let (hub, [alice]) = star();
    let (has_started, started) = channel();
    let (hub, _) = start_hub::<()>(hub, async move |_| {
        started.recv().unwrap();
        panic!("the coordinator dies")
    });
    let alice = start_spoke(alice, async move |line| {
        has_started.send(()).unwrap();
        count(line).await
    });
    let error = finish(alice).unwrap_err();
    assert!(error.message.ends_with("is gone: its connection was lost"), "{error}");
    hub.join().unwrap_err();
}

#[test]
fn an_interrupted_party_stops_waiting_for_its_reply() {
    let (hub, [alice]) = star();
    let interrupt = alice.interrupt.clone();
    let (hub, _) = start_hub(hub, async move |lines| {
        lines.gather("first", &[Party::at(0)], 1, &|_, _| interrupt.raise()).await?;
        add(lines).await
    });
    assert_eq!(finish(start_spoke(alice, count)).unwrap_err().kind, ErrorKind::Interrupted);
    assert_eq!(finish(hub).unwrap()[0].1, "it stopped and reports: interrupted");
}

#[test]
fn a_message_waits_for_the_budget_and_is_not_blamed_for_that() {
    let (hub, [alice, bob]) = star();
    let (has_budget, budget) = channel();
    let hub = HubConfig { timeout: SHORT, least_rate: 0, ..hub };
    let (hub, _) = start_hub(hub, async move |lines| {
        let hub = lines.hub.clone();
        hub.budget.forget_permits(BUDGET - 64);
        has_budget.send(hub.budget.clone()).unwrap();
        let take = |party, _: &[u8]| {
            assert!(party == Party::at(0) && lock(&hub.seats).connections[1].is_err());
        };
        lines.gather("only", &[Party::at(0), Party::at(1)], 64, &take).await
    });
    trickle(bob);
    start_spoke(alice, async move |mut line| {
        let budget = budget.recv().unwrap();
        while budget.available_permits() > 0 {
            thread::sleep(Duration::from_millis(5));
        }
        line.exchange(vec![0; 64]).await
    });
    assert_eq!(finish(hub).unwrap(), [(Party::at(1), "its message took more than 1s".into())]);
}

/// Begins a message of 64 bytes, and never finishes it.
fn trickle(party: SpokeConfig) {
    thread::spawn(move || {
        block_on(async {
            let greet = |pipe, _| tls::connect(pipe, &party.key, party.coordinator.key, tls::STAR);
            let mut stream = dialling::call(&party.coordinator.address, greet).await?;
            stream.read_u8().await?;
            stream
                .write_all(&[wire::header(ACCEPTED, 0)?, wire::header(MESSAGE, 64)?].concat())
                .await?;
            for _ in 0..60 {
                stream.write_u8(0).await?;
                tokio::time::sleep(SHORT / 5).await;
            }
            std::io::Result::Ok(())
        })
    });
}

/// A prompt cheater starts the lag timer. Slow ones then hold the budget in turns for longer than that
/// allows, while the honest party waits behind them.
#[test]
fn slow_senders_cannot_get_an_honest_party_dropped() {
    let (hub, [prompt, honest, slow @ ..]) = star::<6>();
    let (has_begun, begun) = channel();
    let hub = HubConfig { timeout: SHORT, least_rate: 0, ..hub };
    let (hub, _) = start_hub(hub, async move |lines| {
        lines.hub.budget.forget_permits(BUDGET - 64);
        // The slow ones get in line first. The prompt one's message has just been read.
        let hub = lines.hub.clone();
        let parties = Vec::from_iter(Party::first(6));
        let release = hub.budget.clone().acquire_many_owned(64).await.unwrap();
        thread::spawn(move || {
            thread::sleep(SHORT / 4);
            has_begun.send(()).unwrap();
            thread::sleep(SHORT / 4);
            drop(release);
        });
        hub.report(Event::Message(parties[0], vec![0; 64], free_permit()));
        lines.gather("only", &parties, 64, &|_, _| {}).await
    });
    start_spoke(prompt, async |mut line| line.exchange(vec![0; 64]).await);
    slow.into_iter().for_each(trickle);
    start_spoke(honest, async move |mut line| {
        begun.recv().unwrap();
        line.exchange(vec![0; 64]).await
    });
    let absent = finish(hub).unwrap();
    assert_eq!(
        Vec::from_iter(absent.iter().map(|(party, _)| party.index())),
        [2, 3, 4, 5],
        "{absent:?}"
    );
}

fn free_permit() -> OwnedSemaphorePermit {
    Arc::new(Semaphore::new(1)).try_acquire_owned().unwrap()
}

#[test]
fn a_party_that_does_not_read_is_dropped() {
    let (hub, [alice]) = star();
    let (hub, _) = start_hub(HubConfig { timeout: SHORT, ..hub }, async |lines| {
        lines.reply(&[Party::at(0)], vec![0; 32 << 20].into());
        add(lines).await
    });
    by_hand(alice, async |link| {
        link.outbox.send(MESSAGE, [1]);
        link.outbox.ended().await;
    });
    assert!(finish(hub).unwrap()[0].1.ends_with("it does not read"));
}

#[test]
fn a_party_that_reads_just_fast_enough_is_dropped() {
    let (hub, [alice, bob]) = star();
    let hub = HubConfig { timeout: SHORT, least_rate: 1 << 30, ..hub };
    let (hub, _) = start_hub(hub, async |lines| {
        lines.reply(&[Party::at(1)], vec![0; 32 << 20].into());
        lines.gather("step", &[Party::at(0), Party::at(1)], 1, &|_, _| {}).await
    });
    start_spoke(alice, async |mut line| line.exchange(vec![0]).await);
    by_hand(bob, async |mut link| {
        link.header().await.ok();
        while link.body(128 << 10).await.is_ok() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });
    assert_eq!(finish(hub).unwrap(), [(Party::at(1), "it lags far behind the others".into())]);
}

#[test]
fn one_prompt_party_does_not_set_the_pace_of_a_round() {
    let (hub, [alice, bob, carol]) = star();
    let hub = HubConfig { timeout: SHORT, least_rate: 1 << 30, ..hub };
    const REPLY: usize = 32 << 20;
    let (hub, _) = start_hub(hub, async |lines| {
        let all = Vec::from_iter(Party::first(3));
        lines.reply(&all[1..], vec![0; REPLY].into());
        lines.gather("step", &all, 1, &|_, _| {}).await
    });
    start_spoke(alice, async |mut line| line.exchange(vec![0]).await);
    for slow in [bob, carol] {
        by_hand(slow, async |mut link| {
            while link.header().await.is_ok_and(|(_, length)| length != REPLY) {}
            for _ in 0..256 {
                link.body(REPLY / 256).await.ok();
                tokio::time::sleep(SHORT / 64).await;
            }
            link.outbox.send(MESSAGE, [1]);
            link.outbox.ended().await;
        });
    }
    assert_eq!(finish(hub).unwrap(), []);
}

#[test]
fn hundreds_of_parties_join_at_once() {
    let (hub, spokes) = star::<1>();
    let members = (0..200).map(|index| Member {
        name: name(index),
        address: String::new(),
        key: key(index as u64).verifying_key(),
    });
    let parties: Vec<Party> = Party::first(200).collect();
    let hub = HubConfig { members: members.collect(), least: 200, least_rate: 0, ..hub };
    let (hub, _) = start_hub(hub, async move |lines| {
        let absent = lines.gather("all", &parties, 1 << 14, &|_, _| {}).await?;
        lines.reply(&parties, vec![7; 1 << 14].into());
        Ok(absent)
    });
    let message: Arc<[u8]> = vec![0; 1 << 14].into();
    let play = async |index| {
        let config = SpokeConfig { key: key(index), ..spokes[0].clone() };
        let (mut link, ()) = spoke::join(&config, GREETING, drop, |_| Ok(())).await.unwrap();
        link.outbox.send(MESSAGE, message.clone());
        assert_eq!(link.read(&[MESSAGE], 1 << 14).await.unwrap().1[0], 7);
    };
    block_on(futures_util::future::join_all((0..200).map(play)));
    assert_eq!(finish(hub).unwrap(), []);
}
