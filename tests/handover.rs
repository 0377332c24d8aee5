//! Refresh and reshare: who gets the key, who is asked, and what the records say afterwards.

use biprime::ErrorReason::{Damaged, WrongGroup, WrongSharing};
use biprime::{Group, Handover, KeyRecord};
use serde_json::{Value, json};

use crate::formats::reseal;
use crate::harness::{Finished, QUORUM, Scratch, all_end};
use crate::meeting::{Meeting, NAMES};

const SHARES: [&str; 3] = ["party-1.share", "party-2.share", "party-3.share"];

/// Runs all `commands` at once.
pub fn together<const N: usize>(scratch: &Scratch, commands: [String; N]) -> [Finished; N] {
    commands.map(|command| scratch.start(&command)).map(|party| party.finish())
}

/// Runs `command` on a terminal on which `answer` is typed. All that it shows is in `stdout`.
pub fn answering(scratch: &Scratch, answer: &str, command: &str) -> Finished {
    scratch.run(&format!("script -qec '{command}' /dev/null <<< {answer}"))
}

/// Alice, Bob and Carol are `old.toml`, and Dave and Erin have cards.
pub fn holders() -> Meeting {
    let meeting = Meeting::new(5);
    meeting.scratch.ok("biprime group new alice.card bob.card carol.card --out old.toml");
    meeting
}

/// As [`holders`], with a key that they have made, in a folder for each.
pub fn holders_with_key() -> Meeting {
    let meeting = holders();
    let keygen = ["alice", "bob", "carol"].map(|name| {
        format!(
            "biprime keygen --group old.toml --identity {name}.identity --bits 512 --insecure-size \
             --no-encrypt --out {name}"
        )
    });
    all_end(together(&meeting.scratch, keygen), 0, &[]);
    meeting
}

fn fingerprint(scratch: &Scratch, group: &str) -> String {
    scratch.json(&format!("biprime info {group}"))["fingerprint"].as_str().unwrap().into()
}

/// `forged.toml`: the old group, with another key under Carol's name.
fn forge_group(meeting: &Meeting) {
    meeting.scratch.ok(&format!(
        "biprime identity new --name carol --address {} --out impostor
         biprime group new alice.card bob.card impostor.card --out forged.toml",
        meeting.addresses[3]
    ));
}

/// Each of the three refreshes the share at `share`, in which NAME stands for its name.
pub fn refresh(share: &str, out: &str, options: &str) -> [String; 3] {
    [0, 1, 2].map(|index| {
        let name = NAMES[index];
        let share = format!("{}/{}", share.replace("NAME", name), SHARES[index]);
        format!(
            "biprime refresh --group old.toml --identity {name}.identity --share {share} \
             --no-encrypt --out {name}{out} {options}"
        )
    })
}

#[test]
fn a_share_refuses_a_group_with_another_key_under_a_holders_name() {
    let meeting = holders_with_key();
    let scratch = &meeting.scratch;
    forge_group(&meeting);
    let group = fingerprint(scratch, "old.toml");
    scratch.ok("mkdir alone; cp alice/party-1.share alone");
    for file in ["alone/party-1.share", "alice/key.json"] {
        let report = scratch.json(&format!("biprime info {file} --group old.toml"));
        assert_eq!([&report["group"], &report["was_whole"]], [&json!(group), &json!(false)]);
        scratch.refused_as(
            WrongGroup,
            &format!("biprime info {file} --group forged.toml"),
            &["given group"],
        );
    }
    assert!(scratch.ok("biprime info alice/ceremony.json").contains("safe even if"));

    let options = "--group forged.toml --no-encrypt --timeout 1 --out x";
    for command in [
        "reshare --absent carol --identity alice.identity --share alone/party-1.share",
        "reshare --absent carol --identity impostor.identity --key alice/key.json",
        "refresh --identity alice.identity --share alone/party-1.share",
    ] {
        scratch.refused_as(
            WrongGroup,
            &format!("biprime {command} {options}"),
            &["is held by the group", &group],
        );
    }
    assert!(!scratch.path("x").exists());

    let record = biprime::KeyRecord::load(scratch.path("alice/key.json")).unwrap();
    let forged = biprime::Group::load(scratch.path("forged.toml")).unwrap();
    assert!(biprime::Handover::new(record, &forged, &[], forged.clone(), None).is_err());
}

#[test]
fn an_older_share_goes_by_the_ceremony_record_beside_it() {
    let scratch = Scratch::new();
    scratch.copy_fixture("ceremony-v1", "old");
    scratch.ok("biprime identity new --name carol --address 127.0.0.1:1 --out impostor
         biprime group new old/alice.card old/bob.card impostor.card --out forged.toml
         mkdir linked; ln -s ../old/party-3.share linked");
    let group = fingerprint(&scratch, "old/group.toml");
    let report = scratch.json("biprime info old/party-3.share");
    assert_eq!([&report["group"], &report["was_whole"]], [&json!(group), &Value::Null]);

    let reshare = "biprime reshare --group forged.toml --identity impostor.identity --out x";
    for brings in ["--share old/party-3.share", "--share linked/*", "--key old/key.json"] {
        scratch.refused_as(
            WrongGroup,
            &format!("{reshare} {brings}"),
            &["is held by the group", &group],
        );
    }

    // The library refuses too, although its caller has skipped the review.
    let share = biprime::Share::load(scratch.path("old/party-3.share"), &Default::default());
    let share = share.unwrap();
    let forged = biprime::Group::load(scratch.path("forged.toml")).unwrap();
    let handover =
        biprime::Handover::new(share.record().clone(), &forged, &[], forged.clone(), None).unwrap();
    let identity = biprime::Identity::load(scratch.path("impostor.identity"), &Default::default());
    let member = biprime::Member::new(forged, identity.unwrap()).unwrap();
    let folder = biprime::KeyFolder::prepare(scratch.path("x")).unwrap();
    let member = member.timeout(std::time::Duration::from_secs(1));
    let error = member.reshare(&handover, Some(&share), folder, drop).unwrap_err();
    assert!(error.to_string().contains("is held by the group"), "{error}");

    scratch.ok("truncate -s 500 old/ceremony.json");
    scratch.refused_as(
        Damaged,
        &format!("{reshare} --share old/party-3.share"),
        &["ceremony.json", "cut short"],
    );
    scratch.run("biprime info old/party-3.share").expect(0, &["ceremony.json"]);
}

#[test]
fn a_known_key_under_another_name_is_pointed_out() {
    let scratch = Scratch::new();
    scratch.copy_fixture("ceremony-v1", "old");
    scratch.write(
        "dave.card",
        reseal(&scratch.text("old/carol.card"), |card| card["name"] = "dave".into()),
    );
    scratch.ok("cp old/* .; biprime group new alice.card bob.card dave.card --out new.toml");
    let [old, new] =
        ["group.toml", "new.toml"].map(|name| Group::load(scratch.path(name)).unwrap());
    let record = KeyRecord::load(scratch.path("key.json")).unwrap();
    let review =
        Handover::new(record, &old, &["carol".into()], new, None).unwrap().review(None).unwrap();
    let shown = format!("{:?}", review.shown);
    assert!(shown.contains("dave, who has the key of carol"), "{shown}");
    assert_eq!(shown.matches("who has the key of").count(), 1);
}

#[test]
fn a_holder_is_shown_a_new_group_and_asked() {
    let meeting = holders_with_key();
    let scratch = &meeting.scratch;
    forge_group(&meeting);
    let forged = fingerprint(scratch, "forged.toml");
    let reshare = "biprime reshare --group old.toml --new-group forged.toml --absent carol \
                   --identity alice.identity --share alice/party-1.share --no-encrypt --timeout 1";
    let shown = answering(scratch, "n", &format!("{reshare} --out x")).expect(1, &[]).stdout;
    for words in [
        &forged,
        "2 of 3 now, 2 of 3 afterwards",
        "carol is absent, and leaves",
        "carol, with ANOTHER KEY",
        "Hand the key over?",
    ] {
        assert!(shown.contains(words), "{words}: {shown}");
    }

    let old = fingerprint(scratch, "old.toml");
    scratch.refused_as(
        WrongGroup,
        &format!("{reshare} --expect {old} --out x"),
        &[&forged, "as expected"],
    );
    assert!(!scratch.path("x").exists());

    // Each of these goes on, and waits in vain for the others.
    answering(scratch, "y", &format!("{reshare} --out x")).expect(3, &[]);
    let typed = forged.to_lowercase().replace('0', "o").replace('-', "");
    let unasked = answering(scratch, "n", &format!("{reshare} --expect {typed} --out x"));
    assert!(!unasked.expect(3, &[]).stdout.contains("[y/N]"));
}

/// Alice stays, Bob is absent, Carol leaves, and Dave and Erin join.
pub fn handover(meeting: &Meeting) -> [String; 4] {
    meeting.scratch.copy_fixture("key-v1", "keys");
    meeting.scratch.ok("biprime group new dave.card alice.card erin.card --out new.toml");
    [
        ("alice", "--share keys/party-1.share"),
        ("carol", "--share keys/party-3.share"),
        ("dave", "--key keys/key.json"),
        ("erin", "--key keys/key.json"),
    ]
    .map(|(name, brings)| {
        format!(
            "biprime reshare --group old.toml --new-group new.toml --absent bob \
             --identity {name}.identity {brings} --no-encrypt --timeout 5 --out {name}"
        )
    })
}

#[test]
fn a_group_hands_its_key_to_another_which_refreshes_it() {
    let meeting = holders();
    let scratch = &meeting.scratch;
    let commands = handover(&meeting);
    let new_group = fingerprint(scratch, "new.toml");
    let warning = ["do not say which group", &new_group, "dave, who is NEW", "--expect"];
    all_end(together(scratch, commands), 0, &warning);
    assert!(!scratch.list("carol").iter().any(|name| name.ends_with(".share")));
    scratch.sign_and_verify(
        "--share dave/party-1.share --share alice/party-2.share",
        "keys/public.pem",
    );

    let record = scratch.json("biprime info carol/ceremony.json --group new.toml");
    let before = &scratch.json("biprime info keys/key.json")["sharing"];
    assert_eq!(record["previous"], json!({ "sharing": before, "dealers": [1, 3] }));
    assert_eq!(record["old_group"], fingerprint(scratch, "old.toml"));
    assert_eq!([&record["dealers"][0]["name"], &record["dealers"][1]["name"]], ["alice", "carol"]);
    assert_eq!(record["was_whole"], Value::Null);
    assert!(!scratch.ok("biprime info carol/ceremony.json").contains("safe even if"));
    let renamed = reseal(&scratch.text("carol/ceremony.json"), |fields| {
        fields["statement"]["handover"]["dealers"][1]["name"] = "bob".into();
    });
    scratch.write("renamed.json", renamed);
    scratch.run("biprime info renamed.json").expect(4, &["did not sign it"]);
    scratch.ok("biprime retire keys/party-3.share --replaced-by carol/key.json");

    let refresh = |name| {
        format!(
            "biprime refresh --group new.toml --identity {name}.identity --share {name}/*.share \
             --no-encrypt --out {name}2"
        )
    };
    for party in together(scratch, ["dave", "alice", "erin"].map(refresh)) {
        assert!(!party.expect(0, &[]).stderr.contains("--expect"));
    }
    scratch.sign_and_verify(
        "--share erin2/party-3.share --share alice2/party-2.share",
        "keys/public.pem",
    );
    scratch.ok("biprime retire keys/party-1.share --replaced-by alice2/key.json");
    scratch.refused_as(
        WrongSharing,
        &refresh("dave").replace("dave/*", "erin/*").replace("dave2", "x"),
        &["dave must bring the share of party 1"],
    );
}

#[test]
fn a_key_that_was_whole_says_so_for_good() {
    let meeting = holders_with_key();
    let scratch = &meeting.scratch;
    let was_whole = |file: &str| scratch.json(&format!("biprime info {file}"))["was_whole"].clone();
    all_end(together(scratch, refresh("NAME", "2", "")), 0, &[]);
    assert_eq!(was_whole("alice2/party-1.share"), false);

    scratch.ok("biprime keygen --local --bits 512 --insecure-size --out made
         biprime refresh --local --share alice/party-1.share --share bob/party-2.share --out met");
    for folder in ["made", "met"] {
        assert_eq!(scratch.json(&format!("biprime info {folder}/key.json"))["group"], Value::Null);
        all_end(together(scratch, refresh(folder, folder, "")), 0, &[]);
        for file in ["key.json", "party-1.share", "ceremony.json"] {
            assert_eq!(was_whole(&format!("alice{folder}/{file}")), true);
            let shown = scratch.ok(&format!("biprime info alice{folder}/{file}"));
            assert!(shown.contains("once was whole") && !shown.contains("safe even if"), "{shown}");
        }
    }
}

#[test]
fn a_quorum_that_would_fall_unasked_is_asked_about() {
    let meeting = Meeting::new(5);
    let scratch = &meeting.scratch;
    scratch.ok("openssl genrsa -out key.pem 512
         biprime import --key key.pem --insecure-size --parties 5 --quorum 4 --out five
         biprime group new alice.card bob.card carol.card dave.card --out four.toml");
    let shares = [1, 2, 3, 4].map(|party| format!("--share five/party-{party}.share")).join(" ");
    let local = format!("biprime reshare --local {shares} --parties 4");
    let shown = answering(scratch, "n", &format!("{local} --out x")).expect(1, &[]).stdout;
    assert!(shown.contains("from 4 to 2") && !scratch.path("x").exists(), "{shown}");
    scratch.run(&format!("{local} --out x")).expect(0, &["from 4 to 2"]);
    let asked = answering(scratch, "n", &format!("{local} --quorum 2 --out y")).expect(0, &[]);
    assert!(!asked.stdout.contains("from 4 to 2"));

    // The fingerprint does not cover the quorum.
    let in_group = format!(
        "biprime reshare --group alice.toml --new-group four.toml --expect {} --absent erin \
         --identity alice.identity --share five/party-1.share --no-encrypt --out z",
        fingerprint(scratch, "four.toml")
    );
    assert!(answering(scratch, "n", &in_group).expect(1, &[]).stdout.contains("from 4 to 2"));
}

#[test]
fn shares_change_and_do_not_grow_while_the_public_key_stays() {
    let scratch = Scratch::with_key();
    scratch.ok(&format!("biprime reshare --local {QUORUM} --parties 5 --quorum 4 --out 0"));
    let four = [1, 2, 4, 5].map(|party| format!("--share 0/party-{party}.share")).join(" ");
    scratch.sign_and_verify(&four, "keys/public.pem");
    scratch.ok(&format!(
        "biprime reshare --local {four} --parties 3 --out 1
         for i in 1 2 3; do
             biprime refresh --local --share $i/party-2.share --share $i/party-3.share --out $((i + 1))
         done"
    ));
    scratch.sign_and_verify("--share 4/party-1.share --share 4/party-3.share", "keys/public.pem");
    let secret =
        |file: &str| serde_json::from_slice::<Value>(&scratch.read(file)).unwrap()["secret"].take();
    let old = secret("keys/party-1.share").to_string();
    let new = secret("4/party-1.share").to_string();
    assert!(old != new && old.len() == new.len());
    scratch.refused_as(
        WrongSharing,
        "biprime sign --share keys/party-1.share --share 4/party-2.share --in message --out x",
        &["epochs 1 and 6"],
    );
    scratch.ok("biprime sign --key keys/key.json --in message --request job.request");
    scratch.refused_as(
        WrongSharing,
        "biprime approve job.request --share 4/party-2.share --out x --yes",
        &["epoch 1, and this is epoch 6"],
    );
}
