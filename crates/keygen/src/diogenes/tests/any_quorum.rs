//! A key by broadcast, in which all holders but the first collude.

use std::collections::BTreeSet;

use biprime_lattice::Runs;
use biprime_math::{Nat, Seed};
use biprime_session::star::Broadcasts;
use biprime_session::{Error, ErrorKind, Party, Result, Session, Simulator, Verdict};

use super::thinned;
use super::world::{Change, Lying};
use crate::diogenes::any_quorum::run_batch;
use crate::{AnyQuorum, PUBLIC_EXPONENT};

const RSA: AnyQuorum = AnyQuorum { bits: 512, quorum: 3, paillier: false };
const PAILLIER: AnyQuorum = AnyQuorum { paillier: true, ..RSA };

/// The last holder. The fourth party holds nothing.
const LIAR: Party = Party::at(2);

/// A holder that checks nobody, and whose messages are changed. Returns its last batch and that seed.
pub async fn collude(
    ceremony: AnyQuorum,
    session: &Session,
    change: &Change<'_>,
) -> Result<(Broadcasts, Seed)> {
    let plan = ceremony.plan();
    for number in 1.. {
        let session = session.step(format!("batch {number}"));
        let seed = session.rng().seed();
        let star = Broadcasts::new(&session, ceremony.quorum);
        let mut spoke = star.spoke().unwrap();
        let (found, _) =
            run_batch(&star, Some(Lying(&mut spoke, change)), &plan, &seed, &drop).await?;
        for done in (0..ceremony.quorum).step_by(2) {
            session.step("checked").step(done).barrier().await?;
        }
        if found.winner.is_some() {
            return Ok((star, seed));
        }
    }
    unreachable!("the batches have no end")
}

/// Both honest parties name the liar alone, for `cause`, before they send anything of the dealing.
#[track_caller]
fn expect_named(ceremony: AnyQuorum, liar: Party, change: &Change, cause: &str) {
    let [accomplice, honest] = [2, 1].map(|ahead| (liar.index() + ahead) % 3);
    let simulator = Simulator::seeded(4, 1).intercept(|envelope| {
        assert!(envelope.step.starts_with("batch"), "{} is sent", envelope.step);
        Verdict::Deliver
    });
    let run = simulator.run(async |session| match session.me().index() {
        me if me == accomplice => collude(ceremony, &session, &|_, _| {}).await.map(drop),
        me if me == liar.index() => collude(ceremony, &session, change).await.map(drop),
        _ => ceremony.run(&session, &|_| Ok(()), &drop).await.map(drop),
    });
    let errors = [honest, 3].map(|honest| run.results[honest].clone().unwrap_err());
    let is_own = |error: &&Error| !error.message.contains("reports");
    assert!(
        errors
            .iter()
            .all(|error| error.kind == ErrorKind::Cheated && error.suspects.contains(&liar))
    );
    assert!(errors.iter().filter(is_own).count() > 0, "{errors:?}");
    for error in errors.iter().filter(is_own) {
        assert!(
            error.suspects == [liar] && error.message.contains(cause),
            "{error}, and not {cause}"
        );
    }
}

fn flip(step: &'static str, place: usize) -> Box<Change<'static>> {
    Box::new(move |name, message| {
        if name == step {
            message[place] ^= 1;
        }
    })
}

/// Adds `excess` to the first number in each bucket of the key's product, in its round `round`.
fn inflate(ceremony: AnyQuorum, round: usize, excess: Nat) -> Box<Change<'static>> {
    let plan = ceremony.plan();
    Box::new(move |name, message| {
        let multiplication = plan.products[1].multiplication();
        if name == multiplication.steps[round] {
            let runs = if round == 0 { multiplication.masked() } else { multiplication.shares() };
            let mut numbers = runs.decode(message).unwrap();
            for (run, numbers) in runs.0.iter().zip(&mut numbers) {
                let mut first = numbers.slice(0..1);
                run.ring.add(&mut first, &run.ring.repeat(&excess, 1));
                numbers.row_mut(0).copy_from_slice(first.row(0));
            }
            *message = Runs::encode(&numbers);
        }
    })
}

/// With a multiple of e in λ, the key is still right, and γ shows the top of φ.
#[test]
fn an_oversized_piece_is_caught_before_anything_is_dealt() {
    let multiple_of_e = |bits| &Nat::power_of_two(bits) * PUBLIC_EXPONENT;
    let mask_bits = RSA.plan().products[1].mask_bits;
    for (ceremony, round, excess) in [
        (RSA, 0, multiple_of_e(100)),
        (RSA, 1, multiple_of_e(mask_bits)),
        (PAILLIER, 0, Nat::power_of_two(600)),
    ] {
        expect_named(
            ceremony,
            LIAR,
            &*inflate(ceremony, round, excess),
            "do not give its messages",
        );
    }
}

#[test]
fn each_kind_of_lie_names_its_holder() {
    let spoil = |step: &str, message: &mut Vec<u8>| {
        if step == "filter" {
            message.chunks_mut(64).for_each(|power| power[0] ^= 1);
        }
    };
    let shorten = |step: &str, message: &mut Vec<u8>| {
        message.truncate(if step == "key" { 8 } else { usize::MAX })
    };
    let lies = [
        (&spoil as &Change, "not those of the seed that it opened"),
        (&*flip("commit", 0), "not the one that it committed to"),
        (&*flip("proof", 1 << 20), "its proof"),
        (&shorten, "wrong length"),
        (&*flip("gcd", 0), "do not give its messages"),
    ];
    // The holders are checked in turns, so each of them lies.
    for ((change, cause), liar) in lies.into_iter().zip((0..3).map(Party::at).cycle()) {
        expect_named(RSA, liar, change, cause);
    }
}

/// The kinds of message that the parties send, and who sends each.
fn kinds() -> BTreeSet<(String, Party)> {
    let mut kinds = BTreeSet::new();
    let simulator = Simulator::seeded(4, 1).intercept(|envelope| {
        kinds.insert((envelope.step.replace(|c: char| c.is_ascii_digit(), ""), envelope.from));
        Verdict::Deliver
    });
    simulator.run(async |session| RSA.run(&session, &|_| Ok(()), &drop).await).outputs().unwrap();
    kinds
}

/// That is equivocation where the message is a broadcast.
#[test]
fn a_message_that_is_spoilt_for_one_party_stops_it_or_leaves_one_good_key() {
    let kinds = kinds();
    assert!(kinds.len() > 120, "{}", kinds.len());
    for (kind, cheater) in thinned(11, kinds) {
        let mut is_done = false;
        let simulator = Simulator::seeded(4, 1).intercept(|envelope| {
            let step = envelope.step.replace(|c: char| c.is_ascii_digit(), "");
            if !is_done && envelope.from == cheater && step == kind {
                is_done = true;
                match envelope.frame.payload.first_mut() {
                    Some(byte) => *byte ^= 1,
                    None => envelope.frame.payload.push(0),
                }
            }
            Verdict::Deliver
        });
        let run = simulator.run(async |session| RSA.run(&session, &|_| Ok(()), &drop).await);
        let honest = Party::first(4).zip(run.results).filter(|(party, _)| *party != cheater);
        let mut outcomes = Vec::new();
        for (_, result) in honest {
            match result {
                Ok(outcome) => outcomes.push(outcome),
                Err(error) => assert!(error.suspects.contains(&cheater), "{kind}: {error}"),
            }
        }
        assert!(!kind.starts_with("batch") || outcomes.is_empty(), "{kind} went unnoticed");
        assert!(
            outcomes.iter().all(|one| one.key == outcomes[0].key && one.key.matches(&one.share))
        );
    }
}

#[test]
fn nothing_is_sent_beyond_the_allowance() {
    let simulator =
        Simulator::seeded(3, 1).intercept(|envelope| panic!("{} is sent", envelope.step));
    let refuse = |_| Err(Error::new(ErrorKind::Unable, [], "no more"));
    let run = simulator.run(async |session| RSA.run(&session, &refuse, &drop).await);
    assert_eq!(run.outputs().unwrap_err().message, "no more");
}
