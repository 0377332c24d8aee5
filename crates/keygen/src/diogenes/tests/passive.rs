//! The search, and parties that fail in it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use biprime_lattice::{Lattice, Sum};
use biprime_session::star::{Charter, Fault};
use biprime_session::{Error, ErrorKind, Party};

use super::world::{Lies, World};
use crate::Diogenes;

#[test]
fn opened_moduli_are_biprimes_of_full_length() {
    for (parties, bits) in [(2, 512), (3, 514), (7, 574), (16, 512)] {
        let mut world = World::small(parties, bits as u64);
        world.ceremony.bits = bits;
        world.run(&|_, _, _| Ok(())).expect_biprime(bits);
    }
}

#[test]
fn a_full_size_attempt_is_likely_to_succeed_and_sends_little() {
    let mut world = World::small(2, 3);
    world.ceremony = Diogenes { bits: 2048, lattice: Lattice::standard(), is_active: false };
    let sent = Mutex::new(0);
    let ended = world.run(&|party, _, message| {
        *sent.lock().unwrap() += message.len() * party.index();
        Ok(())
    });
    let tally = ended.expect_biprime(2048).tally;
    assert_eq!(tally.attempts, tally.batches.div_ceil(3));
    let in_attempt = |total: u64| 3.0 * total as f64 / tally.batches as f64;
    assert!((-in_attempt(tally.effort.candidates) / tally.effort.expected as f64).exp() < 0.45);
    assert!(in_attempt(*sent.lock().unwrap() as u64) < 50e6);
}

#[test]
fn every_batch_has_fresh_keys() {
    let seen = Mutex::new(HashSet::new());
    let mut batches = 0;
    for world in (0..6).map(|seed| World::small(2, seed)) {
        let ended = world.run(&|_, _, message| {
            if message.len() == 2 * world.ceremony.lattice.polynomial_bytes() + 64 {
                seen.lock().unwrap().insert(message[..64].to_vec());
            }
            Ok(())
        });
        batches += ended.expect_biprime(512).tally.batches;
    }
    assert!(batches > 6);
    assert_eq!(seen.into_inner().unwrap().len() as u64, 2 * batches);
}

#[test]
fn a_party_that_fails_in_any_round_is_dropped_and_the_rest_start_again() {
    let world = World::small(3, 4);
    let rounds = Mutex::new(0);
    world.run(&|_, round, _| {
        *rounds.lock().unwrap() = round;
        Ok(())
    });
    let last = *rounds.lock().unwrap();
    for when in super::thinned(2, (0..8).chain(last - 2..=last)) {
        let ended = world.run(&|party, round, message| {
            match (party.index() == 1 && round == when, when % 3) {
                (true, 0) => return Err(Error::new(ErrorKind::Unable, [], "no power")),
                (true, 1) => message[0] ^= 1,
                (true, _) => message.push(0),
                _ => {}
            }
            Ok(())
        });
        ended.expect_biprime(512);
        let [dropped] = &ended.dropped[..] else { panic!("{:?}", ended.dropped) };
        assert_eq!((dropped.party.index(), dropped.fault), (1, Fault::Silent));
    }
}

#[test]
fn too_few_parties_stop_and_name_who_left() {
    let mut world = World::small(3, 5);
    world.charter = Arc::new(Charter { least: 3, ..(*world.charter).clone() });
    let ended = world.run(&|party, round, message| {
        message.truncate(if (party.index(), round) == (2, 3) { 1 } else { usize::MAX });
        Ok(())
    });
    for outcome in ended.parties.iter().chain([&ended.coordinator]) {
        let error = outcome.as_ref().unwrap_err();
        assert_eq!((error.kind, &error.suspects[..]), (ErrorKind::Absent, &[Party::at(2)][..]));
        assert!(error.message.contains("p3 was dropped"), "{error}");
    }
}

/// The third party sees the others' keys before it sends its own, and makes the sum zero.
#[test]
fn a_party_that_cancels_the_others_key_is_named() {
    let world = &World::small(3, 6);
    let lattice = world.ceremony.lattice;
    let others = &Sum::new(lattice, 2);
    world.run(&|party, round, message| {
        if round == 2 && party.index() < 2 {
            others.add(&message[..message.len() - 64]).unwrap();
        }
        Ok(())
    });
    let mut cancelling = others.to_bytes();
    let rows = cancelling.chunks_mut(7 * lattice.degree()).zip(lattice.transforms().iter().cycle());
    for (row, ntt) in rows {
        for bytes in row.chunks_mut(7) {
            let value = bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
            bytes.copy_from_slice(&ntt.field().neg(value).to_le_bytes()[..7]);
        }
    }
    others.add(&cancelling).unwrap();
    assert!(others.to_bytes().iter().all(|&byte| byte == 0));

    let cancel = |step: &str, message: &mut Vec<u8>| {
        if step == "keys" {
            message.clone_from(&cancelling);
        }
    };
    let ended = world.with(Lies { party: Some((Party::at(2), &cancel)), ..Lies::default() });
    ended.expect_biprime(512);
    let [dropped] = &ended.dropped[..] else { panic!("one is dropped") };
    assert_eq!((dropped.party.index(), dropped.fault), (2, Fault::Cheated));
    assert!(dropped.cause.contains("not the one that it committed to"));
}
