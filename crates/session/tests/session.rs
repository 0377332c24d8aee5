//! Sessions in the simulator.

#![allow(clippy::unwrap_used)]

use biprime_math::{Nat, Vector};
use biprime_session::star::{Broadcasts, Hub, Spoke, Star};
use biprime_session::{ErrorKind, Numbers, Party, Result, Session, Simulator, Verdict};
use futures_util::future::try_join;

async fn gather_draws(session: Session) -> Result<Vec<[u8; 8]>> {
    let all = session.step("draw").exchange(session.rng().word().to_le_bytes(), ()).await?;
    session.step("confirm").confirm_broadcasts().await?;
    Ok(all)
}

#[test]
fn a_seed_repeats_a_run_and_parties_draw_apart() {
    let run = |seed| Simulator::seeded(3, seed).run(gather_draws).outputs().unwrap();
    let outputs = run(1);
    assert_eq!(outputs, run(1));
    assert_ne!(outputs, run(2));
    assert!(outputs.iter().all(|draws| *draws == outputs[0]));
    assert!(outputs[0][0] != outputs[0][1] && outputs[0][1] != outputs[0][2]);

    let unseeded = || Simulator::new(2).unwrap().run(gather_draws).outputs().unwrap();
    assert_ne!(unseeded(), unseeded());
}

#[test]
fn rounds_and_bytes_are_counted_and_parallel_steps_share_rounds() {
    let run = Simulator::seeded(4, 0).run(|session| async move {
        try_join(session.step("left").barrier(), session.step("right").barrier()).await?;
        session.step("last").exchange([7u8; 100], ()).await
    });
    assert_eq!(run.traffic.rounds, 2);
    assert_eq!(run.traffic.bytes_sent, 3 * (24 + 24 + 124));
}

#[test]
fn a_deadlock_says_who_waits_for_whom() {
    let run = Simulator::seeded(2, 0).run(|session| async move {
        let other = session.others().next().unwrap();
        session.step("outer").step("inner").receive::<[u8; 1]>(other, ()).await
    });
    assert_eq!(
        run.outputs().unwrap_err().to_string(),
        "deadlock: party 1 waits for party 2 at step 'outer/inner'; \
         party 2 waits for party 1 at step 'outer/inner'"
    );
}

#[test]
fn a_malformed_message_blames_its_sender() {
    for (numbers, fault) in [(&[1, 2, 3][..], "wrong length"), (&[1, 10], "out of range")] {
        let run = Simulator::seeded(2, 0).run(|session| async move {
            if session.me() == Party::at(1) {
                let numbers: Vec<Nat> = numbers.iter().copied().map(Nat::from).collect();
                session.send(Party::at(0), &Vector::from_nats(1, &numbers));
                return session.step("never").barrier().await;
            }
            let shape = Numbers { len: 2, below: &Nat::from(10) };
            session.receive::<Vector>(Party::at(1), shape).await.map(drop)
        });
        let [own, heard] = [0, 1].map(|index| run.results[index].clone().unwrap_err());
        assert_eq!((own.kind, &own.suspects[..]), (ErrorKind::Cheated, &[Party::at(1)][..]));
        assert!(own.message.contains(fault), "{own}");
        assert!(heard.message.starts_with("party 1 stopped and reports: party 2 broke"), "{heard}");
    }
}

#[test]
fn a_broadcast_that_differs_is_caught_by_all() {
    let run = Simulator::seeded(3, 0)
        .intercept(|envelope| {
            if (envelope.from.number(), envelope.to.number(), &*envelope.step) == (3, 1, "draw") {
                envelope.frame.payload[0] ^= 1;
            }
            Verdict::Deliver
        })
        .run(gather_draws);
    for result in &run.results[..2] {
        assert!(result.as_ref().unwrap_err().suspects.contains(&Party::at(2)));
    }
}

#[test]
fn nobody_passes_a_barrier_before_all_have_reached_it() {
    let run = Simulator::seeded(3, 0)
        .intercept(
            |envelope| if envelope.from.number() == 3 { Verdict::Hold } else { Verdict::Deliver },
        )
        .run(|session| async move { session.barrier().await });
    for result in &run.results[..2] {
        assert_eq!(result.as_ref().unwrap_err().suspects, [Party::at(2)]);
    }
}

#[test]
fn a_common_seed_gives_the_same_stream_within_a_step_only() {
    let run = Simulator::seeded(3, 0).run(|session| async move {
        let seed =
            session.step("seed").agree_on_seed(&session.parties().collect::<Vec<_>>()).await?;
        Ok(["a", "b"].map(|name| session.step(name).shared_rng(&seed).word()))
    });
    let draws = run.outputs().unwrap();
    assert!(draws[0] == draws[1] && draws[1] == draws[2] && draws[0][0] != draws[0][1]);
}

#[test]
#[should_panic(expected = "step 'mask' uses a stream twice")]
fn a_stream_cannot_be_taken_twice() {
    Simulator::seeded(1, 0)
        .run(|session| async move { Ok([(); 2].map(|()| session.step("mask").rng().word())) });
}

#[test]
fn forgotten_randomness_is_not_drawn_again() {
    let run = Simulator::seeded(1, 0).run(|session| async move {
        let before = session.rng().word();
        session.forget_randomness();
        Ok(before != session.rng().word())
    });
    assert_eq!(run.outputs().unwrap(), [true]);
}

/// The coins after two rounds, in the first of which the second party sends `byte`.
fn coins_of_star(byte: u8) -> Vec<[u8; 32]> {
    let run = Simulator::seeded(3, 1).run(async |session| {
        let star = Broadcasts::new(&session, 2);
        let send = async {
            let Some(mut spoke) = star.spoke() else { return Ok(()) };
            spoke.round("first", vec![byte * session.me().index() as u8]).await?;
            spoke.round("second", vec![0]).await.map(drop)
        };
        let coordinate = async {
            let mut hub = star.hub();
            for step in ["first", "second"] {
                hub.collect(step, 1, &|_, _| Ok(())).await?;
                hub.announce(Vec::new())?;
            }
            Ok(*hub.coins().as_bytes())
        };
        Ok(try_join(send, coordinate).await?.1)
    });
    run.outputs().expect("all are honest")
}

#[test]
fn by_broadcast_all_have_the_same_coins_and_those_depend_on_every_message() {
    let first = coins_of_star(0);
    assert_eq!(first, [first[0]; 3]);
    assert_ne!(first[0], coins_of_star(1)[0]);
}

fn toss(simulator: Simulator) -> Vec<Result<[u8; 32]>> {
    simulator.run(async |session| Ok(*session.toss().await?.as_bytes())).results
}

#[test]
fn tossed_coins_are_common_and_depend_on_every_party() {
    let honest = toss(Simulator::seeded(3, 1)).remove(0).unwrap();
    for party in Party::first(3) {
        let run = Simulator::seeded(3, 1).run(async |session| {
            if session.me() == party {
                session.forget_randomness();
            }
            Ok(*session.toss().await?.as_bytes())
        });
        let coins = run.outputs().unwrap();
        assert!(coins[0] != honest && coins.iter().all(|others| *others == coins[0]));
    }
}

#[test]
fn no_party_can_change_its_part_of_a_toss_or_see_another_first() {
    for step in ["commit", "salt", "open"] {
        let results = toss(Simulator::seeded(2, 1).intercept(|envelope| {
            if envelope.from == Party::at(1) && envelope.step == step {
                envelope.frame.payload[0] ^= 1;
            }
            Verdict::Deliver
        }));
        assert!(results[0].as_ref().is_err_and(|error| error.suspects == [Party::at(1)]), "{step}");
    }
    toss(Simulator::seeded(2, 1).intercept(|envelope| {
        let is_late = envelope.from == Party::at(1);
        assert!(is_late || envelope.step == "commit", "it opens before the other has committed");
        if is_late { Verdict::Hold } else { Verdict::Deliver }
    }));
}

#[test]
fn no_party_can_copy_anothers_part_of_a_toss() {
    let mut first_partys = std::collections::HashMap::new();
    let results = toss(Simulator::seeded(2, 1).intercept(|envelope| {
        let payload = &mut *envelope.frame.payload;
        *payload = first_partys.entry(envelope.step.clone()).or_insert(payload.clone()).clone();
        Verdict::Deliver
    }));
    assert!(results[0].as_ref().is_err_and(|error| error.message.contains("committed to")));
}
