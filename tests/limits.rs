//! What is far too large is refused at once, and is never held in memory.

use biprime::ErrorReason::OverLimit;

use crate::harness::{QUORUM, Scratch};

/// Far less than any of the inputs, in memory and in the processor time to read it.
const CAPS: &str = "ulimit -d 300000 -t 20";

#[test]
fn a_terabyte_is_refused_wherever_it_is_given() {
    let scratch = Scratch::with_key();
    scratch.copy_fixture("use-v1", "old");
    scratch.copy_fixture("audit-v1/transcript", "transcript");
    scratch.copy_fixture("tally-v1", "vote");
    scratch.copy_fixture("study-v1", "study");
    scratch.copy_fixture("ceremony-v1", "group");
    scratch.ok("truncate -s 1T huge transcript");
    let key = "--key keys/key.json";
    let takeover = format!("ca import {key} --cert old/root.pem");
    let server = "--group group/group.toml --identity group/alice.identity";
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
        (format!("jwt --claims huge {QUORUM} --out x"), "1 MiB"),
        (format!("ssh-cert --in huge --id a --principal a {QUORUM} --out x"), "1 MiB"),
        (format!("pgp extend --cert huge --days 1 {QUORUM} --out x"), "1 MiB"),
        (format!("ca issue --dir old/ca --csr huge --profile server {QUORUM} --out x"), "1 MiB"),
        ("ca revoke --dir old/ca --cert huge".into(), "1 MiB"),
        (format!("{takeover} --index huge"), "512 MiB"),
        (format!("{takeover} --crl huge"), "larger than"),
        (format!("serve {server} --share keys/party-1.share --policy huge"), "1 MiB"),
        (format!("inbox status huge {key}"), "1 MiB"),
        ("tally enter huge yes --out x".into(), "1 MiB"),
        ("tally verify vote/vote.tally huge vote/entries".into(), "1 MiB"),
        ("paillier add huge huge --key old/paillier/key.json".into(), "1 MiB"),
        ("study submit huge huge --identity study/s1.identity --out x".into(), "1 MiB"),
        (
            "study run study/pay.study huge --identity study/s1.identity --out x".into(),
            "larger than",
        ),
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
fn a_key_whose_passphrase_takes_too_long_to_stretch_is_refused() {
    let scratch = Scratch::new();
    for derivation in [
        "kdf=OID:PBKDF2\ncosts=SEQUENCE:c\n[c]\nsalt=OCT:saltsalt\nrounds=INT:20000001",
        "kdf=OID:id-scrypt\ncosts=SEQUENCE:c\n[c]\nsalt=OCT:saltsalt\nn=INT:2097152\nr=INT:8\np=INT:1",
    ] {
        let block = "OCT:sixteen_bytes_in";
        scratch.write(
            "layout",
            format!(
                "asn1=SEQUENCE:file\n[file]\nscheme=SEQUENCE:scheme\nkey={block}\n\
                 [scheme]\nname=OID:PBES2\nparts=SEQUENCE:parts\n\
                 [parts]\nkdf=SEQUENCE:kdf\ncipher=SEQUENCE:cipher\n\
                 [cipher]\nname=OID:aes-256-cbc\niv={block}\n[kdf]\n{derivation}\n"
            ),
        );
        scratch.ok("openssl asn1parse -genconf layout -out locked.der; echo open > passphrase");
        let import = "biprime import --key locked.der --passphrase-file passphrase --out x";
        scratch.refused_as(OverLimit, &format!("{CAPS}; {import}"), &["locked.der", "to stretch"]);
    }
}

#[test]
fn a_certificate_that_the_ledger_could_not_read_back_is_refused() {
    let scratch = Scratch::with_key();
    let issue =
        format!("biprime ca issue --dir ca --csr leaf.csr --profile server {QUORUM} --out x");
    scratch.ok(&format!(
        "biprime ca init --dir ca --subject CN=Root {QUORUM} --out root.pem
         (echo -e '[req]\nreq_extensions=e\n[e]\nsubjectAltName=@n\n[n]'
          seq 10000 | sed 's/.*/DNS.&=host-&.with-a-name-that-is-rather-long.example.org/') > layout
         openssl req -new -newkey ed25519 -nodes -keyout key -subj /CN=x -config layout -out leaf.csr"
    ));
    scratch.refused_as(OverLimit, &issue, &["the limit is 500000"]);
    assert_eq!(scratch.json("biprime ca status --dir ca")["issued"], 0);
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
