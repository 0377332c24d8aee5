//! Honest transcripts, and what happens to them afterwards.

use std::collections::HashSet;

use biprime_lattice::SlotSeeds;
use biprime_math::{Rng, Seed};
use biprime_session::star::Excerpt;
use biprime_session::star::Record;
use biprime_session::{ErrorKind, Party};

use super::world::{Lies, World, open};
use crate::Shard;
use crate::diogenes::rounds::COMMIT;
use crate::diogenes::view::View;

/// A real transcript is too large for a fixture. This one has every round, and must never change.
#[test]
fn the_first_version_of_a_transcript_is_kept_and_passes() {
    let world = World::active(2, 2);
    let ended = world.with(Lies::default());
    let hash = openssl::sha::sha256(&ended.transcript).map(|byte| format!("{byte:02x}")).concat();
    assert_eq!(hash, "4393cca7dddddd9dbda7af0a362c537e3da3d06c293435cadcd111f182bd3d58");
    assert_eq!(world.audit(&ended.transcript).unwrap(), ended.expect_biprime(512).value);
}

#[test]
fn the_shards_do_each_task_once() {
    let world = World::active(2, 2);
    let transcript = open(&world.with(Lies::default()).transcript).unwrap();
    for count in [2, 7] {
        let checked = std::sync::Mutex::new(0);
        let note = |_| *checked.lock().unwrap() += 1;
        let audit =
            |index| world.ceremony.audit(&transcript, Shard { index, count }, note).unwrap();
        assert_eq!((0..count).filter_map(audit).count(), 1);
        assert_eq!(checked.into_inner().unwrap(), 4);
    }
}

/// The run is short, and holds a party that never came and one that fell silent.
#[test]
fn no_byte_goes_unchecked() {
    let mut world = World::small(3, 0);
    world.ceremony.is_active = true;
    let ended = world.run(&|party, round, message| {
        if [(2, 0), (1, 1)].contains(&(party.index(), round)) {
            message.clear();
        }
        Ok(())
    });
    let bytes = ended.transcript;
    assert!(world.audit(&bytes).unwrap_err().message.contains("on the coordinator's word, only 1"));
    let is_refused = |bytes: &[u8]| {
        let error = world.audit(bytes).unwrap_err();
        let is_foreign = error.kind == ErrorKind::Unable;
        error.suspects.is_empty() && (is_foreign || error.message.contains("false or damaged"))
    };
    for place in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[place] ^= 1 << (place % 8);
        assert!(is_refused(&changed), "{place}");
        assert!(world.audit(&bytes[..place]).is_err_and(|error| error.suspects.is_empty()));
    }
    assert!(is_refused(&[&bytes[..], &[0]].concat()));
}

#[test]
fn no_byte_of_a_whole_run_goes_unchecked() {
    let world = World::active(2, 1);
    let mut rng = Rng::new(Seed::for_tests(1));
    let mut bytes = world.with(Lies::default()).transcript;
    let random = (0..12).map(|_| rng.word() as usize % bytes.len());
    let near_the_end = [1, 70, 200, 300].map(|back| bytes.len() - back);
    for place in random.chain(near_the_end).collect::<Vec<_>>() {
        bytes[place] ^= 1;
        let error = world.audit_in(3, &bytes).unwrap_err();
        assert!(error.message.contains("false or damaged") && error.suspects.is_empty(), "{error}");
        bytes[place] ^= 1;
    }
    // Without its last round: a head, two entries, two signatures and a byte.
    let error = world.audit(&bytes[..bytes.len() - (152 + 2 * 96 + 1)]).unwrap_err();
    assert!(error.message.contains("cut short"), "{error}");
}

#[test]
fn the_winners_seeds_and_secrets_stay_closed() {
    let world = World::active(2, 1);
    let party = Party::at(0);
    let plan = world.plan();
    let [_, seed] = world.seeds(party);
    let ended = world.with(Lies::default());
    let transcript = open(&ended.transcript).unwrap();
    let excerpt = Excerpt::new(&transcript, transcript.episodes(COMMIT).remove(0)).unwrap();
    let hidden = View::new(&plan, |step| excerpt.heard(step)).unwrap().hidden_slots();

    let seeds = SlotSeeds::new(&seed, &plan.runs).open(&[]);
    let seeds = seeds.as_chunks::<32>().0;
    let proof = excerpt.sent("proof", party).unwrap();
    let shown = |slot: &usize| proof.as_chunks().0[*slot] == seeds[*slot];
    assert_eq!((0..seeds.len()).filter(|slot| !shown(slot)).collect::<Vec<_>>(), hidden);

    let share = ended.parties[0].as_ref().unwrap().terms[0].words()[1].to_le_bytes();
    let closed =
        hidden.iter().map(|&slot| &seeds[slot][..8]).chain([&seed.as_bytes()[..8], &share]);
    let closed: HashSet<&[u8]> = closed.collect();
    let firsts: Vec<bool> = (0..=255).map(|byte| closed.iter().any(|one| one[0] == byte)).collect();
    let is_closed = |part: &[u8]| firsts[part[0] as usize] && closed.contains(part);
    assert!(!ended.transcript.windows(8).any(is_closed));
}

/// A merge reads only the outline, so that alone must fix who stayed.
#[test]
fn a_copy_cannot_hide_that_a_party_was_dropped() {
    let mut world = World::small(4, 0);
    world.ceremony.is_active = true;
    let ended = world.run(&|party, round, message| {
        if (party.index(), round) == (0, 1) || round == 2 {
            message.clear();
        }
        Ok(())
    });
    let cause = ended.dropped[0].cause.as_bytes();
    let at = ended.transcript.windows(cause.len()).position(|part| part == cause).unwrap();
    let first_byte = at - 10;
    let next_round = at + cause.len();
    let mut hidden = ended.transcript.clone();
    hidden[first_byte] = 0;
    assert!(open(&hidden[..next_round]).is_err() && open(&ended.transcript[..next_round]).is_ok());

    // Room for one more entry and one more `commit`.
    hidden.splice(next_round + 152..next_round + 152, [0; 32 + 128]);
    assert!(open(&hidden).is_err_and(|error| error.message.contains("entries in round 3")));
}
