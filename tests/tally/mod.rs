//! Tallies, as voters, holders and observers use them. `ballot/cheaters.rs` has the forged entries.

mod forgeries;
mod library;

use biprime::ErrorReason::{
    Forbidden, InvalidInput, OverLimit, Unsupported, WouldOverflow, WrongKey, WrongRequest,
    WrongUsage,
};
use serde_json::{Value, json};

use crate::formats::reseal;
use crate::harness::{Scratch, quick_or_full};

const KEY: &str = "--key keys/key.json";
const SHARES: &str = "--share keys/party-1.share --share keys/party-2.share";
const VERIFY: &str = "biprime tally verify vote.tally result.json";

/// With `vote.tally`, and `entries/0` onwards for the `values`.
fn tally(options: &str, values: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy_fixture("tally-v1", "keys");
    scratch.ok("rm keys/*.journal");
    scratch.ok(&format!("mkdir entries; biprime tally new {KEY} {options} --out vote.tally"));
    for (number, value) in values.iter().enumerate() {
        scratch.ok(&format!("biprime tally enter vote.tally {value} --out entries/{number}"));
    }
    scratch
}

fn vote() -> Scratch {
    tally("--choices yes,no --least 3", &["yes", "no", "yes", "yes"])
}

fn close(entries: &str) -> String {
    format!("biprime tally close vote.tally {entries} {SHARES} --out result.json")
}

fn ask(entries: &str) -> String {
    format!("biprime tally close vote.tally {entries} {KEY} --request job")
}

fn approve(party: usize, entries: &str) -> String {
    format!(
        "biprime approve job --entries {entries} --share keys/party-{party}.share --yes --out {party}.partial"
    )
}

fn reasons(report: &Value) -> Vec<String> {
    let line = |one: &Value| {
        format!("{}: {}", one["file"].as_str().unwrap(), one["reason"].as_str().unwrap())
    };
    report["rejected"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_kind_of_question_gives_its_totals() {
    for (options, values, field, expected) in [
        (
            "--choices 'Zoë, b c,x'",
            &["zoë", "'B C'", "Zoë"][..],
            "counts",
            json!({ "Zoë": 2, "b c": 1, "x": 0 }),
        ),
        ("--choices a,b --most 3", &["a", "a", "a"], "counts", json!({ "a": 3, "b": 0 })),
        (
            "--choices a,b,c --choose 2",
            &["c,a", "''", "'a, b'", "a"],
            "counts",
            json!({ "a": 3, "b": 1, "c": 1 }),
        ),
        ("--choices a,b --choose 2", &["a,b", "b"], "counts", json!({ "a": 1, "b": 2 })),
        ("--range 0..1000000", &["0", "1000000", "524288", "524287"], "sum", json!(2_048_575)),
        ("--range -50.00..7", &["-50", "7.00", "-0.05", "+1.5"], "sum", json!("-41.55")),
    ] {
        let scratch = tally(options, values);
        let closed = scratch.json(&close("entries"));
        let verified = scratch.json(&format!("{VERIFY} entries"));
        for report in [closed, verified] {
            assert_eq!(report[field], expected, "{options}");
            assert_eq!(report["entries"], values.len());
            assert_eq!(report["rejected"], json!([]));
        }
    }
}

#[test]
fn a_vote_works_at_full_size() {
    let scratch = Scratch::new();
    let security = quick_or_full("passive", "active");
    scratch.ok(&format!(
        "biprime keygen --local --bits 2048 --usage tally --security {security} --out keys; mkdir entries
         biprime tally new {KEY} --choices $(seq -s, 100) --out vote.tally
         for vote in 1 100; do biprime tally enter vote.tally $vote --out entries/$vote; done"
    ));
    scratch.run(&close("entries")).expect(0, &["each maker can work out the other's"]);
    let counts = &scratch.json(&format!("{VERIFY} entries"))["counts"];
    assert_eq!([&counts["1"], &counts["99"], &counts["100"]], [1, 0, 1]);
}

#[test]
fn what_is_not_allowed_is_refused_at_once_and_not_repeated() {
    for (options, values) in [
        ("--choices a,b,c", &["d", "a,b", "''", "a,a"][..]),
        ("--choices a,b,c --choose 2", &["a,b,c", "a,a", "a,d"]),
        ("--range 0..2000", &["2001", "-1", "1.000", "1,000", "1e3", "''", "."]),
    ] {
        let scratch = tally(options, &[]);
        for value in values {
            let enter = format!("biprime tally enter vote.tally {value} --out x");
            scratch.refused_as(InvalidInput, &enter, &["this tally takes"]);
        }
    }
    let several = tally("--choices a,b --choose 2", &[]);
    several.refused("biprime tally enter vote.tally - --out x", &["standard input is empty"]);

    let scratch = tally("--choices a,b", &[]);
    for (options, cause) in [
        ("--choices a", "from 2 to 100 choices"),
        ("--choices a,A", "given twice"),
        ("--choices a,,b", "visible characters"),
        ("--choices $'a,b\\e[2J'", "visible characters"),
        ("--choices a,b --title $'x\\ny'", "visible characters"),
        ("--choices a,b --choose 3", "from 1 to 2"),
        ("--choices a,b --least 1", "from 2 to"),
        ("--choices a,b --most 1000001", "at most 1000000"),
        ("--choices a,b --voter keys/ada.card --voter keys/ada.card", "ada is on the roll twice"),
        ("--choices a,b --voter keys --least 9", "the 3 that this tally can have"),
        ("--choices a,b --voter entries", "has no card"),
        ("--range 5..5", "lower amount"),
        ("--range 1-5", "like 0..1000000"),
        ("--range 0...5", "like 0..1000000"),
    ] {
        scratch.refused(&format!("biprime tally new {KEY} {options} --out x"), &[cause]);
    }
    for options in ["--range 0..9000000000000", "--choices $(seq -s, 52)"] {
        scratch.refused_as(
            WouldOverflow,
            &format!("biprime tally new {KEY} {options} --out x"),
            &["--most"],
        );
    }
    scratch.refused(
        &format!("biprime tally new {KEY} --choices a,b --out vote.tally"),
        &["not overwritten"],
    );
}

#[test]
fn each_voter_counts_once_with_their_latest_entry_in_any_order() {
    let scratch = tally("--choices yes,no --voter keys", &[]);
    let enter = |name: &str, vote: &str, file: &str| {
        let options = format!("--identity keys/{name}.identity --out entries/{file}");
        scratch.json(&format!("biprime tally enter vote.tally {vote} {options}"))["code"].take()
    };
    let first = enter("ada", "yes", "b");
    let latest = enter("ada", "no", "a");
    enter("bob", "no", "c");
    scratch.ok("cp entries/c entries/d; biprime identity new --name ada --no-encrypt --out false");
    scratch.refused("biprime tally enter vote.tally no --out x", &["has a roll", "--identity"]);
    scratch.refused(
        "biprime tally enter vote.tally no --identity false.identity --out x",
        &["not on the tally's roll"],
    );

    let over = "biprime tally enter vote.tally no --identity keys/cy.identity --out entries/c";
    scratch.refused(over, &["another voter's entry"]);

    let report = scratch.json(&close("entries"));
    assert_eq!(report["counts"], json!({ "no": 2, "yes": 0 }));
    assert_eq!(
        reasons(&report),
        ["entries/b: ada has replaced it by entries/a", "entries/d: it is a copy of entries/c"]
    );
    for (code, status) in [(latest, 0), (first, 1)] {
        scratch.run(&format!("{VERIFY} entries/{{d,c,b,a}} --code {code}")).expect(status, &[]);
    }
}

#[test]
fn every_file_that_is_left_out_is_named_and_the_rest_count_however_they_were_saved() {
    let scratch = vote();
    scratch.ok(&format!(
        "biprime keygen --local --bits 512 --insecure-size --usage tally --out other
         for key in keys other; do
             biprime tally new --key $key/key.json --choices yes,no --least 3 --out $key.tally
             biprime tally enter $key.tally no --out entries/of-$key
         done
         cd entries; mkdir below .git; cp 0 copy; head -c 999 1 > cut; : > empty; mkfifo pipe; cp 0 .git
         truncate -s 5M huge; cp ../vote.tally .; sed '/proof/s/: .*/\\U&/' 0 > upper; ln -s nowhere link; ln -s .. below/loop
         sed 's/$/\\r/' 1 > 'below/one (2).txt'; rm 1; iconv -t utf-16 2 > 2.ENTRY; rm 2; cd ..; {}",
        close("entries")
    ));
    let report = scratch.json(&format!("{VERIFY} entries"));
    assert_eq!(report["counts"], json!({ "no": 1, "yes": 3 }));
    assert_eq!(
        reasons(&report),
        [
            "entries/copy: it is a copy of entries/0",
            "entries/cut: this entry is damaged: it is cut short",
            "entries/empty: this is empty, not an entry",
            "entries/huge: this is too large to be an entry",
            "entries/link: this is a link to nothing",
            "entries/of-keys: it is for another tally",
            "entries/of-other: it is for another tally",
            "entries/upper: this entry was changed: a field is added, respelled or there twice",
            "entries/vote.tally: this is a tally, not an entry",
        ]
    );
    scratch.run("biprime tally check vote.tally entries").expect(0, &["entries/cut is left out"]);
    scratch.refused("biprime tally check vote.tally entries missing", &["missing: cannot read it"]);
    let foreign = "biprime tally close vote.tally entries --key other/key.json --request job";
    scratch.refused_as(WrongKey, foreign, &["under another key"]);
}

#[test]
fn a_holder_approves_only_the_sum_of_their_own_entries() {
    let scratch = vote();
    scratch.ok(&ask("entries/{0,1,2}"));
    let blind = "biprime approve job --share keys/party-1.share --yes --out x";
    scratch.refused_as(InvalidInput, blind, &["--entries"]);
    assert!(scratch.ok("biprime approve job --show").contains("you have not added up"));
    scratch.refused_as(WrongRequest, &approve(1, "entries"), &["it leaves out entries/3"]);
    scratch.refused_as(
        WrongRequest,
        &approve(1, "entries/{0,1}"),
        &["no entry that counts here has"],
    );

    let request = scratch.text("job");
    let entry: Value = serde_json::from_slice(&scratch.read("entries/0")).unwrap();
    let single = entry["ciphertexts"][0].as_str().unwrap().trim_start_matches("00");
    let change = |change: &dyn Fn(&mut Value)| {
        scratch.write("job", reseal(&request, |fields| change(&mut fields["job"]["tally"])))
    };
    change(&|job| job["ciphertext"] = single.into());
    scratch.refused_as(WrongRequest, &approve(1, "entries/{0,1,2}"), &["not their sum"]);
    change(&|job| job["tally"]["least"] = 2.into());
    scratch.refused_as(WrongRequest, &approve(1, "entries/{0,1,2}"), &["it is for another tally"]);
    // The true sum, of too few.
    let code = scratch.json("biprime info entries/0")["code"].take();
    change(&|job| {
        job["ciphertext"] = single.into();
        job["codes"] = json!([code]);
    });
    scratch.refused_as(Forbidden, &approve(1, "entries/0"), &["at least 3"]);
    scratch.refused_as(Forbidden, &close("entries/{0,1,1}"), &["at least 3", "has 2"]);
    assert!(scratch.text("keys/party-1.journal").is_empty());

    let full = tally("--choices a,b --most 2", &["a", "a", "a"]);
    full.run("biprime tally check vote.tally entries").expect(0, &["at most 2"]);
    full.refused_as(OverLimit, &close("entries"), &["at most 2"]);
}

#[test]
fn a_journal_refuses_a_second_closing_with_other_entries_even_after_a_refresh() {
    let scratch = vote();
    scratch.ok(&format!(
        "{}; {}; {}",
        ask("entries"),
        approve(1, "entries"),
        approve(3, "entries")
    ));
    let combined =
        scratch.json(&format!("biprime combine job 1.partial 3.partial {KEY} --out result.json"));
    assert_eq!(combined["counts"], json!({ "no": 1, "yes": 3 }));

    let fewer = "entries/{0,1,2}";
    scratch.refused_as(
        Forbidden,
        &format!("{}; {}", ask(fewer) + " >&2", approve(3, fewer)),
        &["party 3 approved a closing"],
    );
    let at_hand = format!(
        "biprime tally close vote.tally {fewer} --share keys/party-2.share --share keys/party-3.share --out x"
    );
    scratch.refused_as(Forbidden, &at_hand, &["party 3 approved a closing"]);
    assert!(scratch.text("keys/party-2.journal").is_empty());
    scratch.refused(
        &format!("{} < keys/party-2.share", approve(2, fewer).replace("keys/party-2.share", "-")),
        &["give --journal"],
    );

    scratch.ok(&format!(
        "mv keys old; biprime refresh --local {} --out keys",
        SHARES.replace("keys", "old")
    ));
    scratch.refused_as(Forbidden, &close(fewer), &["party 1 approved a closing"]);
    scratch.ok(&format!("{}; {VERIFY} entries", close("entries")));
}

#[test]
fn a_tally_closes_through_an_inbox_but_not_by_servers() {
    let scratch = vote();
    let posted = scratch
        .json(&format!("biprime tally close vote.tally entries {KEY} --inbox box --no-wait"));
    let holder =
        |party| format!("biprime approve --inbox box --share keys/party-{party}.share --yes");
    scratch.run(&holder(1)).expect(0, &["--entries"]);
    scratch
        .run(&format!("{} --entries entries/0", holder(1)))
        .expect(1, &["does not fit your entries"]);
    for party in [1, 2] {
        assert!(scratch.ok(&format!("{} --entries entries", holder(party))).contains("Approved 1"));
    }
    scratch.ok(&format!(
        "biprime combine --inbox box {} {KEY} --out result.json; {VERIFY} entries",
        posted["request"]
    ));

    scratch.copy_fixture("ceremony-v1", "old");
    scratch.ok(&format!("biprime client new --group old/group.toml {KEY} --identity old/alice.identity --out client.toml"));
    let online = "biprime tally close vote.tally entries --service client.toml --out x";
    scratch.refused_as(Unsupported, online, &["servers do not see"]);
}

#[test]
fn the_shares_before_and_after_a_refresh_close_a_tally_once_between_them() {
    let scratch = vote();
    scratch.ok(&format!("biprime refresh --local {SHARES} --out new; {}", close("entries")));
    let second = close("entries/{0,1,2}").replace("keys/", "new/");
    scratch.refused_as(Forbidden, &second, &["approved a closing"]);
}

#[test]
fn a_key_for_tallies_decrypts_nothing_else_and_any_other_is_warned_of() {
    let scratch = vote();
    scratch.copy_fixture("use-v1/paillier", "plain");
    let decrypt = format!("biprime paillier decrypt {SHARES} --in plain/number.json --out -");
    scratch.refused(&decrypt, &["the usage tally"]);
    let key = scratch.json("biprime info keys/key.json");
    let entry: Value = serde_json::from_slice(&scratch.read("entries/0")).unwrap();
    scratch.copy_fixture("requests-v1/paillier.request", "job");
    let request = reseal(&scratch.text("job"), |fields| {
        fields["key"] = key["fingerprint"].clone();
        fields["sharing"] = key["sharing"].clone();
        fields["job"]["paillier"]["ciphertext"] = entry["ciphertexts"][0].clone();
    });
    scratch.write("job", request);
    scratch.refused_as(
        WrongUsage,
        "biprime approve job --share keys/party-1.share --yes --out x",
        &["the usage tally"],
    );

    let new = |key: &str, out: &str| {
        format!("biprime tally new --key {key}/key.json --choices a,b --out {out}")
    };
    scratch.run(&new("plain", "1")).expect(0, &["also decrypts plain numbers", "there is no roll"]);
    assert_eq!(
        scratch.run(&format!("{} --voter keys", new("keys", "2"))).expect(0, &[]).stderr,
        ""
    );
    // An organiser relabels the key, so that the voters are not warned.
    scratch.write("1", reseal(&scratch.text("1"), |tally| tally["key"]["usage"] = "tally".into()));
    scratch.refused_as(WrongKey, "biprime info 1 --key plain/key.json", &["under another key"]);
    scratch.copy_fixture("key-v1", "signing");
    scratch.refused_as(WrongUsage, &new("signing", "3"), &["--usage tally"]);

    scratch.ok(&format!(
        "mv keys old; biprime reshare --local {} --parties 4 --quorum 2 --out keys",
        SHARES.replace("keys", "old")
    ));
    for command in [new("keys", "4"), ask("entries"), approve(1, "entries")] {
        scratch.run(&command).expect(0, &["need not overlap"]);
    }
}

#[test]
fn the_first_version_of_a_tally_opens() {
    let scratch = Scratch::new();
    scratch.copy_fixture("tally-v1", "old");
    let verify = |name: &str, result: &str, entries: &str| {
        scratch.json(&format!("cd old; biprime tally verify {name}.tally {result}.json {entries}"))
    };
    assert_eq!(verify("vote", "result", "entries")["counts"], json!({ "no": 1, "yes": 2 }));
    assert_eq!(
        verify("several", "several", "several")["counts"],
        json!({ "a": 1, "b": 0, "c": 2 })
    );
    assert_eq!(verify("range", "range", "range")["sum"], "2.5");
    for (file, kind) in [
        ("vote.tally", "tally"),
        ("entries/ada.entry", "entry"),
        ("result.json", "tally result"),
        ("close.request", "request"),
    ] {
        assert_eq!(scratch.json(&format!("biprime info old/{file}"))["kind"], kind);
    }
    let second = "cd old; biprime tally close vote.tally entries/{ada,bob}.entry --share party-1.share --share party-2.share --out x";
    scratch.refused_as(Forbidden, second, &["approved a closing"]);
}
