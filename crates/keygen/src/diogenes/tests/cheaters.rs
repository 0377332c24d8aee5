//! Whole ceremonies with a party or a coordinator that cheats.

use biprime_lattice::{Message, Planes, Publics, Secret, Sum};
use biprime_math::{Seed, Vector, Wiped};
use biprime_session::star::{Fault, Receipt};
use biprime_session::{Error, ErrorKind, Party};

use super::thinned;
use super::world::{Change, Ended, Lies, World, open};

const LIAR: Party = Party::at(1);

/// Changes the lowest bit of the number at `place`, counted in bytes, in the message of `step`.
fn flip(step: &'static str, place: usize) -> Box<Change<'static>> {
    Box::new(move |name, message| {
        if name == step {
            message[place] ^= 1;
        }
    })
}

/// Adds noise of 2^20 to the party's `product`. That still decrypts, so the batch can be won.
fn loud(world: &World) -> Box<Change<'static>> {
    let lattice = world.ceremony.lattice;
    let noise = Publics::new(lattice, Seed::for_tests(0)).messages(&[Message::Key], |secret| {
        let extra = if secret == Secret::KeyError { 1 << 20 } else { 0 };
        Planes::single(Wiped::from_fn(lattice.degree(), |_| secret.offset() + extra), 1 << 21)
    });
    Box::new(move |step, message| {
        if step == "product" {
            let sum = Sum::new(lattice, 1);
            sum.add(message).and_then(|()| sum.add(&noise)).unwrap();
            *message = sum.to_bytes();
        }
    })
}

/// The one who lied is dropped as a cheater, and the audit says the same. Returns the cause.
fn expect_named(world: &World, change: &Change) -> String {
    let ended = world.with(Lies { party: Some((LIAR, change)), ..Lies::default() });
    let [dropped] = &ended.dropped[..] else { panic!("{:?}", ended.dropped) };
    assert_eq!((dropped.party, dropped.fault), (LIAR, Fault::Cheated), "{}", dropped.cause);
    let audited = world.audit(&ended.transcript).unwrap_err();
    let at_party = ended.parties[0].as_ref().unwrap_err().clone();
    for error in [audited, ended.coordinator.unwrap_err(), at_party] {
        assert_eq!((error.kind, &error.suspects[..]), (ErrorKind::Cheated, &[LIAR][..]));
        assert!(error.message.contains("p2 was dropped"), "{error}");
    }
    dropped.cause.clone()
}

#[test]
fn each_lie_in_a_batch_with_a_biprime_is_named() {
    let world = World::active(2, 1);
    let polynomial = world.ceremony.lattice.polynomial_bytes();
    let row = 7 * 2048;
    let modulus = world.with(Lies::default()).expect_biprime(512).value.clone();
    let negated = |step: &str, message: &mut Vec<u8>| {
        if step == "jacobi" {
            let power = Vector::from_le_bytes(8, &message[..64]).unwrap().get(0);
            let negative = modulus.checked_sub(&power).unwrap().resized(8);
            message[..64].copy_from_slice(&Vector::repeat(&negative, 1).to_le_bytes());
        }
    };
    let last_share = polynomial + 16 * (world.plan().runs.0[0].len - 1);
    let lies = [
        (&*loud(&world), "do not give its messages"),
        // Modulo a prime of P, a wrong decryption share spoils one slot. Else it spoils them all.
        (&*flip("decryption", 12 * row), "do not give its messages"),
        (&*flip("decryption", row), "not those of the seed"),
        (&*flip("decryption", last_share), "losing candidate"),
        (&*flip("commit", 40), "other seeds than it committed to"),
        (&*flip("factors", 0), "losing candidate"),
        (&*flip("moduli", 0), "losing candidate"),
        (&*flip("filter", 64), "losing candidate"),
        // The test allows either sign, and a wrong gcd is still a unit.
        (&negated, "powers that are not those of its share"),
        (&*flip("gcd factors", 0), "do not give its messages"),
        (&*flip("gcd", 0), "do not give its messages"),
        (&*flip("proof", 0), "other seeds than it committed to"),
        (&*flip("proof", 1 << 20), "its proof"),
    ];
    for (change, cause) in thinned(2, lies) {
        let found = expect_named(&world, change);
        assert!(found.contains(cause), "{found}, and not {cause}");
    }
}

#[test]
fn a_saboteur_is_named_though_no_biprime_is_found() {
    let losing = World::active(2, 2);
    let winning = World::active(2, 1);
    let spoil = |step: &str, message: &mut Vec<u8>| {
        if step == "filter" {
            message.chunks_mut(64).for_each(|power| power[0] ^= 1);
        }
    };
    for (world, change) in [
        (&losing, &*loud(&losing)),
        (&losing, &*flip("commit", 40)),
        (&losing, &*flip("factors", 0)),
        (&losing, &*flip("open", 0)),
        (&winning, &*flip("product", 0)),
        (&winning, &spoil),
        (&winning, &*flip("jacobi", 0)),
    ] {
        assert!(expect_named(world, change).contains("not those of the seed that it opened"));
    }
}

#[test]
fn workers_name_a_liar_as_the_coordinator_would() {
    for batches in [1, 2] {
        let world = World { shards: Some(2), ..World::active(2, batches) };
        assert!(expect_named(&world, &*loud(&world)).contains("its opening or its proof is false"));
    }
}

#[test]
fn the_rest_go_on_without_a_cheater_and_a_silent_party() {
    let world = World::active(4, 1);
    let silence = |party: Party, round, message: &mut Vec<u8>| {
        message.truncate(if (party.index(), round) == (3, 15) { 0 } else { usize::MAX });
        Ok(())
    };
    let lies = Lies { tap: Some(&silence), party: Some((LIAR, &*loud(&world))), ..Lies::default() };
    let ended = world.with(lies);
    let dropped: Vec<_> = ended.dropped.iter().map(|one| (one.party.index(), one.fault)).collect();
    assert_eq!(dropped, [(1, Fault::Cheated), (3, Fault::Silent)]);
    assert_eq!(world.audit_in(3, &ended.transcript).unwrap(), ended.expect_biprime(512).value);

    let transcript = open(&ended.transcript).unwrap();
    assert_eq!(transcript.roster().dropped(), ended.dropped);
    let holds = ended.receipts.iter().map(|receipt| receipt.check(&transcript).is_ok());
    assert_eq!(holds.collect::<Vec<_>>(), [true, false, true, false]);
}

/// The audit blames the coordinator, and no party but the `suspects`.
fn expect_coordinator(world: &World, ended: &Ended, words: &str, suspects: &[Party]) {
    let error: Error = world.audit_in(2, &ended.transcript).unwrap_err();
    assert!(error.message.starts_with("the coordinator p0 cheated"), "{error}");
    assert!(error.message.contains(words) && error.suspects == suspects, "{error}");
}

#[test]
fn a_wrong_reply_is_caught_and_brings_no_party_into_suspicion() {
    let world = World::active(2, 1);
    let steps = [
        "keys",
        "product",
        "decryption",
        "factors",
        "moduli",
        "filter",
        "jacobi",
        "gcd factors",
        "gcd",
        "proof",
    ];
    for step in thinned(4, steps) {
        let change = |name: &str, reply: &mut Vec<u8>| match (name == step, reply.len()) {
            (false, _) => {}
            (true, 0) => reply.push(0),
            (true, length) => reply[length.saturating_sub(16)] ^= 1,
        };
        let ended = world.with(Lies { reply: Some(&change), ..Lies::default() });
        // Even by the lying coordinator's own checks, the honest parties have done no wrong.
        assert!(ended.dropped.iter().all(|one| one.fault == Fault::Silent), "{step}");
        let words = format!("('{step}') is not what the messages give");
        expect_coordinator(&world, &ended, &words, &[]);
    }
}

#[test]
fn a_coordinator_cannot_leave_out_frame_or_cover_for_a_party() {
    for world in thinned(2, [World::active(2, 1), World::active(2, 2)]) {
        let rule = |step: &'static str, answer, party| {
            let ruling = move |name: &str, party| (name == step && party == LIAR).then_some(answer);
            world.with(Lies { ruling: Some(&ruling), party, ..Lies::default() })
        };
        expect_coordinator(&world, &rule("keys", Ok(()), None), "('keys') is not what", &[]);
        for step in ["commit", "moduli", "verdict"] {
            let ended = rule(step, Err("it looks guilty"), None);
            expect_coordinator(&world, &ended, "dropped p2 without cause", &[]);
        }
        let loud = loud(&world);
        let other_key = flip("commit", 0);
        for (step, change) in [("verdict", &*loud), ("keys", &*other_key)] {
            let ended = rule(step, Ok(()), Some((LIAR, change)));
            expect_coordinator(&world, &ended, "covered for p2", &[LIAR]);
        }
    }
}

/// In each history the coordinator claims that another party fell silent.
#[test]
fn two_histories_are_caught_by_a_receipt() {
    let world = World::active(3, 1);
    let [first, second] = [0, 1].map(|victim| {
        world.run(&|party, round, message| {
            message.truncate(if (party.index(), round) == (victim, 2) { 0 } else { usize::MAX });
            Ok(())
        })
    });
    for (ended, other, victim) in [(&first, &second, 0), (&second, &first, 1)] {
        let transcript = open(&ended.transcript).unwrap();
        assert!(ended.receipts[2].check(&transcript).is_ok());
        assert!(other.receipts[victim].check(&transcript).is_err());
        let error = other.receipts[1 - victim].check(&transcript).unwrap_err();
        assert!(
            error.message.contains("p0 cheated: it signed two histories of 3 rounds"),
            "{error}"
        );

        let forged = Receipt { history: [0; 32], ..ended.receipts[2] };
        assert!(forged.check(&transcript).unwrap_err().message.contains("has not signed"));
    }
}
