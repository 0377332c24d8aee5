//! SSH keys, encrypted identity files, plugins and `relock`, against the `age` program.

use biprime::ErrorReason::{InvalidInput, Locked, PluginFailed, WrongKindOfFile};

use crate::formats::reseal;
use crate::harness::{QUORUM, SMALL, Scratch, project};

const PLUGIN_RECIPIENT: &str = "age1mock1hardwarextcegj";
const PLUGIN_IDENTITY: &str = "AGE-PLUGIN-MOCK-1HARDWAREAWQWLT";
const OTHER_PLUGIN_IDENTITY: &str = "AGE-PLUGIN-MOCK-1STRANGENGXLNDN";

/// Has age's keys `one.key` and `two.key`, the plugin's `token.key`, and a plain `held/share`.
fn with_keys() -> Scratch {
    let scratch = Scratch::with_key();
    scratch.write("token.key", format!("# Serial: 1\n{PLUGIN_IDENTITY}\n"));
    scratch.ok("age-keygen -o one.key; age-keygen -o two.key; echo open > passphrase
         mkdir held; cp keys/party-1.share held/share");
    scratch
}

/// `script`, with the plugin on the path, behaving as `mode` says.
fn plugged(mode: &str, script: &str) -> String {
    format!(
        "export MOCK={mode} MOCK_LOG=$PWD/plugin.log PATH='{}':$PATH\n{script}",
        project().join("tests/plugin").display()
    )
}

/// `command` on a terminal, where `answer` is typed once each of `questions` is shown.
fn typing(answer: &str, questions: &[&str], command: &str) -> String {
    format!(
        "rm -f screen; (for question in '{}'; do
           until grep -qs \"$question\" screen; do [ $SECONDS -lt 60 ] || exit 1; sleep 0.05; done
           sleep 0.5; echo {answer}
         done; sleep 1) | script -qfec '{command}' screen",
        questions.join("' '")
    )
}

#[test]
fn ssh_keys_work_both_ways_with_age() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "ssh-keygen -q -t ed25519 -N '' -f ed; ssh-keygen -q -t rsa -b 2048 -N '' -f rsa
         cp rsa old; ssh-keygen -q -p -m PEM -N '' -f old
         cp ed locked; ssh-keygen -q -p -a 1 -N opening -f locked
         biprime keygen --local {SMALL} --out keys --recipient \"$(cat ed.pub)\" --recipient \"$(cat rsa.pub)\"
         age -d -i ed keys/party-2.share | age -R rsa.pub | age -d -i rsa | age -R ed.pub -R rsa.pub > theirs
         age -d -i rsa keys/party-2.share | grep -q share; echo opening > passphrase"
    ));
    let shares = "--share keys/party-1.share --share theirs";
    for identity in ["ed", "rsa", "old", "locked --passphrase-file passphrase"] {
        scratch.sign_and_verify(&format!("{shares} --age-identity {identity}"), "keys/public.pem");
    }
    let info = "biprime info theirs --age-identity locked";
    scratch.refused_as(Locked, info, &["locked", "--passphrase-file"]);
    scratch.refused(&format!("BIPRIME_PASSPHRASE=no {info}"), &["locked: the passphrase is wrong"]);
}

#[test]
fn ssh_keys_that_cannot_serve_are_refused() {
    let scratch = Scratch::with_key();
    scratch.ok("ssh-keygen -q -t ecdsa -N '' -f ec; ssh-keygen -q -t rsa -b 1024 -N '' -f short
         ssh-keygen -q -t ed25519 -N '' -f ed; cat ed.pub ed.pub > two.pub");
    // The point at infinity, for which anybody knows the secret.
    let neutral = "AAAAC3NzaC1lZDI1NTE5AAAAIAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
    scratch.write("neutral.pub", format!("ssh-ed25519 {neutral}"));
    for (file, cause) in [
        ("ec.pub", "ecdsa-sha2-nistp256"),
        ("short.pub", "2048 to 8192 bits"),
        ("two.pub", "one line"),
        ("neutral.pub", "must be a public key"),
    ] {
        let keygen =
            format!("biprime keygen --local {SMALL} --out x --recipient \"$(cat {file})\"");
        scratch.refused(&keygen, &[cause]);
    }
    for (file, cause) in [("ec", "ecdsa-sha2-nistp256"), ("ed.pub", "holds a public key")] {
        let info = format!("biprime info keys/party-1.share --age-identity {file}");
        scratch.refused(&info, &[file, cause]);
    }
}

#[test]
fn an_identity_file_may_be_encrypted_itself() {
    let scratch = with_keys();
    scratch.ok("age -r $(age-keygen -y one.key) keys/party-1.share > share
         age -a -r $(age-keygen -y two.key) one.key > wrapped.key");
    scratch.ok(&typing("open", &["Enter", "Confirm"], "age -p -o locked.key one.key"));
    for identity in
        ["locked.key --passphrase-file passphrase", "two.key --age-identity wrapped.key"]
    {
        let shares = format!("--share share --share keys/party-2.share --age-identity {identity}");
        scratch.sign_and_verify(&shares, "keys/public.pem");
    }
    let info = "biprime info share --age-identity locked.key";
    scratch.refused_as(Locked, info, &["locked.key", "--passphrase-file"]);
}

#[test]
fn a_plugin_works_both_ways_with_age() {
    let scratch = with_keys();
    let script = format!(
        "biprime keygen --local {SMALL} --out new --recipient {PLUGIN_RECIPIENT}
         age -d -i token.key new/party-2.share | age -r {PLUGIN_RECIPIENT} > theirs
         biprime sign --share new/party-1.share --share theirs --age-identity token.key --in message --out message.sig
         openssl dgst -sha256 -verify new/public.pem -signature message.sig message"
    );
    scratch.run(&plugged("", &script)).expect(0, &["age-plugin-mock: touch the key\\u{1b}[2J"]);

    let info = "biprime info theirs --age-identity token.key";
    let shown = scratch.ok(&plugged("pin", &typing("1234", &["Enter the PIN"], info)));
    assert!(shown.contains("touch the key") && !shown.contains("1234\r"), "{shown}");
}

#[test]
fn a_plugin_that_fails_is_named_with_its_cause() {
    let scratch = with_keys();
    let encrypt =
        format!("age -r {PLUGIN_RECIPIENT} -r $(age-keygen -y one.key) held/share > share");
    scratch.ok(&plugged("", &encrypt));
    let info = "biprime info share --age-identity token.key";
    let keygen = format!("biprime keygen --local {SMALL} --out x --recipient {PLUGIN_RECIPIENT}");
    for script in [info, &keygen] {
        scratch.refused_as(PluginFailed, script, &["age-plugin-mock, which is not on the PATH"]);
        scratch.refused_as(PluginFailed, &plugged("crash", script), &["stopped without an answer"]);
    }
    assert!(scratch.list("x").is_empty());
    scratch.refused_as(
        PluginFailed,
        &plugged("unplugged", info),
        &["share", "age-plugin-mock", "not plugged in"],
    );
    scratch.refused_as(PluginFailed, &plugged("pin", info), &["no terminal", "Enter the PIN"]);

    scratch.write("other.key", OTHER_PLUGIN_IDENTITY);
    let other = "biprime info share --age-identity other.key";
    scratch.refused_as(Locked, &plugged("", other), &["not among those given"]);
    scratch.ok(&plugged("", &format!("{other} --age-identity token.key")));
    // A key at hand spares the user the plugin's questions.
    scratch.ok(&plugged("", &format!("rm plugin.log; {info} --age-identity one.key")));
    assert!(!scratch.path("plugin.log").exists());
}

#[test]
fn a_reply_key_never_starts_a_plugin() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "biprime keygen --local {SMALL} --usage decrypt --out keys
         openssl pkeyutl -encrypt -pubin -inkey keys/public.pem -in message -out secret -pkeyopt rsa_padding_mode:oaep
         biprime decrypt --key keys/key.json --request job.request --in secret"
    ));
    let request = reseal(&scratch.text("job.request"), |fields| {
        fields["reply_to"] = PLUGIN_RECIPIENT.into();
    });
    scratch.write("job.request", request);
    let approve = "biprime approve job.request --share keys/party-1.share --out 1.partial --yes";
    scratch.refused_as(
        InvalidInput,
        &plugged("", approve),
        &["a reply key must be a public key from age-keygen"],
    );
    assert!(!scratch.path("plugin.log").exists() && !scratch.path("1.partial").exists());
}

#[test]
fn relock_goes_from_each_lock_to_the_next() {
    let scratch = with_keys();
    scratch.ok(
        "echo other > new; ssh-keygen -q -t ed25519 -N '' -f ed; age-keygen -y one.key > one.pub",
    );
    let relock = |options: &str| {
        let script = plugged("", &format!("biprime relock held/share {options} --json"));
        let report = scratch.run(&script).expect(0, &["copies and backups"]).json();
        assert_eq!(scratch.list("held"), ["share"]);
        report["encrypted"].clone()
    };
    let age_opens = |identity: &str| {
        let script = format!("age -d -i {identity} held/share | cmp - keys/party-1.share");
        scratch.run(&plugged("", &script)).status == Some(0)
    };

    assert_eq!(relock("--new-passphrase-file passphrase"), true);
    relock("--passphrase-file passphrase --new-passphrase-file new");
    scratch.ok(&typing("other", &["passphrase"], "age -d -o opened held/share"));
    assert_eq!(scratch.read("opened"), scratch.read("keys/party-1.share"));

    relock("--passphrase-file new --recipient $(cat one.pub) --age-identity one.key");
    assert!(age_opens("one.key"));
    relock(&format!(
        "--recipient {PLUGIN_RECIPIENT} --recipient \"$(cat ed.pub)\" --age-identity one.key --age-identity token.key"
    ));
    assert!(age_opens("token.key") && age_opens("ed") && !age_opens("one.key"));

    assert_eq!(relock("--age-identity token.key --no-encrypt"), false);
    assert_eq!(scratch.read("held/share"), scratch.read("keys/party-1.share"));
    assert_eq!(scratch.ok("find held/share -perm /077"), "");
}

#[test]
fn relock_takes_an_identity_and_follows_a_link() {
    let scratch = with_keys();
    scratch.ok("biprime identity new --name alice --out alice; cp alice.identity before
         ln -s alice.identity link; chmod 400 alice.identity
         biprime relock link --recipient $(age-keygen -y one.key) --age-identity one.key
         test -L link; age -d -i one.key alice.identity | cmp - before");
    assert_eq!(scratch.ok("find alice.identity -perm 400"), "alice.identity\n");
}

#[test]
fn a_relock_that_fails_leaves_the_old_file() {
    let scratch = with_keys();
    scratch.ok("age -r $(age-keygen -y one.key) keys/party-1.share > held/share; : > empty");
    let before = scratch.read("held/share");
    let to_token = format!("--recipient {PLUGIN_RECIPIENT} --age-identity token.key");
    let unopened = ["held/share is left as it was", "the new file must open first"];
    for (mode, options, words) in [
        ("", "--recipient $(age-keygen -y two.key)", &unopened[..]),
        ("unplugged", &to_token, &[unopened[0], "not plugged in"]),
        ("crash", &to_token, &["stopped without an answer"]),
        ("", "--new-passphrase-file empty", &["empty: the passphrase is empty"]),
        ("", "--new-passphrase-file held/share", &["its own passphrase"]),
        ("", "--passphrase-file passphrase", &["no new passphrase"]),
        ("", "--new-passphrase-file passphrase --no-encrypt", &["cannot be used with"]),
    ] {
        let relock = format!("biprime relock held/share --age-identity one.key {options}");
        scratch.refused(&plugged(mode, &relock), words);
        assert!(scratch.read("held/share") == before && scratch.list("held") == ["share"]);
    }
    scratch.refused_as(
        Locked,
        "biprime relock held/share --no-encrypt",
        &["held/share", "--age-identity"],
    );
    assert_eq!(scratch.read("held/share"), before);
}

#[test]
fn relock_does_not_undo_a_change_made_meanwhile() {
    let scratch = with_keys();
    // The plugin runs after the old file was read, and before it is replaced.
    scratch.ok(&plugged(
        "",
        "mkdir bin; printf '#!/bin/sh\\ncd %s; cp keys/party-2.share held/share; exec \"%s\" \"$@\"\\n' \
         $PWD \"$(which age-plugin-mock)\" > bin/age-plugin-mock; chmod +x bin/*",
    ));
    scratch.refused(
        &format!("PATH=$PWD/bin:$PATH biprime relock held/share --recipient {PLUGIN_RECIPIENT} --age-identity token.key"),
        &["changed it meanwhile"],
    );
    assert_eq!(scratch.read("held/share"), scratch.read("keys/party-2.share"));
}

#[test]
fn only_shares_and_identities_are_relocked() {
    let scratch = with_keys();
    let lock = "--recipient $(age-keygen -y one.key) --age-identity one.key";
    for file in ["keys/key.json", "keys/public.pem", "one.key", "message"] {
        let before = scratch.read(file);
        scratch.refused_as(WrongKindOfFile, &format!("biprime relock {file} {lock}"), &[file]);
        assert_eq!(scratch.read(file), before);
    }
    for file in ["held", "-"] {
        scratch.refused_as(
            InvalidInput,
            &format!("biprime relock {file} {lock}"),
            &["only a regular file"],
        );
    }
    scratch.ok(&format!("biprime relock keys/party-1.share {lock}"));
    scratch.sign_and_verify(&format!("{QUORUM} --age-identity one.key"), "keys/public.pem");
}

#[test]
fn a_key_file_is_not_taken_for_a_passphrase_unsaid() {
    let scratch = with_keys();
    scratch.ok("ssh-keygen -q -t ed25519 -N '' -f ed");
    for command in [
        "biprime relock held/share --new-passphrase-file ed",
        "biprime identity new --name a --out a --passphrase-file one.key",
    ] {
        scratch.run(command).expect(0, &["the first line of a key's file"]);
    }
}
