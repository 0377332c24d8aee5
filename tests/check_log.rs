//! `check-log` on the fixtures and on forgeries of them, with OpenSSL as the judge of signatures.

use base16ct::lower::{decode_vec, encode_string};
use biprime::ErrorReason::{InvalidInput, NeedsNewerVersion};
use openssl::pkey::{Id, PKey};
use openssl::sha::sha256;
use openssl::sign::{Signer, Verifier};
use serde_json::{Value, json};

use crate::harness::{Scratch, project};
use crate::servers::Servers;

const LABEL: &str = "biprime audit log, version 2\n";
const PINNED: &str = "biprime check-log --card server.card";

/// `1.log` and `2.log` are one chain. The server began `3.log` when it started without a log.
fn logs() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy_fixture("service-v1", "v1");
    scratch.copy_fixture("service-v2/.", ".");
    scratch
}

fn server_key(scratch: &Scratch) -> String {
    let card: Value = serde_json::from_slice(&scratch.read("server.card")).unwrap();
    card["public_key"].as_str().unwrap().to_owned()
}

/// Writes `1.log` anew as a good chain in `forged.log`. `forge` gets each entry without its
/// signature, and gives the line.
fn rewrite(scratch: &Scratch, forge: impl Fn(Value) -> String) {
    let mut previous = String::new();
    let mut log = String::new();
    for line in scratch.text("1.log").lines() {
        let mut entry: Value = serde_json::from_str(line).unwrap();
        entry.as_object_mut().unwrap().shift_remove("signature");
        entry["previous"] = previous.into();
        let line = forge(entry);
        previous = encode_string(&sha256(line.as_bytes()));
        log += &format!("{line}\n");
    }
    scratch.write("forged.log", log);
}

fn downgraded(mut entry: Value) -> String {
    entry["version"] = 1.into();
    entry.as_object_mut().unwrap().shift_remove("signer");
    entry.to_string()
}

#[test]
fn the_second_version_checks_and_openssl_accepts_its_signatures() {
    let scratch = logs();
    let key = server_key(&scratch);
    let judge = PKey::public_key_from_raw_bytes(&decode_vec(&key).unwrap(), Id::ED25519).unwrap();
    for line in scratch.ok("cat [123].log").lines() {
        let (front, rest) = line.rsplit_once(",\"signature\":\"").unwrap();
        let signature = decode_vec(&rest[..128]).unwrap();
        let mut verifier = Verifier::new_without_digest(&judge).unwrap();
        assert!(verifier.verify_oneshot(&signature, format!("{LABEL}{front}").as_bytes()).unwrap());
    }

    let pinned = scratch.run(&format!("{PINNED} 1.log 2.log")).expect(0, &[]);
    assert!(pinned.stderr.is_empty() && pinned.stdout.contains(&format!("{key} (server)")));
    let unpinned = scratch.run("biprime check-log 1.log 2.log --json");
    let report = unpinned.expect(0, &["whose key signed the log was not checked"]).json();
    assert_eq!(report["entries"], 6);
    assert_eq!(report["signers"], json!([key]));
    assert_eq!(report["pinned"], false);
    scratch.run("biprime check-log v1/audit.log").expect(0, &["who wrote them was not checked"]);
    scratch.ok(&format!(
        r"sed 's/$/\r/' 1.log | iconv -t UTF-16 > wide.log; printf '\xef\xbb\xbf' | cat - 2.log > marked.log
          {PINNED} wide.log marked.log"
    ));
    for line in [1, 2] {
        scratch.refused_as(
            NeedsNewerVersion,
            &format!(
                "sed '{line}s/\"version\":2/\"version\":3/' 1.log > new.log; {PINNED} new.log"
            ),
            &["new.log", "needs a newer biprime"],
        );
    }
}

#[test]
fn no_forgery_passes_for_the_servers_card() {
    let scratch = logs();
    let unpinned = || scratch.run("biprime check-log forged.log");
    let pinned = || scratch.run(&format!("{PINNED} forged.log"));

    scratch.ok("sed '$s/reload/start/' 1.log > forged.log");
    unpinned().expect(4, &["line 4: its signature"]);
    rewrite(&scratch, |entry| entry.to_string());
    unpinned().expect(4, &["line 1: its signature"]);

    rewrite(&scratch, downgraded);
    unpinned().expect(0, &["4 entries are of version 1"]);
    pinned().expect(4, &["line 1: it is of version 1"]);
    scratch.run(&format!("{PINNED} forged.log 3.log")).expect(4, &["line 1: it is of version 1"]);
    scratch.ok(r#"sed '$s/"version":2/"version":1/' 1.log > forged.log"#);
    unpinned().expect(4, &["line 4: it is unsigned after a signed entry"]);

    let forger = PKey::generate_ed25519().unwrap();
    let own_key = encode_string(&forger.raw_public_key().unwrap());
    let signed_as = |signer: &str, mut entry: Value| {
        entry["signer"] = signer.into();
        let front = entry.to_string();
        let message = format!("{LABEL}{}", front.strip_suffix('}').unwrap());
        let mut signer = Signer::new_without_digest(&forger).unwrap();
        let signature = signer.sign_oneshot_to_vec(message.as_bytes()).unwrap();
        entry["signature"] = encode_string(&signature).into();
        entry.to_string()
    };
    rewrite(&scratch, |entry| signed_as(&own_key, entry));
    assert!(unpinned().expect(0, &[]).stdout.contains(&format!("{own_key} (not checked)")));
    pinned().expect(4, &["not by the server's card"]);
    rewrite(&scratch, |entry| signed_as(&server_key(&scratch), entry));
    pinned().expect(4, &["line 1: its signature"]);
}

#[test]
fn a_kept_head_shows_that_the_end_was_cut_off() {
    let scratch = logs();
    let head = scratch.json("biprime check-log 1.log")["head"].clone();
    scratch.ok(&format!("{PINNED} --head {head} 1.log 2.log; sed '$d' 1.log > cut.log"));
    scratch.run(&format!("{PINNED} --head {head} cut.log")).expect(4, &["no line has the head"]);
    scratch.refused_as(
        InvalidInput,
        &format!("{PINNED} --head 12 1.log"),
        &["64 hexadecimal digits"],
    );
}

#[test]
fn parts_pass_only_in_their_order_and_an_empty_log_does_not() {
    let scratch = logs();
    let check = |files: &str| scratch.run(&format!("biprime check-log {files}"));
    scratch.write("empty", "");
    check("empty").expect(2, &["empty: the log is empty"]);
    check("empty empty").expect(2, &["the log is empty"]);
    check("1.log empty 2.log empty").expect(0, &["empty is empty"]);
    for files in ["1.log 2.log 3.log", "v1/audit.log v1/events.log", "v1/events.log 3.log"] {
        check(files).expect(0, &["begins a new chain"]);
    }
    for files in [
        "2.log 1.log",
        "3.log 1.log 2.log",
        "3.log 3.log",
        "v1/events.log v1/audit.log",
        "3.log v1/audit.log",
    ] {
        check(files).expect(4, &["oldest first"]);
    }
    check("1.log 3.log 2.log").expect(4, &["2.log, line 1", "out of order"]);
}

#[test]
fn a_server_continues_the_first_version_without_vouching_for_it() {
    let old = project().join("tests/fixtures/service-v1/events.log");
    let prepare = format!("cat '{}' | tee alice.log > old.log", old.display());
    let servers = Servers::new(&[("keys", "--bits 512")], &prepare, "--allow app.card");
    let scratch = servers.scratch();
    let report = scratch.json("biprime check-log alice.log");
    assert_eq!(report["entries"], 5);
    assert_eq!(report["unsigned"], 4);

    let pinned = "biprime check-log --card alice.card";
    scratch.run(&format!("{pinned} alice.log")).expect(4, &["line 1: it is of version 1"]);
    let head = scratch.json("biprime check-log old.log")["head"].clone();
    scratch.ok(&format!("{pinned} --head {head} alice.log"));
    scratch.run(&format!("{pinned} --head {head} old.log")).expect(4, &["no entry is signed"]);
    let earlier = scratch.json("head -n 3 old.log | biprime check-log -")["head"].clone();
    scratch.run(&format!("{pinned} --head {earlier} alice.log")).expect(4, &["line 4: it is of"]);
}
