//! Keys without an honest majority, and the count of a partner's attempts.

use biprime::ErrorReason::{Barred, InUse};
use biprime_session::Party;

use crate::cheater::last_party;
use crate::formats::reseal;
use crate::group::check_key;
use crate::harness::{Scratch, quick_or_full, wait_until};
use crate::meeting::Meeting;

#[test]
fn keys_of_any_quorum_work_with_every_command() {
    let groups = [
        (2, 2, "active", "ot"),
        (3, 3, "passive", "ot"),
        (4, 3, "active", "lattice"),
        (2, 2, "passive", "ot"),
        (5, 4, "passive", "ot"),
        (9, 5, "active", "lattice"),
    ];
    for &(parties, quorum, security, protocol) in quick_or_full(&groups[..3], &groups) {
        let scratch = Scratch::new();
        let keygen = format!(
            "biprime keygen --local --parties {parties} --quorum {quorum} --security {security} --insecure-size"
        );
        let shares = |folder: &str| {
            (1..=quorum)
                .map(|party| format!("--share {folder}/party-{party}.share "))
                .collect::<String>()
        };
        let bits = if protocol == "ot" { 640 } else { 512 };
        let report = scratch.json(&format!("{keygen} --bits {bits} --out keys"));
        assert_eq!(
            (&report["protocol"], &report["security"]),
            (&protocol.into(), &security.into())
        );

        let [keys, fresh, tally] = ["keys", "fresh", "tally"].map(shares);
        let output = scratch.ok(&format!(
            "biprime export-private {keys} --out - | openssl pkey -check -noout
             biprime refresh --local {keys} --out fresh
             biprime reshare --local {fresh} --parties 3 --quorum 2 --out wider
             {keygen} --bits 512 --usage paillier --out tally
             biprime paillier encrypt --key tally/key.json 42 --out number
             biprime paillier decrypt {tally} --in number --out -"
        ));
        assert!(output.starts_with("Key is valid") && output.ends_with("\n42\n"), "{output}");
        scratch.sign_and_verify(&keys, "keys/public.pem");
        scratch.sign_and_verify(
            "--share wider/party-1.share --share wider/party-3.share",
            "keys/public.pem",
        );
    }
}

#[test]
fn two_parties_test_chosen_factors() {
    let scratch = Scratch::new();
    for test in ["miller-rabin", "boneh-franklin"] {
        let command =
            format!("biprime test-biprime --local --parties 2 --security passive --test {test}");
        scratch.ok(&format!("{command} --p 1031 --q 1039"));
        scratch.run(&format!("{command} --p 1019 --q 1007")).expect(1, &[]);
    }
}

fn count_file(scratch: &Scratch, name: &str) -> Option<String> {
    let folder = format!("{name}.attempts");
    scratch
        .list(&folder)
        .into_iter()
        .find(|file| file.ends_with("json"))
        .map(|file| format!("{folder}/{file}"))
}

#[test]
fn a_group_of_two_makes_a_key_and_one_of_three_a_key_for_all() {
    for (names, options) in
        [(&["alice", "bob"][..], ""), (&["alice", "bob", "carol"], "--quorum 3 --security passive")]
    {
        let meeting = Meeting::new(names.len());
        let running: Vec<_> = names.iter().map(|name| meeting.start(name, options)).collect();
        running.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));
        check_key(&meeting, names.len());
        assert_eq!(count_file(&meeting.scratch, "alice"), None);
    }
}

#[test]
fn batches_are_counted_across_restarts_until_the_cap() {
    let meeting = Meeting::new(2);
    let scratch = &meeting.scratch;
    let batches = || {
        let text = std::fs::read(scratch.path(&count_file(scratch, "alice")?)).ok()?;
        serde_json::from_slice::<serde_json::Value>(&text).unwrap()["batches"].as_u64()
    };
    let [alice, bob] = ["alice", "bob"].map(|name| meeting.start(name, "--bits 4096 --timeout 20"));
    wait_until("a batch is counted", || batches() > Some(0));
    scratch.refused_as(
        InUse,
        &Meeting::keygen("alice", "").replace("--out alice", "--out other"),
        &["another ceremony with bob"],
    );
    bob.signal("KILL");
    alice.finish().expect(3, &["bob"]);
    assert!(batches() > Some(0));

    let before = batches();
    let trial = ["alice", "bob"].map(|name| meeting.start(name, ""));
    trial.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));
    assert_eq!(batches(), before, "a key of a trial size neither clears the count nor adds to it");
    scratch.ok("rm -r alice");

    let file = count_file(scratch, "alice").unwrap();
    scratch.write(&file, reseal(&scratch.text(&file), |count| count["batches"] = 112.into()));
    scratch.refused_as(
        Barred,
        &Meeting::keygen("alice", ""),
        &["112 batches of candidates with bob", &file],
    );
}

#[test]
fn a_partner_who_cheats_or_leaves_the_proof_is_refused_until_its_count_is_deleted() {
    let meeting = Meeting::new(2);
    let scratch = &meeting.scratch;
    let alice = meeting.start("alice", "");
    let babbling = biprime_net::run(
        last_party(&meeting, "ot", "boneh-franklin"),
        |_| {},
        async |session, _| {
            session.step("seeds").step("public").send(Party::at(0), &[0]);
            session.step("seeds").step("pairs").step("1-2").send(Party::at(0), &[0]);
            session.receive::<[u8; 1]>(Party::at(0), ()).await
        },
    );
    assert!(babbling.is_err());
    alice.finish().expect(4, &["bob", "find the cause first"]);
    scratch.refused_as(Barred, &Meeting::keygen("alice", ""), &["ended in cheating"]);

    std::fs::remove_file(scratch.path(&count_file(scratch, "alice").unwrap())).unwrap();
    let [alice, bob] = ["alice", "bob"].map(|name| meeting.start(name, ""));

    // A cheater who sees the proof fail can hang up, and seem merely absent.
    let is_barred =
        || count_file(scratch, "alice").is_some_and(|file| scratch.text(&file).contains("true"));
    wait_until("the proof begins", is_barred);
    bob.signal("KILL");
    alice.finish().expect(3, &["find the cause first"]);
    scratch.refused_as(Barred, &Meeting::keygen("alice", ""), &["broke off after the search"]);
}

#[test]
fn the_first_version_of_a_count_opens() {
    let scratch = Scratch::new();
    scratch.copy_fixture("ceremony-v1", "old");
    scratch.copy_fixture("attempts-v1", "counts");
    scratch.ok("biprime group new old/alice.card old/bob.card --out two.toml");
    let keygen = "biprime keygen --group two.toml --identity old/alice.identity --attempts counts --no-encrypt --out keys";
    scratch.refused_as(
        Barred,
        &format!("{keygen} --passphrase-file old/passphrase.txt"),
        &["112 batches of candidates with bob"],
    );
}

#[test]
fn a_count_of_ceremonies_that_broke_off_opens() {
    let scratch = Scratch::new();
    scratch.copy_fixture("ceremony-v1", "old");
    scratch.copy_fixture("attempts-v2", "counts");
    scratch.ok("biprime group new old/alice.card old/bob.card --out two.toml");
    let keygen = "biprime keygen --group two.toml --identity old/alice.identity --attempts counts --no-encrypt --out keys";
    scratch.refused_as(
        Barred,
        &format!("{keygen} --passphrase-file old/passphrase.txt"),
        &["3 ceremonies with bob have broken off"],
    );
}

/// A holder can see the modulus and hang up, and a partner can leave a batch unopened.
#[test]
fn three_ceremonies_that_break_off_are_the_last() {
    for (names, options) in
        [(&["alice", "bob"][..], ""), (&["alice", "bob", "carol"], "--quorum 3")]
    {
        let meeting = Meeting::new(names.len());
        let scratch = &meeting.scratch;
        let options = format!("{options} --bits 4096");
        for count in 1..=3 {
            let running = Vec::from_iter(names.iter().map(|name| meeting.start(name, &options)));
            let counted = format!("\"broken_off\": {count}");
            wait_until("it is counted", || {
                count_file(scratch, "alice")
                    .is_some_and(|file| scratch.text(&file).contains(&counted))
            });
            running[1].signal("KILL");
            running.into_iter().next().unwrap().finish().expect(3, &["bob"]);
        }
        let keygen = Meeting::keygen("alice", &options);
        scratch.refused_as(
            Barred,
            &keygen,
            &["3 ceremonies with bob have broken off", "alice.attempts"],
        );
    }
}

#[test]
fn a_holder_that_cheats_is_barred_alone() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    let honest = ["alice", "bob"].map(|name| meeting.start(name, "--protocol lattice"));
    let babbling = biprime_net::run(
        last_party(&meeting, "lattice", "boneh-franklin"),
        drop,
        async |session, _| {
            let step = session.step("batch 1").step("commit").step("confirm");
            step.others().for_each(|party| step.send(party, &[0]));
            session.receive::<[u8; 1]>(Party::at(0), ()).await
        },
    );
    assert!(babbling.is_err());
    for party in honest {
        party.finish().expect(4, &["carol", "find the cause first"]);
    }
    let keygen = Meeting::keygen("alice", "--protocol lattice");
    scratch.refused_as(Barred, &keygen, &["with carol ended in cheating"]);
}
