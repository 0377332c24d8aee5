//! The servers' routes, the fields that they take and give, and their metrics.

use serde_json::{Value, json};

use super::fields::Fields;
use crate::servers::Servers;

#[test]
fn the_service_keeps_its_routes_fields_and_metrics() {
    let keys = [
        ("sign", "--bits 768"),
        ("decrypt", "--bits 768 --usage decrypt"),
        ("paillier", "--bits 512 --usage paillier"),
    ];
    let export = "biprime identity export --identity app.identity --out app.pem";
    let mut servers = Servers::new(&keys, export, "--allow app.card --json");
    let mut fields = Fields::default();
    add_routes(&mut fields, &servers);
    add_metrics(&mut fields, &servers);

    let scratch = servers.scratch();
    let client = "--group alice.toml --key sign/key.json --identity app.identity --out new.toml";
    fields.run(scratch, "client new", client);
    servers.kill(2);
    fields.run(scratch, "sign --service", "new.toml --in message --out message.sig");
    fields.run(scratch, "check-log", "alice.log");
    let server = servers.running.remove(0);
    server.signal("TERM");
    fields.finish("serve", server);
    fields.expect_kept("service.txt");
}

/// The status and the body of the answer.
fn curl(servers: &Servers, options: &str) -> (String, String) {
    let curl = "curl -sS --noproxy '*' -o answer -w '%{http_code}'";
    let status = servers.scratch().ok(&format!("{curl} {options}"));
    (status, servers.scratch().text("answer"))
}

fn add_routes(fields: &mut Fields, servers: &Servers) {
    let mut ask = |path: &str, question: Option<Value>| -> Value {
        let url =
            format!("--cert app.pem --insecure https://{}{path}", servers.meeting.addresses[0]);
        let route = format!("{} {path}", if question.is_some() { "POST" } else { "GET" });
        let body = question.as_ref().map(|question| format!("--data-binary '{question}'"));
        let (status, answer) = curl(servers, &format!("{} {url}", body.unwrap_or_default()));
        let answer = serde_json::from_str(&answer).unwrap();
        fields.add(&format!("{route} answers {status}"), &answer);
        if let Some(question) = question.filter(|_| status == "200") {
            fields.add(&format!("{route} takes"), &question);
        }
        answer
    };
    ask("/v1/health", None);
    ask("/v1/partial", None);
    ask("/v1/partial", Some(json!({})));
    ask("/nowhere", None);

    let served = ask("/v1/keys", None);
    let digest = "ab".repeat(32);
    for (usage, operation) in [
        ("sign", json!({ "padding": "pkcs1", "hash": "sha256", "message": "abcd" })),
        ("sign", json!({ "padding": "pss", "hash": "sha256", "salt": "00ff", "digest": digest })),
        ("decrypt", json!({ "ciphertext": "02".repeat(96) })),
        ("paillier", json!({ "ciphertext": "02".repeat(128) })),
    ] {
        let held = served["keys"].as_array().unwrap().iter().find(|key| key["usage"] == usage);
        let held = held.unwrap();
        let mut question = json!({ "key": held["key"], "sharing": held["sharing"], "operation": { usage: operation } });
        if usage == "decrypt" {
            question["proof"] = true.into();
        }
        let answer = ask("/v1/partial", Some(question));
        assert!(answer.get("error").is_none(), "a released question is refused: {answer}");
    }
}

fn add_metrics(fields: &mut Fields, servers: &Servers) {
    let address = &servers.metrics[0];
    let (status, health) = curl(servers, &format!("http://{address}/v1/health"));
    let label = format!("GET /v1/health without TLS answers {status}");
    fields.add(&label, &serde_json::from_str(&health).unwrap());

    let (status, metrics) = curl(servers, &format!("http://{address}/metrics"));
    let mut add = |fact: String| fields.add_line(format!("GET /metrics answers {status}: {fact}"));
    for line in metrics.lines() {
        if let Some((name, kind)) = line.strip_prefix("# TYPE ").and_then(|it| it.split_once(' ')) {
            add(format!("{name} is {kind}"));
        } else if let Some((name, labels)) = line.split_once('{').filter(|_| !line.starts_with('#'))
        {
            for (label, _) in labels.split(',').filter_map(|pair| pair.split_once('=')) {
                add(format!("{name} has the label {label}"));
            }
        }
    }
}
