//! Formats can grow: the lowest version is written, and a later one asks for a newer program.

use biprime::ErrorReason::{Damaged, InvalidInput, NotReplaced};
use serde_json::{Value, json};

use crate::formats::reseal;
use crate::harness::Scratch;

const NEWER: &str = "needs a newer biprime";

fn version(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_slice::<Value>(&scratch.read(file)).unwrap()["version"].take()
}

fn with_fixtures() -> Scratch {
    let scratch = Scratch::with_key();
    for fixture in ["ceremony-v1", "use-v1", "service-v1", "audit-v1", "handover-v1", "handover-v2"]
    {
        scratch.copy_fixture(fixture, fixture);
    }
    scratch
}

#[test]
fn a_later_version_of_any_file_needs_a_newer_program_and_is_not_called_damaged() {
    let scratch = with_fixtures();
    let serve = "serve --group ceremony-v1/group.toml --identity ceremony-v1/alice.identity \
                 --share keys/party-1.share --policy FILE";
    for (file, command) in [
        ("keys/key.json", "info FILE"),
        ("keys/party-1.share", "info FILE"),
        ("ceremony-v1/alice.card", "info FILE"),
        ("ceremony-v1/alice.identity", "info FILE"),
        ("ceremony-v1/group.toml", "info FILE"),
        ("ceremony-v1/ceremony.json", "info FILE"),
        ("use-v1/crl.request", "approve FILE --share keys/party-1.share --yes --out x"),
        ("use-v1/1.partial", "info FILE"),
        ("use-v1/ca/ledger/00000003.json", "ca status --dir use-v1/ca"),
        ("service-v1/client.toml", "info FILE"),
        ("service-v1/policy.toml", serve),
        ("audit-v1/1.shard", "info FILE"),
        ("audit-v1/party-1.receipt", "info FILE"),
        ("handover-v1/saved.txt", "retire keys/party-1.share --replaced-by handover-v1/key.json"),
    ] {
        let text = scratch.text(file);
        let at = text.find("version").unwrap();
        scratch.write(file, text[..at].to_owned() + &text[at..].replacen('1', "99", 1));
        let command = format!("biprime {}", command.replace("FILE", file));
        let refusal = scratch.run(&command).expect(2, &[file, "version 99", NEWER]);
        assert!(!refusal.stderr.contains("damaged"), "{}", refusal.stderr);
        scratch.write(file, text);
    }
    let mut transcript = scratch.read("audit-v1/transcript");
    transcript["biprime transcript\n".len()] = 99;
    scratch.write("transcript", transcript);
    scratch.refused_as(InvalidInput, "biprime audit transcript", &["version 99", NEWER]);
}

#[test]
fn so_does_an_intact_file_with_something_new_in_it() {
    let scratch = with_fixtures();
    let request = scratch.text("use-v1/crl.request");
    for newer in [
        reseal(&request, |fields| fields["job"] = json!({ "attest": { "data": "00" } })),
        reseal(&request, |fields| fields["job"]["sign"]["wrapping"] = "hologram".into()),
        reseal(&request, |fields| fields["only_until"] = "2001-01-01".into()),
        reseal(&request, |fields| fields["format"] = "biprime hologram".into()),
    ] {
        scratch.write("newer", newer);
        let refusal = scratch.run("biprime info newer").expect(2, &[NEWER]);
        assert!(!refusal.stderr.contains("damaged"), "{}", refusal.stderr);
    }
    scratch.write("broken", request.replace("\"sign\"", "\"sigm\""));
    scratch.refused_as(Damaged, "biprime info broken", &["damaged"]);
}

#[test]
fn the_lowest_version_that_holds_the_content_is_written() {
    let scratch = with_fixtures();
    scratch.ok(
        "openssl genrsa -out key.pem 512; biprime import --key key.pem --insecure-size --out split
         biprime public --key keys/party-1.share --format record | cmp - keys/key.json",
    );
    assert_eq!(
        [version(&scratch, "split/key.json"), version(&scratch, "split/party-1.share")],
        [1, 1]
    );
    assert_eq!(scratch.json("biprime info split/key.json")["was_whole"], true);
    assert_eq!(scratch.json("biprime info keys/key.json")["was_whole"], Value::Null);
    for (folder, expected) in [("keys", "version = 1"), ("handover-v2/3", "version = 2")] {
        let client = scratch.ok(&format!(
            "biprime client new --group ceremony-v1/group.toml --key {folder}/key.json \
             --identity ceremony-v1/alice.identity --out -"
        ));
        assert!(client.contains(expected), "{client}");
    }

    // An older program would pass over the new fields, if they came under its version.
    for file in ["3/key.json", "3/party-1.share", "3/ceremony.json", "client.toml"] {
        let text = scratch.text(&format!("handover-v2/{file}"));
        let lowered = text.replace("\"version\": 2", "\"version\": 1");
        scratch.write("lowered", lowered.replace("version = 2", "version = 1"));
        scratch.refused_as(Damaged, "biprime info lowered", &["its fields are those of version 2"]);
    }
}

#[test]
fn the_second_versions_of_a_key_and_its_handovers_open() {
    let scratch = Scratch::new();
    scratch.copy_fixture("handover-v2", "old");
    for file in
        ["1/key.json", "1/party-1.share", "1/ceremony.json", "3/ceremony.json", "client.toml"]
    {
        let report = scratch.json(&format!("biprime info old/{file} --group old/group.toml"));
        assert_eq!(report["was_whole"], false, "{file}");
    }
    let record = scratch.json("biprime info old/3/ceremony.json --key old/3/key.json");
    assert_eq!(record["dealers"][1]["name"], "bob");
    scratch.sign_and_verify(
        "--share old/3/party-1.share --share old/3/party-2.share",
        "old/1/public.pem",
    );
    scratch.ok("biprime retire old/1/party-1.share --replaced-by old/3/key.json");
}

#[test]
fn a_mark_of_the_first_version_is_carried_into_the_next_receipt() {
    let scratch = Scratch::new();
    scratch.copy_fixture("refresh-v1", "old");
    scratch.ok(
        "biprime refresh --local --share old/2/party-1.share --share old/2/party-2.share --out 3",
    );
    let retire = scratch.run("biprime retire old/1/party-1.share --replaced-by 3/key.json");
    retire.expect(0, &["a receipt of version 1"]);
    scratch.refused_as(
        NotReplaced,
        "biprime retire old/1/party-3.share --replaced-by 3/key.json",
        &["is kept"],
    );
}

#[test]
fn a_records_history_must_be_well_formed() {
    let scratch = with_fixtures();
    let record = scratch.text("handover-v2/3/key.json");
    for (field, value) in [
        ("group", json!("\u{1b}[2J")),
        ("method", Value::Null),
        ("previous", json!({ "sharing": "", "dealers": [1, 2] })),
        ("previous", json!({ "sharing": "0".repeat(64), "dealers": [0, 1] })),
    ] {
        scratch.write("false", reseal(&record, |fields| fields[field] = value));
        scratch.refused_as(Damaged, "biprime info false", &["its history is malformed"]);
    }
    let ceremony = scratch.text("handover-v2/3/ceremony.json");
    let other_group = ["0000"; 8].join("-");
    for (field, value, cause) in [
        ("/statement/key/group", json!(other_group), "held by another group"),
        ("/statement/handover/dealers", json!([]), "dealers are not those of its key"),
    ] {
        let change = |fields: &mut Value| *fields.pointer_mut(field).unwrap() = value;
        scratch.write("false", reseal(&ceremony, change));
        scratch.run("biprime info false").expect(4, &[cause]);
    }
}
