//! Asking people through an inbox, which nobody trusts.

use biprime::ErrorReason::{
    FalseRecord, Forbidden, InvalidInput, Unreadable, Unwritable, WrongKindOfFile,
};
use biprime::{Hash, Journal, Keyring, Request, Share};
use serde_json::{Value, json};

use crate::formats::reseal;
use crate::harness::{Running, SMALL, Scratch, wait_until};
use crate::meeting::free_port;

const ASK: &str = "--key keys/key.json --inbox box";
const VERIFY: &str = "openssl dgst -sha256 -verify keys/public.pem -signature result message";

/// Has two holders approve all that comes into `place`, until this is dropped.
pub fn willing_holders(scratch: &Scratch, place: &str) -> Running {
    scratch.start(&format!(
        "while sleep 0.1; do for n in 1 3; do
             biprime approve --inbox {place} --share keys/party-$n.share --yes
         done; done"
    ))
}

fn with_key(options: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.ok(&format!("biprime keygen --local {SMALL} --security passive {options} --out keys"));
    scratch
}

fn post(scratch: &Scratch, options: &str) -> String {
    let report = scratch.json(&format!("biprime sign {ASK} --in message --no-wait {options}"));
    report["request"].as_str().unwrap().into()
}

fn approve(party: usize) -> String {
    format!("biprime approve --inbox box --share keys/party-{party}.share")
}

fn combine(id: &str) -> String {
    format!("biprime combine {ASK} {id} --out result")
}

fn status(scratch: &Scratch) -> Value {
    scratch.json("biprime inbox status box --key keys/key.json")["requests"].take()
}

fn start_waiting(scratch: &Scratch, command: &str) -> Running {
    let requester = scratch.start(command);
    wait_until("the request", || requester.printed()[1].contains("posted"));
    requester
}

/// The path of the one file in the inbox whose name has `part` in it.
fn file(scratch: &Scratch, part: &str) -> String {
    let names = Vec::from_iter(scratch.list("box").into_iter().filter(|name| name.contains(part)));
    assert_eq!(names.len(), 1, "{names:?}");
    format!("box/{}", names[0])
}

#[test]
fn a_requester_waits_for_two_holders_and_keeps_the_record_of_who_approved() {
    let scratch = with_key("");
    scratch.ok("biprime identity new --name ci --out ci");
    let options = "--identity ci.identity --note 'release 1.0' --approvals record";
    let requester =
        start_waiting(&scratch, &format!("biprime sign {ASK} --in message --out result {options}"));
    let first = scratch.run(&format!("{} --allow ci.card --yes", approve(3))).expect(0, &[]);
    for words in ["ci, whose card you have allowed", "release 1.0", "until 20", "| a message"] {
        assert!(first.stdout.contains(words) && first.stderr.is_empty(), "{words}: {first:?}");
    }
    let waiting = &status(&scratch)[0];
    assert_eq!(
        [&waiting["approved"], &waiting["awaited"], &waiting["done"]],
        [&json!([3]), &json!([1, 2]), &json!(false)]
    );
    assert!(scratch.ok(&format!("{} --yes", approve(3))).contains("No request waits"));
    scratch.refused_as(
        InvalidInput,
        &format!("{} --decline {}", approve(3), waiting["id"]),
        &["cannot be taken back"],
    );

    let second =
        scratch.run(&format!("{} --yes", approve(1))).expect(0, &["--yes without --allow"]);
    assert!(second.stdout.contains("which calls itself ci; no card of yours"), "{second:?}");
    requester.finish().expect(0, &["party 1 has approved"]);
    scratch.ok(VERIFY);
    assert_eq!(status(&scratch)[0]["done"], true);
    assert!(scratch.ok(&format!("{} --yes", approve(2))).contains("No request waits"));

    let check = "biprime info record --key keys/key.json";
    assert_eq!(scratch.json(&format!("{check} --extract signed"))["approved"], json!([1, 3]));
    scratch.ok("cmp signed message");
    let journal = scratch.json("biprime info keys/party-3.journal");
    assert_eq!(journal["decisions"][0]["request"], waiting["id"]);
    let record = scratch.text("record");
    let forgeries: [fn(&mut Value); 3] = [
        |fields| fields["partials"][0]["party"] = 2.into(),
        |fields| fields["partials"][1] = fields["partials"][0].clone(),
        |fields| _ = fields["partials"].as_array_mut().unwrap().pop(),
    ];
    for forge in forgeries {
        scratch.write("record", reseal(&record, forge));
        scratch.run(check).expect(4, &["this record is false"]);
    }
}

#[test]
fn a_result_is_collected_later_after_a_timeout_or_an_interruption() {
    let scratch = with_key("");
    let late = scratch.run(&format!("biprime sign {ASK} --in message --out result --timeout 1"));
    late.expect(3, &["0 of the 2 approvals", "party 1 and party 2 and party 3"]);
    let interrupted =
        start_waiting(&scratch, &format!("biprime sign {ASK} --in message --out result"));
    interrupted.signal("KILL");
    let shown = scratch.ok(&format!("{} --yes", approve(1)));
    assert_eq!(shown.matches("WARNING       this request has expired").count(), 1, "{shown}");
    assert!(shown.contains("anyone who can write to the inbox"), "{shown}");
    let ids: Vec<String> = status(&scratch)
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["id"].as_str().unwrap().into())
        .collect();
    scratch.run(&combine(&ids[0])).expect(3, &["1 of the 2 approvals"]);
    scratch.ok(&format!("{} --yes", approve(2)));
    for id in &ids {
        scratch.ok(&format!("{}; {VERIFY}; rm result", combine(id)));
    }
    scratch.refused(&combine(&ids[0]).replace("result", "./message"), &["the file that is signed"]);
    scratch.refused_as(
        InvalidInput,
        &combine(&ids[0]).replace(" box", " 127.0.0.1:7010"),
        &["an address"],
    );
    scratch.refused_as(InvalidInput, &combine("../keys/key"), &["no request's id"]);
    scratch.refused_as(Unreadable, &combine(&"0".repeat(64)), &["box holds no"]);
}

#[test]
fn too_many_refusals_end_the_wait_and_none_can_be_forged() {
    let scratch = with_key("");
    let other = post(&scratch, "");
    scratch.ok(&format!("{} --decline {other}", approve(2)));
    let borrowed = scratch.text(&file(&scratch, ".refusal"));
    scratch.ok("rm box/*");
    let requester =
        start_waiting(&scratch, &format!("biprime sign {ASK} --in message --out result"));
    let id = status(&scratch)[0]["id"].as_str().unwrap().to_owned();
    scratch.on_terminal(&format!("{} --note untested", approve(1)), "s\nn\n").expect(0, &[]);
    let own = scratch.text(&file(&scratch, ".refusal"));
    let forgeries = [
        reseal(&own, |fields| fields["party"] = 2.into()),
        reseal(&own, |fields| fields["note"] = "other words".into()),
        reseal(&borrowed, |fields| fields["request"] = id.clone().into()),
        borrowed,
    ];
    for (number, forgery) in forgeries.iter().enumerate() {
        scratch.write(&format!("box/{id}.2-{number:016}.refusal"), forgery);
    }
    wait_until("four warnings", || requester.printed()[1].matches("warning:").count() == 4);
    assert_eq!(status(&scratch)[0]["declined"], json!([1]));

    // A forged answer does not keep its supposed holder from being asked.
    assert!(scratch.on_terminal(&approve(2), "\n").stdout.contains("and left 1"));
    scratch.ok(&format!("{} --decline {id}", approve(2)));
    requester.finish().expect(1, &["too many holders have declined", "saying \"untested\""]);
    assert!(!scratch.path("result").exists());

    // Nor does removing a refusal get a yes from a script.
    scratch.ok("rm box/*.refusal");
    scratch.run(&format!("{} --yes", approve(1))).expect(0, &["you have declined it"]);
    assert_eq!(status(&scratch)[0]["approved"], json!([]));
}

#[test]
fn whoever_controls_the_inbox_cannot_alter_a_request_or_frame_a_holder() {
    let scratch = with_key("");
    scratch
        .ok("biprime identity new --name ci --out ci; biprime identity new --name ci --out twin");
    let id = post(&scratch, "--identity ci.identity");
    let path = format!("box/{id}.request");
    let genuine = scratch.text(&path);
    let with_other_data =
        |fields: &mut Value| fields["job"]["sign"]["content"]["bytes"]["data"] = "00".into();
    let unsigned = reseal(&genuine, |fields| {
        with_other_data(fields);
        fields["asking"]["by"] = Value::Null;
        fields["asking"]["signature"] = Value::Null;
    });
    for (forgery, words) in [
        (reseal(&genuine, with_other_data), "requester's signature is wrong"),
        (
            reseal(&genuine, |fields| fields["asking"]["until"] = 4_000_000_000u64.into()),
            "signature is wrong",
        ),
        (
            reseal(&genuine, |fields| fields["asking"]["signature"] = Value::Null),
            "signature is wrong",
        ),
        (unsigned, "not the request of its name"),
    ] {
        scratch.write(&path, forgery);
        scratch.run(&format!("{} --yes", approve(1))).expect(0, &[words]);
        assert_eq!(
            scratch.run(&format!("{} --json", combine(&id))).json()["reason"],
            FalseRecord.to_string()
        );
    }
    scratch.write(&path, &genuine);
    post(&scratch, "");
    post(&scratch, "--identity twin.identity");
    scratch
        .run(&format!("{} --yes --allow ci.card", approve(1)))
        .expect(0, &["it is not signed", "on no allowed card"]);

    let partial = scratch.text(&file(&scratch, ".partial"));
    let forgeries = [
        reseal(&partial, |fields| fields["party"] = 2.into()),
        reseal(&partial, |fields| fields["answer"] = "00".into()),
        reseal(&partial, |fields| fields["epoch"] = 2.into()),
        reseal(&partial, |fields| _ = fields.as_object_mut().unwrap().shift_remove("signed"))
            .replace("\"version\":2", "\"version\":1"),
    ];
    for (number, forgery) in forgeries.iter().enumerate() {
        scratch.write(&format!("box/{id}.2-{number:016}.partial"), forgery);
    }
    let waiting = scratch
        .run(&format!("{} --json", combine(&id)))
        .expect(3, &["no holder has signed it as it stands", "no holder of this key"]);
    assert_eq!(waiting.stderr.matches("warning:").count(), 4, "{waiting:?}");
    assert_eq!(waiting.json()["suspects"], json!([]));
    scratch.ok(&format!("{} --yes --allow ci.card; {}; {VERIFY}", approve(2), combine(&id)));
}

#[test]
fn junk_and_half_synced_files_and_writers_at_once_do_no_harm() {
    let scratch = with_key("");
    let id = post(&scratch, "");
    let name = |digit: &str| format!("box/{}.request", digit.repeat(64));
    scratch.ok(&format!(
        "mkdir box/.git {}; mkfifo {} box/{id}.1-0000000000000000.partial; ln -s ../keys/party-1.share {}
         truncate -s 1G {}; head -c 100 box/{id}.request > {}; touch {} box/.DS_Store
         cp box/{id}.request 'box/{id} (conflicted copy).request'; sed -i 's/$/\\r/' box/{id}.request
         for n in 1 2 3 4 5 6; do biprime sign {ASK} --in message --no-wait & done; wait",
        name("1"), name("2"), name("3"), name("4"), name("5"), name("6")
    ));
    let holders = [1, 1, 2].map(|party| scratch.start(&format!("{} --yes", approve(party))));
    for holder in holders {
        holder.finish().expect(0, &["no regular file", "larger than 128 MiB", "cut short"]);
    }
    let all = status(&scratch);
    assert!(
        all.as_array().unwrap().len() == 7
            && all.as_array().unwrap().iter().all(|one| one["approved"] == json!([1, 2])),
        "{all}"
    );

    let late = file(&scratch, &format!("{id}.2-"));
    let whole = scratch.read(&late);
    scratch.write(&late, &whole[..whole.len() / 2]);
    let requester = scratch.start(&format!("{} --timeout 100", combine(&id)));
    wait_until("a warning", || requester.printed()[1].contains("cut short"));
    scratch.write(&late, whole);
    requester.finish().expect(0, &[]);
    scratch.ok(VERIFY);
}

#[test]
fn a_decryption_is_readable_by_its_requester_alone() {
    let scratch = with_key("--usage decrypt");
    scratch.ok("biprime identity new --name ci --out ci
        openssl pkeyutl -encrypt -pubin -inkey keys/public.pem -in message -out secret -pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256");
    let decrypt = format!("biprime decrypt {ASK} --in secret --out result --identity ci.identity");
    scratch.refused_as(
        InvalidInput,
        &format!("{decrypt} --approvals record"),
        &["give the plaintext"],
    );
    let id = scratch.json(&format!("{decrypt} --no-wait"))["request"].as_str().unwrap().to_owned();
    let _holders = willing_holders(&scratch, "box --allow ci.card");
    wait_until("a quorum", || status(&scratch)[0]["done"] == true);
    let answer: Value = serde_json::from_slice(&scratch.read(&file(&scratch, ".1-"))).unwrap();
    assert!(
        answer["answer"].as_str().unwrap().starts_with("6167652d"),
        "it is not in age's format"
    );
    scratch.ok(&format!(
        "{}; cmp result message; rm result; {decrypt}; cmp result message",
        combine(&id)
    ));
    scratch.refused_as(Unreadable, &combine(&id), &["reply-"]);
    assert!(!scratch.list(".").iter().any(|name| name.starts_with("reply-")));
}

#[test]
fn an_authority_is_not_locked_while_its_holders_think() {
    let scratch = Scratch::with_key();
    scratch.refused_as(
        Unwritable,
        &format!("biprime ca init {ASK} --subject CN=Root --out missing/root.pem"),
        &["missing"],
    );
    assert!(scratch.list("box").is_empty());
    let holders = willing_holders(&scratch, "box");
    scratch.ok(&format!("biprime ca init {ASK} --subject CN=Root --out root.pem"));
    drop(holders);
    let requester = start_waiting(&scratch, &format!("biprime ca crl {ASK} --out root.crl"));
    assert_eq!(scratch.json("biprime ca status")["crl_number"], Value::Null);
    let _holders = willing_holders(&scratch, "box");
    requester.finish().expect(0, &[]);
    assert_eq!(scratch.json("biprime ca status")["crl_number"], 1);
}

#[test]
fn a_served_inbox_lets_in_only_its_own_and_outlasts_a_restart() {
    let scratch = with_key("");
    scratch.ok(&format!(
        "biprime identity new --name hub --address 127.0.0.1:{} --out hub
         for name in ci holder stranger; do biprime identity new --name $name --out $name; done
         biprime inbox new --server hub.card --out inbox.toml
         biprime inbox new --server hub.card --identity holder.identity --out holder.toml
         biprime client new --inbox inbox.toml --key keys/key.json --identity ci.identity --out client.toml
         head -c 490000 /dev/urandom > message",
        free_port()
    ));
    let serve = |identity: &str| {
        let address = scratch.json("biprime info hub.card")["address"].take();
        let server = scratch.start(&format!("biprime inbox serve box --identity {identity} --listen {address} --allow ci.card --allow holder.card"));
        wait_until("the server", || server.printed()[1].contains("serving"));
        server
    };
    let status = "biprime inbox status inbox.toml --key keys/key.json";
    let impostor = serve("stranger.identity");
    scratch
        .run(&format!("{status} --identity ci.identity"))
        .expect(3, &["does not have the key on its card"]);
    drop(impostor);

    let server = serve("hub.identity");
    scratch.refused_as(InvalidInput, status, &["--identity"]);
    scratch.refused_as(
        Forbidden,
        &format!("{status} --identity stranger.identity"),
        &["does not allow stranger"],
    );
    scratch.refused_as(
        Unreadable,
        "biprime inbox status typo.toml --key keys/key.json",
        &["typo.toml"],
    );
    scratch.refused_as(
        WrongKindOfFile,
        "biprime inbox status client.toml --key keys/key.json",
        &["not an inbox"],
    );
    let requester =
        start_waiting(&scratch, "biprime sign --service client.toml --in message --out result");
    drop(server);
    wait_until("the outage", || requester.printed()[1].contains("is not there"));
    let _server = serve("hub.identity");
    let _holders = willing_holders(&scratch, "holder.toml --allow ci.card");
    requester.finish().expect(0, &[]);
    scratch.ok(VERIFY);

    // An allowed caller reaches no other file, and replaces none.
    let request = file(&scratch, ".request");
    let address = scratch.json("biprime info hub.card")["address"].take();
    scratch.ok("biprime identity export --identity ci.identity --out ci.pem");
    for (call, name, status) in [
        ("read", "../keys/party-1.share", "400"),
        ("write", "../x", "400"),
        ("write", &request[4..], "409"),
    ] {
        let curl = format!(
            "curl -sk --noproxy '*' --cert ci.pem -o /dev/null -w '%{{http_code}}' -d '{}' https://{}/v1/inbox/{call}",
            json!({ "name": name, "text": "x" }),
            address.as_str().unwrap()
        );
        assert_eq!(scratch.ok(&curl), status, "{call} {name}");
    }
}

#[test]
fn a_journal_survives_a_torn_line_and_never_takes_another_file() {
    let scratch = with_key("");
    let share = Share::load(scratch.path("keys/party-1.share"), &Keyring::default()).unwrap();
    let request = Request::sign(share.record(), Hash::Sha256, "Zoë", &b""[..]).unwrap();
    let path = scratch.path("journal");
    Journal::open(&path).unwrap().decline(&request, &share, "").unwrap();
    let line = scratch.read("journal");
    for cut in 0..line.len() - 1 {
        scratch.write("journal", [&line, &line[..cut]].concat());
        let mut journal = Journal::open(&path).unwrap_or_else(|error| panic!("{cut}: {error}"));
        if cut % 100 == 0 {
            journal.decline(&request, &share, "").unwrap();
        }
        assert_eq!(
            Journal::open(&path).unwrap().decisions().len(),
            1 + usize::from(cut % 100 == 0)
        );
    }
    post(&scratch, "");
    for other in ["message", "keys/party-2.share"] {
        let before = scratch.read(other);
        scratch.refused(&format!("{} --yes --journal {other}", approve(1)), &[other, "journal"]);
        assert_eq!(scratch.read(other), before);
    }
    assert_eq!(status(&scratch)[0]["approved"], json!([]));
}

#[test]
fn the_first_versions_of_an_inbox_and_all_around_it_open() {
    let scratch = Scratch::new();
    scratch.copy_fixture("inbox-v1/.", ".");
    let request = &status(&scratch)[0];
    assert_eq!([&request["approved"], &request["declined"]], [&json!([1, 3]), &json!([2])]);
    scratch.ok(&combine(request["id"].as_str().unwrap()));
    assert!(scratch.text("result").starts_with("-----BEGIN PGP SIGNATURE"));
    for (file, kind) in [
        ("approvals", "record of approvals"),
        ("box/*.refusal", "refusal"),
        ("client.toml", "inbox client"),
    ] {
        assert_eq!(scratch.json(&format!("biprime info {file} --key keys/key.json"))["kind"], kind);
    }
    assert_eq!(scratch.json("biprime info inbox.toml")["address"], "192.0.2.1:7010");
    assert_eq!(
        scratch.json("biprime info keys/party-1.journal")["decisions"][0]["request"],
        request["id"]
    );
    biprime::service::Policy::load(scratch.path("policy.toml")).unwrap();
    scratch.ok("for n in 1 2; do biprime approve extend.request ssh.request --share keys/party-$n.share --yes; done
        for name in extend ssh; do biprime combine $name.request $name.?.partial --key keys/key.json --out $name; done
        ssh-keygen -Y check-novalidate -n file -s ssh < message
        biprime pgp key --share keys/party-1.share --share keys/party-2.share --uid Again --out again");
    let fingerprint =
        |file| biprime::PgpCertificate::load(scratch.path(file)).unwrap().fingerprint();
    assert_eq!(["extend", "again"].map(fingerprint), ["release.asc"; 2].map(fingerprint));
}
