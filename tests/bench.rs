//! That the benchmarks run and compare. How fast anything is, is not tested.

use crate::harness::Scratch;

#[test]
fn each_benchmark_reports_its_figures() {
    let scratch = Scratch::new();
    for (benchmark, figures) in [
        ("modexp", &["/any_base/speedup", "/base_2/speedup", "/openssl/milliseconds"][..]),
        ("keygen", &["/seconds", "/rounds", "/bytes_sent", "/ratio", "/passive/ratio"]),
        ("keygen --loopback", &["/seconds", "/local/ratio"]),
        ("keygen --parties 2 --security passive --paper", &["/mean_key/seconds", "/paper/seconds"]),
        ("serve --count 50", &["/lone_milliseconds", "/signatures_a_second", "/ratio"]),
        ("inbox --count 2", &["/seconds", "/ratio"]),
        ("decrypt --holders 3 --batch 2", &["/results/1/combiner_milliseconds"]),
        ("authority --count 2", &["/seconds", "/ratio", "/crl_seconds"]),
        ("sign", &["/ratio", "/with_proof_milliseconds"]),
        ("test", &["/party_milliseconds", "/rounds", "/multiplications"]),
    ] {
        let bits = match benchmark.split(' ').next() {
            Some("keygen") => "--bits 512",
            Some("authority") => "",
            _ => "--bits 1024",
        };
        let report = scratch.json(&format!("biprime bench {benchmark} {bits} --runs 2"));
        for figure in figures {
            assert!(
                report.pointer(figure).and_then(|value| value.as_f64()) > Some(0.0),
                "{figure} in {report}"
            );
        }
    }
}

#[test]
fn so_does_that_of_a_tally() {
    let report = Scratch::new().json("biprime bench tally --bits 512 --count 3 --choose 2");
    assert!(report["count_seconds"].as_f64() > Some(0.0), "{report}");
}

#[test]
fn no_operation_sends_more_than_in_the_paper() {
    for link in ["", "--loopback"] {
        let report =
            Scratch::new().json(&format!("biprime bench ops --count 20000 --runs 1 {link}"));
        for (name, bits) in [
            ("mul", 480),
            ("share_conversion", 164),
            ("equal", 710),
            ("less", 7424),
            ("bits", 7424),
            ("shift", 3472),
            ("public_divide", 8274),
            ("divide", 41831),
        ] {
            assert!(
                (90.0..f64::from(bits)).contains(&report[name]["bits_sent"].as_f64().unwrap()),
                "{name} in {report}"
            );
        }
        assert_eq!(report["mul"]["rounds"], 1);
    }
}

/// What a clock says of the subjects is not tested: it depends on the machine.
#[test]
fn the_timing_test_flags_its_leaky_control_and_judges_by_its_limit() {
    let command = "biprime bench timing --bits 1024 --runs 500 --only 'plain, base 2' --json";
    let finished = Scratch::new().run(command);
    let report = finished.json();
    let leaks =
        |subject: &str| report[subject]["t"].as_f64().unwrap() >= report["limit"].as_f64().unwrap();
    assert!(leaks("control"), "{report}");
    assert_eq!(report["passed"], !leaks("plain, base 2"));
    assert_eq!(finished.status, Some(leaks("plain, base 2").into()));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn no_branch_and_no_address_depends_on_a_secret() {
    let scratch = Scratch::new();
    scratch.refused("biprime bench marked", &["valgrind"]);
    if !scratch.has("valgrind", "constant time") {
        return;
    }
    let report = scratch.json("valgrind --quiet biprime bench marked --bits 1024");
    for subject in ["portable, any base, 800 bits", "OAEP", "short proof", "long proof", "entry"] {
        assert_eq!(report[subject], 0, "{subject}");
    }
    for control in ["control by a branch", "control by an index"] {
        assert!(report[control].as_u64() > Some(0), "{control}");
    }
}
