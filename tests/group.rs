//! Ceremonies among real processes.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::formats::reseal;
use crate::harness::{Scratch, quick_or_full, skipped, wait_until};
use crate::meeting::{Meeting, NAMES, free_port};

use biprime::ErrorReason::{WrongGroup, WrongKey};

/// All parties have the same public files, and the last `quorum` of them sign.
pub fn check_key(meeting: &Meeting, quorum: usize) {
    let scratch = &meeting.scratch;
    let parties = meeting.addresses.len();
    let mut shares = Vec::new();
    for (name, number) in NAMES.iter().zip(1..=parties) {
        let share = format!("party-{number}.share");
        assert_eq!(scratch.list(name), ["ceremony.json", "key.json", &share, "public.pem"]);
        scratch.ok(&format!(
            "for file in ceremony.json key.json public.pem; do cmp alice/$file {name}/$file; done
             biprime info {name}/{share} --key alice/key.json
             biprime info {name}/ceremony.json --key alice/key.json --group alice.toml
             test -n \"$(find {name}/{share} -perm 600)\""
        ));
        shares.push(format!("--share {name}/{share}"));
    }
    scratch.sign_and_verify(&shares[parties - quorum..].join(" "), "alice/public.pem");
}

#[test]
fn three_parties_on_a_host_name_ipv4_and_ipv6_start_in_any_order() {
    let has_ipv6 = TcpListener::bind("[::1]:0").is_ok();
    if !has_ipv6 {
        skipped("IPv6, which this machine lacks");
    }
    let meeting = Meeting::on_hosts(&[
        "localhost",
        if has_ipv6 { "[::1]" } else { "127.0.0.1" },
        "127.0.0.1",
    ]);
    let bits = quick_or_full(1024, 2048);
    let running = [2, 0, 1].map(|index| {
        let party = meeting.start(NAMES[index], &format!("--bits {bits} --insecure-size --json"));
        meeting.wait_until_listening(index);
        party
    });
    let reports = running.map(|party| party.finish().expect(0, &[]).json());
    for field in ["fingerprint", "group", "candidates", "rounds", "bytes_sent"] {
        assert!(
            reports
                .iter()
                .all(|report| report[field] == reports[0][field] && !report[field].is_null())
        );
    }
    check_key(&meeting, 2);

    let record = meeting.scratch.json("biprime info bob/ceremony.json");
    assert_eq!((&record["members"][2]["name"], &record["bits"]), (&"carol".into(), &bits.into()));
    let signed =
        meeting.scratch.ok(&format!("date +%s; date -d {} +%s", record["members"][0]["time"]));
    let [now, then] = [0, 1].map(|line| signed.lines().nth(line).unwrap().parse::<u64>().unwrap());
    assert!((then..then + 600).contains(&now));
}

#[test]
fn every_protocol_and_test_runs_in_a_group() {
    for (parties, quorum, options) in [
        (5, 3, quick_or_full("--bits 512 --insecure-size", "--bits 2048")),
        (5, 2, "--quorum 2 --test boneh-franklin"),
        (3, 2, "--security passive"),
        (5, 3, "--protocol shamir --security passive"),
    ] {
        let meeting = Meeting::new(parties);
        let running: Vec<_> =
            NAMES[..parties].iter().map(|name| meeting.start(name, options)).collect();
        running.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));
        check_key(&meeting, quorum);
    }

    let meeting = Meeting::new(3);
    for (q, status) in [(2147483587u32, 0), (2147483563, 0), (2147483643, 1)] {
        let test =
            |name| format!("biprime test-biprime {} --p 2147483647 --q {q}", Meeting::party(name));
        let running = ["alice", "bob", "carol"].map(|name| meeting.scratch.start(&test(name)));
        running.into_iter().for_each(|party| _ = party.finish().expect(status, &[]));
    }
}

#[test]
fn parties_on_one_machine_may_share_a_folder() {
    let meeting = Meeting::new(3);
    let keygen = |name| Meeting::keygen(name, "").replace(&format!("--out {name}"), "--out keys");
    let running = ["alice", "bob", "carol"].map(|name| meeting.scratch.start(&keygen(name)));
    running.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));
    assert_eq!(meeting.scratch.list("keys").len(), 6);
}

#[test]
fn a_party_behind_nat_listens_elsewhere() {
    let meeting = Meeting::new(3);
    let _router = meeting.wire(1);
    // Bob's own file now gives the router's address too, which is taken.
    let outside = meeting.scratch.json("biprime info alice.toml")["members"][1]["address"].clone();
    let edited =
        meeting.scratch.text("bob.toml").replace(&meeting.addresses[1], outside.as_str().unwrap());
    meeting.scratch.write("bob.toml", edited);
    meeting.start("bob", "").finish().expect(2, &["cannot listen at", outside.as_str().unwrap()]);

    let listen = format!("--listen {}", meeting.addresses[1]);
    let running =
        [meeting.start("alice", ""), meeting.start("bob", &listen), meeting.start("carol", "")];
    running.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));
    check_key(&meeting, 2);
}

#[test]
fn a_difference_is_named_to_all_even_to_one_who_comes_late() {
    let meeting = Meeting::new(3);
    let alice = meeting.start("alice", "--bits 2048");
    let carol = meeting.start("carol", "--bits 3072");
    wait_until("a warning", || {
        alice.printed()[1].contains("warning: carol has bits 3072, we have 2048")
    });
    let bob = meeting.start("bob", "--bits 2048");
    for party in [alice, bob] {
        party.finish().expect(2, &["error: carol has bits 3072, we have 2048"]);
    }
    carol
        .finish()
        .expect(2, &["alice has bits 2048, we have 3072; bob has bits 2048, we have 3072"]);

    meeting.scratch.ok("biprime group new carol.card bob.card alice.card --out other.toml; mv other.toml carol.toml");
    let running = ["alice", "bob", "carol"].map(|name| meeting.start(name, ""));
    for (party, other) in running.into_iter().zip(["carol", "carol", "alice"]) {
        party.finish().expect(2, &[&format!("{other} has the group")]);
    }
    assert!(NAMES.iter().all(|name| meeting.scratch.list(name).is_empty()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_shows_who_is_missing_and_where() {
    let meeting = Meeting::new(3);
    let keygen = Meeting::keygen("alice", "--timeout 1");
    let finished = meeting
        .scratch
        .run(&format!("TERM=xterm script -qec 'stty cols 120 rows 24; {keygen}' /dev/null"));
    let screen = finished.expect(3, &[]).stdout;
    assert!(
        screen.contains(&format!(
            "s  waiting for bob at {} (nothing listens there)",
            meeting.addresses[1]
        )),
        "{screen}"
    );
    assert!(screen.contains(&format!("   and for carol at {}", meeting.addresses[2])), "{screen}");
}

#[test]
fn strangers_replays_and_garbage_disturb_nothing() {
    let meeting = Meeting::new(3);
    let wire = meeting.wire(1);
    let earlier = ["alice", "bob", "carol"].map(|name| meeting.start(name, "--json"));
    let [quiet, ..] = earlier.map(|party| party.finish().expect(0, &[]).json());
    meeting.scratch.ok("rm -r alice bob carol");

    let alice = meeting.start("alice", "--json");
    let target = &meeting.addresses[0];
    meeting.wait_until_listening(0);
    let is_dropped = |bytes: &[u8]| {
        let mut socket = TcpStream::connect(target).unwrap();
        drop(socket.write_all(bytes));
        let mut answer = Vec::new();
        drop(socket.read_to_end(&mut answer));
        answer.len() < 4096
    };
    let (_, replay) =
        wire.recordings().into_iter().find(|(to, sent)| to == target && sent.len() > 5000).unwrap();
    let endless_handshake = [&[22, 3, 1, 64, 0, 1, 255, 255, 255][..], &vec![0; 50 << 20]].concat();
    for bytes in [&replay[..], b"GET / HTTP/1.1\r\n\r\n", &[255; 100_000], &endless_handshake] {
        assert!(is_dropped(bytes));
    }
    meeting.scratch.run(&format!("openssl s_client -connect {target}")).expect(1, &["alert"]);

    // Mallory has Alice's card, and calls herself Bob.
    meeting.scratch.ok(&format!(
        "biprime identity new --name bob --address 127.0.0.1:{} --out mallory
         biprime group new alice.card mallory.card carol.card --out mallory.toml",
        free_port()
    ));
    meeting.start("mallory", "--timeout 2").finish().expect(3, &["our card is not in its group"]);

    // More idle callers than there are places for.
    let _idle: Vec<_> = (0..400).map(|_| TcpStream::connect(target).unwrap()).collect();
    let others = ["bob", "carol"].map(|name| meeting.start(name, ""));
    let report = alice.finish().expect(0, &[]).json();
    others.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));
    check_key(&meeting, 2);
    let memory = |report: &serde_json::Value| report["peak_memory_bytes"].as_u64().unwrap_or(0);
    assert!(memory(&report) < memory(&quiet) + (20 << 20), "{report} {quiet}");
}

#[test]
fn a_changed_ceremony_record_is_false() {
    let scratch = Scratch::with_key();
    scratch.copy_fixture("ceremony-v1", "old");
    let record = scratch.text("old/ceremony.json");
    for (forged, cause) in [
        (
            reseal(&record, |r| {
                r["statement"]["parties"][1]["time"] = "2001-01-01T00:00:00Z".into()
            }),
            "did not sign",
        ),
        (
            reseal(&record, |r| r["statement"]["key"]["method"]["test"] = "boneh-franklin".into()),
            "did not sign",
        ),
        (
            reseal(&record, |r| r["statement"]["parties"][1]["name"] = "mallory".into()),
            "fingerprint",
        ),
        (
            reseal(&record, |r| r["signatures"][2] = r["signatures"][1].clone()),
            "carol did not sign",
        ),
        (reseal(&record, |r| _ = r["signatures"].as_array_mut().unwrap().pop()), "as many parties"),
    ] {
        scratch.write("forged", forged);
        scratch.run("biprime info forged").expect(4, &["forged", cause]);
    }
    scratch.refused_as(
        WrongKey,
        "biprime info old/ceremony.json --key keys/key.json",
        &["does not belong"],
    );
    let strangers = Meeting::new(3).scratch.read("alice.toml");
    scratch.write("strangers.toml", strangers);
    scratch.refused_as(
        WrongGroup,
        "biprime info old/ceremony.json --group strangers.toml",
        &["does not belong"],
    );
}

#[test]
fn mistakes_with_cards_and_groups_are_refused_before_anyone_is_called() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    let identity = scratch.read("alice.identity");
    scratch.ok(&format!(
        "biprime identity new --name app --out app
         biprime identity new --name ALICE --address host:1 --out namesake
         biprime identity new --name zed --address {} --out neighbour
         biprime identity new --name 'Zoë \"Z\" #1' --address 0.0.0.0:1 --out nowhere
         sed s/bob/rob/ alice.toml > renamed.toml
         mkdir used; touch used/party-1.share",
        meeting.addresses[0]
    ));
    let keygen = "keygen --no-encrypt --identity alice.identity --out";
    for (command, cause) in [
        ("identity new --name alice --out alice", "alice.identity exists"),
        ("identity new --name '' --out new", "visible characters"),
        (r"identity new --name $'a\e[2J' --out new", "visible characters"),
        ("identity new --name a --address ::1:7001 --out new", "host and port"),
        ("identity new --name a --address host --out new", "host and port"),
        ("identity new --name a --address host:70000 --out new", "host and port"),
        ("group new alice.card --out new", "2 to 4096 parties"),
        ("group new alice.card bob.card alice.card --out new", "same key"),
        ("group new alice.card namesake.card --out new", "same name"),
        ("group new alice.card neighbour.card --out new", "same address"),
        ("group new alice.card nowhere.card --out new", "that others dial"),
        (
            "group new alice.card bob.identity --out new",
            "bob.identity: this is an identity, not a card",
        ),
        ("group new alice.card bob.card --out alice.identity", "not overwritten"),
        (&format!("{keygen} new --group renamed.toml"), "renamed.toml: this group is damaged"),
        (&format!("{keygen} new --group alice.card"), "a card, not a group"),
        (&format!("{keygen} new --group alice.toml --parties 5"), "alice.toml has 3"),
        (&format!("{keygen} new --group alice.toml --protocol ot"), "for two parties only"),
        (&format!("{keygen} new --group alice.toml --listen 7001"), "host and port"),
        (&format!("{keygen} new --group alice.toml --local"), "cannot be used with"),
        (&format!("{keygen} used --group alice.toml"), "used/party-1.share exists"),
        (&format!("{keygen} message/new --group alice.toml"), "as a folder"),
        ("keygen --group alice.toml --identity app.identity --out new", "not in the group"),
        ("keygen --group alice.toml --identity alice.identity --out fresh", "--no-encrypt"),
    ] {
        scratch.refused(&format!("biprime {command}"), &[cause]);
    }
    assert!(!scratch.list(".").iter().any(|name| name.starts_with("new") || name.starts_with('.')));
    assert_eq!(scratch.read("alice.identity"), identity);
}
