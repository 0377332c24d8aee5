//! What each command prints with `--json`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use super::fields::Fields;
use crate::formats::reseal;
use crate::harness::{QUORUM, Scratch};
use crate::meeting::{Meeting, NAMES};
use crate::modulus::{Star, TINY};

const PASSIVE: &str = "--security passive";

/// With a small key in `keys`, whose quorum is returned as options.
fn small_key(scratch: &Scratch, options: &str) -> &'static str {
    scratch.ok(&format!("biprime keygen --local --insecure-size {PASSIVE} {options} --out keys"));
    "--share keys/party-1.share --share keys/party-2.share"
}

/// Runs a command that takes a quorum both ways: with `shares` at hand, and by a request.
fn reach(fields: &mut Fields, scratch: &Scratch, command: &str, options: &str, shares: &str) {
    let name = command.replace(' ', "-");
    let request = format!("--key keys/key.json --request {name}.request");
    let posted = scratch.json(&format!("biprime {command} {options} {request}"));
    fields.add(&format!("{command} --request"), &posted);
    fields.run(scratch, command, &format!("{options} {shares} --out {name}.out"));
}

#[test]
fn signing_keeps_its_fields() {
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    let shares = small_key(&scratch, "--bits 768");
    scratch.write("claims.json", r#"{"sub": "deploy"}"#);
    reach(&mut fields, &scratch, "sign", "--in message", shares);
    reach(&mut fields, &scratch, "jwt", "--claims claims.json", shares);
    fields.run(&scratch, "verify", "--key keys/public.pem --in message --signature sign.out");
    fields.run(&scratch, "public", "--key keys/key.json");
    fields.run(&scratch, "export-private", &format!("{shares} --out private.pem"));
    fields.run(&scratch, "import", "--key private.pem --insecure-size --out imported");

    for party in [1, 2] {
        let share = format!("--share keys/party-{party}.share");
        fields.run(
            &scratch,
            "approve",
            &format!("sign.request {share} --yes --out {party}.partial"),
        );
    }
    scratch.write("3.partial", reseal(&scratch.text("2.partial"), |it| it["answer"] = "".into()));
    let too_few = "--key keys/key.json --out combined sign.request 3.partial 1.partial";
    fields.run(&scratch, "combine", &format!("{too_few} 2.partial"));
    let cheated = scratch.run(&format!("biprime combine {too_few} --json")).expect(4, &[]);
    fields.add("a failure", &cheated.json());
    fields.add("wrong usage", &scratch.run("biprime sign --json").expect(2, &[]).json());
    fields.expect_kept("json-signing.txt");
}

#[test]
fn the_formats_of_releases_keep_their_fields() {
    let scratch = Scratch::with_key();
    let mut fields = Fields::default();
    scratch.ok("ssh-keygen -q -t ed25519 -N '' -f user");
    for (command, options) in [
        ("pgp key", "--uid Release --days 9"),
        ("pgp extend", "--cert pgp-key.out"),
        ("pgp revoke", "--cert pgp-key.out"),
        ("ssh-cert", "--in user.pub --id user --principal root"),
        ("csr", "--subject CN=Release"),
    ] {
        reach(&mut fields, &scratch, command, options, QUORUM);
    }
    fields.expect_kept("json-releases.txt");
}

#[test]
fn decrypting_keeps_its_fields() {
    let mut fields = Fields::default();
    let scratch = Scratch::new();
    let shares = small_key(&scratch, "--bits 768 --usage decrypt");
    scratch.ok("openssl pkeyutl -encrypt -pubin -inkey keys/public.pem -in message -out secret \
                -pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256");
    reach(&mut fields, &scratch, "decrypt", "--in secret", shares);

    let scratch = Scratch::new();
    let shares = small_key(&scratch, "--bits 512 --usage paillier");
    fields.run(&scratch, "paillier encrypt", "2 --key keys/key.json --out a.json");
    fields.run(&scratch, "paillier add", "a.json a.json --key keys/key.json --out b.json");
    fields.run(&scratch, "paillier scale", "b.json 3 --key keys/key.json --out c.json");
    reach(&mut fields, &scratch, "paillier decrypt", "--in c.json", shares);
    fields.expect_kept("json-decrypting.txt");
}

#[test]
fn the_authority_keeps_its_fields() {
    let scratch = Scratch::with_key();
    let mut fields = Fields::default();
    let shares = QUORUM;
    let request = "--dir other --subject CN=Other --key keys/key.json --request init.request";
    fields.add("ca init --request", &scratch.json(&format!("biprime ca init {request}")));
    fields.run(&scratch, "ca init", &format!("--subject CN=Root {shares} --out root.pem"));
    fields.run(&scratch, "ca status", "");
    scratch
        .ok("openssl req -new -newkey ed25519 -nodes -keyout www.key -subj /CN=www.example.org \
                -addext subjectAltName=DNS:www.example.org -out www.csr");
    reach(&mut fields, &scratch, "ca issue", "--csr www.csr --profile server", shares);
    reach(&mut fields, &scratch, "ca crl", "", shares);
    fields.run(&scratch, "ca revoke", "--cert ca-issue.out");
    fields.run(&scratch, "ca status", "");
    fields.run(&scratch, "ca list", "");
    fields.run(&scratch, "ca show", "--serial $(openssl x509 -in ca-issue.out -noout -serial)");
    fields.run(&scratch, "ca index", "--out index.txt");
    fields.run(&scratch, "ca configure", "--crl-url http://example.org/root.crl");
    let old = "--dir taken --key keys/key.json --cert root.pem --index index.txt --crl ca-crl.out";
    fields.run(&scratch, "ca import", old);
    reach(&mut fields, &scratch, "ca renew", "--days 9000", shares);
    scratch.ok("cp -r ca harmed; rm harmed/ledger/*2.json");
    fields.run(&scratch, "ca repair", "--dir harmed");

    scratch.ok(&format!(
        "biprime ca init --dir below --subject CN=Below --csr {shares} --out below.csr
         biprime ca issue --csr below.csr --profile intermediate {shares} --out below.pem"
    ));
    fields.run(&scratch, "ca adopt", "--dir below --cert below.pem");
    fields.expect_kept("json-authority.txt");
}

#[test]
fn info_keeps_its_fields_for_each_kind_of_file() {
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    scratch.copy_fixture(".", "old");
    for file in [
        "audit-v1/1.shard",
        "audit-v1/party-1.receipt",
        "audit-v1/transcript",
        "ceremony-v1/alice.card",
        "ceremony-v1/alice.identity",
        "ceremony-v1/ceremony.json",
        "ceremony-v1/group.toml",
        "inbox-v1/approvals",
        "inbox-v1/inbox.toml",
        "key-v1/key.json",
        "key-v1/party-1.share",
        "key-v1/public.pem",
        "requests-v1/plain.request",
        "service-v1/app.card",
        "service-v1/client.toml",
        "study-v1/acme.submission",
        "study-v1/pay.study",
        "tally-v1/party-1.journal",
        "tally-v1/result.json",
        "tally-v1/several/1.entry",
        "tally-v1/vote.tally",
        "use-v1/1.partial",
    ] {
        let report = scratch.json(&format!("biprime info old/{file}"));
        fields.add(&format!("info, of the kind {}", report["kind"]), &report);
    }
    fields.expect_kept("json-info.txt");
}

#[test]
fn local_runs_keep_their_fields() {
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    let shares = "--share keys/party-1.share --share keys/party-2.share";
    fields.run(&scratch, "keygen --local", &format!("{TINY} {PASSIVE} --out keys"));
    fields.run(&scratch, "refresh --local", &format!("{shares} --out fresh"));
    fields.run(&scratch, "reshare --local", &format!("{shares} --parties 4 --out wider"));
    scratch.write("passphrase", "a long enough passphrase\n");
    fields.run(&scratch, "relock", "wider/party-1.share --new-passphrase-file passphrase");
    fields.run(&scratch, "retire", "keys/party-1.share --replaced-by fresh/key.json");
    let modulus = format!("{TINY} {PASSIVE} --protocol replicated --reveal-factors --out modulus");
    fields.run(&scratch, "modulus --local", &modulus);

    let test = format!("--p 1000003 --q 1000039 {PASSIVE} --iterations 1");
    fields.run(&scratch, "test-biprime --local", &format!("{test} --test miller-rabin"));
    // This form rejects most biprimes, so its exit status is left to chance.
    let test = format!("biprime test-biprime --local {test} --form preprocessed --json");
    fields.add("test-biprime --local --form preprocessed", &scratch.run(&test).json());

    scratch.write("table.csv", "x\n1\n2\n8\n9\n");
    fields.run(&scratch, "compute stats --local", "--input table.csv");
    fields.run(&scratch, "compute kmeans --local", "--input table.csv --k 2");
    fields.expect_kept("json-local.txt");
}

#[test]
fn ceremonies_keep_their_fields() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    let mut fields = Fields::default();
    fields.run(scratch, "identity new", "--name dave --address 127.0.0.1:1 --out dave");
    fields.run(scratch, "identity export", "--identity dave.identity --out dave.pem");
    fields.run(scratch, "group new", "alice.card dave.card --out pair.toml");

    scratch.write("table.csv", "x\n1\n2\n8\n9\n");
    for (command, options) in [
        ("keygen", format!("{TINY} {PASSIVE} --no-encrypt --out $name-1")),
        ("refresh", "--share $name-1/*.share --no-encrypt --out $name-2".into()),
        ("reshare", "--share $name-2/*.share --quorum 3 --no-encrypt --out $name-3".into()),
        ("modulus", format!("{TINY} {PASSIVE} --protocol replicated --out $name-modulus")),
        ("test-biprime", format!("--p 1000003 --q 1000039 {PASSIVE} --iterations 1")),
        ("compute stats", "--input table.csv".into()),
        ("compute kmeans", "--input table.csv --k 2".into()),
    ] {
        let start = |name: &&str| {
            let options = options.replace("$name", name);
            scratch.start(&format!("biprime {command} {} {options} --json", Meeting::party(name)))
        };
        let parties: Vec<_> = NAMES[..3].iter().map(start).collect();
        parties.into_iter().for_each(|party| fields.finish(&format!("{command} --group"), party));
    }
    fields.expect_kept("json-ceremonies.txt");
}

#[test]
fn a_coordinated_modulus_and_its_audit_keep_their_fields() {
    let star = Star::new(2);
    let scratch = &star.scratch;
    let mut fields = Fields::default();
    let coordinator = star.coordinator(&format!("{TINY} --out hub"));
    for party in [1, 2].map(|number| star.party(number, &format!("modulus {TINY}"))) {
        fields.finish("modulus --coordinator", party);
    }
    fields.finish("coordinator", coordinator);
    let shard = scratch.json("biprime audit hub/transcript --shard 1/1 --out 1.shard");
    fields.add("audit --shard", &shard);
    fields.run(scratch, "audit", "hub/transcript --merge 1.shard");
    fields.expect_kept("json-modulus.txt");
}

#[test]
fn a_relay_keeps_its_fields() {
    let star = Star::new(3);
    let mut fields = Fields::default();
    let relay = star.coordinator("--relay");
    let keygen = format!("keygen {TINY} {PASSIVE} --no-encrypt");
    for party in [1, 2, 3].map(|number| star.party(number, &keygen)) {
        fields.finish("keygen --coordinator", party);
    }
    fields.finish("coordinator --relay", relay);
    fields.expect_kept("json-relay.txt");
}

#[test]
fn installing_keeps_its_fields() {
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    fields.run(&scratch, "completions", "bash");
    fields.run(&scratch, "man", "");
    scratch.ok(&format!("cp $(which biprime) .; touch {DLL_PREFIX}biprime_pkcs11{DLL_SUFFIX}"));
    fields.add("pkcs11", &scratch.json("./biprime pkcs11"));
    fields.expect_kept("json-installing.txt");
}
