use biprime_keygen::Reshare;
use biprime_math::{Nat, Rng, Seed};
use biprime_session::{Party, Verdict};
use biprime_threshold::{Committee, Partial};

use super::*;

/// The key to hand over: any two of three parties can use it.
fn old_key(paillier: bool) -> Vec<Outcome> {
    let ceremony = Ceremony { paillier, ..small(Scheme::Replicated, Test::MillerRabin) };
    make_key(Simulator::seeded(3, 1), ceremony)
}

/// Whichever message a dealer changes, an honest party ends with a good share or with none.
#[test]
fn a_dealer_that_lies_is_caught() {
    for paillier in [false, true] {
        let old = &old_key(paillier);
        let dealers = [(Party::at(3), Party::at(0)), (Party::at(1), Party::at(2))];
        let reshare = &Reshare {
            old: &old[0].key,
            dealers: &dealers,
            committee: Committee { parties: 3, quorum: 3 },
        };
        for (step, victims) in [
            ("none", 0..0),
            ("possession/powers", 0..4),
            ("possession/proofs", 0..4),
            // Only to a new holder who does not deal.
            ("possession/proofs", 2..3),
            ("blind", 0..4),
            ("parts", 0..4),
            ("parts", 0..1),
            ("values", 2..3),
            ("commitments", 0..4),
        ] {
            let simulator = Simulator::seeded(4, 2).intercept(|envelope| {
                if envelope.from == Party::at(3)
                    && envelope.step == step
                    && victims.contains(&envelope.to.index())
                {
                    envelope.frame.payload[9] ^= 1;
                }
                Verdict::Deliver
            });
            let run = simulator.run(|session| async move {
                let seat = dealers.iter().find(|(dealer, _)| *dealer == session.me());
                let share = seat.map(|(_, holder)| &old[holder.index()].share);
                reshare.run(&session, share).await
            });
            if step == "none" {
                let (keys, shares): (Vec<_>, Vec<_>) = run.outputs().unwrap().into_iter().unzip();
                let shares: Vec<&KeyShare> = shares.iter().flatten().collect();
                assert!(keys[0].is_consistent() && keys[0].recover(&shares[..2]).is_none());
                assert_eq!(keys[0].recover(&shares).unwrap().p, open_key(old).p);
            } else {
                for result in &run.results[..3] {
                    let error = result.as_ref().err();
                    assert!(error.is_some_and(|e| e.suspects.contains(&Party::at(3))), "{step}");
                }
            }
        }
    }
}

/// The dealer tells everyone the same, and its confirmation agrees with what they heard.
#[test]
fn commitments_that_would_make_an_unreadable_record_are_refused() {
    let old = &old_key(false);
    let cheater = Party::at(2);
    let mut confirmation = None;
    let dealers = [Party::at(0), cheater].map(|party| (party, party));
    let reshare = &Reshare { old: &old[0].key, dealers: &dealers, committee: old[0].key.committee };
    let simulator = Simulator::seeded(3, 2).intercept(|envelope| {
        let payload = &mut envelope.frame.payload;
        match (&*envelope.step, envelope.from == cheater) {
            ("commitments", true) => payload.fill(0),
            ("confirm", true) => *payload = confirmation.clone().unwrap(),
            ("confirm", false) => confirmation = Some(payload.clone()),
            _ => {}
        }
        Verdict::Deliver
    });
    let run = simulator.run(|session| async move {
        let me = session.me().index();
        reshare.run(&session, (me != 1).then_some(&old[me].share)).await
    });
    for result in &run.results[..2] {
        let error = result.as_ref().err().unwrap();
        assert!(error.message.contains("unfit") && error.suspects.contains(&cheater), "{error}");
    }
}

/// Whoever fills a quorum of seats beside one honest dealer must get nothing that it deals.
#[test]
fn nothing_is_dealt_to_a_dealer_without_the_share_of_its_seat() {
    for paillier in [false, true] {
        let old = &old_key(paillier);
        let honest = Party::at(0);
        let impostor = Party::at(2);
        let dealers = [0, 1, 2].map(|index| (Party::at(index), Party::at(index)));
        let reshare =
            &Reshare { old: &old[0].key, dealers: &dealers, committee: old[0].key.committee };
        // The cheater has one true share, and uses it in two seats.
        let borrowed = &KeyShare { party: impostor, value: old[1].share.value.clone() };
        let mut sent = Vec::new();
        let simulator = Simulator::seeded(3, 2).intercept(|envelope| {
            sent.extend((envelope.from == honest).then(|| envelope.step.to_string()));
            Verdict::Deliver
        });
        let run = simulator.run(|session| async move {
            let me = session.me();
            let share = if me == impostor { borrowed } else { &old[me.index()].share };
            reshare.run(&session, Some(share)).await
        });
        let error = run.results[0].as_ref().err().unwrap();
        assert!(
            error.message.contains("does not prove") && error.suspects == [impostor],
            "{error}"
        );
        assert!(!sent.is_empty() && sent.iter().all(|step| step.starts_with("possession/")));
    }
}

/// The impostor holds no share, and passes on what it has heard in an earlier session.
#[test]
fn a_proof_of_a_share_holds_for_one_session() {
    let old = &old_key(false);
    let dealers = [0, 1].map(|index| (Party::at(index), Party::at(index)));
    let committee = Committee { parties: 2, quorum: 2 };
    let reshare = &Reshare { old: &old[0].key, dealers: &dealers, committee };
    let mut heard = std::collections::HashMap::new();
    let errors = [2, 3].map(|seed| {
        let simulator = Simulator::seeded(2, seed).intercept(|envelope| {
            if envelope.from == Party::at(1) && envelope.step.starts_with("possession/") {
                let payload = &mut envelope.frame.payload;
                *payload =
                    heard.entry(envelope.step.to_string()).or_insert(payload.clone()).clone();
            }
            Verdict::Deliver
        });
        let run = simulator.run(|session| async move {
            reshare.run(&session, Some(&old[session.me().index()].share)).await
        });
        run.outputs().err().map(|error| error.message.contains("does not prove"))
    });
    assert_eq!(errors, [None, Some(true)]);
}

/// Anyone in the session can combine the partials, so their result must be one that all know.
#[test]
fn the_proving_partials_are_for_a_known_result_that_the_session_gives() {
    for paillier in [false, true] {
        let old = &old_key(paillier);
        let key = &old[0].key;
        let dealers = [0, 1].map(|index| (Party::at(index), Party::at(index)));
        let reshare = &Reshare { old: key, dealers: &dealers, committee: key.committee };
        let mut partials = Vec::new();
        let simulator = Simulator::seeded(3, 2).intercept(|envelope| {
            if envelope.step == "possession/powers" && envelope.to == Party::at(2) {
                let bytes: Vec<u8> = envelope.frame.payload.iter().rev().copied().collect();
                partials.push(Partial { party: envelope.from, value: Nat::from_be_bytes(&bytes) });
            }
            Verdict::Deliver
        });
        let run = simulator.run(|session| async move {
            let me = session.me().index();
            reshare.run(&session, (me < 2).then_some(&old[me].share)).await?;
            let hash = session.step("possession").step("input").hasher().finalize();
            Ok(key.public.random_unit(&mut Rng::new(Seed::from_bytes(hash.into()))))
        });
        let w = run.outputs().unwrap().remove(0);
        let (x, known) = match paillier {
            true => (key.ring().pow_vartime(&w, &key.public.modulus), Nat::from(0)),
            false => (key.public.apply(&w), w),
        };
        assert!(key.combine(&x, &partials) == Some(known));
    }
}
