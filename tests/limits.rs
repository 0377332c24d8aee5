//! What is far too large is refused at once, and is never held in memory.

use crate::harness::Scratch;

/// Far less than any of the inputs, in memory and in the processor time to read it.
const CAPS: &str = "ulimit -d 300000 -t 20";

#[test]
fn a_terabyte_is_refused_wherever_it_is_given() {
    let scratch = Scratch::with_key();
    scratch.copy_fixture("use-v1", "old");
    scratch.copy_fixture("audit-v1/transcript", "transcript");
    scratch.ok("truncate -s 1T huge transcript");
    let key = "--key keys/key.json";
    for (command, cause) in [
        ("info huge".into(), "1 MiB"),
        ("sign --share huge --in message --out x".into(), "1 MiB"),
        ("public --key huge".into(), "1 MiB"),
        ("approve huge --share keys/party-1.share --out x --yes".into(), "1 MiB"),
        (format!("combine old/crl.request huge {key} --dir old/ca --out x"), "1 MiB"),
        (format!("verify {key} --in message --signature huge"), "1 MiB"),
        ("keygen --group huge --identity huge --out x".into(), "1 MiB"),
        ("group new huge huge --out x".into(), "1 MiB"),
        ("import --key huge --out x".into(), "1 MiB"),
        ("compute stats --local --input huge".into(), "not text"),
        ("check-log huge".into(), "not an audit log"),
        ("audit huge".into(), "transcript"),
    ] {
        scratch.refused(&format!("{CAPS}; biprime --threads 2 {command}"), &["huge", cause]);
    }
    let audit = scratch.run(&format!("{CAPS}; biprime --threads 2 audit transcript"));
    assert!(matches!(audit.status, Some(2 | 4)), "{audit:?}");
}

#[test]
fn an_endless_row_is_refused() {
    for rest in ["yes 1 | tr -d '\\n'", "echo '\"'; yes"] {
        let table = format!("<(echo x,name; seq -f '1,a%0999g' 1100; {rest})");
        let command = format!("{CAPS}; biprime --threads 2 compute stats --local --input {table}");
        Scratch::new().refused(&command, &["row 1102", "longer than 1 MiB"]);
    }
}

#[test]
fn a_document_in_memory_has_the_limit_of_its_file() {
    let mut bytes = Scratch::with_key().read("keys/key.json");
    bytes.resize(1 << 20, b' ');
    assert!(biprime::KeyRecord::from_bytes(&bytes).is_ok());
    bytes.push(b' ');
    assert!(biprime::KeyRecord::from_bytes(&bytes).unwrap_err().to_string().contains("1 MiB"));
}

#[test]
fn wrong_usage_is_reported_in_json_too() {
    let report = Scratch::new().run("biprime keygen --json --bits many").expect(2, &[]).json();
    assert!(report["status"] == 2 && report["error"].as_str().unwrap().contains("'many'"));
}
