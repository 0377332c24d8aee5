use biprime_keygen::Reshare;
use biprime_session::{Party, Verdict};
use biprime_threshold::Committee;

use super::*;

/// Whichever message a dealer changes, an honest party ends with a good share or with none.
#[test]
fn a_dealer_that_lies_is_caught() {
    for paillier in [false, true] {
        let old = &make_key(
            Simulator::seeded(3, 1),
            Ceremony { bits: 512, scheme: Scheme::Replicated, test: TESTS[0], paillier },
        );
        let dealers = [(Party::at(3), Party::at(0)), (Party::at(1), Party::at(2))];
        let reshare = &Reshare {
            old: &old[0].key,
            dealers: &dealers,
            committee: Committee { parties: 3, quorum: 3 },
        };
        for (step, victims) in [
            ("none", 0..0),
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
                let share = dealers
                    .iter()
                    .find(|(dealer, _)| *dealer == session.me())
                    .map(|(_, holder)| &old[holder.index()].share);
                reshare.run(&session, share).await
            });
            if step == "none" {
                let (keys, shares): (Vec<_>, Vec<_>) = run.outputs().unwrap().into_iter().unzip();
                let shares: Vec<&KeyShare> = shares.iter().flatten().collect();
                assert!(keys[0].is_consistent() && keys[0].recover(&shares[..2]).is_none());
                assert_eq!(keys[0].recover(&shares).unwrap().p, open_key(old).p);
            } else {
                assert!(
                    run.results[..3]
                        .iter()
                        .all(|r| r.as_ref().is_err_and(|e| e.suspects.contains(&Party::at(3)))),
                    "{step}"
                );
            }
        }
    }
}

/// The dealer tells everyone the same, and its confirmation agrees with what they heard.
#[test]
fn commitments_that_would_make_an_unreadable_record_are_refused() {
    let old = &make_key(
        Simulator::seeded(3, 1),
        Ceremony { bits: 512, scheme: Scheme::Replicated, test: TESTS[0], paillier: false },
    );
    let (cheater, mut confirmation) = (Party::at(2), None);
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
