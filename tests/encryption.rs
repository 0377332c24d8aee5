//! Secrets at rest, against the `age` program.

use biprime::ErrorReason::{Damaged, InvalidInput, Locked, WouldOverwrite, WrongKindOfFile};

use crate::harness::{Finished, SMALL, Scratch};
use crate::meeting::Meeting;

/// Runs `command` on a terminal, and types each answer once its question is shown.
fn converse(scratch: &Scratch, command: &str, dialogue: &[(&str, &str)]) -> Finished {
    let answer = |(question, answer): &(&str, &str)| {
        format!(
            "until grep -qs '{question}' screen; do [ $SECONDS -lt 120 ] || exit 1; sleep 0.05; \
             done; sleep 0.5; echo '{answer}';"
        )
    };
    let typing: String = dialogue.iter().map(answer).collect();
    scratch.run(&format!("rm -f screen; ({typing} sleep 1) | script -qfec '{command}' screen"))
}

#[test]
#[cfg(target_os = "linux")]
fn a_group_share_is_locked_by_a_prompted_passphrase_that_age_accepts_too() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    let others = ["bob", "carol"].map(|name| meeting.start(name, ""));
    let keygen = Meeting::keygen("alice", "").replace("--no-encrypt", "");
    let typed =
        [("New passphrase for the share", "sésame ouvre"), ("The same again", "sésame ouvre")];
    assert!(!converse(scratch, &keygen, &typed).expect(0, &[]).stdout.contains("sésame"));
    others.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));

    let decrypt = "age --decrypt --output plain.share alice/party-1.share";
    converse(scratch, decrypt, &[("passphrase", "sésame ouvre")]).expect(0, &[]);
    scratch.sign_and_verify("--share plain.share --share bob/party-2.share", "alice/public.pem");

    let info = "biprime info alice/party-1.share";
    converse(scratch, info, &[("Passphrase of alice/party-1.share", "sésame ouvre")])
        .expect(0, &[]);
    scratch.refused_as(Locked, info, &["alice/party-1.share", "--passphrase-file"]);
    scratch.refused(
        &format!("BIPRIME_PASSPHRASE=wrong {info}"),
        &["alice/party-1.share", "passphrase is wrong"],
    );
    scratch.write(
        "notepad.txt",
        "\u{feff}sésame ouvre\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let shares =
        "--share alice/party-1.share --share bob/party-2.share --passphrase-file notepad.txt";
    scratch.sign_and_verify(shares, "alice/public.pem");
}

#[test]
fn recipients_work_both_ways_with_age() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "age-keygen -o one.key; age-keygen -o two.key; age-keygen -o wrong.key
         biprime keygen --local {SMALL} --out keys --recipient $(age-keygen -y one.key) --recipient $(age-keygen -y two.key)
         age --decrypt -i two.key keys/party-2.share | age --armor -r $(age-keygen -y one.key) | sed 's/$/\\r/' > armored"
    ));
    scratch.sign_and_verify(
        "--share keys/party-1.share --share armored --age-identity one.key",
        "keys/public.pem",
    );
    scratch.refused_as(
        Locked,
        "biprime info keys/party-1.share --age-identity wrong.key",
        &["party-1.share", "--age-identity"],
    );
    scratch.refused_as(
        WrongKindOfFile,
        "biprime info keys/party-1.share --age-identity message",
        &["message", "age's secret keys"],
    );
    for target in ["armored", "one.key"] {
        scratch.refused_as(
            WouldOverwrite,
            &format!("biprime sign --share x --in message --out {target}"),
            &["not overwritten"],
        );
    }

    let share = scratch.read("keys/party-1.share");
    for damaged in
        [&share[..30], &share[..share.len() - 1], &[&share[..900], b"?", &share[900..]].concat()]
    {
        scratch.write("damaged", damaged);
        scratch.refused_as(
            Damaged,
            "biprime info damaged --age-identity one.key",
            &["damaged: this encrypted file is damaged"],
        );
    }
}

#[test]
fn an_identity_can_be_encrypted_and_is_opened_before_the_ceremony() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    scratch.ok(&format!(
        "rm alice.identity alice.card *.toml; echo open > passphrase
         biprime identity new --name alice --address {} --out alice --passphrase-file passphrase
         for name in alice bob carol; do biprime group new alice.card bob.card carol.card --out $name.toml; done",
        meeting.addresses[0]
    ));
    assert!(scratch.read("alice.identity").starts_with(b"age-encryption.org/v1\n-> scrypt"));
    meeting.start("alice", "").finish().expect(2, &["alice.identity", "this is encrypted"]);

    let alice = scratch.start(&format!(
        "BIPRIME_PASSPHRASE=open {}",
        Meeting::keygen("alice", "").replace("--no-encrypt", "")
    ));
    let running = [alice, meeting.start("bob", ""), meeting.start("carol", "")];
    running.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));
    assert!(scratch.read("alice/party-1.share").starts_with(b"age-encryption.org/v1\n-> scrypt"));
}

#[test]
fn useless_passphrases_and_recipients_are_refused() {
    let scratch = Scratch::new();
    scratch.write("empty", "\n");
    scratch.write("binary", [200, 201, 202]);
    let keygen = format!("biprime keygen --local {SMALL} --out keys");
    scratch.refused_as(
        InvalidInput,
        &format!("{keygen} --passphrase-file empty"),
        &["empty: the passphrase is empty"],
    );
    scratch.refused_as(
        InvalidInput,
        &format!("{keygen} --passphrase-file binary"),
        &["binary", "must be text"],
    );
    scratch.refused(
        &format!("BIPRIME_PASSPHRASE= {keygen}"),
        &["BIPRIME_PASSPHRASE is set, but empty"],
    );
    scratch.refused_as(InvalidInput, &format!("{keygen} --encrypt"), &["there is no passphrase"]);
    let zero = "age1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq5cu47z";
    scratch.refused_as(
        InvalidInput,
        &format!("{keygen} --recipient {zero}"),
        &["starts with age1"],
    );
    let refusal = scratch
        .run(&format!("{keygen} --recipient AGE-SECRET-KEY-1OOPS"))
        .expect(2, &["starts with age1"]);
    assert!(!refusal.stderr.contains("OOPS") && scratch.list("keys").is_empty());
}
