//! Mistakes get a clear error and exit status 2, and nothing is overwritten.

use biprime::ErrorReason::{Damaged, InvalidInput, Unwritable, WouldOverwrite, WrongKey};

use crate::formats::reseal;
use crate::harness::{QUORUM, SMALL, Scratch};

#[test]
fn impossible_options_are_refused_before_a_folder_is_made() {
    let scratch = Scratch::new();
    for (options, cause) in [
        ("--parties 1", "parties"),
        ("--parties 65", "2 to 64 parties"),
        ("--quorum 1", "the least is 2"),
        ("--quorum 4", "more than the 3 parties"),
        ("--parties 4 --quorum 3 --protocol ot", "for two parties only"),
        ("--parties 3 --protocol ot", "--security passive"),
        ("--parties 2 --test miller-rabin", "boneh-franklin test only"),
        ("--parties 2 --protocol shamir --security passive", "needs an honest majority"),
        ("--parties 17 --quorum 10 --protocol ot --security passive", "at most 16 parties"),
        ("--parties 5 --protocol replicated --security passive", "takes 3 parties"),
        ("--parties 9 --protocol replicated", "--protocol auto"),
        ("--protocol shamir", "--security passive"),
        ("--parties 4 --security robust", "test-biprime only"),
        ("--parties 9 --test miller-rabin", "boneh-franklin test only"),
        ("--bits 1024", "--insecure-size"),
        ("--bits 510 --insecure-size", "not offered"),
        ("--bits 1023 --insecure-size", "even length"),
        ("--bits 2560", "not offered"),
        ("--bits 18446744073709551615", "not offered"),
        ("--threads 0", "--threads"),
        ("--latency 99999", "--latency"),
        ("--test fermat", "miller-rabin"),
    ] {
        scratch.refused(&format!("biprime keygen --local {options} --out keys"), &[cause]);
        assert!(!scratch.path("keys").exists());
    }
    scratch.refused_as(InvalidInput, "biprime keygen --out keys", &["--local"]);
    scratch.refused_as(
        Unwritable,
        "biprime keygen --local --out message",
        &["message", "as a folder"],
    );
    let report =
        scratch.run("biprime keygen --local --quorum 1 --out keys --json").expect(2, &[]).json();
    assert!(report["error"].as_str().unwrap().contains("quorum"));
}

#[test]
fn no_command_overwrites_a_share_or_a_key() {
    let scratch = Scratch::with_key();
    scratch.ok("cp keys/party-2.share renamed; ln -s keys/party-2.share link; mkdir lone; touch lone/old.share");
    let snapshot = || scratch.ok("cat keys/* renamed message; ls -A keys lone");
    let before = snapshot();
    for folder in ["keys", "lone"] {
        scratch.refused_as(
            WouldOverwrite,
            &format!("biprime keygen --local {SMALL} --out {folder}"),
            &[folder, "exists"],
        );
    }
    for target in
        ["keys/party-1.share", "keys/key.json", "keys/public.pem", "renamed", "link", "./message"]
    {
        scratch.refused_as(
            WouldOverwrite,
            &format!("biprime sign {QUORUM} --in message --out {target}"),
            &[target, "not overwritten"],
        );
        scratch.refused_as(
            WouldOverwrite,
            &format!("biprime export-private {QUORUM} --out {target}"),
            &[target, "not overwritten"],
        );
    }
    assert_eq!(snapshot(), before);
}

#[test]
fn shares_that_make_no_quorum_are_named() {
    let scratch = Scratch::with_key();
    scratch.ok(&format!("biprime keygen --local {SMALL} --out other; cp keys/party-1.share copy"));
    for command in ["sign --in message", "export-private"] {
        for (second, words) in [
            ("", &["needs 2 shares", "keys/party-1.share"][..]),
            ("--share keys/party-1.share", &["both the share of party 1"]),
            ("--share copy", &["keys/party-1.share and copy are both"]),
            ("--share other/party-2.share", &["other/party-2.share", "different keys"]),
            ("--share keys/key.json", &["keys/key.json", "a key record, not a share"]),
            ("--share message", &["message", "not a share"]),
            ("--share absent", &["absent", "cannot read"]),
            ("--share keys", &["keys", "a folder"]),
            ("--share /dev/zero", &["/dev/zero", "larger than 1 MiB"]),
        ] {
            scratch.refused(
                &format!("biprime {command} --share keys/party-1.share {second} --out result"),
                words,
            );
            assert!(!scratch.path("result").exists());
        }
    }
    scratch.refused_as(
        WrongKey,
        "biprime info other/party-2.share --key keys/key.json",
        &["other/party-2.share", "another key"],
    );
}

#[test]
fn every_damaged_byte_of_a_share_is_noticed_and_no_secret_is_quoted() {
    let share = Scratch::with_key().read("keys/party-1.share");
    let secret = serde_json::from_slice::<serde_json::Value>(&share).unwrap()["secret"]
        .as_str()
        .unwrap()
        .to_owned();
    for index in 0..share.len() - 1 {
        let mut flipped = share.clone();
        flipped[index] ^= 1;
        for damaged in [&flipped, &share[..index]] {
            let error = biprime::Share::from_bytes(damaged).unwrap_err().to_string();
            assert!(!error.contains(&secret[100..116]), "{error}");
        }
    }
}

#[test]
fn a_damaged_share_is_named_even_if_its_checksum_fits() {
    let scratch = Scratch::with_key();
    let share = scratch.text("keys/party-3.share");
    let wrong_secret = reseal(&share, |fields| fields["secret"] = "1234".into());
    let wrong_party = reseal(&share, |fields| fields["party"] = 2.into());
    for (damaged, cause) in [
        (&share[..500], "cut short"),
        (&share.replacen("\"party\": 3", "\"party\": 2", 1), "checksum"),
        (&share.replacen("\"version\": 1", "\"version\": 2", 1), "newer biprime"),
        (&wrong_secret, "does not match the key record"),
        (&wrong_party, "does not match the key record"),
        (&reseal(&share, |fields| fields["party"] = 0.into()), "out of range"),
        (&reseal(&share, |fields| fields["secret"] = "ff".repeat(400).into()), "out of range"),
        (&reseal(&share, |fields| fields["key"]["quorum"] = 0.into()), "do not fit"),
        (&reseal(&share, |fields| fields["key"]["modulus"] = "00".into()), "modulus must be odd"),
        (&reseal(&share, |fields| fields["key"]["check_base"] = "".into()), "out of range"),
    ] {
        scratch.write("keys/party-3.share", damaged);
        for command in [
            &format!("sign {QUORUM} --in message --out result"),
            &format!("export-private {QUORUM} --out result"),
            "info keys/party-3.share",
        ] {
            scratch.refused(&format!("biprime {command}"), &["keys/party-3.share", cause]);
        }
    }
    assert!(!scratch.path("result").exists());

    let swapped = reseal(&scratch.text("keys/key.json"), |fields| {
        fields["check_values"].as_array_mut().unwrap().swap(0, 2)
    });
    scratch.write("keys/key.json", swapped);
    scratch.refused_as(
        Damaged,
        "biprime info keys/key.json",
        &["keys/key.json", "do not fit its public key"],
    );
}

#[test]
fn signing_refuses_what_would_go_wrong() {
    let scratch = Scratch::with_key();
    for (options, cause) in [
        ("--in message --out result --hash sha1", "--allow-sha1"),
        ("--in message --out - --json", "standard output"),
        ("--in absent --out result", "absent"),
        ("--in message --out absent/result", "absent/result"),
        ("--in message --out keys", "keys"),
        ("--in - --share - --out result < keys/party-2.share", "only one file"),
    ] {
        scratch.refused(&format!("biprime sign {QUORUM} {options}"), &[cause]);
    }
    scratch.ok("biprime keygen --local --bits 512 --insecure-size --out tiny");
    let tiny = "--share tiny/party-1.share --share tiny/party-2.share";
    scratch.refused_as(
        InvalidInput,
        &format!("biprime sign {tiny} --hash sha512 --in message --out result"),
        &["too short for sha512"],
    );
    assert_eq!(scratch.list("."), ["keys", "message", "tiny"]);
}

#[test]
fn a_files_name_cannot_steer_the_terminal() {
    let finished =
        Scratch::new().run(r"biprime info $'\e[2Jevil\nname'").expect(2, &[r"\u{1b}[2Jevil\nname"]);
    assert!(!finished.stderr.contains('\x1b'));
}

#[test]
fn a_record_whose_base_fits_any_share_is_refused() {
    let scratch = Scratch::with_key();
    let forged = reseal(&scratch.text("keys/party-1.share"), |fields| {
        let modulus = openssl::bn::BigNum::from_hex_str(fields["key"]["modulus"].as_str().unwrap());
        let minus_one = &modulus.unwrap() - &openssl::bn::BigNum::from_u32(1).unwrap();
        let minus_one = minus_one.to_hex_str().unwrap().to_lowercase();
        fields["key"]["check_values"] = vec![&*minus_one; 3].into();
        fields["key"]["check_base"] = minus_one.into();
        fields["secret"] = "01".into();
    });
    scratch.write("forged", forged);
    scratch.refused_as(Damaged, "biprime info forged", &["do not fit its public key"]);
}

#[test]
fn a_private_key_goes_into_nobody_elses_pipe() {
    let scratch = Scratch::with_key();
    scratch.refused_as(
        WouldOverwrite,
        &format!("mkfifo trap; biprime export-private {QUORUM} --out trap"),
        &["trap exists"],
    );
}
