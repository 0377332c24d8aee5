use crate::harness::{SMALL, Scratch, quick_or_full};

#[test]
fn the_default_key_has_3072_bits_and_the_report_says_how_it_was_made() {
    let scratch = Scratch::new();
    let (size, bits) = quick_or_full(("--bits 2048", 2048), ("", 3072));
    assert!(scratch.ok("biprime keygen --help").contains("[default: 3072]"));
    let keygen = format!("biprime keygen --local {size} --out keys --json");
    let finished = scratch.run(&keygen).expect(0, &["saw all the shares"]);
    let report = finished.json();
    let expected = serde_json::json!({
        "bits": bits, "parties": 3, "quorum": 2,
        "protocol": "replicated", "security": "active", "test": "miller-rabin",
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(report[field], *value));
    for field in ["seconds", "candidates", "tested", "rounds", "bytes_sent"] {
        assert!(report[field].as_f64().unwrap() > 0.0, "{field}");
    }
    assert_eq!(finished.stderr.lines().count(), 1, "progress is for terminals");

    let hash = scratch
        .ok("openssl pkey -pubin -in keys/public.pem -outform der | openssl dgst -sha256 -r");
    assert_eq!(report["fingerprint"], hash[..64]);
    assert!(
        scratch
            .ok("openssl pkey -pubin -in keys/public.pem -text -noout")
            .contains(&format!("({bits} bit)"))
    );
    assert_eq!(
        scratch.list("keys"),
        ["key.json", "party-1.share", "party-2.share", "party-3.share", "public.pem"]
    );
    assert_eq!(scratch.ok("find keys -perm 600 -name '*.share' | wc -l").trim(), "3");
    scratch.sign_and_verify(
        "--share keys/party-3.share --share keys/party-2.share",
        "keys/public.pem",
    );
}

#[test]
fn every_method_gives_a_key_that_openssl_accepts_whole() {
    for (options, protocol, quorum) in [
        ("--parties 4", "replicated", 2),
        ("--parties 5", "replicated", 3),
        quick_or_full(
            ("--test boneh-franklin", "replicated", 2),
            ("--parties 7 --test boneh-franklin", "replicated", 4),
        ),
        ("--security passive", "replicated", 2),
        ("--security passive --parties 9 --test boneh-franklin", "shamir", 5),
        ("--security passive --parties 7 --quorum 2 --threads 1", "shamir", 2),
        ("--security passive --protocol shamir --latency 2", "shamir", 2),
    ] {
        let scratch = Scratch::new();
        let size = quick_or_full("--bits 512 --insecure-size", SMALL);
        let report = scratch.json(&format!("biprime keygen --local {size} {options} --out keys"));
        assert_eq!((&report["protocol"], &report["quorum"]), (&protocol.into(), &quorum.into()));
        let shares: String =
            (1..=quorum).map(|party| format!(" --share keys/party-{party}.share")).collect();
        scratch.sign_and_verify(&shares, "keys/public.pem");
        scratch
            .ok(&format!("biprime export-private {shares} --out - | openssl pkey -check -noout"));
    }
}

#[test]
fn the_portable_path_makes_keys_and_signs_alike() {
    let scratch = Scratch::new();
    scratch.refused("BIPRIME_KERNEL=abacus biprime bench modexp", &["abacus", "portable"]);
    assert_eq!(
        scratch.json("BIPRIME_KERNEL=plain biprime bench modexp --bits 512 --runs 1")["kernel"],
        "plain"
    );
    scratch.ok(&format!("BIPRIME_PORTABLE=1 biprime keygen --local {SMALL} --out keys"));
    let sign =
        "biprime sign --share keys/party-1.share --share keys/party-2.share --in message --out";
    scratch.ok(&format!("{sign} a.sig; BIPRIME_PORTABLE=1 {sign} b.sig; cmp a.sig b.sig"));
    assert_eq!(
        scratch.json("BIPRIME_PORTABLE=1 biprime bench modexp --bits 512 --runs 1")["kernel"],
        "portable"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_shows_candidates_tried_against_those_expected() {
    let keygen =
        format!("biprime keygen --local {SMALL} --security passive --latency 20 --out keys");
    let screen = Scratch::new()
        .ok(&format!("TERM=xterm script -qec 'stty cols 100 rows 24; {keygen}' /dev/null"));
    assert!(screen.contains("candidates tried, about 1100 expected"), "{screen}");
    assert!(screen.contains("passive: safe only if every party follows the protocol"), "{screen}");
}
