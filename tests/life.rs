//! A key's life: import, refresh, reshare, retire.

use crate::formats::reseal;
use crate::harness::{QUORUM, Scratch};
use crate::meeting::{Meeting, NAMES};

#[test]
fn keys_are_imported_in_every_usual_form() {
    let scratch = Scratch::new();
    scratch.ok(
        "openssl genrsa -out pkcs8.pem 2048; openssl pkey -in pkcs8.pem -pubout -out public.pem; echo open > passphrase
         openssl rsa -in pkcs8.pem -traditional -out pkcs1.pem; openssl rsa -in pkcs8.pem -traditional -outform der -out pkcs1.der
         openssl pkcs8 -topk8 -in pkcs8.pem -passout pass:open -out locked.pem
         openssl pkcs8 -topk8 -in pkcs8.pem -passout pass:open -v2 des3 -v2prf hmacWithSHA1 -outform der -out locked.der
         openssl genrsa -3 -out three.pem 2048; openssl genrsa -primes 3 -out many.pem 2048; openssl genrsa -out short.pem 1024",
    );
    for file in ["pkcs8.pem", "pkcs1.pem", "pkcs1.der", "locked.pem", "locked.der"] {
        let report = scratch.json(&format!("rm -rf keys; biprime import --key {file} --passphrase-file passphrase --no-encrypt --out keys"));
        assert_eq!(report["imported"], true);
        scratch.sign_and_verify(QUORUM, "public.pem");
    }
    assert!(scratch.ok("biprime info keys/key.json").contains("once was whole"));
    scratch.ok(&format!("biprime export-private {QUORUM} --out - | openssl pkey -check -noout"));
    for (file, cause) in [
        ("three.pem", "prime factor"),
        ("short.pem", "--insecure-size"),
        ("locked.pem", "passphrase"),
        ("public.pem", "PRIVATE KEY"),
    ] {
        scratch.refused(&format!("biprime import --key {file} --out x"), &[file, cause]);
    }
    for name in ["three", "many"] {
        scratch.ok(&format!("biprime import --key {name}.pem --parties 2 --out {name}"));
        scratch.sign_and_verify(
            &format!("--share {name}/party-1.share --share {name}/party-2.share"),
            &format!("{name}/public.pem"),
        );
    }
    scratch.refused(
        "biprime export-private --share many/party-1.share --share many/party-2.share --out x",
        &["two primes"],
    );
}

#[test]
fn shares_change_and_do_not_grow_while_the_public_key_stays() {
    let scratch = Scratch::with_key();
    scratch.ok(&format!("biprime reshare --local {QUORUM} --parties 5 --quorum 4 --out 0"));
    let four = "--share 0/party-1.share --share 0/party-2.share --share 0/party-4.share --share 0/party-5.share";
    scratch.sign_and_verify(four, "keys/public.pem");
    scratch.ok(&format!(
        "biprime reshare --local {four} --parties 3 --out 1
         for i in $(seq 20); do biprime refresh --local --share $i/party-2.share --share $i/party-3.share --out $((i + 1)); done"
    ));
    scratch.sign_and_verify("--share 21/party-1.share --share 21/party-3.share", "keys/public.pem");
    let secret = |file: &str| {
        serde_json::from_slice::<serde_json::Value>(&scratch.read(file)).unwrap()["secret"]
            .to_string()
    };
    let (old, new) = (secret("keys/party-1.share"), secret("21/party-1.share"));
    assert!(old != new && old.len() == new.len());
    scratch.refused(
        "biprime sign --share keys/party-1.share --share 21/party-2.share --in message --out x",
        &["epochs 1 and 23"],
    );
    scratch.ok("biprime sign --key keys/key.json --in message --request job.request");
    scratch.refused(
        "biprime approve job.request --share 21/party-2.share --out x --yes",
        &["epoch 1, and this is epoch 23"],
    );

    scratch.refused(
        "biprime retire 21/party-1.share --replaced-by keys/key.json",
        &["not of a later one"],
    );
    scratch.refused(
        "cp 21/key.json .; biprime retire keys/party-1.share --replaced-by key.json",
        &["--confirmed"],
    );
    // A forged record and receipt, which anyone could write.
    scratch.write(
        "key.json",
        reseal(&scratch.text("keys/key.json"), |record| record["epoch"] = 99.into()),
    );
    scratch.write("saved.txt", scratch.json("biprime info key.json")["sharing"].to_string());
    scratch.refused("biprime retire keys/party-1.share --replaced-by key.json", &["--confirmed"]);

    scratch.run("ln keys/party-1.share link; biprime retire keys/party-1.share --replaced-by 21/key.json").expect(0, &["nothing is revoked"]);
    assert!(
        !scratch.path("keys/party-1.share").exists()
            && scratch.read("link").iter().all(|&byte| byte == 0)
    );
}

/// Alice stays, Bob is absent, Carol leaves, and Dave and Erin join.
fn handover(meeting: &Meeting) -> [String; 4] {
    meeting.scratch.copy_fixture("key-v1", "keys");
    meeting.scratch.ok("biprime group new alice.card bob.card carol.card --out old.toml; biprime group new dave.card alice.card erin.card --out new.toml");
    [(0, "--share keys/party-1.share"), (2, "--share keys/party-3.share"), (3, "--key keys/key.json"), (4, "--key keys/key.json")].map(|(index, brings)| {
        format!("biprime reshare --group old.toml --new-group new.toml --absent bob --identity {0}.identity {brings} --no-encrypt --timeout 3 --out {0}", NAMES[index])
    })
}

#[test]
fn a_group_hands_its_key_to_another_which_refreshes_it() {
    let meeting = Meeting::new(5);
    let scratch = &meeting.scratch;
    handover(&meeting)
        .map(|command| scratch.start(&command))
        .into_iter()
        .for_each(|party| _ = party.finish().expect(0, &[]));
    assert!(!scratch.list("carol").iter().any(|name| name.ends_with(".share")));
    scratch.ok("biprime info carol/ceremony.json --group new.toml; biprime retire keys/party-3.share --replaced-by carol/key.json");
    scratch.sign_and_verify(
        "--share dave/party-1.share --share alice/party-2.share",
        "keys/public.pem",
    );

    let refresh = |name| {
        format!(
            "biprime refresh --group new.toml --identity {name}.identity --share {name}/*.share --no-encrypt --out {name}2"
        )
    };
    ["dave", "alice", "erin"]
        .map(|name| scratch.start(&refresh(name)))
        .into_iter()
        .for_each(|party| _ = party.finish().expect(0, &[]));
    scratch.sign_and_verify(
        "--share erin2/party-3.share --share alice2/party-2.share",
        "keys/public.pem",
    );
    scratch.refused(
        &refresh("dave").replace("dave/*", "erin/*").replace("dave2", "x"),
        &["dave must bring the share of party 1"],
    );
}

#[test]
fn after_a_crash_no_old_share_can_be_retired_unless_the_new_quorum_signs() {
    for milliseconds in [0, 15, 25, 35, 50, 80] {
        let meeting = Meeting::new(5);
        let (scratch, [alice, carol, dave, erin]) = (&meeting.scratch, handover(&meeting));
        let others = [alice, carol, dave].map(|command| scratch.start(&command));
        let erin = scratch.start(&erin);
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        drop(erin);
        others.into_iter().for_each(|party| assert!(matches!(party.finish().status, Some(0 | 3))));
        scratch.sign_and_verify(QUORUM, "keys/public.pem");
        if scratch.run("biprime retire keys/party-1.share --replaced-by alice/key.json").status
            == Some(0)
        {
            scratch.sign_and_verify(
                "--share erin/party-3.share --share dave/party-1.share",
                "keys/public.pem",
            );
        }
    }
}
