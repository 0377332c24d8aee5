//! What is printed and served when people are asked through an inbox.

use serde_json::json;

use super::fields::Fields;
use crate::harness::{SMALL, Scratch, wait_until};
use crate::meeting::free_port;

#[test]
fn an_inbox_keeps_its_fields() {
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    scratch.ok(&format!(
        "biprime keygen --local {SMALL} --security passive --out keys
         biprime identity new --name ci --out ci"
    ));
    let ask = "--key keys/key.json --inbox box";
    let posted = scratch.json(&format!(
        "biprime sign {ask} --in message --identity ci.identity --note n --no-wait"
    ));
    fields.add("sign --inbox --no-wait", &posted);
    let id = posted["request"].as_str().unwrap();
    let share = |party| format!("box {id} --share keys/party-{party}.share");
    fields.run(&scratch, "approve --decline --inbox", &format!("{} --note no", share(2)));
    for party in [1, 3] {
        fields.run(&scratch, "inbox status", "box --key keys/key.json");
        fields.run(&scratch, "approve --inbox", &format!("{} --yes", share(party)));
    }
    let options = format!("box {id} --key keys/key.json --approvals record --out result");
    fields.run(&scratch, "combine --inbox", &options);
    fields.expect_kept("json-inbox.txt");
}

#[test]
fn a_served_inbox_keeps_its_routes() {
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    let address = format!("127.0.0.1:{}", free_port());
    scratch.ok(&format!(
        "biprime identity new --name hub --address {address} --out hub
         biprime identity new --name ci --out ci
         biprime identity export --identity ci.identity --out ci.pem"
    ));
    fields.run(&scratch, "inbox new", "--server hub.card --out inbox.toml");
    let server = scratch.start("biprime inbox serve box --identity hub.identity --allow ci.card");
    wait_until("the server", || server.printed()[1].contains("serving"));

    let name = format!("{}.done", "ab".repeat(32));
    for (path, question) in [
        ("write", json!({ "name": name, "text": "one" })),
        ("write", json!({ "name": name, "text": "another" })),
        ("read", json!({ "name": name })),
        ("list", json!({ "name": "ab" })),
    ] {
        let status = scratch.ok(&format!(
            "curl -sS --noproxy '*' -o answer -w '%{{http_code}}' --cert ci.pem --insecure \
             --data-binary '{question}' https://{address}/v1/inbox/{path}"
        ));
        let answer = serde_json::from_slice(&scratch.read("answer")).unwrap();
        fields.add(&format!("POST /v1/inbox/{path} answers {status}"), &answer);
        fields.add(&format!("POST /v1/inbox/{path} takes"), &question);
    }
    fields.expect_kept("service-inbox.txt");
}
