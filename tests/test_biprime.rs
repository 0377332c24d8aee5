use openssl::bn::BigNum;

use crate::harness::{Scratch, quick_or_full};

/// A random prime that is `residue` modulo 4, with its top two bits set.
fn prime(bits: i32, residue: u64) -> BigNum {
    let draw = || {
        let mut prime = BigNum::new().unwrap();
        prime.generate_prime(bits, false, None, None).unwrap();
        prime
    };
    std::iter::repeat_with(draw).find(|prime| prime.mod_word(4).unwrap() == residue).unwrap()
}

#[test]
fn the_status_and_the_report_give_the_answer() {
    let scratch = Scratch::new();
    let half = quick_or_full(128, 512);
    let p = prime(2 * half, 3);
    let q = prime(2 * half, 3);
    let composite = &prime(half, 3) * &prime(half, 1);
    for (options, iterations) in [
        ("", 64),
        ("--iterations 7 --parties 5", 7),
        ("--test boneh-franklin", 128),
        ("--security passive --form constant-round", 64),
        ("--parties 4 --security robust --iterations 7", 7),
    ] {
        let test = format!("biprime test-biprime --local --json {options} --p {p} --q");
        let report = scratch.run(&format!("{test} {q}")).expect(0, &[]).json();
        assert_eq!((&report["biprime"], &report["iterations"]), (&true.into(), &iterations.into()));
        for field in ["rounds", "multiplications", "bytes_sent", "seconds"] {
            assert!(report[field].as_f64().unwrap() > 0.0, "{field}");
        }
        assert_eq!(
            scratch.run(&format!("{test} {composite}")).expect(1, &[]).json()["biprime"],
            false
        );
        scratch.run(&format!("{test} {p}")).expect(1, &[]);
    }
}

#[test]
fn unfit_factors_are_refused() {
    let scratch = Scratch::new();
    for (options, cause) in [
        ("--p 19 --q 29", "q must be 3 modulo 4"),
        ("--p 0 --q 3", "p must be 3 modulo 4"),
        ("--p 19 --q 43", "equally long"),
        ("--p 0x13 --q 23", "decimal digits"),
        ("--p '' --q 23", "decimal digits"),
        (&format!("--p 19 --q {}", "9".repeat(1300)), "the limit is 4096"),
        (&format!("--p 19 --q {}", "9".repeat(100_000)), "the limit is 4096"),
        ("--p 19 --q 23 --iterations 0", "from 1 to 1024"),
        ("--p 19 --q 23 --parties 2", "--security passive"),
        ("--p 19 --q 23 --security robust", "takes 4 parties"),
        ("--p 19 --q 23 --form preprocessed", "--security passive"),
        ("--p 19 --q 23 --form tree --test boneh-franklin", "miller-rabin test only"),
    ] {
        scratch.refused(&format!("biprime test-biprime --local {options}"), &[cause]);
    }
}

#[test]
fn each_form_gives_its_counts_beside_the_papers() {
    let scratch = Scratch::new();
    let p = prime(256, 3);
    let q = prime(256, 3);
    let test = format!(
        "biprime test-biprime --local --json --p {p} --q {q} --iterations 1 --security passive"
    );
    for (options, ours, paper) in [
        ("--form tree", [8, 24], [10, 27]),
        ("--form tree --parties 5", [9, 34], [12, 39]),
        ("--form constant-round", [10, 56], [14, 67]),
        ("--form constant-round --parties 5", [10, 86], [14, 119]),
    ] {
        let report = scratch.run(&format!("{test} {options}")).expect(0, &[]).json();
        let counts = |report: &serde_json::Value| {
            ["rounds", "multiplications"].map(|field| report[field].as_u64().unwrap())
        };
        assert_eq!([counts(&report), counts(&report["paper"])], [ours, paper]);
    }
    for parties in [3, 9] {
        let finished = scratch.run(&format!("{test} --form preprocessed --parties {parties}"));
        let report = finished.json();
        assert_eq!(finished.status, Some(if report["biprime"] == true { 0 } else { 1 }));
        assert_eq!(report["online"], serde_json::json!({ "rounds": 4, "multiplications": 8 }));
    }
}
