//! Stored files: the fixtures, and the ways in which people save them.

use biprime::ErrorReason::{NotReplaced, WouldOverwrite, WrongKey};
use serde_json::Value;

use crate::fuzzed::readers::resealed;
use crate::harness::{QUORUM, Scratch};

/// Changes a document's fields and gives it the checksum that `docs/formats.md` specifies.
pub fn reseal(document: &str, change: impl FnOnce(&mut Value)) -> String {
    let mut whole: Value = serde_json::from_str(document).unwrap();
    change(&mut whole);
    String::from_utf8(resealed(whole.to_string().as_bytes())).unwrap()
}

#[test]
fn the_first_version_of_a_key_opens() {
    let scratch = Scratch::with_key();
    let fingerprint = scratch.json("biprime info keys/public.pem")["fingerprint"].clone();
    for (file, kind) in
        [("key.json", "key record"), ("party-1.share", "share"), ("party-2.share", "share")]
    {
        let report = scratch.json(&format!("biprime info keys/{file} --key keys/key.json"));
        assert_eq!((&report["kind"], &report["fingerprint"]), (&kind.into(), &fingerprint));
        assert_eq!(
            (&report["quorum"], &report["parties"], &report["bits"]),
            (&2.into(), &3.into(), &2048.into())
        );
    }
    scratch.sign_and_verify(QUORUM, "keys/public.pem");

    let share: Value = serde_json::from_slice(&scratch.read("keys/party-1.share")).unwrap();
    let shown =
        scratch.ok("biprime info keys/party-1.share; biprime info keys/party-1.share --json");
    assert!(!shown.contains(&share["secret"].as_str().unwrap()[100..116]));
}

#[test]
fn files_open_however_they_were_saved() {
    let scratch = Scratch::with_key();
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    scratch.copy_fixture("ceremony-v1", "old");
    for file in [
        "keys/party-1.share",
        "keys/key.json",
        "keys/public.pem",
        "old/alice.card",
        "old/alice.identity",
        "old/group.toml",
        "old/ceremony.json",
    ] {
        let text = scratch.text(file);
        let expected = scratch.json(&format!("biprime info {file}"));
        for variant in [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "  \n").into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            format!("\n\n{}", text.trim()).into_bytes(),
            utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
            utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
            utf16(&text, u16::to_le_bytes),
        ] {
            scratch.write("variant", variant);
            assert_eq!(scratch.json("biprime info variant"), expected);
        }
    }
    let mut sorted: Value = serde_json::from_slice(&scratch.read("keys/party-1.share")).unwrap();
    sorted.sort_all_objects();
    scratch.write("keys/party-1.share", sorted.to_string());
    scratch.sign_and_verify(QUORUM, "keys/public.pem");
}

#[test]
fn the_first_version_of_a_ceremony_opens() {
    let scratch = Scratch::new();
    scratch.copy_fixture("ceremony-v1", "old");
    let unlock = "--passphrase-file old/passphrase.txt --age-identity old/age.key";
    for (file, kind) in [
        ("alice.card", "card"),
        ("alice.identity", "identity"),
        ("bob.identity", "identity"),
        ("group.toml", "group"),
        ("ceremony.json --key old/key.json", "ceremony record"),
    ] {
        assert_eq!(
            scratch.json(&format!("biprime info old/{file} --group old/group.toml {unlock}"))["kind"],
            kind
        );
    }
    scratch.sign_and_verify(
        &format!("--share old/party-1.share --share old/party-2.share {unlock}"),
        "old/public.pem",
    );
}

#[test]
fn the_first_versions_of_requests_ledgers_and_paillier_keys_open() {
    let scratch = Scratch::with_key();
    scratch.copy_fixture("use-v1", "old");
    scratch.ok(
        "biprime combine old/crl.request old/1.partial old/3.partial --key keys/key.json --dir old/ca --out crl.pem
         openssl crl -in crl.pem -CAfile old/root.pem -verify -noout",
    );
    let status = scratch.json("biprime ca status --dir old/ca");
    assert_eq!([&status["issued"], &status["revoked"], &status["crl_number"]], [1, 1, 2]);
    let shares = "--share old/paillier/party-1.share --share old/paillier/party-2.share";
    assert_eq!(
        scratch.ok(&format!(
            "biprime paillier decrypt {shares} --in old/paillier/number.json --out -"
        )),
        "-2.5\n"
    );
}

#[test]
fn the_first_version_of_each_kind_of_request_is_answered() {
    let scratch = Scratch::with_key();
    scratch.copy_fixture("requests-v1", "old");
    scratch.copy_fixture("use-v1/paillier", "paillier");
    let answer = |job: &str, keys: &str, first: &str| {
        let approve = |party| {
            let share = format!("--share {keys}/party-{party}.share");
            format!("biprime approve old/{job}.request {share} --yes --out {party}.partial")
        };
        scratch.ok(&if first == "1.partial" { approve(1) + ";" + &approve(2) } else { approve(2) });
        let key = format!("--key {keys}/key.json");
        scratch.ok(&format!("biprime info {first} {key}"));
        scratch.ok(&format!(
            "biprime combine old/{job}.request {first} 2.partial {key} --out {job}.out"
        ));
    };
    for (job, padding) in [("plain", "pss"), ("digest", "pkcs1")] {
        answer(job, "keys", "1.partial");
        let how = format!("-sha256 -sigopt rsa_padding_mode:{padding}");
        scratch.ok(&format!(
            "openssl dgst {how} -verify keys/public.pem -signature {job}.out message"
        ));
    }
    answer("token", "keys", "1.partial");
    assert!(scratch.text("token.out").contains(".eyJzdWIiOiJ4In0."));
    answer("paillier", "paillier", "1.partial");
    assert_eq!(scratch.text("paillier.out"), "-2.5\n");
    answer("decrypt", "old/key", "old/decrypt.partial");
    assert_eq!(scratch.text("decrypt.out"), "a message\n");
    scratch.refused_as(
        WrongKey,
        "biprime info 1.partial --key keys/key.json",
        &["does not belong"],
    );
}

#[test]
fn the_first_version_of_a_handovers_receipt_retires_a_share() {
    let scratch = Scratch::with_key();
    scratch.copy_fixture("handover-v1", "new");
    scratch.refused_as(
        WouldOverwrite,
        "biprime public --key new/key.json --out new/saved.txt",
        &["not overwritten"],
    );
    let retire =
        |party| format!("biprime retire keys/party-{party}.share --replaced-by new/key.json");
    scratch.ok(&retire(1));
    scratch.refused_as(NotReplaced, &retire(2), &["is kept"]);
}
