//! However messages are delayed or lost, nothing is opened while an error can still be chosen.

use biprime_session::{ErrorKind, Run};
use biprime_testing::{Message, Schedule, quick_or_full};

use super::*;

#[derive(Clone, Copy)]
enum Way {
    Verified,
    AsCandidates,
    /// As the last, with its settling taken out.
    Unsettled,
}

fn multiply_and_open(simulator: Simulator, threshold: usize, way: Way) -> Run<Vec<BigUint>> {
    simulator.run(async |session| {
        let engine = Engine::start(&session.step("seeds"), Scheme::Verified { threshold }).await?;
        let [field, _] = biprime_math::prime_rings_above(&Nat::power_of_two(128));
        let x = engine.random(&session.step("x"), &field, 1);
        let product = engine.multiply(&session.step("product"), &x, &x).await?;
        let step = session.step("open");
        let opened = match way {
            Way::Verified => vec![engine.open(&step, &product).await?],
            Way::AsCandidates => engine.open_candidates(&step, [&product]).await?.into(),
            Way::Unsettled => {
                engine.publish_unverified(&step, product.pieces(), field.modulus()).await?
            }
        };
        Ok(opened.iter().map(|values| big(&values.get(0))).collect())
    })
}

/// The schedules under which a piece is shown before every product has arrived.
fn races(count: u64, threshold: usize, way: Way) -> Vec<u64> {
    let has_race = |schedule: &Schedule| {
        let (run, trace) =
            schedule.follow(|simulator| multiply_and_open(simulator, threshold, way));
        let outputs = Vec::from_iter(run.results.iter().flatten());
        assert!(outputs.iter().all(|output| *output == outputs[0]), "{}", schedule.seed());
        for error in run.results.iter().filter_map(|result| result.as_ref().err()) {
            assert!(
                trace.has_lost_any() && error.kind == ErrorKind::Absent,
                "{}: {error}",
                schedule.seed()
            );
        }
        let is_product =
            |message: &Message| message.step == "product" || message.step.ends_with("sacrifice");
        trace.overtaking(is_product, |message| message.step.contains("/piece ")).is_some()
    };
    let parties = 2 * threshold + 1;
    let schedules = Schedule::many(count, parties, 8 * parties.pow(2) as u64 / 3);
    schedules.filter(has_race).map(|schedule| schedule.seed()).collect()
}

#[test]
fn no_schedule_gets_past_a_settling() {
    for way in [Way::Verified, Way::AsCandidates] {
        assert_eq!(races(quick_or_full(2500, 10_000), 1, way), []);
        assert_eq!(races(quick_or_full(100, 2000), 2, way), []);
    }
}

#[test]
fn without_the_settling_the_race_is_found() {
    for threshold in [1, 2] {
        assert!(races(100, threshold, Way::Unsettled).len() > 25);
    }
}
