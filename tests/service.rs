//! The servers' policy, log and API, with curl as a client that we did not write.

use std::io::{Read, Write};
use std::net::TcpStream;

use biprime::ErrorReason::{
    Damaged, Forbidden, RateLimited, Unwritable, WouldOverwrite, WrongSharing,
};
use serde_json::{Value, json};

use crate::harness::{Scratch, project, skipped, wait_until};
use crate::servers::Servers;

const SIGN: &str = "biprime sign --service keys.toml --in message --out message.sig";
const HEAD: &str = "format = \"biprime policy\"\nversion = 1\n";

fn with_policy(rules: &str) -> Servers {
    let prepare = format!("cat > policy.toml <<'END'\n{HEAD}{rules}\nEND");
    Servers::new(&[("keys", "--bits 1024")], &prepare, "--policy policy.toml")
}

fn rule(terms: &str) -> String {
    format!("[[allow]]\nclient = \"app.card\"\noperations = [\"sign\"]\n{terms}\n")
}

#[test]
fn one_set_of_servers_does_every_job() {
    let keys = [
        ("keys", "--bits 2048"),
        ("box", "--bits 1024 --usage decrypt"),
        ("tally", "--bits 512 --usage paillier"),
    ];
    let servers = Servers::new(&keys, "", "--allow app.card");
    servers.scratch().sign_and_verify("--service keys.toml", "keys/public.pem");
    let shown = servers.scratch().ok(
        "for size in 0 500000 500001; do
             head -c $size /dev/urandom > large
             biprime sign --service keys.toml --padding pss --in large --out large.sig
             openssl dgst -sha256 -sigopt rsa_padding_mode:pss -verify keys/public.pem -signature large.sig large
         done
         echo '{}' | biprime jwt --service keys.toml --claims - --alg PS256 --out token
         biprime ca init --dir ca --subject CN=Root --days 9 --service keys.toml --out root.pem
         openssl verify -CAfile root.pem root.pem
         echo secret | openssl pkeyutl -encrypt -pubin -inkey box/public.pem -pkeyopt rsa_padding_mode:oaep -out sealed
         biprime decrypt --service box.toml --hash sha1 --in sealed --out -
         biprime paillier encrypt --key tally/key.json 42 --out number
         biprime paillier decrypt --service tally.toml --in number --out -",
    );
    assert!(shown.ends_with("\n42\n") && shown.contains("root.pem: OK\nsecret\n"), "{shown}");
    servers
        .scratch()
        .run("biprime decrypt --service box.toml --in sealed --out -")
        .expect(1, &["decryption failed"]);
    assert_eq!(
        servers.scratch().json("biprime info keys.toml --key keys/key.json --group bob.toml")["kind"],
        "client"
    );
}

#[test]
fn the_policy_decides_and_is_reloaded() {
    let servers = with_policy(&rule(""));
    let scratch = servers.scratch();
    let set = |rules: &str| {
        scratch.write("policy.toml", format!("\u{feff}{HEAD}{rules}").replace('\n', "\r\n"));
        servers.reload()
    };
    let digest = SIGN.replace("--in message", &format!("--digest {}", "ab".repeat(32)));
    let sha1 = format!("{SIGN} --hash sha1 --allow-sha1");
    scratch.ok(SIGN);
    scratch.refused_as(Forbidden, &digest, &["alice at", "does not allow app bare digests"]);
    scratch.refused_as(Forbidden, &sha1, &["does not allow app SHA-1"]);
    assert!(set(&rule("digests = true\nsha1 = true")).starts_with("reloaded"));
    scratch.ok(&format!("{digest}; {sha1}"));

    for (rules, cause) in [
        (rule("digest = true"), "line 6: unknown field `digest`"),
        (rule("rate = 0"), "rule 1: its rate"),
        (rule("burst = 5"), "needs a rate"),
        (rule("key = \"abc\""), "64 digits"),
        (rule("").replace("app.card", "nobody.card"), "nobody.card"),
    ] {
        let said = set(&rules);
        assert!(said.contains("old shares and policy stay") && said.contains(cause), "{said}");
    }
    scratch.ok(&digest);

    set(&rule("").replace("sign", "decrypt"));
    scratch.refused_as(Forbidden, SIGN, &["the operation 'sign'"]);
    set(&rule(&format!("key = \"{}\"", "0".repeat(64))));
    scratch.refused_as(Forbidden, SIGN, &["does not allow this client this key"]);

    // A client that is struck out is refused on the connection that it has, too.
    set(&rule(""));
    let quorum = servers.quorum("keys");
    quorum.sign(biprime::Hash::Sha256, &b""[..]).unwrap();
    set("");
    assert!(
        quorum
            .sign(biprime::Hash::Sha256, &b""[..])
            .unwrap_err()
            .to_string()
            .contains("no longer allowed")
    );
    scratch.refused_as(Forbidden, SIGN, &["bob at", "does not allow this client"]);
}

#[test]
fn a_client_over_its_rate_is_refused_and_a_reload_does_not_refill_it() {
    let servers = with_policy(&rule("rate = 0.001\nburst = 3"));
    servers.scratch().ok(&[SIGN; 3].join(";"));
    servers.scratch().refused_as(RateLimited, SIGN, &["over its rate of 0.001"]);
    servers.reload();
    servers.scratch().refused_as(RateLimited, SIGN, &["over its rate"]);
    servers.scratch().write("policy.toml", format!("{HEAD}{}", rule("rate = 1000\nburst = 1")));
    servers.reload();
    servers.scratch().ok(SIGN);
}

#[test]
fn a_key_that_refuses_digests_does_so_whatever_the_policy_and_epochs_are_served_together() {
    let servers = Servers::new(&[("keys", "--bits 512 --refuse-digests")], "", "--allow app.card");
    let scratch = servers.scratch();
    scratch.refused_as(
        Forbidden,
        &format!("head -c 600000 /dev/zero > long; {}", SIGN.replace("in message", "in long")),
        &["alice at", "refuses bare digests"],
    );
    scratch.ok(
        "biprime refresh --local --share keys/party-1.share --share keys/party-2.share --out new
         biprime client new --group alice.toml --key new/key.json --identity app.identity --out new.toml",
    );
    scratch.refused_as(
        WrongSharing,
        &SIGN.replace("keys.toml", "new.toml"),
        &["another sharing of this key, of epoch 1"],
    );
    // Which server gets which share does not matter.
    scratch.ok(
        "for party in 1 2 3; do cp new/party-$party.share held-$((party % 3 + 1))/new.share; done",
    );
    servers.reload();
    for client in ["keys", "new"] {
        scratch.sign_and_verify(&format!("--service {client}.toml"), "keys/public.pem");
    }
    scratch.ok("biprime export-private --share keys/party-1.share --share keys/party-2.share --out - |
                biprime import --key - --insecure-size --usage decrypt --out twin; cp twin/party-1.share held-3");
    assert!(servers.reload().contains("give one key two jobs"));
    scratch.ok("cp keys/party-1.share held-3");
    assert!(servers.reload().contains("give each a server of its own"));
}

#[test]
fn the_audit_log_is_a_chain_across_restarts_crashes_and_rotation() {
    let mut servers = with_policy(&rule(""));
    servers.kill(2);
    servers.scratch().ok(SIGN);
    servers.scratch().refused_as(
        Forbidden,
        &format!("{SIGN} --hash sha1 --allow-sha1"),
        &["SHA-1"],
    );
    servers.scratch().refused_as(Unwritable, &servers.command(0), &["another server writes to it"]);
    servers.scratch().refused_as(
        Unwritable,
        &servers.command(2).replace("carol.log", "message"),
        &["another kind of file"],
    );
    servers.kill(0);
    servers.scratch().ok("printf '{\"version\":1,\"numb' >> alice.log");
    servers.running[0] = servers.start(0);
    let scratch = servers.scratch();
    scratch.ok(&format!("mv alice.log old.log; {SIGN}"));

    let text = scratch.text("old.log") + &scratch.text("alice.log");
    let entries: Vec<Value> =
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        entries
            .iter()
            .map(|entry| &entry["event"])
            .eq(["start", "granted", "refused", "start", "granted"])
    );
    let hash = |script: &str| {
        scratch.ok(&format!("{script} | openssl dgst -sha256 -r | cut -c1-64")).trim().to_owned()
    };
    assert_eq!(
        (&entries[1]["client"], &entries[1]["digest"]),
        (&"app".into(), &hash("cat message").into())
    );
    assert_eq!(entries[4]["previous"], hash("tail -n 1 old.log | tr -d '\\n'"));
    assert_eq!(scratch.json("biprime check-log old.log alice.log")["entries"], 5);
    scratch.run("biprime check-log alice.log").expect(0, &["earlier parts are missing"]);
    scratch.run("biprime check-log old.log bob.log").expect(0, &["bob.log begins a new chain"]);
    for change in ["2d", "2s/app/bob/", "2s/{/[/"] {
        scratch
            .run(&format!("sed '{change}' old.log | biprime check-log -"))
            .expect(4, &["standard input, line"]);
    }
    scratch.refused_as(
        WouldOverwrite,
        &SIGN.replace("message.sig", "old.log"),
        &["not overwritten"],
    );

    // Nothing is answered that is not logged.
    scratch.ok("mv alice.log second.log; mkdir alice.log");
    scratch.run(SIGN).expect(3, &["audit log cannot be written"]);
    assert_eq!(
        scratch.ok(&format!(
            "curl -s -o /dev/null -w '%{{http_code}}' --noproxy '*' http://{}/v1/health",
            servers.metrics[0]
        )),
        "503"
    );
    scratch.ok(&format!("rmdir alice.log; {SIGN}; biprime check-log old.log second.log alice.log"));
}

#[test]
fn curl_can_use_the_api_and_is_refused_what_it_must_be() {
    let servers = with_policy(&rule(""));
    let scratch = servers.scratch();
    scratch.ok("biprime identity new --name eve --out eve; for name in app eve; do biprime identity export --identity $name.identity --out $name.pem; done");
    let curl = |options: &str, path: &str| {
        format!(
            "curl -sS --noproxy '*' --insecure {options} https://{}{path}",
            servers.meeting.addresses[0]
        )
    };
    for stranger in ["", "--cert eve.pem"] {
        assert!(
            scratch.ok(&format!("{} || echo refused", curl(stranger, "/v1/keys"))) == "refused\n"
        );
    }
    let keys: Value =
        serde_json::from_str(&scratch.ok(&curl("--cert app.pem --http1.1", "/v1/keys"))).unwrap();
    let key = &keys["keys"][0]["key"];
    let sharing = &keys["keys"][0]["sharing"];

    let question = |operation: Value| {
        json!({ "key": key, "sharing": sharing, "operation": operation }).to_string()
    };
    let sign = json!({ "padding": "pkcs1", "hash": "sha256", "message": "abcd" });
    for (body, path, status) in [
        (question(json!({ "sign": sign })), "/v1/partial", "200"),
        (question(json!({ "decrypt": { "ciphertext": "02".repeat(128) } })), "/v1/partial", "403"),
        (question(json!({ "raise": { "value": "02" } })), "/v1/partial", "400"),
        (
            question(
                json!({ "sign": { "padding": "pss", "hash": "sha256", "message": "", "salt": "00".repeat(95) } }),
            ),
            "/v1/partial",
            "400",
        ),
        ("[".repeat(100_000), "/v1/partial", "400"),
        ("x".repeat(1_100_000), "/v1/partial", "413"),
        (String::new(), "/v1/keys", "405"),
        (String::new(), "/v2/partial", "404"),
    ] {
        scratch.write("body", body);
        // In HTTP/2 curl reports the reset that ends its upload, and not the status before it.
        for version in ["--http1.1", "--http2"].iter().take(if status == "413" { 1 } else { 2 }) {
            let options = format!(
                "--cert app.pem {version} --data-binary @body -o answer -w '%{{http_code}}'"
            );
            assert_eq!(
                scratch.ok(&format!("{} || true", curl(&options, path))),
                status,
                "{}",
                scratch.text("answer")
            );
        }
    }

    let plain = format!("curl -sS --noproxy '*' http://{}", servers.metrics[0]);
    assert!(
        scratch
            .ok(&format!("{plain}/v1/keys; {plain}/v1/health"))
            .ends_with("API\"}{\"status\":\"ok\"}")
    );
    let python = project().join("target/python/bin/python");
    if !python.exists() {
        return skipped("Prometheus's own parser, which ./check installs");
    }
    let parse = "import sys; from prometheus_client.parser import text_string_to_metric_families as read
for family in read(sys.stdin.read()): [print(s.name, *s.labels.values(), s.value) for s in family.samples]";
    let samples = scratch.ok(&format!("{plain}/metrics | {} -c '{parse}'", python.display()));
    for sample in [
        "biprime_responses_total app 413 1",
        "biprime_connections_refused_total 2",
        "biprime_shares 1",
    ] {
        assert!(samples.contains(sample), "{samples}");
    }
}

#[test]
fn silent_strangers_crowd_out_no_client_and_a_signal_stops_the_server() {
    let mut servers = with_policy(&rule(""));
    servers.kill(2);
    let mut strangers: Vec<_> =
        (0..300).map(|_| TcpStream::connect(&servers.meeting.addresses[0]).unwrap()).collect();
    _ = strangers[299].write_all(b"GET / HTTP/1.1\r\n\r\n");
    servers.scratch().ok(SIGN);
    strangers[0].set_nonblocking(true).unwrap();
    wait_until("the oldest to be dropped", || matches!(strangers[0].read(&mut [0]), Ok(0)));
    servers.running[0].signal("TERM");
    servers.running.remove(0).finish().expect(0, &[]);
}

#[test]
fn the_first_versions_of_clients_policies_and_logs_open() {
    let scratch = Scratch::with_key();
    scratch.copy_fixture("service-v1", "old");
    assert_eq!(
        scratch.json("biprime info old/client.toml --key keys/key.json")["label"],
        "releases"
    );
    assert_eq!(scratch.json("biprime check-log old/audit.log")["entries"], 2);
    assert_eq!(scratch.json("biprime check-log old/events.log")["entries"], 4);
    biprime::service::Policy::load(scratch.path("old/policy.toml")).unwrap();
    scratch.refused_as(
        Damaged,
        "sed -i 's/epoch = 1/epoch = 2/' old/client.toml; biprime info old/client.toml",
        &["client.toml", "damaged"],
    );
}
