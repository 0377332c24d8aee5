//! The active lattice protocol as people run it, and its audit.

use std::path::Path;
use std::sync::{Arc, Mutex};

use biprime::ErrorReason::{InvalidInput, WrongKindOfFile};
use biprime::Local;
use biprime::modulus::{BatchShard, ModulusOptions, Transcript};
use biprime_keygen::Diogenes;
use biprime_lattice::Lattice;
use biprime_math::Seed;
use biprime_session::star::{Charter, Guest, Host, LocalStar, Recorder, Seat, Spoke};
use biprime_session::{Interrupt, SigningKey};
use futures_util::FutureExt;
use openssl::bn::BigNum;

use crate::harness::Scratch;
use crate::modulus::{Star, TINY};

#[test]
fn a_group_makes_a_modulus_that_anyone_can_audit() {
    let star = Star::new(3);
    let coordinator = star.coordinator(&format!("{TINY} --deadline 3 --out hub"));
    let parties = [1, 2].map(|number| star.party(number, "modulus --insecure-size"));
    let made = coordinator.finish().expect(0, &[]).json();
    for party in parties.map(|party| party.finish().expect(0, &[]).json()) {
        assert!(party["security"] == "active" && party["audited"] == false);
    }
    let scratch = &star.scratch;
    assert_eq!(scratch.list("hub"), ["modulus.txt", "transcript"]);
    assert_eq!(scratch.list("p2"), ["modulus.txt", "party-2.receipt"]);

    let audit = "biprime audit hub/transcript";
    scratch.ok(&format!("for n in 1 2 3; do {audit} --shard $n/3 --out $n.shard; done"));
    let merge = format!("{audit} --merge 3.shard 1.shard 2.shard");
    let audited = scratch.json(&format!("{merge} --receipt p2/party-2.receipt --card p1.card"));
    assert_eq!(audited["modulus"], scratch.text("p1/modulus.txt").trim());
    assert!(audited["dropped"] == made["dropped"] && audited["dropped"][0]["cheated"] == false);
    assert_eq!(
        audited["members"][1]["public_key"],
        scratch.json("biprime info p2.card")["public_key"]
    );
    for file in ["hub/transcript --group group.toml", "p1/party-1.receipt", "2.shard"] {
        assert_eq!(
            scratch.json(&format!("biprime info {file}"))["transcript"],
            audited["transcript"]
        );
    }

    assert!(
        audited["trusted"] == serde_json::json!([1, 2]) && audited["trusted_party_named"] == true
    );
    let unnamed =
        scratch.run(&format!("{merge} --json")).expect(0, &["no trusted party was named"]).json();
    assert!(unnamed["trusted_party_named"] == false && unnamed["insecure_size"] == true);
    assert!(!scratch.ok(&merge).contains("nobody can factor"));
    assert!(made["step_seconds"]["verification"].as_f64() > Some(0.0));

    let number = BigNum::from_dec_str(scratch.text("hub/modulus.txt").trim()).unwrap();
    scratch.write("hex", format!("\u{feff}0x{}\r\n", number.to_hex_str().unwrap()));
    scratch.write("other", (&number + &number).to_string());
    scratch.ok(&format!("{merge} --modulus hub/modulus.txt; {merge} --modulus hex"));
    scratch.run(&format!("{merge} --modulus other")).expect(4, &["other: this is not the modulus"]);
    scratch.refused(&format!("{merge} --modulus p1.card"), &["p1.card", "no modulus"]);

    scratch.run(&format!("{merge} --card p3.card")).expect(4, &["p3 is not among"]);
    scratch.copy_fixture("audit-v1", "old");
    scratch.run(&format!("{merge} --receipt old/party-1.receipt")).expect(4, &["another run"]);
    for (options, words) in [
        ("--merge 1.shard 3.shard 3.shard", "shard 2/3 is missing"),
        ("--merge 1.shard 2.shard old/1.shard", "another transcript"),
        ("--merge 1.shard p1.card", "not an audit shard"),
        ("--shard 0/3 --out new", "no shard 0/3"),
        ("--shard 1/99999 --out new", "at most 65536"),
        ("--shard 1/3 --out hub/transcript", "not overwritten"),
    ] {
        scratch.refused(&format!("{audit} {options}"), &[words]);
    }
    scratch.refused_as(InvalidInput, "biprime audit hub/modulus.txt", &["not a transcript"]);
    scratch.refused_as(WrongKindOfFile, "biprime audit hub", &["a folder"]);

    let mut bytes = scratch.read("hub/transcript");
    let middle = bytes.len() / 2;
    scratch.write("short", &bytes[..middle]);
    scratch.run("biprime audit short").expect(4, &["short: ", "cut short"]);
    bytes[middle] ^= 1;
    scratch.write("changed", bytes);
    scratch.run("biprime audit changed --shard 1/1 --out 1.shard").expect(4, &["false or damaged"]);
    scratch.run("biprime audit changed --merge 1.shard").expect(4, &["false or damaged"]);
}

#[test]
fn the_audit_names_a_party_that_cheated() {
    let key = |number| SigningKey::new(&Seed::for_tests(number));
    let seat = |name: &str, number| Seat { name: name.into(), key: key(number).verifying_key() };
    let terms = format!("diogenes 1 active 512 {}", "00".repeat(32)).into_bytes();
    let parties = vec![seat("alice", 1), seat("mallory", 2)];
    let charter = Arc::new(Charter { coordinator: seat("hub", 0), parties, least: 2, terms });
    let ceremony = Diogenes { bits: 512, lattice: Lattice::for_modulus(512), is_active: true };
    let mut parties = LocalStar::new(2, |me, line| {
        let mut guest = Guest::new(line, charter.clone(), me, key(me.number() as u64));
        async move {
            if me.index() == 0 {
                return ceremony.take_part(&mut guest, Seed::for_tests(3), drop).await.map(drop);
            }
            guest.join([1; 32]).await?;
            guest.round("commit", vec![0; 64]).await?;
            guest.round("keys", vec![0; 2 * ceremony.lattice.polynomial_bytes()]).await.map(drop)
        }
    });
    let scratch = Scratch::new();
    let file = Arc::new(Mutex::new(std::fs::File::create_new(scratch.path("transcript")).unwrap()));
    let recorder = Recorder::new(file, charter.clone(), Interrupt::default());
    let mut host = Host::new(&mut parties, charter.clone(), key(0)).record(Some(recorder));
    ceremony.coordinate(&mut host, None, drop).now_or_never().unwrap().unwrap_err();

    let refused =
        scratch.run("biprime audit transcript --json").expect(4, &["mallory was dropped"]);
    assert_eq!(refused.json()["suspects"], serde_json::json!([2]));
}

#[test]
fn the_first_versions_of_a_transcript_a_receipt_and_a_shard_open() {
    let scratch = Scratch::new();
    scratch.copy_fixture("audit-v1", "old");
    assert_eq!(scratch.json("biprime info old/transcript")["members"][0]["name"], "alice");
    assert_eq!(scratch.json("biprime info old/party-1.receipt")["party"], 1);
    for options in ["--receipt old/party-1.receipt", "--merge old/1.shard"] {
        let audit = scratch.run(&format!("biprime audit old/transcript {options}"));
        audit.expect(4, &["holds no modulus: on the coordinator's word", "bob was dropped"]);
    }
}

#[test]
fn a_coordinator_takes_no_checks_that_are_incomplete_or_stale() {
    let scratch = Scratch::new();
    let options = ModulusOptions::default().bits(512).insecure_size(true);
    let make = |options: ModulusOptions| {
        Local::new(2).modulus(&options.transcript(scratch.path("transcript")), drop)
    };
    let half = |path: &Path, _| Ok(vec![Transcript::open(path)?.check_last_batch(1, 2)?]);
    let stale = |_: &Path, _| {
        let text = r#"{"transcript":"00","shard":1,"shards":1,"cheaters":[]}"#;
        Ok(vec![BatchShard::from_bytes(text.as_bytes())?])
    };
    for (options, words) in [
        (options.clone().checked_by(half), "were not done"),
        (options.clone().checked_by(|_, _| Ok(Vec::new())), "were not done"),
        (options.checked_by(stale), "an older copy"),
    ] {
        let error = make(options).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
