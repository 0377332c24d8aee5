//! No command overwrites a file that it is given, or that it reads.

use std::collections::BTreeSet;

use crate::harness::{QUORUM, Scratch};

use biprime::ErrorReason::WouldOverwrite;

const UNLOCK: &str = "--passphrase-file pw --age-identity old/age.key";

/// Options that name a file which may replace an old one.
const OUTPUTS: [&str; 5] =
    ["--out <FILE>", "--extract <FILE>", "--request <FILE>", "--labels <FILE>", "--plot <FILE>"];

/// A working line for each command that writes a file, which is RESULT.
fn command_lines() -> Vec<(&'static str, String)> {
    let quorum = format!("{QUORUM} {UNLOCK} --out RESULT");
    let paillier = "--key use/paillier/public.json";
    let number = "use/paillier/number.json";
    let holders = "--share use/paillier/party-1.share --share use/paillier/party-2.share";
    let tables = "--local --input a.csv --input b.csv --k 2 --init centres.csv";
    vec![
        ("sign", format!("--in message {quorum}")),
        ("sign", format!("--in message --key keys/key.json {UNLOCK} --request RESULT")),
        ("jwt", format!("--claims claims --header claims {quorum}")),
        ("csr", format!("--subject CN=A {quorum}")),
        ("ssh-cert", format!("--in user.pub --id a --principal a {quorum}")),
        ("pgp key", format!("--uid A {quorum}")),
        ("pgp extend", format!("--cert own.asc {quorum}")),
        ("pgp revoke", format!("--cert own.asc {quorum}")),
        ("info", "jobs/plain.request --key keys/key.json --extract RESULT".into()),
        ("inbox new", "--server old/alice.card --identity old/alice.identity --out RESULT".into()),
        ("decrypt", format!("--in sealed --key jobs/key/key.json {UNLOCK} --request RESULT")),
        ("approve", format!("jobs/plain.request --in message --share keys/party-1.share {UNLOCK} --yes --out RESULT")),
        ("combine", "use/crl.request use/1.partial use/3.partial --key keys/key.json --dir use/ca --reply-key pw --out RESULT".into()),
        ("public", format!("--key keys/party-1.share {UNLOCK} --out RESULT")),
        ("export-private", quorum.clone()),
        ("ca init", format!("--dir new-ca --subject CN=Root {quorum}")),
        ("ca issue", format!("--dir use/ca --csr leaf.csr --profile client {quorum}")),
        ("ca crl", format!("--dir use/ca {quorum}")),
        ("ca renew", format!("--dir use/ca --days 9999 {quorum}")),
        ("ca index", "--dir use/ca --out RESULT".into()),
        ("ca show", "--dir use/ca --serial $(biprime ca list --dir use/ca | sed -n '2s/ .*//p') --out RESULT".into()),
        ("group new", "old/alice.card old/bob.card --out RESULT".into()),
        ("identity export", format!("--identity old/alice.identity {UNLOCK} --out RESULT")),
        ("client new", format!("--group old/group.toml --key keys/key.json --identity old/alice.identity --certificate use/root.pem {UNLOCK} --out RESULT")),
        ("audit", "audit/transcript --receipt audit/party-1.receipt --shard 1/9 --out RESULT".into()),
        ("paillier encrypt", format!("{paillier} 5 --out RESULT")),
        ("paillier add", format!("{paillier} {number} {number} --out RESULT")),
        ("paillier scale", format!("{paillier} {number} 2 --out RESULT")),
        ("paillier decrypt", format!("--in {number} {holders} {UNLOCK} --out RESULT")),
        ("compute kmeans", format!("{tables} {UNLOCK} --plot RESULT")),
        ("compute kmeans", format!("{tables} --labels first --labels RESULT")),
        ("study new", "--group old/group.toml --owner old/alice.card old/bob.card --column x:decimal:0..9 --query count --out RESULT".into()),
        ("study submit", format!("x.study a.csv --identity old/alice.identity {UNLOCK} --out RESULT")),
        ("tally new", "--key vote/key.json --choices a,b --voter old/alice.card --voter old/bob.card --out RESULT".into()),
        ("tally enter", format!("vote/vote.tally yes --identity vote/ada.identity {UNLOCK} --out RESULT")),
        ("tally close", format!("vote/vote.tally vote/entries vote/entries/ada.entry --share vote/party-1.share --share vote/party-2.share {UNLOCK} --out RESULT")),
    ]
}

/// The commands below `command` that have one of [`OUTPUTS`].
fn writers(scratch: &Scratch, command: &str) -> BTreeSet<String> {
    let help = scratch.ok(&format!("biprime {command} -h"));
    if !help.lines().any(|line| line.starts_with("Usage:") && line.contains("<COMMAND>")) {
        // That one refuses every output but its standard one.
        let writes =
            command.trim() != "pgp git" && OUTPUTS.iter().any(|option| help.contains(option));
        return writes.then(|| command.trim().to_owned()).into_iter().collect();
    }
    let is_name =
        |word: &&str| word.starts_with(|c: char| c.is_ascii_lowercase()) && *word != "help";
    let names = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(is_name).flat_map(|name| writers(scratch, &format!("{command} {name}"))).collect()
}

fn scratch_with_inputs() -> Scratch {
    let scratch = Scratch::with_key();
    for (fixture, name) in [
        ("ceremony-v1", "old"),
        ("use-v1", "use"),
        ("requests-v1", "jobs"),
        ("audit-v1", "audit"),
        ("tally-v1", "vote"),
    ] {
        scratch.copy_fixture(fixture, name);
    }
    scratch.ok("cp old/passphrase.txt pw; echo '{}' > claims
         printf 'x\\n1\\n9\\n' | tee a.csv b.csv > centres.csv
         openssl req -new -newkey ed25519 -nodes -keyout leaf.key -subj /CN=x -out leaf.csr
         biprime public --key jobs/key/key.json --out to.pem
         biprime study new --group old/group.toml --owner old/alice.card old/bob.card --column x:decimal:0..9 --query count --out x.study
         openssl pkeyutl -encrypt -pubin -inkey to.pem -pkeyopt rsa_padding_mode:oaep -in message -out sealed");
    scratch.ok(&format!(
        "ssh-keygen -q -t ed25519 -N '' -f user; biprime pgp key {QUORUM} --uid A --out own.asc"
    ));
    scratch
}

#[test]
fn no_command_overwrites_a_file_that_it_is_given() {
    let scratch = scratch_with_inputs();
    let lines = command_lines();
    let covered: BTreeSet<String> = lines.iter().map(|(command, _)| command.to_string()).collect();
    assert_eq!(writers(&scratch, ""), covered, "each command that writes needs a line here");

    for (command, options) in lines {
        let line = format!("biprime {command} {options}");
        for input in options.split(' ').filter(|word| scratch.path(word).is_file()) {
            let before = scratch.read(input);
            scratch.refused_as(
                WouldOverwrite,
                &line.replace("RESULT", &format!("./{input}")),
                &["not overwritten"],
            );
            assert_eq!(scratch.read(input), before, "{line}");
        }
        scratch.ok(&format!("rm -f result*; {}", line.replace("RESULT", "result")));
    }
}

#[test]
fn nor_one_that_it_reads_by_another_way() {
    let scratch = scratch_with_inputs();
    scratch.ok("ln -s pw soft; ln pw hard; echo old > old.sig");
    let sign = format!("biprime sign {QUORUM} --passphrase-file pw");
    for rest in
        ["--in message --out soft", "--in message --out hard", "--in - --out message < message"]
    {
        scratch.refused(&format!("{sign} {rest}"), &["is also an input"]);
    }
    assert_eq!(scratch.text("message"), "a message\n");
    scratch.ok(&format!("{sign} --in - --out old.sig < message"));

    // Only the client's file names this one.
    scratch.ok("biprime client new --group old/group.toml --key keys/key.json \
                --identity old/alice.identity --out client.toml
         sed -i 's|^identity = .*|identity = \"claims\"|' client.toml");
    let online = "biprime sign --service client.toml --in message --out claims";
    scratch.refused_as(WouldOverwrite, online, &["is also an input"]);
}
